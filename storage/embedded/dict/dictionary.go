// Package dict owns sorted dictionaries, which give each value of an attribute an integer code, and the maps from the
// codes of one dictionary to those of another.
package dict

import (
	"encoding/binary"
	"sort"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/embedded/column"
)

// ID is a hash of a dictionary's contents.
type ID [2]uint64

// Derive gives the ID of something that is made from id and more.
func (id ID) Derive(more []byte) ID {
	hash := xxh3.Hash128(more)
	return id.With(ID{hash.Hi, hash.Lo})
}

// With gives the ID of something that is made from two things.
func (id ID) With(other ID) ID {
	both := [4]uint64{id[0], id[1], other[0], other[1]}
	hash := xxh3.Hash128(column.Cast[byte](both[:]))
	return ID{hash.Hi, hash.Lo}
}

// Traits are what is known of a dictionary without its values.
type Traits struct {
	ID ID
	// Null says that the code after the last value is in use. It stands for NULL.
	Null bool `json:",omitempty"`
	// Twins says that some values are equal but not identical, as 1.0 and 1.00 are.
	Twins bool `json:",omitempty"`
}

// Dictionary is an immutable list of different values, ascending by value.Compare if their type has an order.
type Dictionary struct {
	Traits
	Type   value.Type
	Values *column.Column
	Mapped bool // whether Values lies in a file

	boxed atomic.Pointer[[]value.Value]
}

func newDictionary(t value.Type, values *column.Column, null, twins bool) *Dictionary {
	header := binary.AppendVarint([]byte{byte(values.Form), byte(values.Ints.Width)}, values.Base)
	header = binary.AppendVarint(binary.AppendVarint(header, int64(values.Scale)), int64(t.OID))
	id := ID{}.Derive(header).Derive(values.Ints.Data).Derive(values.Bytes)
	d := &Dictionary{Traits: Traits{ID: id, Twins: twins}, Type: t, Values: values}
	if null {
		return d.WithNull()
	}
	return d
}

// WithNull gives a dictionary that has the same codes, and NULL.
func (d *Dictionary) WithNull() *Dictionary {
	if d.Null {
		return d
	}
	return &Dictionary{Traits: Traits{ID: d.ID.With(ID{}), Null: true, Twins: d.Twins}, Type: d.Type, Values: d.Values, Mapped: d.Mapped}
}

// NullCode is the code of NULL, if the dictionary has it.
func (d *Dictionary) NullCode() uint32 { return uint32(d.Values.Rows) }

// Len is the number of codes.
func (d *Dictionary) Len() int {
	if d.Null {
		return d.Values.Rows + 1
	}
	return d.Values.Rows
}

// Value gives the value of a code. It refers to no file.
func (d *Dictionary) Value(code uint32) value.Value {
	switch {
	case code == d.NullCode():
		return value.Null
	case d.Mapped:
		return d.Values.At(int(code)).Clone()
	}
	return d.Values.At(int(code))
}

// Boxed gives the Value of each code, or nil if they are too many to keep.
func (d *Dictionary) Boxed() []value.Value {
	const mostBoxed = 4096
	if boxed := d.boxed.Load(); boxed != nil {
		return *boxed
	}
	if d.Len() > mostBoxed {
		return nil
	}
	boxed := make([]value.Value, d.Len())
	for code := range boxed {
		boxed[code] = d.Value(uint32(code))
	}
	d.boxed.Store(&boxed)
	return boxed
}

// Search gives the first code whose value is not below v or, if above is set, is above it. The type must have an order.
func (d *Dictionary) Search(v value.Value, above bool) uint32 {
	return uint32(sort.Search(d.Values.Rows, func(code int) bool {
		order := value.Compare(d.Type, d.Values.At(code), v)
		return order > 0 || order == 0 && !above
	}))
}

// Compose gives the map that applies first and then second. A nil map changes nothing.
func Compose(first, second []uint32) []uint32 {
	switch {
	case first == nil:
		return second
	case len(second) == 0: // also the map of an empty dictionary, to which no code in use leads
		return first
	}
	both := make([]uint32, len(first))
	for code, middle := range first {
		both[code] = second[middle]
	}
	return both
}

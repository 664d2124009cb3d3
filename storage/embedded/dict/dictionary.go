// Package dict owns sorted dictionaries, which give each value of an attribute an integer code, and the maps from the
// codes of one dictionary to those of another.
package dict

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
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

// Subset gives the dictionary of the codes that are used, and the map to it, which is nil if all are. It maps the
// other codes to 0.
func (d *Dictionary) Subset(used []bool) (*Dictionary, []uint32) {
	if !slices.Contains(used, false) {
		return d, nil
	}
	var values column.Builder
	mapping, next := make([]uint32, len(used)), uint32(0)
	for code := range d.Values.Rows {
		if used[code] {
			values.Append(d.Values.At(code))
			mapping[code] = next
			next++
		}
	}
	null := d.Null && used[d.NullCode()]
	if null {
		mapping[d.NullCode()] = next
	}
	return newDictionary(d.Type, values.Finish(), null, d.Twins), mapping
}

// ordering is the total order of a type's values: that of value.Compare if there is one, with twins side by side.
type ordering struct {
	t                value.Type
	sorted, integers bool
	one, other       []byte
}

func newOrdering(t value.Type) *ordering {
	return &ordering{t: t, sorted: t.HasOrder(), integers: HoldsInts(t)}
}

// loosely is 0 for values that are equal in SQL.
func (o *ordering) loosely(a, b value.Value) int {
	if o.integers {
		return cmp.Compare(a.Int(), b.Int())
	}
	if o.sorted {
		return value.Compare(o.t, a, b)
	}
	o.one, o.other = value.AppendKey(o.one[:0], o.t, a), value.AppendKey(o.other[:0], o.t, b)
	return bytes.Compare(o.one, o.other)
}

// strictly is 0 only for identical values.
func (o *ordering) strictly(a, b value.Value) int {
	if order := o.loosely(a, b); order != 0 || value.Identical(a, b) {
		return order
	}
	o.one, o.other = value.AppendStored(o.one[:0], a), value.AppendStored(o.other[:0], b)
	return bytes.Compare(o.one, o.other)
}

// ascending makes a dictionary from values that arrive in order, perhaps more than once.
type ascending struct {
	*ordering
	values column.Builder
	last   value.Value
	count  uint32
	twins  bool
}

func (a *ascending) add(v value.Value) (code uint32) {
	if a.count > 0 && a.loosely(a.last, v) == 0 {
		if value.Identical(a.last, v) {
			return a.count - 1
		}
		a.twins = true
	}
	a.values.Append(v)
	a.last = v
	a.count++
	return a.count - 1
}

func (a *ascending) finish(null bool) *Dictionary {
	return newDictionary(a.t, a.values.Finish(), null, a.twins)
}

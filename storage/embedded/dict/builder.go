package dict

import (
	"slices"

	"github.com/cubist-db/cubist/internal/radix"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/intern"
)

// Builder gives values provisional codes as they arrive, with 0 for NULL, and at the end sorts them.
type Builder struct {
	t    value.Type
	null bool
	// One of these is used, by type. The bytes are those of text, or else of value.AppendStored.
	ints  intern.Ints
	bytes intern.Bytes

	present []uint32
	numbers []int64
	stored  []byte
}

// NewBuilder starts a dictionary of the given type.
func NewBuilder(t value.Type) *Builder { return &Builder{t: t} }

// HoldsInts reports whether all values of a type are of value.KindInt.
func HoldsInts(t value.Type) bool {
	return t.IsInteger() || t.IsInstant() || t.Is(value.Bool) || t.Is(value.Time)
}

// Len is one more than the greatest provisional code.
func (b *Builder) Len() int { return 1 + len(b.ints.Keys) + b.bytes.Len() }

// Size is the memory that the builder holds, and will need for Finish.
func (b *Builder) Size() int { return b.ints.Size() + b.bytes.Size() + len(b.bytes.Data) + 32*b.Len() }

// Add sets codes to those of a vector's first len(codes) values.
func (b *Builder) Add(v *value.Vector, codes []uint32) {
	if HoldsInts(b.t) {
		b.addInts(v, codes)
		return
	}
	isText := b.t.IsText()
	for row := range codes {
		switch one := v.At(row); {
		case one.IsNull():
			codes[row], b.null = 0, true
		case isText:
			codes[row] = 1 + b.bytes.Add(column.BytesOf(one.Text()))
		default:
			b.stored = value.AppendStored(b.stored[:0], one)
			codes[row] = 1 + b.bytes.Add(b.stored)
		}
	}
}

func (b *Builder) addInts(v *value.Vector, codes []uint32) {
	if v.Ints != nil && v.Nulls == nil {
		b.ints.Add(column.Cast[uint64](v.Ints[:len(codes)]), codes)
		for row := range codes {
			codes[row]++
		}
		return
	}
	b.present, b.numbers = b.present[:0], b.numbers[:0]
	for row := range codes {
		if one := v.At(row); !one.IsNull() {
			b.present, b.numbers = append(b.present, uint32(row)), append(b.numbers, one.Int())
		}
	}
	b.null = b.null || len(b.present) < len(codes)
	b.ints.Add(column.Cast[uint64](b.numbers), codes)
	// The numbers are at the front. From the back, move each to its row.
	next := len(b.present) - 1
	for row := len(codes) - 1; row >= 0; row-- {
		if next >= 0 && b.present[next] == uint32(row) {
			codes[row] = codes[next] + 1
			next--
		} else {
			codes[row] = 0
		}
	}
}

// Finish gives the dictionary, and the map to it from the provisional codes.
func (b *Builder) Finish() (*Dictionary, []uint32) {
	mapping := make([]uint32, b.Len())
	if b.null {
		mapping[0] = uint32(b.Len() - 1)
	}
	if HoldsInts(b.t) {
		numbers, sorted := column.Cast[int64](b.ints.Keys), make([]int64, len(b.ints.Keys))
		for code, number := range radix.Order(numbers) {
			sorted[code], mapping[1+number] = numbers[number], uint32(code)
		}
		return newDictionary(b.t, column.Of(&value.Vector{Ints: sorted}, len(sorted)), b.null, false), mapping
	}
	sorted := ascending{ordering: newOrdering(b.t)}
	valueOf := func(number uint32) value.Value { return value.OfText(column.Text(b.bytes.Key(number))) }
	if !b.t.IsText() {
		values := make([]value.Value, b.bytes.Len())
		for number := range values {
			values[number], _ = column.MustRead(b.bytes.Key(uint32(number)))
		}
		valueOf = func(number uint32) value.Value { return values[number] }
	}
	numbers := make([]uint32, b.bytes.Len())
	for i := range numbers {
		numbers[i] = uint32(i)
	}
	if b.t.IsText() && !b.t.Is(value.Bpchar) {
		radix.SortByBytes(numbers, b.bytes.Key)
	} else {
		slices.SortFunc(numbers, func(x, y uint32) int { return sorted.strictly(valueOf(x), valueOf(y)) })
	}
	for _, number := range numbers {
		mapping[1+number] = sorted.add(valueOf(number))
	}
	if b.null {
		mapping[0] = sorted.count
	}
	return sorted.finish(b.null), mapping
}

// Of gives the dictionary of some values, and the code of each.
func Of(t value.Type, values []value.Value) (*Dictionary, []uint32) {
	b, codes := NewBuilder(t), make([]uint32, len(values))
	b.Add(&value.Vector{Type: t, Values: values}, codes)
	d, mapping := b.Finish()
	column.Translate(codes, mapping)
	return d, codes
}

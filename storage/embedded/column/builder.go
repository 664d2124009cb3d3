package column

import (
	"math"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/cubist-db/cubist/internal/value"
)

// Builder makes a column in the smallest form that holds all of its values. The zero Builder is empty.
type Builder struct {
	form    Form
	scale   int32
	started bool    // whether there has been a value that is not NULL
	ints    []int64 // for each row: its number, or where its bytes end
	bytes   []byte
	nulls   []int
}

// Append adds a copy of v.
func (b *Builder) Append(v value.Value) {
	if v.IsNull() {
		b.nulls = append(b.nulls, len(b.ints))
		b.ints = append(b.ints, int64(len(b.bytes)))
		return
	}
	form, number, scale := formOf(v)
	if !b.started {
		b.form, b.scale, b.started = form, scale, true
	} else if b.form != Stored && (form != b.form || scale != b.scale) {
		*b = storedBuilder(b.Finish())
	}
	switch b.form {
	case Texts:
		b.bytes = append(b.bytes, v.Text()...)
		number = int64(len(b.bytes))
	case Stored:
		b.bytes = value.AppendStored(b.bytes, v)
		number = int64(len(b.bytes))
	}
	b.ints = append(b.ints, number)
}

func formOf(v value.Value) (form Form, number int64, scale int32) {
	switch v.Kind() {
	case value.KindInt:
		return Integers, v.Int(), 0
	case value.KindFloat:
		return Floats, int64(math.Float64bits(v.Float())), 0
	case value.KindText:
		return Texts, 0, 0
	}
	if coefficient, scale, ok := v.Decimal(); ok {
		return Decimals, coefficient, scale
	}
	return Stored, 0, 0
}

// storedBuilder starts with the values of a column, in the form that holds anything.
func storedBuilder(c *Column) Builder {
	b := Builder{form: Stored, started: true}
	for row := range c.Rows {
		b.Append(c.At(row))
	}
	return b
}

// Finish gives the column.
func (b *Builder) Finish() *Column {
	c := &Column{Form: b.form, Rows: len(b.ints), Scale: b.scale, Bytes: b.bytes}
	if b.form < Texts {
		c.setNumbers(b.ints)
	} else {
		c.Ints = MakeInts(c.Rows+1, offsetRange(len(b.bytes)))
		Put(c.Ints, 1, b.ints, 0)
	}
	for _, row := range b.nulls {
		c.setNull(row)
	}
	return c
}

// offsetRange is what the offsets into some bytes must be able to hold. Arrow's are signed, and of 4 or 8 bytes.
func offsetRange(bytes int) uint64 { return max(math.MaxUint32, 2*uint64(bytes)) }

func (c *Column) setNumbers(numbers []int64) {
	span := uint64(math.MaxUint64)
	if c.Form != Floats && len(numbers) > 0 {
		c.Base, span = baseFor(Bounds(numbers))
	}
	c.Ints = MakeInts(len(numbers), span)
	Put(c.Ints, 0, numbers, c.Base)
}

// baseFor gives the Base of numbers within bounds, and what their Ints must be able to hold.
func baseFor(low, high int64) (base int64, span uint64) {
	span = uint64(high - low)
	if WidthOf(span) < 8 && (low < 0 || WidthOf(span) < WidthOf(uint64(high))) {
		return low, span
	}
	return 0, span
}

func (c *Column) setNull(row int) {
	if c.Valid == nil {
		c.Valid = make([]byte, bitutil.BytesForBits(int64(c.Rows)))
		bitutil.SetBitsTo(c.Valid, 0, int64(c.Rows), true)
	}
	bitutil.ClearBit(c.Valid, row)
}

// Of copies a vector of the given length.
func Of(v *value.Vector, rows int) *Column {
	c := &Column{Rows: rows}
	switch {
	case v.Ints != nil:
		if v.Type.Is(value.Numeric) {
			c.Form, c.Scale = Decimals, v.Scale
		}
		c.setNumbers(v.Ints[:rows])
	case v.Floats != nil:
		c.Form = Floats
		c.setNumbers(Cast[int64](v.Floats[:rows]))
	default:
		b := Builder{ints: make([]int64, 0, rows)}
		for row := range rows {
			b.Append(v.At(row))
		}
		return b.Finish()
	}
	for row, null := range v.Nulls {
		if null {
			c.setNull(row)
		}
	}
	return c
}

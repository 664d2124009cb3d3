package column

import (
	"math"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/bitutil"

	"github.com/cubist-db/cubist/internal/value"
)

// Form says how a Column holds its values.
type Form uint8

// The forms. Their numbers are in files.
const (
	Integers Form = iota // Ints plus Base
	Decimals             // likewise, as coefficients of one Scale
	Floats               // Ints has their bits
	Texts                // Ints has the offsets of each in Bytes
	Stored               // likewise, as value.AppendStored writes them
)

// Column is an immutable run of values.
type Column struct {
	Form  Form
	Rows  int
	Ints  Ints
	Base  int64
	Scale int32
	Bytes []byte
	Valid []byte // Arrow's validity bitmap; nil when no row is NULL
}

// OfCodes makes a column that shares codes.
func OfCodes(codes Ints) *Column { return &Column{Rows: codes.Len(), Ints: codes} }

// Size is the number of bytes that the column holds.
func (c *Column) Size() int { return len(c.Ints.Data) + len(c.Bytes) + len(c.Valid) }

func (c *Column) isNull(row int) bool { return c.Valid != nil && bitutil.BitIsNotSet(c.Valid, row) }

func (c *Column) bytesAt(row int) []byte { return c.Bytes[c.Ints.At(row):c.Ints.At(row+1)] }

// Text gives bytes as a string without copying them.
func Text(bytes []byte) string { return unsafe.String(unsafe.SliceData(bytes), len(bytes)) }

// BytesOf gives the bytes of a string, which must not be changed.
func BytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// At gives one row's value. Text may be borrowed from the column.
func (c *Column) At(row int) value.Value {
	if c.isNull(row) {
		return value.Null
	}
	switch c.Form {
	case Integers:
		return value.OfInt(int64(c.Ints.At(row)) + c.Base)
	case Decimals:
		return value.OfDecimal(int64(c.Ints.At(row))+c.Base, c.Scale)
	case Floats:
		return value.OfFloat(math.Float64frombits(c.Ints.At(row)))
	case Texts:
		return value.OfText(Text(c.bytesAt(row)))
	}
	v, _ := MustRead(c.bytesAt(row))
	return v
}

// MustRead decodes a stored value whose bytes have been verified.
func MustRead(stored []byte) (v value.Value, size int) {
	v, size, err := value.ReadStored(stored)
	if err != nil {
		panic(changedError{err})
	}
	return v, size
}

// changedError counts as a runtime.Error: like an index out of range, it means that a file changed while it was mapped.
type changedError struct{ error }

func (changedError) RuntimeError() {}

// Buffer is reusable space for one vector. What it gives is valid until its next use.
type Buffer struct {
	vector value.Vector
	nulls  []bool
	ints   []int64
	texts  []string
	values []value.Value
}

// Read gives some rows of a column. Of its type, the vector only knows whether it is numeric.
func (b *Buffer) Read(c *Column, rows Rows) *value.Vector {
	v := &b.vector
	*v = value.Vector{}
	if c.Valid != nil {
		b.nulls = Resize(b.nulls, rows.Count)
		for i := range b.nulls {
			b.nulls[i] = bitutil.BitIsNotSet(c.Valid, rows.At(i))
		}
		v.Nulls = b.nulls
	}
	if c.Ints.Width < 8 {
		v.Reach = math.Abs(float64(c.Base)) + float64(int64(1)<<(8*c.Ints.Width))
	}
	switch c.Form {
	case Integers:
		v.Ints = b.readInts(c, rows)
	case Decimals:
		v.Ints, v.Type, v.Scale = b.readInts(c, rows), value.Numeric, c.Scale
	case Floats:
		v.Floats = Cast[float64](b.readInts(c, rows))
	case Texts:
		b.texts = Resize(b.texts, rows.Count)
		for i := range b.texts {
			b.texts[i] = Text(c.bytesAt(rows.At(i)))
		}
		v.Texts = b.texts
	default:
		b.values = Resize(b.values, rows.Count)
		for i := range b.values {
			b.values[i] = c.At(rows.At(i))
		}
		v.Values = b.values
	}
	return v
}

func (b *Buffer) readInts(c *Column, rows Rows) []int64 {
	if c.Ints.Width == 8 && c.Base == 0 && rows.List == nil && rows.Count > 0 {
		return Cast[int64](c.Ints.Data)[rows.Start : rows.Start+rows.Count]
	}
	b.ints = Resize(b.ints, rows.Count)
	Get(b.ints, c.Ints, rows, c.Base)
	return b.ints
}

// Pick gives some rows of a vector.
func (b *Buffer) Pick(from *value.Vector, rows []uint32) *value.Vector {
	v := &b.vector
	*v = value.Vector{Type: from.Type, Scale: from.Scale}
	if from.Nulls != nil {
		b.nulls = Pick(b.nulls, from.Nulls, rows)
		v.Nulls = b.nulls
	}
	switch {
	case from.Ints != nil:
		b.ints = Pick(b.ints, from.Ints, rows)
		v.Ints = b.ints
	case from.Floats != nil:
		b.ints = Pick(b.ints, Cast[int64](from.Floats), rows)
		v.Floats = Cast[float64](b.ints)
	case from.Texts != nil:
		b.texts = Pick(b.texts, from.Texts, rows)
		v.Texts = b.texts
	default:
		b.values = Pick(b.values, from.Values, rows)
		v.Values = b.values
	}
	return v
}

// Pick gathers some rows of from, reusing buffer. That may be from itself, if the rows ascend.
func Pick[T any](buffer, from []T, rows []uint32) []T {
	buffer = Resize(buffer, len(rows))
	for i, row := range rows {
		buffer[i] = from[row]
	}
	return buffer
}

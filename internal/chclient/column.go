package chclient

import (
	"encoding/binary"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"unsafe"

	"github.com/ClickHouse/ch-go/proto"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

// Block is some rows, in columns.
type Block []*Column

// Rows counts them.
func (b Block) Rows() int {
	if len(b) == 0 {
		return 0
	}
	return b[0].rows
}

// Bytes is the size of their values.
func (b Block) Bytes() (bytes int) {
	for _, c := range b {
		for ; c != nil; c = c.items {
			bytes += len(c.data)
		}
	}
	return bytes
}

// Column holds integers, decimals, doubles or strings, which may be Nullable, or arrays of those. Statements convert any
// other type to these. The client library has a Go type for each combination; this one is chosen at run time.
//
// An integer of up to 64 bits is a KindInt value (a UInt64 by its bits), and a wider one or a decimal is a numeric.
type Column struct {
	Name string
	spec string

	nullable, signed, float, decimal bool
	width                            int // of a number, in bytes; 0 for strings and arrays
	scale                            int32

	rows  int
	nulls []byte
	data  []byte
	ends  []int // of each string in data, or of each array in items
	items *Column
}

// NewColumn makes an empty column of a ClickHouse type.
func NewColumn(name, spec string) (c *Column, err error) {
	c = &Column{Name: name, spec: spec}
	spec = Plain(spec)
	if inner, ok := Unwrap(spec, "Array"); ok {
		c.items, err = NewColumn(name, inner)
		return c, err
	}
	spec, c.nullable = Unwrap(spec, "Nullable")
	size, isDecimal := Unwrap(spec, "Decimal")
	switch {
	case isDecimal:
		var digits int
		_, err = fmt.Sscanf(size, "%d, %d", &digits, &c.scale)
		c.width, c.signed, c.decimal = Bits(digits)/8, true, true
		if digits <= 9 {
			c.width = 4
		}
	case spec == "Float64":
		c.width, c.float = 8, true
	case spec != "String":
		if c.width, c.signed = integerWidths[spec], spec[0] == 'I'; c.width == 0 {
			err = sqlerr.Unsupported("ClickHouse gave a column of the unexpected type %s", c.spec)
		}
	}
	return c, err
}

var integerWidths = map[string]int{
	"Bool": 1, "UInt8": 1, "UInt16": 2, "UInt32": 4, "UInt64": 8, "Int8": 1, "Int16": 2, "Int32": 4, "Int64": 8, "Int128": 16, "Int256": 32,
}

// Unwrap gives what is inside wrapper(...), or else spec itself.
func Unwrap(spec, wrapper string) (inner string, wrapped bool) {
	if rest, found := strings.CutPrefix(spec, wrapper); found && strings.HasPrefix(rest, "(") {
		return rest[1 : len(rest)-1], true
	}
	return spec, false
}

// Plain gives a type without the mark of a SimpleAggregateFunction, which holds ordinary values.
func Plain(spec string) string {
	if inner, ok := Unwrap(spec, "SimpleAggregateFunction"); ok {
		_, spec, _ = strings.Cut(inner, ", ")
	}
	return spec
}

// IsNull reports whether a row is NULL.
func (c *Column) IsNull(row int) bool { return c.nullable && c.nulls[row] != 0 }

// Int is an integer, or a decimal's coefficient, of up to 64 bits.
func (c *Column) Int(row int) int64 {
	var bits uint64
	switch field := c.data[row*c.width:]; c.width {
	case 1:
		bits = uint64(field[0])
	case 2:
		bits = uint64(binary.LittleEndian.Uint16(field))
	case 4:
		bits = uint64(binary.LittleEndian.Uint32(field))
	default:
		return int64(binary.LittleEndian.Uint64(field))
	}
	if unused := 64 - 8*c.width; c.signed {
		return int64(bits<<unused) >> unused
	}
	return int64(bits)
}

func (c *Column) span(row int) (start, end int) {
	if row > 0 {
		start = c.ends[row-1]
	}
	return start, c.ends[row]
}

// At boxes a row of a column that was read.
func (c *Column) At(row int) value.Value {
	switch {
	case c.IsNull(row):
		return value.Null
	case c.items != nil:
		start, end := c.span(row)
		elements := make([]value.Value, end-start)
		for i := range elements {
			elements[i] = c.items.At(start + i)
		}
		return value.OfArray(elements)
	case c.width == 0:
		start, end := c.span(row)
		return value.OfText(unsafe.String(unsafe.SliceData(c.data), len(c.data))[start:end]) // data is never written again
	case c.float:
		return value.OfFloat(math.Float64frombits(uint64(c.Int(row))))
	case c.width > 8:
		return c.wide(row)
	case c.decimal:
		return value.OfDecimal(c.Int(row), c.scale)
	}
	return value.OfInt(c.Int(row))
}

func (c *Column) wide(row int) value.Value {
	field, low := c.data[row*c.width:][:c.width], c.Int(row)
	small := true
	for at := 8; at < c.width; at += 8 {
		small = small && int64(binary.LittleEndian.Uint64(field[at:])) == low>>63
	}
	if small {
		return value.OfDecimal(low, c.scale)
	}
	digits := slices.Clone(field)
	slices.Reverse(digits)
	n := new(big.Int).SetBytes(digits)
	if digits[0] >= 0x80 {
		n.Sub(n, modulus(c.width))
	}
	return value.OfBig(n, c.scale)
}

func modulus(width int) *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(8*width)) }

// Append adds a row to a column of numbers or strings. A numeric stands for its coefficient, which must fit.
func (c *Column) Append(v value.Value) {
	if c.rows++; c.nullable {
		c.nulls = append(c.nulls, byte(value.OfBool(v.IsNull()).Int()))
	}
	if c.width == 0 {
		c.data = append(binary.AppendUvarint(c.data, uint64(len(v.Text()))), v.Text()...)
		return
	}
	start := len(c.data)
	if _, _, small := v.Decimal(); v.Kind() == value.KindNumeric && !small {
		n, _, _ := v.Big()
		c.data = append(c.data, new(big.Int).Mod(n, modulus(c.width)).FillBytes(make([]byte, c.width))...)
		slices.Reverse(c.data[start:])
		return
	}
	c.data = binary.LittleEndian.AppendUint64(c.data, uint64(v.Int()))
	for len(c.data) < start+c.width {
		c.data = binary.LittleEndian.AppendUint64(c.data, uint64(v.Int()>>63))
	}
	c.data = c.data[:start+c.width]
}

// AppendInts adds rows, none of them NULL, to a column of integers of up to 64 bits.
func (c *Column) AppendInts(ints []int64) {
	if c.rows += len(ints); c.nullable {
		c.nulls = append(c.nulls, make([]byte, len(ints))...)
	}
	start, end := len(c.data), len(c.data)+c.width*len(ints)
	data := slices.Grow(c.data, end+8-start)[:end+8]
	for i, n := range ints { // each overwrites the high bytes of the one before
		binary.LittleEndian.PutUint64(data[start+i*c.width:], uint64(n))
	}
	c.data = data[:end]
}

// Reset empties a column that is written.
func (c *Column) Reset() { c.rows, c.nulls, c.data = 0, c.nulls[:0], c.data[:0] }

// Size is the bytes that the column holds.
func (c *Column) Size() int { return len(c.data) + len(c.nulls) }

// Type implements proto.ColInput.
func (c *Column) Type() proto.ColumnType { return proto.ColumnType(c.spec) }

// Rows implements proto.ColInput.
func (c *Column) Rows() int { return c.rows }

// EncodeColumn implements proto.ColInput.
func (c *Column) EncodeColumn(b *proto.Buffer) { b.Buf = append(append(b.Buf, c.nulls...), c.data...) }

// WriteColumn implements proto.ColInput.
func (c *Column) WriteColumn(w *proto.Writer) {
	w.ChainWrite(c.nulls)
	w.ChainWrite(c.data)
}

func (c *Column) decode(r *proto.Reader, rows int) error {
	if c.rows = rows; rows == 0 {
		return nil
	}
	if c.nullable {
		c.nulls = make([]byte, rows)
		if err := r.ReadFull(c.nulls); err != nil {
			return err
		}
	}
	switch {
	case c.width > 0:
		c.data = make([]byte, rows*c.width)
		return r.ReadFull(c.data)
	case c.items != nil:
		var ends proto.ColUInt64
		if err := ends.DecodeColumn(r, rows); err != nil {
			return err
		}
		for _, end := range ends {
			c.ends = append(c.ends, int(end))
		}
		return c.items.decode(r, c.ends[rows-1])
	}
	var texts proto.ColStr
	err := texts.DecodeColumn(r, rows)
	c.data, c.ends = texts.Buf, make([]int, len(texts.Pos))
	for i, position := range texts.Pos {
		c.ends[i] = position.End
	}
	return err
}

// blockReader reads each block of a result into new columns.
type blockReader struct {
	block Block
	err   error // a type that no Column holds
}

// DecodeResult implements proto.Result.
func (b *blockReader) DecodeResult(r *proto.Reader, version int, header proto.Block) error {
	b.block = make(Block, header.Columns)
	for i := range b.block {
		name, err := r.Str()
		if err != nil {
			return err
		}
		spec, err := r.Str()
		if err != nil {
			return err
		}
		if proto.FeatureCustomSerialization.In(version) {
			if _, err := r.Bool(); err != nil { // never set at this version of the protocol
				return err
			}
		}
		if b.block[i], b.err = NewColumn(name, spec); b.err != nil {
			return b.err
		}
		if err := b.block[i].decode(r, header.Rows); err != nil {
			return err
		}
	}
	return nil
}

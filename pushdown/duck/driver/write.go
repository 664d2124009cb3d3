package driver

import (
	"math"
	"math/big"
	"strconv"
	"strings"
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"
	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

// set writes a value. A decimal must be wide enough for it, or have 38 digits.
func (v *vector) set(row int, x value.Value) error {
	if x.IsNull() {
		v.setNull(row)
		return nil
	}
	n := x.Int()
	if x.Kind() == value.KindText && IsIdentifier(v.typ) {
		var err error
		if n, err = strconv.ParseInt(x.Text(), 10, 64); err != nil {
			return sqlerr.New(pgerrcode.InvalidTextRepresentation, "invalid input syntax for type %s: %q", v.typ, x.Text())
		}
	}
	switch v.storage {
	case duckdb.TypeBoolean:
		*cell[int8](v, row) = int8(n)
	case duckdb.TypeSmallInt:
		*cell[int16](v, row) = int16(n)
	case duckdb.TypeInteger:
		*cell[int32](v, row) = int32(n)
	case duckdb.TypeBigInt, duckdb.TypeTime:
		*cell[int64](v, row) = n
	case duckdb.TypeHugeInt:
		return v.setDecimal(row, x)
	case duckdb.TypeFloat:
		*cell[float32](v, row) = float32(x.Float())
	case duckdb.TypeDouble:
		*cell[float64](v, row) = x.Float()
	case duckdb.TypeDate, duckdb.TypeTimestamp, duckdb.TypeTimestampTZ:
		return v.setInstant(row, n)
	case duckdb.TypeInterval:
		*cell[value.Span](v, row) = x.Span()
	case duckdb.TypeVarchar, duckdb.TypeBlob:
		v.setText(row, x)
	case duckdb.TypeList:
		return v.setList(row, x)
	default:
		return sqlerr.Unsupported("a value of type %s is not supported here", v.typ)
	}
	return nil
}

func (v *vector) setNull(row int) {
	if v.validity == nil {
		duckdb.VectorEnsureValidityWritable(v.handle)
		v.validity = duckdb.VectorGetValidity(v.handle)
	}
	*(*uint64)(unsafe.Add(v.validity, row/64*8)) &^= 1 << (row % 64)
}

func (v *vector) setText(row int, x value.Value) {
	text := x.Text()
	if x.Kind() == value.KindNumeric {
		text = string(value.AppendText(nil, value.Numeric, x, nil))
	}
	if len(text) > inlineBytes {
		duckdb.VectorAssignStringElement(v.handle, duckdb.IdxT(row), text)
		return
	}
	inline := stringCell{length: uint32(len(text))}
	copy(inline.bytes[:], text)
	*cell[stringCell](v, row) = inline
}

func (v *vector) setInstant(row int, n int64) error {
	infinity, epoch := int64(math.MaxInt64), int64(epochMicros)
	if v.storage == duckdb.TypeDate {
		infinity, epoch = math.MaxInt32, epochDays
	}
	switch {
	case n == math.MaxInt64:
		n = infinity
	case n == math.MinInt64:
		n = -infinity
	case n >= infinity-epoch:
		return sqlerr.Unsupported("a %s so far in the future is not supported here", v.typ)
	default:
		n += epoch
	}
	if v.storage == duckdb.TypeDate {
		*cell[int32](v, row) = int32(n)
	} else {
		*cell[int64](v, row) = n
	}
	return nil
}

func (v *vector) setDecimal(row int, x value.Value) error {
	if coefficient, scale, small := x.Decimal(); small && scale == v.scale {
		*cell[int128](v, row) = int128{uint64(coefficient), coefficient >> 63}
		return nil
	}
	const maxDigits = 38
	text := string(value.AppendText(nil, value.Numeric, x, nil))
	whole, fraction, _ := strings.Cut(text, ".")
	digits := whole + fraction + strings.Repeat("0", max(0, int(v.scale)-len(fraction)))
	coefficient, finite := new(big.Int).SetString(digits, 10)
	if !finite || len(fraction) > int(v.scale) || len(strings.TrimLeft(digits, "-0")) > maxDigits {
		return sqlerr.Unsupported("the numeric %.50s is not supported here: only finite ones of up to 38 digits are", text)
	}
	low := new(big.Int).And(coefficient, new(big.Int).SetUint64(math.MaxUint64))
	*cell[int128](v, row) = int128{low.Uint64(), coefficient.Rsh(coefficient, 64).Int64()}
	return nil
}

// Elements gives those of an array or a vector. DuckDB's lists have one dimension, and count from 1.
func Elements(t value.Type, array value.Value) ([]value.Value, error) {
	if array.Kind() == value.KindArray {
		return array.Elements(), nil
	}
	if !IsVector(t) {
		return nil, sqlerr.Unsupported("an array with several dimensions or its own bounds is not supported here")
	}
	element, _ := t.Element()
	var elements []value.Value
	for word := range strings.FieldsSeq(array.Text()) {
		number, err := value.ParseText(element, word, nil)
		if err != nil {
			return nil, err
		}
		elements = append(elements, number)
	}
	return elements, nil
}

func (v *vector) setList(row int, x value.Value) error {
	elements, err := Elements(v.typ, x)
	if err != nil {
		return err
	}
	offset := duckdb.ListVectorGetSize(v.handle)
	end := offset + duckdb.IdxT(len(elements))
	if duckdb.ListVectorReserve(v.handle, end) == duckdb.StateError {
		return sqlerr.New(pgerrcode.OutOfMemory, "out of memory")
	}
	duckdb.ListVectorSetSize(v.handle, end)
	v.element.point(duckdb.ListVectorGetChild(v.handle))
	*cell[listEntry](v, row) = listEntry{uint64(offset), uint64(len(elements))}
	for i, element := range elements {
		if err := v.element.set(int(offset)+i, element); err != nil {
			return err
		}
	}
	return nil
}

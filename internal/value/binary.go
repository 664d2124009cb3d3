package value

import (
	"encoding/binary"
	"math"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

var errBinaryFormat error = sqlerr.New(pgerrcode.InvalidBinaryRepresentation, "incorrect binary data format")

// binarySize is the size of t's binary form, or 0 if that varies.
func binarySize(oid uint32) int {
	switch oid {
	case pgtype.BoolOID:
		return 1
	case pgtype.Int2OID:
		return 2
	case pgtype.Int4OID, pgtype.Float4OID, pgtype.DateOID:
		return 4
	case pgtype.Int8OID, pgtype.Float8OID, pgtype.TimeOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		return 8
	case pgtype.IntervalOID:
		return 16
	}
	return 0
}

// isPlainText reports whether t's binary form is its text.
func isPlainText(t Type) bool { return t.IsText() || t.Enum || t.Is(Unknown) }

// HasBinary reports whether ParseBinary and AppendBinary know t.
func HasBinary(t Type) bool {
	if _, ok := carried[t.OID]; ok || binarySize(t.OID) > 0 || isPlainText(t) || t.Is(Numeric) {
		return true
	}
	element, ok := t.Element()
	return ok && element.OID != 0 && HasBinary(element)
}

func noBinary(t Type) error {
	return sqlerr.Unsupported("the binary format of type %s is not supported", t).WithHint("Use the text format.")
}

// AppendBinary writes v, which is not NULL, in PostgreSQL's binary format.
func AppendBinary(dst []byte, t *Type, v Value) ([]byte, error) {
	switch v.kind {
	case KindInt:
		switch binarySize(t.OID) {
		case 1:
			return append(dst, byte(v.bits)), nil
		case 2:
			return binary.BigEndian.AppendUint16(dst, uint16(v.bits)), nil
		case 4: // clamping turns a date's infinities into those of 32 bits
			return binary.BigEndian.AppendUint32(dst, uint32(min(max(v.bits, math.MinInt32), math.MaxInt32))), nil
		case 8:
			return binary.BigEndian.AppendUint64(dst, uint64(v.bits)), nil
		}
		return AppendBinary(dst, t, OfText(string(AppendText(nil, Int8, v, nil))))
	case KindFloat:
		if t.Is(Float4) {
			return binary.BigEndian.AppendUint32(dst, math.Float32bits(float32(v.Float()))), nil
		}
		return binary.BigEndian.AppendUint64(dst, uint64(v.bits)), nil
	case KindNumeric:
		return appendNumericBinary(dst, v), nil
	case KindInterval:
		dst = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(dst, uint64(v.bits)), uint32(v.aux))
		return binary.BigEndian.AppendUint32(dst, uint32(v.Span().Months)), nil
	}
	if v.kind == KindEncoded || isPlainText(*t) {
		return append(dst, v.Text()...), nil
	}
	if codec, ok := carried[t.OID]; ok {
		return codec.encode(dst, v.Text())
	}
	if !HasBinary(*t) {
		return dst, noBinary(*t)
	}
	return appendArrayBinary(dst, *t, v)
}

// ParseBinary reads a value in PostgreSQL's binary format. The result does not borrow data.
func ParseBinary(t Type, data []byte) (Value, error) {
	if size := binarySize(t.OID); size > 0 {
		if len(data) != size {
			return Null, errBinaryFormat
		}
		return parseFixed(t, data)
	}
	if t.Is(Numeric) {
		return parseNumericBinary(data)
	}
	if isPlainText(t) {
		text := string(data)
		return OfText(text), checkEncoding(text)
	}
	if codec, ok := carried[t.OID]; ok {
		text, ok := codec.decode(data)
		if !ok {
			return Null, errBinaryFormat
		}
		return OfText(text), checkEncoding(text)
	}
	if !HasBinary(t) {
		return Null, noBinary(t)
	}
	return parseArrayBinary(t, data)
}

func parseFixed(t Type, data []byte) (Value, error) {
	switch t.OID {
	case pgtype.BoolOID:
		return OfBool(data[0] != 0), nil
	case pgtype.Int2OID:
		return OfInt(int64(int16(binary.BigEndian.Uint16(data)))), nil
	case pgtype.Int4OID:
		return OfInt(int64(readInt32(data))), nil
	case pgtype.Float4OID:
		return OfFloat(float64(math.Float32frombits(binary.BigEndian.Uint32(data)))), nil
	case pgtype.DateOID:
		switch date := int64(readInt32(data)); date {
		case math.MinInt32:
			return OfInt(math.MinInt64), nil
		case math.MaxInt32:
			return OfInt(math.MaxInt64), nil
		default:
			return inRange(date, FirstDate, EndDate, "date")
		}
	}
	n := int64(binary.BigEndian.Uint64(data))
	switch {
	case t.Is(Float8):
		return Value{kind: KindFloat, bits: n}, nil
	case t.Is(Interval):
		return OfSpan(Span{Micros: n, Days: readInt32(data[8:]), Months: readInt32(data[12:])}), nil
	case t.Is(Time):
		return inRange(n, 0, MicrosPerDay+1, "time")
	case t.Is(Int8) || IsInfinite(n):
		return OfInt(n), nil
	}
	return inRange(n, FirstTimestamp, EndTimestamp+1, "timestamp") // a modifier can round up to the end
}

func readInt32(data []byte) int32 { return int32(binary.BigEndian.Uint32(data)) }

func inRange(n, first, end int64, typeName string) (Value, error) {
	if n < first || n >= end {
		return Null, sqlerr.New(pgerrcode.DatetimeFieldOverflow, "%s out of range", typeName)
	}
	return OfInt(n), nil
}

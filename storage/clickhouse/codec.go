package clickhouse

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// codec holds the values of one expression as integers or strings, its raw values. They lose nothing, and are in the
// values' order if the type has one. ClickHouse's own dates, floats and decimals would lose infinities, the place of NaN
// and a numeric's scale.
type codec struct {
	t    value.Type
	form form
	spec string // the ClickHouse type, without Nullable
	// Of a decimal:
	size     chclient.Size
	specials []special
}

type form int

const (
	integerForm form = iota // integers, booleans, dates and times, as they are
	textForm                // character(n) without its padding, and any other text as it is
	floatForm               // the bits, with those of negative numbers reversed
	decimalForm             // the coefficient of numerics that all have one scale
	boxedForm               // a sort key, the stored form, and the length of that
)

func codecOf(e *tree.Expr) codec {
	t := e.Type
	size, sized := chclient.SizeOf(e)
	switch {
	case t.Is(value.Bool) || t.Is(value.Int2):
		return codec{t: t, spec: "Int16"}
	case t.Is(value.Int4):
		return codec{t: t, spec: "Int32"}
	case t.Is(value.Int8) || t.IsInstant() || t.Is(value.Time):
		return codec{t: t, spec: "Int64"}
	case t.IsFloat():
		return codec{t: t, form: floatForm, spec: "Int64"}
	case sized && !size.Ragged:
		return codec{t: t, form: decimalForm, spec: integerOf(size.Digits()), size: size, specials: specialsOf(size)}
	case !t.Is(value.Numeric) && t.HasOneSpelling():
		return codec{t: t, form: textForm, spec: "String"}
	}
	return codec{t: t, form: boxedForm, spec: "String"}
}

func integerOf(digits int) string { return fmt.Sprint("Int", chclient.Bits(digits)) }

func nullable(spec string) string { return "Nullable(" + spec + ")" }

// hasTwins reports whether equal values may differ in their raw values, as 1.0 and 1.00 do.
func (c codec) hasTwins() bool { return c.form == floatForm || c.form == boxedForm }

// special is a numeric that is not finite, and its raw value, which lies beyond those of all others.
type special struct{ v, raw value.Value }

func specialsOf(size chclient.Size) []special {
	limit := value.OfBig(value.PowerOfTen(int32(size.Digits())), 0)
	above, _ := value.AddNumeric(limit, value.OfInt(1))
	return []special{{value.NegateNumeric(value.Infinity), value.NegateNumeric(limit)}, {value.Infinity, limit}, {value.NaN, above}}
}

func (c codec) encode(v value.Value) value.Value {
	switch {
	case v.IsNull():
	case c.form == textForm && c.t.Is(value.Bpchar):
		return value.OfText(strings.TrimRight(v.Text(), " "))
	case c.form == floatForm:
		if math.IsNaN(v.Float()) {
			v = value.OfFloat(math.NaN()) // whose sign is positive
		}
		return value.OfInt(reverseNegative(int64(math.Float64bits(v.Float()))))
	case c.form == decimalForm && !v.IsFinite():
		return c.specials[slices.IndexFunc(c.specials, func(s special) bool { return value.Identical(s.v, v) })].raw
	case c.form == decimalForm:
		return value.RoundNumeric(v, int32(c.size.Scale), value.HalfAway)
	case c.form == boxedForm:
		key := appendSortKey(nil, c.t, v)
		raw := value.AppendStored(key, v)
		return value.OfText(string(binary.BigEndian.AppendUint32(raw, uint32(len(raw)-len(key)))))
	}
	return v
}

func reverseNegative(n int64) int64 { return n ^ n>>63&math.MaxInt64 }

func (c codec) decode(raw value.Value) (value.Value, error) {
	switch {
	case raw.IsNull():
	case c.form == textForm && c.t.Is(value.Bpchar):
		return value.Conform(c.t, raw)
	case c.form == floatForm:
		return value.OfFloat(math.Float64frombits(uint64(reverseNegative(raw.Int())))), nil
	case c.form == decimalForm:
		if i := slices.IndexFunc(c.specials, func(s special) bool { return value.Identical(s.raw, scaled(raw, 0)) }); i >= 0 {
			return c.specials[i].v, nil
		}
		return scaled(raw, c.size.Scale), nil
	case c.form == boxedForm:
		data := []byte(raw.Text())
		end := len(data) - 4
		v, _, err := value.ReadStored(data[end-int(binary.BigEndian.Uint32(data[end:])) : end])
		return v, err
	}
	return raw, nil
}

// decodeAll decodes in place.
func (c codec) decodeAll(raws []value.Value) (_ []value.Value, err error) {
	for i, raw := range raws {
		if raws[i], err = c.decode(raw); err != nil {
			return nil, err
		}
	}
	return raws, nil
}

// scaled gives the numeric with a whole number as its coefficient.
func scaled(whole value.Value, scale int) value.Value {
	if _, _, small := whole.Decimal(); small || whole.Kind() == value.KindInt {
		return value.OfDecimal(whole.Int(), int32(scale))
	}
	coefficient, _, _ := whole.Big()
	return value.OfBig(coefficient, int32(scale))
}

// compareRaw orders two raw values, neither of them NULL, as ClickHouse does.
func compareRaw(a, b value.Value) int { return value.Compare(value.Text, a, b) }

// input gives the raw value of argument number arg.
func (c codec) input(arg int) input {
	in := input{spec: nullable(c.spec), of: func(args []value.Value) value.Value { return c.encode(args[arg]) }}
	in.plain = c.form == integerForm && arg == 0
	switch column := fmt.Sprint("$", arg); {
	case c.form == integerForm, c.form == textForm && c.t.IsText() && !c.t.Is(value.Bpchar):
		in.sql = column
	case c.form == decimalForm:
		in.sql = c.size.Coefficient(column)
	case c.form == floatForm:
		bits := fmt.Sprintf("reinterpretAsInt64(toFloat64(%s))", column)
		in.sql = fmt.Sprintf("multiIf(isNaN(%s), toInt64(%d), %s < 0, bitXor(%[3]s, toInt64(%d)), %[3]s)",
			column, math.Float64bits(math.NaN()), bits, int64(math.MaxInt64))
	}
	return in
}

// appendSortKey writes bytes in the order of the values, of which none starts another. A type without an order has none.
func appendSortKey(dst []byte, t value.Type, v value.Value) []byte {
	switch {
	case t.Is(value.Numeric):
		return appendNumericKey(dst, v)
	case t.Is(value.Interval):
		span := v.Span()
		days, micros := value.FloorDiv(span.Micros, value.MicrosPerDay)
		days += int64(span.Days) + 30*int64(span.Months)
		return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(days)^1<<63), uint64(micros))
	case t.Is(value.Bpchar):
		return append(append(dst, strings.TrimRight(v.Text(), " ")...), 0)
	}
	return dst
}

// appendNumericKey writes a class, then for a finite number its exponent and digits, inverted if it is negative.
func appendNumericKey(dst []byte, v value.Value) []byte {
	coefficient, scale, finite := v.Big()
	switch {
	case v.IsNaN():
		return append(dst, 6)
	case !finite:
		return append(dst, byte(3+2*v.Sign()))
	}
	dst = append(dst, byte(3+v.Sign()))
	if v.Sign() == 0 {
		return dst
	}
	start, digits := len(dst), strings.TrimPrefix(coefficient.String(), "-")
	dst = binary.BigEndian.AppendUint32(dst, uint32(int32(len(digits))-scale)^1<<31)
	dst = append(append(dst, strings.TrimRight(digits, "0")...), 0)
	for i := start; i < len(dst) && v.Sign() < 0; i++ {
		dst[i] = ^dst[i]
	}
	return dst
}

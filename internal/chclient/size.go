package chclient

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// MaxDigits is the precision of ClickHouse's widest decimal.
const MaxDigits = 76

// Headroom is the digits that a sum is given to grow in. ClickHouse wraps silently, but then not before 10^13 rows.
const Headroom = 13

// Bits is the width of the integer or decimal, from 64 bits, that holds so many digits.
func Bits(digits int) int {
	switch {
	case digits <= 18:
		return 64
	case digits <= 38:
		return 128
	}
	return 256
}

// Size bounds the finite values of an integer or numeric expression.
type Size struct {
	Whole, Scale int // digits before and after the point
	// Ragged means that some values have fewer places than Scale.
	Ragged bool
}

// ScaleSuffix makes the name of the column that has the scale of each value of a Ragged one.
const ScaleSuffix = "_scale"

// Digits is the precision.
func (s Size) Digits() int { return max(1, s.Whole+s.Scale) }

// Decimal converts an integer or a decimal of at most this size to the decimal that holds it.
func (s Size) Decimal(sql string) string {
	return fmt.Sprintf("toDecimal%d(%s, %d)", Bits(s.Digits()), sql, s.Scale)
}

// Coefficient converts it further, to an integer.
func (s Size) Coefficient(sql string) string {
	return fmt.Sprintf("reinterpretAsInt%d(%s)", Bits(s.Digits()), s.Decimal(sql))
}

// Holding gives the size that holds the values of both.
func (s Size) Holding(other Size) Size {
	return Size{max(s.Whole, other.Whole), max(s.Scale, other.Scale), s.Ragged || other.Ragged || s.Scale != other.Scale}
}

// Numeric gives the type numeric(digits, scale).
func Numeric(digits, scale int) value.Type {
	return value.Numeric.WithTypmod(int32(digits<<16|scale) + 4)
}

// SizeOf works out a size that a decimal can hold, where the expression's form shows one.
func SizeOf(e *tree.Expr) (Size, bool) {
	s, ok := sizeOf(e)
	return s, ok && s.Digits() <= MaxDigits
}

var wholeFields = []string{"year", "quarter", "month", "week", "day", "doy", "dow", "isodow", "hour", "minute"}

func sizeOf(e *tree.Expr) (Size, bool) {
	switch t := e.Type; {
	case !t.IsExact():
	case e.Kind == tree.Const:
		n, scale, finite := e.Value.Big()
		if e.Value.IsNull() || !finite {
			return Size{}, e.Value.IsNull()
		}
		return Size{Whole: max(0, len(n.Text(10))-int(scale)), Scale: int(scale)}, true
	case t.IsInteger():
		return Size{Whole: map[uint32]int{value.Int2.OID: 5, value.Int4.OID: 10, value.Int8.OID: 19}[t.OID]}, true
	case e.Kind == tree.Aggregate && (e.Name == "sum" || e.Name == "min" || e.Name == "max"):
		s, ok := SizeOf(e.Args[0])
		if e.Name == "sum" {
			s.Whole += Headroom
		}
		return s, ok
	case e.Kind == tree.Call && e.Name == "extract" && e.Args[0].Kind == tree.Const && e.Args[1].Type.IsInstant():
		return Size{Whole: 7}, slices.Contains(wholeFields, strings.ToLower(e.Args[0].Value.Text()))
	case t.Mod != 0:
		modifier := t.Typmod() - 4
		digits, scale := int(modifier>>16), int(modifier<<21>>21)
		return Size{Whole: max(0, digits-scale), Scale: max(0, scale)}, true
	case e.Kind == tree.Cast, e.Kind == tree.Operator && len(e.Args) == 1 && e.Name == "-", e.Kind == tree.Call && e.Name == "abs",
		e.Kind == tree.Choice && e.Name == "nullif":
		return SizeOf(e.Args[0])
	case e.Kind == tree.Operator && len(e.Args) == 2:
		return sizeOfArithmetic(e)
	case e.Kind == tree.Choice:
		return sizeOfAny(e.Args)
	case e.Kind == tree.Case:
		results := []*tree.Expr{e.Args[len(e.Args)-1]}
		for i := 1; i < len(e.Args); i += 2 {
			results = append(results, e.Args[i])
		}
		return sizeOfAny(results)
	}
	return Size{}, false
}

func sizeOfArithmetic(e *tree.Expr) (Size, bool) {
	a, knownA := SizeOf(e.Args[0])
	b, knownB := SizeOf(e.Args[1])
	s := Size{max(a.Whole, b.Whole) + 1, max(a.Scale, b.Scale), a.Ragged || b.Ragged}
	if e.Name == "*" {
		s.Whole, s.Scale = a.Whole+b.Whole, a.Scale+b.Scale
	}
	return s, knownA && knownB && (e.Name == "*" || e.Name == "+" || e.Name == "-")
}

func sizeOfAny(choices []*tree.Expr) (all Size, ok bool) {
	first := true
	for _, e := range choices {
		s, known := SizeOf(e)
		switch {
		case !known:
			return all, false
		case e.Kind == tree.Const && e.Value.IsNull():
		case first:
			all, first = s, false
		default:
			all = all.Holding(s)
		}
	}
	return all, true
}

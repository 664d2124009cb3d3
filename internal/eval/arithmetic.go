package eval

import (
	"math"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/jackc/pgerrcode"
)

var arithmetic = table{
	"+(int, int)":     integers(value.AddInt64),
	"-(int, int)":     integers(value.SubInt64),
	"*(int, int)":     integers(value.MulInt64),
	"/(int, int)":     integerDivision(func(a, b int64) (int64, bool) { return a / b, a != math.MinInt64 || b != -1 }),
	"% mod(int, int)": integerDivision(func(a, b int64) (int64, bool) { return a % b, true }),
	"&(int, int)":     integers(func(a, b int64) (int64, bool) { return a & b, true }),
	"|(int, int)":     integers(func(a, b int64) (int64, bool) { return a | b, true }),
	"#(int, int)":     integers(func(a, b int64) (int64, bool) { return a ^ b, true }),
	"+(int)":          unary(unchanged),
	"-(int)":          unary(negateInteger),
	"@ abs(int)":      absolute(negateInteger),

	"+(numeric, numeric)":     numerics(value.AddNumeric),
	"-(numeric, numeric)":     numerics(value.SubNumeric),
	"*(numeric, numeric)":     numerics(value.MulNumeric),
	"/(numeric, numeric)":     numerics(value.DivNumeric),
	"% mod(numeric, numeric)": numerics(value.ModNumeric),
	"+(numeric)":              unary(unchanged),
	"-(numeric)":              unary(negateNumeric),
	"@ abs(numeric)":          absolute(negateNumeric),

	"+(float, float)": binary(func(n *node, a, b val) (val, error) {
		return checkFloat(n.Type, a.Float()+b.Float(), isInf(a) || isInf(b), true)
	}),
	"-(float, float)": binary(func(n *node, a, b val) (val, error) {
		return checkFloat(n.Type, a.Float()-b.Float(), isInf(a) || isInf(b), true)
	}),
	"*(float, float)": binary(func(n *node, a, b val) (val, error) {
		return checkFloat(n.Type, a.Float()*b.Float(), isInf(a) || isInf(b), a.Float() == 0 || b.Float() == 0)
	}),
	"/(float, float)": binary(func(n *node, a, b val) (val, error) {
		if b.Float() == 0 && !math.IsNaN(a.Float()) {
			return value.Null, value.ErrDivisionByZero
		}
		return checkFloat(n.Type, a.Float()/b.Float(), isInf(a), a.Float() == 0 || isInf(b))
	}),
	"+(float)":     unary(unchanged),
	"-(float)":     floatFunction(func(f float64) float64 { return -f }),
	"@ abs(float)": floatFunction(math.Abs),
}

func unchanged(_ *node, v val) (val, error) { return v, nil }

func outOfRange(t value.Type) error {
	return sqlerr.New(pgerrcode.NumericValueOutOfRange, "%s out of range", t)
}

// checkInteger makes a value of the integer type t, if n fitted 64 bits and fits t.
func checkInteger(t value.Type, n int64, fits bool) (val, error) {
	if !fits || t.Is(value.Int4) && n != int64(int32(n)) || t.Is(value.Int2) && n != int64(int16(n)) {
		return value.Null, outOfRange(t)
	}
	return value.OfInt(n), nil
}

func integers(f func(a, b int64) (int64, bool)) builder {
	return binary(func(n *node, a, b val) (val, error) {
		result, fits := f(a.Int(), b.Int())
		return checkInteger(n.Type, result, fits)
	})
}

func integerDivision(f func(a, b int64) (int64, bool)) builder {
	return binary(func(n *node, a, b val) (val, error) {
		if b.Int() == 0 {
			return value.Null, value.ErrDivisionByZero
		}
		result, fits := f(a.Int(), b.Int())
		return checkInteger(n.Type, result, fits)
	})
}

func negateInteger(n *node, v val) (val, error) {
	return checkInteger(n.Type, -v.Int(), v.Int() != math.MinInt64)
}

func negateNumeric(_ *node, v val) (val, error) { return value.NegateNumeric(v), nil }

func absolute(negate func(*node, val) (val, error)) builder {
	return unary(func(n *node, v val) (val, error) {
		if v.Sign() < 0 {
			return negate(n, v)
		}
		return v, nil
	})
}

func numerics(f func(a, b val) (val, error)) builder {
	return binary(func(_ *node, a, b val) (val, error) { return f(a, b) })
}

func floatFunction(f func(float64) float64) builder {
	return unary(func(_ *node, v val) (val, error) { return value.OfFloat(f(v.Float())), nil })
}

func isInf(v val) bool { return math.IsInf(v.Float(), 0) }

// checkFloat rounds f to the float type t, and refuses an infinity or a zero that the operands do not account for.
func checkFloat(t value.Type, f float64, mayBeInfinite, mayBeZero bool) (val, error) {
	if t.Is(value.Float4) {
		f = float64(float32(f))
	}
	switch {
	case math.IsInf(f, 0) && !mayBeInfinite:
		return value.Null, value.ErrFloatOverflow
	case f == 0 && !mayBeZero:
		return value.Null, sqlerr.New(pgerrcode.NumericValueOutOfRange, "value out of range: underflow")
	}
	return value.OfFloat(f), nil
}

package duck

import (
	"math"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// DuckDB lets a float overflow or underflow, so Go looks again at a result that may have.

func (l *lowering) floatArithmetic(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	switch {
	case len(args) == 1:
		return sql(e.Type, "("+e.Name+" $0)", args[0])
	case e.Name == "*":
		return l.guarded(e, args, "$0 * $1", "(isfinite($2) AND ($2 <> 0 OR $0 = 0 OR $1 = 0)) IS NOT FALSE")
	case e.Name == "/":
		return l.guarded(e, args, "$0 / nullif($1, 0)", "($1 <> 0 AND isfinite($2) AND ($2 <> 0 OR $0 = 0)) IS NOT FALSE")
	}
	return l.guarded(e, args, "$0 "+e.Name+" $1", "isfinite($2) IS NOT FALSE")
}

// floatFunction lowers those that DuckDB computes for ordinary arguments only, and gives nil for any other.
func (l *lowering) floatFunction(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	var fast, safe string
	var slow eval.Func
	switch e.Name {
	case "exp":
		fast, safe = "exp($0)", "abs($0) < 700"
		slow = func(args []value.Value) (value.Value, error) { return inRange(math.Exp(args[0].Float()), args) }
	case "degrees":
		fast, safe = "$0 / 0.0174532925199432957692e0", "abs($0) < 1e300"
		slow = func(args []value.Value) (value.Value, error) { return inRange(args[0].Float()/(math.Pi/180), args) }
	case "cot":
		fast, safe = "1 / tan($0)", "$0 <> 0"
		slow = func(args []value.Value) (value.Value, error) { return value.OfFloat(1 / args[0].Float()), nil }
	case "^", "pow", "power":
		fast, slow = "pow($0, $1)", power
		safe = "($0 > 0 OR $0 < 0 AND $1 = floor($1)) AND abs($1 * ln(greatest(abs($0), 1e-323))) < 700"
	default:
		return nil
	}
	return l.share(args, func(args []*tree.Expr) *tree.Expr {
		return sql(e.Type, "CASE WHEN $0 THEN $1 ELSE $2 END",
			sql(value.Bool, safe, args...), cast(e.Type, fast, args...), l.callGo(e.Type, describe(e, args), strict(slow), args...))
	})
}

func power(args []value.Value) (value.Value, error) {
	switch base, exponent := args[0].Float(), args[1].Float(); {
	case base == 0 && exponent < 0:
		return value.Null, eval.ErrZeroToNegative
	case base < 0 && exponent != math.Floor(exponent) && !math.IsNaN(exponent):
		return value.Null, eval.ErrComplexPower
	default:
		return inRange(math.Pow(base, exponent), args)
	}
}

// inRange fails if a result is infinite or zero, though no argument is.
func inRange(result float64, args []value.Value) (value.Value, error) {
	for _, arg := range args {
		if arg.Float() == 0 || math.IsInf(arg.Float(), 0) {
			return value.OfFloat(result), nil
		}
	}
	switch {
	case math.IsInf(result, 0):
		return value.Null, sqlerr.New(pgerrcode.NumericValueOutOfRange, "value out of range: overflow")
	case result == 0:
		return value.Null, sqlerr.New(pgerrcode.NumericValueOutOfRange, "value out of range: underflow")
	}
	return value.OfFloat(result), nil
}

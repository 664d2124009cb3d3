package eval

import (
	"math"
	"math/big"

	"github.com/cockroachdb/apd/v3"
	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

// PostgreSQL's versions differ on the scales of these results, so they are computed only for other sources, as in version 15.
var logarithms = table{
	"ln(numeric)":           transcendental(naturalLogarithm),
	"log log10(numeric)":    transcendental(func(args []val) (val, error) { return logarithm([]val{value.OfInt(10), args[0]}) }),
	"log(numeric, numeric)": transcendental(logarithm),
	"exp(numeric)":          transcendental(exponential),

	"^ pow power(numeric, numeric)": transcendental(numericPower),
}

const (
	significantDigits = 16
	// mostDigits bounds the work that one value can ask for.
	mostDigits = 400
)

func transcendental(f func(args []val) (val, error)) builder {
	return func(n *node) Func {
		if !n.isOwn() {
			return nil
		}
		return strict(func(_ *node, args []val) (val, error) {
			for _, arg := range args {
				if !arg.IsFinite() || arg.Scale() > mostDigits/4 || value.Weight(arg) > mostDigits/16 {
					return value.Null, ErrDelegate
				}
			}
			return f(args)
		})(n)
	}
}

// atScale computes a result that is about 10^magnitude, with digits to spare, and rounds it to the given places, or to those of
// an argument if it has more.
func atScale(magnitude float64, places int32, args []val, compute func(c *apd.ErrDecimal, result *apd.Decimal, args []*apd.Decimal)) (val, error) {
	decimals := make([]*apd.Decimal, len(args))
	for i, arg := range args {
		coefficient, scale, _ := arg.Big()
		decimals[i], places = apd.NewWithBigInt(new(apd.BigInt).SetMathBigInt(coefficient), -scale), max(places, scale)
	}
	if tooLong := !(math.Abs(magnitude)+float64(places) < mostDigits); tooLong {
		return value.Null, ErrDelegate
	}
	const spare = 12
	var result apd.Decimal
	c := apd.MakeErrDecimal(apd.BaseContext.WithPrecision(uint32(max(int32(magnitude)+places, 0) + spare)))
	if compute(&c, &result, decimals); c.Err() != nil {
		return value.Null, ErrDelegate
	}
	coefficient := new(big.Int).Set(result.Coeff.MathBigInt())
	if result.Negative {
		coefficient.Neg(coefficient)
	}
	return value.RoundNumeric(value.OfBig(coefficient, -result.Exponent), places, value.HalfAway), nil
}

// roughLogarithm is sure to be exact enough near 1, too.
func roughLogarithm(v val) (ln, nearOne float64) {
	difference, _ := value.SubNumeric(v, value.OfInt(1))
	if nearOne = value.NumericToFloat(difference); math.Abs(nearOne) <= 0.1 {
		return math.Log1p(nearOne), nearOne
	}
	return math.Log(value.NumericToFloat(v)), 0
}

// logarithmWeight estimates the power of ten of ln(v).
func logarithmWeight(v val) (int32, error) {
	switch ln, nearOne := roughLogarithm(v); {
	case v.Sign() == 0:
		return 0, sqlerr.New(pgerrcode.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
	case v.Sign() < 0:
		return 0, sqlerr.New(pgerrcode.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
	case nearOne != 0:
		return int32(math.Floor(math.Log10(math.Abs(nearOne)) + 1e-13)), nil
	case ln == 0:
		return 0, nil
	default:
		return int32(math.Log10(math.Abs(ln))), nil
	}
}

func naturalLogarithm(args []val) (val, error) {
	weight, err := logarithmWeight(args[0])
	if err != nil {
		return value.Null, err
	}
	return atScale(float64(weight), significantDigits-weight, args, func(c *apd.ErrDecimal, result *apd.Decimal, args []*apd.Decimal) {
		c.Ln(result, args[0])
	})
}

func logarithm(args []val) (val, error) {
	var weights [2]int32
	for i, arg := range args {
		var err error
		if weights[i], err = logarithmWeight(arg); err != nil {
			return value.Null, err
		}
	}
	if value.Compare(value.Numeric, args[0], value.OfInt(1)) == 0 {
		return value.DivNumeric(args[1], value.OfInt(0))
	}
	weight := weights[1] - weights[0]
	return atScale(float64(weight), significantDigits-weight, args, func(c *apd.ErrDecimal, result *apd.Decimal, args []*apd.Decimal) {
		c.Quo(result, c.Ln(new(apd.Decimal), args[1]), c.Ln(new(apd.Decimal), args[0]))
	})
}

func exponential(args []val) (val, error) {
	magnitude := value.NumericToFloat(args[0]) * math.Log10E
	return atScale(magnitude, significantDigits-int32(magnitude), args, func(c *apd.ErrDecimal, result *apd.Decimal, args []*apd.Decimal) {
		c.Exp(result, args[0])
	})
}

func numericPower(args []val) (val, error) {
	base, exponent := args[0], args[1]
	isWhole := value.TrimScale(exponent).Scale() == 0
	switch {
	case base.Sign() == 0 && exponent.Sign() < 0:
		return value.Null, ErrZeroToNegative
	case base.Sign() < 0 && !isWhole:
		return value.Null, ErrComplexPower
	case math.Abs(value.NumericToFloat(exponent)) >= math.MaxInt32:
		return value.Null, ErrDelegate
	case base.Sign() == 0 && !isWhole:
		return value.OfDecimal(0, significantDigits), nil
	case base.Sign() == 0 || exponent.Sign() == 0:
		return value.RoundNumeric(value.OfDecimal(int64(1-exponent.Sign()), 0), max(significantDigits, base.Scale()), value.HalfAway), nil
	case base.Sign() < 0:
		base = value.NegateNumeric(base)
	}
	ln, _ := roughLogarithm(base)
	magnitude := ln * value.NumericToFloat(exponent) * math.Log10E
	places := significantDigits - int32(magnitude)
	if isWhole {
		places, args[1] = significantDigits, value.TrimScale(exponent)
	}
	return atScale(magnitude, places, args, func(c *apd.ErrDecimal, result *apd.Decimal, args []*apd.Decimal) { c.Pow(result, args[0], args[1]) })
}

// The errors of raising to a power.
var (
	ErrZeroToNegative error = sqlerr.New(pgerrcode.InvalidArgumentForPowerFunction, "zero raised to a negative power is undefined")
	ErrComplexPower   error = sqlerr.New(pgerrcode.InvalidArgumentForPowerFunction, "a negative number raised to a non-integer power yields a complex result")
)

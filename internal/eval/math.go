package eval

import (
	"math"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/jackc/pgerrcode"
)

// Logarithms, exponentials and trigonometry of floats are left out: their last digit is up to the source's C library.
var mathematics = table{
	"round(float)":        floatFunction(math.RoundToEven),
	"trunc(float)":        floatFunction(math.Trunc),
	"floor(float)":        floatFunction(math.Floor),
	"ceil ceiling(float)": floatFunction(math.Ceil),
	"sign(float)": floatFunction(func(f float64) float64 {
		if f == 0 || math.IsNaN(f) {
			return 0
		}
		return math.Copysign(1, f)
	}),
	"|/ sqrt(float)": unary(func(_ *node, v val) (val, error) {
		if v.Float() < 0 {
			return value.Null, errNegativeRoot
		}
		return value.OfFloat(math.Sqrt(v.Float())), nil
	}),
	"^ pow power(float, float)": binary(exactPower),
	"pi()":                      func(*node) Func { return constant(value.OfFloat(math.Pi)) },

	"round(numeric)":        toWhole(value.HalfAway),
	"trunc(numeric)":        toWhole(value.TowardZero),
	"floor(numeric)":        toWhole(value.Down),
	"ceil ceiling(numeric)": toWhole(value.Up),
	"round(numeric, int)":   toPlaces(value.HalfAway),
	"trunc(numeric, int)":   toPlaces(value.TowardZero),
	"sign(numeric)": unary(func(_ *node, v val) (val, error) {
		if v.IsNaN() {
			return v, nil
		}
		return value.OfDecimal(int64(v.Sign()), 0), nil
	}),
	"scale(numeric)": unary(func(_ *node, v val) (val, error) {
		if !v.IsFinite() {
			return value.Null, nil
		}
		return value.OfInt(int64(v.Scale())), nil
	}),
	"width_bucket(float, float, float, int)":       strict(floatBucket),
	"trim_scale(numeric)":                          unary(func(_ *node, v val) (val, error) { return value.TrimScale(v), nil }),
	"sqrt(numeric)":                                unary(numericRoot),
	"div(numeric, numeric)":                        numerics(wholeQuotient),
	"width_bucket(numeric, numeric, numeric, int)": strict(widthBucket),
}

var errNegativeRoot error = sqlerr.New(pgerrcode.InvalidArgumentForPowerFunction, "cannot take square root of a negative number")

func toWhole(how value.Rounding) builder {
	return unary(func(_ *node, v val) (val, error) { return value.RoundNumeric(v, 0, how), nil })
}

func toPlaces(how value.Rounding) builder {
	return binary(func(_ *node, v, places val) (val, error) {
		if places.Int() < -2000 || places.Int() > 2000 { // versions differ on what they clamp to
			return value.Null, ErrDelegate
		}
		return value.RoundNumeric(v, int32(places.Int()), how), nil
	})
}

// exactPower computes the powers that need no rounding.
func exactPower(_ *node, base, exponent val) (val, error) {
	b, e := base.Float(), exponent.Float()
	if b != math.Trunc(b) || e != math.Trunc(e) || e < 0 || e > 53 {
		return value.Null, ErrDelegate
	}
	power := 1.0
	for range int(e) {
		power *= b
	}
	if math.Abs(power) >= 1<<53 {
		return value.Null, ErrDelegate
	}
	return value.OfFloat(power), nil
}

func numericRoot(_ *node, v val) (val, error) {
	switch {
	case v.Sign() < 0:
		return value.Null, errNegativeRoot
	case !v.IsFinite():
		return v, nil
	}
	return value.SqrtNumeric(v, min(max(15-2*value.Weight(v), v.Scale(), 0), 1000)), nil
}

func wholeQuotient(a, b val) (val, error) {
	if a.IsFinite() && b.IsFinite() {
		remainder, err := value.ModNumeric(a, b)
		if err == nil {
			a, err = value.SubNumeric(a, remainder)
		}
		if err != nil {
			return value.Null, err
		}
	}
	quotient, err := value.DivNumeric(a, b)
	return value.RoundNumeric(quotient, 0, value.TowardZero), err
}

func widthBucket(n *node, args []val) (val, error) {
	operand, low, high, count := args[0], args[1], args[2], args[3]
	switch {
	case !operand.IsFinite() || !low.IsFinite() || !high.IsFinite() || count.Int() <= 0 || value.Compare(value.Numeric, low, high) >= 0:
		return value.Null, ErrDelegate
	case value.Compare(value.Numeric, operand, low) < 0:
		return value.OfInt(0), nil
	case value.Compare(value.Numeric, operand, high) >= 0:
		return checkInteger(n.Type, count.Int()+1, true)
	}
	offset, offsetErr := value.SubNumeric(operand, low)
	width, widthErr := value.SubNumeric(high, low)
	scaled, scaledErr := value.MulNumeric(offset, count)
	if offsetErr != nil || widthErr != nil || scaledErr != nil {
		return value.Null, ErrDelegate
	}
	// Some versions round the quotient before they take its floor.
	exact, _ := wholeQuotient(scaled, width)
	rounded, _ := value.DivNumeric(scaled, width)
	if !value.Identical(exact, value.RoundNumeric(rounded, 0, value.Down)) {
		return value.Null, ErrDelegate
	}
	bucket, _, _ := exact.Decimal()
	return value.OfInt(bucket + 1), nil
}

func floatBucket(n *node, args []val) (val, error) {
	operand, low, high, count := args[0].Float(), args[1].Float(), args[2].Float(), float64(args[3].Int())
	if isPlain := low < high && !math.IsInf(high-low, 0) && count > 0 && !math.IsNaN(operand); !isPlain {
		return value.Null, ErrDelegate
	}
	switch {
	case operand < low:
		return value.OfInt(0), nil
	case operand >= high:
		return checkInteger(n.Type, args[3].Int()+1, true)
	}
	// Later versions divide first.
	bucket := math.Floor(count*(operand-low)/(high-low) + 1)
	if bucket > count || bucket != math.Floor(count*((operand-low)/(high-low)))+1 && !n.isOwn() {
		return value.Null, ErrDelegate
	}
	return value.OfInt(int64(bucket)), nil
}

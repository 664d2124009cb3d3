package value

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// ErrDivisionByZero is PostgreSQL's 22012.
var ErrDivisionByZero error = sqlerr.New(pgerrcode.DivisionByZero, "division by zero")

var errNumericOverflow error = sqlerr.New(pgerrcode.NumericValueOutOfRange, "value overflows numeric format")

// The arithmetic in this file also takes KindInt values, as numerics of scale 0.

// AddNumeric is a + b.
func AddNumeric(a, b Value) (Value, error) {
	x, y, scale, ok := aligned(a, b)
	if sum, fits := AddInt64(x, y); ok && fits {
		return OfDecimal(sum, scale), nil
	}
	if !a.IsFinite() || !b.IsFinite() {
		return ofStandIn(standIn(a) + standIn(b)), nil
	}
	return checked(new(big.Int).Add(a.bigAt(scale), b.bigAt(scale)), scale)
}

// SubNumeric is a - b.
func SubNumeric(a, b Value) (Value, error) { return AddNumeric(a, NegateNumeric(b)) }

// NegateNumeric is -v.
func NegateNumeric(v Value) Value {
	if v.ref == nil && v.bits != math.MinInt64 {
		return OfDecimal(-v.bits, v.aux)
	}
	if coefficient, scale, ok := v.Big(); ok {
		return OfBig(new(big.Int).Neg(coefficient), scale)
	}
	return ofStandIn(-standIn(v))
}

// MulNumeric is a * b.
func MulNumeric(a, b Value) (Value, error) {
	scale := a.aux + b.aux
	if product, fits := MulInt64(a.bits, b.bits); fits && a.ref == nil && b.ref == nil && scale <= maxScale {
		return OfDecimal(product, scale), nil
	}
	if !a.IsFinite() || !b.IsFinite() {
		return ofStandIn(standIn(a) * standIn(b)), nil
	}
	product := new(big.Int).Mul(a.bigAt(a.aux), b.bigAt(b.aux))
	if scale > maxScale {
		product, scale = divideRounded(product, PowerOfTen(scale-maxScale)), maxScale
	}
	return checked(product, scale)
}

// DivNumeric is a / b, with at least 16 significant digits.
func DivNumeric(a, b Value) (Value, error) {
	switch {
	case b.Sign() == 0 && !a.IsNaN():
		return Null, ErrDivisionByZero
	case !a.IsFinite() || !b.IsFinite():
		return ofStandIn(standIn(a) / standIn(b)), nil
	}
	aWeight, aDigit := leadingDigit(a)
	bWeight, bDigit := leadingDigit(b)
	weight := aWeight - bWeight
	if aDigit <= bDigit {
		weight--
	}
	scale := min(max(16-4*weight, a.aux, b.aux, 0), 1000)
	shift := scale + b.aux - a.aux
	if quotient, ok := divideSmall(a, b, shift); ok {
		return OfDecimal(quotient, scale), nil
	}
	return checked(divideRounded(a.bigAt(a.aux+max(shift, 0)), b.bigAt(b.aux+max(-shift, 0))), scale)
}

// divideSmall is a's coefficient * 10^shift / b's, rounded, where that can be had from 128 bits.
func divideSmall(a, b Value, shift int32) (int64, bool) {
	if a.ref != nil || b.ref != nil || shift < 0 {
		return 0, false
	}
	last := min(shift, int32(len(powersOfTen)-1))
	dividend, ok := a.smallAt(a.aux + shift - last)
	high, low := bits.Mul64(magnitude(dividend), uint64(powersOfTen[last]))
	divisor := magnitude(b.bits)
	if !ok || high >= divisor {
		return 0, false
	}
	quotient, remainder := bits.Div64(high, low, divisor)
	if quotient >= math.MaxInt64 {
		return 0, false
	}
	if remainder >= divisor-remainder {
		quotient++
	}
	if (a.bits < 0) != (b.bits < 0) {
		return -int64(quotient), true
	}
	return int64(quotient), true
}

// divideRounded rounds halves away from zero.
func divideRounded(dividend, divisor *big.Int) *big.Int {
	quotient, remainder := new(big.Int).QuoRem(dividend, divisor, new(big.Int))
	if remainder.Lsh(remainder, 1).CmpAbs(divisor) >= 0 {
		quotient.Add(quotient, remainder.SetInt64(int64(dividend.Sign()*divisor.Sign())))
	}
	return quotient
}

// leadingDigit gives the position and value of a finite numeric's first digit in base 10000, or zeros for zero.
func leadingDigit(v Value) (weight, digit int32) {
	if v.Sign() == 0 {
		return 0, 0
	}
	var buffer [20]byte
	digits := appendDigits(buffer[:0], v)
	whole, rest := FloorDiv(int64(len(digits))-1-int64(v.aux), 4)
	for i := range int(rest) + 1 {
		if digit *= 10; i < len(digits) {
			digit += int32(digits[i] - '0')
		}
	}
	return int32(whole), digit
}

// appendDigits writes a finite numeric's coefficient without its sign.
func appendDigits(dst []byte, v Value) []byte {
	if large, ok := v.ref.(*big.Int); ok {
		return append(dst, new(big.Int).Abs(large).Text(10)...)
	}
	return strconv.AppendUint(dst, magnitude(v.bits), 10)
}

// ModNumeric is a % b, which has the sign of a.
func ModNumeric(a, b Value) (Value, error) {
	x, y, scale, ok := aligned(a, b)
	switch {
	case a.IsNaN() || b.IsNaN():
		return NaN, nil
	case b.Sign() == 0:
		return Null, ErrDivisionByZero
	case ok:
		return OfDecimal(x%y, scale), nil
	case !a.IsFinite():
		return NaN, nil
	case !b.IsFinite():
		return a, nil
	}
	return OfBig(new(big.Int).Rem(a.bigAt(scale), b.bigAt(scale)), scale), nil
}

// SqrtNumeric is the square root of a finite numeric that is not negative, rounded to scale places.
func SqrtNumeric(v Value, scale int32) Value {
	working := max(scale+1, (v.aux+1)/2)
	return RoundNumeric(OfBig(new(big.Int).Sqrt(v.bigAt(2*working)), working), scale, HalfAway)
}

// Weight is the position of a finite numeric's first digit in base 10000, by which PostgreSQL chooses scales.
func Weight(v Value) int32 {
	weight, _ := leadingDigit(v)
	return weight
}

// Rounding says where a number goes that lies between two others.
type Rounding uint8

// The ways to round.
const (
	HalfAway Rounding = iota
	TowardZero
	Down
	Up
)

// step is what to add to a truncated quotient, given the sign of the remainder and whether that is at least a half.
func (r Rounding) step(sign int, half bool) int64 {
	if r == HalfAway && half || r == Down && sign < 0 || r == Up && sign > 0 {
		return int64(sign)
	}
	return 0
}

// RoundNumeric rounds v to a number of places, which may be negative, and makes it print with that many.
func RoundNumeric(v Value, places int32, how Rounding) Value {
	if !v.IsFinite() {
		return v
	}
	if places >= v.aux {
		if coefficient, ok := v.smallAt(places); ok {
			return OfDecimal(coefficient, places)
		}
		return OfBig(v.bigAt(places), places)
	}
	dropped := v.aux - places
	if v.ref == nil && places >= 0 && int(dropped) < len(powersOfTen) {
		unit := powersOfTen[dropped]
		rest := v.bits % unit
		return OfDecimal(v.bits/unit+how.step(OfInt(rest).Sign(), 2*magnitude(rest) >= uint64(unit)), places)
	}
	unit := PowerOfTen(dropped)
	quotient, rest := new(big.Int).QuoRem(v.bigAt(v.aux), unit, new(big.Int))
	step := how.step(rest.Sign(), rest.Lsh(rest, 1).CmpAbs(unit) >= 0)
	return OfBig(quotient.Add(quotient, big.NewInt(step)), places)
}

// standIn is a float that acts as v does in arithmetic with NaN or an infinity.
func standIn(v Value) float64 {
	switch v.special() {
	case finite:
		return float64(v.Sign())
	case notANumber:
		return math.NaN()
	}
	return math.Inf(v.Sign())
}

func ofStandIn(f float64) Value {
	switch {
	case f == 0:
		return OfDecimal(0, 0)
	case f > 0:
		return Infinity
	case f < 0:
		return NegativeInfinity
	}
	return NaN
}

func checked(coefficient *big.Int, scale int32) (Value, error) {
	if coefficient.BitLen() > 3*maxWholeDigits && coefficient.CmpAbs(PowerOfTen(maxWholeDigits+scale)) >= 0 {
		return Null, errNumericOverflow
	}
	return OfBig(coefficient, scale), nil
}

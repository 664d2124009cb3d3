package value

import (
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"strconv"
)

// special is a numeric that has no digits. The constants are in numeric's order.
type special uint8

const (
	negativeInfinity special = iota + 1
	finite
	positiveInfinity
	notANumber
)

// The numerics that are not finite.
var (
	NaN              = Value{kind: KindNumeric, data: data{ref: notANumber}}
	Infinity         = Value{kind: KindNumeric, data: data{ref: positiveInfinity}}
	NegativeInfinity = Value{kind: KindNumeric, data: data{ref: negativeInfinity}}
)

// PostgreSQL's limits on a numeric's digits before and after the point.
const (
	maxWholeDigits = 131072
	maxScale       = 16383
)

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}

var bigPowersOfTen = func() (powers [80]*big.Int) {
	powers[0] = big.NewInt(1)
	for i := 1; i < len(powers); i++ {
		powers[i] = new(big.Int).Mul(powers[i-1], big.NewInt(10))
	}
	return powers
}()

// PowerOfTen is 10^n, for n >= 0. It must not be changed.
func PowerOfTen(n int32) *big.Int {
	if int(n) < len(bigPowersOfTen) {
		return bigPowersOfTen[n]
	}
	return new(big.Int).Exp(bigPowersOfTen[1], big.NewInt(int64(n)), nil)
}

// OfBig makes the numeric coefficient / 10^scale. It keeps coefficient. A negative scale is multiplied out.
func OfBig(coefficient *big.Int, scale int32) Value {
	if scale < 0 {
		coefficient, scale = new(big.Int).Mul(coefficient, PowerOfTen(-scale)), 0
	}
	if coefficient.IsInt64() {
		return OfDecimal(coefficient.Int64(), scale)
	}
	return Value{kind: KindNumeric, aux: scale, data: data{ref: coefficient}}
}

// Big takes a numeric or an integer apart, if it is finite. The coefficient must not be changed.
func (v Value) Big() (coefficient *big.Int, scale int32, ok bool) {
	if v.ref == nil {
		return big.NewInt(v.bits), v.aux, true
	}
	coefficient, ok = v.ref.(*big.Int)
	return coefficient, v.aux, ok
}

func (v Value) special() special {
	if s, ok := v.ref.(special); ok {
		return s
	}
	return finite
}

// IsFinite reports whether a numeric is neither NaN nor infinite.
func (v Value) IsFinite() bool { return v.special() == finite }

// IsNaN reports whether a numeric is NaN.
func (v Value) IsNaN() bool { return v.special() == notANumber }

// Scale is the number of places that a numeric prints with.
func (v Value) Scale() int32 { return v.aux }

// Sign is -1, 0 or 1 for a numeric or an integer. That of NaN, the greatest numeric, is 1.
func (v Value) Sign() int {
	switch ref := v.ref.(type) {
	case *big.Int:
		return ref.Sign()
	case special:
		return cmp.Compare(ref, finite)
	}
	return cmp.Compare(v.bits, 0)
}

// bigAt is a finite numeric's coefficient at a scale no less than its own. It must not be changed.
func (v Value) bigAt(scale int32) *big.Int {
	coefficient, own, _ := v.Big()
	if own == scale {
		return coefficient
	}
	return new(big.Int).Mul(coefficient, PowerOfTen(scale-own))
}

// smallAt is bigAt for a coefficient that fits.
func (v Value) smallAt(scale int32) (int64, bool) {
	switch shift := int(scale - v.aux); {
	case v.ref != nil || shift >= len(powersOfTen):
		return 0, false
	case shift == 0:
		return v.bits, true
	default:
		return MulInt64(v.bits, powersOfTen[shift])
	}
}

// aligned gives two small numerics' coefficients at the greater of their scales.
func aligned(a, b Value) (x, y int64, scale int32, ok bool) {
	scale = max(a.aux, b.aux)
	x, xFits := a.smallAt(scale)
	y, yFits := b.smallAt(scale)
	return x, y, scale, xFits && yFits
}

func compareNumeric(a, b Value) int {
	x, y, scale, ok := aligned(a, b)
	switch {
	case ok:
		return cmp.Compare(x, y)
	case !a.IsFinite() || !b.IsFinite():
		return cmp.Compare(a.special(), b.special())
	}
	return a.bigAt(scale).Cmp(b.bigAt(scale))
}

// TrimScale drops the zeros that end a numeric's fraction.
func TrimScale(v Value) Value {
	if large, ok := v.ref.(*big.Int); ok && v.aux > 0 {
		digits, zeros := large.Text(10), int32(0)
		for zeros < v.aux && digits[len(digits)-1-int(zeros)] == '0' {
			zeros++
		}
		return OfBig(new(big.Int).Quo(large, PowerOfTen(zeros)), v.aux-zeros)
	}
	for v.aux > 0 && v.bits%10 == 0 {
		v.bits, v.aux = v.bits/10, v.aux-1
	}
	return v
}

// NumericToFloat is the double precision nearest to a numeric, which may be an infinity.
func NumericToFloat(v Value) float64 {
	if v.ref == nil && magnitude(v.bits) <= 1<<53 && int(v.aux) < len(powersOfTen) {
		return float64(v.bits) / float64(powersOfTen[v.aux]) // both are exact, so this rounds once
	}
	f, _ := strconv.ParseFloat(string(appendNumeric(nil, v)), 64)
	return f
}

// AddInt64 adds, and reports whether the sum fits.
func AddInt64(a, b int64) (int64, bool) {
	sum := a + b
	return sum, (sum > a) == (b > 0)
}

// SubInt64 subtracts, and reports whether the difference fits.
func SubInt64(a, b int64) (int64, bool) {
	difference := a - b
	return difference, (difference < a) == (b > 0)
}

// MulInt64 multiplies, and reports whether the product fits.
func MulInt64(a, b int64) (int64, bool) {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	return a * b, high == 0 && (low <= math.MaxInt64 || low == 1<<63 && (a < 0) != (b < 0))
}

func magnitude(n int64) uint64 {
	if n < 0 {
		return -uint64(n)
	}
	return uint64(n)
}

// FloorDiv divides by a positive number, rounding down, and gives the remainder too.
func FloorDiv(n, divisor int64) (quotient, remainder int64) {
	quotient, remainder = n/divisor, n%divisor
	if remainder < 0 {
		return quotient - 1, remainder + divisor
	}
	return quotient, remainder
}

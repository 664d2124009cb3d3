package clickhouse

import (
	"fmt"
	"math/bits"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// amount adds numerics as PostgreSQL does. Each becomes a coefficient at one scale, and a mask with one bit: that of its
// own scale, or one of those below. Coefficients are added and masks are joined, so a mask of 0 means no values.
type amount struct {
	chclient.Size
	// inferred means that every value is within Size.
	inferred bool
	// places is then the SQL of a value's own scale.
	places string
}

const scaleBits = 60

const (
	notANumberBit = 1 << (scaleBits + iota)
	positiveInfinityBit
	negativeInfinityBit
	tooLargeBit
)

// unsized is what is held of a numeric whose size is unknown.
var unsized = amount{Size: chclient.Size{Whole: 33, Scale: 30}}

func amountOf(e *tree.Expr) amount {
	if size, ok := chclient.SizeOf(e); ok {
		if size.Ragged {
			return amountWithin(size, "$0"+chclient.ScaleSuffix)
		}
		return amountWithin(size, fmt.Sprint(size.Scale))
	}
	return unsized
}

func amountWithin(size chclient.Size, places string) amount {
	if size.Digits()+chclient.Headroom > chclient.MaxDigits || size.Scale >= scaleBits {
		return unsized
	}
	return amount{size, true, places}
}

func (a amount) squared() amount {
	return amountWithin(chclient.Size{Whole: 2 * a.Whole, Scale: 2 * a.Scale}, "2 * "+a.places)
}

func (a amount) sumSpec() string { return integerOf(max(19, a.Digits()+chclient.Headroom)) }

// inputs gives the coefficient and the mask of a number, which sql computes too.
func (a amount) inputs(number func(args []value.Value) value.Value, sql string) []input {
	limit := value.OfBig(value.PowerOfTen(int32(a.Whole)), 0)
	least := value.NegateNumeric(limit)
	mask := func(v value.Value) uint64 {
		switch {
		case v.IsNull():
			return 0
		case v.Kind() == value.KindInt:
			return 1
		case v.IsNaN():
			return notANumberBit
		case !v.IsFinite() && v.Sign() > 0:
			return positiveInfinityBit
		case !v.IsFinite():
			return negativeInfinityBit
		case int(v.Scale()) > a.Scale || !a.inferred && (value.Compare(value.Numeric, v, limit) >= 0 || value.Compare(value.Numeric, v, least) <= 0):
			return tooLargeBit
		}
		return 1 << v.Scale()
	}
	inputs := []input{
		{spec: integerOf(a.Digits()), of: func(args []value.Value) value.Value {
			v := number(args)
			if m := mask(v); m == 0 || m >= 1<<scaleBits {
				return value.OfInt(0)
			}
			return value.RoundNumeric(v, int32(a.Scale), value.HalfAway)
		}},
		{spec: "UInt64", of: func(args []value.Value) value.Value { return value.OfInt(int64(mask(number(args)))) }},
	}
	if a.inferred {
		inputs[0].sql = "ifNull(" + a.Coefficient(sql) + ", 0)"
		inputs[1].sql = "if(isNull($0), 0, bitShiftLeft(toUInt64(1), " + a.places + "))"
	}
	return inputs
}

// columns are the sum and the mask of inputs number first and first+1.
func (a amount) columns(first int) []column {
	return []column{
		{spec: a.sumSpec(), first: fmt.Sprintf("sum(to%s($%d))", a.sumSpec(), first), merge: "sum"},
		{spec: "UInt64", first: fmt.Sprintf("groupBitOr($%d)", first+1), merge: "groupBitOr"},
	}
}

func (a amount) total(sum, joined value.Value) (value.Value, error) {
	switch mask := uint64(joined.Int()); {
	case mask == 0:
		return value.Null, nil
	case mask&notANumberBit != 0, mask&positiveInfinityBit != 0 && mask&negativeInfinityBit != 0:
		return value.NaN, nil
	case mask&positiveInfinityBit != 0:
		return value.Infinity, nil
	case mask&negativeInfinityBit != 0:
		return value.NegateNumeric(value.Infinity), nil
	case mask&tooLargeBit != 0:
		return value.Null, notHeld("a numeric with over %d digits before the point or %d after it", a.Whole, a.Scale)
	default:
		return value.RoundNumeric(scaled(sum, a.Scale), int32(bits.Len64(mask)-1), value.HalfAway), nil
	}
}

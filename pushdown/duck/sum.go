package duck

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// sum gives nil for what is not supported.
func (a aggregation) sum(arg *tree.Expr) *tree.Expr {
	switch t := arg.Type; {
	case t.Is(value.Int2), t.Is(value.Int4):
		return cast(value.Int8, "$0", a.of(value.Int8, "sum", arg))
	case t.Is(value.Int8):
		return cast(Decimal(MaxDigits, 0), "$0", a.of(value.Numeric, "sum", arg))
	case t.IsFloat(): // DuckDB begins with 0, so it never gives -0
		return a.finite(cast(t, "CASE WHEN $0 = 0 AND $1 THEN -$0 ELSE $0 END", a.of(t, "sum", arg), a.of(value.Bool, "bool_and", sql(value.Bool, "signbit($0)", arg))), arg)
	case t.Is(value.Interval) && !a.bound.Distinct:
		part := func(template string) *tree.Expr {
			return cast(value.Int8, "$0", a.of(value.Int8, "sum", sql(value.Int8, template, arg)))
		}
		return sql(t, "(to_months($0) + to_days($1) + to_microseconds($2))", part("year($0) * 12 + month($0)"), part("day($0)"),
			part("(hour($0) * 60 + minute($0)) * 60000000 + microsecond($0)"))
	case !t.Is(value.Numeric):
		return nil
	}
	d, ok := a.decimal(arg)
	if !ok {
		return a.sumTexts(arg)
	}
	_, places, _ := DecimalSize(d.number.Type)
	if _, roomy := roomFor(MaxDigits, places); !roomy && !a.roomToAdd(d.number) {
		return a.sumTexts(asText(arg))
	}
	total := a.of(Decimal(MaxDigits, places), "sum", d.number)
	if d.scale.Kind == tree.Const {
		return a.withScale(total, d.scale)
	}
	return a.withScale(total, a.where(tree.NewIs(d.number, "not null")).of(value.Int4, "max", d.scale))
}

// finite fails if a result is not, though all the floats that it comes from are.
func (a aggregation) finite(result *tree.Expr, args ...*tree.Expr) *tree.Expr {
	all := tree.True
	for _, arg := range args {
		all = tree.NewAnd(all, sql(value.Bool, "isfinite($0)", arg))
	}
	overflow := driver.Raise(pgerrcode.NumericValueOutOfRange, "'value out of range: overflow'")
	return cast(result.Type, "CASE WHEN $1 AND NOT isfinite($0) THEN "+overflow+" ELSE $0 END", result, a.of(value.Bool, "bool_and", all))
}

// roomToAdd reports whether a trillion of number fit a decimal.
func (aggregation) roomToAdd(number *tree.Expr) bool {
	width, _, _ := DecimalSize(number.Type)
	return width+12 <= MaxDigits
}

// sumScale is the scale to which numerics of any scale are padded, to be added as DuckDB's unbounded integers.
const sumScale = 100

func (a aggregation) sumTexts(arg *tree.Expr) *tree.Expr {
	what := fmt.Sprintf("the sum of numerics that are not finite, or have more than %d places,", sumScale)
	// The scale is appended to the padded coefficient, so that one call of Go gives both.
	split := a.callGo(value.Text, what, strict(func(args []value.Value) (value.Value, error) {
		whole, fraction, _ := strings.Cut(textOf(value.Numeric, args[0]), ".")
		if !args[0].IsFinite() || len(fraction) > sumScale {
			return value.Null, refusal(what)
		}
		return value.OfText(fmt.Sprintf("%s%s%s%03d", whole, fraction, strings.Repeat("0", sumScale-len(fraction)), len(fraction))), nil
	}), arg)
	total := cast(value.Text, "$0", a.of(value.Text, "sum", sql(value.Text, "CAST(left($0, -3) AS BIGNUM)", split)))
	scale := a.of(value.Int4, "max", cast(value.Int4, "right($0, 3)", split))
	return a.callGo(value.Numeric, what, strict(func(args []value.Value) (value.Value, error) {
		coefficient, _ := new(big.Int).SetString(args[0].Text(), 10)
		scale := int32(args[1].Int())
		return value.OfBig(coefficient.Quo(coefficient, value.PowerOfTen(sumScale-scale)), scale), nil
	}), total, scale)
}

func (a aggregation) tally(arg *tree.Expr) *tree.Expr {
	if a.bound.Distinct {
		arg = a.key(arg)
	}
	return a.of(value.Int8, "count", a.plain(arg))
}

func (a aggregation) average(arg *tree.Expr) *tree.Expr {
	if arg.Type.IsFloat() {
		return a.finite(a.of(value.Float8, "avg", arg), arg)
	}
	total := a.sum(arg)
	switch {
	case total == nil:
		return nil
	case arg.Type.Is(value.Interval):
		return a.operate("/", value.Interval, total, a.convert(a.tally(arg), value.Float8))
	}
	return a.operate("/", value.Numeric, a.convert(total, value.Numeric), a.convert(a.tally(arg), value.Numeric))
}

// spread lowers a variance or standard deviation.
func (a aggregation) spread(arg *tree.Expr) *tree.Expr {
	name := a.bound.Name
	if arg.Type.IsFloat() {
		// Any value that is not finite makes it NaN, even if it is the only one.
		finite := sql(value.Bool, "isfinite($0)", arg)
		return sql(value.Float8, "CASE WHEN $1 OR $2 < $3 THEN $0 ELSE CAST('NaN' AS DOUBLE) END", a.finite(a.where(finite).of(value.Float8, name, arg), arg),
			a.of(value.Bool, "bool_and", finite), a.of(value.Int8, "count", arg), integer(map[bool]int{true: 1, false: 2}[strings.HasSuffix(name, "_pop")]))
	}
	if a.bound.Distinct { // distinct values need not have distinct squares
		return nil
	}
	number := a.convert(arg, value.Numeric)
	squares := a.share([]*tree.Expr{number}, func(args []*tree.Expr) *tree.Expr { return a.operate("*", value.Numeric, args[0], args[0]) })
	return a.callGo(value.Numeric, describe(a.bound, a.args), strict(func(args []value.Value) (value.Value, error) {
		return exactSpread(args[0].Int(), args[1], args[2], strings.HasSuffix(name, "_pop"), strings.HasPrefix(name, "stddev"))
	}), a.tally(arg), a.sum(number), a.sum(squares))
}

func exactSpread(count int64, sum, squares value.Value, population, root bool) (value.Value, error) {
	var err error
	keep := func(v value.Value, failure error) value.Value {
		if failure != nil {
			err = failure
		}
		return v
	}
	n, divisor := value.OfInt(count), value.OfInt(count)
	if !population {
		if count == 1 {
			return value.Null, nil
		}
		divisor = value.OfInt(count - 1)
	}
	numerator := keep(value.SubNumeric(keep(value.MulNumeric(n, squares)), keep(value.MulNumeric(sum, sum))))
	if numerator.Sign() <= 0 {
		return value.OfDecimal(0, 0), err
	}
	variance := keep(value.DivNumeric(numerator, keep(value.MulNumeric(n, divisor))))
	if root && err == nil {
		return value.SqrtNumeric(variance, variance.Scale()), nil
	}
	return variance, err
}

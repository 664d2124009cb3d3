package clickhouse

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/measure"
)

// keeper says how ClickHouse keeps a measure: a row's arguments become inputs, which are aggregated into a cell's
// columns, which are merged into those of coarser cells. In its templates, $0, $1, ... stand for the stage before.
type keeper struct {
	inputs  []input
	columns []column
	// results are what a roll-up selects, as templates of the merged columns. If nil, they are those themselves.
	results []string
	finish  func(results []value.Value) (value.Value, error)
}

// input is something about one row.
type input struct {
	spec string
	of   func(args []value.Value) value.Value
	sql  string // the same in ClickHouse, or empty if only Go can compute it
	// plain says that of gives an integer in the first argument as it is.
	plain bool
}

type column struct {
	spec  string
	first string
	merge string // an aggregate function, with any parameters
}

// mergeOf merges a column over the cells that pass a condition, which may be empty.
func (c column) mergeOf(name, condition string) string {
	if condition == "" {
		return c.merge + "(" + name + ")"
	}
	function := strings.TrimRight(c.merge, "(0123456789)")
	return function + "If" + c.merge[len(function):] + "(" + name + ", " + condition + ")"
}

// expand fills in a template.
func expand(template string, args []string) string {
	var pairs []string
	for i, arg := range slices.Backward(args) {
		pairs = append(pairs, fmt.Sprint("$", i), arg)
	}
	return strings.NewReplacer(pairs...).Replace(template)
}

func notHeld(format string, args ...any) error {
	return &storage.UnavailableError{Cause: sqlerr.Unsupported("ClickHouse storage cannot hold this measure exactly: it met "+format, args...)}
}

func keeperOf(m catalog.Measure) keeper {
	if m.Kind == catalog.Count {
		return counter(m)
	}
	arg := m.Args[0]
	switch t := arg.Type; m.Kind {
	case catalog.Sum:
		return adder(arg)
	case catalog.Min, catalog.Max:
		c := codecOf(arg)
		return keeper{
			inputs:  []input{c.input(0)},
			columns: []column{{nullable(c.spec), string(m.Kind) + "($0)", string(m.Kind)}},
			finish:  func(results []value.Value) (value.Value, error) { return c.decode(results[0]) },
		}
	case catalog.Moments:
		if t.IsFloat() {
			return floatMoments()
		}
		return exactMoments(arg)
	case catalog.Distinct:
		return setKeeper(codecOf(arg))
	case catalog.HyperLogLog:
		return hyperLogLog(m)
	case catalog.TopN:
		return topN(m)
	}
	return histogram(m)
}

func firstOf(values []value.Value) value.Value { return values[0] }

func asItIs(results []value.Value) (value.Value, error) { return results[0], nil }

var present = input{spec: "UInt8", of: func(args []value.Value) value.Value { return value.OfBool(!args[0].IsNull()) }, sql: "isNotNull($0)"}

func counter(m catalog.Measure) keeper {
	if len(m.Args) == 0 {
		return keeper{columns: []column{{"UInt64", "count()", "sum"}}, finish: asItIs}
	}
	return keeper{inputs: []input{present}, columns: []column{{"UInt64", "sum($0)", "sum"}}, finish: asItIs}
}

func wideSum(input int) column {
	return column{nullable("Int128"), fmt.Sprintf("sum(toInt128($%d))", input), "sum"}
}

func adder(arg *tree.Expr) keeper {
	switch t := arg.Type; {
	case t.IsInteger():
		return keeper{inputs: []input{codecOf(arg).input(0)}, columns: []column{wideSum(0)}, finish: asItIs}
	case t.IsFloat():
		return floatAdder()
	case t.Is(value.Interval):
		return intervalAdder()
	}
	a := amountOf(arg)
	return keeper{
		inputs: a.inputs(firstOf, "$0"), columns: a.columns(0),
		finish: func(results []value.Value) (value.Value, error) { return a.total(results[0], results[1]) },
	}
}

func isFinite(f float64) bool { return !math.IsInf(f, 0) && !math.IsNaN(f) }

// What a sum of floats has met. ClickHouse's overflows without an error, and is never -0.
const (
	metNonFinite = 1 << iota
	metOtherThanMinusZero
)

func floatAdder() keeper {
	met := fmt.Sprintf("groupBitOr(toUInt8(ifNull(%d * (NOT isFinite($0)) + %d * (reinterpretAsUInt64($0) != %d), 0)))",
		metNonFinite, metOtherThanMinusZero, uint64(1)<<63)
	return keeper{
		inputs:  []input{{spec: nullable("Float64"), of: firstOf, sql: "$0"}},
		columns: []column{{nullable("Float64"), "sum($0)", "sum"}, {"UInt8", met, "groupBitOr"}},
		finish: func(results []value.Value) (value.Value, error) {
			switch sum, met := results[0], results[1].Int(); {
			case !isFinite(sum.Float()) && met&metNonFinite == 0:
				return value.Null, value.ErrFloatOverflow
			case !sum.IsNull() && met&metOtherThanMinusZero == 0:
				return value.OfFloat(math.Copysign(0, -1)), nil
			}
			return results[0], nil
		},
	}
}

func intervalAdder() (k keeper) {
	for field := range 3 {
		k.columns = append(k.columns, wideSum(field))
		k.inputs = append(k.inputs, input{spec: nullable("Int64"), of: func(args []value.Value) value.Value {
			if span := args[0].Span(); !args[0].IsNull() {
				return value.OfInt([...]int64{int64(span.Months), int64(span.Days), span.Micros}[field])
			}
			return value.Null
		}})
	}
	k.finish = func(results []value.Value) (value.Value, error) {
		if results[0].IsNull() {
			return value.Null, nil
		}
		months, _, _ := results[0].Decimal()
		days, _, _ := results[1].Decimal()
		micros, _, fits := results[2].Decimal()
		span := value.Span{Months: int32(months), Days: int32(days), Micros: micros}
		if !fits || int64(span.Months) != months || int64(span.Days) != days {
			return value.Null, sqlerr.New(pgerrcode.DatetimeFieldOverflow, "interval out of range")
		}
		return value.OfSpan(span), nil
	}
	return k
}

func exactMoments(arg *tree.Expr) keeper {
	sum := amountOf(arg)
	squares := sum.squared()
	square := func(args []value.Value) value.Value {
		if args[0].IsNull() {
			return value.Null
		}
		product, err := value.MulNumeric(args[0], args[0])
		if err != nil {
			return args[0] // which is too large as well
		}
		return product
	}
	factor := sum.Size
	factor.Whole = squares.Digits() - factor.Scale
	return keeper{
		inputs:  slices.Concat([]input{present}, sum.inputs(firstOf, "$0"), squares.inputs(square, factor.Decimal("$0")+" * "+factor.Decimal("$0"))),
		columns: slices.Concat([]column{{"UInt64", "sum($0)", "sum"}}, sum.columns(1), squares.columns(3)),
		finish: func(results []value.Value) (value.Value, error) {
			total, err := sum.total(results[1], results[2])
			if err != nil || total.IsNull() {
				return value.Null, err
			}
			totalSquares, err := squares.total(results[3], results[4])
			return value.OfState(measure.OfExactMoments(results[0].Int(), total, totalSquares)), err
		},
	}
}

func floatMoments() keeper {
	k := floatAdder()
	k.columns = append(k.columns, column{"UInt64", "count($0)", "sum"},
		column{"AggregateFunction(varPopStable, Float64)", "varPopStableStateIf(assumeNotNull($0), isNotNull($0))", "varPopStableMergeState"})
	k.results = []string{"$0", "$1", "$2", "finalizeAggregation($3)"}
	k.finish = func(results []value.Value) (value.Value, error) {
		count, sum := results[2].Int(), results[0].Float()
		deviations := results[3].Float() * float64(count)
		switch {
		case count == 0:
			return value.Null, nil
		case results[1].Int()&metNonFinite != 0:
			deviations = math.NaN()
		case !isFinite(sum) || !isFinite(deviations):
			return value.Null, notHeld("floats whose squares overflow")
		}
		return value.OfState(measure.OfFloatMoments(count, sum, deviations)), nil
	}
	return k
}

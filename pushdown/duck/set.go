package duck

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// maxSeries limits a series that has to be held in memory.
const maxSeries = 10_000_000

// set lowers a function that returns a set to the list of its rows.
func (l *lowering) set(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	t := arrayOf(unsized(e.Type))
	if supplied := l.suppliedAs(t, e, args); supplied != nil {
		return supplied
	}
	switch e.Name {
	case "unnest":
		if isArray(args[0].Type) {
			return args[0]
		}
	case "generate_series":
		if e.Type.IsInteger() {
			return cast(t, "generate_series("+placeholders(0, len(args), ", ")+")", l.checkStep(args)...)
		}
		return l.series(e, args)
	case "generate_subscripts":
		if len(args) == 2 {
			first := LowerBound(e.Args[0])
			return cast(t, fmt.Sprintf("CASE WHEN $1 = 1 THEN range(%d, len($0) + %d) END", first, first), args...)
		}
	case "_pg_expandarray":
		return sql(t, "list_transform($0, lambda x, n: row(x, CAST(n AS INTEGER)))", args...)
	case "regexp_matches": // without the flag g, which regexp_match refuses
		match := l.apply(tree.NewCall("regexp_match", e.Type, e.Args...), args...)
		return sql(t, "list_filter([$0], lambda groups: groups IS NOT NULL)", match)
	case "regexp_split_to_table":
		return l.apply(tree.NewCall("regexp_split_to_array", t, e.Args...), args...)
	case "string_to_table":
		return l.apply(&tree.Expr{Kind: tree.Call, Type: t, Name: "string_to_array", Args: e.Args}, args...)
	}
	l.fail(refusal(describe(e, args)))
	return null(t)
}

var errZeroStep = sqlerr.New(pgerrcode.InvalidParameterValue, "step size cannot equal zero")

func (l *lowering) checkStep(args []*tree.Expr) []*tree.Expr {
	if len(args) > 2 && isKnown(args[2]) && args[2].Value.Int() == 0 {
		l.fail(errZeroStep)
	}
	return args
}

// series lowers generate_series on numerics or timestamps, which adds the step again and again.
func (l *lowering) series(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	t := unsized(e.Type)
	if len(args) == 2 {
		args = append(args, l.constant(value.OfDecimal(1, 0), t))
	}
	stepType, zero := unsized(args[2].Type), value.OfDecimal(0, 0)
	if stepType.Is(value.Interval) {
		zero = value.OfSpan(value.Span{})
	}
	add, ok := eval.Compile(tree.NewOperator("+", t, tree.NewColumn(0, 0, t), tree.NewColumn(0, 2, stepType)), l.env)
	if !ok || len(args) > 3 {
		l.fail(refusal(describe(e, args)))
	}
	return l.callGo(arrayOf(t), describe(e, args), strict(func(row []value.Value) (_ value.Value, err error) {
		direction := value.Compare(stepType, row[2], zero)
		if direction == 0 {
			return value.Null, errZeroStep
		}
		var series []value.Value
		for ; err == nil && value.Compare(t, row[0], row[1])*direction <= 0; row[0], err = add(row) {
			if series = append(series, row[0]); len(series) > maxSeries {
				return value.Null, sqlerr.New(pgerrcode.ProgramLimitExceeded, "a series of %s may have at most %d rows here", t, maxSeries)
			}
		}
		return value.OfArray(series), err
	}), args...)
}

// functions lowers the functions of a FROM clause to a query.
func (l *lowering) functions(r *tree.Relation) *tree.Expr {
	if call := r.Calls[0]; len(r.Calls) == 1 && call.Name == "generate_series" && call.Type.IsInteger() && !r.Ordinality {
		// This form streams.
		if args := l.exprs(call.Args); repeatable(args...) {
			template := "SELECT CAST(n AS " + Storage(call.Type) + ") FROM generate_series(" + placeholders(0, len(args), ", ") + ") AS series(n)"
			return sql(value.Record, template, l.checkStep(args)...)
		}
	}
	var lists, columns []*tree.Expr
	for i, call := range r.Calls {
		if call.ReturnsSet {
			lists = append(lists, l.set(call, l.exprs(call.Args)))
		} else {
			lists = append(lists, sql(arrayOf(call.Type), "[$0]", asText(l.expr(call))))
		}
		if call.Name == "_pg_expandarray" {
			columns = append(columns, sql(call.Type, "struct_extract_at(unnest($0), 1), struct_extract_at(unnest($0), 2)", listName(i)))
		} else {
			columns = append(columns, sql(call.Type, "unnest($0)", listName(i)))
		}
	}
	names := make([]*tree.Expr, len(lists))
	lengths := slices.Clone(names)
	for i := range lists {
		names[i], lengths[i] = listName(i), sql(value.Int8, "len($0)", listName(i))
	}
	if r.Ordinality {
		columns = append(columns, sql(value.Int8, "unnest(generate_series(1, greatest($0)))", commas(lengths)))
	}
	return sql(value.Record, "SELECT $0 FROM (SELECT $1) AS lists($2)", commas(columns), commas(lists), commas(names))
}

func listName(i int) *tree.Expr { return sql(value.Record, "list"+strconv.Itoa(i)) }

func commas(exprs []*tree.Expr) *tree.Expr {
	return sql(value.Record, placeholders(0, len(exprs), ", "), exprs...)
}

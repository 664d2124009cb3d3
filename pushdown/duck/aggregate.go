package duck

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// aggregation is an Aggregate or Windowed node whose parts are lowered. One of PostgreSQL's aggregates may take several
// of DuckDB's, over the same rows.
type aggregation struct {
	*lowering
	bound  *tree.Expr
	args   []*tree.Expr
	filter *tree.Expr
	order  []tree.SortKey
	over   *tree.Window
	sorted *tree.Expr // what WITHIN GROUP aggregates
}

func (l *lowering) aggregate(e *tree.Expr) *tree.Expr {
	a := aggregation{lowering: l, bound: e}
	if e.WithinGroup { // direct arguments are those of the group
		a.args = l.exprs(e.Args)
	}
	keys := l.groupKeys
	if e.Kind == tree.Aggregate { // its arguments are those of a row
		l.groupKeys = nil
	}
	if e.WithinGroup {
		a.sorted = l.expr(e.Order[0].Expr)
	} else {
		a.args = l.exprs(e.Args)
	}
	a.filter, a.order, a.over = l.expr(e.Filter), l.sortKeys(e.Order), l.window(e.Over)
	l.groupKeys = keys

	if result := a.lower(); result != nil {
		return result
	}
	l.fail(refusal(describe(e, a.args)))
	return null(unsized(e.Type))
}

// of applies one of DuckDB's aggregates or window functions. It ignores the order of rows.
func (a aggregation) of(t value.Type, name string, args ...*tree.Expr) *tree.Expr {
	return &tree.Expr{Kind: a.bound.Kind, Type: t, Name: name, Args: args, Distinct: a.bound.Distinct, Filter: a.filter, Over: a.over}
}

func (a aggregation) inOrder(t value.Type, name string, args ...*tree.Expr) *tree.Expr {
	call := a.of(t, name, args...)
	if call.Order = a.order; call.Distinct && len(a.order) == 0 { // PostgreSQL finds the distinct values by sorting
		call.Order = []tree.SortKey{{Expr: args[0]}}
	}
	return call
}

func (a aggregation) where(condition *tree.Expr) aggregation {
	a.filter = tree.NewAnd(a.filter, condition)
	return a
}

// sameAggregates mean in DuckDB what they do in PostgreSQL, given the types that the binder allows them.
var sameAggregates = []string{
	"bool_and", "bool_or", "bit_and", "bit_or", "bit_xor", "covar_pop", "covar_samp", "regr_avgx", "regr_avgy", "regr_sxx", "regr_syy", "regr_sxy",
	"row_number", "rank", "dense_rank", "percent_rank", "cume_dist", "ntile",
}

// lower gives nil for what is not supported.
func (a aggregation) lower() *tree.Expr {
	e, t := a.bound, a.bound.Type
	if e.WithinGroup {
		return a.orderedSet()
	}
	switch e.Name {
	case "count":
		if e.Distinct {
			return a.of(t, "count", a.key(a.args[0]))
		} else if len(a.args) > 0 {
			return a.of(t, "count", a.plain(a.args[0]))
		}
		return a.of(t, "count")
	case "approx_count_distinct":
		count := a.of(t, "count", a.key(a.args[0]))
		count.Distinct = true
		return count
	case "percentile_approx":
		a.sorted, a.args = a.convert(a.args[0], value.Float8), a.args[1:2]
		a.order = []tree.SortKey{{Expr: a.sorted}}
		return a.percentile(a.interpolate)
	case "intersect_count":
		return a.intersectCount()
	case "sum":
		return a.sum(a.args[0])
	case "avg":
		return a.average(a.args[0])
	case "min", "max":
		return a.extreme(a.args[0])
	case "variance", "var_samp", "var_pop", "stddev", "stddev_samp", "stddev_pop":
		return a.spread(a.args[0])
	case "every":
		return a.of(t, "bool_and", a.args...)
	case "regr_count":
		return cast(t, "coalesce($0, 0)", a.of(t, e.Name, a.args...))
	case "corr", "regr_slope", "regr_intercept": // where these are undefined, DuckDB may give NaN
		return sql(t, "CASE WHEN $1 <> 0 AND ($2 <> 0 OR $3) THEN coalesce($0, CAST('NaN' AS DOUBLE)) END", a.of(t, e.Name, a.args...),
			a.ofPair("regr_sxx"), a.ofPair("regr_syy"), a.constant(value.OfBool(e.Name != "corr"), value.Bool))
	case "regr_r2":
		return sql(t, "CASE WHEN $1 <> 0 AND $2 = 0 THEN 1 WHEN $1 <> 0 THEN $0 END", a.of(t, e.Name, a.args...), a.ofPair("regr_sxx"), a.ofPair("regr_syy"))
	case "string_agg", "array_agg":
		return a.collect()
	case "lag", "lead", "first_value", "last_value", "nth_value":
		return a.neighbour()
	}
	if slices.Contains(sameAggregates, e.Name) && t.IsFloat() && len(a.args) == 2 {
		return a.ofPair(e.Name)
	}
	if slices.Contains(sameAggregates, e.Name) && (t.IsInteger() || t.IsFloat() || t.Is(value.Bool)) {
		return cast(t, "$0", a.of(t, e.Name, a.args...))
	}
	return nil
}

// ofPair applies one of DuckDB's statistics of two floats.
func (a aggregation) ofPair(name string) *tree.Expr {
	return a.finite(a.of(value.Float8, name, a.args...), a.args...)
}

func (a aggregation) extreme(arg *tree.Expr) *tree.Expr {
	if key := a.key(arg); key != arg {
		return a.of(arg.Type, "arg_"+a.bound.Name, arg, key)
	}
	return retyped(a.of(arg.Type, a.bound.Name, arg), a.bound.Type)
}

func (a aggregation) collect() *tree.Expr {
	arg, t := a.args[0], a.bound.Type
	switch {
	case isArray(arg.Type) || arg.Type.Is(value.Record) || a.bound.Distinct && !comparesNatively(arg.Type):
		return nil
	case a.bound.Name == "array_agg":
		return cast(t, "$0", a.inOrder(t, "list", arg))
	case !t.Is(value.Text):
		return nil
	case isKnown(a.args[1]):
		return a.inOrder(t, "string_agg", a.args...)
	case isNull(a.args[1]):
		return a.inOrder(t, "string_agg", arg, a.text(""))
	}
	return nil
}

// intersectCount counts the members that occur under every one of a list of keys.
func (a aggregation) intersectCount() *tree.Expr {
	member, key := a.key(a.args[0]), a.args[1]
	var common *tree.Expr
	for _, wanted := range a.items(a.bound.Args[2]) {
		members := a.where(a.compare("=", []*tree.Expr{key, wanted})).where(tree.NewIs(member, "not null")).of(value.Record, "list", member)
		if members.Distinct = true; common == nil {
			common = members
		} else {
			common = sql(value.Record, "list_intersect($0, $1)", common, members)
		}
	}
	if common == nil {
		return nil
	}
	return cast(a.bound.Type, "coalesce(len($0), 0)", common)
}

// neighbour lowers the window functions that give another row's value.
func (a aggregation) neighbour() *tree.Expr {
	args := slices.Clone(a.args)
	if len(args) > 2 {
		pair := unify([]*tree.Expr{args[0], args[2]})
		args[0], args[2] = pair[0], pair[1]
	}
	if a.bound.Name == "nth_value" && (!isKnown(args[1]) || args[1].Value.Int() < 1) {
		return nil
	}
	return a.of(args[0].Type, a.bound.Name, args...)
}

func (l *lowering) window(w *tree.Window) *tree.Window {
	if w == nil {
		return nil
	}
	out := *w
	out.PartitionBy, out.Order = l.keys(l.exprs(w.PartitionBy)), l.sortKeys(w.Order)
	for _, bound := range []*tree.FrameBound{&out.Start, &out.End} {
		if bound.Offset == nil {
			continue
		}
		bound.Offset = l.expr(bound.Offset)
		if w.Frame != "range" {
			continue
		}
		switch key := &out.Order[0]; {
		case key.Expr.Type.Is(value.Timestamptz) && l.inUTC():
			key.Expr = l.local(key.Expr)
		case key.Expr.Type.Is(value.Timestamptz), key.Expr.Type.Is(value.Time), key.Expr.Type.IsText(), !comparesNatively(bound.Offset.Type):
			l.refuse("a RANGE frame with an offset on this %s", w.Order[0].Expr.Type)
		}
	}
	return &out
}

package duck

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// groupKey is a term of a GROUP BY. DuckDB finds it again only by its spelling, so it is lowered just once.
type groupKey struct {
	bound *tree.Expr
	key   *tree.Expr // what rows are grouped by
	shown *tree.Expr // its value in a group
}

func (l *lowering) groupKey(e *tree.Expr) *groupKey {
	for i, key := range slices.Backward(l.groupKeys) {
		if tree.Equal(key.bound, e) {
			return &l.groupKeys[i]
		}
	}
	return nil
}

func (l *lowering) query(q *tree.Query) *tree.Query {
	if q.WithTies {
		q = rankTies(q)
	}
	defer func(scope []*tree.Relation, keys []groupKey) { l.scope, l.groupKeys = scope, keys }(l.scope, l.groupKeys)
	// A rewritten tree may give an inner relation the ID of an outer one.
	l.groupKeys = slices.DeleteFunc(slices.Clone(l.groupKeys), func(key groupKey) bool { return key.bound.Kind != tree.Column || shadows(q, key.bound.Rel) })

	out := &tree.Query{Grouped: q.Grouped, GroupingSets: q.GroupingSets}
	for _, cte := range q.With {
		out.With = append(out.With, l.cte(cte))
	}
	out.From = l.relation(q.From)
	out.Where = l.condition(q.Where)
	out.GroupBy = l.groupBy(q)
	out.Having = l.expr(q.Having)
	if q.Grouped && len(q.GroupBy) == 0 && q.GroupingSets == nil { // one group, whatever else is left of the query
		out.Having = tree.NewAnd(out.Having, sql(value.Bool, "(count(*) >= 0)"))
	}
	targets := make([]*tree.Expr, len(q.Targets))
	for i, target := range q.Targets {
		if key := l.groupKey(target.Expr); key != nil && q.TargetOf(key.bound) == i {
			targets[i] = key.shown
		} else {
			targets[i] = l.expr(target.Expr)
		}
		out.Targets = append(out.Targets, tree.Target{Expr: targets[i]})
	}
	// A sort key that is also a target must not be evaluated anew.
	keyOf := func(e *tree.Expr) *tree.Expr {
		if i := q.TargetOf(e); i >= 0 {
			return l.key(targets[i])
		}
		return l.key(l.expr(e))
	}
	for _, e := range q.DistinctOn {
		out.DistinctOn = append(out.DistinctOn, keyOf(e))
	}
	if q.Distinct {
		if keys := l.keys(targets); slices.Equal(keys, targets) {
			out.Distinct = true
		} else {
			out.DistinctOn = keys
		}
	}
	out.OrderBy = slices.Clone(q.OrderBy)
	for i, key := range q.OrderBy {
		out.OrderBy[i].Expr = keyOf(key.Expr)
	}
	out.Limit = l.count(q.Limit, "LIMIT", pgerrcode.InvalidRowCountInLimitClause)
	out.Offset = l.count(q.Offset, "OFFSET", pgerrcode.InvalidRowCountInResultOffsetClause)
	return out
}

func shadows(q *tree.Query, id tree.RelID) bool {
	return slices.ContainsFunc(q.From.Leaves(), func(r *tree.Relation) bool { return r.ID == id })
}

func (l *lowering) count(e *tree.Expr, clause, code string) *tree.Expr {
	const most = 1 << 61 // DuckDB refuses what it cannot add up
	switch {
	case e == nil || !isKnown(e):
	case e.Value.Int() < 0:
		l.fail(sqlerr.New(code, "%s must not be negative", clause))
	case e.Value.Int() > most:
		return l.constant(value.OfInt(most), value.Int8)
	}
	return l.expr(e)
}

func (l *lowering) groupBy(q *tree.Query) (keys []*tree.Expr) {
	var added []groupKey
	for _, term := range q.GroupBy {
		lowered := l.expr(term)
		if term.Kind == tree.Const && q.GroupingSets != nil { // DuckDB would take every like constant for the key, and make it NULL
			lowered = sql(lowered.Type, "CASE 'key' WHEN 'key' THEN $0 END", lowered)
		}
		key, shown := l.key(lowered), sql(lowered.Type, "$0", lowered)
		if key != lowered { // the key is NULL in a grouping set that leaves it out
			shown = sql(lowered.Type, "CASE WHEN $0 IS NOT NULL THEN first($1) END", key, lowered)
		}
		keys, added = append(keys, key), append(added, groupKey{term, key, shown})
	}
	l.groupKeys = append(l.groupKeys, added...)
	return keys
}

func (l *lowering) grouping(e *tree.Expr) *tree.Expr {
	out := &tree.Expr{Kind: tree.Grouping}
	for _, arg := range e.Args {
		key := l.groupKey(arg)
		if key == nil {
			l.refuse("GROUPING of an outer query's expression")
			return null(e.Type)
		}
		out.Args = append(out.Args, key.key)
	}
	return cast(e.Type, "$0", out)
}

// rewrittenID names the relations that lowering adds. None is seen by an expression of the user's.
const rewrittenID tree.RelID = 0

// wrap selects the first columns of q.
func wrap(q *tree.Query, columns int) *tree.Query {
	from := tree.NewSubquery(rewrittenID, q)
	out := tree.NewSelect(from)
	for i := range columns {
		out.Targets = append(out.Targets, tree.Target{Expr: from.Column(i)})
	}
	return out
}

// rankTies spells FETCH ... WITH TIES by rank().
func rankTies(q *tree.Query) *tree.Query {
	inner := *q
	inner.Targets, inner.Limit, inner.Offset, inner.WithTies = slices.Clone(q.Targets), nil, nil, false
	for _, key := range q.OrderBy {
		inner.Targets = append(inner.Targets, tree.Target{Expr: key.Expr})
	}
	width := len(q.Targets)
	ranked, order := wrap(&inner, width), slices.Clone(q.OrderBy)
	for i := range order {
		order[i].Expr = ranked.From.Column(width + i)
	}
	rank := &tree.Expr{Kind: tree.Windowed, Type: value.Int8, Name: "rank", Over: &tree.Window{Order: order}}
	ranked.Targets = append(ranked.Targets, tree.Target{Expr: rank})

	out, last := wrap(ranked, width), q.Limit
	if q.Offset != nil {
		last = tree.NewOperator("+", value.Int8, last, q.Offset)
	}
	out.Where = tree.NewAnd(
		tree.NewOperator("<=", value.Bool, out.From.Column(width), last),
		tree.NewOperator(">", value.Bool, q.Limit, tree.NewConst(value.OfInt(0), value.Int8)))
	out.OrderBy, out.Offset = []tree.SortKey{{Expr: out.From.Column(width)}}, q.Offset
	return out
}

func (l *lowering) subquery(e *tree.Expr) *tree.Expr {
	q := l.query(e.Query)
	out := &tree.Expr{Kind: e.Kind, Type: e.Type, Name: e.Name, Query: q}
	switch e.Kind {
	case tree.Scalar:
		out.Type = q.Targets[0].Expr.Type
	case tree.ArrayOf:
		if isArray(q.Targets[0].Expr.Type) {
			l.refuse("an array of arrays")
		}
		q.Targets[0].Expr = asText(q.Targets[0].Expr)
	case tree.AnyOf, tree.AllOf:
		if !slices.Contains(comparisons, e.Name) {
			return l.quantified(&tree.Expr{Kind: e.Kind - tree.AnyOf + tree.Any, Type: e.Type, Name: e.Name, Collation: e.Collation, Args: []*tree.Expr{
				e.Args[0], {Kind: tree.ArrayOf, Type: arrayOf(e.Query.Targets[0].Expr.Type), Query: e.Query},
			}})
		}
		out.Query = wrap(q, len(e.Args))
		for i, arg := range e.Args {
			pair := l.comparable(l.expr(arg), out.Query.Targets[i].Expr)
			out.Args, out.Query.Targets[i].Expr = append(out.Args, pair[0]), pair[1]
		}
	}
	return out
}

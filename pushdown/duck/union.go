package duck

import (
	"math"
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// setOperation lowers UNION, INTERSECT or EXCEPT. Where DuckDB cannot compare the values, it compares their keys.
func (l *lowering) setOperation(r, out *tree.Relation) *tree.Relation {
	for _, q := range r.Queries {
		out.Queries = append(out.Queries, wrap(l.query(q), len(r.Columns)))
	}
	unifyColumns(out, len(out.Queries), func(row, column int) **tree.Expr { return &out.Queries[row].Targets[column].Expr })
	if r.Kind == tree.Union && r.All || allCompareNatively(out.Columns) {
		return out
	}
	if r.All {
		l.refuse("INTERSECT ALL or EXCEPT ALL on numerics of several scales, or on character(n),")
	}
	all := *out
	all.All, all.Lateral = true, false
	distinct := wrap(out.Queries[0], len(out.Columns))
	if r.Kind == tree.Union {
		distinct.From = &all
	}
	for i := range distinct.Targets {
		distinct.Targets[i].Expr = distinct.From.Column(i)
		distinct.DistinctOn = append(distinct.DistinctOn, l.key(distinct.From.Column(i)))
	}
	for _, q := range out.Queries[1:] {
		switch r.Kind {
		case tree.Intersect:
			distinct.Where = tree.NewAnd(distinct.Where, l.among(distinct.DistinctOn, q))
		case tree.Except:
			distinct.Where = tree.NewAnd(distinct.Where, tree.NewNot(l.among(distinct.DistinctOn, q)))
		}
	}
	out.Kind, out.Queries = tree.Subquery, []*tree.Query{distinct}
	return out
}

func allCompareNatively(columns []tree.RelColumn) bool {
	return !slices.ContainsFunc(columns, func(c tree.RelColumn) bool { return !comparesNatively(c.Type) })
}

// among tests whether a row of q has the given keys.
func (l *lowering) among(keys []*tree.Expr, q *tree.Query) *tree.Expr {
	const id = math.MaxInt32 // no relation that the keys are of
	matches := tree.NewSelect(tree.NewSubquery(id, q))
	for i, key := range keys {
		matches.Where = tree.NewAnd(matches.Where, sql(value.Bool, "($0 IS NOT DISTINCT FROM $1)", key, l.key(matches.From.Column(i))))
	}
	return &tree.Expr{Kind: tree.Exists, Type: value.Bool, Query: matches}
}

func (l *lowering) cte(cte *tree.CTE) *tree.CTE {
	out := *cte
	if !cte.Recursive {
		out.Query = l.query(cte.Query)
		l.ctes[cte.ID] = out.Query.Columns()
		return &out
	}
	// How the columns are held must be settled before the query that both reads and makes them.
	union := *cte.Query.From
	union.Columns, union.Queries = unsizedColumns(union.Columns), nil
	l.ctes[cte.ID] = union.Columns
	out.Query = &tree.Query{From: &union}
	for _, inner := range cte.Query.With {
		out.Query.With = append(out.Query.With, l.cte(inner))
	}
	for _, q := range cte.Query.From.Queries {
		q = wrap(l.query(q), len(union.Columns))
		for i, target := range q.Targets {
			q.Targets[i].Expr = asText(target.Expr)
		}
		union.Queries = append(union.Queries, q)
	}
	if !union.All && !allCompareNatively(union.Columns) {
		l.refuse("a recursive UNION without ALL on numerics, or on character(n),")
	}
	return &out
}

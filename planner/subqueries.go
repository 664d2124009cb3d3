package planner

import (
	"slices"

	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Writing subqueries out can double a statement at each level, so it stops at these sizes.
const (
	maxRelations   = 5_000
	maxTargetNodes = 2_000
)

// inlineCTEs replaces each reference to a CTE by a copy of it, unless it is recursive or volatile.
func (w *rewriter) inlineCTEs(q *tree.Query) *tree.Query {
	return tree.BottomUp(tree.Mapper{Query: func(q *tree.Query) *tree.Query {
		for i := len(q.With) - 1; i >= 0 && w.err == nil; i-- {
			if cte := q.With[i]; !cte.Recursive && !cte.Query.Contains(isVolatile) {
				rest := *q
				if rest.With = slices.Delete(slices.Clone(q.With), i, i+1); len(rest.With) == 0 {
					rest.With = nil
				}
				q = w.inline(&rest, cte)
			}
		}
		return q
	}}).Query(q)
}

func isVolatile(e *tree.Expr) bool { return e.Volatility >= tree.Volatile }

func (w *rewriter) inline(q *tree.Query, cte *tree.CTE) *tree.Query {
	return tree.BottomUp(tree.Mapper{Relation: func(r *tree.Relation) *tree.Relation {
		if w.lastID > maxRelations {
			w.giveUp("with its CTEs written out, the statement has more than %d relations", maxRelations)
		}
		if r.Kind != tree.CTERef || r.CTE != cte.ID || w.err != nil {
			return r
		}
		copied := tree.NewSubquery(r.ID, w.renumbered(cte.Query))
		copied.Alias, copied.Columns = r.Alias, r.Columns
		return copied
	}}).Query(q)
}

// renumbered copies q with new IDs for its relations, as two copies may end up in one FROM clause.
func (w *rewriter) renumbered(q *tree.Query) *tree.Query {
	ids := map[tree.RelID]tree.RelID{}
	for _, r := range q.Relations() {
		ids[r.ID] = w.newID()
	}
	return tree.BottomUp(tree.Mapper{
		Expr: func(e *tree.Expr) *tree.Expr {
			if id, own := ids[e.Rel]; own && e.Kind == tree.Column {
				return tree.NewColumn(id, e.Index, e.Type)
			}
			return e
		},
		Relation: func(r *tree.Relation) *tree.Relation {
			copied := *r
			copied.ID = ids[r.ID]
			return &copied
		},
	}).Query(q)
}

// pruneColumns drops what a subquery computes and nothing reads. The source would not compute it either, so it must
// neither cause a miss nor raise an error.
func (w *rewriter) pruneColumns(q *tree.Query) *tree.Query {
	var outermostFirst tree.Mapper
	outermostFirst.Expr = func(e *tree.Expr) *tree.Expr { return e.Map(outermostFirst) }
	outermostFirst.Relation = func(r *tree.Relation) *tree.Relation { return r.Map(outermostFirst) }
	outermostFirst.Query = func(q *tree.Query) *tree.Query {
		return mapLeaves(q, func(r *tree.Relation) *tree.Relation {
			if r.Kind != tree.Subquery || r.Queries[0].Distinct {
				return r
			}
			return pruned(r, columnsUsed(q, r))
		}).Map(outermostFirst)
	}
	return outermostFirst.Query(q)
}

// mapLeaves rewrites the relations that q's own FROM clause joins.
func mapLeaves(q *tree.Query, rewrite func(*tree.Relation) *tree.Relation) *tree.Query {
	var joins tree.Mapper
	joins.Relation = func(r *tree.Relation) *tree.Relation {
		if r.IsJoin() {
			return r.Map(joins)
		}
		return rewrite(r)
	}
	return q.Map(joins)
}

func columnsUsed(q *tree.Query, r *tree.Relation) (columns []*tree.Expr) {
	q.Contains(func(e *tree.Expr) bool {
		if e.Kind == tree.Column && e.Rel == r.ID {
			tree.Intern(&columns, e)
		}
		return false
	})
	return columns
}

func pruned(r *tree.Relation, used []*tree.Expr) *tree.Relation {
	inner := *r.Queries[0]
	inner.Targets = slices.Clone(inner.Targets)
	for i, target := range inner.Targets {
		keeps := target.Expr.Contains(func(e *tree.Expr) bool { return e.ReturnsSet || isVolatile(e) })
		switch {
		case keeps || i < len(inner.GroupBy) || tree.IndexOf(used, r.Column(i)) >= 0:
		case inner.Grouped:
			inner.Targets[i].Expr = countRows()
		default:
			inner.Targets[i].Expr = tree.NewConst(value.Null, value.Int4)
		}
	}
	out := tree.NewSubquery(r.ID, &inner)
	out.Alias, out.Lateral = r.Alias, r.Lateral
	return out
}

// mergeProjections flattens every query, so that each row is computed in one pass.
func (w *rewriter) mergeProjections(q *tree.Query) *tree.Query {
	return tree.BottomUp(tree.Mapper{Query: func(q *tree.Query) *tree.Query { return flatten(q, false) }}).Query(q)
}

// flatten pulls into q the subqueries of its FROM clause that only select, join and filter. It drops their ORDER BY if
// unordered is set, and else leaves those that have one.
func flatten(q *tree.Query, unordered bool) *tree.Query {
	if q.From == nil {
		return q
	}
	f := flattener{unordered: unordered, targets: map[tree.RelID][]tree.Target{}}
	from, where := f.pullUp(q.From, false)
	if len(f.targets) == 0 {
		return q
	}
	flat := *q
	flat.From, flat.Where = from, tree.NewAnd(where, q.Where)
	return tree.Replacer(func(e *tree.Expr) *tree.Expr {
		if targets, pulled := f.targets[e.Rel]; pulled && e.Kind == tree.Column {
			return targets[e.Index].Expr
		}
		return nil
	}).Query(&flat)
}

type flattener struct {
	unordered bool
	targets   map[tree.RelID][]tree.Target // of the subqueries that were pulled up
}

// pullUp gives what replaces r, and the filter that its rows must then pass.
func (f *flattener) pullUp(r *tree.Relation, nullable bool) (*tree.Relation, *tree.Expr) {
	switch r.Kind {
	case tree.InnerJoin, tree.LeftJoin:
		join := *r
		var left, right *tree.Expr
		join.Left, left = f.pullUp(r.Left, nullable)
		join.Right, right = f.pullUp(r.Right, nullable || r.Kind == tree.LeftJoin)
		join.On = tree.NewAnd(r.On, right)
		return &join, left
	case tree.Subquery:
		if r.Lateral || !f.rowByRow(r.Queries[0]) {
			break
		}
		inner := flatten(r.Queries[0], f.unordered)
		if !slices.ContainsFunc(inner.Targets, func(t tree.Target) bool { return !movable(t.Expr, inner.From, nullable) }) {
			f.targets[r.ID] = inner.Targets
			return inner.From, inner.Where
		}
	}
	return r, nil
}

func (f *flattener) rowByRow(q *tree.Query) bool {
	return q.From != nil && q.With == nil && !q.Grouped && !q.Distinct && q.DistinctOn == nil && q.Limit == nil &&
		q.Offset == nil && !q.Where.Contains(isVolatile) &&
		!slices.ContainsFunc(q.OrderBy, func(key tree.SortKey) bool { return !f.unordered || key.Expr.Contains(spansRows) })
}

// movable reports whether a target gives the same when it is computed after the joins around its subquery.
func movable(target *tree.Expr, from *tree.Relation, nullable bool) bool {
	nodes := 0
	if target.Contains(func(e *tree.Expr) bool {
		nodes++
		return nodes > maxTargetNodes || spansRows(e) || isVolatile(e) || e.Query != nil
	}) {
		return false
	}
	return !nullable || normal.NulledBy(from.Leaves()...).Null(target)
}

package planner

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// maxRelations bounds the writing out of CTEs, which can double a statement at each level.
const maxRelations = 5_000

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
	return outermostFirst(q, func(q *tree.Query) *tree.Query {
		return mapLeaves(q, func(r *tree.Relation) *tree.Relation {
			if r.Kind != tree.Subquery || r.Queries[0].Distinct {
				return r
			}
			return pruned(r, columnsUsed(q, r))
		})
	})
}

// outermostFirst rewrites each query within q before the queries within it.
func outermostFirst(q *tree.Query, rewrite func(*tree.Query) *tree.Query) *tree.Query {
	var deep tree.Mapper
	deep.Expr = func(e *tree.Expr) *tree.Expr { return e.Map(deep) }
	deep.Relation = func(r *tree.Relation) *tree.Relation { return r.Map(deep) }
	deep.Query = func(q *tree.Query) *tree.Query { return rewrite(q).Map(deep) }
	return deep.Query(q)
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

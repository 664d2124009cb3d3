package planner

import (
	"slices"

	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
)

// maxTargetNodes bounds the writing out of a subquery's targets, which can double an expression at each level.
const maxTargetNodes = 2_000

// sinkFilters moves a filter on the keys of a block, in HAVING or in an outer query, to the block's own WHERE. There it
// can skip cells, prune segments and imply a model's filter.
func (w *rewriter) sinkFilters(q *tree.Query) *tree.Query {
	return outermostFirst(q, func(q *tree.Query) *tree.Query {
		r := q.From
		if r == nil || r.Kind != tree.Subquery || q.Where == nil {
			return q
		}
		inner := *r.Queries[0]
		if inner.Limit != nil || inner.Offset != nil || inner.DistinctOn != nil || inner.Grouped && inner.GroupBy == nil ||
			!inner.Grouped && slices.ContainsFunc(inner.Targets, func(t tree.Target) bool { return t.Expr.Contains(spansRows) }) {
			return q
		}
		var kept []*tree.Expr
		for _, conjunct := range tree.Conjuncts(q.Where) {
			moved := substituted(conjunct, r.ID, inner.Targets)
			// A filter may tell apart values that are equal as keys.
			blurred := func(e *tree.Expr) bool { return e.Kind == tree.Column && !e.Type.HasOneSpelling() }
			if (inner.Grouped || inner.Distinct) && conjunct.Contains(blurred) || !copyable(moved, false) {
				kept = append(kept, conjunct)
			} else {
				inner.Where = tree.NewAnd(inner.Where, moved)
			}
		}
		outer := *q
		outer.From, outer.Where = r.Map(tree.Mapper{Query: func(*tree.Query) *tree.Query { return &inner }}), tree.NewAnd(kept...)
		return &outer
	})
}

func substituted(e *tree.Expr, id tree.RelID, targets []tree.Target) *tree.Expr {
	return e.Replace(func(part *tree.Expr) *tree.Expr {
		if part.Kind == tree.Column && part.Rel == id {
			return targets[part.Index].Expr
		}
		return nil
	})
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
	return tree.Replacer(f.target).Query(&flat)
}

type flattener struct {
	unordered bool
	targets   map[tree.RelID][]tree.Target // of the subqueries that were pulled up
}

// target gives what a column of a subquery that was pulled up stands for, or nil.
func (f *flattener) target(e *tree.Expr) *tree.Expr {
	if targets, pulled := f.targets[e.Rel]; pulled && e.Kind == tree.Column {
		return targets[e.Index].Expr
	}
	return nil
}

// pullUp gives what replaces r, and the filter that its rows must then pass.
func (f *flattener) pullUp(r *tree.Relation, nullable bool) (*tree.Relation, *tree.Expr) {
	switch r.Kind {
	case tree.InnerJoin, tree.LeftJoin:
		join := *r
		var left, right *tree.Expr
		if r.Kind == tree.InnerJoin && !nullable && !slices.ContainsFunc(r.Right.Leaves(), isLateral) && f.pullUpNames(r.Left, nil) {
			rest, filter := f.pullUp(r.Right, nullable)
			return rest, tree.NewAnd(filter, r.On)
		}
		join.Left, left = f.pullUp(r.Left, nullable)
		if r.Kind == tree.InnerJoin && !nullable && f.pullUpNames(r.Right, r.Left) {
			return join.Left, tree.NewAnd(left, r.On)
		}
		join.Right, right = f.pullUp(r.Right, nullable || r.Kind == tree.LeftJoin)
		join.On = tree.NewAnd(r.On, right)
		return &join, left
	case tree.Subquery:
		if r.Lateral || r.Queries[0].From == nil || !f.rowByRow(r.Queries[0]) {
			break
		}
		inner := flatten(r.Queries[0], f.unordered)
		if !slices.ContainsFunc(inner.Targets, func(t tree.Target) bool { return !f.movable(t.Expr, inner.From, nullable) }) {
			f.targets[r.ID] = inner.Targets
			return inner.From, inner.Where
		}
	}
	return r, nil
}

// pullUpNames pulls up r if it only names expressions of the relations before it, as LATERAL (SELECT a + b AS c) does.
func (f *flattener) pullUpNames(r, before *tree.Relation) bool {
	if r.Kind != tree.Subquery || r.Queries[0].From != nil || r.Queries[0].Where != nil || !f.rowByRow(r.Queries[0]) {
		return false
	}
	known, targets := normal.NulledBy(before.Leaves()...), slices.Clone(r.Queries[0].Targets)
	for i, target := range targets {
		targets[i].Expr = target.Expr.Replace(f.target)
		if !copyable(targets[i].Expr, false) || target.Expr.Contains(func(e *tree.Expr) bool { return e.Kind == tree.Column && !known(e) }) {
			return false
		}
	}
	f.targets[r.ID] = targets
	return true
}

func isLateral(r *tree.Relation) bool { return r.Lateral }

// pullUpConstants makes constants of the columns of a lone subquery without FROM, such as a CTE of a report's parameters.
func (w *rewriter) pullUpConstants(q *tree.Query) *tree.Query {
	return tree.BottomUp(tree.Mapper{Query: func(q *tree.Query) *tree.Query {
		f := flattener{targets: map[tree.RelID][]tree.Target{}}
		if q.From == nil || q.Grouped || !f.pullUpNames(q.From, nil) {
			return q
		}
		bare := *q
		bare.From = nil
		return tree.Replacer(f.target).Query(&bare)
	}}).Query(q)
}

func (f *flattener) rowByRow(q *tree.Query) bool {
	return q.With == nil && !q.Grouped && !q.Distinct && q.DistinctOn == nil && q.Limit == nil &&
		q.Offset == nil && !q.Where.Contains(isVolatile) &&
		!slices.ContainsFunc(q.OrderBy, func(key tree.SortKey) bool { return !f.unordered || key.Expr.Contains(spansRows) })
}

// movable reports whether a target gives the same when it is computed after the joins around its subquery.
func (f *flattener) movable(target *tree.Expr, from *tree.Relation, nullable bool) bool {
	// Running a subquery once for each use only pays in a block, which a cube may then answer.
	return copyable(target, f.unordered) && (!nullable || normal.NulledBy(from.Leaves()...).Null(target))
}

// copyable reports whether an expression may be written out wherever it is used.
func copyable(e *tree.Expr, withSubqueries bool) bool {
	nodes := 0
	if e.Contains(func(part *tree.Expr) bool {
		nodes++
		return nodes > maxTargetNodes || isVolatile(part) || part.Query != nil && !withSubqueries
	}) {
		return false
	}
	spans := false
	var own tree.Mapper
	own.Expr = func(part *tree.Expr) *tree.Expr {
		spans = spans || spansRows(part)
		return part.Map(own)
	}
	own.Expr(e)
	return !spans
}

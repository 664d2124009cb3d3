package planner

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/realization"
)

// counters are the aggregates that give 0, not NULL, for no rows.
var counters = []string{"count", "approx_count_distinct", "intersect_count", "regr_count"}

// realizeByKey answers a block that merges states and is tied to an outer query by equalities, or gives nil. The source
// runs the outer query but cannot merge states, so the block is finished for all keys, and each outer row picks its own.
func (w *rewriter) realizeByKey(block *tree.Query) *tree.Query {
	if !slices.ContainsFunc(block.Targets, w.mergesStates) {
		return nil
	}
	own := block.Relations()
	isOuter := func(e *tree.Expr) bool {
		return e.Kind == tree.Column && !slices.ContainsFunc(own, func(r *tree.Relation) bool { return r.ID == e.Rel })
	}
	isInner := func(e *tree.Expr) bool { return e.Kind == tree.Column && !isOuter(e) }
	id, groups := w.newID(), len(block.GroupBy)
	var keys, ties, filter []*tree.Expr
	for _, conjunct := range tree.Conjuncts(block.Where) {
		if !conjunct.Contains(isOuter) {
			filter = append(filter, conjunct)
			continue
		}
		inner := slices.IndexFunc(conjunct.Args, func(arg *tree.Expr) bool { return !arg.Contains(isOuter) })
		if inner < 0 || !w.equatesKeys(conjunct) || conjunct.Args[1-inner].Contains(isInner) || conjunct.Contains(isVolatile) {
			return nil
		}
		args := slices.Clone(conjunct.Args)
		keys, args[inner] = append(keys, args[inner]), tree.NewColumn(id, len(keys), args[inner].Type)
		ties = append(ties, conjunct.WithArgs(args...))
	}
	forAll := tree.NewSelect(block.From, keys...)
	forAll.Targets = append(forAll.Targets, block.Targets...)
	forAll.Where, forAll.Grouped, forAll.GroupBy = tree.NewAnd(filter...), true, slices.Concat(keys, block.GroupBy)
	if keys == nil || forAll.Contains(isOuter) {
		return nil
	}
	answer, _ := w.realize(forAll, realization.Wanted{})
	if answer == nil {
		return nil
	}
	all := tree.NewSubquery(id, answer)
	picked := tree.NewSelect(all)
	picked.Where = tree.NewAnd(ties...)
	if groups == 0 { // there is a row even for a key that has none
		one := tree.NewSubquery(w.newID(), tree.NewSelect(nil, tree.True))
		picked.From, picked.Where = &tree.Relation{Kind: tree.LeftJoin, Left: one, Right: all, On: picked.Where}, nil
	}
	for i, target := range block.Targets {
		column := all.Column(len(keys) + i)
		if groups == 0 && slices.Contains(counters, target.Expr.Name) {
			column = tree.NewCoalesce(column, tree.NewBigint(0))
		}
		picked.Targets = append(picked.Targets, tree.Target{Expr: column})
	}
	return picked
}

func (w *rewriter) mergesStates(target tree.Target) bool {
	recipe, err := catalog.RecipeOf(target.Expr, w.env.Schema)
	return err == nil && slices.ContainsFunc(recipe.Measures, func(m catalog.Measure) bool { return m.Type().Is(value.State) })
}

// equatesKeys reports whether e is an equality by which at most one group of either side equals a value of the other.
func (w *rewriter) equatesKeys(e *tree.Expr) bool {
	if e.Kind != tree.Operator || e.Name != "=" {
		return false
	}
	left, right := e.Args[0].Type, e.Args[1].Type
	return left.IsInteger() && right.IsInteger() || left.Is(right) && w.env.Schema.Equates(left) && w.env.Schema.Equates(right)
}

package planner

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/realization"
)

// maxBranches bounds the blocks that a statement's unions are written out to, as each union multiplies those of the others.
const maxBranches = 256

// realizeByBranch answers a block over a UNION ALL of rows by the same block over each branch, and adds those up. It gives
// nil if that would not be the same, and the block itself if some branch needs the source.
func (w *rewriter) realizeByBranch(block *tree.Query) *tree.Query {
	union := unionOfRows(block.From)
	if union == nil || w.branches+len(union.Queries) > maxBranches || !distributes(block, union) {
		return nil
	}
	keys := block.GroupBy
	var recipes []catalog.Recipe
	var partials []*tree.Expr
	for _, target := range block.Targets[len(keys):] {
		recipe, err := catalog.RecipeOf(target.Expr, w.env.Schema)
		if err != nil || recipe.Finish == nil || slices.ContainsFunc(recipe.Measures, func(m catalog.Measure) bool { return m.Type().Is(value.State) }) {
			return nil
		}
		for _, measure := range recipe.Measures {
			tree.Intern(&partials, measure.Aggregate())
		}
		recipes = append(recipes, recipe)
	}
	partial := tree.NewSelect(block.From, slices.Concat(keys, partials)...)
	partial.Where, partial.Grouped, partial.GroupBy = block.Where, true, keys
	parts, inputs := &tree.Relation{Kind: tree.Union, ID: w.newID(), All: true, Columns: partial.Columns()}, len(w.inputs)
	w.branches += len(union.Queries)
	for _, branch := range union.Queries {
		parts.Queries = append(parts.Queries, w.realizeBlock(withLeaf(partial, union, tree.NewSubquery(union.ID, branch)), realization.Wanted{}))
	}
	if slices.ContainsFunc(parts.Queries, readsTables) {
		w.inputs = w.inputs[:inputs]
		return block
	}
	total := &tree.Query{From: parts, Grouped: true}
	for i := range keys {
		total.GroupBy, total.Targets = append(total.GroupBy, parts.Column(i)), append(total.Targets, tree.Target{Expr: parts.Column(i)})
	}
	for _, recipe := range recipes {
		var shares []*tree.Expr
		for _, measure := range recipe.Measures {
			shares = append(shares, parts.Column(len(keys)+tree.IndexOf(partials, measure.Aggregate())))
		}
		total.Targets = append(total.Targets, tree.Target{Expr: realization.Total(recipe, shares)})
	}
	return total
}

// unionOfRows finds in a FROM clause a UNION ALL of tables' rows, for whose absence no outer join adds a row.
func unionOfRows(r *tree.Relation) *tree.Relation {
	hasRows := func(q *tree.Query) bool {
		from := flatten(q, true).From
		return !q.Grouped && from != nil && (slices.ContainsFunc(from.Leaves(), isTable) || unionOfRows(from) != nil)
	}
	switch {
	case r.Kind == tree.Union && r.All && slices.ContainsFunc(r.Queries, hasRows):
		return r
	case r.Kind != tree.InnerJoin && r.Kind != tree.LeftJoin:
		return nil
	}
	if union := unionOfRows(r.Left); union != nil || r.Kind == tree.LeftJoin {
		return union
	}
	return unionOfRows(r.Right)
}

// distributes reports whether the rest of a block can be written out for each branch of a union, and means the same there.
func distributes(block *tree.Query, union *tree.Relation) bool {
	sameCollations := func(a, b tree.RelColumn) bool { return a.Type.Collation == b.Type.Collation }
	rest := withLeaf(block, union, &tree.Relation{Kind: tree.Values})
	return !block.Contains(isVolatile) && !slices.ContainsFunc(block.From.Leaves(), isLateral) &&
		!slices.ContainsFunc(rest.Relations(), func(r *tree.Relation) bool { return r.Kind == tree.Input }) &&
		!slices.ContainsFunc(union.Queries, func(branch *tree.Query) bool {
			return !slices.EqualFunc(branch.Columns(), union.Columns, sameCollations)
		})
}

func withLeaf(q *tree.Query, old, replacement *tree.Relation) *tree.Query {
	return mapLeaves(q, func(r *tree.Relation) *tree.Relation {
		if r == old {
			return replacement
		}
		return r
	})
}

package realization

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
)

// matchTop answers the largest sums by a key that is no dimension, from a top_n measure. Whether its bounds prove the
// answer is only known when it runs.
func (m *matcher) matchTop(star group) *Realization {
	groupBy := m.Block.GroupBy
	sum := m.Block.Targets[len(groupBy)].Expr
	recipe, err := catalog.RecipeOf(sum, m.Env.Schema)
	if err != nil || sum.Name != "sum" || !m.matchSource(star) || m.nullable {
		return nil
	}
	for ranked, by := range groupBy {
		state := m.stored(catalog.Measure{Kind: catalog.TopN, Args: []*tree.Expr{recipe.Measures[0].Args[0], by}, Size: int(m.Wanted.Rows)})
		if state == nil {
			continue
		}
		keys := m.matchKeys(slices.Delete(slices.Clone(groupBy), ranked, ranked+1))
		outside := m.matchOutside()
		if len(m.reasons)+len(outside.inner)+len(outside.outer)+len(outside.where) > 0 || !allStored(keys) {
			return nil
		}
		m.aggregateFor(state, nil, nil)
		found := m.cover()
		if found == nil {
			return nil
		}
		input, toInput := m.input()
		input.Columns = append(input.Columns[:len(m.keys)], tree.RelColumn{Type: by.Type}, tree.RelColumn{Type: recipe.Measures[0].Type()})
		exprs := append(slices.Insert(keys, ranked, input.Column(len(m.keys))), recipe.Finish([]*tree.Expr{input.Column(len(m.keys) + 1)}))
		found.Top, found.Input, found.Query = m.Wanted.Rows, input, toInput.Query(tree.NewSelect(input, exprs...))
		return found
	}
	return nil
}

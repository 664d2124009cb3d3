package execute

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/measure"
)

// merger compiles catalog.MergeStates.
func (c *compiler) merger(e *tree.Expr) (aggregator, []*tree.Expr) {
	function := e.Args[1].Value.Text()
	var states []*tree.Expr
	var constants []value.Value
	for i, arg := range e.Args {
		if arg.Type.Is(value.State) {
			states = append(states, arg)
		} else if i > 1 {
			constants = append(constants, arg.Value)
		}
	}
	if direction, isExtreme := map[string]int{"min": -1, "max": 1}[function]; isExtreme {
		return extremeOfSets(finisher("values", nil), c.chooser(e.Type, direction)), states
	}
	return finisher(function, constants), states
}

// summariser computes a variance or an exact percentile of rows through the state that a cube would store for it.
func (c *compiler) summariser(e *tree.Expr) (aggregator, []*tree.Expr) {
	unfiltered := *e
	unfiltered.Filter = nil
	recipe, err := catalog.RecipeOf(&unfiltered, c.env.Schema)
	if err != nil || recipe.Measures[0].Kind != catalog.Moments && recipe.Measures[0].Kind != catalog.Histogram {
		return nil, nil
	}
	stored, merge := recipe.Measures[0], recipe.Finish([]*tree.Expr{tree.NewColumn(rowRel, 0, value.State)})
	if merge.Name != catalog.MergeStates {
		return nil, nil
	}
	finish, _ := c.merger(merge)
	return func(run *Run, g groups, args [][]value.Value) ([]value.Value, error) {
		states, each := make([]value.Value, g.count), groups{count: g.count, of: make([]int, g.count)}
		for group := range states {
			states[group], each.of[group] = value.OfState(&state{State: measure.New(stored)}), group
		}
		for row, group := range g.of {
			if err := states[group].State().(*state).Add(args[0][row]); err != nil {
				return nil, err
			}
		}
		return finish(run, each, [][]value.Value{states})
	}, stored.Args
}

// finisher gives NULL for a group in which any of the arguments has no state.
func finisher(function string, constants []value.Value) aggregator {
	return func(run *Run, g groups, args [][]value.Value) ([]value.Value, error) {
		merged := make([][]measure.State, len(args))
		for i, column := range args {
			var err error
			if merged[i], err = mergeStates(g, column); err != nil {
				return nil, err
			}
		}
		results := make([]value.Value, g.count)
		for group := range results {
			if slices.ContainsFunc(merged, func(states []measure.State) bool { return states[group] == nil }) {
				continue
			}
			others := slices.Clip(constants)
			for _, states := range merged[1:] {
				others = append(others, value.OfState(states[group]))
			}
			var err error
			if results[group], err = merged[0][group].Finish(function, others...); err != nil {
				return nil, err
			}
		}
		return results, run.Context.Err()
	}
}

func mergeStates(g groups, column []value.Value) ([]measure.State, error) {
	merged, owned := make([]measure.State, g.count), make([]bool, g.count)
	for row, group := range g.of {
		next, ok := column[row].State().(*state)
		switch {
		case !ok:
			continue
		case merged[group] == nil:
			merged[group] = next.State
			continue
		case !owned[group]:
			first := merged[group]
			merged[group], owned[group] = next.fresh(), true
			if err := merged[group].Merge(first); err != nil {
				return nil, err
			}
		}
		if err := merged[group].Merge(next.State); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

// extremeOfSets chooses among the members of each group's set.
func extremeOfSets(members, choose aggregator) aggregator {
	return func(run *Run, g groups, args [][]value.Value) ([]value.Value, error) {
		sets, err := members(run, g, args)
		if err != nil {
			return nil, err
		}
		var values []value.Value
		g.of = nil
		for group, set := range sets {
			if err := run.afford(value.RowBytes(len(values) + len(set.Elements()))); err != nil {
				return nil, err
			}
			values = append(values, set.Elements()...)
			g.of = append(g.of, slices.Repeat([]int{group}, len(set.Elements()))...)
		}
		return choose(run, g, [][]value.Value{values})
	}
}

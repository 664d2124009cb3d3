package execute

import (
	"encoding/binary"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/measure"
)

func countRows(_ *Run, g groups, args [][]value.Value) ([]value.Value, error) {
	counts := make([]value.Value, g.count)
	for i := range counts {
		counts[i] = value.OfInt(0)
	}
	for row, group := range g.of {
		if len(args) == 0 || !args[0][row].IsNull() {
			counts[group] = value.OfInt(counts[group].Int() + 1)
		}
	}
	return counts, nil
}

// distinctCounter counts the values of arg. A row counts even if its fields are NULL.
func (c *compiler) distinctCounter(arg *tree.Expr) (aggregator, []*tree.Expr) {
	fields := []*tree.Expr{arg}
	if arg.Kind == tree.Row {
		fields = arg.Args
	}
	if slices.ContainsFunc(fields, func(e *tree.Expr) bool { return !c.env.Schema.Equates(e.Type) }) {
		return nil, nil
	}
	return func(run *Run, g groups, args [][]value.Value) ([]value.Value, error) {
		seen := map[string]bool{}
		firsts := groups{count: g.count}
		var key []byte
		for row, group := range g.of {
			key = binary.AppendUvarint(key[:0], uint64(group))
			for i, column := range args {
				key = value.AppendKey(key, fields[i].Type, column[row])
			}
			if (arg.Kind == tree.Row || !args[0][row].IsNull()) && !seen[string(key)] {
				seen[string(key)], firsts.of = true, append(firsts.of, group)
			}
		}
		return countRows(run, firsts, nil)
	}, fields
}

// chooser finds the least value, with direction -1, or the greatest.
func (c *compiler) chooser(t value.Type, direction int) aggregator {
	ranked := !c.env.Schema.Orders(t)
	if ranked && !c.env.Schema.Equates(t) {
		return nil
	}
	return func(run *Run, g groups, args [][]value.Value) ([]value.Value, error) {
		keys, keyType := args[0], t
		if ranked {
			var err error
			if keys, err = run.Memo.ranks(run, t, args[0], c.env.Settings); err != nil {
				return nil, err
			}
			keyType = value.Int8
		}
		best, bestKeys := make([]value.Value, g.count), make([]value.Value, g.count)
		for row, group := range g.of {
			if key := keys[row]; !key.IsNull() && (best[group].IsNull() || value.Compare(keyType, key, bestKeys[group])*direction >= 0) {
				best[group], bestKeys[group] = args[0][row], key
			}
		}
		return best, nil
	}
}

func (c *compiler) adder(t value.Type) aggregator {
	add, ok := eval.Compile(tree.NewOperator("+", t, tree.NewColumn(rowRel, 0, t), tree.NewColumn(rowRel, 1, t)), c.env)
	if !ok {
		return nil
	}
	return func(_ *Run, g groups, args [][]value.Value) ([]value.Value, error) {
		sums, pair := make([]value.Value, g.count), make([]value.Value, 2)
		for row, group := range g.of {
			var err error
			switch pair[0], pair[1] = sums[group], args[0][row]; {
			case pair[0].IsNull():
				sums[group] = pair[1]
			case !pair[1].IsNull():
				if sums[group], err = add(pair); err != nil {
					return nil, err
				}
			}
		}
		return sums, nil
	}
}

// averager follows the recipe that a cube's avg does.
func (c *compiler) averager(e *tree.Expr) (aggregator, []*tree.Expr) {
	recipe, err := catalog.RecipeOf(tree.NewAggregate(e.Name, e.Type, e.Args...), c.env.Schema)
	if err != nil {
		return nil, nil
	}
	t := recipe.Measures[0].Type()
	add := c.adder(t)
	divide := newProgram(recipe.Finish([]*tree.Expr{tree.NewColumn(rowRel, 0, t), tree.NewColumn(rowRel, 1, value.Int8)}), c.env)
	if add == nil {
		return nil, nil
	}
	return func(run *Run, g groups, args [][]value.Value) ([]value.Value, error) {
		sums, err := add(run, g, args)
		if err != nil {
			return nil, err
		}
		counts, _ := countRows(run, g, args)
		parts := value.NewTable(g.count, 2)
		for i, row := range parts {
			row[0], row[1] = sums[i], counts[i]
		}
		return divide.column(run, parts)
	}, []*tree.Expr{tree.NewCast(e.Args[0], t)}
}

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
			values = append(values, set.Elements()...)
			g.of = append(g.of, slices.Repeat([]int{group}, len(set.Elements()))...)
		}
		return choose(run, g, [][]value.Value{values})
	}
}

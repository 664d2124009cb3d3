package execute

import (
	"encoding/binary"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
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
	if arg.Kind == tree.Row {
		return ofDistinct(func(run *Run, g groups, _ [][]value.Value) ([]value.Value, error) { return countRows(run, g, nil) }, fields), fields
	}
	return ofDistinct(countRows, fields), fields
}

// ofDistinct gives an aggregator only the first row of each group that has the same arguments.
func ofDistinct(compute aggregator, arguments []*tree.Expr) aggregator {
	return func(run *Run, g groups, args [][]value.Value) ([]value.Value, error) {
		seen := map[string]bool{}
		var firsts []int
		var key []byte
		for row, group := range g.of {
			key = binary.AppendUvarint(key[:0], uint64(group))
			for i, column := range args {
				key = value.AppendKey(key, arguments[i].Type, column[row])
			}
			if !seen[string(key)] {
				seen[string(key)], firsts = true, append(firsts, row)
			}
		}
		for i := range args {
			args[i] = pick(args[i], firsts)
		}
		return compute(run, groups{count: g.count, of: pick(g.of, firsts)}, args)
	}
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

// addition adds a row of two values, of which it ignores one that is NULL. It is nil for a type that is not known here.
func (c *compiler) addition(t value.Type) eval.Func {
	add, ok := eval.Compile(tree.NewOperator("+", t, tree.NewColumn(rowRel, 0, t), tree.NewColumn(rowRel, 1, t)), c.env)
	if !ok {
		return nil
	}
	return func(pair []value.Value) (value.Value, error) {
		switch {
		case pair[0].IsNull():
			return pair[1], nil
		case pair[1].IsNull():
			return pair[0], nil
		}
		return add(pair)
	}
}

func (c *compiler) adder(t value.Type) aggregator {
	add := c.addition(t)
	if add == nil {
		return nil
	}
	return func(_ *Run, g groups, args [][]value.Value) (sums []value.Value, err error) {
		sums, pair := make([]value.Value, g.count), make([]value.Value, 2)
		for row, group := range g.of {
			pair[0], pair[1] = sums[group], args[0][row]
			if sums[group], err = add(pair); err != nil {
				return nil, err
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

package execute

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// groups says which group each row of a table is in.
type groups struct {
	count int
	of    []int
}

// aggregator gives a value for each group, from its arguments' values in each row.
type aggregator func(run *Run, g groups, args [][]value.Value) ([]value.Value, error)

// aggregation is one aggregate, compiled.
type aggregation struct {
	filter  []*program
	args    []*program
	compute aggregator
}

// group compiles GROUP BY. Its rows have the keys and then the aggregates.
func (c *compiler) group(q *tree.Query, rows step, in scope) (step, scope) {
	outputs := collect(slices.Clone(q.GroupBy), q, tree.Aggregate)
	keys, possible := c.programs(q.GroupBy, in)
	if !possible || slices.ContainsFunc(q.GroupBy, func(e *tree.Expr) bool { return !c.env.Schema.Equates(e.Type) }) {
		return nil, nil
	}
	var aggregations []*aggregation
	for _, e := range outputs[len(keys):] {
		a := c.aggregation(e, in)
		if a == nil {
			return nil, nil
		}
		aggregations = append(aggregations, a)
	}
	grouped := func(run *Run) (value.Table, error) {
		table, err := rows(run)
		if err != nil {
			return nil, err
		}
		keyColumns, err := columns(run, keys, table)
		if err != nil {
			return nil, err
		}
		g, firsts := groupRows(len(table), keyColumns, q.GroupBy)
		out, err := run.borrow(g.count, len(outputs))
		if err != nil {
			return nil, err
		}
		for k, column := range keyColumns {
			for i, first := range firsts {
				out[i][k] = column[first]
			}
		}
		for i, a := range aggregations {
			results, err := a.run(run, table, g)
			if err != nil {
				return nil, err
			}
			for group, result := range results {
				out[group][len(keys)+i] = result
			}
		}
		return out, nil
	}
	return grouped, func(e *tree.Expr) int { return tree.IndexOf(outputs, e) }
}

// collect adds to a list the outermost expressions of one kind in a query's own clauses.
func collect(list []*tree.Expr, q *tree.Query, kind tree.Kind) []*tree.Expr {
	var own tree.Mapper
	own.Expr = func(e *tree.Expr) *tree.Expr {
		if e.Kind == kind {
			tree.Intern(&list, e)
			return e
		}
		return e.Map(own)
	}
	q.Map(own)
	return list
}

// groupRows numbers the groups, and finds the first row of each. Without keys there is one group, even of no rows.
func groupRows(rows int, columns [][]value.Value, keys []*tree.Expr) (g groups, firsts []int) {
	g = groups{count: 1, of: make([]int, rows)}
	if len(keys) == 0 {
		return g, nil
	}
	numbers := map[string]int{}
	var key []byte
	for row := range rows {
		key = key[:0]
		for k, column := range columns {
			key = value.AppendKey(key, keys[k].Type, column[row])
		}
		number, known := numbers[string(key)]
		if !known {
			number, firsts = len(firsts), append(firsts, row)
			numbers[string(key)] = number
		}
		g.of[row] = number
	}
	g.count = len(firsts)
	return g, firsts
}

func (c *compiler) aggregation(e *tree.Expr, in scope) *aggregation {
	compute, args := c.aggregator(e)
	filter, filterPossible := c.programs(tree.Conjuncts(e.Filter), in)
	programs, possible := c.programs(args, in)
	if compute == nil || !possible || !filterPossible {
		return nil
	}
	return &aggregation{filter, programs, compute}
}

// aggregator gives the way to compute an aggregate, or nil, and the arguments that it takes.
func (c *compiler) aggregator(e *tree.Expr) (aggregator, []*tree.Expr) {
	switch {
	case e.WithinGroup:
		return c.summariser(e)
	case e.Order != nil:
	case e.Name == catalog.MergeStates:
		return c.merger(e)
	case e.Name == "count" && e.Distinct:
		return c.distinctCounter(e.Args[0])
	case e.Name == "count":
		return countRows, e.Args
	case e.Name == "min" || e.Name == "bool_and" || e.Name == "every":
		return c.chooser(e.Args[0].Type, -1), e.Args
	case e.Name == "max" || e.Name == "bool_or":
		return c.chooser(e.Args[0].Type, 1), e.Args
	case e.Distinct && (e.Name == "sum" || e.Name == "avg") && c.env.Schema.Equates(e.Args[0].Type):
		plain := *e
		plain.Distinct = false
		if compute, args := c.aggregator(&plain); compute != nil {
			return ofDistinct(compute, args), args
		}
	case e.Distinct:
	case e.Name == "sum":
		return c.adder(e.Type), []*tree.Expr{tree.NewCast(e.Args[0], e.Type)}
	case e.Name == "avg":
		return c.averager(e)
	default:
		return c.summariser(e)
	}
	return nil, nil
}

func (a *aggregation) run(run *Run, table value.Table, g groups) ([]value.Value, error) {
	if len(a.filter) > 0 {
		kept, err := passing(run, a.filter, table)
		if err != nil {
			return nil, err
		}
		table, g.of = pick(table, kept), pick(g.of, kept)
	}
	args, err := columns(run, a.args, table)
	if err != nil {
		return nil, err
	}
	return a.compute(run, g, args)
}

package execute

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// windowing is one window function, compiled. Its rows have the arguments, the keys, and last each row's number.
type windowing struct {
	programs []*program
	order    sorter // by partition, and then within it
	// partitionKeys says how many of the order's keys are those of the partition.
	partitionKeys int
	compute       windowFunction
}

// windowFunction gives a value for each of some sorted rows.
type windowFunction func(run *Run, rows value.Table, partitions, peers groups) ([]value.Value, error)

// windows adds a column to the rows for each of a query's window functions. The step is nil if one is not known here.
func (c *compiler) windows(q *tree.Query, rows step, in scope) (step, scope) {
	calls := collect(nil, q, tree.Windowed)
	if calls == nil {
		return rows, in
	}
	compiled := make([]*windowing, len(calls))
	for i, call := range calls {
		if compiled[i] = c.windowing(call, in); compiled[i] == nil {
			return nil, nil
		}
	}
	windowed := func(run *Run) (value.Table, error) {
		table, err := rows(run)
		if err != nil || len(table) == 0 {
			return nil, err
		}
		out, err := run.borrow(len(table), len(calls)+len(table[0]))
		if err != nil {
			return nil, err
		}
		for i, row := range table {
			copy(out[i][len(calls):], row)
		}
		for column, w := range compiled {
			if err := w.run(run, table, out, column); err != nil {
				return nil, err
			}
		}
		return out, nil
	}
	return windowed, func(e *tree.Expr) int {
		if position := in(e); position >= 0 {
			return len(calls) + position
		}
		return tree.IndexOf(calls, e)
	}
}

func (c *compiler) windowing(call *tree.Expr, in scope) *windowing {
	w := &windowing{partitionKeys: len(call.Over.PartitionBy)}
	var exprs []*tree.Expr
	if w.compute, exprs = c.windowFunction(call); w.compute == nil {
		return nil
	}
	var keys []tree.SortKey
	for _, e := range call.Over.PartitionBy {
		keys = append(keys, tree.SortKey{Expr: e})
	}
	exprs = slices.Clone(exprs)
	var sortable, possible bool
	w.order, sortable = c.sorter(append(keys, call.Over.Order...), &exprs)
	if w.programs, possible = c.programs(exprs, in); !sortable || !possible {
		return nil
	}
	return w
}

func (w *windowing) run(run *Run, table, out value.Table, column int) error {
	inputs, err := columns(run, w.programs, table)
	if err != nil {
		return err
	}
	rows, loan := value.BorrowTable(len(table), len(inputs)+1)
	defer loan.Return()
	for i, row := range rows {
		for j, input := range inputs {
			row[j] = input[i]
		}
		row[len(inputs)] = value.OfInt(int64(i))
	}
	if err := w.order.rank(run, rows); err != nil {
		return err
	}
	rows = w.order.sort(rows, -1)
	results, err := w.compute(run, rows, runsOf(rows, sorter{keys: w.order.keys[:w.partitionKeys]}), runsOf(rows, w.order))
	for i, result := range results {
		out[rows[i][len(inputs)].Int()][column] = result
	}
	return err
}

// runsOf makes a group of each run of rows that tie.
func runsOf(rows value.Table, order sorter) groups {
	g := groups{count: 1, of: make([]int, len(rows))}
	for i := 1; i < len(rows); i++ {
		if order.compare(rows[i-1], rows[i]) != 0 {
			g.count++
		}
		g.of[i] = g.count - 1
	}
	return g
}

// windowFunction gives the way to compute a call, or nil, and the arguments that it takes.
func (c *compiler) windowFunction(call *tree.Expr) (windowFunction, []*tree.Expr) {
	switch call.Name {
	case "row_number", "rank", "dense_rank":
		return ranker(call.Name), nil
	case "lag", "lead":
		return shifter(call)
	}
	if call.Filter != nil || call.Over.Exclude != "" {
		return nil, nil
	}
	aggregate := tree.NewAggregate(call.Name, call.Type, call.Args...)
	over, before := call.Over, call.Over.Start.Offset
	fromStart := over.Frame == "" || over.Start.Kind == "unbounded preceding"
	toCurrent := over.Frame == "" || over.End.Kind == "current row"
	switch {
	case fromStart && (over.End.Kind == "unbounded following" || toCurrent && over.Frame != "rows" && over.Order == nil):
		return c.overPartition(aggregate)
	case fromStart && toCurrent:
		return c.runningTotal(aggregate, over.Frame == "rows")
	case over.Frame == "rows" && toCurrent && over.Start.Kind == "preceding" && before.Kind == tree.Const && !before.Value.IsNull() &&
		before.Value.Int() >= 0 && before.Value.Int() <= longestFrame:
		return c.moving(aggregate, int(before.Value.Int()))
	}
	return nil, nil
}

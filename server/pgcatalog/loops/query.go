package loops

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// query compiles one SELECT. Each of its stages is a loop around the next.
func (m *machine) query(q *tree.Query) rowsFunc {
	if m.declined {
		return nil
	}
	for _, cte := range q.With {
		m.require(!cte.Query.IsCorrelated())
		m.ctes[cte.ID] = m.nested(cte.Query) // a recursive one does not find itself
	}
	// A row holds the targets, then the keys of DISTINCT ON, then those of ORDER BY.
	outputs := make([]*tree.Expr, len(q.Targets))
	for i, target := range q.Targets {
		outputs[i] = target.Expr
	}
	outputs = slices.Concat(outputs, q.DistinctOn, sortExprs(q.OrderBy))

	rows := m.from(q.From, q.Where)
	if q.Grouped {
		rows = m.group(q, rows, m.claim(append(slices.Clip(outputs), q.Having), func(e *tree.Expr) bool { return e.Kind == tree.Aggregate }))
	}
	for _, window := range m.claim(outputs, func(e *tree.Expr) bool { return e.Kind == tree.Windowed }) {
		rows = m.number(window, rows)
	}
	if calls := m.claim(outputs, func(e *tree.Expr) bool { return e.ReturnsSet }); calls != nil {
		rows = m.expand(calls, rows)
	}
	project, finish := m.exprs(outputs), m.finish(q, outputs)
	return func() (table value.Table, _ error) {
		err := rows(func() error {
			row, err := project(m.frame)
			table = append(table, row)
			return err
		})
		if err != nil {
			return nil, err
		}
		return finish(table), nil
	}
}

// claim gives a slot to each distinct node that matches within exprs, outside their subqueries, and lists those nodes.
func (m *machine) claim(exprs []*tree.Expr, matches func(*tree.Expr) bool) (claimed []*tree.Expr) {
	var walk func(*tree.Expr) *tree.Expr
	walk = func(e *tree.Expr) *tree.Expr {
		switch _, placed := m.computed[e]; {
		case e == nil:
		case !matches(e):
			e.Map(tree.Mapper{Expr: walk})
		case tree.IndexOf(claimed, e) >= 0:
			m.computed[e] = m.computed[claimed[tree.IndexOf(claimed, e)]]
		case placed: // a subquery is compiled again if it also serves to probe an index
			claimed = append(claimed, e)
		default:
			claimed, m.computed[e] = append(claimed, e), m.newSlot()
		}
		return e
	}
	for _, e := range exprs {
		walk(e)
	}
	return claimed
}

// expand repeats each row for the members of the sets in a select list.
func (m *machine) expand(calls []*tree.Expr, rows loop) loop {
	sets := m.sets(calls)
	return func(next func() error) error {
		return rows(func() error {
			table, err := sets()
			for i := 0; err == nil && i < len(table); i++ {
				for column, call := range calls {
					m.frame[m.computed[call]] = table[i][column]
				}
				err = next()
			}
			return err
		})
	}
}

// finish applies ORDER BY, DISTINCT and LIMIT, and cuts the rows down to the targets.
func (m *machine) finish(q *tree.Query, outputs []*tree.Expr) func(value.Table) value.Table {
	width := len(q.Targets)
	sort, distinct := m.sorter(q.OrderBy, width+len(q.DistinctOn)), m.distinct(q.DistinctOn, width)
	if q.Distinct {
		distinct = m.distinct(outputs[:width], 0)
	}
	offset, limit := m.count(q.Offset, 0), m.count(q.Limit, maxSteps)
	m.require(!q.WithTies)
	return func(table value.Table) value.Table {
		if sort(table); q.Distinct || len(q.DistinctOn) > 0 {
			table = distinct(table)
		}
		table = table[min(offset, len(table)):]
		table = table[:min(limit, len(table))]
		for i := range table {
			table[i] = table[i][:width]
		}
		return table
	}
}

func (m *machine) count(e *tree.Expr, unset int) int {
	if e == nil || e.Kind == tree.Const && e.Value.IsNull() {
		return unset
	}
	m.require(e.Kind == tree.Const && e.Value.Int() >= 0)
	return int(e.Value.Int())
}

func sortExprs(keys []tree.SortKey) []*tree.Expr {
	exprs := make([]*tree.Expr, len(keys))
	for i, key := range keys {
		exprs[i] = key.Expr
	}
	return exprs
}

// sorter orders rows that have the keys' values from the given column on.
func (m *machine) sorter(keys []tree.SortKey, column int) func(value.Table) {
	orders := make([]func(a, b value.Value) int, len(keys))
	for i, key := range keys {
		orders[i] = m.order(key.Expr.Type)
	}
	return func(table value.Table) {
		slices.SortStableFunc(table, func(left, right []value.Value) int {
			for i, key := range keys {
				a, b := left[column+i], right[column+i]
				switch {
				case a.IsNull() && b.IsNull():
					continue
				case a.IsNull() || b.IsNull():
					if a.IsNull() == key.NullsFirst {
						return -1
					}
					return 1
				case key.Descending:
					a, b = b, a
				}
				if order := orders[i](a, b); order != 0 {
					return order
				}
			}
			return 0
		})
	}
}

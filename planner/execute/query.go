package execute

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// query compiles q to run in Go, or gives nil.
func (c *compiler) query(q *tree.Query) step {
	limit, limited := constantCount(q.Limit)
	offset, shifted := constantCount(q.Offset)
	if q.With != nil || q.GroupingSets != nil || q.Having != nil || !limited || !shifted {
		return nil
	}
	rows, in := c.from(q.From, tree.Conjuncts(q.Where))
	if rows != nil && q.Grouped {
		rows, in = c.group(q, rows, in)
	}
	if rows != nil {
		rows, in = c.windows(q, rows, in)
	}
	if rows == nil {
		return nil
	}

	// Each row gets the targets, and then whatever else it is sorted or told apart by.
	exprs := make([]*tree.Expr, len(q.Targets))
	for i, target := range q.Targets {
		exprs[i] = target.Expr
	}
	distinctOn := q.DistinctOn
	if q.Distinct {
		distinctOn = slices.Clone(exprs)
	}
	distinct, ok := c.identity(distinctOn, &exprs)
	order, sortable := c.sorter(q.OrderBy, &exprs)
	programs, possible := c.programs(exprs, in)
	if !ok || !sortable || !possible {
		return nil
	}
	kept := cut{offset: max(offset, 0), limit: limit, withTies: q.WithTies}
	project := projection(programs)
	return func(run *Run) (value.Table, error) {
		table, err := rows(run)
		if err == nil {
			table, err = project(run, table)
		}
		if err == nil {
			err = order.rank(run, table)
		}
		if err != nil {
			return nil, err
		}
		if distinctOn == nil {
			table = order.sort(table, kept.needed())
		} else {
			table = distinct.firsts(order.sort(table, -1))
		}
		table = kept.apply(table, order)
		if len(exprs) > len(q.Targets) {
			for i := range table {
				table[i] = table[i][:len(q.Targets)]
			}
		}
		return table, nil
	}
}

// constantCount reads a LIMIT or OFFSET, and gives -1 for none. It leaves anything odd to the source.
func constantCount(e *tree.Expr) (int64, bool) {
	if e == nil || e.Kind == tree.Const && e.Value.IsNull() {
		return -1, true
	}
	return e.Value.Int(), e.Kind == tree.Const && e.Value.Int() >= 0
}

// cut is OFFSET and LIMIT.
type cut struct {
	offset, limit int64 // limit is -1 for none
	withTies      bool
}

// needed is how many of the first rows matter, or -1 for all.
func (w cut) needed() int64 {
	if w.limit < 0 || w.withTies || w.offset+w.limit < 0 {
		return -1
	}
	return w.offset + w.limit
}

func (w cut) apply(table value.Table, order sorter) value.Table {
	table = table[min(w.offset, int64(len(table))):]
	if w.limit < 0 || w.limit >= int64(len(table)) {
		return table
	}
	end := int(w.limit)
	for w.withTies && end > 0 && end < len(table) && order.compare(table[end-1], table[end]) == 0 {
		end++
	}
	return table[:end]
}

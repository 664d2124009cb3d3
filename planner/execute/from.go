package execute

import (
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// scopeOf lays out the columns of a FROM clause side by side.
func scopeOf(from *tree.Relation) scope {
	leaves := from.Leaves()
	return func(e *tree.Expr) int {
		if e.Kind != tree.Column {
			return -1
		}
		offset := 0
		for _, r := range leaves {
			if r.ID == e.Rel {
				return offset + e.Index
			}
			offset += len(r.Columns)
		}
		return -1
	}
}

// from compiles a FROM clause, which may be nil, with the conjuncts that filter it. The step is nil if it cannot.
func (c *compiler) from(r *tree.Relation, where []*tree.Expr) (step, scope) {
	in := scopeOf(r)
	var rows step
	switch {
	case r == nil:
		rows = func(*Run) (value.Table, error) { return value.NewTable(1, 0), nil }
	case r.IsJoin():
		rows, where = c.join(r, where)
	case r.Kind == tree.Input:
		rows = c.rollups[r.Slot].run
	case r.Kind == tree.Subquery:
		rows = c.query(r.Queries[0])
	case r.Kind == tree.Union || r.Kind == tree.Intersect || r.Kind == tree.Except:
		rows = c.setOperation(r.Queries, r)
	case r.Kind == tree.Functions && c.fetches:
		rows = c.fetch(r)
	case r.Kind == tree.Values:
		queries := make([]*tree.Query, len(r.Rows))
		for i, row := range r.Rows {
			queries[i] = tree.NewSelect(nil, row...)
		}
		rows = c.setOperation(queries, r)
	}
	conditions, possible := c.programs(where, in)
	if rows == nil || !possible {
		return nil, nil
	}
	if len(conditions) == 0 {
		return rows, in
	}
	return func(run *Run) (value.Table, error) {
		table, err := rows(run)
		if err != nil {
			return nil, err
		}
		kept, err := passing(run, conditions, table)
		return pick(table, kept), err
	}, in
}

// fetch has the source run functions of constants. It gives nil for any others.
func (c *compiler) fetch(r *tree.Relation) step {
	q := tree.NewSelect(r)
	if q.Contains(func(e *tree.Expr) bool {
		return e.Kind == tree.Column || e.Query != nil || e.Volatility >= tree.Volatile
	}) {
		return nil
	}
	for i := range r.Columns {
		q.Targets = append(q.Targets, tree.Target{Expr: r.Column(i)})
	}
	return func(run *Run) (value.Table, error) { return run.ask(q, c.env.Settings) }
}

package execute

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// setOperation compiles a UNION, INTERSECT or EXCEPT of some queries, or the rows of VALUES.
func (c *compiler) setOperation(queries []*tree.Query, r *tree.Relation) step {
	steps := make([]step, len(queries))
	for i, q := range queries {
		if steps[i] = c.query(q); steps[i] == nil {
			return nil
		}
	}
	appends := r.Kind == tree.Values || r.Kind == tree.Union
	distinct := r.Kind != tree.Values && !r.All
	var id identity
	if distinct || !appends {
		exprs := make([]*tree.Expr, len(r.Columns))
		for i := range exprs {
			exprs[i] = r.Column(i)
		}
		var ok bool
		if id, ok = c.identity(slices.Clone(exprs), &exprs); !ok {
			return nil
		}
	}
	return func(run *Run) (value.Table, error) {
		var all value.Table
		for i, rows := range steps {
			table, err := rows(run)
			if err != nil {
				return nil, err
			}
			if appends || i == 0 {
				all = append(all, table...)
			} else {
				all = id.sift(all, table, r)
			}
		}
		if distinct {
			all = id.firsts(all)
		}
		return all, nil
	}
}

// sift keeps the rows that an INTERSECT or EXCEPT does. With ALL, each of the others pairs with one row only.
func (id identity) sift(rows, others value.Table, r *tree.Relation) value.Table {
	counts := map[string]int{}
	var key []byte
	for _, row := range others {
		key = id.appendKey(key[:0], row)
		counts[string(key)]++
	}
	return slices.DeleteFunc(rows, func(row []value.Value) bool {
		key = id.appendKey(key[:0], row)
		paired := counts[string(key)] > 0
		if paired && r.All {
			counts[string(key)]--
		}
		return paired != (r.Kind == tree.Intersect)
	})
}

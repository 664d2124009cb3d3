package execute

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// projection replaces each row by the programs' values, in the row's own memory where they fit.
func projection(programs []*program) func(*Run, value.Table) (value.Table, error) {
	inGo := !slices.ContainsFunc(programs, func(p *program) bool { return p.inGo == nil })
	// A column that stays where it is costs nothing.
	var changed []int
	for i, p := range programs {
		if p.expr.Kind != tree.Column || p.expr.Index != i {
			changed = append(changed, i)
		}
	}
	return func(run *Run, table value.Table) (value.Table, error) {
		if len(table) == 0 {
			return nil, nil
		}
		out, done := table, 0
		var err error
		if len(table[0]) < len(programs) {
			if out, err = run.borrow(len(table), len(programs)); err != nil {
				return nil, err
			}
			for i, row := range table {
				copy(out[i], row)
			}
		}
		if inGo {
			done, err = projectInGo(run, programs, changed, table, out)
		}
		if err != nil || done == len(table) {
			return out, err
		}
		// Computing whole columns finds out whether the row that stopped it has an error, or needs the source.
		results, err := columns(run, programs, table[done:])
		if err != nil {
			return nil, err
		}
		for i := done; i < len(table); i++ {
			out[i] = out[i][:len(programs)]
			for j := range programs {
				out[i][j] = results[j][i-done]
			}
		}
		return out, nil
	}
}

// projectInGo gives the number of rows that it did, up to one on which a program failed.
func projectInGo(run *Run, programs []*program, changed []int, table, out value.Table) (int, error) {
	scratch := slices.Grow(make([]value.Value, 0, 16), len(changed))[:len(changed)]
	for i, row := range table {
		for j, position := range changed {
			var err error
			if p := programs[position]; p.expr.Kind == tree.Column {
				scratch[j] = row[p.expr.Index]
			} else if scratch[j], err = p.inGo(row); err != nil {
				return i, nil //nolint:nilerr // the caller computes that row again
			} else if err = run.computed(&scratch[j]); err != nil {
				return i, err
			}
		}
		projected := out[i][:len(programs)]
		for j, position := range changed {
			projected[position] = scratch[j]
		}
		out[i] = projected
	}
	return len(table), nil
}

package execute

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/realization"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/measure"
)

// rollup gives the rows of an Input relation: the store's, then the source's for what the segments do not cover.
type rollup struct {
	*realization.Realization
	env      *eval.Env
	prepared atomic.Pointer[storage.Prepared]
}

func (r *rollup) run(run *Run) (value.Table, error) {
	var result storage.Result
	prepared, err := r.prepare(run)
	if err == nil {
		result, err = prepared.Run(run.Context)
	}
	if err == nil {
		err = run.hold(len(result.Rows)*value.RowBytes(len(r.Input.Columns)) + result.Held)
	} else if errors.Is(err, storage.ErrMemory) {
		err = run.errMemory()
	}
	if err != nil {
		return nil, err
	}
	rows := result.Rows
	run.loans = append(run.loans, result.Loan)
	if run.Reads != nil {
		run.Reads[r.Input.Slot] = Read{Cells: result.CellsRead, Groups: int64(len(rows)), SQL: result.SQL}
	}
	if r.Live != nil {
		live, err := run.ask(r.Live, r.env.Settings)
		if err != nil {
			return nil, err
		}
		if r.Top == 0 {
			rows = append(rows, live...)
		} else if rows, err = r.addToTops(prepared, rows, live); err != nil {
			return nil, err
		}
	}
	if r.Top > 0 {
		return r.expandTop(rows)
	}
	for i := range r.Rollup.Aggregates {
		if column := len(r.Rollup.Keys) + i; r.Input.Columns[column].Type.Is(value.State) {
			if err := wrapStates(rows, column, func() measure.State { return prepared.NewState(i) }); err != nil {
				return nil, err
			}
		}
	}
	return rows, nil
}

// prepare is repeated by runs that race, which costs less than making one wait for another's source.
func (r *rollup) prepare(run *Run) (storage.Prepared, error) {
	if prepared := r.prepared.Load(); prepared != nil {
		return *prepared, nil
	}
	var oneAtATime sync.Mutex
	bounded := r.Rollup
	if bounded.Memory = run.Memory; run.filters != nil {
		bounded.Filter = run.filters[r.Input.Slot]
	}
	prepared, err := run.Store.Prepare(run.Context, &bounded, func(_ context.Context, e *tree.Expr, inputs []value.Value) ([]value.Value, error) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		return evaluateTerm(run, e, inputs, r.env)
	})
	if err == nil && run.filters == nil {
		r.prepared.Store(&prepared)
	}
	return prepared, err
}

// evaluateTerm counts its results only while it makes them. The store keeps just the different ones, and bounds those.
func evaluateTerm(run *Run, e *tree.Expr, inputs []value.Value, env *eval.Env) ([]value.Value, error) {
	defer func(before int64) { run.held = before }(run.held)
	rows := make(value.Table, len(inputs))
	for i := range inputs {
		rows[i] = inputs[i : i+1]
	}
	ofInput := e.Replace(func(part *tree.Expr) *tree.Expr {
		if part.Kind == tree.Column {
			return tree.NewColumn(rowRel, 0, part.Type)
		}
		return nil
	})
	values, err := newProgram(ofInput, env).column(run, rows)
	if IsDataError(err) {
		err = &TermError{err}
	}
	return values, err
}

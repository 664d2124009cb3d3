package execute

import (
	"errors"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/measure"
)

// state is a measure's state as rows carry it. A join may repeat it, so it is merged into fresh ones and never changed.
type state struct {
	measure.State
	fresh func() measure.State
}

// wrapStates wraps the store's states in a column, and makes states of the source's arrays of values.
func wrapStates(rows value.Table, column int, fresh func() measure.State) error {
	states := make([]state, len(rows))
	for i, row := range rows {
		cell := row[column]
		if cell.IsNull() {
			continue
		}
		stored, ok := cell.State().(measure.State)
		if !ok {
			stored = fresh()
			for _, v := range cell.Elements() {
				if v.IsNull() {
					continue
				}
				if err := stored.Add(v); err != nil {
					return err
				}
			}
		}
		states[i] = state{stored, fresh}
		row[column] = value.OfState(&states[i])
	}
	return nil
}

// states computes an expression whose values are states, none of which the source may be shown: a CASE, or
// catalog.RepeatedState.
func (p *program) states(run *Run, rows value.Table) ([]value.Value, error) {
	values, args := make([]value.Value, len(rows)), p.expr.Args
	switch {
	case p.expr.Kind == tree.Const:
		return values, nil
	case p.expr.Kind == tree.Call:
		return p.repeatedStates(run, rows)
	case len(args) == 1:
		return newProgram(args[0], p.env).column(run, rows)
	}
	truths, err := newProgram(args[0], p.env).column(run, rows)
	if err != nil {
		return nil, err
	}
	var chosen [2][]int // the rows that take the first branch, and the others
	for i, truth := range truths {
		branch := value.OfBool(!truth.IsTrue()).Int()
		chosen[branch] = append(chosen[branch], i)
	}
	for branch, e := range []*tree.Expr{args[1], p.expr.WithArgs(args[2:]...)} {
		results, err := newProgram(e, p.env).column(run, pick(rows, chosen[branch]))
		if err != nil {
			return nil, err
		}
		for i, result := range results {
			values[chosen[branch][i]] = result
		}
	}
	return values, nil
}

func (p *program) repeatedStates(run *Run, rows value.Table) ([]value.Value, error) {
	args := p.expr.Args
	inputs, err := columns(run, []*program{newProgram(args[0], p.env), newProgram(args[1], p.env)}, rows)
	if err != nil {
		return nil, err
	}
	fresh := func() measure.State {
		return measure.New(catalog.Measure{Kind: catalog.MeasureKind(args[2].Value.Text()), Args: args[:1]})
	}
	values := make([]value.Value, len(rows))
	for i, v := range inputs[0] {
		if v.IsNull() {
			continue
		}
		repeated, err := repeat(v, inputs[1][i].Int(), fresh)
		if err != nil {
			return nil, err
		}
		values[i] = value.OfState(&state{repeated, fresh})
	}
	return values, nil
}

// repeat makes the state of count rows with one value, by doubling.
func repeat(v value.Value, count int64, fresh func() measure.State) (measure.State, error) {
	whole := fresh()
	if count > 1 {
		half, err := repeat(v, count/2, fresh)
		if err == nil {
			err = errors.Join(whole.Merge(half), whole.Merge(half))
		}
		if err != nil {
			return nil, err
		}
	}
	if count%2 == 1 {
		return whole, whole.Add(v)
	}
	return whole, nil
}

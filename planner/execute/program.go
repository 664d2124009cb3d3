package execute

import (
	"errors"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// rowRel is the relation whose columns are the positions in a step's rows.
const rowRel tree.RelID = 1

// IsDataError reports whether err came from the values that an expression met.
func IsDataError(err error) bool { return sqlerr.Is(err, "22") || sqlerr.Is(err, "21") }

// program computes an expression for the rows of a table.
type program struct {
	expr *tree.Expr // its columns are of rowRel, and its parameters are the subqueries
	env  *eval.Env
	// inGo is nil if only the source can compute the expression, or if that has subqueries.
	inGo       eval.Func
	subqueries []subquery
}

// subquery is one that does not depend on the row, and so runs once.
type subquery struct {
	kind tree.Kind
	rows step
}

func newProgram(e *tree.Expr, env *eval.Env) *program {
	p := &program{expr: e, env: env}
	if e.Type.Is(value.State) {
		return p
	}
	if inGo, ok := eval.Compile(e, env); ok {
		p.inGo = inGo
	}
	return p
}

// scope finds an expression's position in a row. It gives -1 for one that has to be computed from its parts.
type scope func(e *tree.Expr) int

// program compiles e, or gives nil if it needs more than the row.
func (c *compiler) program(e *tree.Expr, in scope) *program {
	var subqueries []subquery
	possible := true
	var bind func(*tree.Expr) *tree.Expr
	bind = func(part *tree.Expr) *tree.Expr {
		if position := in(part); position >= 0 {
			return tree.NewColumn(rowRel, position, part.Type)
		}
		switch part.Kind {
		case tree.Column, tree.Aggregate, tree.Windowed, tree.Grouping, tree.ArrayOf:
			possible = false
			return part
		case tree.Scalar, tree.Exists, tree.AnyOf, tree.AllOf:
			rows, result := c.query(part.Query), &tree.Expr{Kind: tree.Param, Index: len(subqueries), Type: part.Type}
			subqueries = append(subqueries, subquery{part.Kind, rows})
			possible = possible && rows != nil && len(part.Args) <= 1
			if !possible || len(part.Args) == 0 {
				return result
			}
			result.Type, possible = part.Query.Targets[0].Expr.Type.Array()
			quantified := part.WithArgs(part.Args[0].Replace(bind), result)
			quantified.Kind, quantified.Query = map[tree.Kind]tree.Kind{tree.AnyOf: tree.Any, tree.AllOf: tree.All}[part.Kind], nil
			return quantified
		}
		possible = possible && !part.ReturnsSet && part.Volatility < tree.Volatile
		return nil
	}
	bound := e.Replace(bind)
	switch {
	case !possible || bound.Type.Is(value.Record):
		return nil
	case subqueries != nil:
		return &program{expr: bound, env: c.env, subqueries: subqueries}
	}
	return newProgram(bound, c.env)
}

// programs compiles each expression, and reports whether all could be.
func (c *compiler) programs(exprs []*tree.Expr, in scope) ([]*program, bool) {
	programs := make([]*program, len(exprs))
	for i, e := range exprs {
		if programs[i] = c.program(e, in); programs[i] == nil {
			return nil, false
		}
	}
	return programs, true
}

// resolve gives the program with its subqueries' results in their place.
func (p *program) resolve(run *Run) (*program, error) {
	if p.subqueries == nil {
		return p, nil
	}
	results := make([]value.Value, len(p.subqueries))
	for i, sub := range p.subqueries {
		rows, err := sub.rows(run)
		switch {
		case err != nil:
			return nil, err
		case sub.kind == tree.Exists:
			results[i] = value.OfBool(len(rows) > 0)
		case sub.kind != tree.Scalar:
			results[i] = value.OfArray(columnOf(rows, 0))
		case len(rows) > 1:
			return nil, sqlerr.New(pgerrcode.CardinalityViolation, "more than one row returned by a subquery used as an expression")
		case len(rows) == 1:
			results[i] = rows[0][0]
		}
	}
	return newProgram(tree.NewSelect(nil, p.expr).WithParams(results).Targets[0].Expr, p.env), nil
}

func columnOf(rows value.Table, index int) []value.Value {
	values := make([]value.Value, len(rows))
	for i, row := range rows {
		values[i] = row[index]
	}
	return values
}

// column computes the expression for each row.
func (p *program) column(run *Run, rows value.Table) ([]value.Value, error) {
	if len(rows) == 0 {
		return nil, nil
	}
	p, err := p.resolve(run)
	switch {
	case err != nil:
		return nil, err
	case p.expr.Kind == tree.Column:
		return columnOf(rows, p.expr.Index), nil
	case p.expr.Type.Is(value.State):
		return p.states(run, rows)
	case p.inGo == nil:
		return run.Memo.evaluate(run, p.expr, rows, p.env.Settings)
	}
	values := make([]value.Value, len(rows))
	var unsure []int
	for i, row := range rows {
		if values[i], err = p.inGo(row); err == nil {
			err = run.computed(&values[i])
		}
		if errors.Is(err, eval.ErrDelegate) {
			unsure = append(unsure, i)
		} else if err != nil {
			return nil, err
		}
	}
	if unsure == nil {
		return values, nil
	}
	answers, err := run.Memo.evaluate(run, p.expr, pick(rows, unsure), p.env.Settings)
	for i, answer := range answers {
		values[unsure[i]] = answer
	}
	return values, err
}

// columns computes each program for each row.
func columns(run *Run, programs []*program, rows value.Table) ([][]value.Value, error) {
	if err := run.afford(len(rows) * value.RowBytes(len(programs))); err != nil {
		return nil, err
	}
	results := make([][]value.Value, len(programs))
	for i, p := range programs {
		var err error
		if results[i], err = p.column(run, rows); err != nil {
			return nil, err
		}
	}
	return results, run.Context.Err()
}

func pick[T any](items []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, position := range positions {
		picked[i] = items[position]
	}
	return picked
}

// passing lists the rows for which all the conditions are true. SQL does not say in which order they are tested, so one
// that fails is tried again after the others have had their turn.
func passing(run *Run, conditions []*program, rows value.Table) ([]int, error) {
	kept := make([]int, len(rows))
	for i := range kept {
		kept[i] = i
	}
	for len(conditions) > 0 {
		var failed []*program
		var failure error
		for _, condition := range conditions {
			truths, err := condition.column(run, rows)
			if IsDataError(err) {
				failed, failure = append(failed, condition), errors.Join(failure, err)
				continue
			} else if err != nil {
				return nil, err
			}
			var positions []int
			for i, truth := range truths {
				if truth.IsTrue() {
					positions = append(positions, i)
				}
			}
			kept, rows = pick(kept, positions), pick(rows, positions)
		}
		if len(failed) == len(conditions) {
			return nil, sqlerr.From(failure)
		}
		conditions = failed
	}
	return kept, nil
}

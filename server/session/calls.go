package session

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// No engine can call a session function. One that only reads is answered before the query runs; one that acts, or that
// needs a row, is called on the query's result.

// answerFunctions puts constants in place of q's session functions, and lists them.
func (s *Session) answerFunctions(project *catalog.Project, q *tree.Query, args arguments) (_ *tree.Query, answers []value.Value, err error) {
	q = tree.BottomUp(tree.Mapper{Expr: func(e *tree.Expr) *tree.Expr {
		function := sessionFunctionOf(e)
		if function == nil || err != nil {
			return e
		}
		values, constant := s.constants(project, e.Args, args)
		if !constant {
			err = sqlerr.Unsupported("%s must have constant arguments, or be a whole item of the select list", e.Name)
			return e
		}
		var answer value.Value
		answer, err = function.call(invocation{s, project, values})
		answers = append(answers, answer)
		return tree.NewConst(answer, e.Type)
	}}).Query(q)
	return q, answers, err
}

// constants computes exprs, if Go can do that alone.
func (s *Session) constants(project *catalog.Project, exprs []*tree.Expr, args arguments) (values []value.Value, ok bool) {
	env := &eval.Env{Settings: s.settings.Options.Settings, Schema: project.Schema, Now: s.tx.start}
	fold := tree.BottomUp(tree.Mapper{Expr: func(e *tree.Expr) *tree.Expr { return eval.Fold(e, env) }})
	for _, e := range exprs {
		if e = fold.Expr(e.Replace(args.substitute)); e.Kind != tree.Const {
			return nil, false
		}
		values = append(values, e.Value)
	}
	return values, true
}

// rowCall is a session function that gives one column of a result, from further columns that hold its arguments.
type rowCall struct {
	function         *sessionFunction
	column, from, to int
}

func acts(e *tree.Expr) bool {
	function := sessionFunctionOf(e)
	return function != nil && function.acts
}

func readsRow(e *tree.Expr) bool { return e.Kind == tree.Column || e.Query != nil }

// splitRowCalls takes out of q's select list the session functions that cannot be answered in advance.
func splitRowCalls(q *tree.Query) (rest *tree.Query, calls []rowCall, err error) {
	acting := q.Contains(acts)
	rest = q
	for i, target := range q.Targets {
		function := sessionFunctionOf(target.Expr)
		if function == nil || q.Distinct || !acting && !target.Expr.Contains(readsRow) {
			continue
		}
		if rest == q {
			rest = new(*q)
			rest.Targets = slices.Clone(q.Targets)
		}
		from := len(rest.Targets)
		rest.Targets[i].Expr = tree.NewConst(value.Null, value.Text)
		rest.Targets = append(rest.Targets, tree.NewSelect(nil, target.Expr.Args...).Targets...)
		calls = append(calls, rowCall{function, i, from, len(rest.Targets)})
	}
	if acting && rest.Contains(acts) {
		return nil, nil, sqlerr.Unsupported("set_config, pg_cancel_backend and pg_terminate_backend must be whole items of the outermost select list")
	}
	return rest, calls, nil
}

// calledRows completes each row with its query's rowCalls.
type calledRows struct {
	value.Rows
	session *Session
	project *catalog.Project
	query   *boundQuery
}

func (c *calledRows) Next() ([]value.Value, error) {
	row, err := c.Rows.Next()
	if row == nil {
		return nil, err
	}
	completed := slices.Clone(row[:len(c.query.columns)])
	for _, call := range c.query.rowCalls {
		if completed[call.column], err = call.function.call(invocation{c.session, c.project, row[call.from:call.to]}); err != nil {
			return nil, err
		}
	}
	return completed, nil
}

// Package execute owns the running of plans. It reads roll-ups from the store and finishes the usual shapes of query in
// Go: filter, join, group, window, sort and limit. What it does not know, be that one function or the rest of the statement, it
// has the source compute over the rolled-up rows.
package execute

import (
	"context"
	"slices"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/realization"
	"github.com/cubist-db/cubist/storage"
)

// Run is one execution of a plan: what it may use, and what it has done.
type Run struct {
	Context context.Context
	Store   storage.Store
	Source  pushdown.Engine
	Memo    *Memo
	// Formats are those of the result's columns, as in pushdown.Statement.
	Formats []int16
	// Insist says that there is no other way to answer, so the plan does not decline for its cost.
	Insist bool
	// Memory bounds the bytes of the rows that it takes from the store and the source, and of those that it computes; 0 for no bound.
	Memory int64

	SourceCalls int
	// Reads has what each roll-up read, by its slot. It is only filled in if it is not nil.
	Reads []Read

	held    int64
	filters []*storage.Filter
	loans   []*value.Loan
	rest    value.Table // of a result that was computed in Go
}

// Read is the work of one roll-up.
type Read struct {
	Cells, Groups int64
	SQL           string
}

// Declined is the error of a plan that found, as it ran, that it should not or cannot answer.
type Declined struct{ Reason string }

func (d *Declined) Error() string { return d.Reason }

// TermError is the error of an expression that the store asked to have evaluated for all of an attribute's values, some
// of which may be in no cell that the query keeps.
type TermError struct{ error }

func (e *TermError) Unwrap() error { return e.error }

// Plan is a query that is ready to run, any number of times and concurrently.
type Plan struct {
	local   step
	remote  *remote
	filters []*storage.Filter // nil, or by slot what replaces those of the roll-ups
}

// step computes a table, which its caller may then change.
type step func(*Run) (value.Table, error)

type compiler struct {
	env     *eval.Env
	rollups []*rollup // by slot
	// fetches lets a plan in Go ask the source for the rows of a function in FROM.
	fetches bool
}

// Compile plans a query whose Input relations are the given realizations, by slot. It reports false if states would have
// to leave Cubist.
func Compile(q *tree.Query, inputs []*realization.Realization, env *eval.Env) (*Plan, bool) {
	c := &compiler{env: env}
	for _, input := range inputs {
		c.rollups = append(c.rollups, &rollup{Realization: input, env: env})
	}
	if local := c.query(q); local != nil {
		return &Plan{local: local}, true
	}
	if remote := c.remote(q); remote != nil {
		return &Plan{remote: remote}, true
	}
	// The states cannot go to the source, but a series that they are joined to can come here.
	c.fetches = true
	if local := c.query(q); local != nil {
		return &Plan{local: local}, true
	}
	remote := c.remote(q)
	return &Plan{remote: remote}, remote != nil
}

// Pushdown is the plan that leaves all of a query to the source.
func Pushdown(q *tree.Query, settings value.Settings) *Plan {
	return &Plan{remote: &remote{query: q, settings: settings}}
}

// WithFilters gives the same plan with another filter for each roll-up, by slot.
func (p Plan) WithFilters(filters []*storage.Filter) *Plan {
	p.filters = filters
	return &p
}

// IsLocal reports whether the plan finishes in Go.
func (p *Plan) IsLocal() bool { return p.local != nil }

// Run runs the plan. It has read all that it needs from the store by the time that it returns.
func (p *Plan) Run(run *Run) (value.Rows, error) {
	if run.filters, run.held = p.filters, 0; p.remote != nil {
		return p.remote.run(run)
	}
	var err error
	if run.rest, err = p.local(run); err != nil {
		return nil, err
	}
	return (*localRows)(run), nil
}

// RowsLeft counts the unread rows of a result that was computed in Go.
func (run *Run) RowsLeft() int { return len(run.rest) }

// localRows are the result of a run that finished in Go.
type localRows Run

func (r *localRows) Next() (row []value.Value, _ error) {
	if len(r.rest) > 0 {
		row, r.rest = r.rest[0], r.rest[1:]
	}
	return row, nil
}

func (r *localRows) Close() {
	for _, loan := range r.loans {
		loan.Return()
	}
	r.loans, r.rest = nil, nil
}

// ask reads a whole result from the source.
func (run *Run) ask(q *tree.Query, settings value.Settings, inputs ...value.Table) (value.Table, error) {
	run.SourceCalls++
	rows, err := run.Source.Run(run.Context, &pushdown.Statement{Query: q, Settings: settings, Inputs: inputs})
	if err != nil {
		return nil, err
	}
	return run.collect(rows)
}

// Constants has the source evaluate expressions that have no columns.
func (run *Run) Constants(exprs []*tree.Expr, settings value.Settings) ([]value.Value, error) {
	const maxTargets = 1000 // PostgreSQL takes 1,664
	var values []value.Value
	for chunk := range slices.Chunk(exprs, maxTargets) {
		table, err := run.ask(tree.NewSelect(nil, chunk...), settings)
		if err != nil {
			return nil, err
		}
		values = append(values, table[0]...)
	}
	return values, nil
}

package planner

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/planner/execute"
	"github.com/cubist-db/cubist/realization"
)

// The routes of a statement.
const (
	RouteCube     = "cube"     // it reads no table of the source
	RouteMixed    = "mixed"    // it reads cubes and tables
	RoutePushdown = "pushdown" // it reads no cube
	RouteNone     = "no table"
)

// plan is a way to answer one statement with given parameters and settings.
type plan struct {
	exec *execute.Plan
	*description
	// quick says that the last run was not worth caching, and spares the next one the result cache's lock.
	quick atomic.Bool
}

// description is what the instances of a generic plan share.
type description struct {
	inputs  []*realization.Realization
	reasons []realization.Reason
	// sourceReads counts the statements that read the source's tables.
	sourceReads int
	// landedReads counts those that read only a stream's uncubed events.
	landedReads int
	// late says that the plan was made with realization.Request.Late.
	late bool
	// exactErrors says that an error in a value is one that the source would raise too, whatever its own plan.
	exactErrors bool
	readsClock  bool

	// For the log.
	route, cubes, reason string
	hits                 []*atomic.Int64
}

func (e *execution) env() *eval.Env {
	return &eval.Env{Settings: e.request.Options.Settings, Schema: e.request.Project.Schema, Now: e.request.Now}
}

// build plans the request anew, without the values of any open parameters.
func (e *execution) build(open []bool) (*plan, error) {
	q := e.request.Query
	relations := q.Relations()
	project := e.version.around(relations)
	tables := slices.ContainsFunc(relations, isTable)
	switch {
	case tables && e.request.Options.NoCubes:
		return e.miss(realization.Reason{Cause: realization.Disabled, Message: "cubist.cubes is off"}), nil
	case tables && e.rehearsal == nil && realization.Owners(project, relations) == nil:
		return e.miss(realization.NoModelFor(relations)), nil
	case tables && q.Contains(looksAtStorage):
		return e.miss(realization.Reason{Cause: realization.Unsupported, Message: "the query asks how the source keeps a value"}), nil
	}

	env := e.env()
	w := &rewriter{
		template: realization.Request{Project: project, Env: env, Distrusted: e.distrusted, Late: e.late},
		env:      env, params: e.request.Params, open: open, run: &e.run, rehearsal: e.rehearsal,
	}
	rewritten, err := w.rewrite(q)
	switch {
	case err == nil || errors.Is(err, errMiss):
	case (e.mayPushDown() || !tables) && (execute.IsDataError(err) || sqlerr.Is(err, "0A")):
		w.reasons = append(w.reasons, realization.Reason{Cause: realization.Unsupported, Message: "a constant cannot be evaluated: " + err.Error()})
	default:
		return nil, err
	}
	p := e.hit(w, rewritten)
	if p == nil {
		p = e.miss(w.reasons...)
	}
	p.readsClock = q.Contains(func(e *tree.Expr) bool { return e.Volatility == tree.Clock })
	return p, nil
}

// looksAtStorage reports whether e sees more of a value than a cube keeps: its size on disk, or the domain of its column.
func looksAtStorage(e *tree.Expr) bool {
	return e.Kind == tree.Call && (e.Name == "pg_column_size" || e.Name == "pg_typeof" && e.Args[0].Kind == tree.Column)
}

// hit compiles a rewritten query, or gives nil if the source had better run the original.
func (e *execution) hit(w *rewriter, q *tree.Query) *plan {
	if w.err != nil || w.open != nil && leavesParams(q, w.inputs) {
		return nil
	}
	p := &plan{description: &description{inputs: w.inputs, late: e.late}}
	if readsTables(q) {
		if len(w.reasons) == 0 && !slices.ContainsFunc(w.inputs, func(r *realization.Realization) bool { return r.Remarks != nil }) {
			w.reasons = append(w.reasons, realization.Reason{Cause: realization.NoAggregate, Message: "the query reads a table's own rows, which no cube keeps"})
		}
		if len(w.inputs) == 0 || w.splitSets {
			return nil
		}
		p.sourceReads++
	}
	var compiled bool
	if p.exec, compiled = execute.Compile(q, w.inputs, w.env); !compiled {
		w.giveUp("only the source can compute the rest of the query, and it cannot merge a cube's distinct counts or percentiles")
		return nil
	}
	p.reasons = w.reasons
	for _, input := range w.inputs {
		p.reasons = append(p.reasons, input.Remarks...)
		if input.Landed {
			p.landedReads++
		} else if input.Live != nil {
			p.sourceReads++
		}
	}
	original := e.request.Query
	oneBlock := !slices.ContainsFunc(original.Relations(), func(r *tree.Relation) bool { return !isTable(r) }) &&
		!original.Contains(func(e *tree.Expr) bool { return e.Query != nil })
	p.exactErrors = oneBlock && !e.late && original.Limit == nil && p.sourceReads+p.landedReads == 0
	return e.described(p)
}

// miss is the plan that pushes the statement down as it came.
func (e *execution) miss(reasons ...realization.Reason) *plan {
	q := e.request.Query.WithParams(e.request.Params)
	p := &plan{exec: execute.Pushdown(q, e.request.Options.Settings), description: &description{reasons: reasons, exactErrors: true}}
	if readsTables(q) {
		p.sourceReads = 1
	}
	return e.described(p)
}

func (e *execution) described(p *plan) *plan {
	switch {
	case len(p.inputs) > 0 && p.sourceReads > 0:
		p.route = RouteMixed
	case len(p.inputs) > 0:
		p.route = RouteCube
	case p.sourceReads > 0:
		p.route = RoutePushdown
	default:
		p.route = RouteNone
	}
	var cubes, reasons []string
	for _, input := range p.inputs {
		cubes = appendNew(cubes, input.Owner.Name)
		for _, part := range input.Rollup.Parts {
			p.hits = appendNew(p.hits, e.project.hitCounter(input.Rollup.Cube.Name, part.Segment.Cuboids[part.Cuboid].Attributes))
		}
	}
	var distinct []realization.Reason
	for _, reason := range p.reasons {
		distinct, reasons = appendNew(distinct, reason), appendNew(reasons, reason.String())
	}
	p.reasons, p.cubes, p.reason = distinct, strings.Join(cubes, ", "), strings.Join(reasons, "; ")
	return p
}

func appendNew[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

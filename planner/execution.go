package planner

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner/execute"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/realization"
	"github.com/cubist-db/cubist/storage"
)

// execution is one statement on its way from a request to rows. It is the engine that its plan sends work to.
type execution struct {
	*Planner
	request *Request
	project *projectState
	version *versionState
	started time.Time
	run     execute.Run
	key     planKey
	plan    *plan
	// rehearsal is nil unless the plan is only made to be looked at.
	rehearsal *Rehearsal

	// What has been learned on the way, and makes another plan necessary.
	distrusted map[string]bool
	late       bool

	// snapshot is nil, the request's, or one that was opened for this statement.
	snapshot pushdown.Snapshot
	// What has been compared with snapshot: whole cubes, and segments by ID.
	verified  []*catalog.Cube
	confirmed []string
	cancels   []context.CancelFunc
	admitted  bool // it counts among the project's pushdowns
}

func (p *Planner) begin(ctx context.Context, request *Request) *execution {
	return p.beginIn(ctx, p.stateOf(request.Project.Name), request)
}

func (p *Planner) beginIn(ctx context.Context, project *projectState, request *Request) *execution {
	e := &execution{Planner: p, request: request, project: project, started: time.Now(), snapshot: request.Snapshot}
	e.version = e.project.at(request.Project)
	e.run = execute.Run{
		Context: ctx, Store: p.store, Source: e, Memo: e.version.memo, Formats: request.Formats, Insist: !e.mayPushDown(),
		Memory: p.Limits.Memory,
	}
	return e
}

// end logs the statement and frees what it holds.
func (e *execution) end(err error) {
	e.record(err)
	e.release()
}

func (e *execution) release() {
	if e.snapshot != nil && e.snapshot != e.request.Snapshot {
		e.snapshot.Close()
	}
	for _, cancel := range e.cancels {
		cancel()
	}
	if e.admitted {
		e.project.pushdowns.Add(-1)
	}
}

func (e *execution) mayPushDown() bool {
	return e.request.Project.Pushdown.Enabled && !e.request.Options.NoPushdown
}

// choose finds a plan that reads nothing staler than is allowed.
func (e *execution) choose() error {
	for {
		if err := e.findPlan(); err != nil {
			return err
		}
		if settled, err := e.checkFreshness(); settled || err != nil {
			return err
		}
	}
}

func (e *execution) findPlan() (err error) {
	e.key = keyOf(e.request)
	cached, found := e.version.kept(e.key)
	switch {
	case e.distrusted != nil:
		e.plan, err = e.build(nil)
	case found && (cached.late || !e.late):
		e.plan = cached
	case e.key.params != "" && !e.late && e.rehearsal == nil && !e.version.cameBefore(e.key):
		e.plan, err = e.planOnce()
	default:
		if e.plan, err = e.build(nil); err == nil && !e.plan.readsClock {
			e.version.keep(e.key, e.plan)
		}
	}
	return err
}

// answer runs plans until one gives rows, or an error that no other would avoid.
func (e *execution) answer() (value.Rows, error) {
	err := e.choose()
	for err == nil {
		var rows value.Rows
		if rows, err = e.runPlan(); err == nil {
			e.raiseFloors()
			e.warnOfAge()
			return rows, nil
		}
		err = e.recover(err)
	}
	return nil, err
}

func (e *execution) runPlan() (value.Rows, error) {
	if e.plan.sourceReads > 0 && !e.mayPushDown() {
		return nil, sqlerr.Unsupported("pushdown is off, and the query needs the source: %s", e.plan.reason)
	}
	if e.plan.sourceReads+e.plan.landedReads > 1 {
		if err := e.openSnapshot(); err != nil {
			return nil, err
		}
	}
	if e.run.Reads != nil {
		e.run.Reads = make([]execute.Read, len(e.plan.inputs))
	}
	if isPlain(e.plan) && e.plan.exec.IsLocal() && !e.request.Options.NoCache && e.distrusted == nil && e.run.Reads == nil {
		return e.runCached()
	}
	return e.plan.exec.Run(&e.run)
}

// recover changes the plan to one that does not fail as the last one did, or gives the error back.
func (e *execution) recover(err error) error {
	var damage *storage.DamageError
	var term *execute.TermError
	var declined *execute.Declined
	var unavailable *storage.UnavailableError
	switch {
	case errors.As(err, &damage) && !e.distrusted[damage.Segment]:
		e.freshness.Damaged(e.request.Project.Name, damage.Segment, damage.Cause)
		e.distrust(damage.Segment)
		return e.choose()
	case errors.As(err, &term) && !e.late:
		e.late = true
		return e.choose()
	case errors.Is(err, storage.ErrRunAgain):
		return nil
	case errors.As(err, &declined), errors.As(err, &unavailable):
	case execute.IsDataError(err) && !e.plan.exactErrors && (e.mayPushDown() || e.plan.route == RouteNone):
		// Whether the source gets as far as the faulty value depends on its own plan.
	default:
		return err
	}
	e.plan = e.miss(realization.Reason{Cause: realization.Unsupported, Message: err.Error()})
	return nil
}

func (e *execution) distrust(segmentID string) {
	if e.distrusted == nil {
		e.distrusted = map[string]bool{}
	}
	e.distrusted[segmentID] = true
}

// Run sends a statement to the source, within the limits.
func (e *execution) Run(ctx context.Context, statement *pushdown.Statement) (value.Rows, error) {
	ctx, err := e.admit(ctx)
	if err != nil {
		return nil, err
	}
	if e.snapshot != nil {
		return e.snapshot.Run(ctx, statement)
	}
	source, err := e.sources.For(e.request.Project)
	if err != nil {
		return nil, err
	}
	return source.Run(ctx, statement)
}

// openSnapshot fixes one view of the statement's tables, and of those of any cube that could answer it.
func (e *execution) openSnapshot() error {
	if e.snapshot != nil {
		return nil
	}
	relations := e.request.Query.Relations()
	for _, cube := range realization.Owners(e.request.Project, relations) {
		relations = append(relations, cube.Model.Fact)
		for _, join := range cube.Model.Joins {
			relations = append(relations, join.Relation)
		}
	}
	var tables []*tree.Table
	for _, r := range relations {
		if isTable(r) && !slices.ContainsFunc(tables, r.Table.Is) {
			tables = append(tables, r.Table)
		}
	}
	source, err := e.sources.For(e.request.Project)
	if err != nil {
		return err
	}
	ctx, err := e.admit(e.run.Context)
	if err != nil {
		return err
	}
	e.run.SourceCalls++
	snapshot, err := source.Snapshot(ctx, tables)
	if err == nil {
		e.snapshot = snapshot
	}
	return err
}

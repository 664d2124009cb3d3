package planner

import (
	"context"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/realization"
)

// Stage plans queries for a project that need not be in the catalog, and whose segments need not exist. It runs, caches and
// logs nothing; only a constant that Go cannot compute reaches the source.
type Stage struct {
	planner *Planner
	project *catalog.Project
	state   projectState
}

// Rehearsal is how a query would be answered.
type Rehearsal struct {
	Route string
	Reads []*realization.Realization
	// Missed are the aggregate blocks, as realization.Choose takes them, that a better cube could help.
	Missed  []*tree.Query
	Reasons []realization.Reason
}

// Stage makes a stage for a project.
func (p *Planner) Stage(project *catalog.Project) *Stage { return &Stage{planner: p, project: project} }

// Rehearse plans a request, whose own Project does not count.
func (s *Stage) Rehearse(ctx context.Context, request Request) (Rehearsal, error) {
	request.Project = s.project
	e := s.planner.beginIn(ctx, &s.state, &request)
	defer e.release()
	e.rehearsal = new(Rehearsal)
	p, err := e.build(nil)
	if err != nil {
		return Rehearsal{}, err
	}
	e.rehearsal.Route, e.rehearsal.Reads, e.rehearsal.Reasons = p.route, p.inputs, p.reasons
	return *e.rehearsal, nil
}

// noteBlock tells a rehearsal, if this is one, of a block that has been matched.
func (w *rewriter) noteBlock(block *tree.Query, answered bool) {
	if w.rehearsal == nil {
		return
	}
	avoidable := func(r realization.Reason) bool { return r.Cause != realization.RaggedRange }
	if !answered || slices.ContainsFunc(w.inputs[len(w.inputs)-1].Remarks, avoidable) {
		w.rehearsal.Missed = append(w.rehearsal.Missed, block)
	}
}

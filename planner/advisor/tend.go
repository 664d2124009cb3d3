package advisor

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
)

const keptDecisions = 100

// review is one look at what a project has learned.
type review struct {
	*study
	learned catalog.Learned // as it is to be
	news    []catalog.Decision
	// bytes are the sizes of the advisor's cubes that are complete, and faults the errors that the data of others raised.
	bytes  map[string]int64
	faults map[string]string
}

// tend reviews a project if it is time, and stores what comes of that.
func (s *student) tend(ctx context.Context, project *catalog.Project, term int64) error {
	if s.pace.term != term {
		s.pace = newPace(term)
	}
	if err := s.log.Load(s.store(), s.name); err != nil {
		return err
	}
	now, policy := time.Now(), project.Advisor
	s.log.Expire(s.pace.horizon(now, policy))
	r := &review{bytes: map[string]int64{}, faults: map[string]string{}}
	s.pace.account(now, r.observe(s.Advisor, project), policy.SourceLoad)
	if !s.turn.TryAcquire(1) {
		return nil
	}
	defer s.turn.Release(1)
	if now.Sub(s.readerAt) > sampleAge {
		s.reader = nil
	}
	current := situation{s.log.Revision(), project.Text, project.Schema, project.Learned, len(r.bytes), len(r.faults)}
	if policy.Mode != catalog.AdvisorAuto && !slices.ContainsFunc(project.Cubes, choosesCuboids) || !s.pace.due(now, current, policy) {
		return nil
	}
	err := s.guarded(func() error { return r.run(ctx, s, project) })
	if s.pace.done(now, time.Now(), err); errors.Is(err, catalog.ErrGone) {
		s.pace.notBefore = now
		return nil
	}
	return err
}

// observe looks at the advisor's cubes, and reports whether one is being built.
func (r *review) observe(a *Advisor, project *catalog.Project) (building bool) {
	for _, cube := range project.Cubes {
		if !cube.Learned {
			continue
		}
		switch status := a.Builder.Status(project.Name, cube); {
		case status.State == "ready":
			r.bytes[cube.Name] = status.Bytes
		case status.State == "failed" && pgerrcode.IsDataException(status.Job.ErrorCode) && status.Job.Ended.After(decidedAt(project, cube.Name)):
			r.faults[cube.Name] = status.Job.Error
		case status.State == "building":
			building = true
		}
	}
	return building
}

// decidedAt is when a cube was last changed.
func decidedAt(project *catalog.Project, cube string) (at time.Time) {
	for _, decision := range project.Learned.Decisions {
		if decision.Cube == cube {
			at = decision.At
		}
	}
	return at
}

// isWanted reports whether cubes are to serve a query: one that has been repeated, or that they serve already.
func (s *subject) isWanted() bool { return s.Count > 1 || s.now.level > s.byDeclared.level }

func (r *review) run(ctx context.Context, s *student, project *catalog.Project) (err error) {
	horizon := s.pace.horizon(time.Now(), project.Advisor)
	queries := slices.DeleteFunc(s.queries(project), func(q catalog.LoggedQuery) bool { return q.Last.Before(horizon) })
	if r.study, err = s.study(ctx, project, queries); err != nil {
		return err
	}
	var before catalog.Learned
	if project.Learned != nil {
		before = *project.Learned
	}
	r.learned = before
	r.tune()
	if project.Advisor.Mode == catalog.AdvisorAuto {
		if err := r.redesign(ctx); err != nil {
			return err
		}
	}
	decisions := slices.Concat(r.learned.Decisions, r.news)
	if r.learned.Decisions = decisions[max(0, len(decisions)-keptDecisions):]; r.news == nil && sameLearning(before, r.learned) {
		return nil
	}
	err = s.Catalog.Update(func(e *catalog.Edit) error {
		if latest := e.Projects[project.Name]; latest == nil || latest.Learned != project.Learned || latest.Text != project.Text || s.term() != s.pace.term {
			return catalog.ErrGone
		}
		return e.Learn(project.Name, &r.learned)
	})
	if err != nil {
		return err
	}
	for _, decision := range r.news {
		s.Log.Info().Str("project", project.Name).Str("cube", decision.Cube).Msgf("the advisor %s a cube: %s", decision.Action, decision.Reason)
	}
	return nil
}

func sameLearning(a, b catalog.Learned) bool {
	a.Decisions, b.Decisions = nil, nil
	return reflect.DeepEqual(a, b)
}

func (r *review) decide(cube, action, reason string) {
	r.news = append(r.news, catalog.Decision{At: time.Now(), Cube: cube, Action: action, Reason: reason})
}

package advisor

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/planner/advisor/design"
	"github.com/cubist-db/cubist/planner/advisor/workload"
	"github.com/cubist-db/cubist/realization"
)

// study is some queries, with how a project's cubes would answer them once they were all built.
type study struct {
	*student
	project  *catalog.Project
	declared []*catalog.Cube
	subjects []*subject
}

// subject is one query of a study.
type subject struct {
	catalog.LoggedQuery
	query *tree.Query // nil if it no longer binds
	// byDeclared is how the user's cubes alone answer it, and now how they do with the advisor's.
	byDeclared, now outcome
	guessed         bool
	// reason says why no cube is designed for it, and remark why none is for a part of it.
	reason, remark string
}

// outcome is a rehearsal, in short.
type outcome struct {
	planner.Rehearsal
	// level is 0 for a miss, 1 if cubes answer a part, and 2 for a hit.
	level int
}

func (o outcome) isHit() bool { return o.level == 2 }

func (o outcome) lastReason() string {
	if len(o.Reasons) == 0 {
		return "it needs the source"
	}
	return o.Reasons[len(o.Reasons)-1].Message
}

func (o outcome) reads(name string) bool {
	return slices.ContainsFunc(o.Reads, func(r *realization.Realization) bool { return r.Owner.Name == name })
}

// weight is the time that the query has cost the source, or would have.
func (s *subject) weight() float64 { return float64(s.Count) * max(s.meanSeconds(), 1e-3) }

func (s *subject) meanSeconds() float64 { return s.Seconds / float64(max(1, s.Misses)) }

func (s *student) study(ctx context.Context, project *catalog.Project, queries []catalog.LoggedQuery) (*study, error) {
	st := &study{student: s, project: project}
	st.declared = slices.DeleteFunc(slices.Clone(project.Cubes), func(c *catalog.Cube) bool { return c.Learned })
	for _, logged := range queries {
		one := &subject{LoggedQuery: logged}
		var err error
		if one.query, err = workload.Bind(project, logged.SQL); err != nil {
			one.query, one.reason = nil, err.Error()
		} else if project.Learned != nil && time.Since(project.Learned.Refused[one.Key].At) < refusalSpan {
			one.reason = project.Learned.Refused[one.Key].Reason
		}
		st.subjects = append(st.subjects, one)
	}
	byDeclared, err := st.rehearse(ctx, st.declared)
	now := byDeclared
	if err == nil && len(st.declared) < len(project.Cubes) {
		now, err = st.rehearse(ctx, project.Cubes)
	}
	if err != nil {
		return nil, err
	}
	for i, one := range st.subjects {
		one.byDeclared, one.now = byDeclared[i], now[i]
	}
	return st, nil
}

// rehearse gives the outcome of each subject, if a project had just some cubes.
func (st *study) rehearse(ctx context.Context, cubes []*catalog.Cube) ([]outcome, error) {
	stage, outcomes := st.Planner.Stage(design.Assume(st.project, cubes)), make([]outcome, len(st.subjects))
	for i, one := range st.subjects {
		if one.query == nil {
			continue
		}
		o := &outcomes[i]
		err := st.guarded(func() (err error) {
			o.Rehearsal, err = stage.Rehearse(ctx, planner.Request{Query: one.query, Options: planner.Options{Settings: one.settings()}, Now: time.Now()})
			return err
		})
		switch {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case sqlerr.Is(err, "08"):
			return nil, err
		case err != nil:
			one.reason = err.Error()
		case o.Route == planner.RouteCube || o.Route == planner.RouteNone:
			o.level = 2
		case o.Route == planner.RouteMixed:
			o.level = 1
		}
	}
	return outcomes, nil
}

func (s *subject) settings() value.Settings { return value.DefaultSettings(s.TimeZone) }

// design makes cubes for the wanted subjects that the user's cubes do not answer, and says why for each that it leaves out.
// It gives the outcomes with those cubes.
func (st *study) design(ctx context.Context, budget int64, wanted func(*subject) bool) ([]design.Cube, []outcome, error) {
	designer, asked, err := st.designerFor(ctx, budget, wanted)
	if err != nil {
		return nil, nil, err
	}
	for {
		designed := designer.Cubes()
		outcomes, err := st.outcomesWith(ctx, learnedCubes(designed))
		if err != nil {
			return nil, nil, err
		}
		// A cuboid for one of its blocks is of no use to a statement that goes to the source whole all the same.
		wasted := false
		for i, one := range st.subjects {
			switch query := asked[one]; {
			case query == nil || query.Withdrawn:
			case outcomes[i].level == 0:
				wasted, query.Withdrawn = wasted || query.Served > 0, true
				one.reason = cmp.Or(query.Declined, outcomes[i].lastReason())
			default:
				one.remark = query.Declined
			}
		}
		if !wasted {
			return slices.DeleteFunc(designed, func(cube design.Cube) bool {
				return !slices.ContainsFunc(outcomes, func(o outcome) bool { return o.reads(cube.Model.Name) })
			}), outcomes, nil
		}
	}
}

func (st *study) designerFor(ctx context.Context, budget int64, wanted func(*subject) bool) (*design.Designer, map[*subject]*design.Query, error) {
	subjects := slices.Clone(st.subjects)
	slices.SortStableFunc(subjects, func(a, b *subject) int { return cmp.Compare(b.weight(), a.weight()) })
	queries := map[*subject]*design.Query{}
	request := design.Request{Project: st.project, Budget: budget}
	for _, one := range subjects {
		switch {
		case one.reason != "" || one.byDeclared.isHit():
		case len(one.byDeclared.Missed) == 0:
			one.reason = one.byDeclared.lastReason()
		case !wanted(one):
			one.reason = "it was asked only once"
		default:
			queries[one] = &design.Query{
				Blocks: one.byDeclared.Missed, Env: &eval.Env{Settings: one.settings(), Schema: st.project.Schema, Now: time.Now()},
				Count: float64(one.Count), Seconds: one.meanSeconds(), Guessed: one.guessed,
				Fixed: !one.Varies && !one.query.Contains(func(e *tree.Expr) bool { return e.Volatility >= tree.Clock }),
			}
			request.Queries = append(request.Queries, queries[one])
		}
	}
	var err error
	if request.Reader, err = st.readerOf(st.project); err != nil {
		return nil, nil, err
	}
	if limit := st.project.Pushdown.Timeout; limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	designer, err := design.Study(ctx, request)
	for one, query := range queries {
		if one.Misses == 0 {
			one.Seconds = query.Seconds
		}
	}
	return designer, queries, err
}

// bound binds the text of a designed cube. One that is there already keeps what its builds have proved.
func (st *study) bound(text string) (*catalog.Cube, error) {
	cubes, err := bind.Cubes(st.project, text)
	if err != nil {
		return nil, err
	}
	if built := st.project.Find(cubes[0].Name, cubes[0].Signature); built != nil {
		cubes[0].Segments = built.Segments
	}
	return cubes[0], nil
}

func (st *study) outcomesWith(ctx context.Context, learned []catalog.LearnedCube) ([]outcome, error) {
	cubes := slices.Clone(st.declared)
	for _, own := range learned {
		cube, err := st.bound(own.Text)
		if err != nil {
			return nil, fmt.Errorf("cube %s: %w", own.Name, err)
		}
		cubes = append(cubes, cube)
	}
	return st.rehearse(ctx, cubes)
}

func learnedCubes(designed []design.Cube) (cubes []catalog.LearnedCube) {
	for _, cube := range designed {
		cubes = append(cubes, catalog.LearnedCube{Name: cube.Model.Name, Fact: cube.Fact.String(), Text: write(cube.Model), Bytes: cube.Bytes})
	}
	return cubes
}

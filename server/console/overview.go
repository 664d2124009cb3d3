package console

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/console/drawing"
)

const (
	listedOnOverview = 6
	plottedQueries   = 250
)

type overview struct {
	admin.Project
	Tables int
	traffic
	Bytes, SourceRows int64
	// Verified is that of the cube in use that was verified longest ago.
	Verified  time.Time
	Running   []admin.Job
	Attention []concern
	Largest   []admin.Cube
}

// concern is something that needs attention.
type concern struct{ State, Subject, Text, Link string }

func (q *request) overviewPage() error {
	summary, err := q.Summary(q.project())
	if err != nil {
		return err
	}
	project, err := q.Project(access.View, q.project())
	if err != nil {
		return err
	}
	queries, err := q.Queries(q.project())
	if err != nil {
		return err
	}
	view := overview{Project: summary, Tables: len(project.Schema.Tables), traffic: trafficOf(queries), Attention: q.concerns(summary)}
	for _, cube := range summary.Cubes {
		view.Bytes, view.SourceRows = view.Bytes+cube.Bytes, view.SourceRows+cube.SourceRows
		if at := cube.VerifiedAt; cube.State != "disabled" && !at.IsZero() && (view.Verified.IsZero() || at.Before(view.Verified)) {
			view.Verified = at
		}
	}
	view.Largest = first(slices.SortedStableFunc(slices.Values(summary.Cubes), func(a, b admin.Cube) int { return cmp.Compare(b.Bytes, a.Bytes) }), listedOnOverview)
	if q.Allows(access.ViewJobs, q.project()) {
		jobs, err := q.Jobs(admin.JobFilter{Project: q.project()})
		if err != nil {
			return err
		}
		inState := func(state catalog.JobState) []*catalog.Job {
			return slices.DeleteFunc(slices.Clone(jobs), func(job *catalog.Job) bool { return job.State != state })
		}
		view.Running = q.DescribeJobs(first(append(inState(catalog.JobRunning), inState(catalog.JobPending)...), listedOnOverview))
	}
	return q.show("overview", "Overview", view)
}

func first[Item any](items []Item, most int) []Item { return items[:min(most, len(items))] }

// troubles are the states of a cube that need attention, the worst first.
var troubles = []concern{
	{State: "broken", Text: "It no longer fits its source."},
	{State: "failed", Text: "Its last job failed."},
	{State: "paused", Text: "Its job is paused, so it is not kept up to date."},
	{State: "stale", Text: "Some ranges have changed, and are read from the source."},
	{State: "empty", Text: "It has not been built."},
}

func (q *request) concerns(project admin.Project) (all []concern) {
	if project.SourceDown {
		all = append(all, concern{"down", "The source", "It cannot be reached. Only what cubes cover is answered.", q.at("tables")})
	}
	for _, stream := range project.Streams {
		if stream.Error != "" {
			all = append(all, concern{stream.State, "Stream " + stream.Name, stream.Error, "#streams"})
		}
	}
	for _, trouble := range troubles {
		for _, cube := range project.Cubes {
			if cube.State != trouble.State {
				continue
			}
			link := q.at("cubes", cube.Name)
			if cube.Job != 0 && q.Allows(access.ViewJobs, project.Name) {
				link = q.at("jobs", strconv.FormatInt(cube.Job, 10))
			}
			all = append(all, concern{cube.State, cube.Name, cmp.Or(cube.Error, trouble.Text), link})
		}
	}
	return all
}

// traffic sums up the recent queries that succeeded.
type traffic struct {
	Queries, Hits int
	HitRate       float64
	Routes        []latency
	// Saved is the seconds that hits would have taken more at the median of the pushed down queries, if there were any.
	Saved  float64
	Plot   drawing.Plot
	Misses []miss
}

// latency is that of one route, in milliseconds.
type latency struct {
	Route        string
	Queries      int
	Median, Slow float64
}

// miss is a reason for which queries went to the source, with the latest of them.
type miss struct {
	Reason, Text string
	Latest       int64
	Queries      int
	Milliseconds float64
}

func trafficOf(newestFirst []admin.Query) (t traffic) {
	times := map[string][]float64{}
	misses := map[string]miss{}
	var dots []drawing.Timing
	for _, query := range slices.Backward(newestFirst) {
		if query.Error != "" {
			continue
		}
		t.Queries, times[query.Route] = t.Queries+1, append(times[query.Route], query.Milliseconds)
		dots = append(dots, drawing.Timing{Class: query.Route, Seconds: query.Milliseconds / 1000})
		if known := misses[query.Reason]; query.Route == planner.RoutePushdown {
			misses[query.Reason] = miss{query.Reason, query.Text, query.ID, known.Queries + 1, known.Milliseconds + query.Milliseconds}
		}
	}
	for _, route := range []string{planner.RouteCube, planner.RouteMixed, planner.RoutePushdown} {
		all := times[route]
		if len(all) == 0 {
			continue
		}
		slices.Sort(all)
		median := all[(len(all)-1)/2]
		t.Routes = append(t.Routes, latency{route, len(all), median, all[(95*len(all)-1)/100]})
		if route == planner.RoutePushdown {
			for _, hit := range times[planner.RouteCube] {
				t.Saved += max(0, median-hit) / 1000
			}
		}
	}
	t.Hits = len(times[planner.RouteCube])
	t.HitRate = float64(t.Hits) / float64(max(1, t.Queries))
	t.Plot = drawing.Latencies(dots[max(0, len(dots)-plottedQueries):])
	for _, one := range misses {
		t.Misses = append(t.Misses, one)
	}
	slices.SortFunc(t.Misses, func(a, b miss) int {
		return cmp.Or(cmp.Compare(b.Milliseconds, a.Milliseconds), cmp.Compare(b.Latest, a.Latest))
	})
	t.Misses = first(t.Misses, listedOnOverview)
	return t
}

package monitor

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/cubist-db/cubist/planner"
)

// queryObserver counts and logs one project's queries. It holds its series, so that a hit looks none up.
type queryObserver struct {
	*Monitor
	project               string
	cube, mixed, pushdown prometheus.Observer
}

// Observer is to be told of a project's queries.
func (m *Monitor) Observer(project string) planner.Observer {
	known, found := m.projects.Load(project)
	if !found {
		series := func(route string) prometheus.Observer { return m.latency.WithLabelValues(project, route) }
		known, _ = m.projects.LoadOrStore(project, &queryObserver{m, project, series(planner.RouteCube), series(planner.RouteMixed), series(planner.RoutePushdown)})
	}
	return known.(*queryObserver)
}

func (o *queryObserver) Ran(r planner.Record) {
	switch {
	case r.Code != "":
		o.failures.WithLabelValues(o.project, r.Code[:min(len(r.Code), 2)]).Inc()
	case r.Route == planner.RouteCube:
		o.cube.Observe(r.Elapsed.Seconds())
	case r.Route == planner.RouteMixed:
		o.mixed.Observe(r.Elapsed.Seconds())
	default:
		o.pushdown.Observe(r.Elapsed.Seconds())
	}
	log := &o.service.Log
	if slow := o.options.SlowQuery; slow > 0 && r.Elapsed >= slow {
		o.log(log.Warn().Str("log", "slow"), &r, "slow query")
	} else if log.GetLevel() <= zerolog.DebugLevel {
		o.log(log.Debug(), &r, "query")
	}
}

func (o *queryObserver) log(entry *zerolog.Event, r *planner.Record, message string) {
	entry.Int64("query", r.ID).Str("project", o.project).Str("user", r.User).Str("route", r.Route).Float64("milliseconds", float64(r.Elapsed.Microseconds())/1000)
	for _, field := range [][2]string{{"cube", r.Cube}, {"reason", r.Reason}, {"code", r.Code}, {"error", r.Error}} {
		if field[1] != "" {
			entry.Str(field[0], field[1])
		}
	}
	entry.Str("sql", r.Text).Msg(message)
}

// Package monitor owns what an operator sees of a running server: metrics, the log of slow queries, and the bundle that
// `cubist diagnose` writes.
package monitor

import (
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	dto "github.com/prometheus/client_model/go"

	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
)

// Options configure a Monitor.
type Options struct {
	// SlowQuery is the time from which a query is logged as a warning; 0 for never.
	SlowQuery time.Duration
	// Settings are the server's, without secrets, and Tail is the end of its log.
	Settings map[string]string
	Tail     *Tail
	Sessions func() int
}

// Monitor watches a server. Its methods may be called concurrently.
type Monitor struct {
	service  *admin.Service
	options  Options
	registry *prometheus.Registry
	latency  *prometheus.HistogramVec
	failures *prometheus.CounterVec
	projects sync.Map // name to *queryObserver
}

// New makes a Monitor.
func New(service *admin.Service, options Options) *Monitor {
	m := &Monitor{
		service: service, options: options, registry: prometheus.NewRegistry(),
		latency: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "cubist_query_duration_seconds", Help: "The time of queries that were answered, by route: cube, mixed or pushdown.",
			Buckets: []float64{.00005, .0001, .00025, .0005, .001, .0025, .005, .01, .025, .1, .25, 1, 2.5, 10, 60, 300},
		}, []string{"project", "route"}),
		failures: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "cubist_query_failures_total", Help: "Queries that failed as they ran, by the class of their SQLSTATE.",
		}, []string{"project", "class"}),
	}
	m.registry.MustRegister(
		m.latency, m.failures, state{service}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "cubist_sessions", Help: "Open sessions."}, func() float64 { return float64(options.Sessions()) }),
		prometheus.NewCounterFunc(prometheus.CounterOpts{Name: "cubist_login_failures_total", Help: "Logins that were refused."},
			func() float64 { return float64(service.Access.FailedLogins()) }),
		prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: "cubist_build_info", Help: "Always 1.", ConstLabels: prometheus.Labels{"version": service.Release}},
			func() float64 { return 1 }),
	)
	return m
}

// Metrics serves the server's own series, and those of each project that the caller may view.
func (m *Monitor) Metrics(s admin.Caller) http.Handler {
	hidden := func(label *dto.LabelPair) bool {
		return label.GetName() == "project" && !s.Allows(access.View, label.GetValue())
	}
	return promhttp.HandlerFor(prometheus.GathererFunc(func() ([]*dto.MetricFamily, error) {
		families, err := m.registry.Gather()
		for _, family := range families {
			family.Metric = slices.DeleteFunc(family.Metric, func(series *dto.Metric) bool { return slices.ContainsFunc(series.Label, hidden) })
		}
		return slices.DeleteFunc(families, func(family *dto.MetricFamily) bool { return len(family.Metric) == 0 }), err
	}), promhttp.HandlerOpts{})
}

package monitor

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
)

func gauge(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc(name, help, append([]string{"project"}, labels...), nil)
}

var (
	sourceUp       = gauge("cubist_source_up", "1 unless the source could not be reached at the last look.")
	cubeState      = gauge("cubist_cube_state", "1 for the state that a cube is in.", "cube", "state")
	cubeAge        = gauge("cubist_cube_staleness_seconds", "The time since the range verified longest ago was verified.", "cube", "refresh")
	cubeBytes      = gauge("cubist_cube_bytes", "The size of a cube's files.", "cube")
	cubeSegments   = gauge("cubist_cube_segments", "A cube's segments.", "cube")
	cubeSourceRows = gauge("cubist_cube_source_rows", "The rows of the source that a cube stands for.", "cube")
	streamUp       = gauge("cubist_stream_up", "1 unless a stream is stopped, or is retrying after a failure.", "stream")
	streamLag      = gauge("cubist_stream_lag_offsets", "The committed offsets of a stream's topic that have yet to land.", "stream")
	streamBytes    = gauge("cubist_stream_bytes", "The size of a stream's landed events.", "stream")
	streamEvents   = gauge("cubist_stream_events_total", "The events of a stream that have landed.", "stream")
	streamRejects  = gauge("cubist_stream_rejects_total", "The records of a stream that could not be read.", "stream")
	keptJobs       = gauge("cubist_jobs", "The jobs in each state, of those that are kept.", "state")
	oldestJob      = gauge("cubist_job_running_seconds", "The time of the job that has been running longest.")
)

// state reads the projects at each scrape, so that no series outlives its cube.
type state struct{ service *admin.Service }

func (state) Describe(chan<- *prometheus.Desc) {}

func (c state) Collect(out chan<- prometheus.Metric) {
	server := c.service.As(access.System)
	for _, project := range server.Projects() {
		put := func(series *prometheus.Desc, value float64, labels ...string) {
			out <- prometheus.MustNewConstMetric(series, prometheus.GaugeValue, value, append([]string{project.Name}, labels...)...)
		}
		put(sourceUp, map[bool]float64{false: 1}[project.SourceDown])
		for _, cube := range project.Cubes {
			put(cubeState, 1, cube.Name, cube.State)
			put(cubeBytes, float64(cube.Bytes), cube.Name)
			put(cubeSegments, float64(cube.Segments), cube.Name)
			put(cubeSourceRows, float64(cube.SourceRows), cube.Name)
			if cube.AgeSeconds != nil && cube.State != "disabled" {
				put(cubeAge, *cube.AgeSeconds, cube.Name, cube.Refresh)
			}
		}
		for _, stream := range project.Streams {
			put(streamUp, map[bool]float64{true: 1}[stream.Error == ""], stream.Name)
			put(streamLag, float64(stream.Lag), stream.Name)
			put(streamBytes, float64(stream.Bytes), stream.Name)
			out <- prometheus.MustNewConstMetric(streamEvents, prometheus.CounterValue, float64(stream.Events), project.Name, stream.Name)
			out <- prometheus.MustNewConstMetric(streamRejects, prometheus.CounterValue, float64(stream.Rejects), project.Name, stream.Name)
		}
		jobs, _ := server.Jobs(admin.JobFilter{Project: project.Name}) // a project that has just been dropped has none
		counts, longest := map[catalog.JobState]float64{}, 0.0
		for _, job := range jobs {
			if counts[job.State]++; job.State == catalog.JobRunning {
				longest = max(longest, time.Since(job.Started).Seconds())
			}
		}
		for _, jobState := range catalog.JobStates {
			put(keptJobs, counts[jobState], string(jobState))
		}
		put(oldestJob, longest)
	}
}

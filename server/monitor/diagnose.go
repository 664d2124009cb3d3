package monitor

import (
	"archive/zip"
	"encoding/json"
	"errors"
	"io"
	"runtime"
	"runtime/pprof"
	"strings"
	"time"

	pg_query "github.com/pganalyze/pg_query_go/v6"
	"github.com/prometheus/common/expfmt"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
)

// bundle is a zip file being written. It keeps the first error.
type bundle struct {
	*zip.Writer
	err error
}

func (b *bundle) add(name string, write func(io.Writer) error) {
	if b.err != nil {
		return
	}
	var file io.Writer
	if file, b.err = b.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Deflate, Modified: time.Now()}); b.err == nil {
		b.err = write(file)
	}
}

func (b *bundle) addJSON(name string, content any, err error) {
	b.add(name, func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		return errors.Join(err, encoder.Encode(content))
	})
}

// Diagnose writes a zip file for someone who helps with a fault. It leaves out whatever may hold a secret or a value
// from a row: the texts of errors, the literals of queries, and the ranges of segments and jobs.
func (m *Monitor) Diagnose(s admin.Caller, to io.Writer) error {
	return s.Change(access.Operate, access.Event{Action: "diagnose"}, func() error {
		b := &bundle{Writer: zip.NewWriter(to)}
		b.addJSON("server.json", map[string]any{
			"version": s.Release, "go": runtime.Version(), "platform": runtime.GOOS + "/" + runtime.GOARCH, "cores": runtime.GOMAXPROCS(0),
			"at": time.Now(), "settings": m.options.Settings, "catalog_version": s.Catalog.Current().Number,
		}, nil)
		b.addJSON("log.json", m.options.Tail.harmless(), nil)
		runtime.GC() // the heap's figures and profile are then of what is in use now
		b.add("metrics.txt", m.writeMetrics)
		b.add("goroutines.txt", func(w io.Writer) error { return pprof.Lookup("goroutine").WriteTo(w, 1) })
		b.add("heap.pprof", pprof.WriteHeapProfile)
		for _, project := range s.Projects() {
			b.addProject(s, project)
		}
		if b.err != nil {
			return b.err
		}
		return b.Close()
	})
}

func (m *Monitor) writeMetrics(w io.Writer) error {
	families, err := m.registry.Gather()
	for _, family := range families {
		_, failure := expfmt.MetricFamilyToText(w, family)
		err = errors.Join(err, failure)
	}
	return err
}

func (b *bundle) addProject(s admin.Caller, project admin.Project) {
	folder := "projects/" + project.Name + "/"
	text, err := s.Export(project.Name)
	b.add(folder+"project.yaml", func(w io.Writer) error {
		_, failure := io.WriteString(w, text)
		return errors.Join(err, failure)
	})
	tables, err := s.Tables(project.Name)
	b.addJSON(folder+"tables.json", tables, err)
	for i, cube := range project.Cubes {
		project.Cubes[i].Error = ""
		cuboids, err := s.Cuboids(project.Name, cube.Name)
		b.addJSON(folder+"cuboids/"+cube.Name+".json", cuboids, err)
		segments, err := s.Segments(project.Name, cube.Name)
		for i := range segments {
			segments[i].From, segments[i].To = "", ""
		}
		b.addJSON(folder+"segments/"+cube.Name+".json", segments, err)
	}
	for i := range project.Streams {
		project.Streams[i].Error = ""
	}
	b.addJSON(folder+"status.json", project, nil)

	var jobs []catalog.Job
	for _, job := range s.Builder.Jobs(project.Name) {
		jobs = append(jobs, catalog.Job{
			ID: job.ID, Cube: job.Cube, Kind: job.Kind, State: job.State, Progress: job.Progress, Rows: job.Rows, Attempts: job.Attempts,
			ErrorCode: job.ErrorCode, Created: job.Created, Started: job.Started, Ended: job.Ended,
		})
	}
	b.addJSON(folder+"jobs.json", jobs, nil)
	var queries []admin.Query
	for _, r := range s.Planner.Recent(project.Name) {
		queries = append(queries, admin.Query{
			ID: r.ID, At: r.At, Text: withoutLiterals(r.Text), Route: r.Route, Cube: r.Cube, Error: r.Code,
			Milliseconds: float64(r.Elapsed.Microseconds()) / 1000, SourceCalls: int64(r.SourceCalls),
		})
	}
	b.addJSON(folder+"queries.json", queries, nil)
}

// withoutLiterals puts ? for each constant, and drops comments. It gives nothing for text that was cut within a token.
func withoutLiterals(sql string) string {
	scan, err := pg_query.Scan(sql)
	if err != nil {
		return ""
	}
	var words []string
	for _, token := range scan.Tokens {
		switch token.Token {
		case pg_query.Token_SQL_COMMENT, pg_query.Token_C_COMMENT:
		case pg_query.Token_SCONST, pg_query.Token_USCONST, pg_query.Token_BCONST, pg_query.Token_XCONST, pg_query.Token_ICONST, pg_query.Token_FCONST:
			words = append(words, "?")
		default:
			words = append(words, sql[token.Start:max(token.Start, token.End)])
		}
	}
	return strings.Join(words, " ")
}

// Package lifecycle tests that cubes stay right while their source changes, and while Cubist is redefined, damaged and killed.
package lifecycle

import (
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

//go:embed shop.sql
var shop string

const (
	header   = "project: shop\nsource: ${SOURCE_URL}\n"
	often    = "CUBIST_WATCH_INTERVAL=100ms"
	never    = "CUBIST_WATCH_INTERVAL=1h"
	onlyCube = "cubist.pushdown=off"
	verified = "cubist.max_staleness=0"
)

const byCity = "SELECT city, count(*), sum(amount), count(DISTINCT customer) FROM sales JOIN store ON store.id = store_id GROUP BY 1"

// serveCities serves one cube that answers byCity, with some more of a cube's keys.
func serveCities(t *testing.T, source, keys string, env ...string) *harness.Server {
	return harness.Serve(t, harness.Config{Source: source, Env: append([]string{often}, env...), Project: header + `
models:
  - name: sales
    from: sales JOIN store ON store.id = sales.store_id
    partition: sales.day
    cubes:
      - {name: c, dimensions: [sales.day, store.city], measures: [sum(amount), count(DISTINCT customer)], ` + keys + "}\n"})
}

func lastJobs(s *harness.Server) [][]string {
	if s == nil {
		return nil
	}
	return harness.Ask(s.URL, "SELECT id, cube, state, step, error FROM cubist.jobs ORDER BY id DESC LIMIT 3").Rows
}

// patience is how long a test waits for what must happen. Only a failure takes that long.
const patience = 2 * time.Minute

// call sends a statement, and gives a way to wait for its answer.
func call(s *harness.Server, sql string) (answer func() harness.Answer) {
	answered := make(chan harness.Answer, 1)
	go func() { answered <- harness.Ask(s.URL, sql) }()
	return func() harness.Answer { return <-answered }
}

// soon repeats a check until it finds nothing wrong.
func soon(check func() error) error {
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		if err := check(); err == nil || time.Now().After(deadline) {
			return err
		}
	}
}

// agree compares a query's answer from Cubist, under some settings, with the source's.
func agree(s *harness.Server, source, sql string, settings ...string) error {
	if difference := harness.Difference(harness.Ask(s.URL, sql, settings...), harness.Ask(source, sql), false); difference != "" {
		return fmt.Errorf("%s\nin: %s", difference, sql)
	}
	return nil
}

func apply(s *harness.Server, project string) error {
	if err := os.WriteFile(s.ProjectFile, []byte(project), 0o600); err != nil {
		return err
	}
	if output, err := s.CLI("apply", "--yes", s.ProjectFile); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

func segmentFiles(s *harness.Server) []string {
	files, _ := filepath.Glob(filepath.Join(s.Data, "*", "segments", "*"))
	return files
}

// tidy checks that the store has one file for each segment with rows, and one for each of so many snapshots.
func tidy(s *harness.Server, snapshots int) error {
	if files, segments := segmentFiles(s), s.Query("SELECT id FROM cubist.segments WHERE source_rows > 0"); len(files) != len(segments)+snapshots {
		return fmt.Errorf("the segments %v and %d snapshots have the files %v", segments, snapshots, files)
	}
	return nil
}

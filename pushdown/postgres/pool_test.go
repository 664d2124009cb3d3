package postgres

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

func TestBuildsLeaveAConnectionToQueries(t *testing.T) {
	f := newFixture(t, 2, "")
	f.snapshot(pushdown.InBackground(t.Context()))
	brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	_, err := f.Snapshot(pushdown.InBackground(brief), nil)
	if wantCode(t, err, "57014"); !errors.Is(err, pushdown.ErrBusy) {
		t.Errorf("%v does not say that the source was never asked", err)
	}
	if got := f.text(f, "SELECT 1") + f.text(f.snapshot(t.Context()), "SELECT 2"); got != "12" {
		t.Errorf("got %s", got)
	}
}

func TestAQueryEvictsABuildFromTheOnlyConnection(t *testing.T) {
	f := newFixture(t, 1, "CREATE VIEW slow AS SELECT pg_sleep(600)::text")
	f.pool.patience = 10 * time.Millisecond
	idle := f.snapshot(pushdown.InBackground(t.Context()))
	f.text(f, "SELECT 1")
	_, err := collect(t.Context(), idle, f.bind("SELECT 1"))
	wantCode(t, err, "40001")

	busy, slow, result := f.snapshot(pushdown.InBackground(t.Context())), f.bind("SELECT * FROM slow"), make(chan error)
	go func() {
		_, err := collect(t.Context(), busy, slow)
		result <- err
	}()
	await(t, f.admin, active)
	f.text(f, "SELECT 1")
	wantCode(t, <-result, "40001")
	if f.pool.patience != 40*time.Millisecond {
		t.Errorf("after two evictions a build gets %v", f.pool.patience)
	}
}

func TestASmallResultHoldsNoConnection(t *testing.T) {
	f := newFixture(t, 1, "")
	rows, err := f.Run(t.Context(), f.bind("SELECT generate_series(1, 100)"))
	must(t, err)
	f.text(f, "SELECT 1")
	if table, err := value.Collect(rows); err != nil || len(table) != 100 {
		t.Errorf("got %d rows and %v", len(table), err)
	}
}

func TestMixedWorkKeepsToTheLimit(t *testing.T) {
	admin := pgtest.Database(t, "CREATE TABLE t AS SELECT generate_series(1, 210000) i; ANALYZE t")
	for _, limit := range []int{3, 2, 1} {
		f := openFixture(t, admin, admin, limit)
		f.pool.patience = time.Hour
		scan, query := f.bind("SELECT i FROM t"), f.bind("SELECT i FROM t LIMIT 1")
		var group errgroup.Group
		for range 2 {
			group.Go(func() error {
				build, err := f.Snapshot(pushdown.InBackground(t.Context()), f.schema.Tables)
				if err != nil {
					return err
				}
				defer build.Close()
				return build.Scan(t.Context(), scan, 4, func(int, *value.Batch) error { return nil })
			})
		}
		for range 20 {
			group.Go(func() error {
				_, err := collect(t.Context(), f, query)
				return err
			})
		}
		must(t, group.Wait())
		await(t, admin, fmt.Sprintf("count(*) BETWEEN 1 AND %d FROM %s", limit, sessions))
		f.Close()
		await(t, admin, "count(*) = 0 FROM "+sessions)
	}
}

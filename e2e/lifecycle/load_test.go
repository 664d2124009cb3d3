package lifecycle

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func number(t *testing.T, url, sql string, settings ...string) int {
	t.Helper()
	n, err := strconv.Atoi(harness.Query(t, url, sql, settings...)[0][0])
	harness.Must(t, err)
	return n
}

// keepWriting runs a statement again and again until stop is called.
func keepWriting(t *testing.T, source, sql string) (stop func()) {
	conn := pgtest.Connect(t, source)
	ctx, cancel := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			if _, err := conn.Exec(context.Background(), sql); err != nil {
				t.Error(err)
				return
			}
		}
	})
	return func() {
		cancel()
		writer.Wait()
	}
}

// These tests have servers of their own, as a write to any database of a server makes Cubist look.
func TestWritesAtTheSource(t *testing.T) {
	t.Parallel()
	primary, standby := startStandby(t, shop+"CREATE INDEX ON sales (day); CREATE SEQUENCE keys START 100; CREATE TABLE other (n integer)", "-1")
	for _, c := range []struct{ name, source string }{{"primary", primary}, {"standby", standby}} {
		t.Run(c.name, func(t *testing.T) {
			network := newRelay(t, c.source)
			s := serveCities(t, network.URL, "")
			harness.Must(t, soon(func() error { return agree(s, primary, byCity, onlyCube) }))
			checkIdle(t, s, network)
			checkOtherWrites(t, s, primary)
			checkConstantInserts(t, s, primary, c.source)
		})
	}
}

const (
	jobCount = "SELECT count(*) FROM cubist.jobs"
	// Every range has been verified since this moment.
	verifiedSince = "SELECT bool_and(verified_at > '%s') FROM cubist.segments"
)

func awaitVerification(t *testing.T, s *harness.Server, rounds int) {
	for range rounds {
		sql := fmt.Sprintf(verifiedSince, time.Now().Format(time.RFC3339Nano))
		harness.Must(t, soon(func() error { return shows(harness.Ask(s.URL, sql), "t") }))
	}
}

// checkIdle shows that cubes are verified without a look at any row. PostgreSQL's own upkeep may get in the way once.
func checkIdle(t *testing.T, s *harness.Server, network *relay) {
	harness.Must(t, soon(func() error {
		before := network.snapshots.Load()
		if awaitVerification(t, s, 5); network.snapshots.Load() != before {
			return fmt.Errorf("an idle source was read %d times", network.snapshots.Load()-before)
		}
		return nil
	}))
}

func checkOtherWrites(t *testing.T, s *harness.Server, primary string) {
	jobs := number(t, s.URL, jobCount)
	defer keepWriting(t, primary, "INSERT INTO other VALUES (1)")()
	if awaitVerification(t, s, 3); number(t, s.URL, jobCount) != jobs {
		t.Error("writes to another table caused a build")
	}
}

func checkConstantInserts(t *testing.T, s *harness.Server, primary, source string) {
	const (
		old   = "SELECT id FROM cubist.segments WHERE range_end IS NOT NULL"
		total = "SELECT count(*) FROM sales JOIN store ON store.id = store_id"
	)
	before := fmt.Sprint(s.Query(old))
	stop := keepWriting(t, primary, `WITH opened AS (INSERT INTO store VALUES (nextval('keys'), 'new') RETURNING id)
		INSERT INTO sales (day, store_id, amount) SELECT '2024-03-31', id, 1 FROM opened`)
	defer stop()
	var shown int
	for start := time.Now(); time.Since(start) < 3*time.Second; {
		count := number(t, s.URL, total)
		if count < shown {
			t.Fatalf("the count went back from %d to %d", shown, count)
		}
		shown = count
		harness.Must(t, agree(s, primary, "SELECT city, sum(amount) FROM sales JOIN store ON store.id = store_id WHERE day < '2024-03-31' GROUP BY 1", onlyCube))
		least, got, most := number(t, source, total), number(t, s.URL, total, verified), number(t, source, total)
		if got < least || got > most {
			t.Fatalf("got %d rows, when the source had from %d to %d", got, least, most)
		}
		time.Sleep(50 * time.Millisecond)
	}
	stop()
	harness.Must(t, soon(func() error { return agree(s, primary, byCity, onlyCube) }))
	harness.Must(t, equal(fmt.Sprint(s.Query(old)), before))
}

func TestConnectionLimit(t *testing.T) {
	t.Parallel()
	source := pgtest.Database(t, shop+moreSales(2500))
	network := newRelay(t, source)
	s := harness.Serve(t, harness.Config{Source: network.URL, Env: []string{often, "CUBIST_BUILD_JOBS=3", "CUBIST_BUILD_WORKERS=4"}, Project: header + `
pushdown: {connections: 2}
models:
  - name: sales
    from: sales JOIN store ON store.id = sales.store_id
    partition: sales.day
    cubes:
      - {name: a, dimensions: [store.city], measures: [sum(amount), count(DISTINCT customer)]}
      - {name: b, dimensions: [sales.day]}
      - {name: c, dimensions: [sales.product_id]}
`})
	harness.Must(t, agree(s, source, byCity))
	s.Build()
	harness.Must(t, agree(s, source, byCity, onlyCube))
	// One more was used to check the project file, and closed.
	if opened := network.connections.Load(); opened > 3 {
		t.Errorf("%d connections were opened", opened)
	}
}

package lifecycle

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

// moreSales adds so many rows to each of shop.sql's days.
func moreSales(daily int) string {
	return fmt.Sprintf(`INSERT INTO sales (day, store_id, product_id, customer, amount)
		SELECT date '2024-01-01' + i / %d, 1 + i %% 5, 1 + i %% 7, i %% 1009, i %% 17 FROM generate_series(0, 91 * %[1]d - 1) i;
		CREATE INDEX ON sales (day); ANALYZE;`, daily)
}

func TestSourceDropsInTheMiddleOfABuild(t *testing.T) {
	t.Parallel()
	source := pgtest.Database(t, shop+moreSales(500))
	network := newRelay(t, source)
	s := serveCities(t, network.URL, "")
	s.Build()
	const ids = "SELECT id FROM cubist.segments"
	before := fmt.Sprint(s.Query(ids))

	scan := network.holdScan(500_000)
	refresh := call(s, "CALL cubist.refresh('c')")
	scan.await()
	harness.Must(t, soon(func() error {
		return shows(harness.Ask(s.URL, "SELECT source_rows > 0 FROM cubist.jobs WHERE kind = 'refresh'"), "t")
	}))
	network.setDown(true)
	scan.release()
	harness.Must(t, fails(refresh(), "08006", "the source"))
	harness.Must(t, shows(harness.Ask(s.URL, "SELECT failed_attempts FROM cubist.jobs WHERE kind = 'refresh'"), "4"))
	harness.Must(t, equal(fmt.Sprint(s.Query(ids)), before))
	harness.Must(t, agree(s, source, byCity))
	harness.Must(t, soon(func() error {
		if notices := noticesOf(t, s, byCity); !strings.Contains(notices, "the source cannot be reached") {
			return fmt.Errorf("got the notices %q", notices)
		}
		return nil
	}))
	harness.Must(t, fails(harness.Ask(s.URL, byCity, verified), "08006", ""))
	harness.Must(t, fails(harness.Ask(s.URL, "SELECT * FROM sales"), "08006", ""))
	harness.Must(t, soon(func() error { return tidy(s, 1) }))

	pgtest.Exec(t, source, "UPDATE sales SET amount = 0 WHERE day = '2024-01-09'")
	network.setDown(false)
	harness.Must(t, soon(func() error { return agree(s, source, byCity, onlyCube) }))
	harness.Must(t, equal(noticesOf(t, s, byCity), ""))
}

func noticesOf(t *testing.T, s *harness.Server, sql string) (notices string) {
	config, err := pgconn.ParseConfig(s.URL)
	harness.Must(t, err)
	config.OnNotice = func(_ *pgconn.PgConn, notice *pgconn.Notice) { notices += notice.Message }
	conn, err := pgconn.ConnectConfig(t.Context(), config)
	harness.Must(t, err)
	defer conn.Close(t.Context())
	harness.Must(t, succeeds(harness.Simple.AskOn(conn, sql)))
	return notices
}

func TestStandbyCancelsABuild(t *testing.T) {
	t.Parallel()
	primary, standby := startStandby(t, shop+moreSales(2500), "0")
	network := newRelay(t, standby)
	// With one reader, each step is one scan.
	s := serveCities(t, network.URL, "refresh: manual, auto_merge: [], build: {workers: 1}")
	whole := network.holdScan(0)
	build := call(s, "CALL cubist.build('c')")
	whole.await()
	// A standby ends whoever holds a lock that its replay needs, so the build's session is gone once the comment shows.
	pgtest.Exec(t, primary, "BEGIN; LOCK sales; COMMENT ON TABLE sales IS 'locked'; COMMIT")
	harness.Must(t, soon(func() error {
		return shows(harness.Ask(standby, "SELECT obj_description(oid) FROM pg_class WHERE relname = 'sales'"), "locked")
	}))
	first := network.holdScan(0)
	whole.release()
	first.await()
	second := network.holdScan(0)
	first.release()
	second.await()
	s.Query("CALL cubist.pause_job(1)")
	harness.Must(t, fails(build(), "55000", "paused"))
	harness.Must(t, shows(harness.Ask(s.URL, "SELECT count(*) FROM cubist.job_log WHERE text LIKE '%conflict with recovery; going on in steps of%'"), "1"))

	// The newest rows were published first, and are not read again.
	s.Kill()
	s.Restart()
	harness.Must(t, agree(s, primary, "SELECT sum(amount) FROM sales WHERE day >= '2024-03-01'", onlyCube))
	harness.Must(t, fails(harness.Ask(s.URL, byCity, onlyCube), "0A000", ""))
	const newest = "SELECT id FROM cubist.segments WHERE range_start >= '2024-02-25'"
	before := fmt.Sprint(s.Query(newest))
	s.Query("CALL cubist.resume_job(1)")
	harness.Must(t, soon(func() error { return agree(s, primary, byCity, onlyCube) }))
	harness.Must(t, equal(fmt.Sprint(s.Query(newest)), before))
	harness.Must(t, shows(harness.Ask(s.URL, "SELECT count(*) > 2 FROM cubist.job_steps WHERE name LIKE 'read [%'"), "t"))
}

func TestChangesAreFoundDuringALongBuild(t *testing.T) {
	t.Parallel()
	source := pgtest.Database(t, shop+moreSales(500))
	network := newRelay(t, source)
	s := serveCities(t, network.URL, "", "CUBIST_BUILD_JOBS=1")
	s.Build()
	scan := network.holdScan(0)
	refresh := call(s, "CALL cubist.refresh('c')")
	scan.await()
	harness.Must(t, agree(s, source, byCity, onlyCube))
	for _, change := range []string{"DELETE FROM sales WHERE day = '2024-03-31'", "UPDATE store SET city = 'Oslo' WHERE id = 1"} {
		pgtest.Exec(t, source, change)
		harness.Must(t, soon(func() error { return agree(s, source, byCity) }))
	}
	// Another job waits its turn.
	s.Query("CALL cubist.clone('c', 'd')")
	harness.Must(t, soon(func() error {
		return shows(harness.Ask(s.URL, "SELECT state FROM cubist.jobs WHERE cube = 'd'"), "pending")
	}))
	harness.Must(t, fails(harness.Ask(s.URL, "CALL cubist.build('d')", "statement_timeout=300"), "57014", ""))
	s.Query("CALL cubist.drop('d')")
	scan.release()
	harness.Must(t, succeeds(refresh()))
	s.Build()
	harness.Must(t, agree(s, source, byCity, onlyCube))
}

func TestAnswersDoNotGoBackAfterABuild(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]string{"fact": "DELETE FROM sales WHERE day = '2024-03-31'", "lookup": "UPDATE store SET city = 'Oslo'", "none": "SELECT"} {
		t.Run(name, func(t *testing.T) {
			source := pgtest.Database(t, shop)
			network := newRelay(t, source)
			scan := network.holdScan(0)
			s := serveCities(t, network.URL, "", never)
			scan.await()
			pgtest.Exec(t, source, change)
			harness.Must(t, agree(s, source, byCity))
			scan.release()
			harness.Must(t, soon(func() error {
				return shows(harness.Ask(s.URL, "SELECT state FROM cubist.jobs WHERE id = 1"), "finished")
			}))
			harness.Must(t, agree(s, source, byCity))
			if name == "none" { // one query has verified the new segments for all that follow
				pgtest.Exec(t, source, "DELETE FROM sales")
				harness.Must(t, shows(harness.Ask(s.URL, "SELECT count(*) FROM sales", onlyCube), "910"))
			}
		})
	}
}

func TestLockedTableHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	source := pgtest.Database(t, shop)
	s := harness.Serve(t, harness.Config{Source: source, Env: []string{often}, Project: header + `
models:
  - {name: sales, from: sales, cubes: [{name: c, dimensions: [day]}]}
  - {name: stores, from: store, cubes: [{name: d, dimensions: [city]}]}
`})
	s.Build()
	_, err := pgtest.Connect(t, source).Exec(t.Context(), "BEGIN; TRUNCATE sales")
	harness.Must(t, err)
	for _, city := range []string{"Oslo", "Bergen"} {
		pgtest.Exec(t, source, "UPDATE store SET city = '"+city+"'")
		harness.Must(t, soon(func() error { return agree(s, source, "SELECT city, count(*) FROM store GROUP BY 1", onlyCube) }))
	}
	harness.Must(t, shows(harness.Ask(s.URL, "SELECT count(*) FROM sales"), "910"))
}

// startStandby gives a primary with a setup, and a standby that cancels a query which holds up its replay for some delay.
func startStandby(t *testing.T, setup, delay string) (primaryURL, standbyURL string) {
	harness.Binary(t)
	primary, err := pgtest.Start("autovacuum=off")
	harness.Must(t, err)
	t.Cleanup(primary.Stop)
	pgtest.Exec(t, primary.URL, setup)
	standby, err := pgtest.NewServer()
	harness.Must(t, err)
	t.Cleanup(standby.Stop)
	harness.Must(t, standby.Run("pg_basebackup", "-d", primary.URL, "-R", "-c", "fast", "--no-sync"))
	harness.Must(t, standby.Launch("max_standby_streaming_delay="+delay))
	return primary.URL, standby.URL
}

func TestPooler(t *testing.T) {
	t.Parallel()
	// With one connection to the server, a second reader would wait for the first for ever.
	for _, size := range []int{1, 4} {
		source := pgtest.Database(t, shop+moreSales(2500))
		s := serveCities(t, pgtest.Pool(t, source, size), "build: {workers: 2}")
		harness.Must(t, succeeds(harness.Ask(s.URL, "CALL cubist.build('c')", "statement_timeout=2min")))
		harness.Must(t, agree(s, source, byCity, onlyCube))
		pgtest.Exec(t, source, "DELETE FROM sales WHERE day = '2024-03-30'")
		harness.Must(t, agree(s, source, byCity, verified))
		harness.Must(t, soon(func() error { return agree(s, source, byCity, onlyCube) }))
		s.Stop()
	}
}

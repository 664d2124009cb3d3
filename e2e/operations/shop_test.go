// Package operations_test checks what an operator relies on in a real server: the API, limits, monitoring and backups.
package operations_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const shopTables = `
CREATE TABLE store (id int PRIMARY KEY, city text, extra json);
INSERT INTO store VALUES (0, 'Lyon', '{}'), (1, 'Oslo', '{}'), (2, 'Lyon', NULL);
CREATE TABLE sales (day date, store_id int, buyer text, qty int);
INSERT INTO sales SELECT DATE '2024-01-01' + n % 90, n % 3, 'buyer' || n % 701, n % 10 FROM generate_series(0, 2999) n;
CREATE TABLE slow (n int);
INSERT INTO slow VALUES (1);`

const shop = `project: shop
source: ${SOURCE_URL}
tables: [slow]
models:
  - name: sales
    from: sales JOIN store ON store_id = store.id
    partition: day
    cubes:
      - {name: daily, refresh: manual, dimensions: [day, store_id], derived: [city], measures: [sum(qty), count(DISTINCT buyer)]}
`

const (
	hit = "SELECT city, sum(qty), count(DISTINCT buyer) FROM sales JOIN store ON store_id = store.id GROUP BY 1 ORDER BY 1"
	// finishedHit is answered from the cube, and then finished by the source.
	finishedHit = "SELECT city, md5(string_agg(total::text, '' ORDER BY day)), max(rank) FROM (SELECT city, day, sum(qty) total, " +
		"ntile(3) OVER (ORDER BY day, city) rank FROM sales JOIN store ON store_id = store.id GROUP BY 1, 2) t GROUP BY 1 ORDER BY 1"
	miss     = "SELECT max(buyer) FROM sales"
	noSource = "cubist.pushdown=off"
	shopPath = "/api/v1/projects/shop"
)

type object = map[string]any

// fixture is a server with its source.
type fixture struct {
	*harness.Server
	t      *testing.T
	source string
}

func start(t *testing.T, project string, flags ...string) fixture {
	t.Parallel()
	source := pgtest.Database(t, shopTables)
	return fixture{harness.Serve(t, harness.Config{Project: project, Source: source, Flags: flags}), t, source}
}

// serve is start, with the cubes built.
func serve(t *testing.T, project string, flags ...string) fixture {
	f := start(t, project, flags...)
	f.Build()
	return f
}

func (f fixture) connect() *pgconn.PgConn { return pgtest.Connect(f.t, f.URL).PgConn() }

// lock keeps the source from reading a table until unlock is called.
func (f fixture) lock(table string) (unlock func()) {
	locker := pgtest.Connect(f.t, f.source).PgConn()
	harness.Refused(f.t, harness.Simple.AskOn(locker, "BEGIN; LOCK "+table), "")
	return func() { harness.Refused(f.t, harness.Simple.AskOn(locker, "ROLLBACK"), "") }
}

// launch starts a statement several times, each on a connection of its own.
func (f fixture) launch(count int, sql string) <-chan harness.Answer {
	answers := make(chan harness.Answer, count)
	for range count {
		go func() { answers <- harness.Ask(f.URL, sql) }()
	}
	return answers
}

// begin starts a statement, and returns once it waits for a lock at the source.
func (f fixture) begin(sql string) <-chan harness.Answer {
	answer := f.launch(1, sql)
	harness.Await(f.t, "the statement waits", func() bool {
		return len(f.Query("SELECT 1 FROM pg_stat_activity WHERE state = 'active' AND pid <> pg_backend_pid()")) > 0 &&
			len(harness.Query(f.t, f.source, "SELECT 1 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")) > 0
	})
	return answer
}

// expectSource compares the answer of a server's cubes with that of the source.
func (f fixture) expectSource(s *harness.Server, sql string) {
	f.t.Helper()
	if difference := harness.Difference(harness.Ask(s.URL, sql, noSource), harness.Ask(f.source, sql), true); difference != "" {
		f.t.Errorf("%s\n%s", sql, difference)
	}
}

func (f fixture) cli(args ...string) string {
	f.t.Helper()
	output, err := f.CLI(args...)
	if err != nil {
		f.t.Fatalf("cubist %v: %v\n%s", args, err, output)
	}
	return output
}

func same(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

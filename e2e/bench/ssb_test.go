package bench

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

// variantCount is below the number of variants that any query has.
const variantCount = 60

var ssbTables = []string{"dates", "customer", "supplier", "part", "lineorder"}

// ssb is the Star Schema Benchmark with each engine ready to answer.
type ssb struct {
	b                *testing.B
	suite            *harness.Suite
	cubist, postgres client
	duck             duckClient
}

// times are one query's medians. grouping is PostgreSQL's, if the query keeps a GROUP BY that its aggregate makes needless.
type times struct{ cubist, duck, postgres, grouping time.Duration }

func BenchmarkSSB(b *testing.B) {
	suite := harness.OpenSuite(b, "ssb")
	dir := dataset(b, "ssb", suite.File(b, "generate.sql"), ssbTables...)

	progress("building the cube")
	server := serveManually(b, suite.Project, dir)
	build, peak := timed(server.Build), memory(server.PID(), "VmHWM")
	progress("making the aggregates in DuckDB")
	duck, script := viewsOf(b, dir, ssbTables...), harness.ReadFile(b, "testdata/ssb_duckdb.sql")
	var duckBuild time.Duration
	duckPeak := peakDuring(func() { duckBuild = timed(func() { duck.Do(script) }) })
	plainBuild := fromTheStar(b, dir, suite.Project)
	printTable(fmt.Sprintf("Eight aggregates from Parquet, scale %g, %d cores", *scale, runtime.NumCPU()), [][]string{
		{"", "seconds", "against Cubist", "peak memory, GiB"},
		{"Cubist, to synced files", seconds(build), "", gibibytes(peak)},
		{"DuckDB, in memory, each from the star", seconds(plainBuild), ratio(plainBuild, build), ""},
		{"DuckDB, in memory, tuned by hand", seconds(duckBuild), ratio(duckBuild, build), gibibytes(duckPeak)},
	})

	progress("loading the aggregates into PostgreSQL")
	postgres := loadAggregates(b, duck)
	s := ssb{b: b, suite: suite, postgres: wireClient{b, pgtest.Connect(b, postgres)}, cubist: connectToCubist(b, server), duck: duckClient{b, duck}}
	progress("timing the queries")
	s.report("SSB, each query prepared and repeated, median ms", s.repeated)
	s.report("SSB, new literals on every call, median ms", s.everChanging)
	floor := inTurns(s.cubist.prepare("SELECT 1"), s.postgres.prepare("SELECT 1"))
	fmt.Printf("SELECT 1 takes %s ms in Cubist and %s in PostgreSQL\n", milliseconds(floor[0]), milliseconds(floor[1]))
	s.reportThroughput(server, postgres)
	server.Stop()
	restart := timed(func() {
		server.Restart()
		connectToCubist(b, server).send(suite.Cases[0].SQL)
	})
	fmt.Printf("From a restart to the first hit: %s ms\n\n", milliseconds(restart))
}

// loadAggregates starts a PostgreSQL that holds all of them in its buffers, with every page known to be visible.
func loadAggregates(b *testing.B, duck harness.DuckDB) (url string) {
	server, err := pgtest.Start("shared_buffers=3GB", "maintenance_work_mem=1GB", "work_mem=64MB", "autovacuum=off",
		"jit=off", "max_parallel_workers_per_gather=0", "random_page_cost=1", "enable_bitmapscan=off")
	harness.Must(b, err)
	b.Cleanup(server.Stop)
	for _, table := range duck.Strings(`
		SELECT table_name, string_agg(column_name || if(data_type LIKE 'ENUM%', ' text COLLATE "C"', ' ' || data_type), ', ' ORDER BY column_index)
		FROM duckdb_columns() WHERE table_name LIKE 'by%' GROUP BY 1`) {
		pgtest.Exec(b, server.URL, fmt.Sprintf("CREATE UNLOGGED TABLE %s (%s)", table[0], table[1]))
		duck.ToPostgres(server.URL, table[0])
	}
	pgtest.Exec(b, server.URL, "VACUUM (FREEZE, ANALYZE)")
	pgtest.Exec(b, server.URL, harness.ReadFile(b, "testdata/ssb_postgres.sql"))
	pgtest.Exec(b, server.URL, "CHECKPOINT")
	return server.URL
}

// bestOfThreads gives DuckDB its better setting: for the smallest queries, that is one thread.
func (s ssb) bestOfThreads(measure func() time.Duration) time.Duration {
	s.duck.db.Do("SET threads = 1")
	single := measure()
	s.duck.db.Do("RESET threads")
	return min(single, measure())
}

func (s ssb) check(c harness.Case, engine string, got, want result) {
	if difference := harness.Difference(got.answer(), want.answer(), c.Ordered); difference != "" {
		s.b.Fatalf("%s is wrong on %s: %s\n%s", engine, c.Name, difference, c.SQL)
	}
}

// repeated checks each engine against DuckDB on the raw star.
func (s ssb) repeated(c harness.Case) times {
	want, rewritten := s.duck.send(c.SQL), ssbByHand[c.Name].rewrite(c.SQL)
	s.check(c, "Cubist", s.cubist.send(c.SQL), want)
	s.check(c, "PostgreSQL", s.postgres.send(rewritten), want)
	s.check(c, "DuckDB", s.duck.send(rewritten), want)
	wire := inTurns(s.cubist.prepare(c.SQL), s.postgres.prepare(rewritten), s.postgres.prepare(keepingGroups(c)))
	duck := s.bestOfThreads(func() time.Duration { return repeat(s.duck.prepare(rewritten)) })
	return times{cubist: wire[0], postgres: wire[1], grouping: wire[2], duck: duck}
}

func keepingGroups(c harness.Case) string {
	return byHand{table: ssbByHand[c.Name].table}.rewrite(c.SQL)
}

// fromTheStar makes each of the project's cuboids as a sorted table, straight from the joins.
func fromTheStar(b *testing.B, dir, projectText string) time.Duration {
	duck, project := viewsOf(b, dir, ssbTables...), harness.ParseProject(b, projectText)
	defer duck.Close()
	list := func(items any) string {
		var texts []string
		for _, item := range items.([]any) {
			texts = append(texts, item.(string))
		}
		return strings.Join(texts, ", ")
	}
	cube := project.Cubes()[0]
	return timed(func() {
		for i, cuboid := range cube["cuboids"].([]any) {
			duck.Do(fmt.Sprintf("CREATE TABLE cuboid%d AS SELECT %s, count(*), %s FROM %s GROUP BY ALL ORDER BY %[2]s",
				i, list(cuboid), list(cube["measures"]), project.List("models")[0]["from"]))
		}
	})
}

// everChanging times texts that no engine has seen, and checks that all three agree on each.
func (s ssb) everChanging(c harness.Case) times {
	labels := func(column string) []string {
		return slices.Concat(s.duck.db.Strings("SELECT DISTINCT " + column + " FROM customer ORDER BY 1")...)
	}
	variants := ssbLabels{labels("c_region"), labels("c_nation"), labels("c_city")}.variants(c.SQL, variantCount)
	var want []result
	measure := func(engine string, on client, rewrite func(string) string) time.Duration {
		elapsed, results := make([]time.Duration, len(variants)), make([]result, len(variants))
		queries := make([]string, len(variants))
		for i, variant := range variants {
			queries[i] = rewrite(variant)
		}
		for i, query := range queries {
			elapsed[i] = timed(func() { results[i] = on.send(query) })
		}
		if want == nil {
			want = results
		}
		for i := range variants {
			c.SQL = variants[i]
			s.check(c, engine, results[i], want[i])
		}
		return median(elapsed)
	}
	rewrite := ssbByHand[c.Name].rewrite
	return times{
		duck:     s.bestOfThreads(func() time.Duration { return measure("DuckDB", s.duck, rewrite) }),
		postgres: measure("PostgreSQL", s.postgres, rewrite),
		grouping: measure("PostgreSQL", s.postgres, byHand{table: ssbByHand[c.Name].table}.rewrite),
		cubist:   measure("Cubist", s.cubist, func(query string) string { return query }),
	}
}

func (s ssb) report(title string, measure func(harness.Case) times) {
	rows := [][]string{{"query", "Cubist", "DuckDB", "PostgreSQL", "against the better", "PostgreSQL, no needless GROUP BY", "against the best"}}
	add := func(name string, t [6]time.Duration) {
		rows = append(rows, []string{name, milliseconds(t[0]), milliseconds(t[1]), milliseconds(t[2]), ratio(t[3], t[0]), milliseconds(t[4]), ratio(t[5], t[0])})
	}
	var columns [6][]time.Duration
	for _, c := range s.suite.Cases {
		t := measure(c)
		row := [6]time.Duration{t.cubist, t.duck, t.grouping, min(t.duck, t.grouping), t.postgres, min(t.duck, t.grouping, t.postgres)}
		add(c.Name, row)
		for i := range columns {
			columns[i] = append(columns[i], row[i])
		}
	}
	var means [6]time.Duration
	for i := range columns {
		means[i] = geometricMean(columns[i])
	}
	add("**geometric mean**", means)
	printTable(title, rows)
}

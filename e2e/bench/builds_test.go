package bench

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

// BenchmarkFromParquet makes the eight aggregates of the Star Schema Benchmark, sorted and in synced files.
func BenchmarkFromParquet(b *testing.B) {
	suite, dir := harness.OpenSuite(b, "ssb"), star(b, *scale)
	inDuckDB := func(script string) (duck harness.DuckDB, elapsed time.Duration, peak int64) {
		duck = viewsOf(b, dir, ssbTables...)
		peak = peakDuring(os.Getpid(), func() {
			elapsed = timed(func() {
				duck.Do(script)
				writeAggregates(b, duck, "uncompressed")
			})
		})
		return duck, elapsed, peak
	}
	// In turns, since the cost of touching new memory drifts on a virtual machine.
	var builds, tuned [3]time.Duration
	var peak, tunedPeak, stored, compressed int64
	for round := range builds {
		progress("building the cube, then the aggregates in DuckDB")
		server := serveManually(b, suite.Project, dir)
		builds[round], peak = buildOf(server)
		server.Restart() // which frees its memory
		var duck harness.DuckDB
		duck, tuned[round], tunedPeak = inDuckDB(harness.ReadFile(b, "testdata/ssb_duckdb.sql"))
		for _, c := range suite.Cases {
			check(b, c, "Cubist, or DuckDB", connectToCubist(b, server).send(c.SQL), duckClient{b, duck}.send(ssbByHand[c.Name].ways(c.SQL)[0]))
		}
		if round == 0 {
			stored, compressed = storedBytes(b, server), writeAggregates(b, duck, "zstd")
		}
		server.Stop()
		harness.Must(b, duck.Close())
	}
	build, best := median(builds[:]), median(tuned[:])
	spread := func(sorted [3]time.Duration) string {
		return fmt.Sprintf("%s (%s to %s)", seconds(sorted[1]), seconds(sorted[0]), seconds(sorted[2]))
	}
	_, plain, plainPeak := inDuckDB(fromTheStar(b, suite, "TABLE"))
	rows := [][]string{
		{"", "seconds", "against Cubist", "peak memory, GiB"},
		{"Cubist", spread(builds), "", gibibytes(peak)},
		{"DuckDB, tuned by hand", spread(tuned), ratio(best, build), gibibytes(tunedPeak)},
		{"DuckDB, each from the star", seconds(plain), ratio(plain, build), gibibytes(plainPeak)},
	}
	printTable(fmt.Sprintf("Eight aggregates from Parquet, scale %g, %d cores", *scale, runtime.NumCPU()), rows)
	fmt.Printf("Stored: %s MiB, against %s as Parquet with zstd (%s)\n\n", mebibytes(stored), mebibytes(compressed), ratio(stored, compressed))
}

// BenchmarkFromPostgreSQL does the same from PostgreSQL, on a fifth of the rows.
func BenchmarkFromPostgreSQL(b *testing.B) {
	suite, scale := harness.OpenSuite(b, "ssb"), *scale/5
	postgres, err := pgtest.Start("shared_buffers=3GB", "work_mem=1GB", "max_wal_size=8GB", "autovacuum=off")
	harness.Must(b, err)
	b.Cleanup(postgres.Stop)
	progress("loading the star")
	pgtest.Exec(b, postgres.URL, suite.File(b, "schema.sql"))
	viewsOf(b, star(b, scale), ssbTables...).ToPostgres(postgres.URL, ssbTables...)
	pgtest.Exec(b, postgres.URL, "VACUUM (FREEZE, ANALYZE)")
	pgtest.Exec(b, postgres.URL, "CHECKPOINT")
	progress("building the cube, then the views")
	server := serveManually(b, suite.Project, postgres.URL)
	build := timed(server.Build)
	views := timed(func() { pgtest.Exec(b, postgres.URL, fromTheStar(b, suite, "MATERIALIZED VIEW")) })
	for _, c := range suite.Cases {
		check(b, c, "Cubist", connectToCubist(b, server).send(c.SQL), connect(b, postgres.URL).send(c.SQL))
	}
	printTable(fmt.Sprintf("Eight aggregates from PostgreSQL, scale %g", scale), [][]string{
		{"", "seconds", "against Cubist"}, {"Cubist", seconds(build), ""}, {"`CREATE MATERIALIZED VIEW`", seconds(views), ratio(views, build)},
	})
}

func buildOf(server *harness.Server) (elapsed time.Duration, peak int64) {
	peak = peakDuring(server.PID(), func() { elapsed = timed(server.Build) })
	return elapsed, peak
}

// fromTheStar gives the statements that make each of a project's cuboids, sorted, straight from the joins.
func fromTheStar(b *testing.B, suite *harness.Suite, kind string) string {
	project := harness.ParseProject(b, suite.Project)
	cube, measures := project.Cubes()[0], "count(*)"
	for i, measure := range cube["measures"].([]any) {
		measures += fmt.Sprintf(", %s AS measure%d", measure, i)
	}
	var script strings.Builder
	for i, cuboid := range cube["cuboids"].([]any) {
		var keys []string
		for _, key := range cuboid.([]any) {
			keys = append(keys, key.(string))
		}
		fmt.Fprintf(&script, "CREATE %s by_%d AS SELECT %s, %s FROM %s GROUP BY %[3]s ORDER BY %[3]s;",
			kind, i, strings.Join(keys, ", "), measures, project.List("models")[0]["from"])
	}
	return script.String()
}

package bench

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/chtest"
	"github.com/cubist-db/cubist/internal/value"
)

type houseClient struct {
	b      *testing.B
	server *chtest.Server
}

// prepare has nothing to do: ClickHouse prepares no statements.
func (c houseClient) prepare(query string) func() {
	return func() {
		_, err := c.server.Client.Rows(context.Background(), query)
		harness.Must(c.b, err)
	}
}

func (c houseClient) send(query string) (r result) {
	for _, row := range c.server.Rows(query) {
		r.width = len(row)
		for _, v := range row {
			if v.Kind() == value.KindText {
				r.fields = append(r.fields, v.Text())
			} else {
				r.fields = append(r.fields, v.Int())
			}
		}
	}
	return r
}

var starTables = regexp.MustCompile(`\b(lineorder|dates|customer|supplier|part)\b`)

// loadStar puts the tables in the database ssb as one would for these queries: facts in order of date, labels in dictionaries.
func loadStar(b *testing.B, suite *harness.Suite) *chtest.Server {
	dir, server := dataset(b, "ssb", suite.File(b, "generate.sql"), ssbTables...), chtest.Start(b, 1)[0]
	progress("loading the star into ClickHouse")
	server.Exec("CREATE DATABASE ssb")
	types := strings.NewReplacer(" NOT NULL", "", " PRIMARY KEY", "", "_name text", "_name String", " text", " LowCardinality(String)")
	for _, table := range regexp.MustCompile(`(?s)CREATE TABLE (\w+) \((\s*(\w+).*?)\);`).FindAllStringSubmatch(suite.File(b, "schema.sql"), -1) {
		name, order := table[1], strings.Replace(table[3], "lo_orderkey", "(lo_orderdate, lo_orderkey)", 1)
		server.Exec(fmt.Sprintf("CREATE TABLE ssb.%s (%s) ENGINE = MergeTree ORDER BY %s", name, types.Replace(table[2]), order),
			fmt.Sprintf("INSERT INTO ssb.%s SELECT * FROM file(%s)", name, chclient.Quote(server.Offer(filepath.Join(dir, name+".parquet")))),
			"OPTIMIZE TABLE ssb."+name+" FINAL")
	}
	return server
}

// inTurns gives the median time of each of some runs, taken in turns so that all meet the same conditions.
func inTurns(runs ...func()) (medians []time.Duration) {
	all := make([][]time.Duration, len(runs))
	for start := time.Now(); len(all[0]) < 20 || len(all[0]) < 300 && time.Since(start) < 2*time.Second; {
		for i, run := range runs {
			all[i] = append(all[i], timed(run))
		}
	}
	for _, times := range all {
		medians = append(medians, median(times))
	}
	return medians
}

func BenchmarkClickHouse(b *testing.B) {
	suite := harness.OpenSuite(b, "ssb")
	server := loadStar(b, suite)
	project := harness.ParseProject(b, suite.Project)
	project.Cubes()[0]["refresh"] = "manual"
	cubist := harness.Serve(b, harness.Config{Project: project.Text(b), Source: server.URL("ssb"), Flags: []string{"--storage", server.URL("cubes")}})
	progress("building the cube")
	build := timed(cubist.Build)
	size := cubist.Query("SELECT source_rows, rows, bytes FROM cubist.cubes")[0]
	steps := [][]string{{"", "measured"}, {"fact rows", size[0]}, {"cells", size[1]}, {"bytes", size[2]}, {"seconds", seconds(build)}}
	for _, step := range cubist.Query("SELECT name, round(sum(seconds)::numeric, 1) FROM cubist.job_steps GROUP BY 1 ORDER BY min(started_at)") {
		steps = append(steps, []string{"of which: " + step[0], step[1]})
	}
	steps = append(steps, []string{"Cubist's peak memory, GiB", gibibytes(memory(cubist.PID(), "VmHWM"))})
	printTable(fmt.Sprintf("Eight aggregates built within ClickHouse, scale %g, %d cores", *scale, runtime.NumCPU()), steps)
	for _, table := range server.Rows("SELECT name FROM system.tables WHERE database = 'cubes' AND engine = 'MergeTree'") {
		server.Exec("OPTIMIZE TABLE cubes." + table[0].Text()) // as it does by itself, which must not disturb the timing
	}

	progress("timing the queries")
	ours, house, s := connectToCubist(b, cubist), houseClient{b, server}, ssb{b: b}
	rows := [][]string{{"query", "Cubist", "its roll-up, sent straight", "Cubist adds", "raw tables", "raw tables / Cubist"}}
	add := func(name string, own, straight, raw time.Duration) {
		rows = append(rows, []string{name, milliseconds(own), milliseconds(straight), fmt.Sprintf("%+.0f%%", 100*(own.Seconds()/straight.Seconds()-1)),
			milliseconds(raw), ratio(raw, own)})
	}
	var owns, straights, raws []time.Duration
	for _, c := range suite.Cases {
		raw := starTables.ReplaceAllString(c.SQL, "ssb.$1")
		s.check(c, "Cubist", ours.send(c.SQL), house.send(raw))
		pair := inTurns(ours.prepare(c.SQL), house.prepare(rollupOf(b, cubist, c.SQL)))
		owns, straights, raws = append(owns, pair[0]), append(straights, pair[1]), append(raws, repeat(house.prepare(raw)))
		add(c.Name, pair[0], pair[1], raws[len(raws)-1])
	}
	add("**geometric mean**", geometricMean(owns), geometricMean(straights), geometricMean(raws))
	printTable("SSB with the cube in ClickHouse, median ms", rows)
}

// rollupOf gives the statement that Cubist sends to ClickHouse for a query.
func rollupOf(b *testing.B, server *harness.Server, query string) string {
	for _, line := range server.Query("EXPLAIN ANALYZE " + query) {
		if _, sql, found := strings.Cut(line[0], "Store SQL: "); found {
			return sql
		}
	}
	b.Fatalf("EXPLAIN ANALYZE shows no statement for %s", query)
	return ""
}

package bench

import (
	"fmt"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
)

// loadStar puts the tables in the database ssb as one would for these queries: facts in order of date, labels in dictionaries.
func loadStar(b *testing.B, suite *harness.Suite) houseClient {
	dir, house := star(b, *scale), startHouse(b, "ssb")
	progress("loading the star into ClickHouse")
	types := strings.NewReplacer(" NOT NULL", "", " PRIMARY KEY", "", "_name text", "_name String", " text", " LowCardinality(String)")
	for _, table := range regexp.MustCompile(`(?s)CREATE TABLE (\w+) \((\s*(\w+).*?)\);`).FindAllStringSubmatch(suite.File(b, "schema.sql"), -1) {
		name, order := table[1], strings.Replace(table[3], "lo_orderkey", "(lo_orderdate, lo_orderkey)", 1)
		house.exec(fmt.Sprintf("CREATE TABLE %s (%s) ENGINE = MergeTree ORDER BY %s", name, types.Replace(table[2]), order),
			"INSERT INTO "+name+" SELECT * FROM "+house.file(dir, name),
			"OPTIMIZE TABLE "+name+" FINAL")
	}
	return house
}

func BenchmarkClickHouse(b *testing.B) {
	suite := harness.OpenSuite(b, "ssb")
	house := loadStar(b, suite)
	server := house.server
	project := harness.ParseProject(b, suite.Project)
	project.Cubes()[0]["refresh"] = "manual"
	costs := [][]string{{"rows come from", "seconds", "ClickHouse's CPU seconds", "Cubist's", "Cubist's peak GiB", "fact rows", "cells", "bytes"}}
	build := func(name, source, database string) *harness.Server {
		progress("building the cube from %s", name)
		cubist := harness.Serve(b, harness.Config{Project: project.Text(b), Source: source, Flags: []string{"--storage", server.URL(database)}})
		before := cpuTime(server.PID())
		costs = append(costs, append([]string{name, seconds(timed(cubist.Build)), seconds(cpuTime(server.PID()) - before), seconds(cpuTime(cubist.PID())),
			gibibytes(memory(cubist.PID(), "VmHWM"))}, cubist.Query("SELECT source_rows, rows, bytes FROM cubist.cubes")[0]...))
		return cubist
	}
	build("Parquet, through Cubist", star(b, *scale), "staged").Stop()
	server.Exec("DROP DATABASE staged SYNC")
	cubist := build("the same ClickHouse", server.URL("ssb"), "cubes")
	printTable(fmt.Sprintf("Eight aggregates in ClickHouse, scale %g, %d cores", *scale, runtime.NumCPU()), costs)
	for _, table := range server.Rows("SELECT name FROM system.tables WHERE database = 'cubes' AND engine = 'MergeTree'") {
		server.Exec("OPTIMIZE TABLE cubes." + table[0].Text()) // as it does by itself, which must not disturb the timing
	}

	progress("timing the queries")
	ours := connectToCubist(b, cubist)
	rows := [][]string{{"query", "Cubist", "its roll-up, sent straight", "Cubist adds", "raw tables", "raw tables / Cubist"}}
	add := func(name string, own, straight, raw time.Duration) {
		rows = append(rows, []string{name, milliseconds(own), milliseconds(straight), fmt.Sprintf("%+.0f%%", 100*(own.Seconds()/straight.Seconds()-1)),
			milliseconds(raw), ratio(raw, own)})
	}
	var owns, straights, raws []time.Duration
	for _, c := range suite.Cases {
		check(b, c, "Cubist", ours.send(c.SQL), house.send(c.SQL))
		straight := explained(b, cubist, c.SQL, "Store SQL: ")
		pair := inTurns(ours.prepare(c.SQL), func() { server.Rows(straight) })
		owns, straights, raws = append(owns, pair[0]), append(straights, pair[1]), append(raws, repeat(house.prepare(c.SQL)))
		add(c.Name, pair[0], pair[1], raws[len(raws)-1])
	}
	add("**geometric mean**", geometricMean(owns), geometricMean(straights), geometricMean(raws))
	printTable("SSB with the cube in ClickHouse, median ms", rows)

	// Only the largest cuboid has both columns, and neither leads its order.
	const runs, wide = 10, `SELECT p_brand1, count(*), sum(lo_revenue) FROM lineorder JOIN supplier ON lo_suppkey = s_suppkey
		JOIN part ON lo_partkey = p_partkey WHERE s_city <> '' GROUP BY 1`
	run, before := ours.prepare(wide), cpuTime(server.PID())
	for range runs {
		run()
	}
	fmt.Printf("A roll-up of a whole cuboid: %s ms of ClickHouse's CPU (%s)\n\n",
		milliseconds((cpuTime(server.PID())-before)/runs), explained(b, cubist, wide, "Rows Read: "))
}

// explained gives what follows a label in EXPLAIN ANALYZE.
func explained(b *testing.B, server *harness.Server, query, label string) string {
	plan := server.Query("EXPLAIN ANALYZE " + query)
	for _, line := range plan {
		if _, text, found := strings.Cut(line[0], label); found {
			return text
		}
	}
	b.Fatalf("EXPLAIN ANALYZE shows no %q for %s: %s", label, query, plan)
	return ""
}

package bench

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
)

// variantCount is below the number of variants that any query has.
const variantCount = 60

var ssbTables = []string{"dates", "customer", "supplier", "part", "lineorder"}

// star gives the folder of the Star Schema Benchmark's tables.
func star(b *testing.B, scale float64) string {
	return datasetAt(b, scale, "ssb", harness.OpenSuite(b, "ssb").File(b, "generate.sql"), ssbTables...)
}

// ssb is the Star Schema Benchmark with each engine ready to answer.
type ssb struct {
	peers
	b              *testing.B
	cases          []harness.Case
	cubist, replay wireClient
}

func BenchmarkSSB(b *testing.B) {
	suite, dir := harness.OpenSuite(b, "ssb"), star(b, *scale)
	progress("building the cube and the aggregates")
	server, duck := serveManually(b, suite.Project, dir), viewsOf(b, dir, ssbTables...)
	server.Build()
	duck.Do(harness.ReadFile(b, "testdata/ssb_duckdb.sql"))
	replay := startReplay(b, server)
	s := ssb{
		peers: newPeers(b, duck, harness.ReadFile(b, "testdata/ssb_postgres.sql")),
		b:     b, cases: suite.Cases, cubist: connectToCubist(b, server), replay: connect(b, replay),
	}
	progress("timing the queries")
	var repeated, changing []lap
	for _, c := range s.cases {
		repeated = append(repeated, s.race(c, s.duck.send(c.SQL), s.cubist, s.replay, ssbByHand[c.Name].ways(c.SQL)...))
	}
	printLaps("SSB, each query prepared and repeated, median ms", repeated)
	plot(b, repeated)
	for _, c := range s.cases {
		changing = append(changing, s.everChanging(c))
	}
	printLaps("SSB, new literals on every call, median ms", changing)
	s.reportThroughput(server.URL+onlyCuboids, replay)
	server.Stop()
	restart := timed(func() {
		server.Restart()
		connectToCubist(b, server).send(suite.Cases[0].SQL)
	})
	fmt.Printf("From a restart to the first hit: %s ms\n\n", milliseconds(restart))
}

// everChanging times texts that no engine has seen, and checks that all agree on each.
func (s ssb) everChanging(c harness.Case) lap {
	labels := func(column string) []string {
		return slices.Concat(s.duck.db.Strings("SELECT DISTINCT " + column + " FROM customer ORDER BY 1")...)
	}
	variants := ssbLabels{labels("c_region"), labels("c_nation"), labels("c_city")}.variants(c.SQL, variantCount)
	var ways [2][]string
	for _, variant := range variants {
		for i, query := range ssbByHand[c.Name].ways(variant) {
			ways[i] = append(ways[i], query)
		}
	}
	each := func(queries []string, once func(string)) time.Duration {
		elapsed := make([]time.Duration, len(queries))
		for i, query := range queries {
			elapsed[i] = timed(func() { once(query) })
		}
		return median(elapsed)
	}
	l := lap{
		name: c.Name, cubist: each(variants, s.cubist.once), postgres: min(each(ways[0], s.postgres.once), each(ways[1], s.postgres.once)),
		duck: s.duck.bestOfThreads(func() time.Duration { return each(ways[0], s.duck.once) }), house: each(ways[0], s.house.once),
	}
	each(variants, s.replay.once)
	l.replay = each(variants, s.replay.once)
	for i, variant := range variants {
		c.SQL = variant
		got := s.cubist.send(variant)
		check(s.b, c, "Cubist, or DuckDB", got, s.duck.send(ways[0][i]))
		check(s.b, c, "ClickHouse", s.house.send(ways[0][i]), got)
		check(s.b, c, "PostgreSQL", s.postgres.send(ways[0][i]), got)
		check(s.b, c, "PostgreSQL", s.postgres.send(ways[1][i]), got)
	}
	return l
}

// texts gives the queries as they are, and as PostgreSQL is sent them.
func (s ssb) texts() (queries, rewritten []string) {
	for _, c := range s.cases {
		queries, rewritten = append(queries, c.SQL), append(rewritten, ssbByHand[c.Name].ways(c.SQL)[0])
	}
	return queries, rewritten
}

func (s ssb) reportThroughput(cubist, replay string) {
	queries, rewritten := s.texts()
	rows := [][]string{{"connections", "Cubist, queries/s", "p99, ms", "PostgreSQL, queries/s", "p99, ms", "Cubist / PostgreSQL", "replay / PostgreSQL"}}
	for _, connections := range []int{1, 16, 256} {
		own, ownTail := s.throughput(connections, cubist, queries)
		peer, peerTail := s.throughput(connections, s.postgresURL, rewritten)
		most, _ := s.throughput(connections, replay, queries)
		rows = append(rows, []string{
			fmt.Sprint(connections), fmt.Sprintf("%.0f", own), milliseconds(ownTail), fmt.Sprintf("%.0f", peer), milliseconds(peerTail), ratio(own, peer), ratio(most, peer),
		})
	}
	printTable("SSB, the 13 queries in turn, with the clients on the same cores", rows)
}

// throughput has each connection send the queries in turn for a while, and gives their number a second and the 99th percentile.
func (s ssb) throughput(connections int, url string, queries []string) (perSecond float64, p99 time.Duration) {
	const duration = 3 * time.Second
	runs, elapsed := make([][]func(), connections), make([][]time.Duration, connections)
	for i := range runs {
		on := connect(s.b, url)
		defer on.conn.Close(context.Background())
		for _, query := range queries {
			runs[i] = append(runs[i], on.prepare(query))
			runs[i][len(runs[i])-1]()
		}
	}
	var clients sync.WaitGroup
	start := time.Now()
	for i := range runs {
		clients.Go(func() {
			for next := i; time.Since(start) < duration; next++ {
				elapsed[i] = append(elapsed[i], timed(runs[i][next%len(queries)]))
			}
		})
	}
	clients.Wait()
	all := slices.Sorted(slices.Values(slices.Concat(elapsed...)))
	return float64(len(all)) / time.Since(start).Seconds(), all[len(all)*99/100]
}

package bench

import (
	"fmt"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
)

// BenchmarkAdvisor compares the cube that advisor: auto makes of the Star Schema Benchmark's queries, each seen twice, with
// the hand-written one.
func BenchmarkAdvisor(b *testing.B) {
	suite := harness.OpenSuite(b, "ssb")
	dir := star(b, *scale)
	progress("asking each query twice")
	auto := harness.Serve(b, harness.Config{Project: "project: ssb\nsource: ${SOURCE_URL}\ntables: [\"public.*\"]\nadvisor: auto\n", Source: dir})
	want := map[string]harness.Answer{}
	for _, c := range suite.Cases {
		want[c.Name] = harness.Ask(auto.URL, c.SQL)
		auto.Query(c.SQL)
	}
	progress("waiting for the advisor")
	misses := func(c harness.Case) bool { return harness.Ask(auto.URL, c.SQL, "cubist.pushdown=off").State != "" }
	learning := timed(func() {
		// Below scale 2, it rightly declines the largest cuboids.
		for start := time.Now(); slices.ContainsFunc(suite.Cases, misses) && time.Since(start).Minutes() < 0.5+*scale/2; {
			time.Sleep(2 * time.Second)
		}
	})
	progress("building the hand-written cube")
	byHand := serveManually(b, suite.Project, dir)
	byHand.Build()

	rows := [][]string{{"query", "advisor", "by hand", "advisor / by hand"}}
	var columns [2][]time.Duration
	clients := []client{connectToCubist(b, auto), connectToCubist(b, byHand)}
	for _, c := range suite.Cases {
		if misses(c) {
			rows = append(rows, []string{c.Name, "miss", "", ""})
			continue
		}
		c.Check(b, harness.Simple, auto.URL, want[c.Name])
		var best [2]time.Duration
		for round := range 6 {
			if i, elapsed := round%2, repeat(clients[round%2].prepare(c.SQL)); best[i] == 0 || elapsed < best[i] {
				best[i] = elapsed
			}
		}
		columns[0], columns[1] = append(columns[0], best[0]), append(columns[1], best[1])
		rows = append(rows, []string{c.Name, milliseconds(best[0]), milliseconds(best[1]), ratio(best[0], best[1])})
	}
	own, hand := geometricMean(columns[0]), geometricMean(columns[1])
	rows = append(rows, []string{"**geometric mean**", milliseconds(own), milliseconds(hand), ratio(own, hand)},
		[]string{"**size, MiB**", mebibytes(storedBytes(b, auto)), mebibytes(storedBytes(b, byHand)), ratio(storedBytes(b, auto), storedBytes(b, byHand))},
		[]string{"seconds from the last query until all hit", seconds(learning), "", ""})
	printTable(fmt.Sprintf("The advisor on SSB, scale %g, %d cores, median ms", *scale, runtime.NumCPU()), rows)
}

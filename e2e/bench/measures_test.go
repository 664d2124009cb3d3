package bench

import (
	"cmp"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/e2e/harness"
)

// measure is a declared measure, and the dashboard query that it serves: by default, its value for each country in one year.
type measure struct {
	declared string
	query    string
	// exact gives the right answer in DuckDB, and peer is the query that DuckDB is timed on. Each defaults to the one before.
	exact, peer string
	tolerance   float64
}

const oneYear = " FROM events WHERE happened >= TIMESTAMP '2024-01-01' AND happened < TIMESTAMP '2025-01-01' "

func byCountry(aggregate string) string {
	return "SELECT country, " + aggregate + oneYear + "GROUP BY country ORDER BY country"
}

var measures = []measure{
	{declared: "count(*)"},
	{declared: "sum(price)"},
	{declared: "avg(price)"},
	{declared: "max(price)"},
	{declared: "stddev(price)"},
	{declared: "count(DISTINCT visitor)"},
	{
		declared: "approx_count_distinct(visitor)", tolerance: 0.05,
		exact: byCountry("count(DISTINCT visitor)"), peer: byCountry("approx_count_distinct(visitor)"),
	},
	{declared: "percentile_cont(0.95) WITHIN GROUP (ORDER BY latency)"},
	{
		declared: "percentile_approx(latency, 0.95)", tolerance: 0.05,
		exact: byCountry("quantile_cont(latency, 0.95)"), peer: byCountry("approx_quantile(latency, 0.95)"),
	},
	{
		declared: "top_n(sum(price), buyer, 100)",
		query:    "SELECT buyer, sum(price)" + oneYear + "GROUP BY buyer ORDER BY sum(price) DESC LIMIT 10",
	},
	{
		declared: "count(DISTINCT visitor)", query: byCountry("intersect_count(visitor, channel, ARRAY['web', 'app'])"),
		exact: "SELECT country, count(*) FROM (SELECT country, visitor" + oneYear + "AND channel IN ('web', 'app') " +
			"GROUP BY ALL HAVING bool_or(channel = 'web') AND bool_or(channel = 'app')) GROUP BY country ORDER BY country",
	},
}

// BenchmarkMeasures gives each measure a cube of its own, by month, country and channel.
func BenchmarkMeasures(b *testing.B) {
	dir := dataset(b, "events", harness.ReadFile(b, "testdata/events.sql"), "events")
	duck := duckClient{b, viewsOf(b, dir, "events")}
	duck.db.Do("CREATE TEMP TABLE events AS FROM main.events") // it hides the view
	rows := [][]string{{"query", "build, s", "Cubist, ms", "DuckDB on the rows, ms", "DuckDB / Cubist"}}
	for _, m := range measures {
		query := cmp.Or(m.query, byCountry(m.declared))
		name := m.declared
		if strings.Contains(query, "intersect_count") {
			name = "intersect_count(visitor, channel, ...)"
		}
		progress("%s", name)
		server := serveManually(b, fmt.Sprintf(`
project: events
source: ${SOURCE_URL}
models:
  - name: events
    from: events
    cubes:
      - name: monthly
        dimensions: ["date_trunc('month', happened)", country, channel]
        measures: [%q]`, m.declared), dir)
		build := timed(server.Build)
		cubist := connectToCubist(b, server)
		checkNumbers(b, name, cubist.send(query), duck.send(cmp.Or(m.exact, query)), cmp.Or(m.tolerance, 1e-9))
		ownTime, peerTime := repeat(cubist.prepare(query)), repeat(duck.prepare(cmp.Or(m.peer, m.exact, query)))
		rows = append(rows, []string{"`" + name + "`", seconds(build), milliseconds(ownTime), milliseconds(peerTime), ratio(peerTime, ownTime)})
		server.Stop()
	}
	printTable(fmt.Sprintf("Measures over one year of %g million rows, medians", *scale), rows)
}

// checkNumbers compares results whose last column is a number, which the engines may give in different types.
func checkNumbers(b *testing.B, name string, got, want result, tolerance float64) {
	answers := []harness.Answer{got.answer(), want.answer()}
	for _, answer := range answers {
		answer.Columns[len(answer.Columns)-1].OID = pgtype.NumericOID
	}
	if difference := (harness.Tolerance{pgtype.NumericOID: tolerance}).Difference(answers[0], answers[1], true); difference != "" {
		b.Fatalf("%s: %s", name, difference)
	}
}

package bench

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
)

// measure is a declared measure, and the dashboard query that it serves: by default, its value for each country in one year.
type measure struct {
	declared string
	query    string
	// exact gives the right answer in DuckDB, and peer is the query that DuckDB is timed on. Each defaults to the one before.
	exact, peer string
	tolerance   float64
	// states are ClickHouse's exact aggregates for it, of which it is given the quickest.
	states []state
}

// state has %s where the function takes its suffix.
type state struct{ function, arguments string }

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
	{declared: "count(DISTINCT visitor)", states: []state{{"uniqExact%s", "visitor"}, {"groupBitmap%s", "visitor"}}},
	{
		declared: "approx_count_distinct(visitor)", tolerance: 0.05,
		exact: byCountry("count(DISTINCT visitor)"), peer: byCountry("approx_count_distinct(visitor)"),
	},
	{
		declared: "percentile_cont(0.95) WITHIN GROUP (ORDER BY latency)",
		states:   []state{{"quantileExactInclusive%s(0.95)", "latency"}, {"quantileExactWeightedInterpolated%s(0.95)", "latency, 1"}},
	},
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
	house := startHouse(b, "peers")
	house.exec("CREATE TABLE events (happened DateTime('UTC'), country String, channel String, visitor UInt32, latency Int32) ENGINE = Memory",
		"INSERT INTO events SELECT happened, country, channel, visitor, latency FROM "+house.file(dir, "events"))
	rows := [][]string{{"query", "build, s", "Cubist, ms", "DuckDB on the rows, ms", "DuckDB / Cubist", "ClickHouse on its states, ms", "ClickHouse / Cubist"}}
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
		c, want := harness.Case{Name: name, SQL: query, Ordered: true}, duck.send(cmp.Or(m.exact, query))
		checkWithin(b, cmp.Or(m.tolerance, 1e-9), c, "Cubist", cubist.send(query), want)
		ownTime, peerTime := repeat(cubist.prepare(query)), repeat(duck.prepare(cmp.Or(m.peer, m.exact, query)))
		row := []string{"`" + name + "`", seconds(build), milliseconds(ownTime), milliseconds(peerTime), ratio(peerTime, ownTime), "", ""}
		var merges []time.Duration
		for _, state := range m.states {
			merge := storeState(house, state)
			checkWithin(b, 1e-9, c, "ClickHouse", house.send(merge), want)
			merges = append(merges, repeat(house.prepare(merge)))
			row[5], row[6] = milliseconds(slices.Min(merges)), ratio(slices.Min(merges), ownTime)
		}
		rows = append(rows, row)
		server.Stop()
	}
	printTable(fmt.Sprintf("Measures over one year of %g million rows, medians", *scale), rows)
}

// storeState makes the same cuboid of ClickHouse's aggregate states, and gives the query that merges them.
func storeState(house houseClient, s state) string {
	house.exec(fmt.Sprintf(`
		CREATE OR REPLACE TABLE states ENGINE = AggregatingMergeTree ORDER BY (happened, country, channel) AS
		SELECT toDateTime(toStartOfMonth(events.happened), 'UTC') AS happened, country, channel, %s(%s) AS state FROM events GROUP BY 1, 2, 3`,
		fmt.Sprintf(s.function, "State"), s.arguments))
	return strings.Replace(byCountry(fmt.Sprintf(s.function, "Merge")+"(state)"), "FROM events", "FROM states", 1)
}

package bench

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
)

// BenchmarkTenfoldStar compares the Star Schema Benchmark's cuboids over ten times the rows.
func BenchmarkTenfoldStar(b *testing.B) {
	suite := harness.OpenSuite(b, "ssb")
	clients := buildTenfold(b, "SSB", suite.Project, suite.Cases, func(scale float64) (string, []string) { return star(b, scale), ssbTables })
	rows := [][]string{{"query", "rows", fmt.Sprint("scale ", *scale), "rows", fmt.Sprint("scale ", 10**scale), "ratio"}}
	var smalls, larges []time.Duration
	for _, c := range suite.Cases {
		count := func(on wireClient) string { return fmt.Sprint(len(on.send(c.SQL).answer().Rows)) }
		pair := inTurns(clients[0].prepare(c.SQL), clients[1].prepare(c.SQL))
		smalls, larges = append(smalls, pair[0]), append(larges, pair[1])
		rows = append(rows, []string{c.Name, count(clients[0]), milliseconds(pair[0]), count(clients[1]), milliseconds(pair[1]), ratio(pair[1], pair[0])})
	}
	small, large := geometricMean(smalls), geometricMean(larges)
	printTable("SSB on the same cuboids, median ms", append(rows, []string{"**geometric mean**", "", milliseconds(small), "", milliseconds(large), ratio(large, small)}))
}

// visits has each visitor twice, far apart, and the visitors in no order.
const visits = `
	CREATE VIEW visits AS
	SELECT (hash(i % (getvariable('sf') * 5e5)::BIGINT) >> 1)::BIGINT AS visitor, DATE '2024-01-01' + (hash(i + 1e10::BIGINT) % 366)::INTEGER AS day,
	       (hash(i + 2e10::BIGINT) % 200)::INTEGER AS page, (hash(i + 3e10::BIGINT) % 1000)::INTEGER AS seconds
	FROM range((getvariable('sf') * 1e6)::BIGINT) AS t (i)`

// BenchmarkTenfoldDimension builds a cube with a dimension that has half as many values as there are rows.
func BenchmarkTenfoldDimension(b *testing.B) {
	const project = `
project: visits
source: ${SOURCE_URL}
models:
  - name: visits
    from: visits
    cubes:
      - {name: visits, dimensions: [visitor, day, page], measures: [sum(seconds)], groups: [], cuboids: [[visitor], [day, page]]}`
	cases := []harness.Case{
		{Name: "visitors", SQL: "SELECT visitor, count(*), sum(seconds) FROM visits WHERE visitor < 1000000000000000 GROUP BY 1"},
		{Name: "days", SQL: "SELECT day, count(*), sum(seconds) FROM visits GROUP BY 1"},
	}
	buildTenfold(b, "A million rows and half a million visitors for each unit of scale", project, cases, func(scale float64) (string, []string) {
		return datasetAt(b, scale, "visits", visits, "visits"), []string{"visits"}
	})
}

// buildTenfold builds a project at the scale and at ten times that, each with a memory limit of 2 GiB, and checks the answers.
func buildTenfold(b *testing.B, title, projectText string, cases []harness.Case, data func(scale float64) (dir string, tables []string)) (clients []wireClient) {
	project := harness.ParseProject(b, projectText)
	project.Cubes()[0]["build"] = map[string]string{"memory": "2GiB"}
	rows := [][]string{{"scale", "seconds", "against the first", "peak memory, GiB", "stored, MiB"}}
	var first time.Duration
	for _, scale := range []float64{*scale, 10 * *scale} {
		dir, tables := data(scale)
		progress("building at scale %g", scale)
		server := serveManually(b, project.Text(b), dir)
		build, peak := buildOf(server)
		first = cmp.Or(first, build)
		rows = append(rows, []string{fmt.Sprint(scale), seconds(build), ratio(build, first), gibibytes(peak), mebibytes(storedBytes(b, server))})
		progress("checking the answers")
		cubist, duck := connectToCubist(b, server), duckClient{b, viewsOf(b, dir, tables...)}
		for _, c := range cases {
			check(b, c, "Cubist", cubist.send(c.SQL), duck.send(c.SQL))
		}
		harness.Must(b, duck.db.Close())
		clients = append(clients, cubist)
	}
	printTable(title+", built with a limit of 2 GiB", rows)
	return clients
}

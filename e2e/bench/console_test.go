package bench

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/console/browser"
	"github.com/cubist-db/cubist/e2e/harness"
)

// BenchmarkConsole times each page in Chromium, with 100 cubes, one of 1,023 cuboids, 10,000 jobs and 1,000 queries.
func BenchmarkConsole(b *testing.B) {
	var columns, dimensions []string
	for i := range 10 {
		columns, dimensions = append(columns, fmt.Sprintf("hash(range, %d)::hugeint %% 3 AS d%[1]d", i)), append(dimensions, fmt.Sprint("d", i))
	}
	project := "project: many\nsource: ${SOURCE_URL}\nmodels:\n  - name: facts\n    from: facts\n    cubes:\n" +
		"      - {name: wide, budget: unlimited, dimensions: [" + strings.Join(dimensions, ", ") + "]}\n"
	for i := range 99 {
		project += fmt.Sprintf("      - {name: cube%d, dimensions: [d%d, d%d], measures: [sum(n + %[1]d)]}\n", i, i%5, 5+i%5)
	}
	server := serveManually(b, project, dataset(b, "console",
		"CREATE TABLE facts AS SELECT range AS n, COLUMNS('^d')::integer FROM (SELECT range, "+strings.Join(columns, ", ")+" FROM range(5000));", "facts"))
	server.Build()
	progress("running jobs")
	jobs, wire := int(min(1, *scale)*10_000), connectToCubist(b, server)
	for i := range jobs {
		wire.send(fmt.Sprintf("CALL cubist.build('cube%d')", i%99)).answer()
	}
	for i := range 1000 {
		wire.send(fmt.Sprintf("SELECT d%d, count(*) FROM facts WHERE d%d <> %d GROUP BY 1", i%10, i/10%10, i)).answer()
	}

	listed := harness.Decode[struct{ Total int }](b, server.Call(harness.Admin, "GET", "/api/v1/jobs", nil)).Total
	if listed < jobs {
		b.Fatalf("only %d of %d jobs are listed", listed, jobs)
	}

	chromium := browser.Open(b, server.HTTP)
	chromium.LogIn("admin", harness.Password)
	rows := [][]string{{"page", "from the server, ms", "loaded in Chromium, ms"}}
	for _, page := range []string{
		"", "/query", "/cubes", "/cubes/wide", "/design?cube=wide", "/design?file=1", "/tables", "/source", "/advisor", "/members",
		"/jobs", "/jobs?jobs=100", "/jobs?cube=cube7&state=finished", fmt.Sprint("/jobs/", jobs+100), fmt.Sprint("/jobs/", jobs/2),
	} {
		var served, loaded []time.Duration
		for range 7 {
			chromium.Go("/p/many" + page)
			chromium.SeeNo("[aria-busy]", "")
			timing := browser.Eval[[3]float64](chromium, `performance.getEntriesByType("navigation").flatMap(n => [n.responseStatus, n.responseStart - n.requestStart, n.loadEventStart])`)
			if timing[0] != http.StatusOK {
				b.Fatalf("%s gives status %v", page, timing[0])
			}
			served, loaded = append(served, time.Duration(timing[1]*1e6)), append(loaded, time.Duration(timing[2]*1e6))
		}
		rows = append(rows, []string{"/p/many" + page, milliseconds(median(served)), milliseconds(median(loaded))})
	}
	printTable(fmt.Sprintf("The console's pages with %d jobs listed, medians", listed), rows)
}

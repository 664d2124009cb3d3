package bench

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

// BenchmarkPushdown sends the same misses through Cubist and straight to its source.
func BenchmarkPushdown(b *testing.B) {
	source := pgtest.Database(b, fmt.Sprintf(`
		CREATE TABLE item (id int PRIMARY KEY, name text, stock bigint);
		INSERT INTO item SELECT i, 'item ' || i, i %% 1000 FROM generate_series(1, %d) AS i; ANALYZE`, int(*scale*1e5)))
	server := harness.Serve(b, harness.Config{Project: "{project: items, source: '${SOURCE_URL}', tables: [item]}", Source: source})
	through, direct := connect(b, server.URL), connect(b, source)
	rows := [][]string{{"query", "through Cubist, ms", "direct, ms", "direct / through Cubist"}}
	for _, query := range []string{"SELECT * FROM item WHERE id = 7", "SELECT * FROM item"} {
		if difference := harness.Difference(through.send(query).answer(), direct.send(query).answer(), false); difference != "" {
			b.Fatalf("%s: %s", query, difference)
		}
		own, peer := repeat(through.prepare(query)), repeat(direct.prepare(query))
		rows = append(rows, []string{"`" + query + "`", milliseconds(own), milliseconds(peer), ratio(peer, own)})
	}
	printTable(fmt.Sprintf("Misses on a table of %g million rows, medians", *scale/10), rows)
}

// BenchmarkPlanning times hits with new literals, among cubes on other tables.
func BenchmarkPlanning(b *testing.B) {
	rows := [][]string{{"cubes in the project", "ms"}}
	for _, cubes := range []int{1, 1000} {
		var schema, models strings.Builder
		for i := range cubes {
			fmt.Fprintf(&schema, "CREATE TABLE t%d AS SELECT i %% 10 AS k, i FROM generate_series(1, 20) AS i;", i)
			fmt.Fprintf(&models, "{name: t%d, from: t%[1]d, cubes: [{name: t%[1]d, dimensions: [k], measures: [sum(i)]}]},", i)
		}
		server := serveManually(b, "{project: many, source: '${SOURCE_URL}', models: ["+models.String()+"]}", pgtest.Database(b, schema.String()))
		server.Query("CALL cubist.build('t0')")
		cubist, bound := connectToCubist(b, server), 0
		rows = append(rows, []string{fmt.Sprint(cubes), milliseconds(repeat(func() {
			bound++
			cubist.send(fmt.Sprintf("SELECT k, sum(i) FROM t0 WHERE k < %d GROUP BY 1", bound))
		}))})
		server.Stop()
	}
	printTable("A hit that is planned anew, median", rows)
}

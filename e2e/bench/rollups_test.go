package bench

import (
	"fmt"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
)

// cells makes rows that all differ, so that the cuboid has as many. Only the column that it is sorted by has an order.
const cells = `
	CREATE TABLE cells AS
	SELECT (i // 1000)::INTEGER AS block, (hash(i) % 10)::INTEGER AS few, (hash(i + 1e9::BIGINT) % 10000)::INTEGER AS many,
	       (hash(i + 2e9::BIGINT) % (getvariable('sf') * 1e5)::BIGINT)::INTEGER AS most, (hash(i + 3e9::BIGINT) % 100000)::INTEGER AS amount
	FROM range((getvariable('sf') * 1e6)::BIGINT) AS t (i)`

// BenchmarkRollUps reads all of one large cuboid, beside DuckDB on the same table in its own memory.
func BenchmarkRollUps(b *testing.B) {
	dir := dataset(b, "cells", cells, "cells")
	duck := duckClient{b, viewsOf(b, dir, "cells")}
	duck.db.Do("CREATE TEMP TABLE cells AS FROM main.cells") // it hides the view
	server := serveManually(b, `
project: cells
source: ${SOURCE_URL}
models:
  - name: cells
    from: cells
    cubes:
      - {name: cells, dimensions: [block, few, many, most], measures: [sum(amount)], groups: [], cuboids: [[block, few, many, most]]}`, dir)
	server.Build()
	cubist := connectToCubist(b, server)
	rows := [][]string{{"query", "Cubist, ms", "DuckDB, ms", "DuckDB / Cubist"}}
	for _, c := range []struct{ name, key, tail string }{
		{"10 groups", "few", ""},
		{"10,000 groups", "many", ""},
		{fmt.Sprintf("%g million groups, all fetched", *scale/10), "most", ""},
		{"the top 10 of those", "most", " ORDER BY 2 DESC, 1 LIMIT 10"},
	} {
		query := fmt.Sprintf("SELECT %s, sum(amount)::bigint FROM cells GROUP BY 1%s", c.key, c.tail)
		if difference := harness.Difference(cubist.send(query).answer(), duck.send(query).answer(), c.tail != ""); difference != "" {
			b.Fatalf("%s: %s", query, difference)
		}
		own, peer := repeat(cubist.prepare(query)), repeat(duck.prepare(query))
		rows = append(rows, []string{c.name, milliseconds(own), milliseconds(peer), ratio(peer, own)})
	}
	printTable(fmt.Sprintf("Roll-ups of %g million cells that cannot skip, medians", *scale), rows)
}

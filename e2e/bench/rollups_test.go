package bench

import (
	"bytes"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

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
	cached := connect(b, server.URL)
	rows := [][]string{{"query", "Cubist, ms", "DuckDB, ms", "DuckDB / Cubist", "GB/s", "with the result cache, ms"}}
	for _, c := range []struct {
		name, key, tail string
		cellBytes       float64 // of the key's codes and the sums
	}{
		{"10 groups", "few", "", 1 + 4},
		{"10,000 groups", "many", "", 2 + 4},
		{fmt.Sprintf("%g million groups, all fetched", *scale/10), "most", "", 4 + 4},
		{"the top 10 of those", "most", " ORDER BY 2 DESC, 1 LIMIT 10", 4 + 4},
	} {
		query := fmt.Sprintf("SELECT %s, sum(amount)::bigint FROM cells GROUP BY 1%s", c.key, c.tail)
		check(b, harness.Case{Name: c.name, SQL: query, Ordered: c.tail != ""}, "Cubist", cubist.send(query), duck.send(query))
		own, peer := repeat(cubist.prepare(query)), repeat(duck.prepare(query))
		rows = append(rows, []string{c.name, milliseconds(own), milliseconds(peer), ratio(peer, own),
			gigabytesASecond(c.cellBytes**scale*1e6, own), milliseconds(repeat(cached.prepare(query)))})
	}
	printTable(fmt.Sprintf("Roll-ups of %g million cells that cannot skip, medians", *scale), rows)
	fmt.Printf("All cores together read memory at %s GB/s\n\n", memoryBandwidth())
}

func gigabytesASecond(bytes float64, t time.Duration) string {
	return fmt.Sprintf("%.1f", bytes/t.Seconds()/1e9)
}

// memoryBandwidth has each core count a byte in memory that no cache holds.
func memoryBandwidth() string {
	const each = 512 << 20
	memory := bytes.Repeat([]byte{1}, each*runtime.NumCPU())
	return gigabytesASecond(float64(len(memory)), repeat(func() {
		var readers sync.WaitGroup
		for part := range slices.Chunk(memory, each) {
			readers.Go(func() { _ = bytes.Count(part, []byte{0}) })
		}
		readers.Wait()
	}))
}

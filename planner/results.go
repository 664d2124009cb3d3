package planner

import (
	"math"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/cubist-db/cubist/internal/value"
)

const (
	cachedBytes  = 64 << 20
	worthCaching = time.Millisecond
)

// resultCache holds results of slow hits on one version of a project. They follow from their key and that version's segments
// alone, and every user sees the same data. Freshness and rights are checked before it is asked.
type resultCache struct {
	used atomic.Bool // spares quick hits the lock

	mu      sync.Mutex
	results *simplelru.LRU[planKey, cachedResult]
	bytes   int
}

type cachedResult struct {
	rows  value.Table
	bytes int
}

func (c *resultCache) get(request *Request) (value.Table, bool) {
	if !c.used.Load() {
		return nil, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	result, found := c.results.Get(keyOf(request))
	return result.rows, found
}

func (c *resultCache) put(key planKey, rows value.Table) {
	result := cachedResult{rows: rows, bytes: 1<<10 + key.nodes()*nodeBytes + tableBytes(rows)}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.results == nil {
		c.results, _ = simplelru.NewLRU(math.MaxInt, func(_ planKey, evicted cachedResult) { c.bytes -= evicted.bytes })
		c.used.Store(true)
	}
	if result.bytes > cachedBytes/8 || c.results.Contains(key) {
		return
	}
	c.results.Add(key, result)
	for c.bytes += result.bytes; c.bytes > cachedBytes; {
		c.results.RemoveOldest()
	}
}

func tableBytes(rows value.Table) (bytes int) {
	const rowBytes, valueBytes = 24, 32
	for _, row := range rows {
		bytes += rowBytes + valueBytes*len(row)
		for _, v := range row {
			switch v.Kind() {
			case value.KindText:
				bytes += len(v.Text())
			case value.KindArray:
				bytes += tableBytes(value.Table{v.Elements()})
			}
		}
	}
	return bytes
}

// runCached runs a plan that finishes in Go and reads only segments, unless its result is known.
func (e *execution) runCached() (value.Rows, error) {
	const mostRows = cachedBytes / 8 / 64
	if table, found := e.version.results.get(e.request); found {
		return table.Rows(), nil
	}
	rows, err := e.plan.exec.Run(&e.run)
	if err != nil || time.Since(e.started) < worthCaching || e.run.RowsLeft() > mostRows {
		return rows, err
	}
	table, err := value.Collect(rows)
	if err != nil {
		return nil, err
	}
	e.version.results.put(keyOf(e.request), table)
	return table.Rows(), nil
}

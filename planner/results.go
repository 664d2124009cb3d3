package planner

import (
	"time"

	"github.com/cubist-db/cubist/internal/value"
)

// Results of slow hits are kept for one version of a project. They follow from their key and that version's segments alone,
// and every user sees the same data. Freshness and rights are checked before the cache is asked.
const (
	cachedBytes   = 64 << 20
	largestResult = cachedBytes / 8
	worthCaching  = time.Millisecond
)

// runCached runs a plan that finishes in Go and reads only segments, unless its result is known.
func (e *execution) runCached() (value.Rows, error) {
	if !e.plan.quick.Load() {
		if table, found := e.version.results.Get(e.key); found {
			return table.Rows(), nil
		}
	}
	rows, err := e.plan.exec.Run(&e.run)
	quick := time.Since(e.started) < worthCaching
	if quick != e.plan.quick.Load() {
		e.plan.quick.Store(quick)
	}
	if err != nil || quick || e.run.RowsLeft() > largestResult/value.RowBytes(1) {
		return rows, err
	}
	table, err := value.Collect(rows)
	if err != nil {
		return nil, err
	}
	return e.version.results.Keep(e.key, table, 1<<10+e.key.nodes()*nodeBytes+table.Bytes()).Rows(), nil
}

package pgcatalog

import (
	"strings"
	"sync"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// The limits on remembered results, in values. A client that reconnects for each chart repeats its questions verbatim.
const (
	maxRemembered = 1 << 20
	maxResult     = maxRemembered / 4
	queryWeight   = 1000 // for the tree that a key keeps alive
)

type resultKey struct {
	query                    *tree.Query
	settings                 value.Settings
	user, searchPath, params string
}

func keyOf(r *Request) resultKey {
	var params []byte
	for _, param := range r.Params {
		params = value.AppendStored(params, param)
	}
	return resultKey{r.Query, r.Settings, r.User, strings.Join(r.SearchPath, "\x00"), string(params)}
}

// results remembers those of queries on one database. When it is full, it starts afresh.
type results struct {
	mu     sync.Mutex
	tables map[resultKey]value.Table
	size   int
}

func (r *results) get(key resultKey) (value.Table, bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	table, ok := r.tables[key]
	return table, ok
}

func (r *results) put(key resultKey, table value.Table, size int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.tables == nil || r.size+size > maxRemembered {
		r.tables, r.size = map[resultKey]value.Table{}, 0
	}
	r.tables[key], r.size = table, r.size+size
}

// record passes rows on, and remembers them if they are few and are read to their end.
func (r *results) record(key resultKey, rows value.Rows) value.Rows {
	return &recorder{Rows: rows, results: r, key: key, size: queryWeight + len(key.params)}
}

type recorder struct {
	value.Rows
	results *results
	key     resultKey
	table   value.Table
	size    int
}

func (r *recorder) Next() ([]value.Value, error) {
	row, err := r.Rows.Next()
	switch {
	case err != nil || r.size > maxResult:
		r.table, r.size = nil, maxResult+1
	case row == nil:
		r.results.put(r.key, r.table, r.size)
		r.size = maxResult + 1
	default:
		r.table, r.size = append(r.table, append([]value.Value{}, row...)), r.size+1+weigh(row)
	}
	return row, err
}

func weigh(values []value.Value) int {
	const valueBytes = 32
	size := len(values)
	for _, v := range values {
		size += len(v.Text())/valueBytes + weigh(v.Elements())
	}
	return size
}

package driver

import (
	"sync"
	"sync/atomic"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/cubist-db/cubist/internal/value"
)

const (
	backlogChunks = 128
	backlogBytes  = 32 << 20
)

// backlog is the chunks of a result that were fetched ahead. One caller at a time can fetch, and DuckDB has it decode a whole
// row group now and then, during which the other workers need something to do.
type backlog struct {
	result   *Result
	fetching sync.Mutex
	chunks   chan duckdb.DataChunk
	depth    atomic.Int64 // how many chunks of the last one's size fit
}

func newBacklog(r *Result) *backlog {
	return &backlog{result: r, chunks: make(chan duckdb.DataChunk, backlogChunks)}
}

// next is Result.fetch for concurrent callers.
func (b *backlog) next() duckdb.DataChunk {
	if depth := int(b.depth.Load()); 2*len(b.chunks) < depth && b.fetching.TryLock() {
		for len(b.chunks) < depth {
			data := b.result.fetch()
			if data.Ptr == nil {
				break
			}
			b.chunks <- data
		}
		b.fetching.Unlock()
	}
	if data, found := b.take(); found {
		return data
	}
	b.fetching.Lock()
	defer b.fetching.Unlock()
	if data, found := b.take(); found {
		return data
	}
	return b.result.fetch()
}

func (b *backlog) take() (data duckdb.DataChunk, found bool) {
	select {
	case data = <-b.chunks:
		return data, true
	default:
		return data, false
	}
}

// sized learns the size of a chunk from its batch.
func (b *backlog) sized(batch *value.Batch) {
	bytes := 1
	for i := range batch.Columns {
		column := &batch.Columns[i]
		bytes += 16 * batch.Rows
		for _, text := range column.Texts {
			bytes += len(text)
		}
		for row := range column.Values {
			bytes += column.Values[row].Bytes()
		}
	}
	b.depth.Store(int64(min(backlogChunks, backlogBytes/bytes)))
}

func (b *backlog) close() {
	for data, found := b.take(); found; data, found = b.take() {
		duckdb.DestroyDataChunk(&data)
	}
}

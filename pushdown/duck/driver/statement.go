package driver

import (
	"context"
	"fmt"
	"sync"
	"time"

	duckdb "github.com/duckdb/duckdb-go-bindings"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

// Statement gathers the Go functions and tables that one query uses, and then runs it.
type Statement struct {
	db        *DB
	callbacks map[int64]any // *function or *table, by the number that stands for it in SQL

	// calling is shared by the callbacks under way. None begins once the statement is withdrawn.
	calling   sync.RWMutex
	withdrawn bool

	mu       sync.Mutex
	failures []error // of callbacks; DuckDB is only told their positions
}

// NewStatement begins a statement. It holds nothing that needs releasing until it is started.
func (db *DB) NewStatement() *Statement { return &Statement{db: db, callbacks: map[int64]any{}} }

// Start runs sql, whose columns are to be read as the given types. Cancelling ctx stops it.
func (s *Statement) Start(ctx context.Context, sql string, types []value.Type) (*Result, error) {
	if ctx.Err() != nil {
		return nil, sqlerr.From(context.Cause(ctx))
	}
	r := &Result{statement: s, ctx: ctx, types: types, row: make([]value.Value, len(types)), ended: make(chan struct{})}
	if err := s.db.connect(&r.connection); err != nil {
		return nil, err
	}
	for id, callback := range s.callbacks {
		callbacks.Store(id, callback)
	}
	r.stopWatching = context.AfterFunc(ctx, r.interrupt)
	started := make(chan error, 1)
	go func() { started <- r.start(sql) }()
	if err := r.await(started); err != nil {
		return nil, err
	}
	return r, nil
}

// await gives the outcome of start. DuckDB heeds an interrupt only between the passes of its planner, each of which may take
// seconds. So a cancelled statement is left to end by itself, unless so many are that its caller had better wait.
func (r *Result) await(started <-chan error) error {
	select {
	case err := <-started:
		return err
	case <-r.ctx.Done():
	}
	s := r.statement
	if !s.db.strays.TryAcquire(1) {
		return <-started
	}
	s.calling.Lock()
	s.withdrawn = true
	s.calling.Unlock()
	go func() {
		defer s.db.strays.Release(1)
		<-started
		r.Close()
	}()
	return r.failure("")
}

// start plans the query, and runs it up to its first rows. If that fails, it closes the result.
func (r *Result) start(sql string) error {
	if duckdb.Prepare(r.connection, sql, &r.prepared) == duckdb.StateError {
		defer r.Close()
		return r.failure(duckdb.PrepareError(r.prepared))
	}
	r.result = new(duckdb.Result)
	// The call that replaces this one gathers the whole result in memory.
	if duckdb.ExecutePreparedStreaming(r.prepared, r.result) == duckdb.StateError {
		defer r.Close()
		return r.failure(duckdb.ResultError(r.result))
	}
	return nil
}

func (db *DB) connect(connection *duckdb.Connection) error {
	db.mu.Lock()
	defer db.mu.Unlock()
	if db.closed || duckdb.Connect(db.database, connection) == duckdb.StateError {
		return errClosed
	}
	return nil
}

// Result is a running query. It is read either by Next or by Scan, and must be closed.
type Result struct {
	statement    *Statement
	ctx          context.Context
	types        []value.Type
	stopWatching func() bool
	ended        chan struct{}

	interrupting sync.Mutex // keeps connection from being closed under an interrupt
	connection   duckdb.Connection
	prepared     duckdb.PreparedStatement

	result  *duckdb.Result
	drained bool
	err     error

	chunk chunk
	next  int
	row   []value.Value
}

// interrupt repeats itself, as DuckDB forgets an interrupt that arrives between two phases of a query.
func (r *Result) interrupt() {
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) {
		r.interrupting.Lock()
		if r.connection.Ptr != nil {
			duckdb.Interrupt(r.connection)
		}
		r.interrupting.Unlock()
		select {
		case <-r.ended:
			return
		case <-time.After(pause):
		}
	}
}

// fetch gives the next chunk, and an empty one after the last or an error.
func (r *Result) fetch() (data duckdb.DataChunk) {
	switch {
	case r.drained:
	case r.ctx.Err() != nil:
		r.drained, r.err = true, r.failure("")
	default:
		if data = duckdb.FetchChunk(*r.result); data.Ptr == nil {
			r.drained = true
			if message := duckdb.ResultError(r.result); message != "" {
				r.err = r.failure(message)
			}
		}
	}
	return data
}

// Next gives the next row, or nil after the last.
func (r *Result) Next() ([]value.Value, error) {
	for r.next >= r.chunk.rows {
		r.next = 0
		if r.chunk.release(); !r.chunk.load(r.fetch(), r.types) {
			return nil, r.err
		}
	}
	r.next++
	if err := r.chunk.read(r.row, r.next-1); err != nil {
		return nil, err
	}
	return r.row, nil
}

// Close stops the query and frees it.
func (r *Result) Close() {
	if r.connection.Ptr == nil {
		return
	}
	r.stopWatching()
	close(r.ended)
	r.chunk.release()
	r.interrupting.Lock()
	defer r.interrupting.Unlock()
	if !r.drained {
		r.drained = true
		duckdb.Interrupt(r.connection)
	}
	if r.result != nil {
		duckdb.DestroyResult(r.result)
	}
	duckdb.DestroyPrepare(&r.prepared)
	duckdb.Disconnect(&r.connection)
	for id := range r.statement.callbacks {
		callbacks.Delete(id)
	}
}

const failureFormat = "Go callback failure %d."

// report keeps a callback's error, and gives the message by which failure finds it again. DuckDB may well ignore it, as
// when it tries to fold a branch that is never taken.
func (s *Statement) report(err error) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.failures = append(s.failures, err)
	return fmt.Sprintf(failureFormat, len(s.failures)-1)
}

func (r *Result) failure(message string) error {
	if r.ctx.Err() != nil {
		return sqlerr.From(context.Cause(r.ctx))
	}
	class, text := splitMessage(message)
	s := r.statement
	s.mu.Lock()
	defer s.mu.Unlock()
	var position uint
	if _, err := fmt.Sscanf(text, failureFormat, &position); err == nil && position < uint(len(s.failures)) {
		return sqlerr.From(s.failures[position])
	}
	return translateError(class, text)
}

// Package planner owns the way from a bound query to its rows: the rules that rewrite it onto cubes, the cache of plans,
// the check that what a plan reads is fresh, EXPLAIN, and the log of recent queries.
package planner

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/storage"
)

// Planner plans and runs the queries of all projects. Its methods may be called concurrently.
type Planner struct {
	// Limits must not change once a query has run.
	Limits Limits

	store     storage.Store
	sources   *pushdown.Sources
	freshness Freshness
	projects  sync.Map     // name to *projectState
	lastID    atomic.Int64 // of a Record
}

// Freshness is what the planner needs of whoever watches the source.
type Freshness interface {
	// VerifiedAt is when a segment of a cube, or of its snapshots, was last known to equal the source. Every hit calls it.
	VerifiedAt(cube *catalog.Cube, segment *catalog.Segment) time.Time
	// Verify lists by ID the segments of a cube and of its snapshots that differ from the source as snapshot shows it.
	Verify(ctx context.Context, project *catalog.Project, cube *catalog.Cube, snapshot pushdown.Snapshot) (stale []string, err error)
	// Confirm is Verify for some segments, by a snapshot that was taken just now and after since. It keeps what it finds.
	Confirm(ctx context.Context, project *catalog.Project, cube *catalog.Cube, segments []*catalog.Segment, snapshot pushdown.Snapshot, since time.Time) (stale []string, err error)
	SourceDown(project string) bool
	Damaged(project, segmentID string, cause error)
}

// Options are the settings of a session that a plan depends on.
type Options struct {
	Settings                     value.Settings
	NoPushdown, NoCubes, NoCache bool
	// Bounded says that MaxStaleness applies.
	Bounded      bool
	MaxStaleness time.Duration
}

// Request is one execution of a query.
type Request struct {
	// Project must stay pinned until Run returns, but not while its rows are read.
	Project *catalog.Project
	// Query has no System node or table. Its plans are cached by this pointer.
	Query   *tree.Query
	Params  []value.Value
	Options Options

	Text, User string
	Now        time.Time // the transaction's start
	Formats    []int16   // as in pushdown.Statement
	Notice     func(message string)
	Observer   Observer // may be nil
	// Snapshot is nil, or the transaction's view of the source: all is then read from it, or verified against it.
	Snapshot pushdown.Snapshot
}

// New makes a planner.
func New(store storage.Store, sources *pushdown.Sources, freshness Freshness) *Planner {
	return &Planner{store: store, sources: sources, freshness: freshness}
}

// Run answers a query, from cubes where it can and from the source where it cannot.
func (p *Planner) Run(ctx context.Context, request *Request) (value.Rows, error) {
	e := p.begin(ctx, request)
	rows, err := e.answer()
	if err != nil || e.plan.exec.IsLocal() {
		e.end(err)
		return rows, err
	}
	return &streamed{Rows: rows, execution: e}, nil
}

// streamed ends an execution when its rows, which come from the source, are closed.
type streamed struct {
	value.Rows
	execution *execution
	err       error
}

func (s *streamed) Next() ([]value.Value, error) {
	row, err := s.Rows.Next()
	if err != nil {
		s.err = err
	}
	return row, err
}

func (s *streamed) Close() {
	s.Rows.Close()
	if s.execution != nil {
		s.execution.end(s.err)
		s.execution = nil
	}
}

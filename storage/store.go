// Package storage owns the interface between cubes and the place that holds their cuboids. It speaks in values and
// expressions: dictionaries and files are private to a store.
package storage

import (
	"context"
	"errors"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
)

// Store holds segments. Its methods may be called concurrently.
type Store interface {
	// Load starts a build from source rows.
	Load(ctx context.Context, spec *Load) (Loader, error)
	// Merge drafts one segment from one or more others, without the source. It starts with the given cuboids, each of
	// which must be within one of every segment that has rows.
	Merge(ctx context.Context, cube *catalog.Cube, segments []*catalog.Segment, cuboids [][]int, limits Limits) (Draft, error)
	// Prepare does all the work of a roll-up that does not change from run to run. The caller keeps its segments pinned
	// during Prepare and each Run, but not between them.
	Prepare(ctx context.Context, rollup *Rollup, evaluate Evaluator) (Prepared, error)
	// Check verifies that a segment's files exist and match their checksums.
	Check(ctx context.Context, cube *catalog.Cube, segment *catalog.Segment) error
	// Sweep removes all that is neither a segment of one of the cubes, among which are the snapshots, nor part of a build
	// under way. No Draft may be closed between the listing of the cubes and the end of the call.
	Sweep(ctx context.Context, live []*catalog.Cube) error
	Close() error
}

// DamageError reports that a segment's files cannot be trusted.
type DamageError struct {
	Segment string
	Cause   error
}

func (e *DamageError) Error() string {
	return "segment " + e.Segment + " is damaged: " + e.Cause.Error()
}

func (e *DamageError) Unwrap() error { return e.Cause }

// UnavailableError reports that a store cannot give a roll-up, though nothing is damaged: it cannot be reached, or does
// not hold some value exactly. The source must answer instead.
type UnavailableError struct{ Cause error }

func (e *UnavailableError) Error() string { return e.Cause.Error() }
func (e *UnavailableError) Unwrap() error { return e.Cause }

// ErrRepeatedKey is what a RepeatedKeyError wraps.
var ErrRepeatedKey = errors.New("a lookup's key is not unique")

// RepeatedKeyError reports that Load.Lookups[Lookup] has two rows with one key.
type RepeatedKeyError struct{ Lookup int }

func (e *RepeatedKeyError) Error() string { return ErrRepeatedKey.Error() }
func (e *RepeatedKeyError) Unwrap() error { return ErrRepeatedKey }

// ErrRunAgain means that the store's upkeep overtook a query, whose states are of no use any more.
var ErrRunAgain = errors.New("a dictionary was compacted during the query")

// Limits bound a build.
type Limits struct {
	Memory  int64 // bytes; past it, sorted runs spill to disk
	Workers int
}

// Load describes the batches of a build and what to make of them.
type Load struct {
	Cube *catalog.Cube
	// Cuboids are built from the rows, each as catalog.Cuboid.Attributes.
	Cuboids [][]int
	// Lookups are joined to the fact batches, in order.
	Lookups []Lookup
	// Attributes and Measures say where each attribute, and each argument of each measure, is found. Entries of
	// attributes that are in none of the Cuboids are not read.
	Attributes []Input
	Measures   [][]Input
	// Pieces is the number of segments that the one scan feeds.
	Pieces int
	Limits Limits
}

// Puller is a Store that can read a source's rows by itself.
type Puller interface {
	// Pull is Load for a spec without Lookups, whose rows are those of a query that a source has exported, to be run under a
	// login. With several pieces, the last of its columns is the piece. The loader has read all its rows, and sums has each piece's.
	// It is nil if the store has another login, or needs to see the values.
	Pull(ctx context.Context, spec *Load, login, sql string, columns int) (_ Loader, sums map[int64]catalog.Fingerprint, _ error)
}

// Input is a column of the fact batches (Table 0) or of Lookups[Table-1]. A lookup's column is NULL for a row without a
// partner.
type Input struct{ Table, Column int }

// Lookup is a table whose key is unique, to be joined by the store.
type Lookup struct {
	Rows []*value.Batch
	// Foreign[i] must equal the lookup's column Primary[i], by value.AppendKey. A NULL equals nothing.
	Foreign []Input
	Primary []int
	Inner   bool // a row without a partner is dropped
}

// Loader takes the rows of a build.
type Loader interface {
	// Add takes fact rows of one piece, and keeps no reference to batch. Calls with different workers, from 0 up to
	// Limits.Workers, may be concurrent.
	Add(worker, piece int, batch *value.Batch) error
	// Finish ends a piece, after the last Add of any piece. The proofs are by index into Load.Lookups.
	Finish(ctx context.Context, piece int) (Draft, []catalog.JoinProof, error)
	// Close frees the loader and drops the pieces that were not finished.
	Close()
}

// Draft is a segment that is not published yet.
type Draft interface {
	// Cuboids are those built so far.
	Cuboids() []catalog.Cuboid
	// Estimate guesses the size of a cuboid, whose attributes must all be in one that is built.
	Estimate(attributes []int) catalog.Cuboid
	// Build adds cuboids, each from the smallest one that has its attributes, and calls done after each.
	Build(ctx context.Context, cuboids [][]int, done func()) error
	// Seal makes the files durable, and fills in a segment's ID, SourceRows, Cuboids, DictionaryBytes and Extents.
	Seal(ctx context.Context) (*catalog.Segment, error)
	// Close is called once the segment is published or given up. From then on Sweep may remove its files.
	Close()
}

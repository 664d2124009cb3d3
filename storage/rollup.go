package storage

import (
	"context"
	"errors"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/measure"
)

// Rollup asks for the cells of some cuboids, filtered and merged into groups. Attributes are named by their index in
// the cube. One with Snapshot set is read through Cube.Snapshots, and needs only its host in the cuboid.
type Rollup struct {
	Cube       *catalog.Cube
	Parts      []Part
	Filter     *Filter // nil keeps every cell
	Keys       []Term
	Aggregates []Aggregate
	// Leading, if not nil, lets the store leave out groups.
	Leading *Leading
	// Memory, if positive, lets the store give ErrMemory in place of taking more bytes than that.
	Memory int64
}

// ErrMemory is the error of a roll-up that is past its Memory.
var ErrMemory = errors.New("the roll-up needs too much memory")

// Leading says that only some groups are needed: the first Count by one Count, Sum, Min or Max, any that tie with those, and
// any in which it is NULL.
type Leading struct {
	Aggregate  int
	Descending bool
	Count      int
}

// Part is the cuboid to read from one segment.
type Part struct {
	Segment *catalog.Segment
	Cuboid  int // index into Segment.Cuboids
}

// Term is an attribute, or an expression of one.
type Term struct {
	Attribute int
	// Expr names the attribute as its only column. It is nil for the attribute itself.
	Expr *tree.Expr
}

// Filter is a condition on a cell: all of All, any of Any, or else a test of one attribute.
type Filter struct {
	All, Any []*Filter
	// The test is that the attribute is in Set or, if Set is nil, that the term is true.
	Term
	Set *value.Set
}

// Aggregate merges one measure over the cells of a group that pass Filter.
//
// A Count gives a bigint, which is 0 over no cells. A Sum gives a numeric for any exact type, a double precision for
// floats, or an interval; Min and Max give their argument's type. Any other kind gives a measure.State, which the caller
// may change. All but Count may give NULL over no values.
type Aggregate struct {
	Measure int
	Filter  *Filter
}

// Evaluator computes a term's expression for each of an attribute's values, which may include NULL.
type Evaluator func(ctx context.Context, expr *tree.Expr, inputs []value.Value) ([]value.Value, error)

// Prepared is a roll-up that is ready to run, any number of times and concurrently. It needs no closing.
type Prepared interface {
	// Run gives a row of keys and then aggregates for each group that has a cell, so none over no cells, even without
	// keys. Keys are grouped by value.AppendKey. The result is the caller's, and refers to no mapped file.
	Run(ctx context.Context) (Result, error)
	// NewState makes an empty state that merges with those of Aggregates[aggregate].
	NewState(aggregate int) measure.State
}

// Result is what a roll-up found.
type Result struct {
	Rows      value.Table // in no promised order
	Loan      *value.Loan // of the Rows, or nil
	Held      int         // the bytes of their states, and of text that no dictionary shares
	CellsRead int64
	SQL       string // what another server was sent, if any
}

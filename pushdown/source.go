// Package pushdown owns the interface to a project's source, and to any other engine that runs a bound query.
package pushdown

import (
	"context"
	"errors"
	"hash/fnv"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Engine runs bound queries with PostgreSQL's meaning, or refuses them with 0A000.
type Engine interface {
	// Run starts a query. Cancelling ctx, or closing the rows, stops it at the engine. Errors are *sqlerr.Error; an
	// engine that cannot be reached gives 08006.
	Run(ctx context.Context, statement *Statement) (value.Rows, error)
}

// ErrBusy is among the causes of an error if the source was never asked, as all connections to it were in use.
var ErrBusy = errors.New("all connections are in use")

// Statement is a query with all that it needs.
type Statement struct {
	Query    *tree.Query // has no parameters left
	Settings value.Settings
	// Inputs are the rows of the query's Input relations, by their Slot.
	Inputs []value.Table
	// Formats is set when the rows go straight to a client: for each column 0 (text) or 1 (binary). The engine may then
	// give KindEncoded values.
	Formats []int16
	// Serial asks the engine to leave its other cores alone.
	Serial bool
}

// Source is where a project's tables live. Its methods may be called concurrently.
type Source interface {
	Engine
	Prober
	// Describe gives the tables that match the patterns. One that matches nothing is no error.
	Describe(ctx context.Context, tables []TablePattern) (*tree.Schema, error)
	// Tables names all that can be read, but for the engine's own, in any order.
	Tables(ctx context.Context) ([]TablePattern, error)
	// Snapshot fixes one view of the given tables until it is closed.
	Snapshot(ctx context.Context, tables []*tree.Table) (Snapshot, error)
	// String names the source for EXPLAIN and logs, without any secret.
	String() string
	Close()
}

// TablePattern selects a table, or with an empty Name all tables of a schema.
type TablePattern = catalog.TablePattern

// OIDOf identifies a table whose source does not. It lies above PostgreSQL's own OIDs, and within an integer.
func OIDOf(schema, name string) uint32 {
	hash := fnv.New32a()
	hash.Write([]byte(schema + "\x00" + name))
	return hash.Sum32()>>2 | 1<<30
}

// Snapshot reads a source as it was at one moment. It runs one query or scan at a time.
type Snapshot interface {
	Engine
	Prober
	Fingerprinter
	// Scan reads a query that only selects, joins and filters, in no order, with up to workers readers. Calls of consume
	// with different workers are concurrent. A batch and its text are valid until consume returns.
	Scan(ctx context.Context, statement *Statement, workers int, consume func(worker int, batch *value.Batch) error) error
	// Stats says what the source knows of a table without reading its rows.
	Stats(ctx context.Context, table *tree.Table) (TableStats, error)
	Close()
}

// Unsteady is a Snapshot of a source that cannot hold tables still, so that a scan may see other rows than a fingerprint. Once it
// has scanned a whole table, that table's fingerprint is of the rows that it gave.
type Unsteady interface {
	// Moved reports whether a table may have changed since the snapshot first probed it.
	Moved(ctx context.Context, table *tree.Table) (bool, error)
	// ScanAndSum is Scan, and also sums up the rows that it gives for each value of by: a constant or a target that is a small index.
	// The sums cover the joined tables' rows too. Without a join, they are fingerprints.
	ScanAndSum(ctx context.Context, statement *Statement, by *tree.Expr, workers int, consume func(int, *value.Batch) error) (map[int64]catalog.Fingerprint, error)
	// Sums gives the same without the rows.
	Sums(ctx context.Context, statement *Statement, by *tree.Expr) (map[int64]catalog.Fingerprint, error)
	// Export gives the scan of ScanAndSum in the source's own SQL, for a storage.Puller, and the login to run it under. Its columns
	// are c0 and so on, and row_hash, whose sum is a fingerprint's. The SQL is empty if it cannot say all of the statement.
	Export(ctx context.Context, statement *Statement) (login, sql string, err error)
}

// TableStats describes a table.
type TableStats struct {
	Rows, Bytes int64 // estimates; 0 if unknown
	// NotNull lists the columns that are proven to hold no NULL.
	NotNull []int
	// Seekable lists the columns for which a range can be read without reading the whole table.
	Seekable []int
}

// Config says how to reach a source.
type Config struct {
	URL         string // or a folder's path
	Connections int    // the most that are open at once
	Files       []FileTable
	// Streams are those of Project, whose own TimeZone may be empty.
	Streams           []catalog.Stream
	Project, TimeZone string
	TempDir           string // for whatever an embedded engine spills
	Memory            int64  // past which it spills, and which bounds the size of a row; 0 leaves that to the engine
}

// FileTable says how to read a table of a folder.
type FileTable = catalog.FileTable

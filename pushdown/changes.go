package pushdown

import (
	"context"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Changes are found in three steps. A token proves that nothing has changed, hints say where to look first, and
// fingerprints decide.

// Prober tells the state of tables without reading their rows. A Source tells it as of now, and a Snapshot as of its moment.
type Prober interface {
	// Probe gives one state for each table, which it finds by name. A table that is gone has the zero state.
	Probe(ctx context.Context, tables []*tree.Table) ([]TableState, error)
}

// TableState is what a probe learns of a table. Its strings mean nothing but by being equal or not.
type TableState struct {
	// Token proves, by being equal in two probes, that the table's rows and definition are the same. It may also change
	// for no reason. It is empty where nothing can prove that: a foreign table, a view that reads the clock.
	Token string
	// Hint usually changes when this table's rows do, and seldom otherwise. A source whose Token changes only with this
	// table repeats it here; one that has no idea leaves it empty.
	Hint string
	// Parts are the partitions of a table that is divided by ranges of one column.
	Parts []TablePart
	// AppendOnly marks a stream, in which no range changes once it has landed. Kept is when the rows that it has now landed.
	AppendOnly bool
	Kept       catalog.Range

	// Definition covers which table has the name, and all else that decides its rows without showing in their
	// fingerprints. It is the same across restarts, and when rows are written or a column is added.
	Definition string
	// Columns does the same for each column, by name: which column it is, its type and collation, an enum's labels,
	// a virtual column's expression.
	Columns map[string]string
}

// TablePart is one partition of a table.
type TablePart struct {
	Name string
	Hint string
	// The values of the column Column lie between Low and High, both included. A NULL is no bound.
	Column    string
	Low, High value.Value
}

// Fingerprinter sums up rows, in a way that is the same across restarts.
type Fingerprinter interface {
	// Fingerprints takes a query that selects one integer expression, never NULL, from a table, perhaps with a filter and
	// left joins. For each value it gives the sum of the fingerprints of the rows that have it. A row's fingerprint
	// counts one, has a hash that changes whenever that row of the first table does, and does not depend on the query.
	//
	// A query with no target, filter or join asks for the whole table, under 0, which a source of files should tell
	// without reading them. That sum is compared only with others of the whole table.
	Fingerprints(ctx context.Context, statement *Statement) (map[int64]catalog.Fingerprint, error)
}

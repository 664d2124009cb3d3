// Package duck owns the embedded DuckDB as an engine with PostgreSQL's meaning.
//
// A bound tree is lowered, node by node, to one of three things: DuckDB's own SQL where that is known to mean the same;
// a call back into Go, mostly to package eval, where it is not; or a refusal. DuckDB never sees a session's time zone,
// and never divides a numeric.
package duck

import (
	"context"
	"time"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// Engine runs bound queries on a DuckDB. It holds no state of its own, so one can be made for each statement.
type Engine struct {
	DB *driver.DB
	// Table supplies a table that a query reads.
	Table func(ctx context.Context, table *tree.Table) (Table, error)
	// Function, if set, is offered every Call, Operator and Cast, System ones included, and gives nil for those that it
	// leaves to the engine. What it gives is called, perhaps concurrently, with the values of the node's arguments; for
	// a Strict node none is NULL. A function that returns a set gives it as an array.
	Function func(e *tree.Expr) eval.Func
}

// Table is the content of a table: Rows, or else SQL. Object identifiers (oid, regclass and their like) may be given as
// integers or as their digits, and an int2vector or oidvector as an array or as its text.
type Table struct {
	Rows value.Table
	// SQL is a query in DuckDB's dialect that gives the table's columns in order, each of its type's Storage.
	SQL string
}

// Collations say how the engine treats text: it is ordered by its bytes, and its case follows Unicode.
func Collations() map[string]tree.Collation {
	return map[string]tree.Collation{"": {Locale: "C.UTF-8", Bytewise: true, Deterministic: true}}
}

var schema = &tree.Schema{TimeZone: "UTC", Collations: Collations()}

// Run implements pushdown.Engine.
func (e *Engine) Run(ctx context.Context, statement *pushdown.Statement) (value.Rows, error) {
	result, err := e.Start(ctx, statement)
	if err != nil {
		return nil, err
	}
	return result, nil
}

// Start is Run with a result that can also be read in batches.
func (e *Engine) Start(ctx context.Context, statement *pushdown.Statement) (*driver.Result, error) {
	l := &lowering{
		ctx: ctx, engine: e, inputs: statement.Inputs, callbacks: e.DB.NewStatement(),
		env:     &eval.Env{Settings: statement.Settings, Schema: schema, Now: time.Now()},
		ctes:    map[tree.RelID][]tree.RelColumn{},
		padded:  map[*tree.Expr]decimal{},
		goCalls: map[*tree.Expr]goCall{},
		locals:  map[*tree.Expr]*tree.Expr{},
	}
	fold := tree.BottomUp(tree.Mapper{Expr: func(node *tree.Expr) *tree.Expr { return eval.Fold(node, l.env) }})
	folded := fold.Query(statement.Query)
	if err := checkDepth(folded); err != nil {
		return nil, err
	}
	lowered := l.query(folded)
	if l.err != nil {
		return nil, l.err
	}
	sql, err := sqlprint.Print(lowered, dialect{})
	if err != nil {
		return nil, err
	}
	types := make([]value.Type, len(statement.Query.Targets))
	for i, target := range statement.Query.Targets {
		types[i] = target.Expr.Type
	}
	return l.callbacks.Start(ctx, sql, types)
}

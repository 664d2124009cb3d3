// Package pgcatalog owns pg_catalog and information_schema: their relations, which describe a project's visible tables
// and nothing else of its source, and their functions. It runs any query that needs them.
package pgcatalog

//go:generate go test -run TestFixedTablesAgreeWithPostgreSQL -regenerate

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/duck"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
	"github.com/cubist-db/cubist/server/pgcatalog/loops"
)

// Catalog serves all projects. Its methods may be called concurrently.
type Catalog struct {
	system *tree.Schema
	memory int64
	// quickly is loops.Run, which tests watch and switch off.
	quickly func(context.Context, *tree.Query, []loops.Input, eval.Env, func(*tree.Expr) eval.Func) (value.Table, error)

	mu        sync.Mutex
	databases map[string]*database // by project

	opening sync.Once
	db      *driver.DB
	openErr error
}

// New makes a catalog. It lists the provided tables too, whose rows come with each Request. memory bounds its embedded
// engine, as in driver.OpenWithin.
func New(provided []*tree.Table, memory int64) *Catalog {
	return &Catalog{system: systemSchema(provided), memory: memory, quickly: loops.Run, databases: map[string]*database{}}
}

// Schema holds the system tables, for binding.
func (c *Catalog) Schema() *tree.Schema { return c.system }

// Close ends the embedded engine.
func (c *Catalog) Close() {
	c.opening.Do(func() { c.openErr = context.Canceled })
	if c.db != nil {
		c.db.Close()
	}
}

// Request is a query that needs the catalogs.
type Request struct {
	Version    *catalog.Version
	Project    *catalog.Project
	User       string
	SearchPath []string
	Settings   value.Settings
	Now        time.Time // the transaction's start
	// Query has an Input in place of each provided table. Results are remembered by its pointer.
	Query  *tree.Query
	Params []value.Value
	Inputs []value.Table
}

// Run starts a query that reads no table of the source. Values of regclass and its like are given as names.
func (c *Catalog) Run(ctx context.Context, r *Request) (value.Rows, error) {
	d := c.database(r.Version, r.Project)
	key := keyOf(r)
	if table, ok := d.results.get(key); ok {
		return table.Rows(), nil
	}
	s := c.statement(d, r)
	q, err := s.prepare()
	if err != nil {
		return nil, err
	}
	rows, err := c.execute(ctx, s, q)
	if err != nil {
		return nil, err
	}
	if rows = s.named(rows, q); s.varies {
		return rows, nil
	}
	return d.results.record(key, rows), nil
}

func (c *Catalog) statement(d *database, r *Request) *statement {
	return &statement{database: d, Request: r, env: &eval.Env{Settings: r.Settings, Schema: c.system, Now: r.Now}}
}

// Answer gives a query of the source's tables with constants in place of its parameters and catalog functions, so that
// the source can run it.
func (c *Catalog) Answer(r *Request) (*tree.Query, error) {
	s := c.statement(c.database(r.Version, r.Project), r)
	s.env.Now = time.Time{} // the clock is the transaction's
	isSystem := func(e *tree.Expr) bool { return e.Volatility == tree.System }
	fold := tree.BottomUp(tree.Mapper{Expr: s.fold})
	q := tree.Replacer(func(e *tree.Expr) *tree.Expr {
		if e.Contains(isSystem) && !e.Contains(func(part *tree.Expr) bool { return part.Kind == tree.Column || part.Query != nil }) {
			return fold.Expr(e)
		}
		return nil
	}).Query(r.Query.WithParams(r.Params))
	q.Contains(func(e *tree.Expr) bool {
		switch {
		case isSystem(e) && e.Kind == tree.Call:
			s.fail(errMixed("call " + e.Name + " on a column"))
		case (isSystem(e) || isConst(e)) && referencesIn(e.Type) != nil:
			s.fail(errMixed("hold a value of type " + e.Type.String()))
		case isSystem(e):
			s.fail(errMixed("cast a column to or from regclass or its like"))
		}
		return s.err != nil
	})
	return q, s.err
}

func errMixed(what string) error {
	return sqlerr.Unsupported("a query that reads a table of the source cannot %s", what).
		WithHint("Use it in a subquery that reads only catalogs, and cast what that gives to text.")
}

// OIDs gives those that a project's catalogs have for a database and a role, or NULL for one that they do not list.
func (c *Catalog) OIDs(version *catalog.Version, project *catalog.Project, database, role string) (databaseOID, roleOID value.Value) {
	d := c.database(version, project)
	if oid, ok := d.databaseIDs[database]; ok {
		databaseOID = loops.OID(oid)
	}
	if oid, ok := d.roles[role]; ok {
		roleOID = loops.OID(oid)
	}
	return databaseOID, roleOID
}

func (c *Catalog) execute(ctx context.Context, s *statement, q *tree.Query) (value.Rows, error) {
	if s.givesNothing(q) {
		return value.Table(nil).Rows(), nil
	}
	if table, err := c.quickly(ctx, q, s.inputs, *s.env, s.function); !errors.Is(err, loops.ErrDeclined) {
		return table.Rows(), err
	}
	inputs := make([]value.Table, len(s.inputs))
	for i, input := range s.inputs {
		inputs[i] = input.Rows
	}
	if c.opening.Do(func() { c.db, c.openErr = driver.OpenWithin(c.memory, "") }); c.openErr != nil {
		return nil, c.openErr
	}
	engine := &duck.Engine{DB: c.db, Function: s.function}
	return engine.Run(ctx, &pushdown.Statement{Query: q, Settings: s.Settings, Inputs: inputs})
}

// database gives the catalogs of a project, which are kept for as long as nothing that they show changes.
func (c *Catalog) database(version *catalog.Version, project *catalog.Project) *database {
	c.mu.Lock()
	defer c.mu.Unlock()
	d := c.databases[project.Name]
	if d == nil || d.schema != project.Schema || !d.lists(version) {
		for name := range c.databases {
			if version.Projects[name] == nil {
				delete(c.databases, name)
			}
		}
		d = newDatabase(version, project, c.system)
		c.databases[project.Name] = d
	}
	return d
}

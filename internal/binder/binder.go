// Package binder owns the step from SQL text to a bound tree. It resolves names, types, operators and functions by
// PostgreSQL's rules and with its errors, and admits only visible tables and the routines of package builtin.
package binder

import (
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Scope is what a statement can name.
type Scope struct {
	Database string
	// System holds pg_catalog, information_schema and cubist. It may be nil.
	Schema, System *tree.Schema
	SearchPath     []string
}

// binder is the state of binding one statement. Its methods report an error by raise.
type binder struct {
	Scope
	statement Statement
	level     *level
	relations []origin // by RelID, less one
	nodes     int
	sites     []site

	takesParams bool
	params      []value.Type
	paramUses   []*tree.Expr
	expanded    []*tree.Expr // what $1, $2, ... stand for within a dialect's expansion

	strengths map[*tree.Expr]strength         // of the few collations that are not implicit
	records   map[*tree.Expr][]tree.RelColumn // the fields of calls that give records
	untyped   map[*tree.Expr]*tree.Expr       // the literals in rows, as they were before they became text

	repeating int
	repeated  map[*pg.Node]*tree.Expr

	aggregates []ownedAggregate
	ofModel    bool // it binds a model's or cube's definition, and not a query
}

// origin says where a relation stands, and what query, if any, gives its columns.
type origin struct {
	level    *level
	relation *tree.Relation
	query    *tree.Query
}

func (s Scope) binder(statement Statement) *binder {
	return &binder{Scope: s, statement: statement, sites: make([]site, 0, 32)}
}

// Bind binds a query. A parameter whose OID is 0 or missing takes its type from its use.
func (s Scope) Bind(stmt Statement, paramOIDs []uint32) (q *tree.Query, params []value.Type, err error) {
	defer catch(&err)
	b := s.binder(stmt)
	b.takesParams = true
	for _, oid := range paramOIDs {
		b.params = append(b.params, b.typeByOID(oid))
	}
	bound := b.query(b.selectOf(stmt.Node), nil)
	b.checkParams()
	return bound, b.params, nil
}

// BindExpr binds an expression that stands alone, and converts it to want as an assignment would.
func (s Scope) BindExpr(stmt Statement, node *pg.Node, want value.Type) (e *tree.Expr, err error) {
	defer catch(&err)
	b := s.binder(stmt)
	b.push()
	e = b.exprIn(inArguments, node)
	if !canCoerce(e.Type, want, builtin.Assignment) {
		b.fail(b.at(e), pgerrcode.DatatypeMismatch, "argument of type %s cannot be coerced to the expected type %s", nameOf(e.Type), nameOf(want))
	}
	return b.coerce(e, want), nil
}

// selectOf refuses any statement but a query.
func (b *binder) selectOf(node *pg.Node) *pg.SelectStmt {
	var command string
	switch n := node.Node.(type) {
	case *pg.Node_SelectStmt:
		return n.SelectStmt
	case *pg.Node_InsertStmt:
		command = "INSERT"
	case *pg.Node_UpdateStmt:
		command = "UPDATE"
	case *pg.Node_DeleteStmt:
		command = "DELETE"
	case *pg.Node_MergeStmt:
		command = "MERGE"
	default:
		command = "this statement"
	}
	b.refuseWrite(command)
	return nil
}

func (b *binder) refuseWrite(command string) {
	b.fail(nowhere, pgerrcode.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", command)
}

// failure carries an error up from the depths of binding to catch.
type failure struct{ err *sqlerr.Error }

func catch(err *error) {
	switch caught := recover().(type) {
	case nil:
	case failure:
		*err = caught.err
	default:
		panic(caught)
	}
}

func (b *binder) raise(location int32, err *sqlerr.Error) {
	panic(failure{err.At(b.statement.Position(location))})
}

func (b *binder) fail(location int32, code, format string, args ...any) {
	b.raise(location, sqlerr.New(code, format, args...))
}

func (b *binder) unsupported(location int32, what string) {
	b.raise(location, sqlerr.Unsupported("%s is not supported", what))
}

// grow counts nodes of the bound tree against the limit.
func (b *binder) grow(nodes int) {
	if b.nodes += nodes; b.nodes > maxNodes {
		b.fail(nowhere, pgerrcode.StatementTooComplex, "statement is too complex: it expands to over %d expressions", maxNodes)
	}
}

// reuse accounts for one more use of e, so that sharing cannot hide a tree of exponential size.
func (b *binder) reuse(e *tree.Expr) *tree.Expr {
	if e.Kind > tree.Column {
		e.Visit(func(*tree.Expr) { b.grow(1) })
	}
	return e
}

// register gives a relation of the current level its ID.
func (b *binder) register(r *tree.Relation, query *tree.Query) *tree.Relation {
	b.grow(len(r.Columns) / 4)
	b.relations = append(b.relations, origin{b.level, r, query})
	r.ID = tree.RelID(len(b.relations))
	return r
}

func (b *binder) originOf(column *tree.Expr) origin { return b.relations[column.Rel-1] }

// words gives the parts of a dotted name or a list of names.
func words(nodes []*pg.Node) []string {
	list := make([]string, len(nodes))
	for i, node := range nodes {
		list[i] = word(node)
	}
	return list
}

func word(node *pg.Node) string {
	if s := node.GetString_(); s != nil {
		return s.Sval
	}
	return "*"
}

func dotted(nodes []*pg.Node) string { return strings.Join(words(nodes), ".") }

// qualified splits the name of a function, operator, type or collation.
func (b *binder) qualified(names []*pg.Node, location int32) (schema, name string) {
	switch last := len(names) - 1; {
	case last == 0:
		return "", word(names[0])
	case last > 2:
		b.fail(location, pgerrcode.SyntaxError, "improper qualified name (too many dotted names): %s", dotted(names))
	case last == 2 && word(names[0]) != b.Database:
		b.raise(location, sqlerr.Unsupported("cross-database references are not implemented: %s", dotted(names)))
	}
	return word(names[len(names)-2]), word(names[len(names)-1])
}

const pgCatalog = "pg_catalog"

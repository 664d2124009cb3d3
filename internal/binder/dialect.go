package binder

import (
	"strings"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
)

// Dialect is another system's SQL, as far as it differs from PostgreSQL's. In any dialect, names match in either case.
// Its statements bind to ordinary trees, under the same checks.
type Dialect interface {
	// Parse is the package's Parse for the dialect's text.
	Parse(sql string) ([]Statement, error)
	// Table finds a table by the dialect's name for it, or gives nil to leave that to PostgreSQL's rules.
	Table(visible *tree.Schema, schema, name string) *tree.Table
	// Label gives the name under which a result shows a table's column.
	Label(column string) string
	// Expand gives the PostgreSQL expression that a function or operator stands for, with $1, $2, ... for args, or "" if
	// it means the same in both. A CASE whose results have no common type is the function "case" of condition, result, ..., else.
	Expand(name string, args []*tree.Expr) (string, error)
}

// ParseIn is Parse for a dialect.
func ParseIn(dialect Dialect, sql string) ([]Statement, error) {
	statements, err := dialect.Parse(sql)
	for i := range statements {
		statements[i].dialect = dialect
	}
	return statements, err
}

func (b *binder) sameName(one, other string) bool {
	return one == other || b.statement.dialect != nil && strings.EqualFold(one, other)
}

func (b *binder) findTable(schema, name string) *tree.Table {
	if dialect := b.statement.dialect; dialect != nil {
		if table := dialect.Table(b.Schema, schema, name); table != nil {
			return table
		}
	}
	return b.Table(schema, name)
}

func (b *binder) label(c column) string {
	if dialect := b.statement.dialect; dialect != nil && c.merged == nil && c.relation.Table != nil {
		return dialect.Label(c.name)
	}
	return c.name
}

// expands reports whether the dialect has a meaning of its own for an operator.
func (b *binder) expands(name string, args ...*tree.Expr) bool {
	if b.statement.dialect == nil {
		return false
	}
	sql, err := b.statement.dialect.Expand(name, args)
	return sql != "" || err != nil
}

// expand binds what the dialect makes of a function or operator, or gives nil.
func (b *binder) expand(name string, args []*tree.Expr) *tree.Expr {
	if b.statement.dialect == nil {
		return nil
	}
	sql, err := b.statement.dialect.Expand(name, args)
	if err != nil {
		b.raise(nowhere, sqlerr.From(err))
	}
	if sql == "" {
		return nil
	}
	outer := b.statement
	_, node := parseExpr("SELECT ", sql, "one expression")
	b.statement, b.expanded = Statement{}, args
	e := b.expr(node)
	b.statement, b.expanded = outer, nil
	return e
}

// Package sqlprint owns the way from a bound tree back to SQL: fully bracketed and qualified, with generated aliases and
// typed constants, so that an engine finds exactly the tables and functions that the binder did.
//
// A Printer knows the structure of a query and the forms that are standard SQL. A Dialect adds the rest.
package sqlprint

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
)

// Dialect is one engine's SQL. Each method prints a node in its own way, or calls the Printer's standard form for it.
type Dialect interface {
	// Expr prints e so that it can stand as any operand. See Printer.StandardExpr.
	Expr(p *Printer, e *tree.Expr)
	// Relation prints an item of a FROM clause, which goes by Alias and ColumnName. See Printer.StandardRelation.
	Relation(p *Printer, r *tree.Relation)
}

// Printer prints one statement.
type Printer struct {
	dialect Dialect
	out     strings.Builder
	scope   []*tree.Relation // innermost last, since a rewritten tree may use an ID more than once
	err     error
}

// Print gives q in a dialect. The result's columns are named c0, c1, ...; a query that has none is given one, which is
// always true.
func Print(q *tree.Query, dialect Dialect) (string, error) {
	p := &Printer{dialect: dialect}
	p.query(q)
	if p.err != nil {
		return "", p.err
	}
	return p.out.String(), nil
}

// Print appends each part: a string as it is, an int, a *tree.Expr, *tree.Relation or *tree.Query, or a []*tree.Expr or
// []tree.SortKey with commas between its items.
func (p *Printer) Print(parts ...any) {
	for _, part := range parts {
		switch part := part.(type) {
		case string:
			p.out.WriteString(part)
		case int:
			p.out.WriteString(strconv.Itoa(part))
		case *tree.Expr:
			p.expr(part)
		case *tree.Relation:
			p.dialect.Relation(p, part)
		case *tree.Query:
			p.query(part)
		case []*tree.Expr:
			p.List(len(part), ", ", func(i int) { p.expr(part[i]) })
		case []tree.SortKey:
			p.List(len(part), ", ", func(i int) { p.Print(part[i].Expr, direction(part[i])) })
		default:
			panic(fmt.Sprintf("sqlprint cannot print a %T", part))
		}
	}
}

// List calls item for each of count items, and prints separator between them.
func (p *Printer) List(count int, separator string, item func(i int)) {
	for i := range count {
		if i > 0 {
			p.out.WriteString(separator)
		}
		item(i)
	}
}

// Fail makes err the outcome, unless an earlier one is.
func (p *Printer) Fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *Printer) malformed(format string, args ...any) {
	p.Fail(sqlerr.New(pgerrcode.InternalError, "cannot print a query: "+format, args...))
}

func (p *Printer) column(e *tree.Expr) {
	for _, r := range slices.Backward(p.scope) {
		if r.ID == e.Rel && e.Index < len(r.Columns) {
			p.Print(Alias(r), ".", ColumnName(r, e.Index))
			return
		}
	}
	p.malformed("column %d of relation %d is not in scope", e.Index, e.Rel)
}

// Alias is the name under which r is printed. It depends on r alone, because PostgreSQL matches a subquery in GROUP BY
// with one in the target list only if their aliases are the same too.
func Alias(r *tree.Relation) string { return "t" + strconv.Itoa(int(r.ID)) }

// ColumnName is the name under which a column of r is printed: its own in a table, and otherwise c0, c1, ...
func ColumnName(r *tree.Relation, index int) string {
	if r.Kind == tree.TableScan {
		return Identifier(r.Table.Columns[index].Name)
	}
	return "c" + strconv.Itoa(index)
}

// Identifier quotes a name.
func Identifier(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// TableName quotes and qualifies a table's name.
func TableName(t *tree.Table) string { return Identifier(t.Schema) + "." + Identifier(t.Name) }

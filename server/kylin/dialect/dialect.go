// Package dialect owns Apache Kylin's SQL: what PostgreSQL's grammar cannot read is respelled in its tokens, what needs
// no types is changed in its parse tree, and the rest is expanded by the binder.
package dialect

import (
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
)

// Kylin is the dialect.
type Kylin struct{}

// Catalog is the name of Kylin's only catalog.
const Catalog = "defaultCatalog"

const (
	kylinSchema  = "DEFAULT"
	publicSchema = "public"
)

// Name gives Kylin's name for a table, alias or column.
func Name(name string) string { return strings.ToUpper(name) }

// SchemaName gives Kylin's name for a schema.
func SchemaName(schema string) string {
	if schema == publicSchema {
		return kylinSchema
	}
	return Name(schema)
}

// Parse reads one query, or EXPLAIN of one.
func (Kylin) Parse(sql string) ([]binder.Statement, error) {
	tokens, err := scan(sql)
	if err != nil {
		return nil, err
	}
	statements, err := binder.Parse(respell(sql, tokens))
	if err != nil {
		return nil, err
	}
	if len(statements) != 1 {
		return nil, sqlerr.New(pgerrcode.SyntaxError, "expected one statement, not %d", len(statements))
	}
	query := statements[0].Node
	if explain := query.GetExplainStmt(); explain != nil {
		query = explain.Query
	}
	if query.GetSelectStmt() == nil {
		return nil, sqlerr.Unsupported("only queries are supported here").WithHint("Send other statements over the PostgreSQL protocol.")
	}
	statements[0].Text = strings.TrimSpace(sql)
	rewriter{quoted: quotedAliases(tokens)}.rewrite(query)
	return statements, nil
}

// Table prefers the name as it is written. Without a schema it takes DEFAULT's table, or else the only one of that name.
func (Kylin) Table(visible *tree.Schema, schema, name string) *tree.Table {
	var named, inSchema []*tree.Table
	for _, table := range visible.Tables {
		if !strings.EqualFold(table.Name, name) {
			continue
		}
		named = append(named, table)
		if strings.EqualFold(table.Schema, schema) || table.Schema == publicSchema && (schema == "" || Name(schema) == kylinSchema) {
			if table.Name == name {
				return table
			}
			inSchema = append(inSchema, table)
		}
	}
	switch {
	case len(inSchema) == 1:
		return inSchema[0]
	case len(named) == 1 && schema == "":
		return named[0]
	}
	return nil
}

// Label is Name.
func (Kylin) Label(column string) string { return Name(column) }

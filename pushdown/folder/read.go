package folder

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// read gives DuckDB's query for a table's files, with the columns and types that the table was described with.
func (s *source) read(c *content, groups []fileGroup, table *tree.Table) duck.Table {
	var selects []string
	for _, group := range groups {
		if len(group.files) == 0 {
			continue
		}
		columns := make([]string, len(table.Columns))
		for j, wanted := range table.Columns {
			sql := group.readColumn(c.place, wanted)
			if wanted.Name != pathColumn && !slices.ContainsFunc(groups, func(g fileGroup) bool { return g.layout.column(wanted.Name) != nil }) {
				sql = outdated(pgerrcode.UndefinedColumn, "column %s is no longer in %s", wanted.Name, c.Path)
			}
			columns[j] = fmt.Sprintf("CAST(%s AS %s) AS %s", sql, duck.Storage(wanted.Type), driver.QuoteName(fmt.Sprint("column ", j)))
		}
		l := group.layout
		query := fmt.Sprintf("SELECT %s FROM %s(%s, %s, filename = %s)",
			strings.Join(columns, ", "), l.reader, s.paths(group.files...), l.options, driver.Quote(pathColumn))
		if l.filter != "" {
			query += " WHERE " + l.filter
		}
		selects = append(selects, query)
	}
	return duck.Table{SQL: unionAll(selects)}
}

// unionAll nests evenly, as DuckDB limits the depth of a query.
func unionAll(selects []string) string {
	if len(selects) <= 1 {
		return strings.Join(selects, "")
	}
	half := len(selects) / 2
	return "(" + unionAll(selects[:half]) + ") UNION ALL (" + unionAll(selects[half:]) + ")"
}

// readColumn never lets a value be rounded or cut to fit: a column that no longer fits fails the queries that use it.
func (g fileGroup) readColumn(p place, wanted tree.TableColumn) string {
	found := g.layout.column(wanted.Name)
	switch {
	case wanted.Name == pathColumn:
		return driver.QuoteName(pathColumn)
	case found == nil || found.typ.OID == 0:
		return "NULL"
	case wanted.Type.Is(value.Text) && found.text != "":
		return found.text
	}
	if wide, ok := widen(wanted.Type, found.typ); ok && wide == wanted.Type {
		return found.sql
	}
	if declared, ok := p.declared(wanted.Name); ok && declared == wanted.Type {
		return found.sql
	}
	return outdated(pgerrcode.DatatypeMismatch, "column %s of %s is now %s, not %s", wanted.Name, g.files[0].path, found.typ, wanted.Type)
}

func outdated(code, format string, args ...any) string {
	return driver.Raise(code, driver.Quote(fmt.Sprintf(format, args...)+"; try again shortly, or apply the project again"))
}

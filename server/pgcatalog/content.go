package pgcatalog

import (
	"fmt"
	"slices"
	"sync"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
	"github.com/cubist-db/cubist/server/pgcatalog/loops"
)

// row has a relation's values by column name, as plain Go values or as text. A column that is left out is NULL, or the
// zero of its type if it is NOT NULL.
type row map[string]any

func (r row) text(column string) string {
	text, _ := r[column].(string)
	return text
}

// content is the rows of one relation. It is filled on first use, and does not change after.
type content struct {
	table   *tree.Table
	filling sync.Once
	rows    value.Table
	blank   []value.Value
	columns map[string]int
	indexes []func() map[string]value.Table // by column
}

// generators make the rows that a relation has besides its fixed ones.
var generators = map[string]func(d *database, add func(row)){}

func generate(schema string, byName map[string]func(d *database, add func(row))) {
	for name, generator := range byName {
		generators[schema+"."+name] = generator
	}
}

func (d *database) content(table *tree.Table) *content {
	c := d.contents[table]
	c.filling.Do(func() {
		c.columns = map[string]int{}
		for i, column := range table.Columns {
			c.columns[column.Name] = i
			c.blank = append(c.blank, blank(table, column))
			c.indexes = append(c.indexes, sync.OnceValue(func() map[string]value.Table { return c.index(i) }))
		}
		for r := range fixedRows(table.Name) {
			c.add(r)
		}
		if generator := generators[table.String()]; generator != nil {
			generator(d, c.add)
		}
	})
	return c
}

// catalog is the content of a relation of pg_catalog.
func (d *database) catalog(name string) *content { return d.content(d.catalogs[name]) }

func blank(table *tree.Table, column tree.TableColumn) value.Value {
	switch t := column.Type; {
	case column.Hidden:
		return loops.OID(table.OID)
	case !column.NotNull:
		return value.Null
	case t.Is(value.Bool), t.IsInteger():
		return value.OfInt(0)
	case t.IsFloat():
		return value.OfFloat(0)
	case driver.IsIdentifier(t):
		return loops.OID(0)
	}
	return value.OfText("")
}

func (c *content) add(r row) {
	values := slices.Clone(c.blank)
	for name, v := range r {
		i, ok := c.columns[name]
		if !ok {
			panic(fmt.Sprintf("%s has no column %s", c.table, name))
		}
		values[i] = valueOf(c.table.Columns[i].Type, v)
	}
	c.rows = append(c.rows, values)
}

func valueOf(t value.Type, v any) value.Value {
	switch v := v.(type) {
	case value.Value:
		return v
	case bool:
		return value.OfBool(v)
	case int:
		return value.OfInt(int64(v))
	case uint32:
		return loops.OID(v)
	case float64:
		return value.OfFloat(v)
	case string:
		if t.Is(value.Bool) || t.IsInteger() {
			parsed, _ := value.ParseText(t, v, nil) // it is PostgreSQL's own output
			return parsed
		}
		return value.OfText(v)
	}
	return value.Null
}

func (c *content) index(column int) map[string]value.Table {
	index := map[string]value.Table{}
	for _, values := range c.rows {
		if v := values[column]; !v.IsNull() {
			index[loops.Key(v)] = append(index[loops.Key(v)], values)
		}
	}
	return index
}

// where lists the rows that have v in a column.
func (c *content) where(column string, v value.Value) value.Table {
	return c.indexes[c.columns[column]]()[loops.Key(v)]
}

// record is one row of a relation.
type record struct {
	*content
	values []value.Value
}

func (c *content) byOID(oid uint32) (record, bool) {
	rows := c.where("oid", loops.OID(oid))
	if len(rows) == 0 {
		return record{}, false
	}
	return record{c, rows[0]}, true
}

func (r record) get(column string) value.Value { return r.values[r.columns[column]] }

func orNull(text string) value.Value {
	if text == "" {
		return value.Null
	}
	return value.OfText(text)
}

func arrayOf[T any](items []T, element func(T) value.Value) value.Value {
	elements := make([]value.Value, len(items))
	for i, item := range items {
		elements[i] = element(item)
	}
	return value.OfArray(elements)
}

package postgres

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

var (
	//go:embed sql/roots.sql
	rootsSQL string
	//go:embed sql/describe.sql
	describeSQL string
	//go:embed sql/tables.sql
	tablesSQL string
)

// noJIT is for queries of the catalog, whose costs the planner overrates so much that it would compile them.
const noJIT = "SELECT pg_catalog.set_config('jit', 'off', true)"

// description is the result of describeSQL. Being one query, that sees one state of the catalog.
type description struct {
	TimeZone, Version, Encoding string
	Database                    databaseRow
	Collations                  []collationRow
	Types                       []typeRow
	Enums                       map[uint32][]string
	Tables                      []*tree.Table
	Columns                     []columnRow
	Keys                        []keyRow
}

type databaseRow struct{ DatLocProvider, DatCollate, DatCType, DatICULocale, DatLocale string }

type collationRow struct {
	OID                                                             uint32
	Schema, CollName                                                string
	CollProvider, CollCollate, CollCType, CollICULocale, CollLocale string
	CollIsDeterministic                                             bool
}

type typeRow struct {
	OID, Pair     uint32
	Schema, Name  string // of the element, for an array
	IsArray, Enum bool
}

type columnRow struct {
	Table, Type, Collation uint32
	Number                 int
	Name, Comment          string
	Typmod                 int32
	NotNull                bool
}

type keyRow struct {
	Table, Target          uint32
	Name                   string
	Columns, TargetColumns []int
	Primary                bool
}

func (s *source) Describe(ctx context.Context, patterns []pushdown.TablePattern) (*tree.Schema, error) {
	var d description
	if err := queryJSON(ctx, s, &d, "WITH RECURSIVE\n"+rootsSQL+familySQL+describeSQL, patternsJSON(patterns)); err != nil {
		return nil, err
	}
	return d.schema(), nil
}

func (s *source) Tables(ctx context.Context) (names []pushdown.TablePattern, err error) {
	err = queryJSON(ctx, s, &names, tablesSQL)
	return names, err
}

func patternsJSON(patterns []pushdown.TablePattern) []byte {
	objects := make([]map[string]string, len(patterns))
	for i, pattern := range patterns {
		objects[i] = map[string]string{"schema": pattern.Schema, "name": pattern.Name}
	}
	data, _ := json.Marshal(objects) // strings cannot fail
	return data
}

func qualified(schema, name string) string {
	return sqlprint.Identifier(schema) + "." + sqlprint.Identifier(name)
}

func (d *description) schema() *tree.Schema {
	db := d.Database
	schema := &tree.Schema{Tables: d.Tables, Enums: d.Enums, TimeZone: d.TimeZone, ServerVersion: d.Version, Collations: map[string]tree.Collation{
		"": d.collation(collationRow{
			CollProvider: db.DatLocProvider, CollCollate: db.DatCollate, CollCType: db.DatCType,
			CollICULocale: db.DatICULocale, CollLocale: db.DatLocale, CollIsDeterministic: true,
		}),
	}}
	collations := map[uint32]string{}
	for _, row := range d.Collations {
		collations[row.OID] = qualified(row.Schema, row.CollName)
		schema.Collations[collations[row.OID]] = d.collation(row)
	}
	types := map[uint32]value.Type{}
	for _, row := range d.Types {
		types[row.OID] = row.valueType()
	}
	tables := map[uint32]*tree.Table{}
	for _, table := range d.Tables {
		tables[table.OID] = table
	}
	numbers := map[uint32][]int{} // of each table's visible columns
	for _, row := range d.Columns {
		t := types[row.Type].WithTypmod(row.Typmod)
		t.Collation = collations[row.Collation]
		table := tables[row.Table]
		table.Columns = append(table.Columns, tree.TableColumn{Name: row.Name, Type: t, NotNull: row.NotNull, Comment: row.Comment})
		numbers[row.Table] = append(numbers[row.Table], row.Number)
	}
	for _, row := range d.Keys {
		columns, targets := positions(numbers[row.Table], row.Columns), positions(numbers[row.Target], row.TargetColumns)
		if slices.Contains(columns, -1) || slices.Contains(targets, -1) {
			continue
		}
		key := tree.Key{Name: row.Name, Columns: columns, Primary: row.Primary}
		if target := tables[row.Target]; target != nil {
			key.References = &tree.Reference{Schema: target.Schema, Table: target.Name, Columns: targets}
		}
		tables[row.Table].Keys = append(tables[row.Table].Keys, key)
	}
	return schema
}

// positions finds each of wanted in all, or gives -1 for it.
func positions(all, wanted []int) []int {
	found := make([]int, len(wanted))
	for i, number := range wanted {
		found[i] = slices.Index(all, number)
	}
	return found
}

func (row typeRow) valueType() value.Type {
	if t, builtIn := value.TypeByOID(row.OID); builtIn {
		return t
	}
	t := value.Type{OID: row.OID, Pair: row.Pair, Name: qualified(row.Schema, row.Name), Enum: row.Enum}
	if row.IsArray {
		t.Name, t.Enum, t.OfEnum = t.Name+"[]", false, row.Enum
	}
	return t
}

// collation names a locale so that two are alike only if they order and change case alike.
func (d *description) collation(row collationRow) tree.Collation {
	c := tree.Collation{Locale: cmp.Or(row.CollLocale, row.CollICULocale), Deterministic: row.CollIsDeterministic}
	switch row.CollProvider {
	case "i":
		c.Locale = "icu:" + c.Locale
	case "b":
		c.Locale, c.Bytewise = "builtin:"+c.Locale, true
	default:
		c.Locale = row.CollCollate
		c.Bytewise = slices.Contains([]string{"c", "posix", "c.utf8", "c.utf-8"}, strings.ToLower(c.Locale))
		if row.CollCType != row.CollCollate {
			c.Locale += "/" + row.CollCType
		}
	}
	c.Bytewise = c.Bytewise && d.Encoding == "UTF8" // the bytes that Cubist sees are UTF-8
	return c
}

package pgcatalog

import (
	"embed"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/pushdown/duck"
)

const (
	pgCatalog         = "pg_catalog"
	informationSchema = "information_schema"
	cCollation        = `"pg_catalog"."C"`
)

// Each of these tables is the result of the SQL file beside it.
//
//go:embed fixed/*.tsv
var fixed embed.FS

// fixedRows reads one of the fixed tables, whose first line names its columns.
func fixedRows(name string) iter.Seq[row] {
	data, _ := fixed.ReadFile("fixed/" + name + ".tsv") // a table with no file has no fixed rows
	header, body, _ := strings.Cut(string(data), "\n")
	columns := strings.Split(header, "\t")
	return func(yield func(row) bool) {
		for line := range strings.Lines(body) {
			r := make(row, len(columns))
			for i, field := range strings.Split(strings.TrimSuffix(line, "\n"), "\t") {
				r[columns[i]] = field
			}
			if !yield(r) {
				return
			}
		}
	}
}

// systemSchema has all of PostgreSQL's relations. Those that describe what Cubist lacks are empty.
func systemSchema(provided []*tree.Table) *tree.Schema {
	schema := &tree.Schema{Tables: slices.Clone(provided), TimeZone: "UTC", Collations: duck.Collations()}
	used := oids{}
	for r := range fixedRows("relations") {
		table := &tree.Table{Schema: r.text("schema"), Name: r.text("relname"), Kind: tree.TableKind(r.text("relkind")), System: true}
		if slices.ContainsFunc(provided, table.Is) {
			continue
		}
		number, _ := strconv.Atoi(r.text("oid"))
		if table.OID = uint32(number); number == 0 {
			table.OID = used.derive("relation", table.Schema, table.Name)
		}
		for column := range strings.FieldsSeq(r.text("columns")) {
			table.Columns = append(table.Columns, readColumn(column))
		}
		if table.Kind == tree.PlainTable {
			if table.Columns[0].Name == "oid" {
				table.Keys = []tree.Key{{Name: table.Name + "_oid_index", Columns: []int{0}, Primary: true}}
			}
			table.Columns = append(table.Columns, tree.TableColumn{Name: "tableoid", Type: oidType, NotNull: true, Hidden: true})
		}
		schema.Tables = append(schema.Tables, table)
	}
	return schema
}

func readColumn(text string) tree.TableColumn {
	text, notNull := strings.CutSuffix(text, "!")
	name, typeName, _ := strings.Cut(text, ":")
	if typeName == "anyarray" { // it is always NULL, and an engine needs a type
		typeName = "_text"
	}
	t, _ := builtin.Type(typeName)
	if t.Info().Collatable {
		t.Collation = cCollation
	}
	return tree.TableColumn{Name: name, Type: t, NotNull: notNull}
}

// oids are those that are taken.
type oids map[uint32]bool

// derive gives an object an OID from its name, which is therefore the same after a restart. It fits an integer, as
// drivers assume.
func (used oids) derive(name ...string) uint32 {
	const lowest = 1 << 30
	oid := lowest + uint32(xxh3.HashString(strings.Join(name, "\x00"))%(lowest/2))
	for used[oid] {
		oid++
	}
	used[oid] = true
	return oid
}

var oidType, _ = builtin.Type("oid")

package pgcatalog

import (
	"fmt"
	"maps"
	"strings"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/pgcatalog/loops"
)

// The relations of pg_catalog that describe tables and their keys.
func init() {
	generate(pgCatalog, map[string]func(*database, func(row)){
		"pg_class":            (*database).pgClass,
		"pg_attribute":        (*database).pgAttribute,
		"pg_constraint":       (*database).pgConstraint,
		"pg_index":            (*database).pgIndex,
		"pg_depend":           (*database).pgDepend,
		"pg_description":      (*database).pgDescription,
		"pg_tables":           (*database).pgTables,
		"pg_views":            (*database).pgViews,
		"pg_matviews":         (*database).pgMatviews,
		"pg_indexes":          (*database).pgIndexes,
		"pg_stat_all_tables":  (*database).pgStatTables,
		"pg_stat_user_tables": (*database).pgStatTables,
	})
}

func (d *database) pgClass(add func(row)) {
	class := func(oid uint32, schema, name string, own row) {
		r := row{
			"oid": oid, "relname": name, "relnamespace": d.namespaces[schema], "relowner": ownerOID, "reltuples": -1.0,
			"relpersistence": "p", "relispopulated": true, "relreplident": "n",
		}
		maps.Copy(r, own)
		add(r)
	}
	hasForeignKey := map[*table]bool{}
	for _, k := range d.keys {
		if k.target != nil {
			hasForeignKey[k.table], hasForeignKey[k.target] = true, true
		} else {
			class(k.indexOID, k.table.Schema, k.Name, row{"relkind": "i", "relam": btreeOID, "relnatts": len(k.Columns)})
		}
	}
	for _, t := range d.tables {
		// Clients look for foreign keys only where there are triggers, which is how PostgreSQL enforces them.
		r := row{"relkind": string(t.kind()), "reltype": t.rowType, "relnatts": len(t.columns()), "relhasindex": t.hasIndex(), "relhastriggers": hasForeignKey[t]}
		if t.Kind != tree.View && !t.System {
			r["relreplident"] = "d"
		}
		if t.kind() == tree.PlainTable || t.Kind == tree.MaterializedView {
			r["relam"] = heapOID
		}
		class(t.OID, t.Schema, t.Name, r)
	}
}

func (d *database) pgAttribute(add func(row)) {
	types := d.catalog("pg_type")
	attribute := func(relation uint32, number int, column tree.TableColumn) {
		t, _ := types.byOID(column.Type.OID)
		_, isArray := column.Type.Element()
		add(row{
			"attrelid": relation, "attname": column.Name, "atttypid": t.get("oid"), "attstattarget": -1, "attlen": t.get("typlen"),
			"attnum": number, "attndims": isArray, "attcacheoff": -1, "atttypmod": int(column.Type.Typmod()), "attbyval": t.get("typbyval"),
			"attalign": t.get("typalign"), "attstorage": t.get("typstorage"), "attnotnull": column.NotNull, "attislocal": true,
			"attcollation": d.collationOf(column.Type),
		})
	}
	for _, t := range d.tables {
		for i, column := range t.columns() {
			attribute(t.OID, i+1, column)
		}
	}
	for _, k := range d.keys {
		for i, at := range k.Columns {
			if column := k.table.Columns[at]; k.indexOID != 0 {
				attribute(k.indexOID, i+1, tree.TableColumn{Name: column.Name, Type: column.Type})
			}
		}
	}
}

func columnNumbers(columns []int) value.Value {
	return arrayOf(columns, func(index int) value.Value { return value.OfInt(int64(index + 1)) })
}

func (d *database) pgConstraint(add func(row)) {
	for _, k := range d.keys {
		r := row{
			"oid": k.oid, "conname": k.Name, "connamespace": d.namespaces[k.table.Schema], "contype": strings.ToLower(k.kind()[:1]),
			"convalidated": true, "conrelid": k.table.OID, "conindid": k.indexOID, "conislocal": true, "connoinherit": true,
			"confupdtype": " ", "confdeltype": " ", "confmatchtype": " ", "conkey": columnNumbers(k.Columns),
		}
		if k.target != nil {
			maps.Copy(r, row{"confrelid": k.target.OID, "confkey": columnNumbers(k.References.Columns), "confupdtype": "a", "confdeltype": "a", "confmatchtype": "s"})
		}
		if k.targetKey != nil {
			r["conindid"] = k.targetKey.indexOID
		}
		add(r)
	}
}

func (k *key) kind() string {
	switch {
	case k.Primary:
		return "PRIMARY KEY"
	case k.target != nil:
		return "FOREIGN KEY"
	}
	return "UNIQUE"
}

func (d *database) pgIndex(add func(row)) {
	for _, k := range d.keys {
		if k.indexOID == 0 {
			continue
		}
		vector := func(of func(index int, t value.Type) uint32) string {
			numbers := make([]uint32, len(k.Columns))
			for i, index := range k.Columns {
				numbers[i] = of(index, k.table.Columns[index].Type)
			}
			return strings.Trim(fmt.Sprint(numbers), "[]")
		}
		add(row{
			"indexrelid": k.indexOID, "indrelid": k.table.OID, "indnatts": len(k.Columns), "indnkeyatts": len(k.Columns),
			"indisunique": true, "indisprimary": k.Primary, "indimmediate": true, "indisvalid": true, "indisready": true, "indislive": true,
			"indkey":       vector(func(index int, _ value.Type) uint32 { return uint32(index + 1) }),
			"indcollation": vector(func(_ int, t value.Type) uint32 { return d.collationOf(t) }),
			"indclass":     vector(func(_ int, t value.Type) uint32 { return d.operatorClassOf(t) }),
			"indoption":    vector(func(int, value.Type) uint32 { return 0 }),
		})
	}
}

func (d *database) operatorClassOf(t value.Type) uint32 {
	if t.Is(value.Varchar) {
		t = value.Text
	}
	for _, values := range d.catalog("pg_opclass").where("opcintype", loops.OID(t.OID)) {
		return loops.OIDOf(values[0])
	}
	return 0
}

func (d *database) pgDepend(add func(row)) {
	classes, constraints := d.catalogs["pg_class"].OID, d.catalogs["pg_constraint"].OID
	for _, k := range d.keys {
		for _, index := range k.Columns {
			add(row{"classid": constraints, "objid": k.oid, "refclassid": classes, "refobjid": k.table.OID, "refobjsubid": index + 1, "deptype": "a"})
		}
		if k.indexOID != 0 {
			add(row{"classid": classes, "objid": k.indexOID, "refclassid": constraints, "refobjid": k.oid, "deptype": "i"})
		}
		if k.targetKey != nil {
			add(row{"classid": constraints, "objid": k.oid, "refclassid": classes, "refobjid": k.targetKey.indexOID, "deptype": "n"})
		}
	}
}

func (d *database) pgDescription(add func(row)) {
	describe := func(oid uint32, catalog string, number int, comment string) {
		if comment != "" {
			add(row{"objoid": oid, "classoid": d.catalogs[catalog].OID, "objsubid": number, "description": comment})
		}
	}
	describe(publicOID, "pg_namespace", 0, "standard public schema")
	describe(pgCatalogOID, "pg_namespace", 0, "system catalog schema")
	for _, t := range d.tables {
		describe(t.OID, "pg_class", 0, t.Comment)
		for i, column := range t.Columns {
			describe(t.OID, "pg_class", i+1, column.Comment)
		}
	}
}

func (d *database) pgTables(add func(row)) {
	for _, t := range d.tables {
		if t.kind() == tree.PlainTable || t.Kind == tree.PartitionedTable {
			add(row{
				"schemaname": t.Schema, "tablename": t.Name, "tableowner": owner, "hasindexes": t.hasIndex(),
				"hasrules": false, "hastriggers": false, "rowsecurity": false,
			})
		}
	}
}

func (d *database) pgViews(add func(row)) {
	for _, t := range d.tables {
		if t.Kind == tree.View {
			add(row{"schemaname": t.Schema, "viewname": t.Name, "viewowner": owner})
		}
	}
}

func (d *database) pgMatviews(add func(row)) {
	for _, t := range d.tables {
		if t.Kind == tree.MaterializedView {
			add(row{"schemaname": t.Schema, "matviewname": t.Name, "matviewowner": owner, "hasindexes": t.hasIndex(), "ispopulated": true})
		}
	}
}

func (d *database) pgIndexes(add func(row)) {
	for _, k := range d.keys {
		if k.indexOID != 0 {
			add(row{"schemaname": k.table.Schema, "tablename": k.table.Name, "indexname": k.Name, "indexdef": k.indexDefinition(qualify(k.table.Schema, k.table.Name))})
		}
	}
}

// pgStatTables leaves every counter NULL, as Cubist does not know them.
func (d *database) pgStatTables(add func(row)) {
	for _, t := range d.tables {
		if !t.System && t.Kind != tree.View {
			add(row{"relid": t.OID, "schemaname": t.Schema, "relname": t.Name})
		}
	}
}

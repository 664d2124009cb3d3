package pgcatalog

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func init() {
	generate(informationSchema, map[string]func(*database, func(row)){
		"schemata":                (*database).schemata,
		"tables":                  (*database).standardTables,
		"views":                   (*database).standardViews,
		"columns":                 (*database).standardColumns,
		"table_privileges":        (*database).tablePrivileges,
		"column_privileges":       (*database).columnPrivileges,
		"table_constraints":       (*database).tableConstraints,
		"key_column_usage":        (*database).keyColumnUsage,
		"constraint_column_usage": (*database).constraintColumnUsage,
		"referential_constraints": (*database).referentialConstraints,
		"information_schema_catalog_name": func(d *database, add func(row)) {
			add(row{"catalog_name": d.name})
		},
		"character_sets": func(d *database, add func(row)) {
			add(row{"character_set_name": "UTF8", "character_repertoire": "UCS", "form_of_use": "UTF8", "default_collate_catalog": d.name})
		},
	})
}

func (d *database) schemata(add func(row)) {
	for _, name := range sorted(d.namespaces) {
		add(row{"catalog_name": d.name, "schema_name": name, "schema_owner": owner})
	}
}

// standard lists the tables that the SQL standard knows of, which a materialized view is not.
func (d *database) standard() []*table {
	return slices.DeleteFunc(slices.Clone(d.tables), func(t *table) bool { return t.Kind == tree.MaterializedView })
}

func (d *database) ofTable(t *table, r row) row {
	r["table_catalog"], r["table_schema"], r["table_name"] = d.name, t.Schema, t.Name
	return r
}

func (d *database) ofKey(k *key, r row) row {
	r["constraint_catalog"], r["constraint_schema"], r["constraint_name"] = d.name, k.table.Schema, k.Name
	return r
}

func (d *database) standardTables(add func(row)) {
	for _, t := range d.standard() {
		kind := "BASE TABLE"
		if t.Kind == tree.View {
			kind = "VIEW"
		}
		add(d.ofTable(t, row{"table_type": kind, "is_insertable_into": "NO", "is_typed": "NO"}))
	}
}

func (d *database) standardViews(add func(row)) {
	for _, t := range d.tables {
		if t.Kind == tree.View {
			add(d.ofTable(t, row{
				"check_option": "NONE", "is_updatable": "NO", "is_insertable_into": "NO", "is_trigger_updatable": "NO",
				"is_trigger_deletable": "NO", "is_trigger_insertable_into": "NO",
			}))
		}
	}
}

func (d *database) tablePrivileges(add func(row)) {
	for _, t := range d.standard() {
		add(d.ofTable(t, row{"grantor": owner, "grantee": "PUBLIC", "privilege_type": "SELECT", "is_grantable": "NO", "with_hierarchy": "YES"}))
	}
}

func (d *database) columnPrivileges(add func(row)) {
	for _, t := range d.standard() {
		for _, column := range t.columns() {
			add(d.ofTable(t, row{"grantor": owner, "grantee": "PUBLIC", "column_name": column.Name, "privilege_type": "SELECT", "is_grantable": "NO"}))
		}
	}
}

var yesOrNo = map[bool]string{true: "YES", false: "NO"}

func (d *database) standardColumns(add func(row)) {
	types := d.catalog("pg_type")
	for _, t := range d.standard() {
		for i, column := range t.columns() {
			described, _ := types.byOID(column.Type.OID)
			r := row{
				"column_name": column.Name, "ordinal_position": i + 1, "is_nullable": yesOrNo[!column.NotNull], "data_type": "USER-DEFINED",
				"udt_catalog": d.name, "udt_schema": pgCatalog, "udt_name": described.get("typname"), "dtd_identifier": strconv.Itoa(i + 1),
				"is_self_referencing": "NO", "is_identity": "NO", "identity_cycle": "NO", "is_generated": "NEVER", "is_updatable": "NO",
			}
			if info := column.Type.Info(); info != nil {
				r["data_type"] = info.Display
			} else {
				r["udt_schema"], _ = splitName(column.Type.Name)
			}
			if _, isArray := column.Type.Element(); isArray {
				r["data_type"] = "ARRAY"
			}
			if column.Type.Collation != "" {
				r["collation_catalog"] = d.name
				r["collation_schema"], r["collation_name"] = splitName(column.Type.Collation)
			}
			maps.Copy(r, measurements(column.Type))
			add(d.ofTable(t, r))
		}
	}
}

// measurements are a type's length, precision and scale.
func measurements(t value.Type) row {
	const header, maxCharacterBytes, maxBytes, microseconds = 4, 4, 1 << 30, 6
	typmod := int(t.Typmod())
	switch {
	case t.IsInteger():
		return row{"numeric_precision": 8 * int(t.Size()), "numeric_precision_radix": 2, "numeric_scale": 0}
	case t.Is(value.Float4):
		return row{"numeric_precision": 24, "numeric_precision_radix": 2}
	case t.Is(value.Float8):
		return row{"numeric_precision": 53, "numeric_precision_radix": 2}
	case t.Is(value.Numeric) && typmod >= 0:
		return row{"numeric_precision": (typmod - header) >> 16, "numeric_precision_radix": 10, "numeric_scale": (typmod - header) & 0xffff}
	case t.Is(value.Numeric):
		return row{"numeric_precision_radix": 10}
	case t.IsText() && typmod >= 0:
		return row{"character_maximum_length": typmod - header, "character_octet_length": (typmod - header) * maxCharacterBytes}
	case t.IsText() && !t.Is(value.Name):
		return row{"character_octet_length": maxBytes}
	case (t.OID == pgtype.BitOID || t.OID == pgtype.VarbitOID) && typmod >= 0:
		return row{"character_maximum_length": typmod}
	case t.Is(value.Date):
		return row{"datetime_precision": 0}
	case t.Is(value.Interval):
		_, fields, _ := strings.Cut(t.String(), " ")
		return row{"datetime_precision": min(typmod&0xffff, microseconds), "interval_type": orNull(strings.ToUpper(fields))}
	case t.IsInstant() || t.Is(value.Time) || t.OID == pgtype.TimetzOID:
		return row{"datetime_precision": min(typmod&0xffff, microseconds)}
	}
	return nil
}

func (d *database) tableConstraints(add func(row)) {
	for _, k := range d.keys {
		r := row{"constraint_type": k.kind(), "is_deferrable": "NO", "initially_deferred": "NO", "enforced": "YES"}
		if !k.Primary && k.target == nil {
			r["nulls_distinct"] = "YES"
		}
		add(d.ofKey(k, d.ofTable(k.table, r)))
	}
}

func (d *database) keyColumnUsage(add func(row)) {
	for _, k := range d.keys {
		for i, index := range k.Columns {
			r := row{"column_name": k.table.Columns[index].Name, "ordinal_position": i + 1}
			if k.targetKey != nil {
				r["position_in_unique_constraint"] = 1 + slices.Index(k.targetKey.Columns, k.References.Columns[i])
			}
			add(d.ofKey(k, d.ofTable(k.table, r)))
		}
	}
}

func (d *database) constraintColumnUsage(add func(row)) {
	for _, k := range d.keys {
		t, columns := k.table, k.Columns
		if k.target != nil {
			t, columns = k.target, k.References.Columns
		}
		for _, index := range columns {
			add(d.ofKey(k, d.ofTable(t, row{"column_name": t.Columns[index].Name})))
		}
	}
}

func (d *database) referentialConstraints(add func(row)) {
	for _, k := range d.keys {
		if k.target == nil {
			continue
		}
		r := row{"match_option": "NONE", "update_rule": "NO ACTION", "delete_rule": "NO ACTION"}
		if k.targetKey != nil {
			r["unique_constraint_catalog"], r["unique_constraint_schema"], r["unique_constraint_name"] = d.name, k.target.Schema, k.targetKey.Name
		}
		add(d.ofKey(k, r))
	}
}

package pgcatalog

import (
	"cmp"
	_ "embed"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/pgcatalog/loops"
)

// The relations of pg_catalog that describe anything but tables.
func init() {
	generate(pgCatalog, map[string]func(*database, func(row)){
		"pg_namespace": (*database).pgNamespace,
		"pg_database":  (*database).pgDatabase,
		"pg_roles":     (*database).pgRoles,
		"pg_user":      (*database).pgUser,
		"pg_type":      (*database).pgType,
		"pg_enum":      (*database).pgEnum,
		"pg_collation": (*database).pgCollation,
		"pg_proc":      (*database).pgProc,
		"pg_language": func(_ *database, add func(row)) {
			add(row{"oid": internalLanguageOID, "lanname": "internal", "lanowner": ownerOID})
		},
		"pg_tablespace": func(_ *database, add func(row)) {
			add(row{"oid": tablespaceOID, "spcname": "pg_default", "spcowner": ownerOID})
		},
	})
}

func (d *database) pgNamespace(add func(row)) {
	for _, name := range sorted(d.namespaces) {
		add(row{"oid": d.namespaces[name], "nspname": name, "nspowner": ownerOID})
	}
}

const utf8Encoding = 6

func (d *database) pgDatabase(add func(row)) {
	for _, name := range d.projects {
		locale := "C"
		if name == d.name {
			locale = d.locale()
		}
		add(row{
			"oid": d.databaseIDs[name], "datname": name, "datdba": ownerOID, "encoding": utf8Encoding, "datlocprovider": "c",
			"datallowconn": true, "datconnlimit": -1, "dattablespace": tablespaceOID, "datcollate": locale, "datctype": locale,
		})
	}
}

const hiddenPassword = "********"

func (d *database) pgRoles(add func(row)) {
	for _, name := range sorted(d.roles) {
		add(row{
			"oid": d.roles[name], "rolname": name, "rolcanlogin": d.canLogIn[name], "rolinherit": true, "rolconnlimit": -1,
			"rolpassword": hiddenPassword, "rolsuper": false, "rolcreaterole": false, "rolcreatedb": false, "rolreplication": false,
			"rolbypassrls": false,
		})
	}
}

func (d *database) pgUser(add func(row)) {
	for _, name := range sorted(d.roles) {
		if !d.canLogIn[name] {
			continue
		}
		add(row{
			"usename": name, "usesysid": d.roles[name], "passwd": hiddenPassword,
			"usecreatedb": false, "usesuper": false, "userepl": false, "usebypassrls": false,
		})
	}
}

// pgType models each of the source's types, and each table's, on a built-in one with the same input functions.
func (d *database) pgType(add func(row)) {
	models := map[uint32]row{}
	for r := range fixedRows("pg_type") {
		models[loops.OIDOf(value.OfText(r.text("oid")))] = r
	}
	addLike := func(model, oid uint32, schema, name string, own row) {
		r := maps.Clone(models[model])
		maps.Copy(r, row{"oid": oid, "typname": name, "typnamespace": d.namespaces[schema], "typispreferred": false, "typarray": uint32(0), "typcollation": uint32(0)})
		maps.Copy(r, own)
		add(r)
	}
	const anyEnumOID = 3500
	for _, oid := range slices.Sorted(maps.Keys(d.types)) {
		t := d.types[oid]
		schema, name := splitName(t.Name)
		switch {
		case strings.HasSuffix(t.Name, "[]"):
			addLike(pgtype.TextArrayOID, oid, schema, "_"+name, row{"typelem": t.Pair})
		case t.Enum:
			addLike(anyEnumOID, oid, schema, name, row{
				"typtype": "e", "typcategory": "E", "typarray": t.Pair, "typinput": "3506", "typoutput": "3507", "typreceive": "3532", "typsend": "3533",
			})
		default:
			addLike(pgtype.TextOID, oid, schema, name, row{"typcategory": "U", "typarray": t.Pair})
		}
	}
	for _, t := range d.tables {
		addLike(pgtype.RecordOID, t.rowType, t.Schema, t.Name, row{"typtype": "c", "typcategory": "C", "typrelid": t.OID})
	}
}

func (d *database) pgEnum(add func(row)) {
	used := oids{}
	for _, oid := range slices.Sorted(maps.Keys(d.types)) { // the schema also has the labels of tables that have become hidden
		for i, label := range d.schema.Enums[oid] {
			add(row{"oid": used.derive("label", d.types[oid].Name, label), "enumtypid": oid, "enumsortorder": float64(i + 1), "enumlabel": label})
		}
	}
}

func (d *database) pgCollation(add func(row)) {
	for _, quoted := range sorted(d.collations) {
		schema, name := splitName(cmp.Or(quoted, "pg_catalog.default"))
		known, isSources := d.schema.Collations[quoted]
		r := row{
			"oid": d.collations[quoted], "collname": name, "collnamespace": d.namespaces[schema], "collowner": ownerOID,
			"collprovider": "d", "collisdeterministic": known.Deterministic || !isSources, "collencoding": -1,
		}
		if locale := cmp.Or(known.Locale, name); quoted != "" {
			r["collprovider"], r["collcollate"], r["collctype"] = "c", locale, locale
		}
		add(r)
	}
}

var (
	routineKinds = map[builtin.Kind]string{builtin.Function: "f", builtin.Window: "w"}
	volatilities = map[tree.Volatility]string{tree.Immutable: "i", tree.Volatile: "v"}
)

func (d *database) pgProc(add func(row)) {
	for _, r := range d.routines {
		own := row{
			"oid": r.oid, "proname": r.Name, "pronamespace": pgCatalogOID, "proowner": ownerOID, "prolang": internalLanguageOID,
			"procost": 1.0, "provariadic": r.Variadic, "prokind": cmp.Or(routineKinds[r.Kind], "a"), "proisstrict": r.Strict,
			"proretset": r.ReturnsSet, "provolatile": cmp.Or(volatilities[r.Volatility], "s"), "proparallel": "s", "pronargs": len(r.Args),
			"pronargdefaults": len(r.Defaults), "prorettype": r.Result, "proargtypes": strings.Trim(fmt.Sprint(r.Args), "[]"), "prosrc": r.Name,
		}
		if len(r.ArgNames) > 0 {
			own["proargnames"] = arrayOf(r.ArgNames, value.OfText)
		}
		add(own)
	}
}

var keywordCategories = map[string]string{
	"U": "unreserved", "C": "unreserved (cannot be function or type name)", "T": "reserved (can be function or type name)", "R": "reserved",
}

func keywordRows() (rows value.Table) {
	for _, k := range builtin.Keywords() {
		label := "requires AS"
		if k.BareLabel {
			label = "can be bare label"
		}
		rows = append(rows, []value.Value{
			value.OfText(k.Word), value.OfText(k.Category), value.OfBool(k.BareLabel), value.OfText(keywordCategories[k.Category]), value.OfText(label),
		})
	}
	return rows
}

// Go can load a time zone, but cannot list them.
//
//go:embed zones.txt
var zoneNames string

func timeZoneRows(now time.Time) (rows value.Table) {
	for name := range strings.FieldsSeq(zoneNames) {
		zone, err := (&value.Settings{TimeZone: name}).Location()
		if err != nil {
			continue // this machine's zone files are older than the list
		}
		abbreviation, offset := now.In(zone).Zone()
		rows = append(rows, []value.Value{
			value.OfText(name), value.OfText(abbreviation), value.OfSpan(value.Span{Micros: int64(offset) * 1e6}), value.OfBool(now.In(zone).IsDST()),
		})
	}
	return rows
}

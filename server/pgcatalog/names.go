package pgcatalog

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/pgcatalog/loops"
)

// objectKind says where objects of one kind are listed, and what it is called when one is missing.
type objectKind struct {
	catalog, name, namespace string // a relation and its columns; not every kind has a namespace
	noun, missing            string
}

var (
	classKind      = &objectKind{"pg_class", "relname", "relnamespace", "relation", pgerrcode.UndefinedTable}
	typeKind       = &objectKind{"pg_type", "typname", "typnamespace", "type", pgerrcode.UndefinedObject}
	functionKind   = &objectKind{"pg_proc", "proname", "pronamespace", "function", pgerrcode.UndefinedFunction}
	operatorKind   = &objectKind{"pg_operator", "oprname", "oprnamespace", "operator", pgerrcode.UndefinedFunction}
	collationKind  = &objectKind{"pg_collation", "collname", "collnamespace", "collation", pgerrcode.UndefinedObject}
	opclassKind    = &objectKind{"pg_opclass", "opcname", "opcnamespace", "operator class", pgerrcode.UndefinedObject}
	namespaceKind  = &objectKind{"pg_namespace", "nspname", "", "schema", pgerrcode.InvalidSchemaName}
	roleKind       = &objectKind{"pg_roles", "rolname", "", "role", pgerrcode.UndefinedObject}
	databaseKind   = &objectKind{"pg_database", "datname", "", "database", pgerrcode.InvalidCatalogName}
	tablespaceKind = &objectKind{"pg_tablespace", "spcname", "", "tablespace", pgerrcode.UndefinedObject}
)

var referenceTypes = map[string]*objectKind{
	"regclass": classKind, "regtype": typeKind, "regproc": functionKind, "regprocedure": functionKind, "regoper": operatorKind,
	"regoperator": operatorKind, "regcollation": collationKind, "regnamespace": namespaceKind, "regrole": roleKind,
}

// referenced gives the kind of object that values of regclass and its like refer to. For other types it gives nil.
func referenced(t value.Type) *objectKind {
	if info := t.Info(); info != nil && info.Category == 'N' {
		return referenceTypes[info.Name]
	}
	return nil
}

// find looks up an object by its exact name. An empty schema stands for the search path.
func (s *statement) find(kind *objectKind, schema, name string) (record, bool) {
	c := s.catalog(kind.catalog)
	candidates, path := c.where(kind.name, value.OfText(name)), s.SearchPath
	if schema != "" {
		path = []string{schema}
	} else if !slices.Contains(path, pgCatalog) {
		path = append([]string{pgCatalog}, path...)
	}
	for _, schema := range path {
		for _, values := range candidates {
			if r := (record{c, values}); kind.namespace == "" || loops.OIDOf(r.get(kind.namespace)) == s.namespaces[schema] {
				return r, true
			}
		}
	}
	return record{}, false
}

func (kind *objectKind) notFound(name string) error {
	return sqlerr.New(kind.missing, `%s "%s" does not exist`, kind.noun, name)
}

// resolve reads a name as SQL spells it, or the digits of an OID.
func (s *statement) resolve(kind *objectKind, text string) (value.Value, error) {
	if oid, err := strconv.ParseUint(text, 10, 32); err == nil || text == "-" {
		return loops.OID(uint32(oid)), nil
	}
	if kind == typeKind {
		if t, err := binder.ParseType(text); err == nil {
			return loops.OID(t.OID), nil
		}
	}
	parts, rest := builtin.SplitIdentifier(text)
	if parts == nil || rest != "" && kind != typeKind && kind != functionKind {
		return value.Null, sqlerr.New(pgerrcode.InvalidName, "invalid name syntax")
	}
	qualified := append([]string{""}, parts...)
	r, ok := s.find(kind, qualified[len(parts)-1], qualified[len(parts)])
	switch {
	case !ok:
		return value.Null, kind.notFound(strings.Join(parts, "."))
	case kind == typeKind && rest == "[]":
		return r.get("typarray"), nil
	}
	return r.get("oid"), nil
}

// isVisible reports whether an object's name alone would find it.
func (s *statement) isVisible(kind *objectKind, object record) bool {
	first, ok := s.find(kind, "", object.get(kind.name).Text())
	return kind.namespace == "" || ok && first.get(kind.namespace).Text() == object.get(kind.namespace).Text()
}

func qualify(schema, name string) string {
	return builtin.QuoteIdentifier(schema) + "." + builtin.QuoteIdentifier(name)
}

// nameOf spells an object's name, with its schema only if it needs that.
func (s *statement) nameOf(kind *objectKind, oid uint32) string {
	object, ok := s.catalog(kind.catalog).byOID(oid)
	switch {
	case oid == 0:
		return "-"
	case !ok:
		return loops.OID(oid).Text()
	case kind == typeKind && (value.Type{OID: oid}).Info() != nil:
		return value.Type{OID: oid}.String()
	case kind == typeKind && loops.OIDOf(object.get("typelem")) != 0:
		return s.nameOf(kind, loops.OIDOf(object.get("typelem"))) + "[]"
	case s.isVisible(kind, object):
		return builtin.QuoteIdentifier(object.get(kind.name).Text())
	}
	namespace, _ := s.catalog("pg_namespace").byOID(loops.OIDOf(object.get(kind.namespace)))
	return qualify(namespace.get("nspname").Text(), object.get(kind.name).Text())
}

// referencesIn gives the kind of object that t, or an array of type t, refers to.
func referencesIn(t value.Type) *objectKind {
	if element, ok := t.Element(); ok {
		t = element
	}
	return referenced(t)
}

// eachScalar maps a value, or the elements of an array, but for NULLs.
func eachScalar(v value.Value, f func(value.Value) (value.Value, error)) (value.Value, error) {
	switch v.Kind() {
	case value.KindNull:
		return v, nil
	case value.KindArray:
		elements := make([]value.Value, len(v.Elements()))
		for i, element := range v.Elements() {
			var err error
			if elements[i], err = eachScalar(element, f); err != nil {
				return value.Null, err
			}
		}
		return value.OfArray(elements), nil
	}
	return f(v)
}

func (s *statement) toOIDs(kind *objectKind, names value.Value) (value.Value, error) {
	return eachScalar(names, func(name value.Value) (value.Value, error) { return s.resolve(kind, loops.Key(name)) })
}

func (s *statement) toNames(kind *objectKind, oids value.Value) (value.Value, error) {
	return eachScalar(oids, func(oid value.Value) (value.Value, error) { return value.OfText(s.nameOf(kind, loops.OIDOf(oid))), nil })
}

// convertColumns copies a row, with convert applied to the values that refer to objects.
func convertColumns(columns []tree.RelColumn, row []value.Value, convert func(*objectKind, value.Value) (value.Value, error)) (_ []value.Value, err error) {
	row = slices.Clone(row)
	for i, column := range columns {
		if kind := referencesIn(column.Type); kind != nil && err == nil {
			row[i], err = convert(kind, row[i])
		}
	}
	return row, err
}

func holdsReferences(columns []tree.RelColumn) bool {
	return slices.ContainsFunc(columns, func(c tree.RelColumn) bool { return referencesIn(c.Type) != nil })
}

// named turns the references in q's rows into names.
func (s *statement) named(rows value.Rows, q *tree.Query) value.Rows {
	if columns := q.Columns(); holdsReferences(columns) {
		return &namedRows{rows, s, columns}
	}
	return rows
}

type namedRows struct {
	value.Rows
	statement *statement
	columns   []tree.RelColumn
}

func (r *namedRows) Next() ([]value.Value, error) {
	row, err := r.Rows.Next()
	if row == nil {
		return nil, err
	}
	return convertColumns(r.columns, row, r.statement.toNames)
}

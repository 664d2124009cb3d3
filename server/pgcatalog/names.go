package pgcatalog

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/sqlerr"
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
	signatureKind  = new(*functionKind) // a function that is named with its arguments' types
	operatorKind   = &objectKind{"pg_operator", "oprname", "oprnamespace", "operator", pgerrcode.UndefinedFunction}
	collationKind  = &objectKind{"pg_collation", "collname", "collnamespace", "collation", pgerrcode.UndefinedObject}
	opclassKind    = &objectKind{"pg_opclass", "opcname", "opcnamespace", "operator class", pgerrcode.UndefinedObject}
	namespaceKind  = &objectKind{"pg_namespace", "nspname", "", "schema", pgerrcode.InvalidSchemaName}
	roleKind       = &objectKind{"pg_roles", "rolname", "", "role", pgerrcode.UndefinedObject}
	databaseKind   = &objectKind{"pg_database", "datname", "", "database", pgerrcode.InvalidCatalogName}
	tablespaceKind = &objectKind{"pg_tablespace", "spcname", "", "tablespace", pgerrcode.UndefinedObject}
)

var referenceTypes = map[string]*objectKind{
	"regclass": classKind, "regtype": typeKind, "regproc": functionKind, "regprocedure": signatureKind, "regoper": operatorKind,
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

var arrayBrackets = regexp.MustCompile(`^(\s*\[\d*\])+\s*$`)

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
	isArray := kind == typeKind && arrayBrackets.MatchString(rest)
	if parts == nil || len(parts) > 3 || rest != "" && !isArray && kind != signatureKind {
		return value.Null, sqlerr.New(pgerrcode.InvalidName, "invalid name syntax")
	} else if len(parts) == 3 && parts[0] != s.name {
		return value.Null, sqlerr.Unsupported(`cross-database references are not implemented: "%s"`, strings.Join(parts, "."))
	}
	qualified := append([]string{""}, parts...)
	r, ok := s.find(kind, qualified[len(parts)-1], qualified[len(parts)])
	switch {
	case !ok:
		return value.Null, kind.notFound(strings.Join(parts, "."))
	case isArray:
		return r.get("typarray"), nil
	case kind == signatureKind:
		return s.overload(r, text, rest)
	case kind == functionKind && len(r.where(kind.name, r.get(kind.name))) > 1:
		return value.Null, sqlerr.New(pgerrcode.AmbiguousFunction, `more than one function named "%s"`, text)
	}
	return r.get("oid"), nil
}

// overload finds the namesake of a function that takes the types in a bracketed list.
func (s *statement) overload(function record, text, list string) (value.Value, error) {
	var types []string
	for name := range strings.FieldsFuncSeq(strings.Trim(list, "() "), func(r rune) bool { return r == ',' }) {
		oid, err := s.resolve(typeKind, strings.TrimSpace(name))
		if err != nil {
			return value.Null, err
		}
		types = append(types, oid.Text())
	}
	for _, values := range function.where("proname", function.get("proname")) {
		if r := (record{function.content, values}); r.get("proargtypes").Text() == strings.Join(types, " ") {
			return r.get("oid"), nil
		}
	}
	return value.Null, signatureKind.notFound(text)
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
	case kind == signatureKind:
		return s.nameOf(functionKind, oid) + "(" + strings.ReplaceAll(s.typeList(object.get("proargtypes").Text()), ", ", ",") + ")"
	case s.isVisible(kind, object):
		return builtin.QuoteIdentifier(object.get(kind.name).Text())
	}
	namespace, _ := s.catalog("pg_namespace").byOID(loops.OIDOf(object.get(kind.namespace)))
	return qualify(namespace.get("nspname").Text(), object.get(kind.name).Text())
}

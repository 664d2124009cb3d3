package binder

import (
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// The values of pg_type.typcategory that resolution depends on.
const (
	arrayCategory    = 'A'
	dateTimeCategory = 'D'
	enumCategory     = 'E'
	pseudoCategory   = 'P'
	rangeCategory    = 'R'
	stringCategory   = 'S'
	timespanCategory = 'T'
	userCategory     = 'U'
)

func categoryOf(t value.Type) byte {
	switch info := t.Info(); {
	case info != nil:
		return info.Category
	case t.Enum:
		return enumCategory
	case strings.HasSuffix(t.Name, "[]"):
		return arrayCategory
	}
	return userCategory
}

func isPreferred(t value.Type) bool { return t.Info() != nil && t.Info().Preferred }

// isOpaque reports whether t is the source's own type, with operators that Cubist does not know.
func isOpaque(t value.Type) bool { return t.Info() == nil && categoryOf(t) == userCategory }

// scalarOf is the element type of an array, or else t.
func scalarOf(t value.Type) value.Type {
	if element, ok := t.Element(); ok {
		return element
	}
	return t
}

// bare is t without modifier or collation.
func bare(t value.Type) value.Type {
	t.Mod, t.Collation = 0, ""
	return t
}

func nameOf(t value.Type) string { return bare(t).String() }

func (b *binder) arrayOf(t value.Type, location int32) value.Type {
	array, ok := t.Array()
	if !ok {
		b.fail(location, pgerrcode.UndefinedObject, "could not find array type for data type %s", nameOf(t))
	}
	return array
}

// sourceType finds a type of the source's own. Only those of visible columns, and their arrays, are known.
func (b *binder) sourceType(match func(value.Type) bool) (value.Type, bool) {
	if b.Schema == nil {
		return value.Type{}, false
	}
	for _, table := range b.Schema.Tables {
		for _, column := range table.Columns {
			if column.Type.Name == "" {
				continue
			}
			scalar := bare(scalarOf(column.Type))
			if match(scalar) {
				return scalar, true
			}
			if array, ok := scalar.Array(); ok && match(array) {
				return array, true
			}
		}
	}
	return value.Type{}, false
}

func (b *binder) typeByOID(oid uint32) value.Type {
	if oid == 0 {
		return value.Unknown
	}
	t, ok := value.TypeByOID(oid)
	if !ok {
		t, ok = b.sourceType(func(t value.Type) bool { return t.OID == oid })
	}
	if !ok {
		b.fail(nowhere, pgerrcode.UndefinedObject, "type with OID %d does not exist", oid)
	}
	return withOwnCollation(t)
}

var informationSchemaDomains = map[string]value.Type{
	"sql_identifier": value.Name, "character_data": value.Varchar, "yes_or_no": value.Varchar, "cardinal_number": value.Int4,
	"time_stamp": value.Timestamptz,
}

func (b *binder) findType(schema, name string) (value.Type, bool) {
	if t, ok := builtin.Type(name); ok && (schema == "" || schema == pgCatalog) {
		return t, true
	}
	if t, ok := informationSchemaDomains[name]; ok && schema == informationSchema {
		return t, true
	}
	for _, schema := range b.schemasFor(schema) {
		quoted := pgx.Identifier{schema, name}.Sanitize()
		if t, ok := b.sourceType(func(t value.Type) bool { return t.Name == quoted || t.Name == schema+"."+name }); ok {
			return t, true
		}
	}
	return value.Type{}, false
}

const informationSchema = "information_schema"

func (b *binder) schemasFor(written string) []string {
	if written != "" {
		return []string{written}
	}
	return b.SearchPath
}

func (b *binder) typeName(n *pg.TypeName) value.Type {
	t, ok := b.findType(b.qualified(n.Names, n.Location))
	if !ok {
		written := dotted(n.Names) + strings.Repeat("[]", min(len(n.ArrayBounds), 1))
		b.raise(n.Location, sqlerr.New(pgerrcode.UndefinedObject, `type "%s" does not exist`, written).
			WithHint("Cubist knows the built-in types and those of the visible columns. In place of a domain, use its base type."))
	}
	if len(n.Typmods) > 0 {
		t = t.WithTypmod(b.typmod(t, n))
	}
	if len(n.ArrayBounds) > 0 {
		t = b.arrayOf(t, n.Location)
	}
	return t
}

// requireEquality fails unless rows can be grouped by e.
func (b *binder) requireEquality(e *tree.Expr) {
	if info := e.Type.Info(); info != nil && !info.Equatable {
		b.fail(b.at(e), pgerrcode.UndefinedFunction, "could not identify an equality operator for type %s", nameOf(e.Type))
	}
	b.requireCollation(e)
}

// requireOrder fails unless rows can be sorted by e.
func (b *binder) requireOrder(e *tree.Expr) {
	if info := e.Type.Info(); info != nil && !info.Sortable {
		b.fail(b.at(e), pgerrcode.UndefinedFunction, "could not identify an ordering operator for type %s", nameOf(e.Type))
	}
	b.requireCollation(e)
}

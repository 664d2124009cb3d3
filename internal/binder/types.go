package binder

import (
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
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

// isCatalogReference reports whether t, like regclass, names an object of pg_catalog. Text search's are the source's.
func isCatalogReference(t value.Type) bool {
	info := scalarOf(t).Info()
	return info != nil && (info.OID == pgtype.ACLItemOID ||
		strings.HasPrefix(info.Name, "reg") && info.Name != "regconfig" && info.Name != "regdictionary")
}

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

func (b *binder) typmod(t value.Type, n *pg.TypeName) int32 {
	const header, maxLength, maxPrecision = 4, 10 << 20, 6
	var numbers []int32
	for _, node := range n.Typmods {
		numbers = append(numbers, b.typmodNumber(node, n.Location))
	}
	require := func(ok bool, format string, args ...any) {
		if !ok {
			b.fail(n.Location, pgerrcode.InvalidParameterValue, format, args...)
		}
	}
	length := func(name string, limit int32) int32 {
		require(len(numbers) == 1, "invalid type modifier")
		require(numbers[0] >= 1, "length for type %s must be at least 1", name)
		require(numbers[0] <= limit, "length for type %s cannot exceed %d", name, limit)
		return numbers[0]
	}
	switch t.OID {
	case pgtype.VarcharOID:
		return length("varchar", maxLength) + header
	case pgtype.BPCharOID:
		return length("char", maxLength) + header
	case pgtype.BitOID, pgtype.VarbitOID:
		return length(t.Info().Name, 8*maxLength)
	case pgtype.NumericOID:
		require(len(numbers) <= 2, "invalid NUMERIC type modifier")
		precision, scale := numbers[0], append(numbers, 0)[1]
		require(precision >= 1 && precision <= 1000, "NUMERIC precision %d must be between 1 and 1000", precision)
		require(scale >= -1000 && scale <= 1000, "NUMERIC scale %d must be between -1000 and 1000", scale)
		return (precision<<16 | scale&0x7ff) + header
	case pgtype.TimeOID, pgtype.TimetzOID, pgtype.TimestampOID, pgtype.TimestamptzOID:
		require(len(numbers) == 1 && numbers[0] >= 0, "invalid type modifier")
		return min(numbers[0], maxPrecision)
	case pgtype.IntervalOID:
		const allFields, anyPrecision = 0x7fff, 0xffff
		fields := t.WithTypmod(numbers[0]<<16 | anyPrecision)
		require(len(numbers) <= 2 && numbers[len(numbers)-1] >= 0 && (numbers[0] == allFields || fields.String() != t.String()),
			"invalid INTERVAL type modifier")
		if len(numbers) == 2 {
			return numbers[0]<<16 | min(numbers[1], maxPrecision)
		}
		return fields.Typmod()
	}
	b.fail(n.Location, pgerrcode.SyntaxError, `type modifier is not allowed for type "%s"`, dotted(n.Names))
	return 0
}

func (b *binder) typmodNumber(node *pg.Node, location int32) int32 {
	constant := node.GetAConst()
	if integer := constant.GetIval(); integer != nil {
		return integer.Ival
	}
	text := constant.GetSval().GetSval() + constant.GetFval().GetFval() + dotted(node.GetColumnRef().GetFields())
	number, err := strconv.ParseInt(text, 10, 32)
	if err != nil {
		b.fail(location, pgerrcode.InvalidTextRepresentation, `invalid input syntax for type integer: "%s"`, text)
	}
	return int32(number)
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

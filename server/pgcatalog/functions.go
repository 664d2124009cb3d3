package pgcatalog

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
	"github.com/cubist-db/cubist/server/pgcatalog/loops"
)

// call is one call of a catalog function. Unless the function is not strict, no argument is NULL.
type call struct {
	*statement
	node *tree.Expr
	args []value.Value
}

// oid is the first argument.
func (c call) oid() uint32 { return loops.OIDOf(c.args[0]) }

type function func(call) (value.Value, error)

// sure makes a function that cannot fail.
func sure(f func(call) value.Value) function {
	return func(c call) (value.Value, error) { return f(c), nil }
}

func always(v value.Value) function { return sure(func(call) value.Value { return v }) }

var functions = map[string]function{
	"format_type":          sure(call.formatType),
	"oidvectortypes":       sure(func(c call) value.Value { return value.OfText(c.typeList(c.args[0].Text())) }),
	"obj_description":      sure(call.objectDescription),
	"col_description":      sure(func(c call) value.Value { return c.description(c.args[0], "pg_class", c.args[1].Int()) }),
	"vector_position":      call.vectorPosition,
	"pg_get_userbyid":      sure(call.userName),
	"pg_get_indexdef":      sure(call.indexDefinition),
	"pg_get_constraintdef": sure(call.constraintDefinition),

	"pg_get_function_arguments":          sure(call.functionArguments),
	"pg_get_function_identity_arguments": sure(call.functionArguments),
	"pg_get_function_result":             sure(call.functionResult),

	"pg_table_is_visible":     isVisible(classKind),
	"pg_type_is_visible":      isVisible(typeKind),
	"pg_function_is_visible":  isVisible(functionKind),
	"pg_operator_is_visible":  isVisible(operatorKind),
	"pg_collation_is_visible": isVisible(collationKind),
	"pg_opclass_is_visible":   isVisible(opclassKind),

	"to_regclass":     toReference(classKind),
	"to_regtype":      toReference(typeKind),
	"to_regproc":      toReference(functionKind),
	"to_regnamespace": toReference(namespaceKind),
	"to_regrole":      toReference(roleKind),

	"has_table_privilege":      hasPrivilege(classKind, 0, "select"),
	"has_any_column_privilege": hasPrivilege(classKind, 0, "select"),
	"has_column_privilege":     hasPrivilege(classKind, 1, "select"),
	"has_sequence_privilege":   hasPrivilege(classKind, 0, ""),
	"has_schema_privilege":     hasPrivilege(namespaceKind, 0, "usage"),
	"has_database_privilege":   hasPrivilege(databaseKind, 0, "connect"),
	"has_function_privilege":   hasPrivilege(signatureKind, 0, "execute"),
	"has_type_privilege":       hasPrivilege(typeKind, 0, "usage"),
	"has_tablespace_privilege": hasPrivilege(tablespaceKind, 0, ""),
	"pg_has_role":              call.hasRole,

	"getdatabaseencoding":    always(value.OfText("UTF8")),
	"pg_encoding_to_char":    sure(func(c call) value.Value { return value.OfText(encodings[c.args[0].Int()]) }),
	"pg_encoding_max_length": sure(func(c call) value.Value { return encodingWidths[c.args[0].Int()] }),
	"pg_char_to_encoding":    sure(call.encodingNumber),

	"pg_is_other_temp_schema":    always(value.OfBool(false)),
	"pg_relation_is_publishable": always(value.OfBool(false)),
	"pg_tablespace_location":     always(value.OfText("")),
	"pg_partition_ancestors":     always(value.OfArray(nil)),
}

// unknowable are the functions that give NULL: they ask about objects that Cubist has none of, or about definitions and
// sizes that are the source's own affair.
var unknowable = strings.Fields(`shobj_description pg_get_expr pg_get_functiondef pg_get_partition_constraintdef pg_get_partkeydef
	pg_get_ruledef pg_get_serial_sequence pg_get_statisticsobjdef pg_get_statisticsobjdef_columns pg_get_triggerdef pg_get_viewdef
	pg_conversion_is_visible pg_statistics_obj_is_visible pg_ts_config_is_visible pg_database_size pg_indexes_size pg_relation_size
	pg_table_size pg_tablespace_size pg_total_relation_size pg_stat_get_numscans pg_get_function_sqlbody pg_opfamily_is_visible
	pg_ts_dict_is_visible pg_ts_parser_is_visible pg_ts_template_is_visible`)

// function computes e from its arguments' values. It gives nil for what any engine can do itself.
func (s *statement) function(e *tree.Expr) eval.Func {
	if e.Kind == tree.Cast {
		return s.cast(e.Args[0].Type, e.Type)
	}
	f := functions[e.Name]
	if f == nil || e.Kind != tree.Call {
		return nil
	}
	return func(args []value.Value) (value.Value, error) { return f(call{s, e, args}) }
}

// vectorPosition is array_position in a vector, which counts from 0.
func (c call) vectorPosition() (value.Value, error) {
	if c.args[0].IsNull() || c.args[1].IsNull() {
		return value.Null, nil
	}
	elements, err := driver.Elements(c.node.Args[0].Type, c.args[0])
	if at := slices.IndexFunc(elements, func(v value.Value) bool { return loops.Key(v) == loops.Key(c.args[1]) }); at >= 0 {
		return value.OfInt(int64(at)), nil
	}
	return value.Null, err
}

func (c call) formatType() value.Value {
	if c.args[0].IsNull() {
		return value.Null
	}
	t, isBuiltIn := value.TypeByOID(c.oid())
	_, exists := c.catalog("pg_type").byOID(t.OID)
	switch typmod := c.args[1]; {
	case !exists && t.OID != 0:
		return value.OfText("???")
	case !isBuiltIn || typmod.IsNull():
		return value.OfText(c.nameOf(typeKind, t.OID))
	case typmod.Int() >= 0:
		return value.OfText(t.WithTypmod(int32(typmod.Int())).String())
	case t.Is(value.Bpchar): // as "character" would mean character(1)
		return value.OfText("bpchar")
	}
	return value.OfText(t.String())
}

func (s *statement) typeList(vector string) string {
	names := strings.Fields(vector)
	for i, oid := range names {
		names[i] = s.nameOf(typeKind, loops.OIDOf(value.OfText(oid)))
	}
	return strings.Join(names, ", ")
}

func (c call) functionArguments() value.Value {
	if r, ok := c.catalog("pg_proc").byOID(c.oid()); ok {
		return value.OfText(c.typeList(r.get("proargtypes").Text()))
	}
	return value.Null
}

func (c call) functionResult() value.Value {
	r, ok := c.catalog("pg_proc").byOID(c.oid())
	switch {
	case !ok:
		return value.Null
	case r.get("proretset").IsTrue():
		return value.OfText("SETOF " + c.typeList(r.get("prorettype").Text()))
	}
	return value.OfText(c.typeList(r.get("prorettype").Text()))
}

func (c call) objectDescription() value.Value {
	if len(c.args) == 1 {
		return c.description(c.args[0], "", 0)
	}
	return c.description(c.args[0], c.args[1].Text(), 0)
}

// description finds the comment on an object of the given catalog, or of any.
func (s *statement) description(oid value.Value, catalog string, column int64) value.Value {
	descriptions := s.catalog("pg_description")
	for _, values := range descriptions.where("objoid", oid) {
		r := record{descriptions, values}
		if r.get("objsubid").Int() == column && (catalog == "" || s.tablesByOID[loops.OIDOf(r.get("classoid"))].Name == catalog) {
			return r.get("description")
		}
	}
	return value.Null
}

func (c call) userName() value.Value {
	if role, ok := c.catalog("pg_roles").byOID(c.oid()); ok {
		return role.get("rolname")
	}
	return value.OfText("unknown (OID=" + loops.Key(c.args[0]) + ")")
}

func columnList(t *table, columns []int) string {
	names := make([]string, len(columns))
	for i, index := range columns {
		names[i] = builtin.QuoteIdentifier(t.Columns[index].Name)
	}
	return strings.Join(names, ", ")
}

func (k *key) indexDefinition(table string) string {
	return "CREATE UNIQUE INDEX " + builtin.QuoteIdentifier(k.Name) + " ON " + table + " USING btree (" + columnList(k.table, k.Columns) + ")"
}

func (c call) indexDefinition() value.Value {
	k, column, pretty := c.keysByOID[c.oid()], 0, false
	if len(c.args) > 1 {
		column, pretty = int(c.args[1].Int()), c.args[2].IsTrue()
	}
	switch {
	case k == nil || k.indexOID != c.oid():
		return value.Null
	case column < 0 || column > len(k.Columns):
		return value.OfText("")
	case column > 0:
		return value.OfText(columnList(k.table, k.Columns[column-1:column]))
	case pretty:
		return value.OfText(k.indexDefinition(c.nameOf(classKind, k.table.OID)))
	}
	return value.OfText(k.indexDefinition(qualify(k.table.Schema, k.table.Name)))
}

func (c call) constraintDefinition() value.Value {
	k := c.keysByOID[c.oid()]
	if k == nil || k.oid != c.oid() {
		return value.Null
	}
	definition := k.kind() + " (" + columnList(k.table, k.Columns) + ")"
	if k.target != nil {
		definition += " REFERENCES " + c.nameOf(classKind, k.target.OID) + "(" + columnList(k.target, k.References.Columns) + ")"
	}
	return value.OfText(definition)
}

func isVisible(kind *objectKind) function {
	return sure(func(c call) value.Value {
		if object, ok := c.catalog(kind.catalog).byOID(c.oid()); ok {
			return value.OfBool(c.isVisible(kind, object))
		}
		return value.Null
	})
}

func toReference(kind *objectKind) function {
	return func(c call) (value.Value, error) {
		oid, err := c.resolve(kind, c.args[0].Text())
		if sqlerr.Is(err, kind.missing) || sqlerr.Is(err, pgerrcode.AmbiguousFunction) {
			return value.Null, nil
		}
		return oid, err
	}
}

var (
	encodings      = map[int64]string{0: "SQL_ASCII", utf8Encoding: "UTF8", 8: "LATIN1"}
	encodingWidths = map[int64]value.Value{0: value.OfInt(1), utf8Encoding: value.OfInt(4), 8: value.OfInt(1)}
)

func (c call) encodingNumber() value.Value {
	for number, name := range encodings {
		if strings.EqualFold(name, c.args[0].Text()) {
			return value.OfInt(number)
		}
	}
	return value.OfInt(-1)
}

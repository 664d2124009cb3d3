package clickhouse

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck"
)

// In a translated expression, any of which may be Nullable:
//
//	an integer or boolean    is an integer type that fits in Int64
//	a numeric                is the decimal of its chclient.SizeOf
//	a float                  is a Float64
//	a date                   is a Date32
//	a timestamp              is a DateTime64(6, 'UTC'), which for one without time zone shows its wall clock
//	text                     is a String

var schema = &tree.Schema{TimeZone: "UTC", Collations: duck.Collations()}

func isKnown(e *tree.Expr) bool { return e.Kind == tree.Const && !e.Value.IsNull() }

func isText(t value.Type) bool { return t.Is(value.Text) || t.Is(value.Varchar) || t.Is(value.Unknown) }

func call(function string, args ...string) string {
	return function + "(" + strings.Join(args, ", ") + ")"
}

func (s *scope) exprs(list []*tree.Expr) []string {
	sql := make([]string, len(list))
	for i, e := range list {
		sql[i] = s.expr(e)
	}
	return sql
}

func (s *scope) expr(e *tree.Expr) string {
	if s.refused || specOf(e) == "" || e.Volatility > tree.Stable || e.Collation != "" {
		return s.refuse()
	}
	switch e.Kind {
	case tree.Const:
		return s.constant(e)
	case tree.Column:
		return s.column(e)
	case tree.And:
		return call("and", s.exprs(e.Args)...)
	case tree.Or:
		return call("or", s.exprs(e.Args)...)
	case tree.Not:
		return call("not", s.expr(e.Args[0]))
	case tree.Is:
		return fmt.Sprintf(tests[e.Name], s.expr(e.Args[0]))
	case tree.Operator:
		return s.operator(e)
	case tree.Any, tree.All:
		return s.membership(e)
	case tree.Cast:
		return s.cast(e)
	case tree.Case, tree.Choice:
		return s.choice(e)
	case tree.Call:
		return s.function(e)
	case tree.Aggregate:
		return s.aggregate(e)
	}
	return s.refuse()
}

var tests = map[string]string{
	"null": "isNull(%s)", "not null": "isNotNull(%s)",
	"true": "ifNull(%s, 0)", "not true": "not(ifNull(%s, 0))", "false": "not(ifNull(%s, 1))", "not false": "ifNull(%s, 1)",
}

// specOf gives a ClickHouse type that holds an expression, or nothing.
func specOf(e *tree.Expr) string {
	switch t := e.Type; {
	case t.Is(value.Bool):
		return "UInt8"
	case t.IsInteger():
		return "Int64"
	case t.IsFloat():
		return "Float64"
	case t.Is(value.Date):
		return "Date32"
	case t.IsInstant():
		return "DateTime64(6, 'UTC')"
	case isText(t):
		return "String"
	}
	if size, ok := chclient.SizeOf(e); ok {
		return fmt.Sprintf("Decimal%d(%d)", chclient.Bits(size.Digits()), size.Scale)
	}
	return ""
}

func (s *scope) constant(e *tree.Expr) string {
	v, t := e.Value, e.Type
	switch {
	case v.IsNull():
		return call("CAST", "NULL", chclient.Quote("Nullable("+specOf(e)+")"))
	case isText(t):
		return chclient.Quote(v.Text())
	case t.IsFloat():
		return fmt.Sprintf("reinterpretAsFloat64(toInt64(%d))", int64(math.Float64bits(v.Float())))
	case t.IsInstant():
		return s.instant(t, v)
	case t.Is(value.Numeric):
		size, _ := chclient.SizeOf(e)
		return size.Decimal(chclient.Quote(string(value.AppendText(nil, t, v, &value.Settings{}))))
	}
	return fmt.Sprintf("to%s(%d)", specOf(e), v.Int())
}

func (s *scope) column(e *tree.Expr) string {
	at := slices.IndexFunc(s.tables, func(r *tree.Relation) bool { return r.ID == e.Rel })
	if at < 0 {
		return s.refuse()
	}
	r := s.tables[at]
	if r.Table.Columns[e.Index].Name == rowHash {
		hashes := []string{"0"}
		for i := range e.Index {
			if !r.Table.Columns[i].Hidden {
				hashes = append(hashes, "ifNull(cityHash64("+s.column(r.Column(i))+"), 1)")
			}
		}
		return call("toInt64", call("cityHash64", hashes...))
	}
	name := fmt.Sprintf("t%d.%s", r.ID, chclient.Identifier(r.Table.Columns[e.Index].Name))
	switch t := e.Type; {
	case t.Is(value.Timestamp) && !s.plainClock:
		return fmt.Sprintf("addSeconds(toDateTime64(%s, 6, 'UTC'), timeZoneOffset(%[1]s))", name)
	case t.Is(value.Timestamp) || t.Is(value.Timestamptz):
		return "toDateTime64(" + name + ", 6, 'UTC')"
	case t.Is(value.Numeric):
		return s.sized(e, name)
	case t.IsInteger() || t.Is(value.Bool):
		return name
	}
	return call("to"+specOf(e), name)
}

// sized converts sql to the decimal that holds e, if that is a numeric.
func (s *scope) sized(e *tree.Expr, sql string) string {
	if size, ok := chclient.SizeOf(e); ok && e.Type.Is(value.Numeric) {
		return size.Decimal(sql)
	}
	return sql
}

// checked gives an integer, after failing as PostgreSQL does if it is out of its type's range.
func (s *scope) checked(t value.Type, sql string) string {
	s.fallible = true
	most := int64(math.MaxInt64) >> (64 - 8*t.Size())
	outside := fmt.Sprintf("%s NOT BETWEEN %d AND %d", sql, -most-1, most)
	return "(toInt64(" + sql + ") + " + chclient.Raise(outside, pgerrcode.NumericValueOutOfRange, t.String()+" out of range") + ")"
}

func (s *scope) cast(e *tree.Expr) string {
	arg, from, to := s.expr(e.Args[0]), e.Args[0].Type, e.Type
	switch {
	case isText(from) && isText(to) && to.Mod == 0, from.IsFloat() && to.Is(value.Float8), from.Is(value.Bool) && to.Is(value.Int4):
		return arg
	case from.IsInteger() && to.IsInteger() && to.Size() >= from.Size():
		return arg
	case from.IsInteger() && to.IsInteger():
		return s.checked(to, arg)
	case from.IsInteger() && to.Is(value.Float8):
		return call("toFloat64", arg)
	case from.IsInteger() && isText(to) && to.Mod == 0:
		return call("toString", arg)
	case from.IsExact() && to.Is(value.Numeric) && to.Mod == 0:
		return s.sized(e, arg)
	case from.IsInstant() && to.IsInstant() && to.Mod == 0:
		return s.castInstant(arg, from, to)
	}
	return s.refuse()
}

func (s *scope) choice(e *tree.Expr) string {
	args := s.exprs(e.Args)
	for i, arg := range e.Args {
		if isCondition := e.Kind == tree.Case && i%2 == 0 && i < len(args)-1; isCondition {
			continue
		}
		if args[i] = s.sized(e, args[i]); arg.Type.IsInteger() {
			args[i] = call("toInt64", args[i])
		}
	}
	switch {
	case e.Kind == tree.Case && len(args) >= 3:
		return call("multiIf", args...)
	case e.Name == "coalesce" && !slices.ContainsFunc(e.Args[1:], s.canFail): // ClickHouse evaluates them all
		return call("coalesce", args...)
	case e.Name == "nullif" && !e.Type.IsFloat() && !e.Type.Is(value.Numeric) && specOf(e.Args[1]) == specOf(e):
		return call("nullIf", args...)
	}
	return s.refuse()
}

func (s *scope) canFail(e *tree.Expr) bool {
	_, fallible := s.try(e)
	return fallible
}

func (s *scope) function(e *tree.Expr) string {
	atLeast := func(i int, least int64) bool {
		return isKnown(e.Args[i]) && e.Args[i].Type.IsInteger() && e.Args[i].Value.Int() >= least
	}
	switch e.Name {
	case "date_trunc", "extract", "date_part":
		return s.dateFunction(e)
	case "length", "char_length", "character_length":
		return call("toInt64", call("lengthUTF8", s.expr(e.Args[0])))
	case "substr", "substring":
		if atLeast(1, 1) && (len(e.Args) == 2 || atLeast(2, 0)) {
			return call("substringUTF8", s.exprs(e.Args)...)
		}
	case "abs":
		if !e.Type.IsInteger() {
			return call("abs", s.expr(e.Args[0]))
		}
	}
	return s.refuse()
}

func (s *scope) aggregate(e *tree.Expr) string {
	if len(e.Order) > 0 || len(e.Args) > 1 {
		return s.refuse()
	}
	apply := func(function string, args ...string) string {
		if e.Filter != nil {
			function, args = function+"If", append(args, "ifNull("+s.expr(e.Filter)+", 0)")
		}
		return call(function, args...)
	}
	args := s.exprs(e.Args)
	switch {
	case e.Name == "approx_count_distinct" || e.Name == "count" && e.Distinct:
		return "toInt64(ifNull(" + apply("uniqExact", s.keys(e.Args)...) + ", 0))"
	case e.Distinct:
	case e.Name == "count":
		return "toInt64(ifNull(" + apply("count", args...) + ", 0))"
	case e.Name == "sum" && e.Type.Is(value.Int8):
		return s.checked(e.Type, apply("sum", "toNullable(toInt128("+args[0]+"))"))
	case e.Name == "sum" && e.Type.Is(value.Float8): // ClickHouse's overflows without an error, and is never -0
		sum := apply("sum", call("toNullable", args[0]))
		overflow := chclient.Raise(fmt.Sprintf("NOT isFinite(%s) AND %s", sum, apply("min", call("isFinite", args[0]))),
			pgerrcode.NumericValueOutOfRange, "value out of range: overflow")
		minusZero := apply("min", fmt.Sprintf("reinterpretAsUInt64(%s) = %d", args[0], uint64(1)<<63))
		return fmt.Sprintf("if(%s + ifNull(%s, 0) = 1, -0., %s)", overflow, minusZero, sum)
	case e.Name == "sum" && e.Type.Is(value.Numeric):
		return s.sized(e, apply("sum", call("toNullable", s.sized(e, args[0]))))
	case e.Name == "max" && e.Type.IsFloat():
		return fmt.Sprintf("if(%s, nan, %s)", apply("max", call("isNaN", args[0])), apply("max", call("toNullable", args[0])))
	case e.Name == "min" && e.Type.IsFloat():
		return call("coalesce", apply("min", fmt.Sprintf("if(isNaN(%s), NULL, %[1]s)", args[0])), apply("any", call("toNullable", args[0])))
	case e.Name == "min" || e.Name == "bool_and" || e.Name == "every":
		return apply("min", call("toNullable", args[0]))
	case e.Name == "max" || e.Name == "bool_or":
		return apply("max", call("toNullable", args[0]))
	}
	return s.refuse()
}

package duck

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// MaxDigits is the precision of DuckDB's widest decimal.
const MaxDigits = 38

var storages = map[uint32]string{
	pgtype.BoolOID: "BOOLEAN", pgtype.Int2OID: "SMALLINT", pgtype.Int4OID: "INTEGER", pgtype.Int8OID: "BIGINT",
	pgtype.Float4OID: "FLOAT", pgtype.Float8OID: "DOUBLE", pgtype.DateOID: "DATE", pgtype.TimeOID: "TIME",
	pgtype.TimestampOID: "TIMESTAMP", pgtype.TimestamptzOID: "TIMESTAMPTZ", pgtype.IntervalOID: "INTERVAL",
}

// Storage names the DuckDB type that holds values of t. A numeric is a decimal if its modifier allows. Any other, one in
// an array, and any type that DuckDB lacks, is held as PostgreSQL's text for it.
func Storage(t value.Type) string {
	if storage, native := storages[t.OID]; native {
		return storage
	}
	if width, scale, ok := DecimalSize(t); ok {
		return fmt.Sprintf("DECIMAL(%d,%d)", width, scale)
	}
	if driver.IsIdentifier(t) {
		return "BIGINT"
	}
	if _, isArray := t.Element(); isArray {
		return Storage(elementOf(t)) + "[]"
	}
	return "VARCHAR"
}

func elementOf(array value.Type) value.Type {
	element, _ := array.Element()
	return unsized(element)
}

func arrayOf(element value.Type) value.Type {
	if array, ok := element.Array(); ok {
		return array
	}
	return value.Type{OID: pgtype.RecordArrayOID}
}

func isArray(t value.Type) bool {
	_, ok := t.Element()
	return ok
}

const modifierHeader = 4

// Decimal gives the type numeric(width, scale).
func Decimal(width, scale int) value.Type {
	return value.Numeric.WithTypmod(int32(width<<16|scale) + modifierHeader)
}

// DecimalSize takes apart a numeric type that a DuckDB decimal can hold.
func DecimalSize(t value.Type) (width, scale int, ok bool) {
	modifier := int(t.Typmod()) - modifierHeader
	width, scale = modifier>>16, modifier&0xffff
	return width, scale, t.Is(value.Numeric) && width > 0 && width <= MaxDigits && scale <= width
}

// IntegerDigits gives the decimal digits of an integer type.
func IntegerDigits(t value.Type) int {
	return map[uint32]int{pgtype.Int2OID: 5, pgtype.Int4OID: 10, pgtype.Int8OID: 19}[t.OID]
}

// unsized makes a numeric type the one that is held as text.
func unsized(t value.Type) value.Type {
	if t.Is(value.Numeric) {
		return value.Numeric
	}
	return t
}

// sizeOf gives the narrowest type that holds a numeric, with a place before the point.
func sizeOf(v value.Value) value.Type {
	if !v.IsFinite() {
		return value.Numeric
	}
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(textOf(value.Numeric, v), "-"), ".")
	if len(whole)+len(fraction) > MaxDigits {
		return value.Numeric
	}
	return Decimal(len(whole)+len(fraction), len(fraction))
}

func textOf(t value.Type, v value.Value) string {
	return string(value.AppendText(nil, t, v, &sqlprint.Portable))
}

func isNull(e *tree.Expr) bool { return e.Kind == tree.Const && e.Value.IsNull() }

// isKnown reports whether e is a constant other than NULL.
func isKnown(e *tree.Expr) bool { return e.Kind == tree.Const && !e.Value.IsNull() }

func null(t value.Type) *tree.Expr {
	if t.Is(value.Record) {
		return &tree.Expr{Kind: tree.Const, Type: t, Name: "NULL"}
	}
	return &tree.Expr{Kind: tree.Const, Type: t, Name: "CAST(NULL AS " + Storage(t) + ")"}
}

func integer(n int) *tree.Expr {
	return &tree.Expr{Kind: tree.Const, Type: value.Int4, Value: value.OfInt(int64(n)), Name: "CAST(" + strconv.Itoa(n) + " AS INTEGER)"}
}

func (l *lowering) text(s string) *tree.Expr { return l.constant(value.OfText(s), value.Text) }

func (l *lowering) constant(v value.Value, t value.Type) *tree.Expr {
	switch {
	case v.IsNull():
		return null(unsized(t))
	case t.Is(value.Numeric):
		t = sizeOf(v)
	}
	return &tree.Expr{Kind: tree.Const, Type: t, Value: v, Name: "CAST(" + l.literal(v, t) + " AS " + Storage(t) + ")"}
}

// literal spells v so that DuckDB's cast to t's Storage reads it exactly.
func (l *lowering) literal(v value.Value, t value.Type) string {
	switch {
	case v.IsNull():
		return "NULL"
	case isArray(t):
		elements, err := driver.Elements(t, v)
		l.fail(err)
		literals := make([]string, len(elements))
		for i, element := range elements {
			literals[i] = l.literal(element, elementOf(t))
		}
		return "[" + strings.Join(literals, ", ") + "]"
	case driver.IsIdentifier(t) && v.Kind() == value.KindInt:
		return strconv.FormatInt(v.Int(), 10)
	case t.Is(value.Interval):
		span := v.Span()
		return fmt.Sprintf("to_months(%d) + to_days(%d) + to_microseconds(%d)", span.Months, span.Days, span.Micros)
	case t.Is(value.Record):
		l.refuse("a record constant")
	}
	text := textOf(t, v)
	if t.IsInstant() && strings.HasSuffix(text, " BC") {
		date, clock, _ := strings.Cut(strings.TrimSuffix(text, " BC"), " ")
		text = strings.TrimSpace(date + " (BC) " + clock)
	}
	if strings.ContainsRune(text, 0) {
		l.refuse("text that holds a zero byte")
	}
	return driver.Quote(text)
}

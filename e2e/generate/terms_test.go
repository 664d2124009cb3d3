package generate

import (
	"fmt"
	"strings"
	"time"
)

// term is an expression.
type term struct {
	sql    string
	kind   kind
	tables []string
	value  func(dice) string // gives values that it is likely to have; nil if none are known
}

func termOf(c *column) term {
	return term{sql: c.sql(), kind: c.kind, tables: []string{c.table}, value: c.value}
}

func (t term) as(k kind, value func(dice) string, pattern string) term {
	return term{sql: fmt.Sprintf(pattern, t.sql), kind: k, tables: t.tables, value: value}
}

// derive gives an expression of a term that raises no error.
func derive(d dice, t term) term {
	if d.chance(15) {
		return term{"CASE WHEN " + condition(d, t) + " THEN 'yes' " + d.oneOf("ELSE 'no' ", "") + "END", text, t.tables, listed("yes", "no")}
	}
	switch t.kind {
	case integer:
		return t.as(integer, whole(0, 3), d.oneOf("(%s %% 3)", "(%s / 10)", "coalesce(%s, 0)", "nullif(%s, 1)", "least(%s, 3)"))
	case numeric:
		return t.as(numeric, whole(0, 3), d.oneOf("round(%s)", "floor(%s / 10)", "sign(%s)", "(%s + 1)"))
	case float:
		return t.as(float, quarters, d.oneOf("abs(%s)", "(%s + 1)"))
	case text:
		if d.chance(20) {
			return t.as(integer, whole(0, 3), d.oneOf("length(%s)", "strpos(%s, 'b')"))
		}
		return t.as(text, words, d.oneOf("upper(%s)", "lower(%s)", "left(%s, 1)", "(%s || 'x')", "coalesce(%s::text, 'none')", "%s::text",
			"initcap(%s)", "md5(%s)", "replace(%s, 'a', 'b')"))
	case boolean:
		return t.as(boolean, t.value, d.oneOf("(NOT %s)", "(%s IS TRUE)", "coalesce(%s, false)"))
	case date, timestamp, instant:
		return coarsen(d, t, "hour")
	}
	return t.as(text, words, "%s::text")
}

// coarsen gives an expression of a time that mostly follows from the given grain.
func coarsen(d dice, t term, grain string) term {
	units, fields, patterns := []string{"month", "quarter", "year"}, []string{"month", "quarter", "year"}, []string{"YYYY-MM", "Mon YY", "Q"}
	if grain != "month" || d.chance(5) {
		units, fields, patterns = append(units, "day", "day", "week"), append(fields, "dow", "day", "week", "doy"), append(patterns, "YYYY-MM-DD", "Dy")
	}
	if t.kind != date && (grain == "hour" || d.chance(5)) {
		units, fields = append(units, "hour"), append(fields, "hour")
	}
	if t.kind == instant && d.chance(10) {
		t = t.as(timestamp, nil, "(%s AT TIME ZONE '"+pick(d, zones)+"')")
	}
	truncated := max(t.kind, timestamp)
	switch d.IntN(6) {
	case 0:
		return t.as(numeric, whole(1, 4), "extract("+pick(d, fields)+" FROM %s)")
	case 1:
		return t.as(text, listed("1", "2024-01", "Mon"), "to_char(%s, '"+pick(d, patterns)+"')")
	case 2:
		return t.as(date, boundary, "date_trunc('"+pick(d, units)+"', %s)::date")
	case 3:
		if grain != "month" {
			return t.as(date, boundary, "CAST(%s AS date)")
		}
	}
	return t.as(truncated, boundary, "date_trunc('"+pick(d, units)+"', %s)")
}

func boundary(d dice) string {
	if d.chance(60) {
		return d.oneOf("2023-10-01", "2023-11-01", "2024-01-01", "2024-02-01", "2024-03-01", "2024-04-01")
	}
	return moment(time.DateOnly)(d)
}

func literal(d dice, t term) string {
	value := t.value(d)
	switch {
	case d.chance(1):
		return "NULL"
	case t.kind.isTime() && d.chance(30):
		return d.oneOf("DATE ", "TIMESTAMP ", "TIMESTAMPTZ ") + quoted(value)
	case t.kind == integer && d.chance(10):
		return value + ".5"
	case t.kind.isNumber() && !strings.ContainsAny(value, "NI"):
		return "(" + value + ")"
	}
	return quoted(value)
}

func condition(d dice, t term) string {
	switch roll := d.IntN(100); {
	case roll < 10:
		return t.sql + d.oneOf(" IS NULL", " IS NOT NULL", " IS NOT NULL")
	case roll < 40 && t.kind == boolean:
		return d.oneOf("", "NOT ") + t.sql + d.oneOf("", " IS TRUE", " IS NOT FALSE")
	case roll < 25 && t.kind == text:
		return t.sql + d.oneOf(" LIKE 'a%'", " NOT LIKE '_'", " ILIKE '%B%'", " ~ '^[a-z]'")
	case roll < 40:
		return fmt.Sprintf("%s %s (%s, %s, %s)", t.sql, d.oneOf("IN", "NOT IN"), literal(d, t), literal(d, t), literal(d, t))
	case roll < 50:
		return fmt.Sprintf("%s %s %s AND %s", t.sql, d.oneOf("BETWEEN", "BETWEEN SYMMETRIC", "NOT BETWEEN"), literal(d, t), literal(d, t))
	case roll < 55:
		return t.sql + d.oneOf(" IS DISTINCT FROM ", " IS NOT DISTINCT FROM ") + literal(d, t)
	case roll < 62:
		return literal(d, t) + d.oneOf(" < ", " >= ", " <> ") + t.sql
	}
	return t.sql + d.oneOf(" = ", " <> ", " < ", " <= ", " > ", " >= ", " >= ", " < ") + literal(d, t)
}

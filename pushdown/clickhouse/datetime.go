package clickhouse

import (
	"fmt"
	"strings"
	"time"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// PostgreSQL counts from 2000, and ClickHouse from 1970.
const (
	epochDays   = 10957
	epochMicros = epochDays * value.MicrosPerDay
)

// ClickHouse's dates and times are those from 1900 up to 2300. It clamps others.
const firstDay, endDay = -36524, 109573

func inRange(t value.Type, v value.Value) bool {
	day := v.Int()
	if !t.Is(value.Date) {
		day, _ = value.FloorDiv(day, value.MicrosPerDay)
	}
	return day >= firstDay && day < endDay
}

func (s *scope) instant(t value.Type, v value.Value) string {
	switch {
	case !inRange(t, v):
		return s.refuse()
	case t.Is(value.Date):
		return "toDate32('" + value.ToTime(v.Int()*value.MicrosPerDay).UTC().Format(time.DateOnly) + "')"
	}
	return "toDateTime64('" + value.ToTime(v.Int()).UTC().Format("2006-01-02 15:04:05.000000") + "', 6, 'UTC')"
}

// zoned reports whether going between two types takes a time zone other than UTC. ClickHouse's rules for zones need not
// be those that Cubist has.
func (s *scope) zoned(a, b value.Type) bool {
	return a.Is(value.Timestamptz) != b.Is(value.Timestamptz) && !s.utcSession
}

func (s *scope) castInstant(sql string, from, to value.Type) string {
	switch {
	case s.zoned(from, to):
		return s.refuse()
	case from.Is(value.Date) == to.Is(value.Date):
		return sql
	case to.Is(value.Date):
		return call("toDate32", sql)
	}
	return "toDateTime64(" + sql + ", 6, 'UTC')"
}

func (s *scope) compareInstants(left *tree.Expr, operator string, right *tree.Expr) string {
	if s.zoned(left.Type, right.Type) {
		return s.refuse()
	}
	beyond := func(e *tree.Expr) bool { return isKnown(e) && !inRange(e.Type, e.Value) }
	side := func(e, other *tree.Expr) string {
		switch {
		case beyond(e) && beyond(other):
			return s.refuse()
		case beyond(e): // before or after every value of the other side
			return fmt.Sprint(e.Value.Sign())
		case beyond(other):
			return "if(isNull(" + s.expr(e) + "), NULL, 0)"
		case e.Type.Is(value.Date) && !other.Type.Is(value.Date):
			return s.castInstant(s.expr(e), e.Type, other.Type)
		}
		return s.expr(e)
	}
	return infix(side(left, right), operator, side(right, left))
}

var (
	truncations = map[string]string{
		"year": "toStartOfYear", "quarter": "toStartOfQuarter", "month": "toStartOfMonth", "day": "toDate32",
	}
	// secondsIn are the units that are cut off by arithmetic, as ClickHouse's own functions go wrong before 1970.
	secondsIn = map[string]int64{"hour": 3600, "minute": 60, "second": 1}
	fields    = map[string]string{
		"year": "toYear(%s)", "quarter": "toQuarter(%s)", "month": "toMonth(%s)", "day": "toDayOfMonth(%s)",
		"isodow": "toDayOfWeek(%s)", "dow": "(toDayOfWeek(%s) %% 7)",
	}
)

func (s *scope) dateFunction(e *tree.Expr) string {
	if len(e.Args) != 2 || !isKnown(e.Args[0]) || !e.Args[1].Type.IsInstant() || s.zoned(e.Args[1].Type, value.Timestamp) {
		return s.refuse()
	}
	unit, arg := strings.ToLower(e.Args[0].Value.Text()), s.expr(e.Args[1])
	switch truncates := e.Name == "date_trunc"; {
	case truncates && truncations[unit] != "":
		return "toDateTime64(" + call(truncations[unit], call("toDate32", arg)) + ", 6, 'UTC')"
	case truncates && secondsIn[unit] != 0:
		return fmt.Sprintf("fromUnixTimestamp64Micro(toInt64(%s - positiveModulo(%[1]s, %d)), 'UTC')",
			call("toUnixTimestamp64Micro", arg), secondsIn[unit]*value.MicrosPerSecond)
	case truncates || fields[unit] == "":
		return s.refuse()
	case e.Type.IsFloat():
		return call("toFloat64", fmt.Sprintf(fields[unit], arg))
	}
	return s.sized(e, fmt.Sprintf(fields[unit], arg))
}

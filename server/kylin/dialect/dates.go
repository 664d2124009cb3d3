package dialect

import (
	"fmt"
	"strings"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// unit is a whole number of months, or else of microseconds.
type unit struct{ months, micros int64 }

var units = map[string]unit{
	"year": {months: 12}, "quarter": {months: 3}, "month": {months: 1},
	"week": {micros: 7 * value.MicrosPerDay}, "day": {micros: value.MicrosPerDay},
	"hour": {micros: 3600 * value.MicrosPerSecond}, "minute": {micros: 60 * value.MicrosPerSecond},
	"second": {micros: value.MicrosPerSecond}, "microsecond": {micros: 1}, "frac_second": {micros: 1},
}

func unitOf(arg *tree.Expr) (name string, u unit, known bool) {
	if arg.Kind == tree.Const {
		name = strings.ToLower(arg.Value.Text())
	}
	u, known = units[name]
	return name, u, known
}

func (u unit) wholeDays() bool { return u.micros%value.MicrosPerDay == 0 }

func (u unit) interval() string {
	days, micros := value.FloorDiv(u.micros, value.MicrosPerDay)
	return fmt.Sprintf("interval '%d months %d days %d microseconds'", u.months, days, micros)
}

// instant names an argument as a date or timestamp.
func instant(args []*tree.Expr, i int) string {
	if t := args[i].Type; t.IsText() || t.Is(value.Unknown) {
		return timestamp(i)
	}
	return ref(i)
}

func timestamp(i int) string { return "CAST(" + ref(i) + " AS timestamp)" }

// keepDate makes a date of what was computed from one.
func keepDate(sql string, from *tree.Expr) string {
	if from.Type.Is(value.Date) {
		return "CAST(" + sql + " AS date)"
	}
	return sql
}

// dateParts holds the field that each of YEAR and its kin extracts.
var dateParts = map[string]string{
	"year": "year", "quarter": "quarter", "month": "month", "week": "week", "dayofyear": "doy", "dayofmonth": "day", "dayofweek": "dow",
	"hour": "hour", "minute": "minute", "second": "second",
}

func datePart(field string, args []*tree.Expr, i int) string {
	of := instant(args, i)
	if args[i].Type.Is(value.Date) && !units[field].wholeDays() {
		of = timestamp(i)
	}
	switch field {
	case "dow": // Sunday is 1
		return "CAST(extract(dow FROM " + of + ") AS bigint) + 1"
	case "second", "epoch":
		return "CAST(floor(extract(" + field + " FROM " + of + ")) AS bigint)"
	}
	return "CAST(extract(" + field + " FROM " + of + ") AS bigint)"
}

func extract(args []*tree.Expr) string {
	field, _, isUnit := unitOf(args[0])
	if !isUnit && field != "dow" && field != "doy" && field != "epoch" {
		return ""
	}
	return datePart(field, args, 1)
}

func intervalOfUnits(args []*tree.Expr) string {
	_, u, _ := unitOf(args[0])
	return "CAST($2 AS float8) * " + u.interval()
}

func timestampAdd(args []*tree.Expr) string {
	_, u, known := unitOf(args[0])
	if !known {
		return ""
	}
	sum := instant(args, 2) + " + $2 * " + u.interval()
	if u.wholeDays() {
		return keepDate(sum, args[2])
	}
	return sum
}

// timestampDiff counts the whole units from its second argument to its third.
func timestampDiff(args []*tree.Expr) string {
	_, u, known := unitOf(args[0])
	from, to := timestamp(1), timestamp(2)
	switch {
	case !known:
		return ""
	case u.months > 0:
		return fmt.Sprintf("(%s) / %d", monthsBetween(from, to), u.months)
	case u.wholeDays() && args[1].Type.Is(value.Date) && args[2].Type.Is(value.Date):
		return fmt.Sprintf("($3 - $2) / %d", u.micros/value.MicrosPerDay)
	}
	return fmt.Sprintf("CAST(extract(epoch FROM %s - %s) * %d AS bigint) / %d", to, from, value.MicrosPerSecond, u.micros)
}

// monthsBetween counts the months that can be added to the earlier time without passing the later.
func monthsBetween(from, to string) string {
	return strings.NewReplacer("START", from, "FINISH", to).Replace(strings.ReplaceAll(
		"MONTHS - CASE WHEN START <= FINISH AND START + MONTHS * interval '1 month' > FINISH THEN 1 "+
			"WHEN START > FINISH AND FINISH - MONTHS * interval '1 month' > START THEN -1 ELSE 0 END",
		"MONTHS", "CAST((extract(year FROM FINISH) - extract(year FROM START)) * 12 + extract(month FROM FINISH) - extract(month FROM START) AS integer)"))
}

// truncated is the start of the unit that the first argument is in. Kylin's weeks start on Sunday.
func truncated(name string) string {
	if name == "week" {
		return "(date_trunc('week', " + timestamp(0) + " + interval '1 day') - interval '1 day')"
	}
	return "date_trunc('" + name + "', " + timestamp(0) + ")"
}

func floorTo(args []*tree.Expr) string {
	name, _, known := unitOf(args[1])
	if !known {
		return ""
	}
	return keepDate(truncated(name), args[0])
}

func ceilTo(args []*tree.Expr) string {
	name, u, known := unitOf(args[1])
	if !known {
		return ""
	}
	return keepDate(fmt.Sprintf("CASE WHEN %[1]s = %[2]s THEN %[1]s ELSE %[1]s + %[3]s END", truncated(name), timestamp(0), u.interval()), args[0])
}

// shiftDate keeps a date a date when whole days or months are added to it.
func shiftDate(operator string) func([]*tree.Expr) string {
	return func(args []*tree.Expr) string {
		if !args[0].Type.Is(value.Date) || !args[1].Type.Is(value.Interval) {
			return ""
		}
		if by := folded(args[1]); by.Kind != tree.Const || by.Value.IsNull() || by.Value.Span().Micros != 0 {
			return ""
		}
		return keepDate("$1 "+operator+" $2", args[0])
	}
}

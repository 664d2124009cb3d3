package eval

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/jackc/pgerrcode"
)

var dateParts = table{
	"date_trunc(text, timestamp)":         truncateTimestamp,
	"date_trunc(text, timestamptz)":       truncateTimestamp,
	"date_trunc(text, timestamptz, text)": truncateTimestamp,
	"date_trunc(text, interval)":          binaryPrepared(0, truncationUnit, truncateSpan),

	"date_part(text, date)": func(n *node) Func { // as PostgreSQL defines it
		return compile(n.WithArgs(n.Args[0], tree.NewCast(n.Args[1], value.Timestamp)), n.env)
	},
	"extract(text, date)":                  binaryPrepared(0, partNamed, instantPart),
	"extract date_part(text, timestamp)":   binaryPrepared(0, partNamed, instantPart),
	"extract date_part(text, timestamptz)": binaryPrepared(0, partNamed, instantPart),
	"extract date_part(text, time)":        binaryPrepared(0, partNamed, timePart),
	"extract date_part(text, interval)":    binaryPrepared(0, partNamed, spanPart),
}

// The parts that are not units.
const (
	epoch value.Unit = value.Millennium + 1 + iota
	dayOfWeek
	isoDayOfWeek
	dayOfYear
	isoYear
	zoneSeconds
)

var otherParts = map[string]value.Unit{
	"epoch": epoch, "dow": dayOfWeek, "isodow": isoDayOfWeek, "doy": dayOfYear, "isoyear": isoYear, "timezone": zoneSeconds,
}

// rareParts are the other words that PostgreSQL has a meaning, or an error of their own, for.
var rareParts = strings.Fields("timezone_h timezone_m julian j jd mm now today tomorrow yesterday allballs infinity +infinity -infinity")

// longestName is what PostgreSQL cuts a name to.
const longestName = 63

func partNamed(n *node, name string) (value.Unit, error) {
	if !isASCII(name) || len(name) > longestName {
		return 0, ErrDelegate
	}
	name = strings.ToLower(name)
	if unit := max(value.UnitNamed(name), otherParts[name]); unit != 0 {
		return unit, nil
	}
	if slices.Contains(rareParts, name[:min(len(name), 10)]) || n.Args[1].Type.Is(value.Date) {
		return 0, ErrDelegate
	}
	return 0, sqlerr.New(pgerrcode.InvalidParameterValue, `unit "%s" not recognized for type %s`, name, n.Args[1].Type.WithTypmod(-1))
}

func truncationUnit(n *node, name string) (value.Unit, error) {
	unit, err := partNamed(n, name)
	if unit >= epoch {
		return 0, ErrDelegate
	}
	return unit, err
}

var truncateTimestamp = prepared(0, truncationUnit, func(unitNamed func(val) (value.Unit, error)) builder {
	return strict(func(n *node, args []val) (val, error) {
		zone, err := n.zoneOf(n.Type)
		if len(args) > 2 {
			zone, err = namedZone(n, args[2].Text())
		}
		if err != nil {
			return value.Null, err
		}
		unit, err := unitNamed(args[0])
		switch infinite := value.IsInfinite(args[1].Int()); {
		case infinite && err != nil:
			return value.Null, ErrDelegate // versions differ on whether they look at the unit
		case infinite || err != nil:
			return args[1], err
		}
		return truncate(unit, args[1], zone)
	})
})

// truncate keeps the zone's offset for a unit shorter than a day, and finds it anew for the others.
func truncate(unit value.Unit, at val, zone *time.Location) (val, error) {
	date, clock := localTime(at.Int(), zone)
	if unit < value.Day {
		return shift(at, -clock%unit.Length().Micros)
	}
	day := value.DayToTime(date)
	switch unit {
	case value.Day:
	case value.Week:
		date -= isoWeekday(day) - 1
	default:
		var first int64 // centuries and millennia start with a year that ends in 1
		if unit >= value.Century {
			first = 12
		}
		months := int64(12*day.Year() + int(day.Month()) - 1)
		_, past := value.FloorDiv(months-first, int64(unit.Length().Months))
		date = value.DateOf(0, int(months-past)+1, 1)
	}
	return fromLocal(date, 0, zone)
}

func isoWeekday(day time.Time) int64 { return int64(day.Weekday()+6)%7 + 1 }

func truncateSpan(_ *node, unit value.Unit, v val) (val, error) {
	switch span := v.Span(); {
	case unit < value.Day:
		span.Micros -= span.Micros % unit.Length().Micros
		return value.OfSpan(span), nil
	case unit == value.Day:
		return value.OfSpan(value.Span{Months: span.Months, Days: span.Days}), nil
	case unit == value.Week:
		return value.Null, ErrDelegate
	default:
		return value.OfSpan(value.Span{Months: span.Months - span.Months%unit.Length().Months}), nil
	}
}

// part gives coefficient / 10^scale as extract's numeric or date_part's double precision.
func (n *node) part(coefficient int64, scale int32) (val, error) {
	if n.Type.IsFloat() {
		return value.OfFloat(float64(coefficient) / math.Pow10(int(scale))), nil
	}
	return value.OfDecimal(coefficient, scale), nil
}

// clockPart takes a unit shorter than a day from microseconds of either sign.
func (n *node) clockPart(unit value.Unit, micros int64) (val, error) {
	switch unit {
	case value.Hour:
		return n.part(micros/value.MicrosPerHour, 0)
	case value.Minute:
		return n.part(micros/value.MicrosPerMinute%60, 0)
	}
	micros %= value.MicrosPerMinute
	if n.Type.IsFloat() { // PostgreSQL adds the fraction to the whole seconds, and so rounds twice
		fraction, length := micros%value.MicrosPerSecond, unit.Length().Micros
		return value.OfFloat(float64((micros-fraction)/length) + float64(fraction)/float64(length)), nil
	}
	return n.part(micros, 3*int32(unit-value.Microsecond))
}

func timePart(n *node, unit value.Unit, clock val) (val, error) {
	switch {
	case unit < value.Day:
		return n.clockPart(unit, clock.Int())
	case unit == epoch:
		return n.part(clock.Int(), 6)
	}
	return value.Null, ErrDelegate
}

func instantPart(n *node, unit value.Unit, at val) (val, error) {
	t := n.Args[1].Type
	zone, err := n.zoneOf(t)
	switch {
	case err != nil || unit == zoneSeconds && !t.Is(value.Timestamptz) || unit < value.Day && t.Is(value.Date):
		return value.Null, ErrDelegate
	case value.IsInfinite(at.Int()):
		return n.infinitePart(unit, at), nil
	case unit == epoch && t.Is(value.Date):
		return n.part(at.Int()*86400+value.UnixEpochSeconds, 0)
	case unit == epoch:
		micros, fits := value.AddInt64(at.Int(), value.UnixEpochSeconds*value.MicrosPerSecond)
		if !fits {
			return value.Null, ErrDelegate
		}
		return n.part(micros, 6)
	case unit == zoneSeconds:
		return n.part(value.ZoneOffset(zone, at.Int())/value.MicrosPerSecond, 0)
	case t.Is(value.Date):
		return n.part(calendarPart(unit, value.DayToTime(at.Int())), 0)
	}
	date, clock := localTime(at.Int(), zone)
	if unit < value.Day {
		return n.clockPart(unit, clock)
	}
	return n.part(calendarPart(unit, value.DayToTime(date)), 0)
}

// infinitePart is infinite for a part that only ever grows, and NULL for the others.
func (n *node) infinitePart(unit value.Unit, at val) val {
	switch {
	case unit != isoYear && (unit < value.Year || unit > epoch):
		return value.Null
	case n.Type.IsFloat():
		return value.OfFloat(math.Inf(at.Sign()))
	case at.Sign() < 0:
		return value.NegativeInfinity
	}
	return value.Infinity
}

func calendarPart(unit value.Unit, day time.Time) int64 {
	switch unit {
	case value.Day:
		return int64(day.Day())
	case value.Week:
		_, week := day.ISOWeek()
		return int64(week)
	case value.Month:
		return int64(day.Month())
	case value.Quarter:
		return int64(day.Month()+2) / 3
	case value.Decade:
		decade, _ := value.FloorDiv(int64(day.Year()), 10)
		return decade
	case dayOfWeek:
		return int64(day.Weekday())
	case isoDayOfWeek:
		return isoWeekday(day)
	case dayOfYear:
		return int64(day.YearDay())
	case isoYear:
		year, _ := day.ISOWeek()
		return ordinalPeriod(year, 1)
	}
	return ordinalPeriod(day.Year(), int64(unit.Length().Months/12))
}

// ordinalPeriod numbers the year, century or millennium that a year is in. There is none numbered 0.
func ordinalPeriod(year int, length int64) int64 {
	period, _ := value.FloorDiv(int64(year)-1, length)
	if period >= 0 {
		return period + 1
	}
	return period
}

func spanPart(n *node, unit value.Unit, v val) (val, error) {
	span := v.Span()
	years, months, days := int64(span.Months/12), int64(span.Months%12), int64(span.Days)
	const secondsPerYear, secondsPerMonth = 365.25 * 86400, 30 * 86400
	switch {
	case unit < value.Day:
		return n.clockPart(unit, span.Micros)
	case unit == value.Day:
		return n.part(days, 0)
	case unit == value.Month:
		return n.part(months, 0)
	case unit == value.Quarter && span.Months >= 0: // versions differ on the rest
		return n.part(months/3+1, 0)
	case unit >= value.Year && unit <= value.Millennium:
		return n.part(int64(span.Months/unit.Length().Months), 0)
	case unit != epoch:
		return value.Null, ErrDelegate
	case n.Type.IsFloat():
		return value.OfFloat(float64(span.Micros)/1e6 + float64(secondsPerYear*years) + float64(secondsPerMonth*months) + float64(86400*days)), nil
	}
	return value.AddNumeric(value.OfDecimal(span.Micros, 6), value.OfInt(secondsPerYear*years+secondsPerMonth*months+86400*days))
}

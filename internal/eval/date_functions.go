package eval

import (
	"math"
	"strings"
	"time"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/jackc/pgerrcode"
)

var dateFunctions = table{
	"now transaction_timestamp current_date()": buildNow,

	"timezone(text, timestamptz)":     binaryPrepared(0, namedZone, func(_ *node, zone *time.Location, at val) (val, error) { return toZone(at, zone) }),
	"timezone(text, timestamp)":       binaryPrepared(0, namedZone, func(_ *node, zone *time.Location, at val) (val, error) { return fromZone(at, zone) }),
	"timezone(interval, timestamptz)": offsetZone(1),
	"timezone(interval, timestamp)":   offsetZone(-1),

	"isfinite(date)":        unary(isFinite),
	"isfinite(timestamp)":   unary(isFinite),
	"isfinite(timestamptz)": unary(isFinite),

	"age(timestamp, timestamp)":     binary(age),
	"age(timestamptz, timestamptz)": binary(age),
	"age(timestamp)":                unary(ageToday),
	"age(timestamptz)":              unary(ageToday),

	"date_bin(interval, timestamp, timestamp)":     strict(dateBin),
	"date_bin(interval, timestamptz, timestamptz)": strict(dateBin),

	"to_timestamp(float)":                                unary(fromUnix),
	"make_date(int, int, int)":                           strict(makeDate),
	"make_time(int, int, float)":                         strict(makeTime),
	"make_timestamp(int, int, int, int, int, float)":     strict(makeTimestamp),
	"make_timestamptz(int, int, int, int, int, float)":   strict(makeTimestamp),
	"make_interval(int, int, int, int, int, int, float)": strict(makeInterval),
}

func buildNow(n *node) Func {
	v, err := n.now(n.Type)
	if err != nil {
		return nil
	}
	return constant(v)
}

// namedZone reads a function's zone argument. There, unlike in TimeZone, a short word is first looked up among the
// server's abbreviations, and a number counts west.
func namedZone(_ *node, name string) (*time.Location, error) {
	switch upper := strings.ToUpper(name); {
	case upper == "UTC" || upper == "GMT" || upper == "Z":
		return time.UTC, nil
	case len(name) <= 6 && !strings.ContainsAny(name, "/0123456789"):
		return nil, ErrDelegate
	case strings.ContainsAny(name[:1], "+-.0123456789"):
		name = "<>" + name
	}
	zone, err := (&value.Settings{TimeZone: name}).Location()
	if err != nil {
		return nil, ErrDelegate
	}
	return zone, nil
}

func offsetZone(direction int64) builder {
	return binary(func(_ *node, zone, at val) (val, error) {
		span := zone.Span()
		if span.Months != 0 || span.Days != 0 || span.Micros > value.MicrosPerDay || span.Micros < -value.MicrosPerDay {
			return value.Null, ErrDelegate
		}
		return shift(at, direction*(span.Micros-span.Micros%value.MicrosPerSecond))
	})
}

func isFinite(_ *node, at val) (val, error) { return value.OfBool(!value.IsInfinite(at.Int())), nil }

// age subtracts field by field, and borrows days from the month of the earlier instant.
func age(n *node, a, b val) (val, error) {
	zone, err := n.zoneOf(n.Args[0].Type)
	if err != nil || value.IsInfinite(a.Int()) || value.IsInfinite(b.Int()) {
		return value.Null, ErrDelegate
	}
	lateDate, lateClock := localTime(max(a.Int(), b.Int()), zone)
	earlyDate, earlyClock := localTime(min(a.Int(), b.Int()), zone)
	late, early := value.DayToTime(lateDate), value.DayToTime(earlyDate)
	borrowed, micros := value.FloorDiv(lateClock-earlyClock, value.MicrosPerDay)
	days := int64(late.Day()-early.Day()) + borrowed
	months := int64(12*(late.Year()-early.Year()) + int(late.Month()-early.Month()))
	for ; days < 0; months-- {
		days += int64(value.DaysInMonth(early.Year(), int(early.Month())))
	}
	if a.Int() < b.Int() {
		months, days, micros = -months, -days, -micros
	}
	return ofSpan(value.SpanOf(months, days, micros))
}

func ageToday(n *node, at val) (val, error) {
	today, err := n.now(value.Date)
	if err == nil {
		today, err = timeConversions[[2]string{"date", class(n.Args[0].Type)}](n, today)
	}
	if err != nil {
		return value.Null, err
	}
	return age(n, today, at)
}

func dateBin(_ *node, args []val) (val, error) {
	span, at, origin := args[0].Span(), args[1], args[2].Int()
	stride, strideFits := value.TimestampOf(int64(span.Days), span.Micros)
	elapsed, elapsedFits := value.SubInt64(at.Int(), origin)
	switch {
	case value.IsInfinite(at.Int()):
		return at, nil
	case value.IsInfinite(origin):
		return value.Null, rangeError("origin out of range")
	case span.Months != 0:
		return value.Null, sqlerr.Unsupported("timestamps cannot be binned into intervals containing months or years")
	case !strideFits:
		return value.Null, ErrDelegate
	case stride <= 0:
		return value.Null, rangeError("stride must be greater than zero")
	case !elapsedFits:
		return value.Null, value.ErrIntervalRange
	}
	_, past := value.FloorDiv(elapsed, stride)
	return shift(at, -past)
}

func fromUnix(_ *node, seconds val) (val, error) {
	micros := math.RoundToEven((seconds.Float() - value.UnixEpochSeconds) * 1e6)
	if !(micros > value.FirstTimestamp && micros < value.EndTimestamp) {
		return value.Null, ErrDelegate
	}
	return value.OfInt(int64(micros)), nil
}

func makeDate(_ *node, args []val) (val, error) {
	year, month, day := int(args[0].Int()), int(args[1].Int()), int(args[2].Int())
	bc := year < 0
	if bc {
		year++
	}
	switch valid := (bc || year > 0) && month >= 1 && month <= 12 && day >= 1 && day <= value.DaysInMonth(year, month); {
	case year < -4712 || year > 5874897 || bc && !valid: // functions and versions differ on how they name such a year
		return value.Null, ErrDelegate
	case !valid:
		return value.Null, sqlerr.New(pgerrcode.DatetimeFieldOverflow, "date field value out of range: %d-%02d-%02d", year, month, day)
	}
	return value.OfInt(value.DateOf(year, month, day)), nil
}

func makeTime(_ *node, args []val) (val, error) {
	hour, minute, seconds := args[0].Int(), args[1].Int(), args[2].Float()
	if hour < 0 || hour > 23 || minute < 0 || minute > 59 || !(seconds >= 0 && seconds < 60) {
		return value.Null, ErrDelegate
	}
	return value.OfInt(hour*value.MicrosPerHour + minute*value.MicrosPerMinute + int64(math.RoundToEven(seconds*1e6))), nil
}

func makeTimestamp(n *node, args []val) (val, error) {
	date, err := makeDate(n, args)
	if err != nil {
		return value.Null, err
	}
	clock, err := makeTime(n, args[3:])
	if err != nil {
		return value.Null, err
	}
	zone, err := n.zoneOf(n.Type)
	if err != nil {
		return value.Null, err
	}
	at, err := fromLocal(date.Int(), clock.Int(), zone)
	if err != nil {
		return value.Null, ErrDelegate
	}
	return at, nil
}

func makeInterval(_ *node, args []val) (val, error) {
	seconds := args[6].Float()
	span, err := value.SpanOf(12*args[0].Int()+args[1].Int(), 7*args[2].Int()+args[3].Int(),
		args[4].Int()*value.MicrosPerHour+args[5].Int()*value.MicrosPerMinute+int64(math.RoundToEven(seconds*1e6)))
	if err != nil || !(math.Abs(seconds) < 1e12) {
		return value.Null, ErrDelegate // versions differ on overflow
	}
	return value.OfSpan(span), nil
}

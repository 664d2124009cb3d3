package eval

import (
	"math"
	"time"

	"github.com/cubist-db/cubist/internal/value"
)

var dateArithmetic = table{
	"+(date, int)":  binary(addDays),
	"+(int, date)":  swapped(addDays),
	"-(date, int)":  binary(func(n *node, date, days val) (val, error) { return addDays(n, date, value.OfInt(-days.Int())) }),
	"-(date, date)": binary(subtractDates),
	"+(date, time)": binary(addClock),
	"+(time, date)": swapped(addClock),

	"+(date, interval)":           binary(addSpanToDate),
	"+(interval, date)":           swapped(addSpanToDate),
	"-(date, interval)":           subtracting(addSpanToDate),
	"+(timestamp, interval)":      binary(addSpan),
	"+(interval, timestamp)":      swapped(addSpan),
	"-(timestamp, interval)":      subtracting(addSpan),
	"+(timestamptz, interval)":    binary(addSpan),
	"+(interval, timestamptz)":    swapped(addSpan),
	"-(timestamptz, interval)":    subtracting(addSpan),
	"-(timestamp, timestamp)":     binary(subtractTimestamps),
	"-(timestamptz, timestamptz)": binary(subtractTimestamps),

	"+(time, interval)": binary(addSpanToTime),
	"+(interval, time)": swapped(addSpanToTime),
	"-(time, interval)": subtracting(addSpanToTime),
	"-(time, time)": binary(func(_ *node, a, b val) (val, error) {
		return value.OfSpan(value.Span{Micros: a.Int() - b.Int()}), nil
	}),

	"+(interval, interval)": binary(addSpans),
	"-(interval, interval)": subtracting(addSpans),
	"-(interval)":           unary(func(_ *node, v val) (val, error) { return ofSpan(value.NegateSpan(v.Span())) }),
	"*(interval, float)":    binary(multiplySpan),
	"*(float, interval)":    swapped(multiplySpan),
	"/(interval, float)": binary(func(_ *node, span, divisor val) (val, error) {
		if divisor.Float() == 0 {
			return value.Null, value.ErrDivisionByZero
		}
		return scaleSpan(span.Span(), func(f float64) float64 { return f / divisor.Float() })
	}),
	"justify_hours(interval)": unary(func(_ *node, v val) (val, error) { return ofSpan(justifyHours(v.Span())) }),
	"justify_days(interval)": unary(func(_ *node, v val) (val, error) {
		months, days := carry(int64(v.Span().Months), int64(v.Span().Days), 30)
		return ofSpan(value.SpanOf(months, days, v.Span().Micros))
	}),
}

// ordinarySpan leaves to the source what is computed from an interval that is infinite, or whose time is about to overflow.
func ordinarySpan(arg Func) Func {
	const longest = math.MaxInt64 - 2*value.MicrosPerDay
	return func(row []val) (val, error) {
		v, err := arg(row)
		if micros := v.Span().Micros; micros > longest || micros < -longest {
			return value.Null, ErrDelegate
		}
		return v, err
	}
}

func ofSpan(span value.Span, err error) (val, error) { return value.OfSpan(span), err }

func subtracting(add func(n *node, a, span val) (val, error)) builder {
	return binary(func(n *node, a, span val) (val, error) {
		negated, err := value.NegateSpan(span.Span())
		if err != nil {
			return value.Null, ErrDelegate
		}
		return add(n, a, value.OfSpan(negated))
	})
}

func addDays(_ *node, date, days val) (val, error) {
	if value.IsInfinite(date.Int()) {
		return date, nil
	}
	sum := date.Int() + days.Int()
	if sum < value.FirstDate || sum >= value.EndDate {
		return value.Null, rangeError("date out of range")
	}
	return value.OfInt(sum), nil
}

func subtractDates(_ *node, a, b val) (val, error) {
	if value.IsInfinite(a.Int()) || value.IsInfinite(b.Int()) {
		return value.Null, rangeError("cannot subtract infinite dates")
	}
	return value.OfInt(a.Int() - b.Int()), nil
}

func addClock(_ *node, date, clock val) (val, error) {
	start, err := midnight(date, time.UTC)
	if err != nil {
		return value.Null, err
	}
	return shift(start, clock.Int())
}

func addSpanToDate(n *node, date, span val) (val, error) {
	start, err := midnight(date, time.UTC)
	if err != nil {
		return value.Null, err
	}
	return addSpan(n, start, span)
}

// addSpan adds the months and then the days by the zone's clocks, and the rest as elapsed time.
func addSpan(n *node, at, interval val) (val, error) {
	zone, err := n.zoneOf(n.Type)
	if err != nil || value.IsInfinite(at.Int()) {
		return at, err
	}
	span := interval.Span()
	if span.Months != 0 {
		date, clock := localTime(at.Int(), zone)
		year, month, day := value.DayToTime(date).Date()
		target := int(month) + int(span.Months)
		at, err = fromLocal(value.DateOf(year, target, min(day, value.DaysInMonth(year, target))), clock, zone)
	}
	if span.Days != 0 && err == nil {
		date, clock := localTime(at.Int(), zone)
		at, err = fromLocal(date+int64(span.Days), clock, zone)
	}
	if err != nil {
		return value.Null, err
	}
	return shift(at, span.Micros)
}

func subtractTimestamps(_ *node, a, b val) (val, error) {
	micros, fits := value.SubInt64(a.Int(), b.Int())
	if !fits || value.IsInfinite(a.Int()) || value.IsInfinite(b.Int()) {
		return value.Null, ErrDelegate // versions differ
	}
	return ofSpan(justifyHours(value.Span{Micros: micros}))
}

func justifyHours(span value.Span) (value.Span, error) {
	days, micros := carry(int64(span.Days), span.Micros, value.MicrosPerDay)
	return value.SpanOf(int64(span.Months), days, micros)
}

// carry moves whole large units out of small, and leaves both with one sign.
func carry(large, small, ratio int64) (int64, int64) {
	large, small = large+small/ratio, small%ratio
	switch {
	case large > 0 && small < 0:
		return large - 1, small + ratio
	case large < 0 && small > 0:
		return large + 1, small - ratio
	}
	return large, small
}

func addSpanToTime(_ *node, clock, span val) (val, error) {
	return timeOfDay(clock.Int() + span.Span().Micros), nil
}

func addSpans(_ *node, a, b val) (val, error) { return ofSpan(value.AddSpans(a.Span(), b.Span())) }

func multiplySpan(_ *node, span, factor val) (val, error) {
	return scaleSpan(span.Span(), func(f float64) float64 { return f * factor.Float() })
}

// scaleSpan spills fractions of months into days, and of days into time, with PostgreSQL's roundings. Products are
// converted explicitly so that no machine fuses them with an addition.
func scaleSpan(span value.Span, scale func(float64) float64) (val, error) {
	toMicros := func(f float64) float64 { return math.RoundToEven(f*1e6) / 1e6 }
	months, monthFraction := math.Modf(scale(float64(span.Months)))
	days, dayFraction := math.Modf(scale(float64(span.Days)))
	spilledDays := toMicros(monthFraction * 30)
	seconds := toMicros((dayFraction + spilledDays - math.Trunc(spilledDays)) * 86400)
	wholeDays := math.Trunc(seconds / 86400)
	seconds -= float64(wholeDays * 86400)
	micros := math.RoundToEven(float64(scale(float64(span.Micros))) + float64(seconds*1e6))
	if !(math.Abs(months) < math.MaxInt32 && math.Abs(days) < math.MaxInt32-31 && math.Abs(micros) < 1<<63) {
		return value.Null, ErrDelegate // versions differ
	}
	return ofSpan(value.SpanOf(int64(months), int64(days+wholeDays+math.Trunc(spilledDays)), int64(micros)))
}

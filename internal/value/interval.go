package value

import (
	"math"
	"strconv"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// ErrIntervalRange is the error for an interval that does not fit.
var ErrIntervalRange error = sqlerr.New(pgerrcode.DatetimeFieldOverflow, "interval out of range")

// SpanOf makes an interval from fields that may not fit.
func SpanOf(months, days, micros int64) (Span, error) {
	if months != int64(int32(months)) || days != int64(int32(days)) {
		return Span{}, ErrIntervalRange
	}
	return Span{Months: int32(months), Days: int32(days), Micros: micros}, nil
}

// The infinite intervals, which PostgreSQL has from version 17.
var (
	infiniteSpan         = Span{Months: math.MaxInt32, Days: math.MaxInt32, Micros: math.MaxInt64}
	negativeInfiniteSpan = Span{Months: math.MinInt32, Days: math.MinInt32, Micros: math.MinInt64}
)

func (s Span) isInfinite() bool { return s == infiniteSpan || s == negativeInfiniteSpan }

// AddSpans is a + b.
func AddSpans(a, b Span) (Span, error) {
	switch {
	case a.isInfinite() && b.isInfinite() && a != b:
		return Span{}, ErrIntervalRange
	case a.isInfinite():
		return a, nil
	case b.isInfinite():
		return b, nil
	}
	micros, ok := AddInt64(a.Micros, b.Micros)
	if !ok {
		return Span{}, ErrIntervalRange
	}
	return SpanOf(int64(a.Months)+int64(b.Months), int64(a.Days)+int64(b.Days), micros)
}

// NegateSpan is -s.
func NegateSpan(s Span) (Span, error) {
	if s.Micros == math.MinInt64 {
		return Span{}, ErrIntervalRange
	}
	return SpanOf(-int64(s.Months), -int64(s.Days), -s.Micros)
}

// length is what intervals compare by: a month is 30 days, and a day 24 hours.
func (s Span) length() (days, micros int64) {
	days, micros = FloorDiv(s.Micros, MicrosPerDay)
	return days + int64(s.Days) + 30*int64(s.Months), micros
}

// spanFields are an interval's years, months, days, hours, minutes and microseconds.
type spanFields [6]int64

func (s Span) fields() spanFields {
	return spanFields{int64(s.Months / 12), int64(s.Months % 12), int64(s.Days),
		s.Micros / MicrosPerHour, s.Micros / MicrosPerMinute % 60, s.Micros % MicrosPerMinute}
}

var fieldNames = [...]string{" year", " mon", " day", " hour", " min"}

func appendSpan(dst []byte, s Span, style string) []byte {
	if s.isInfinite() {
		return appendInfinite(dst, s.Micros)
	}
	switch style {
	case "iso_8601":
		return appendISOSpan(dst, s)
	case "sql_standard":
		return appendStandardSpan(dst, s)
	case "postgres_verbose":
		return appendVerboseSpan(dst, s)
	}
	start, afterNegative := len(dst), false
	separate := func(n int64) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if afterNegative && n > 0 {
			dst = append(dst, '+')
		}
		afterNegative = n < 0
	}
	fields := s.fields()
	for i, n := range fields[:3] {
		if n != 0 {
			separate(n)
			dst = appendCounted(dst, n, fieldNames[i])
		}
	}
	if s.Micros == 0 && len(dst) > start {
		return dst
	}
	separate(s.Micros)
	return appendClock(appendMinus(dst, s.Micros < 0), magnitude(s.Micros), 2)
}

func appendMinus(dst []byte, negative bool) []byte {
	if negative {
		return append(dst, '-')
	}
	return dst
}

func appendCounted(dst []byte, n int64, unit string) []byte {
	if dst = append(strconv.AppendInt(dst, n, 10), unit...); n != 1 {
		return append(dst, 's')
	}
	return dst
}

func appendISOSpan(dst []byte, s Span) []byte {
	if s == (Span{}) {
		return append(dst, "PT0S"...)
	}
	dst = append(dst, 'P')
	fields := s.fields()
	for i, n := range fields[:5] {
		if i == 3 && s.Micros != 0 {
			dst = append(dst, 'T')
		}
		if n != 0 {
			dst = append(strconv.AppendInt(dst, n, 10), "YMDHM"[i])
		}
	}
	if micros := fields[5]; micros != 0 {
		dst = append(appendSeconds(appendMinus(dst, micros < 0), magnitude(micros), 1), 'S')
	}
	return dst
}

func appendVerboseSpan(dst []byte, s Span) []byte {
	if s == (Span{}) {
		return append(dst, "@ 0"...)
	}
	dst = append(dst, '@')
	var sign int64 // that of the first field, which "ago" carries
	for i, n := range s.fields() {
		if n == 0 {
			continue
		}
		if sign == 0 {
			sign = int64(OfInt(n).Sign())
		}
		if dst, n = append(dst, ' '), n*sign; i < len(fieldNames) {
			dst = appendCounted(dst, n, fieldNames[i])
		} else if dst = append(appendSeconds(appendMinus(dst, n < 0), magnitude(n), 1), " sec"...); magnitude(n) != MicrosPerSecond {
			dst = append(dst, 's')
		}
	}
	if sign < 0 {
		return append(dst, " ago"...)
	}
	return dst
}

func appendStandardSpan(dst []byte, s Span) []byte {
	if s == (Span{}) {
		return append(dst, '0')
	}
	months, days := magnitude(int64(s.Months)), magnitude(int64(s.Days))
	negative := s.Months < 0 || s.Days < 0 || s.Micros < 0
	positive := s.Months > 0 || s.Days > 0 || s.Micros > 0
	mixed := negative && positive || months != 0 && (days != 0 || s.Micros != 0)
	sign := func(n int64) {
		if mixed && n >= 0 {
			dst = append(dst, '+')
		}
		dst = appendMinus(dst, mixed && n < 0)
	}
	dst = appendMinus(dst, negative && !mixed)
	if mixed || months != 0 {
		sign(int64(s.Months))
		if dst = appendPadded(append(appendPadded(dst, months/12, 1), '-'), months%12, 1); !mixed {
			return dst
		}
		dst = append(dst, ' ')
	}
	if mixed || days != 0 {
		sign(int64(s.Days))
		dst = append(appendPadded(dst, days, 1), ' ')
	}
	sign(s.Micros)
	return appendClock(dst, magnitude(s.Micros), 1)
}

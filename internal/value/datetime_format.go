package value

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// dateStyle is the first letter of DateStyle's format: ISO, SQL, Postgres or German.
func (s *Settings) dateStyle() byte {
	if s.DateStyle == "" {
		return 'I'
	}
	return s.DateStyle[0]
}

func (s *Settings) dayFirst() bool { return strings.HasSuffix(s.DateStyle, "DMY") }

func appendPadded(dst []byte, n uint64, width int) []byte {
	if width == 2 && n < 100 {
		return append(dst, byte('0'+n/10), byte('0'+n%10))
	}
	for width--; width > 0 && n < uint64(powersOfTen[width]); width-- {
		dst = append(dst, '0')
	}
	return strconv.AppendUint(dst, n, 10)
}

func appendInfinite(dst []byte, instant int64) []byte {
	if instant == math.MinInt64 {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

func appendYear(dst []byte, year int) []byte { return appendPadded(dst, uint64(max(year, 1-year)), 4) }

func appendEra(dst []byte, year int) []byte {
	if year <= 0 {
		return append(dst, " BC"...)
	}
	return dst
}

func appendDate(dst []byte, date int64, s *Settings) []byte {
	if IsInfinite(date) {
		return appendInfinite(dst, date)
	}
	year, month, day := DayToTime(date).Date()
	return appendEra(appendDay(dst, year, month, day, s), year)
}

func appendDay(dst []byte, year int, month time.Month, day int, s *Settings) []byte {
	first, second, separator := uint64(month), uint64(day), byte('-')
	switch s.dateStyle() {
	case 'I':
		dst = appendPadded(append(appendYear(dst, year), '-'), first, 2)
		return appendPadded(append(dst, '-'), second, 2)
	case 'S':
		separator = '/'
	case 'G':
		separator = '.'
	}
	if s.dayFirst() || separator == '.' {
		first, second = second, first
	}
	dst = append(appendPadded(dst, first, 2), separator)
	return appendYear(append(appendPadded(dst, second, 2), separator), year)
}

// appendClock writes hours of at least the given width, minutes and seconds.
func appendClock(dst []byte, micros uint64, hourWidth int) []byte {
	dst = append(appendPadded(dst, micros/MicrosPerHour, hourWidth), ':')
	dst = append(appendPadded(dst, micros/MicrosPerMinute%60, 2), ':')
	return appendSeconds(dst, micros%MicrosPerMinute, 2)
}

func appendSeconds(dst []byte, micros uint64, width int) []byte {
	dst = appendPadded(dst, micros/MicrosPerSecond, width)
	if micros %= MicrosPerSecond; micros == 0 {
		return dst
	}
	dst = appendPadded(append(dst, '.'), micros, 6)
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

func appendOffset(dst []byte, secondsEast int64) []byte {
	sign, seconds := byte('+'), magnitude(secondsEast)
	if secondsEast < 0 {
		sign = '-'
	}
	dst = appendPadded(append(dst, sign), seconds/3600, 2)
	if seconds%3600 != 0 {
		dst = appendPadded(append(dst, ':'), seconds/60%60, 2)
	}
	if seconds%60 != 0 {
		dst = appendPadded(append(dst, ':'), seconds%60, 2)
	}
	return dst
}

func appendTimestamp(dst []byte, at int64, zoned bool, s *Settings) []byte {
	if IsInfinite(at) {
		return appendInfinite(dst, at)
	}
	abbreviation, offset := "UTC", 0
	if zoned {
		// Settings hold only zones that CanonicalZone accepted. In UTC, the text would still name the right instant.
		if zone, err := s.Location(); err == nil {
			abbreviation, offset = ToTime(at).In(zone).Zone()
		}
	}
	date, clock := FloorDiv(at+int64(offset)*MicrosPerSecond, MicrosPerDay)
	start := DayToTime(date)
	year, month, day := start.Date()
	switch {
	case s.dateStyle() != 'P':
		dst = appendDay(dst, year, month, day, s)
	case s.dayFirst():
		dst = start.AppendFormat(dst, "Mon 02 Jan")
	default:
		dst = start.AppendFormat(dst, "Mon Jan 02")
	}
	dst = appendClock(append(dst, ' '), uint64(clock), 2)
	if s.dateStyle() == 'P' {
		dst = appendYear(append(dst, ' '), year)
	}
	switch {
	case zoned && s.dateStyle() == 'I':
		dst = appendOffset(dst, int64(offset))
	case zoned:
		dst = append(append(dst, ' '), abbreviation...)
	}
	return appendEra(dst, year)
}

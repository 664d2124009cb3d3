package eval

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/cubist-db/cubist/internal/value"
)

// julianEpoch is the Julian day of 2000-01-01.
const julianEpoch = -value.FirstDate

var romanMonths = strings.Fields("I II III IV V VI VII VIII IX X XI XII")

func formatTimestamp(n *node, template []token, at val) (val, error) {
	zone, err := n.zoneOf(n.Args[0].Type)
	if err != nil || value.IsInfinite(at.Int()) {
		return value.Null, err
	}
	date, clock := localTime(at.Int(), zone)
	local := value.ToTime(at.Int()).In(zone)
	var text []byte
	for _, t := range template {
		if number, width := clockField(t.keyword, clock); width > 0 {
			text = t.appendNumber(text, number, width)
		} else if number, width := calendarField(t.keyword, date); width > 0 {
			text = t.appendNumber(text, number, width)
		} else if t.keyword != "TZ" || n.Args[0].Type.Is(value.Timestamptz) {
			text = append(text, t.words(local)...)
		}
	}
	return value.OfText(string(text)), nil
}

// formatSpan knows the fields that an interval has, where none is negative.
func formatSpan(_ *node, template []token, interval val) (val, error) {
	span := interval.Span()
	if span.Months < 0 || span.Days < 0 || span.Micros < 0 || span.Micros/value.MicrosPerSecond > math.MaxInt32 {
		return value.Null, ErrDelegate
	}
	var text []byte
	for _, t := range template {
		switch number, width := clockField(t.keyword, span.Micros); {
		case t.keyword == "":
			text = append(text, t.text...)
		case t.keyword == "YYYY":
			text = t.appendNumber(text, int64(span.Months/12), 4)
		case t.keyword == "MM":
			text = t.appendNumber(text, int64(span.Months%12), 2)
		case t.keyword == "DD":
			text = t.appendNumber(text, int64(span.Days), 2)
		case width > 0:
			text = t.appendNumber(text, number, width)
		default:
			return value.Null, ErrDelegate
		}
	}
	return value.OfText(string(text)), nil
}

func (t token) isFraction() bool {
	return t.keyword == "MS" || t.keyword == "US" || strings.HasPrefix(t.keyword, "FF")
}

func (t token) appendNumber(dst []byte, number int64, width int) []byte {
	switch {
	case t.fill && !t.isFraction():
		width = 0
	case number < 0:
		width++
	}
	digits := fmt.Sprintf("%0*d", width, number)
	if t.keyword == "Y,YYY" {
		digits = fmt.Sprintf("%d,%03d", number/1000, number%1000)
	}
	if dst = append(dst, digits...); t.ordinal != "" {
		dst = append(dst, cased(ordinalSuffix(digits), t.ordinal)...)
	}
	return dst
}

// clockField gives a keyword's number and least width, or no width if the keyword is not of the time of day.
func clockField(keyword string, micros int64) (number int64, width int) {
	switch keyword {
	case "HH", "HH12":
		return (micros/value.MicrosPerHour+11)%12 + 1, 2
	case "HH24":
		return micros / value.MicrosPerHour, 2
	case "MI":
		return micros / value.MicrosPerMinute % 60, 2
	case "SS":
		return micros / value.MicrosPerSecond % 60, 2
	case "SSSS", "SSSSS":
		return micros / value.MicrosPerSecond, 1
	case "MS":
		return clockField("FF3", micros)
	case "US":
		return clockField("FF6", micros)
	case "FF1", "FF2", "FF3", "FF4", "FF5", "FF6":
		width = int(keyword[2] - '0')
		return micros % value.MicrosPerSecond / int64(math.Pow10(6-width)), width
	}
	return 0, 0
}

// calendarField is clockField for a date.
func calendarField(keyword string, date int64) (number int64, width int) {
	part := func(unit value.Unit) int64 { return calendarPart(unit, value.DayToTime(date)) }
	switch keyword {
	case "YYYY", "YYY", "YY", "Y", "Y,YYY", "IYYY", "IYY", "IY", "I":
		year := part(value.Year)
		if keyword[0] == 'I' {
			year = part(isoYear)
		}
		if year = max(year, -year); len(keyword) < 4 {
			year %= int64(math.Pow10(len(keyword)))
		}
		return year, len(keyword)
	case "CC":
		return part(value.Century), 2
	case "Q":
		return part(value.Quarter), 1
	case "MM":
		return part(value.Month), 2
	case "DD":
		return part(value.Day), 2
	case "DDD":
		return part(dayOfYear), 3
	case "IDDD":
		return 7*(part(value.Week)-1) + part(isoDayOfWeek), 3
	case "D":
		return part(dayOfWeek) + 1, 1
	case "ID":
		return part(isoDayOfWeek), 1
	case "W":
		return (part(value.Day) + 6) / 7, 1
	case "WW":
		return (part(dayOfYear) + 6) / 7, 2
	case "IW":
		return part(value.Week), 2
	case "J":
		return date + julianEpoch, 1
	}
	return 0, 0
}

// words writes a token that is not a plain number.
func (t token) words(local time.Time) string {
	padded := func(word string, width int) string {
		if t.fill {
			width = 0
		}
		return fmt.Sprintf("%-*s", width, cased(word, t.text))
	}
	either := func(second bool, words ...string) string {
		word := cased(words[value.OfBool(second).Int()], t.text)
		if len(t.keyword) == 2 {
			return strings.ReplaceAll(word, ".", "")
		}
		return word
	}
	abbreviation, offset := local.Zone()
	sign, seconds := "+", max(offset, -offset)
	if offset < 0 {
		sign = "-"
	}
	switch t.keyword {
	case "MONTH":
		return padded(local.Month().String(), 9)
	case "MON":
		return padded(local.Month().String()[:3], 0)
	case "RM":
		return padded(romanMonths[local.Month()-1], 4)
	case "DAY":
		return padded(local.Weekday().String(), 9)
	case "DY":
		return padded(local.Weekday().String()[:3], 0)
	case "AM", "PM", "A.M.", "P.M.":
		return either(local.Hour() >= 12, "A.M.", "P.M.")
	case "AD", "BC", "A.D.", "B.C.":
		return either(local.Year() <= 0, "A.D.", "B.C.")
	case "TZ":
		return cased(abbreviation, t.text)
	case "TZH":
		return fmt.Sprintf("%s%02d", sign, seconds/3600)
	case "TZM":
		return fmt.Sprintf("%02d", seconds%3600/60)
	case "OF":
		hours := sign + string(token{fill: t.fill}.appendNumber(nil, int64(seconds/3600), 2))
		if seconds%3600 == 0 {
			return hours
		}
		return fmt.Sprintf("%s:%02d", hours, seconds%3600/60)
	case "FX":
		return ""
	}
	return t.text
}

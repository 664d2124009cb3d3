package eval

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/jackc/pgerrcode"
)

const (
	spaces     = " \t\n\r\v\f"
	digits     = "0123456789"
	separators = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
)

// numberField says what a keyword reads: which field, and how many digits if the next keyword follows at once.
type numberField struct {
	name  string
	width int
}

var numberFields = map[string]numberField{
	"YYYY": {"year", 4}, "YYY": {"year", 3}, "YY": {"year", 2}, "Y": {"year", 1}, "IYYY": {"year", 4},
	"MM": {"month", 2}, "DD": {"day", 2}, "DDD": {"day of year", 3}, "WW": {"week", 2}, "IW": {"week", 2},
	"ID": {"weekday", 1}, "Q": {"quarter", 1}, "HH": {"hour", 2}, "HH12": {"hour", 2}, "HH24": {"hour", 2},
	"MI": {"minute", 2}, "SS": {"second", 2}, "MS": {"millisecond", 3}, "US": {"microsecond", 6},
	"TZH": {"zone hour", 2}, "TZM": {"zone minute", 2},
}

// templateReader reads text by a template, as loosely as to_timestamp does.
type templateReader struct {
	rest   string
	fields map[string]int
	// skipped is how many more characters were passed over since the last field than the template accounts for.
	skipped                     int
	twelveHours, iso, gregorian bool
	zoneSign                    int
}

func readByTemplate(n *node, template []token, text val) (val, error) {
	r := templateReader{rest: text.Text(), fields: map[string]int{}}
	for i := 0; i < len(template) && r.rest != ""; i++ {
		if template[i].keyword != "" || i == 0 {
			r.skipSpaces()
		}
		if template[i].keyword == "" {
			r.skipLiteral(template[i])
			continue
		}
		if err := r.readField(template[i], template[i+1:]); err != nil {
			return value.Null, err
		}
		r.skipped = 0
		r.skipSpaces()
	}
	date, clock, err := r.assemble(text.Text())
	switch {
	case err != nil || n.Type.Is(value.Date):
		return value.OfInt(date), err
	case r.zoneSign != 0:
		return timestampAt(date, clock-int64(r.zoneSign*(60*r.fields["zone hour"]+r.fields["zone minute"]))*value.MicrosPerMinute)
	}
	zone, err := n.env.Settings.Location()
	if err != nil {
		return value.Null, err
	}
	return fromLocal(date, clock, zone)
}

func (r *templateReader) skipSpaces() {
	rest := strings.TrimLeft(r.rest, spaces)
	r.rest, r.skipped = rest, r.skipped+len(r.rest)-len(rest)
}

func (r *templateReader) skipLiteral(t token) {
	next := r.rest[:skip(r.rest, 1)]
	switch separates := !t.quoted && strings.ContainsAny(t.text, spaces+separators); {
	case separates && !strings.ContainsAny(next, spaces+separators), !separates && r.skipped > 0:
		r.skipped--
	default:
		r.rest = r.rest[len(next):]
	}
}

func (r *templateReader) readField(t token, following []token) error {
	switch t.keyword {
	case "IYYY", "IW", "ID":
		r.iso = true
	case "YYYY", "YYY", "YY", "Y", "MM", "MON", "MONTH", "DD", "DDD", "WW":
		r.gregorian = true
	case "HH", "HH12", "AM", "PM":
		r.twelveHours = true
	case "TZH":
		if r.zoneSign = map[string]int{"+": 1, "-": -1}[r.rest[:skip(r.rest, 1)]]; r.zoneSign == 0 {
			return ErrDelegate // its sign may have been taken for a separator
		}
		r.rest = r.rest[1:]
	}
	if r.iso && r.gregorian {
		return ErrDelegate
	}
	switch t.keyword {
	case "MON", "MONTH":
		return r.readName(t, "month", 12, func(i int) string { return time.Month(i).String() })
	case "DY", "DAY":
		return r.readName(t, "weekday name", 7, func(i int) string { return time.Weekday(i - 1).String() })
	case "AM", "PM":
		return r.readName(t, "half", 2, func(i int) string { return []string{"am", "pm"}[i-1] })
	}
	return r.readNumber(t, following)
}

func (r *templateReader) set(name string, number int) error {
	if _, repeated := r.fields[name]; repeated {
		return ErrDelegate
	}
	r.fields[name] = number
	return nil
}

func invalidField(text string, t token) error {
	return sqlerr.New(pgerrcode.InvalidDatetimeFormat, `invalid value "%s" for "%s"`, text, t.text)
}

func (r *templateReader) readName(t token, field string, count int, nameOf func(int) string) error {
	for i := 1; i <= count; i++ {
		name := nameOf(i)
		if t.keyword == "MON" || t.keyword == "DY" {
			name = name[:3]
		}
		if strings.EqualFold(name, r.rest[:min(len(name), len(r.rest))]) {
			r.rest = r.rest[len(name):]
			return r.set(field, i)
		}
	}
	end := strings.IndexAny(r.rest+" ", spaces)
	return invalidField(r.rest[:end], t)
}

func (r *templateReader) readNumber(t token, following []token) error {
	field, ok := numberFields[t.keyword]
	if !ok || r.rest == "" || strings.ContainsAny(r.rest[:1], "+-"+spaces) || !isASCII(r.rest[:min(field.width, len(r.rest))]) {
		return ErrDelegate
	}
	size := len(r.rest) - len(strings.TrimLeft(r.rest, digits))
	if !t.fill && t.ordinal == "" && len(following) > 0 && following[0].readsDigits() {
		if len(r.rest) < field.width {
			return sqlerr.New(pgerrcode.InvalidDatetimeFormat, `source string too short for "%s" formatting field`, t.text)
		}
		if size = min(size, field.width); size < field.width {
			size = 0
		}
	}
	if size == 0 {
		return invalidField(r.rest[:min(field.width, len(r.rest))], t)
	}
	if size > 6 {
		return ErrDelegate
	}
	number, _ := strconv.Atoi(r.rest[:size])
	if r.rest = r.rest[size:]; t.ordinal != "" {
		r.rest = r.rest[skip(r.rest, 2):]
	}
	switch {
	case t.keyword == "ID" && number == 0:
		return ErrDelegate
	case t.isFraction() && size < field.width:
		number *= int(math.Pow10(field.width - size))
	case field.name == "year" && field.width < 4 && size < 4:
		number = nearYear(number)
	}
	return r.set(field.name, number)
}

func (t token) readsDigits() bool {
	if t.keyword == "" {
		return strings.ContainsAny(t.text, digits)
	}
	return !slices.Contains(wordKeywords, t.keyword)
}

var wordKeywords = strings.Fields("A.D. A.M. AD AM B.C. BC DAY DY FX MONTH MON OF P.M. PM RM TZH TZ")

// nearYear completes a year of under four digits so that it is close to 2020.
func nearYear(year int) int {
	switch {
	case year < 70, year >= 100 && year < 520:
		return year + 2000
	case year < 100:
		return year + 1900
	}
	return year + 1000
}

func (r *templateReader) assemble(text string) (date, clock int64, err error) {
	f := r.fields
	hour := f["hour"]
	if r.twelveHours {
		if hour < 1 || hour > 12 {
			return 0, 0, sqlerr.New(pgerrcode.InvalidDatetimeFormat, `hour "%d" is invalid for the 12-hour clock`, hour)
		}
		hour = hour%12 + 12*(f["half"]/2)
	}
	micros := 1000*f["millisecond"] + f["microsecond"]
	clock = int64(3600*hour+60*f["minute"]+f["second"])*value.MicrosPerSecond + int64(micros)
	year, month, day := f["year"], max(f["month"], 1), max(f["day"], 1)
	date = value.DateOf(year, month, day)
	ordinal := f["day of year"]
	if f["week"] > 0 {
		ordinal = 7*f["week"] - 6
	}
	switch {
	case year > 9999 || f["zone hour"] > 15 || f["zone minute"] > 59 || f["zone minute"] > 0 && r.zoneSign == 0,
		ordinal > 0 && (year == 0 || ordinal > 365 || f["month"]+f["day"] > 0), f["weekday"] > 7:
		return 0, 0, ErrDelegate
	case r.iso && f["week"] > 0:
		fourth := value.DateOf(year, 1, 4) // which is always in the first week
		date = fourth - isoWeekday(value.DayToTime(fourth)) + int64(ordinal+max(f["weekday"], 1)-1)
	case r.iso:
		return 0, 0, ErrDelegate
	case ordinal > 0:
		date += int64(ordinal - 1)
	}
	badDay := day > value.DaysInMonth(year, month)
	if badDay && year == 0 {
		return 0, 0, ErrDelegate
	}
	if badDay || month > 12 || hour > 23 || f["minute"] > 59 || f["second"] > 59 || micros >= value.MicrosPerSecond {
		return 0, 0, sqlerr.New(pgerrcode.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, text)
	}
	return date, clock, nil
}

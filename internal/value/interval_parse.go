package value

import (
	"math"
	"strconv"
	"strings"
)

// Unit is a unit of time that has a name.
type Unit uint8

// The units, from the shortest.
const (
	Microsecond Unit = iota + 1
	Millisecond
	Second
	Minute
	Hour
	Day
	Week
	Month
	Quarter
	Year
	Decade
	Century
	Millennium
)

var unitsByName = func() map[string]Unit {
	units := map[string]Unit{}
	for unit, names := range map[Unit]string{
		Microsecond: "us usec usecs usecond useconds microsecon",
		Millisecond: "ms msec msecs msecond mseconds millisecon",
		Second:      "s sec secs second seconds",
		Minute:      "m min mins minute minutes",
		Hour:        "h hr hrs hour hours",
		Day:         "d day days",
		Week:        "w week weeks",
		Month:       "mon mons month months",
		Quarter:     "qtr quarter",
		Year:        "y yr yrs year years",
		Decade:      "dec decs decade decades",
		Century:     "c cent century centuries",
		Millennium:  "mil mils millennia millennium",
	} {
		for name := range strings.FieldsSeq(names) {
			units[name] = unit
		}
	}
	return units
}()

// UnitNamed finds a unit by any of PostgreSQL's names for it, of which ten letters count. It gives 0 for no unit.
func UnitNamed(name string) Unit { return unitsByName[strings.ToLower(name[:min(len(name), 10)])] }

var unitLengths = [...]Span{
	Microsecond: {Micros: 1}, Millisecond: {Micros: 1000}, Second: {Micros: MicrosPerSecond},
	Minute: {Micros: MicrosPerMinute}, Hour: {Micros: MicrosPerHour}, Day: {Days: 1}, Week: {Days: 7},
	Month: {Months: 1}, Quarter: {Months: 3}, Year: {Months: 12}, Decade: {Months: 120}, Century: {Months: 1200},
	Millennium: {Months: 12000},
}

// Length is one of the unit.
func (u Unit) Length() Span { return unitLengths[u] }

// spanReader adds up the quantities of an interval. Its methods give false for whatever only PostgreSQL can judge.
type spanReader struct {
	in    scanner
	total Span
	seen  uint16 // a bit for each unit, none of which may come twice
}

func parseInterval(t Type, text string, s *Settings) (Value, error) {
	r := spanReader{in: scanner(trimSpace(text))}
	ok := false
	switch {
	case len(text) > 120: // near the size of PostgreSQL's buffer
	case strings.HasPrefix(text, "P") && len(r.in) == len(text):
		if ok = r.readISO() && r.seen != 0; !ok {
			return Null, ErrUnfamiliar
		}
	case s.IntervalStyle != "sql_standard" || !strings.Contains(text, "-"): // where one sign can apply to every field
		ok = r.readWords(t)
	}
	if !ok || r.seen == 0 {
		return Null, unreadableMoment("interval", text)
	}
	return OfSpan(r.total), nil
}

func (r *spanReader) readISO() bool {
	r.in.skip('P')
	units := map[byte]Unit{'Y': Year, 'M': Month, 'W': Week, 'D': Day}
	for r.in != "" {
		if r.in.skip('T') {
			units = map[byte]Unit{'H': Hour, 'M': Minute, 'S': Second}
		}
		number := r.number()
		whole, err := strconv.ParseFloat(number, 64)
		if err != nil || number[0] == '+' || math.Abs(whole) > 1e15 {
			return false
		}
		letter := r.in.peek()
		whole, fraction := math.Modf(whole)
		if !r.in.skip(letter) || !r.add(int64(whole), fraction, units[letter]) {
			return false
		}
	}
	return true
}

func (r *spanReader) number() string {
	start := r.in
	_ = r.in.skip('-') || r.in.skip('+')
	r.in.take(func(c byte) bool { return isDigit(c) || c == '.' })
	return string(start[:len(start)-len(r.in)])
}

func (r *spanReader) readWords(t Type) bool {
	r.in.skip('@')
	body, ago := strings.CutSuffix(string(r.in), " ago")
	for r.in = scanner(trimSpace(body)); r.in != ""; {
		start := r.in
		number := r.number()
		if r.in.peek() == ':' {
			if r.in = start; t.Mod != 0 || !r.readClock() {
				return false
			}
			break
		}
		spaced := r.in.spaces()
		name := r.in.letters()
		unit := UnitNamed(name)
		switch {
		case name != "" && r.in != "" && !r.in.spaces():
			return false
		case name == "" && r.in == "":
			unit = leastUnit(t)
		case name == "" && spaced && strings.Contains(string(r.in), ":") && !strings.ContainsAny(string(r.in), whiteSpace):
			unit = Day
		}
		if ago && name == "" || !r.addNumber(number, unit) {
			return false
		}
	}
	if !ago {
		return true
	}
	negated, err := NegateSpan(r.total)
	r.total = negated
	return err == nil
}

func (r *spanReader) readClock() bool {
	body, negative := cutSign(string(r.in))
	r.in = scanner(body)
	var c clock
	if !c.read(&r.in) || r.in != "" || c.minute > 59 || c.second > 59 || r.seen&(1<<Day-1) != 0 {
		return false
	}
	if negative {
		return r.add(-c.micros(), 0, Microsecond)
	}
	return r.add(c.micros(), 0, Microsecond)
}

func (r *spanReader) addNumber(number string, unit Unit) bool {
	digits, _, pointed := strings.Cut(number, ".")
	whole, err := strconv.ParseInt(digits, 10, 64)
	var fraction float64
	if err == nil && pointed {
		fraction, err = strconv.ParseFloat(number[len(digits):], 64)
	}
	if err != nil || unit == Second && pointed && r.seen&(1<<Second-1) != 0 {
		return false
	}
	if number[0] == '-' {
		fraction = -fraction
	}
	ok := r.add(whole, fraction, unit)
	if unit == Second && pointed {
		r.seen |= 1<<Millisecond | 1<<Microsecond
	}
	return ok
}

// add spills a fraction into the smaller fields, but that of a year only into months.
func (r *spanReader) add(whole int64, fraction float64, unit Unit) bool {
	if unit == 0 || unit == Quarter || r.seen&(1<<unit) != 0 || unit >= Day && magnitude(whole) > 1e8 {
		return false
	}
	r.seen |= 1 << unit
	length := unit.Length()
	months, days := whole*int64(length.Months), whole*int64(length.Days)
	micros, fits := MulInt64(whole, length.Micros)
	switch {
	case unit >= Year:
		months, fraction = months+int64(math.RoundToEven(fraction*float64(length.Months/12)*12)), 0
	case unit >= Day:
		wholeDays, rest := math.Modf(fraction * float64(length.Days+30*length.Months))
		days, fraction = days+int64(wholeDays), rest*MicrosPerDay
	default:
		fraction *= float64(length.Micros)
	}
	spilled, rest := math.Modf(fraction)
	micros, stillFits := AddInt64(micros, int64(spilled+math.RoundToEven(rest)))
	span, err := SpanOf(months, days, micros)
	if err == nil {
		r.total, err = AddSpans(r.total, span)
	}
	return fits && stillFits && err == nil
}

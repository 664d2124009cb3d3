package value

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// moment is a date and time as it was written.
type moment struct {
	year, month, day int
	clock            clock
	zone             *time.Location // nil unless one was named
	offset           int64          // microseconds east, if hasOffset
	hasOffset, bc    bool
}

type clock struct{ hour, minute, second, micro int64 }

func (c clock) micros() int64 {
	return c.hour*MicrosPerHour + c.minute*MicrosPerMinute + c.second*MicrosPerSecond + c.micro
}

func (c clock) isTimeOfDay() bool {
	return c.hour <= 24 && c.minute < 60 && c.second <= 60 && c.micros() <= MicrosPerDay
}

func parseInstant(t Type, text string, s *Settings) (Value, error) {
	in := scanner(trimSpace(text))
	var m moment
	if !m.readDate(&in, s) || !m.readRest(&in) {
		return parseInstantWord(t, text)
	}
	year := m.year
	if m.bc {
		year = 1 - year
	}
	if m.year == 0 || m.month < 1 || m.month > 12 || m.day < 1 || m.day > DaysInMonth(year, m.month) || !m.clock.isTimeOfDay() {
		return Null, fieldOverflow(text)
	}
	date := DateOf(year, m.month, m.day)
	if t.Is(Date) {
		if date < FirstDate || date >= EndDate {
			return Null, sqlerr.New(pgerrcode.DatetimeFieldOverflow, `date out of range: "%s"`, text)
		}
		return OfInt(date), nil
	}
	at, ok := TimestampOf(date, m.clock.micros())
	if t.Is(Timestamptz) {
		if !m.hasOffset {
			if m.zone == nil {
				var err error
				if m.zone, err = s.Location(); err != nil {
					return Null, err
				}
			}
			m.offset = LocalOffset(m.zone, at)
		}
		at, ok = TimestampOf(date, m.clock.micros()-m.offset)
	}
	if !ok {
		return Null, sqlerr.New(pgerrcode.DatetimeFieldOverflow, `timestamp out of range: "%s"`, text)
	}
	return OfInt(at), nil
}

func fieldOverflow(text string) error {
	return sqlerr.New(pgerrcode.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, text)
}

func parseInstantWord(t Type, text string) (Value, error) {
	word := strings.ToLower(trimSpace(text))
	switch {
	case word == "infinity":
		return OfInt(math.MaxInt64), nil
	case word == "-infinity":
		return OfInt(math.MinInt64), nil
	case word == "epoch" && t.Is(Date):
		return OfInt(-UnixEpochSeconds / 86400), nil
	case word == "epoch":
		return OfInt(-UnixEpochSeconds * MicrosPerSecond), nil
	case t.Is(Date):
		return Null, unreadableMoment("date", text)
	case t.Is(Timestamp):
		return Null, unreadableMoment("timestamp", text)
	}
	return Null, unreadableMoment("timestamp with time zone", text)
}

// unreadableMoment is sure of an error only where there are just words, and none that means something alone.
func unreadableMoment(typeName, text string) error {
	lower := strings.ToLower(text)
	for _, word := range []string{"now", "today", "tomorrow", "yesterday", "epoch", "infinity", "allballs"} {
		if strings.Contains(lower, word) {
			return ErrUnfamiliar
		}
	}
	if strings.Trim(lower, "abcdefghijklmnopqrstuvwxyz ") != "" {
		return ErrUnfamiliar
	}
	return sqlerr.New(pgerrcode.InvalidDatetimeFormat, `invalid input syntax for type %s: "%s"`, typeName, text)
}

// readDate reads 2024-01-31, 2024/1/31, 20240131, 1/31/2024 in DateStyle's order, 31 Jan 2024 or January 31, 2024.
func (m *moment) readDate(in *scanner, s *Settings) bool {
	var year, day string
	longYear := false
	switch first := in.digits(); {
	case first == "":
		m.month = monthNamed(in.letters())
		if !in.spaces() {
			return false
		}
		day = in.digits()
		in.skip(',')
		in.spaces()
		year = in.digits()
	case len(first) == 8:
		year, m.month, day = first[:4], int(digitsValue(first[4:6])), first[6:]
	case in.spaces():
		day, m.month = first, monthNamed(in.letters())
		in.spaces()
		year = in.digits()
	default:
		separator := in.peek()
		if separator != '-' && separator != '/' || !in.skip(separator) {
			return false
		}
		month := in.digits()
		if !in.skip(separator) {
			return false
		}
		year, day = first, in.digits()
		switch {
		case len(first) > 2:
			longYear = in.peek() != 'T'
		case s.dayFirst():
			year, day = day, first
		case strings.HasSuffix(s.DateStyle, "YMD"):
			return false
		default:
			year, month, day = day, first, month
		}
		if len(month) < 1 || len(month) > 2 {
			return false
		}
		m.month = int(digitsValue(month))
	}
	m.year, m.day = int(digitsValue(year)), int(digitsValue(day))
	return m.month >= 0 && len(year) >= 4 && len(year) <= 7 && len(day) >= 1 && len(day) <= 2 &&
		(len(year) == 4 || longYear && m.year >= 10000)
}

// monthNamed gives -1 for a word that is no month.
func monthNamed(word string) int {
	for month := time.January; month <= time.December; month++ {
		if name := month.String(); strings.EqualFold(word, name) || strings.EqualFold(word, name[:3]) {
			return int(month)
		}
	}
	return -1
}

// readRest reads what may follow a date: a time, a zone and an era.
func (m *moment) readRest(in *scanner) bool {
	if *in == "" {
		return true
	}
	marked := in.skip('T')
	if !marked && !in.spaces() {
		return false
	}
	if (marked || isDigit(in.peek())) && !m.clock.readTimeOfDay(in) {
		return false
	}
	m.readEra(in)
	if !m.readZone(in) {
		return false
	}
	if !m.bc {
		m.readEra(in)
	}
	return *in == ""
}

func (m *moment) readEra(in *scanner) {
	in.spaces()
	if rest := *in; strings.EqualFold(rest.letters(), "bc") && (rest == "" || rest.spaces()) {
		*in, m.bc = rest, true
	}
}

// readZone reads any offset or IANA name. What an abbreviation means is up to the server, but for UTC's.
func (m *moment) readZone(in *scanner) bool {
	word, rest, _ := strings.Cut(string(*in), " ")
	*in = scanner(rest)
	switch {
	case word == "":
		return true
	case word[0] == '+' || word[0] == '-':
		m.offset, m.hasOffset = parseOffset(word)
		m.offset *= MicrosPerSecond
		return m.hasOffset
	case strings.EqualFold(word, "z") || strings.EqualFold(word, "utc") || strings.EqualFold(word, "gmt"):
		m.hasOffset = true
		return true
	case strings.Contains(word, "/"):
		m.zone, _ = (&Settings{TimeZone: word}).Location()
	}
	return m.zone != nil
}

// parseOffset reads +hh, +hhmm, +hh:mm or +hh:mm:ss as seconds east.
func parseOffset(text string) (seconds int64, ok bool) {
	body, negative := cutSign(text)
	in := scanner(body)
	hours, minutes, rest := in.digits(), "00", "00"
	if len(hours) == 4 {
		hours, minutes = hours[:2], hours[2:]
	} else if in.skip(':') {
		if minutes = in.digits(); in.skip(':') {
			rest = in.digits()
		}
	}
	seconds = digitsValue(hours)*3600 + digitsValue(minutes)*60 + digitsValue(rest)
	ok = in == "" && hours != "" && len(hours) <= 2 && len(minutes) == 2 && minutes < "60" && len(rest) == 2 && rest < "60" && seconds < 16*3600
	if negative {
		return -seconds, ok
	}
	return seconds, ok
}

// read reads h:mm, h:mm:ss or h:mm:ss.fraction.
func (c *clock) read(in *scanner) bool {
	hour := in.digits()
	if hour == "" || len(hour) > 9 || !in.skip(':') {
		return false
	}
	minute, second := in.digits(), "0"
	if in.skip(':') {
		second = in.digits()
		if start := *in; in.skip('.') {
			digits := in.digits()
			fraction, err := strconv.ParseFloat(string(start[:1+len(digits)]), 64)
			if err != nil || len(digits) > 30 {
				return false
			}
			c.micro = int64(math.RoundToEven(fraction * MicrosPerSecond))
		}
	}
	c.hour, c.minute, c.second = digitsValue(hour), digitsValue(minute), digitsValue(second)
	return minute != "" && len(minute) <= 2 && second != "" && len(second) <= 2
}

func (c *clock) readTimeOfDay(in *scanner) bool {
	if !c.read(in) {
		return false
	}
	rest := *in
	rest.spaces()
	switch half := strings.ToLower(rest.letters()); {
	case half != "am" && half != "pm" || rest != "" && rest.peek() != ' ':
		return true
	case c.hour > 12:
		return false
	case half == "am":
		c.hour %= 12
	default:
		c.hour = c.hour%12 + 12
	}
	*in = rest
	return true
}

// readTime reads a time of day with perhaps an offset.
func readTime(typeName, text string) (m moment, err error) {
	in := scanner(trimSpace(text))
	ok := m.clock.readTimeOfDay(&in)
	in.spaces()
	switch {
	case !ok || !m.readZone(&in) || in != "" || m.zone != nil:
		return m, unreadableMoment(typeName, text)
	case !m.clock.isTimeOfDay():
		return m, fieldOverflow(text)
	}
	return m, nil
}

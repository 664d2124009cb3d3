package stream

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-faster/jx"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/value"
)

// errKind says no more than that a JSON value is not of the column's type.
var errKind = errors.New("wrong type")

var (
	errTime   = errors.New("a time is ISO 8601 text, or Unix seconds or milliseconds, within the years 1 to 9999")
	firstTime = value.FromTime(time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC))
	endTime   = value.FromTime(time.Date(10000, 1, 1, 0, 0, 0, 0, time.UTC))
)

// firstMillis parts Unix seconds from milliseconds. It is the year 5138 in the first, and 1973 in the second.
const firstMillis = 1e11

func isNumber(t value.Type) bool { return t.IsExact() || t.Is(value.Float4) || t.Is(value.Float8) }

// fromLiteral reads any JSON value but null, and a string only for a column of type json.
func (d *Decoder) fromLiteral(t value.Type, kind jx.Type, text string) (value.Value, error) {
	switch {
	case t.OID == pgtype.JSONOID:
		return value.OfText(text), nil
	case kind == jx.Bool && t.Is(value.Bool):
		return value.OfBool(text == "true"), nil
	case kind == jx.Number && isNumber(t):
		return d.number(t, text)
	case kind == jx.Number && t.IsInstant() && !t.Is(value.Date):
		return d.unixTime(t, text)
	}
	return value.Null, errKind
}

// fromString also takes a number in quotes, as many producers write those that a double cannot hold.
func (d *Decoder) fromString(t value.Type, text string) (value.Value, error) {
	switch {
	case t.IsText() && strings.IndexByte(text, 0) < 0 && utf8.ValidString(text):
		v, err := value.Conform(t, value.OfText(text))
		if len(v.Text()) < len(text) {
			return value.Null, errors.New("it is too long")
		}
		return v, err
	case t.Is(value.Bool):
		return value.Null, errKind
	case isNumber(t):
		return d.number(t, text)
	case !t.IsInstant():
		return value.ParseText(t, text, &d.settings)
	}
	// The year comes first, which leaves no doubt between day and month, and no words such as "now".
	if text = strings.TrimSpace(text); len(text) >= 8 && text[0] >= '0' && text[0] <= '9' && (text[4] == '-' || text[4] == '/') {
		return d.isoTime(t, text)
	} else if t.Is(value.Date) || len(text) == len("20060102") {
		return value.Null, errTime
	}
	return d.unixTime(t, text)
}

func (d *Decoder) number(t value.Type, text string) (value.Value, error) {
	if t.IsInteger() && strings.ContainsAny(text, ".eE") {
		exact, err := value.ParseText(value.Numeric, text, nil)
		if err != nil {
			return value.Null, err
		}
		whole, fraction, _ := strings.Cut(string(value.AppendText(nil, value.Numeric, exact, nil)), ".")
		if strings.Trim(fraction, "0") != "" {
			return value.Null, errKind
		}
		text = whole
	}
	v, err := value.ParseText(t, text, nil)
	if err == nil && !t.IsInteger() && !strings.ContainsAny(text, "0123456789") { // NaN and the infinities
		return value.Null, errKind
	}
	return v, err
}

func (d *Decoder) unixTime(t value.Type, text string) (value.Value, error) {
	number, err := strconv.ParseFloat(text, 64)
	unit := float64(value.MicrosPerSecond)
	if math.Abs(number) >= firstMillis {
		unit /= 1000
	}
	if err != nil || !(math.Abs(number*unit) < 1e18) {
		return value.Null, errTime
	}
	whole, fraction := math.Modf(number)
	return d.instant(t, int64(whole)*int64(unit)+int64(math.Round(fraction*unit))-value.UnixEpochSeconds*value.MicrosPerSecond)
}

func (d *Decoder) isoTime(t value.Type, text string) (value.Value, error) {
	if t.Is(value.Date) {
		date, err := value.ParseText(t, text, &d.settings)
		if err != nil || date.Int() < firstTime/value.MicrosPerDay || date.Int() >= endTime/value.MicrosPerDay {
			return value.Null, errTime
		}
		return date, nil
	}
	at, err := value.ParseText(value.Timestamptz, text, &d.settings)
	if err != nil {
		return value.Null, errTime
	}
	// A reading that the zone's clocks skipped stays as it was written.
	if t.Is(value.Timestamp) && d.zone != time.UTC {
		if local, err := value.ParseText(t, text, &d.settings); err == nil && local.Int()-value.LocalOffset(d.zone, local.Int()) == at.Int() {
			return local, nil
		}
	}
	return d.instant(t, at.Int())
}

// instant gives a moment as a timestamptz, or as a timestamp on the clocks of the project's zone.
func (d *Decoder) instant(t value.Type, at int64) (value.Value, error) {
	if at < firstTime || at >= endTime {
		return value.Null, errTime
	} else if t.Is(value.Timestamp) {
		at += value.ZoneOffset(d.zone, at)
	}
	return value.Conform(t, value.OfInt(at))
}

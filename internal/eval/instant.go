package eval

import (
	"time"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/jackc/pgerrcode"
)

func rangeError(message string) error {
	return sqlerr.New(pgerrcode.DatetimeFieldOverflow, "%s", message)
}

var errTimestampRange = rangeError("timestamp out of range")

// zoneOf is the zone whose clocks show a value of type t: the session's for a timestamptz, and UTC for the others.
func (n *node) zoneOf(t value.Type) (*time.Location, error) {
	if t.Is(value.Timestamptz) {
		return n.env.Settings.Location()
	}
	return time.UTC, nil
}

// localTime splits a finite timestamp into the date and time of day that a zone's clocks show.
func localTime(at int64, zone *time.Location) (date, clock int64) {
	return value.FloorDiv(at+value.ZoneOffset(zone, at), value.MicrosPerDay)
}

// fromLocal is the inverse of localTime.
func fromLocal(date, clock int64, zone *time.Location) (val, error) {
	local, _ := value.TimestampOf(date, clock)
	return timestampAt(date, clock-value.LocalOffset(zone, local))
}

func timestampAt(date, micros int64) (val, error) {
	at, ok := value.TimestampOf(date, micros)
	if !ok {
		return value.Null, errTimestampRange
	}
	return value.OfInt(at), nil
}

// shift moves a timestamp, unless that is infinite.
func shift(at val, micros int64) (val, error) {
	if value.IsInfinite(at.Int()) {
		return at, nil
	}
	moved, fits := value.AddInt64(at.Int(), micros)
	if !fits {
		return value.Null, errTimestampRange
	}
	return timestampAt(0, moved)
}

func toZone(at val, zone *time.Location) (val, error) {
	return shift(at, value.ZoneOffset(zone, at.Int()))
}

func fromZone(local val, zone *time.Location) (val, error) {
	return shift(local, -value.LocalOffset(zone, local.Int()))
}

func inSessionZone(f func(v val, zone *time.Location) (val, error)) conversion {
	return func(n *node, v val) (val, error) {
		zone, err := n.env.Settings.Location()
		if err != nil {
			return value.Null, err
		}
		return f(v, zone)
	}
}

func inUTC(f func(v val, zone *time.Location) (val, error)) conversion {
	return func(_ *node, v val) (val, error) { return f(v, time.UTC) }
}

func midnight(date val, zone *time.Location) (val, error) {
	if value.IsInfinite(date.Int()) {
		return date, nil
	}
	at, err := fromLocal(date.Int(), 0, zone)
	if err != nil || date.Int() >= value.EndTimestamp/value.MicrosPerDay {
		return value.Null, rangeError("date out of range for timestamp")
	}
	return at, nil
}

func dateOf(at val, zone *time.Location) (val, error) {
	if value.IsInfinite(at.Int()) {
		return at, nil
	}
	date, _ := localTime(at.Int(), zone)
	return value.OfInt(date), nil
}

func clockOf(at val, zone *time.Location) (val, error) {
	if value.IsInfinite(at.Int()) {
		return value.Null, nil
	}
	_, clock := localTime(at.Int(), zone)
	return value.OfInt(clock), nil
}

func timeOfDay(micros int64) val {
	_, clock := value.FloorDiv(micros, value.MicrosPerDay)
	return value.OfInt(clock)
}

var timeConversions = map[[2]string]conversion{
	{"date", "timestamp"}:        inUTC(midnight),
	{"date", "timestamptz"}:      inSessionZone(midnight),
	{"timestamp", "date"}:        inUTC(dateOf),
	{"timestamptz", "date"}:      inSessionZone(dateOf),
	{"timestamp", "time"}:        inUTC(clockOf),
	{"timestamptz", "time"}:      inSessionZone(clockOf),
	{"timestamp", "timestamptz"}: inSessionZone(fromZone),
	{"timestamptz", "timestamp"}: inSessionZone(toZone),
	{"time", "interval"}:         func(_ *node, v val) (val, error) { return value.OfSpan(value.Span{Micros: v.Int()}), nil },
	{"interval", "time"}:         func(_ *node, v val) (val, error) { return timeOfDay(v.Span().Micros), nil },
}

// now is the start of the transaction, as a date, time or timestamp of type t.
func (n *node) now(t value.Type) (val, error) {
	if n.env.Now.IsZero() {
		return value.Null, ErrDelegate
	}
	v := value.OfInt(value.FromTime(n.env.Now))
	if convert, ok := timeConversions[[2]string{"timestamptz", class(t)}]; ok {
		return convert(n, v)
	}
	return v, nil
}

package value

import (
	"math"
	"time"
)

// Units of a time, timestamp or interval.
const (
	MicrosPerSecond = 1_000_000
	MicrosPerMinute = 60 * MicrosPerSecond
	MicrosPerHour   = 60 * MicrosPerMinute
	MicrosPerDay    = 24 * MicrosPerHour
)

// UnixEpochSeconds is 2000-01-01, from which dates and timestamps count, in Unix time.
const UnixEpochSeconds = 946_684_800

// The first finite date and timestamp (4714-11-24 BC), and those just past the last.
const (
	FirstDate      = -2_451_545
	EndDate        = 2_145_031_949
	FirstTimestamp = FirstDate * MicrosPerDay
	EndTimestamp   = 106_751_983 * MicrosPerDay
)

// IsInfinite reports whether a date or timestamp is infinity or -infinity.
func IsInfinite(instant int64) bool { return instant == math.MinInt64 || instant == math.MaxInt64 }

// ToTime converts a finite timestamp. The result is in UTC.
func ToTime(micros int64) time.Time {
	return time.Unix(micros/MicrosPerSecond+UnixEpochSeconds, micros%MicrosPerSecond*1000).UTC()
}

// FromTime converts an instant to a timestamp.
func FromTime(t time.Time) int64 {
	return (t.Unix()-UnixEpochSeconds)*MicrosPerSecond + int64(t.Nanosecond()/1000)
}

// DayToTime gives the start of a finite date, in UTC.
func DayToTime(date int64) time.Time { return time.Unix(date*86400+UnixEpochSeconds, 0).UTC() }

// DateOf makes a date. Year 0 is 1 BC, and a month or day out of range carries over.
func DateOf(year, month, day int) int64 {
	return (time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Unix() - UnixEpochSeconds) / 86400
}

// DaysInMonth is the length of a month.
func DaysInMonth(year, month int) int { return int(DateOf(year, month+1, 1) - DateOf(year, month, 1)) }

// TimestampOf joins a date and a time of day, and reports whether the result is in range.
func TimestampOf(date, micros int64) (int64, bool) {
	start, startFits := MulInt64(date, MicrosPerDay)
	at, fits := AddInt64(start, micros)
	return at, startFits && fits && at >= FirstTimestamp && at < EndTimestamp
}

// ZoneOffset is how many microseconds a zone is ahead of UTC at a finite timestamptz.
func ZoneOffset(zone *time.Location, at int64) int64 {
	if zone == time.UTC {
		return 0
	}
	_, seconds := ToTime(at).In(zone).Zone()
	return int64(seconds) * MicrosPerSecond
}

// LocalOffset is ZoneOffset for a reading of the zone's clocks. One that they skipped takes the offset before the
// change, and one that they showed twice the offset after it.
func LocalOffset(zone *time.Location, local int64) int64 {
	before, after := ZoneOffset(zone, local-MicrosPerDay), ZoneOffset(zone, local+MicrosPerDay)
	if before == after || ZoneOffset(zone, local-after) == after {
		return after
	}
	return before
}

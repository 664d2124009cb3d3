package catalog

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Partition places each of a model's rows on a time axis. The axis counts wall-clock time, but for a timestamptz or a Unix
// time, where it counts UTC.
//
// A row's place is decided by comparisons alone, so a value that is no valid time still falls in exactly one range.
type Partition struct {
	// Key is what is compared: the partition column, or its fields in order if its format does not sort by time.
	Key *tree.Expr
	// TimeKey is nil, or the same for the column that holds the time of day.
	TimeKey *tree.Expr

	keyScale, timeScale scale
	zone                *time.Location // in which the axis is read as a calendar
}

// NewPartition checks a partition column, with an optional time of day, against its format: empty, unix, unix_ms or a
// pattern such as yyyyMMdd. What follows a space in the pattern is the format of the time column, if there is one.
func NewPartition(column, timeColumn *tree.Expr, format string, settings value.Settings) (*Partition, error) {
	p := &Partition{zone: time.UTC}
	var err error
	if timeColumn != nil {
		var timeFormat string
		format, timeFormat, _ = strings.Cut(format, " ")
		if p.TimeKey, p.timeScale, err = timeOfDayScale(timeColumn, timeFormat); err != nil {
			return nil, err
		}
	}
	if p.Key, p.keyScale, err = instantScale(column, format); err != nil {
		return nil, err
	}
	if timeColumn != nil && !p.keyScale.wholeDays {
		return nil, fmt.Errorf("a time_column needs a partition column that holds only a date")
	}
	if p.keyScale.absolute {
		if p.zone, err = settings.Location(); err != nil {
			return nil, err
		}
	}
	return p, nil
}

// Predicate is true for exactly the model's rows in r. It is nil for AllTime, for which p may be nil.
func (p *Partition) Predicate(r Range) *tree.Expr {
	switch {
	case r == AllTime:
		return nil
	case r.From == NoStart:
		return tree.NewOr(p.before(r.To), tree.NewIs(p.Key, "null"))
	case r.To == NoEnd:
		return p.since(r.From)
	}
	return tree.NewAnd(p.since(r.From), p.before(r.To))
}

// Locate gives the integer expression that counts how many of the ascending points a row is at or after.
func (p *Partition) Locate(points []int64) *tree.Expr { return p.locate(points, 0) }

func (p *Partition) locate(points []int64, passed int) *tree.Expr {
	if len(points) == 0 {
		return tree.NewConst(value.OfInt(int64(passed)), value.Int4)
	}
	half := len(points) / 2
	return tree.NewIf(p.since(points[half]), p.locate(points[half+1:], passed+half+1), p.locate(points[:half], passed))
}

func (p *Partition) since(at int64) *tree.Expr {
	day, rest := splitDay(at)
	if p.TimeKey == nil || rest == 0 {
		return p.keyScale.compare(p.Key, ">=", at)
	}
	return tree.NewAnd(p.keyScale.compare(p.Key, ">=", day),
		tree.NewOr(p.keyScale.compare(p.Key, ">=", day+value.MicrosPerDay), p.timeScale.compare(p.TimeKey, ">=", rest)))
}

func (p *Partition) before(at int64) *tree.Expr {
	day, rest := splitDay(at)
	if p.TimeKey == nil || rest == 0 {
		return p.keyScale.compare(p.Key, "<", at)
	}
	return tree.NewAnd(p.keyScale.compare(p.Key, "<", day+value.MicrosPerDay),
		tree.NewOr(p.keyScale.compare(p.Key, "<", day), p.timeScale.compare(p.TimeKey, "<", rest), tree.NewIs(p.TimeKey, "null")))
}

// Point says about where a value of Key lies, if it is a time at all.
func (p *Partition) Point(key value.Value) (at int64, ok bool) {
	if key.IsNull() {
		return 0, false
	}
	return p.keyScale.point(key)
}

// Midnight gives the start of the day that is the given number of days after that of at.
func (p *Partition) Midnight(at int64, days int) int64 {
	year, month, day := value.ToTime(at).In(p.zone).Date()
	return value.FromTime(startOfDay(time.Date(year, month, day+days, 0, 0, 0, 0, p.zone)))
}

// startOfDay mends a midnight that the clocks skip, which package time may place on the evening before.
func startOfDay(midnight time.Time) time.Time {
	if midnight.Hour() > 12 {
		_, midnight = midnight.ZoneBounds()
	}
	return midnight
}

// Days counts the days of a range that has both ends, by the calendar: one on which the clocks change counts as one.
func (p *Partition) Days(r Range) float64 {
	_, before := value.ToTime(r.From).In(p.zone).Zone()
	_, after := value.ToTime(r.To).In(p.zone).Zone()
	return float64(r.To-r.From+int64(after-before)*value.MicrosPerSecond) / value.MicrosPerDay
}

var pointLayouts = []string{
	time.DateOnly, time.DateTime, "2006-01-02 15:04", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07",
	"2006-01-02 15:04Z07:00", "2006-01-02 15:04Z07", "2006-1-2", "2006/1/2", "20060102", "20060102150405", "2006-01",
	"2 Jan 2006", "2 January 2006", "Jan 2, 2006", "January 2, 2006",
}

var isoSeparator = regexp.MustCompile(`(\d)T`)

// ParsePoint reads a date or a timestamp.
func (p *Partition) ParsePoint(text string) (int64, error) {
	plain := isoSeparator.ReplaceAllString(strings.ToUpper(strings.TrimSpace(text)), "$1 ")
	for _, layout := range pointLayouts {
		if t, err := time.ParseInLocation(layout, plain, p.zone); err == nil && t.Year() > 0 {
			if !strings.Contains(layout, "15") {
				t = startOfDay(t)
			}
			return value.FromTime(t), nil
		}
	}
	return 0, fmt.Errorf("%q is not a date or timestamp such as 2024-01-31 or 2024-01-31 12:00:00", text)
}

// FormatPoint writes a point as ParsePoint reads it, and an open end as an infinity, for which p may be nil.
func (p *Partition) FormatPoint(at int64) string {
	switch at {
	case NoStart:
		return "-infinity"
	case NoEnd:
		return "infinity"
	}
	layout := "2006-01-02 15:04:05.999999"
	if at == p.Midnight(at, 0) {
		layout = time.DateOnly
	} else if p.keyScale.absolute {
		layout += "Z07:00"
	}
	return value.ToTime(at).In(p.zone).Format(layout)
}

// WallClock gives a point as the calendar of the axis shows it.
func (p *Partition) WallClock(at int64) time.Time { return value.ToTime(at).In(p.zone) }

// FormatRange writes a range for a message.
func (p *Partition) FormatRange(r Range) string {
	if r == AllTime {
		return "all rows"
	}
	return "[" + p.FormatPoint(r.From) + ", " + p.FormatPoint(r.To) + ")"
}

func splitDay(at int64) (midnight, rest int64) {
	_, rest = value.FloorDiv(at, value.MicrosPerDay)
	return at - rest, rest
}

package realization

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/cubist-db/cubist/internal/value"
)

// maxClockChanges bounds the search through a zone's history: 500 years of daylight saving.
const maxClockChanges = 1000

// zonesAgree reports whether each span of a dimension lies within one span of a grain that may be counted in another zone.
func (m *matcher) zonesAgree(d timeDimension, wanted grain) bool {
	if !d.time.Type.Is(value.Timestamptz) {
		return true
	}
	built, asked := cmp.Or(d.zone, m.model.Settings.TimeZone), cmp.Or(wanted.zone, m.Env.Settings.TimeZone)
	if built == asked && d.unit >= day {
		return true
	}
	builtZone, err := zoneNamed(built)
	askedZone, otherErr := zoneNamed(asked)
	if err != nil || otherErr != nil || d.unit > day || !m.cube.Attributes[d.attribute].Expr.Type.Is(value.Timestamptz) {
		return false
	}
	for _, segment := range m.segments {
		extent, ok := segment.Extents[d.attribute]
		if ok && !spansAgree(builtZone, askedZone, lengths[d.unit], value.ToTime(extent[0]), value.ToTime(extent[1])) {
			return false
		}
	}
	return true
}

func isUTC(zone string) bool {
	return slices.Contains([]string{"UTC", "GMT"}, strings.TrimPrefix(zone, "Etc/"))
}

func zoneNamed(name string) (*time.Location, error) {
	canonical, err := value.CanonicalZone(name)
	if err != nil {
		return nil, err
	}
	settings := value.DefaultSettings(canonical)
	return settings.Location()
}

// spansAgree reports whether, for the spans that start from first to last, both zones' offsets differ by whole spans and
// change only between spans.
func spansAgree(a, b *time.Location, span time.Duration, first, last time.Time) bool {
	seconds, end := int64(span/time.Second), last.Add(span)
	at := first
	for range maxClockChanges {
		_, offsetA := at.In(a).Zone()
		_, offsetB := at.In(b).Zone()
		if int64(offsetA-offsetB)%seconds != 0 || (at.Unix()+int64(offsetA))%seconds != 0 {
			return false
		}
		next := end
		for _, zone := range []*time.Location{a, b} {
			if _, change := at.In(zone).ZoneBounds(); change.After(at) && change.Before(next) {
				next = change
			}
		}
		if next.Equal(end) {
			return true
		}
		if (next.Unix()+int64(offsetA))%seconds != 0 {
			return false
		}
		at = next
	}
	return false
}

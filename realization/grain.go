package realization

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// unit is a length of time that date_trunc knows, in ascending order.
type unit int

const (
	second unit = iota
	minute
	hour
	day
	week
	month
	quarter
	year
	decade
)

var units = map[string]unit{
	"second": second, "minute": minute, "hour": hour, "day": day, "week": week,
	"month": month, "quarter": quarter, "year": year,
	"decade": decade, "century": decade, "millennium": decade,
}

// fields has the unit within which each of extract's other fields does not change.
var fields = map[string]unit{"dow": day, "isodow": day, "doy": day, "isoyear": week}

var lengths = map[unit]time.Duration{second: time.Second, minute: time.Minute, hour: time.Hour, day: 24 * time.Hour}

// divides reports whether each span of the coarser unit is made of whole spans of u.
func (u unit) divides(coarser unit) bool { return u <= coarser && (u != week || coarser == week) }

// grain says that an expression is the same for all times in one span of a unit.
type grain struct {
	time *tree.Expr
	unit unit
	// zone is the one in which spans of a timestamptz are counted. Empty is that of the settings.
	zone string
}

func constantText(e *tree.Expr) (string, bool) {
	return e.Value.Text(), e.Kind == tree.Const && e.Value.Kind() == value.KindText
}

// grainOf reads an expression that gives the start of a time's span: date_trunc, a cast to date, or one after the other.
func grainOf(e *tree.Expr) (grain, bool) {
	switch {
	case e.Kind == tree.Cast && e.Type.Is(value.Date) && e.Args[0].Type.IsInstant():
		if inner, ok := grainOf(e.Args[0]); ok && inner.unit >= day && inner.zone == "" {
			return inner, true
		}
		return grain{time: e.Args[0], unit: day}, true
	case e.Kind == tree.Call && e.Name == "date_trunc" && e.Args[1].Type.IsInstant():
		name, _ := constantText(e.Args[0])
		u, known := units[strings.ToLower(name)]
		g := grain{time: e.Args[1], unit: u}
		if len(e.Args) == 3 {
			zone, named := constantText(e.Args[2])
			g.zone, known = zone, known && named && isZoneName(zone)
		} else if g.time.Kind == tree.Cast && g.time.Args[0].Type.Is(value.Date) {
			g.time = g.time.Args[0]
		}
		return g, known
	}
	return grain{}, false
}

// isZoneName leaves out the spellings that a function may read as an abbreviation, where a setting does not.
func isZoneName(zone string) bool {
	return strings.Contains(zone, "/") || strings.EqualFold(zone, "UTC")
}

// Patterns of to_char that show no more than the month, or than the day.
var (
	monthPattern = regexp.MustCompile(`^(?i:FM|YYYY|YY|MONTH|MON|MM|Q|"[^"\\]*"|[-/., ])*$`)
	dayPattern   = regexp.MustCompile(`^(?i:FM|I?YYY|Y|MONTH|MON|MM|Q|DAY|DY|I?D|IW|W|"[^"\\]*"|[-/., ])*$`)
)

// coarseningOf reads any expression that cannot tell the times of a span apart.
func coarseningOf(e *tree.Expr) (grain, bool) {
	if e.Kind == tree.Cast && e.Type.Is(value.Date) && e.Args[0].Type.IsInstant() {
		return grain{time: e.Args[0], unit: day}, true
	}
	if e.Kind != tree.Call {
		return grain{}, false
	}
	switch e.Name {
	case "date_trunc":
		return grainOf(e)
	case "extract", "date_part":
		name, _ := constantText(e.Args[0])
		name = strings.ToLower(name)
		u, known := units[name]
		if !known {
			u, known = fields[name]
		}
		return grain{time: e.Args[1], unit: u}, known && u != second && e.Args[1].Type.IsInstant()
	case "to_char":
		pattern, known := constantText(e.Args[1])
		if known && monthPattern.MatchString(pattern) {
			return grain{time: e.Args[0], unit: month}, e.Args[0].Type.IsInstant()
		}
		return grain{time: e.Args[0], unit: day}, known && dayPattern.MatchString(pattern) && e.Args[0].Type.IsInstant()
	case "floor":
		return epochBucketOf(e.Args[0])
	}
	return grain{}, false
}

// epochBucketOf reads extract(epoch FROM t) / n, whose floor changes every n seconds.
func epochBucketOf(e *tree.Expr) (grain, bool) {
	if e.Kind != tree.Operator || e.Name != "/" || e.Args[0].Kind != tree.Call || e.Args[0].Name != "extract" {
		return grain{}, false
	}
	field, _ := constantText(e.Args[0].Args[0])
	seconds, scale, whole := e.Args[1].Value.Decimal()
	at := e.Args[0].Args[1]
	if !strings.EqualFold(field, "epoch") || !whole || scale != 0 || seconds <= 0 || !at.Type.IsInstant() {
		return grain{}, false
	}
	u := day
	for seconds%int64(lengths[u]/time.Second) != 0 {
		u--
	}
	return grain{time: at, unit: u, zone: "UTC"}, true
}

// inward moves a grain from a time to the time that it is computed from, where that keeps whole spans together.
func (g grain) inward() (grain, bool) {
	e := g.time
	switch {
	case e.Kind == tree.Cast && e.Args[0].Type.Is(value.Date) && (g.zone == "" || e.Type.Is(value.Timestamp)):
		return grain{time: e.Args[0], unit: g.unit}, true
	case e.Kind == tree.Call && e.Name == "timezone" && len(e.Args) == 2 && e.Args[1].Type.Is(value.Timestamptz):
		zone, named := constantText(e.Args[0])
		return grain{time: e.Args[1], unit: g.unit, zone: zone}, named && isZoneName(zone)
	case e.Kind == tree.Operator && (e.Name == "+" || e.Name == "-") && e.Args[0].Type.Is(value.Timestamp) &&
		e.Args[1].Kind == tree.Const && e.Args[1].Value.Kind() == value.KindInterval:
		for u := min(g.unit, day); u >= second; u-- {
			if e.Args[1].Value.Span().Micros%lengths[u].Microseconds() == 0 {
				return grain{time: e.Args[0], unit: u}, true
			}
		}
	}
	return grain{}, false
}

// fromFinerGrain computes e from a dimension that truncates its time no further than e does, or gives nil.
func (m *matcher) fromFinerGrain(e *tree.Expr) *tree.Expr {
	if comparison := m.fromAlignedBound(e); comparison != nil {
		return comparison
	}
	wanted, ok := coarseningOf(e)
	if e.Kind == tree.Is && (e.Name == "null" || e.Name == "not null") && e.Args[0].Type.IsInstant() {
		if dimensions := m.grainsOf(e.Args[0]); len(dimensions) > 0 {
			return e.WithArgs(m.attribute(dimensions[0].attribute))
		}
	}
	for ; ok; wanted, ok = wanted.inward() {
		for _, d := range m.grainsOf(wanted.time) {
			if !d.unit.divides(wanted.unit) || !m.zonesAgree(d, wanted) {
				continue
			}
			if start := m.startOf(d); start != nil {
				return e.Replace(func(part *tree.Expr) *tree.Expr {
					if part == wanted.time {
						return start
					}
					return nil
				})
			}
		}
	}
	return nil
}

// timeDimension is an attribute that truncates a time.
type timeDimension struct {
	grain
	attribute int
}

// grainsOf lists the attributes that truncate a time of the query, the coarsest first.
func (m *matcher) grainsOf(t *tree.Expr) (found []timeDimension) {
	for i, attribute := range m.cube.Attributes {
		if g, ok := grainOf(attribute.Expr); ok && g.unit < decade && m.same(t, g.time) {
			found = append(found, timeDimension{g, i})
		}
	}
	slices.SortStableFunc(found, func(a, b timeDimension) int { return int(b.unit - a.unit) })
	return found
}

// startOf is the start of a cell's span in the type of the truncated time, or nil if the session cannot compute it.
func (m *matcher) startOf(d timeDimension) *tree.Expr {
	start, wanted := m.attribute(d.attribute), value.Type{OID: d.time.Type.OID}
	zoned := start.Type.Is(value.Timestamptz) != wanted.Is(value.Timestamptz)
	if zone := m.model.Settings.TimeZone; zoned && zone != m.Env.Settings.TimeZone {
		if wanted.Is(value.Timestamptz) || !isZoneName(zone) {
			return nil
		}
		start, zoned = tree.NewCall("timezone", value.Timestamp, tree.NewConst(value.OfText(zone), value.Text), start), false
	}
	if start = tree.NewCast(start, wanted); zoned {
		start.Volatility = tree.Stable
	}
	return start
}

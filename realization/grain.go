package realization

import (
	"cmp"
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

// unitNamed reads a unit as date_trunc and extract do, which also take the plural.
func unitNamed(name string) (unit, bool) {
	u, known := units[strings.TrimSuffix(strings.ToLower(name), "s")]
	return u, known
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
		u, known := unitNamed(name)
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

// formats match the patterns of to_char that show no more than a unit, the coarsest first.
var formats = []struct {
	unit    unit
	pattern *regexp.Regexp
}{
	{month, formatOf(`YYYY|YY`)},
	{day, formatOf(dayFields)},
	{hour, formatOf(dayFields + `|HH(?:12|24)?|[AP]M`)},
	{minute, formatOf(dayFields + `|HH(?:12|24)?|[AP]M|MI`)},
}

const dayFields = `I?YYY|Y|DAY|DY|I?D|IW|W`

func formatOf(fields string) *regexp.Regexp {
	return regexp.MustCompile(`^(?i:` + fields + `|FM|MONTH|MON|MM|Q|"[^"\\]*"|[-/.,:0 ])*$`)
}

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
		u, known := unitNamed(name)
		if !known {
			u, known = fields[strings.ToLower(name)]
		}
		return grain{time: e.Args[1], unit: u}, known && u != second && e.Args[1].Type.IsInstant()
	case "to_char":
		pattern, known := constantText(e.Args[1])
		for _, format := range formats {
			if known && format.pattern.MatchString(pattern) {
				return grain{time: e.Args[0], unit: format.unit}, e.Args[0].Type.IsInstant()
			}
		}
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
func (g grain) inward(sessionZone string) (grain, bool) {
	e := g.time
	// Only without clock changes can an instant be treated as its local time.
	local := e.Type.Is(value.Timestamp) || e.Type.Is(value.Timestamptz) && isUTC(sessionZone) && isUTC(cmp.Or(g.zone, sessionZone))
	switch {
	case e.Kind == tree.Cast && e.Type.Mod == 0 && local && e.Args[0].Type.IsInstant():
		return grain{time: e.Args[0], unit: g.unit}, true
	case e.Kind == tree.Cast && e.Args[0].Type.Is(value.Date) && (g.zone == "" || e.Type.Is(value.Timestamp)):
		return grain{time: e.Args[0], unit: g.unit}, true
	case e.Kind == tree.Call && e.Name == "timezone" && len(e.Args) == 2 && e.Args[1].Type.Is(value.Timestamptz):
		zone, named := constantText(e.Args[0])
		return grain{time: e.Args[1], unit: g.unit, zone: zone}, named && isZoneName(zone)
	case e.Kind == tree.Operator && (e.Name == "+" || e.Name == "-") && local && e.Args[0].Type.Is(e.Type) &&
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
	if comparison := m.fromWholeDays(e); comparison != nil {
		return comparison
	}
	wanted, ok := coarseningOf(e)
	if b, isBound := m.boundOf(e); isBound && b.time.Type.Is(value.Timestamp) {
		wanted, ok = b.grain()
	}
	if e.Kind == tree.Is && (e.Name == "null" || e.Name == "not null") && e.Args[0].Type.IsInstant() {
		if dimensions := m.grainsOf(e.Args[0]); len(dimensions) > 0 {
			return e.WithArgs(m.attribute(dimensions[0].attribute))
		}
	}
	if comparesWithInfinity(e) {
		if dimensions := m.grainsOf(e.Args[0]); len(dimensions) > 0 {
			start := m.attribute(dimensions[0].attribute)
			return tree.NewOperator(e.Name, value.Bool, start, tree.NewConst(e.Args[1].Value, value.Type{OID: start.Type.OID}))
		}
	}
	for ; ok; wanted, ok = wanted.inward(m.Env.Settings.TimeZone) {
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
		if g, ok := grainOf(attribute.Expr); ok && g.unit < decade && m.same(t, g.time) && m.readable(i) {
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

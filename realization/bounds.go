package realization

import (
	"cmp"
	"math"
	"sort"
	"time"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// bound is a comparison of a time with a constant, as time >= at or time < at.
type bound struct {
	time  *tree.Expr
	at    int64
	lower bool
}

func (m *matcher) boundOf(e *tree.Expr) (bound, bool) {
	if e.Kind != tree.Operator || !e.Args[0].Type.IsInstant() {
		return bound{}, false
	}
	c, ok := normal.ConstraintOf(e, m.Env)
	if !ok || len(c.Set.Ranges) != 1 || c.Set.Ranges[0].Low.IsNull() == c.Set.Ranges[0].High.IsNull() {
		return bound{}, false
	}
	r := c.Set.Ranges[0]
	b, after := bound{c.Subject, r.Low.Int(), true}, r.LowOpen
	if r.Low.IsNull() {
		b, after = bound{c.Subject, r.High.Int(), false}, !r.HighOpen
	}
	if b.at < math.MinInt64/2 || b.at > math.MaxInt64/2 {
		return bound{}, false
	}
	if after {
		b.at++
	}
	return b, true
}

// grain is the coarsest one whose spans a bound on a timestamp does not cut.
func (b bound) grain() (grain, bool) {
	for u := day; u >= second; u-- {
		if b.at%lengths[u].Microseconds() != 0 {
			continue
		}
		if at := value.ToTime(b.at).UTC(); u == day && at.Day() == 1 {
			u = month
		}
		return grain{time: b.time, unit: u}, true
	}
	return grain{}, false
}

// comparesWithInfinity reports whether e compares a time with an infinity, each of which is a span of its own.
func comparesWithInfinity(e *tree.Expr) bool {
	if e.Kind != tree.Operator || len(e.Args) != 2 || !e.Type.Is(value.Bool) || !e.Args[0].Type.IsInstant() {
		return false
	}
	end := e.Args[1]
	return end.Kind == tree.Const && end.Type.IsInstant() && (end.Value.Int() == math.MinInt64 || end.Value.Int() == math.MaxInt64)
}

func compareTo(e *tree.Expr, at int64, lower bool) *tree.Expr {
	operator := "<"
	if lower {
		operator = ">="
	}
	return tree.NewOperator(operator, value.Bool, e, tree.NewConst(value.OfInt(at), value.Type{OID: e.Type.OID}))
}

// fromAlignedBound turns a bound on a time into one on a dimension whose spans it does not cut, or gives nil.
func (m *matcher) fromAlignedBound(e *tree.Expr) *tree.Expr {
	b, ok := m.boundOf(e)
	if !ok {
		return nil
	}
	for _, d := range m.grainsOf(b.time) {
		if s := m.spansOf(d); s != nil && s.startsAt(b.at) {
			return compareTo(m.attribute(d.attribute), s.of(b.at), b.lower)
		}
	}
	return nil
}

// fromWholeDays computes a bound on a timestamp from its day, where the bound comes from outside the model and is a midnight.
func (m *matcher) fromWholeDays(e *tree.Expr) *tree.Expr {
	if e.Kind == tree.Operator && (e.Name == "<=" || e.Name == ">") {
		e = normal.Turn(e)
	}
	if e == nil || e.Kind != tree.Operator || e.Name != ">=" && e.Name != "<" || !e.Args[0].Type.Is(value.Timestamp) ||
		!isMidnight(e.Args[1]) || e.Args[1].Contains(m.ofModel) || m.grainsOf(e.Args[0]) == nil {
		return nil
	}
	start := tree.NewCall("date_trunc", value.Timestamp, tree.NewConst(value.OfText("day"), value.Text), e.Args[0])
	if expressed, missing := m.express(e.WithArgs(start, e.Args[1])); missing == nil {
		return expressed
	}
	return nil
}

func isMidnight(e *tree.Expr) bool {
	switch {
	case e.Kind == tree.Const:
		return false // fromAlignedBound does better
	case e.Type.Is(value.Date):
		return true
	case !e.Type.Is(value.Timestamp):
		return false
	case e.Kind == tree.Operator && (e.Name == "+" || e.Name == "-"):
		shift := e.Args[1].Value
		return shift.Kind() == value.KindInterval && shift.Span().Micros == 0 && isMidnight(e.Args[0])
	case e.Kind == tree.Cast:
		return isMidnight(e.Args[0])
	}
	g, truncates := grainOf(e)
	return truncates && g.unit >= day
}

// splitRagged divides the rows within a bound into the whole spans of the finest dimension, as a condition on that
// attribute, and the edge, as a condition of the query. It gives nil if there is no such dimension.
func (m *matcher) splitRagged(e *tree.Expr) (whole, edge *tree.Expr) {
	b, ok := m.boundOf(e)
	if !ok {
		return nil, nil
	}
	dimensions := m.grainsOf(b.time)
	if len(dimensions) == 0 {
		return nil, nil
	}
	d := dimensions[len(dimensions)-1]
	s := m.spansOf(d)
	if s == nil {
		return nil, nil
	}
	start, next := s.around(b.at)
	if b.lower {
		start = next
	}
	if !s.startsAt(start) {
		return nil, nil
	}
	return compareTo(m.attribute(d.attribute), s.of(start), b.lower), compareTo(b.time, start, !b.lower)
}

// spans computes a time dimension as its build did, and so needs no calendar of its own.
type spans struct {
	truncate eval.Func
	longest  int64          // more than any span, in the time's own unit
	zone     *time.Location // nil unless the time is an instant
	failed   bool
}

func (m *matcher) spansOf(d timeDimension) *spans {
	env := *m.Env
	env.Settings = m.model.Settings
	ofArgument := m.cube.Attributes[d.attribute].Expr.Replace(func(part *tree.Expr) *tree.Expr {
		if part == d.time {
			return tree.NewColumn(attributeRel, 0, part.Type)
		}
		return nil
	})
	truncate, ok := eval.Compile(ofArgument, &env)
	if !ok {
		return nil
	}
	s := &spans{truncate: truncate, longest: 400}
	if !d.time.Type.Is(value.Date) {
		s.longest *= lengths[day].Microseconds()
	}
	if d.time.Type.Is(value.Timestamptz) {
		var err error
		if s.zone, err = zoneNamed(cmp.Or(d.zone, env.Settings.TimeZone)); err != nil {
			return nil
		}
	}
	return s
}

// of is the dimension's value for a time.
func (s *spans) of(at int64) int64 {
	v, err := s.truncate([]value.Value{value.OfInt(at)})
	s.failed = s.failed || err != nil
	return v.Int()
}

// startsAt reports whether all earlier times have a smaller value than at, and no later one does.
func (s *spans) startsAt(at int64) bool {
	starts := s.of(at-1) < s.of(at)
	if s.zone != nil {
		// A clock that is put back past the start of a span goes through that start twice.
		before, after := value.ToTime(at).In(s.zone).ZoneBounds()
		if change := value.FromTime(before); !before.IsZero() && change < at && s.of(change-1) >= s.of(at) {
			return false
		}
		if !after.IsZero() && s.of(value.FromTime(after)) < s.of(at) {
			return false
		}
	}
	return starts && !s.failed
}

// around finds the start of the span that holds at, and that of the next.
func (s *spans) around(at int64) (start, next int64) {
	own := s.of(at)
	back := sort.Search(int(s.longest), func(i int) bool { return s.of(at-int64(i)) < own })
	ahead := sort.Search(int(s.longest), func(i int) bool { return s.of(at+int64(i)) > own })
	return at - int64(back) + 1, at + int64(ahead)
}

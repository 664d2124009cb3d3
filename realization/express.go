package realization

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// While a block is matched, these relations stand for the cube's attributes and measures, and for the roll-up's keys and
// aggregates. No statement has a relation below 1.
const (
	attributeRel tree.RelID = -1 - iota
	measureRel
	keyRel
	aggregateRel
)

// express puts an expression of the query in terms of attributes; columns of other relations stay. If it cannot, it
// gives the part that the cube lacks.
func (m *matcher) express(e *tree.Expr) (expressed, missing *tree.Expr) {
	decided := false
	expressed = e.Replace(func(part *tree.Expr) *tree.Expr {
		if missing != nil || part.Kind == tree.Const {
			return part
		}
		if replacement := m.substitute(part); replacement != nil {
			if replacement.Kind == tree.Const {
				decided = true
			} else {
				m.origins[replacement] = part
			}
			return replacement
		}
		if part.Kind == tree.Column && m.ofModel(part) {
			missing = part
		} else if grain, ok := grainOf(part); ok && grain.time.Kind == tree.Column && slices.ContainsFunc(part.Args, m.cannotExpress) {
			missing = part // the better dimension to suggest
		}
		return nil
	})
	if decided && missing == nil {
		expressed = normal.Expr(expressed, m.Env)
	}
	return expressed, missing
}

func (m *matcher) cannotExpress(e *tree.Expr) bool {
	_, missing := m.express(e)
	return missing != nil
}

func (m *matcher) mustExpress(e *tree.Expr) *tree.Expr {
	expressed, missing := m.express(e)
	if missing != nil {
		m.lacks(missing)
	}
	return expressed
}

// substitute gives what stands for the whole of e, or nil.
func (m *matcher) substitute(e *tree.Expr) *tree.Expr {
	if e.Kind == tree.Is && (e.Name == "null" || e.Name == "not null") {
		if m.neverNull(e.Args[0]) {
			return tree.NewConst(value.OfBool(e.Name == "not null"), value.Bool)
		}
		if m.marksPartner(e.Args[0]) {
			return e.WithArgs(m.factRows())
		}
	}
	if found := m.attributeFor(e); found != nil {
		return found
	}
	return m.fromFinerGrain(e)
}

// attributeFor gives the attribute that holds an expression of the query, in its type, or nil.
func (m *matcher) attributeFor(e *tree.Expr) *tree.Expr {
	for i, attribute := range m.cube.Attributes {
		if m.same(e, attribute.Expr) && m.readable(i) {
			return m.attribute(i)
		}
	}
	if e.Kind != tree.Column || !m.ofModel(e) {
		return nil
	}
	for _, other := range m.equivalent(e) {
		if i := m.attributeOf(other); i >= 0 {
			wanted := e.Type
			wanted.Mod = 0
			return tree.NewCast(m.attribute(i), wanted)
		}
	}
	return nil
}

// attributeOf finds the attribute that is an expression of the model, or gives -1.
func (m *matcher) attributeOf(e *tree.Expr) int {
	for i, attribute := range m.cube.Attributes {
		if tree.Equal(attribute.Expr, e) && m.readable(i) {
			return i
		}
	}
	return -1
}

// attribute makes a new reference, so that each use can have an origin of its own.
func (m *matcher) attribute(i int) *tree.Expr {
	return tree.NewColumn(attributeRel, i, m.cube.Attributes[i].Expr.Type)
}

// readable reports whether an attribute is stored, or else has a current snapshot to be read through.
func (m *matcher) readable(i int) bool {
	return (!m.cube.Attributes[i].Snapshot || m.snapshotOf(i) != nil) && !slices.Contains(m.hidden, i)
}

func (m *matcher) snapshotOf(i int) *catalog.Segment {
	column := m.cube.Attributes[i].Expr
	j := m.joinOf(column.Rel)
	if j < 0 || j >= len(m.cube.Snapshots) || m.cube.Snapshots[j] == nil {
		return nil
	}
	snapshot := m.cube.Snapshots[j]
	holds := slices.ContainsFunc(snapshot.Attributes, func(a catalog.Attribute) bool { return a.Expr.Index == column.Index })
	if !holds || len(snapshot.Segments) != 1 || !m.usable(snapshot.Segments[0]) {
		return nil
	}
	return snapshot.Segments[0]
}

// same reports whether an expression of the query means what one of the cube's definition did when it was built.
func (m *matcher) same(query, definition *tree.Expr) bool {
	return m.names.Same(query, definition) && m.sameSettings(definition)
}

func (m *matcher) find(query []*tree.Expr, definition *tree.Expr) int {
	return slices.IndexFunc(query, func(e *tree.Expr) bool { return m.same(e, definition) })
}

// sameSettings reports whether the session's settings give a definition the value that the build's did.
func (m *matcher) sameSettings(definition *tree.Expr) bool {
	session, build := m.Env.Settings, m.model.Settings
	return session == build || !definition.Contains(func(e *tree.Expr) bool {
		if e.Volatility != tree.Immutable && session.TimeZone != build.TimeZone {
			return true
		}
		if e.Kind == tree.Column || e.Kind == tree.Const {
			return false
		}
		// The other settings only matter to what is written as, or read from, text.
		has := func(test func(value.Type) bool) bool {
			return e.Contains(func(part *tree.Expr) bool { return test(part.Type) })
		}
		styled := session.DateStyle != build.DateStyle || session.IntervalStyle != build.IntervalStyle
		rounded := min(session.ExtraFloatDigits, 1) != min(build.ExtraFloatDigits, 1)
		return styled && e.Volatility != tree.Immutable && (e.Type.IsText() || e.Kind == tree.Cast && has(value.Type.IsText)) ||
			rounded && e.Type.IsText() && has(value.Type.IsFloat)
	})
}

// neverNull reports whether an expression of the query has a value, and raises no error, in each of the model's rows.
func (m *matcher) neverNull(e *tree.Expr) bool {
	switch {
	case e.Kind == tree.Const:
		return !e.Value.IsNull()
	case m.nullable:
		return false
	case e.Kind != tree.Column:
		return m.total(e) && !slices.ContainsFunc(e.Args, func(arg *tree.Expr) bool { return !m.neverNull(arg) })
	case e.Rel != m.fact.ID:
		// Without this test, a filter on the column may be all that makes the model's left join an inner one.
		return slices.ContainsFunc(m.uses, func(u use) bool {
			return u.relation.ID == e.Rel && !u.left && !m.model.Joins[u.join].Left && u.relation.Table.Columns[e.Index].NotNull
		})
	case m.fact.Table.Columns[e.Index].NotNull:
		return true
	}
	unproven := func(s *catalog.Segment) bool { return s.SourceRows > 0 && !slices.Contains(s.Proofs.NotNull, e.Index) }
	if !m.mayTrust || len(m.segments) == 0 || slices.ContainsFunc(m.segments, unproven) {
		return false
	}
	m.trusted = true
	return true
}

// total reports whether e gives a value, and no error, whenever its arguments have one.
func (m *matcher) total(e *tree.Expr) bool {
	if e.Kind == tree.Cast {
		return e.Type.Mod == 0 && normal.Widens(e.Args[0].Type, e.Type) || e.Args[0].Type.IsInteger() && e.Type.IsFloat()
	}
	arithmetic := e.Kind == tree.Operator && (e.Name == "+" || e.Name == "-" || e.Name == "*")
	return arithmetic && (cannotOverflow(e) || e.Type.IsExact() && m.summed(e))
}

// summed reports whether the build has added e up, which it could not have done had e overflowed.
func (m *matcher) summed(e *tree.Expr) bool {
	return slices.ContainsFunc(m.cube.Measures, func(stored catalog.Measure) bool {
		return stored.Kind == catalog.Sum && m.same(e, stored.Args[0])
	})
}

// cannotOverflow reports whether a +, - or * is in a type that holds any result.
func cannotOverflow(e *tree.Expr) bool {
	return e.Type.Is(value.Numeric) || e.Type.IsInteger() && !slices.ContainsFunc(e.Args, func(arg *tree.Expr) bool {
		return normal.WithoutWidening(arg).Type.Size()*2 > e.Type.Size()
	})
}

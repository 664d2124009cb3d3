package catalog

import (
	"slices"

	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Equal reports whether both are the same state of the same arguments.
func (m Measure) Equal(other Measure) bool {
	return m.Kind == other.Kind && m.Size == other.Size && slices.EqualFunc(m.Args, other.Args, normal.Renaming(nil).Same)
}

// Type is the type in which a store gives the measure.
func (m Measure) Type() value.Type {
	switch m.Kind {
	case Count:
		return value.Int8
	case Min, Max:
		return m.Args[0].Type
	case Sum:
		switch t := m.Args[0].Type; {
		case t.IsExact():
			return value.Numeric
		case t.IsFloat():
			return value.Float8
		}
		return value.Interval
	}
	return value.State
}

// Aggregate makes the SQL aggregate that computes a Count, Sum, Min or Max, in the type that PostgreSQL gives it.
func (m Measure) Aggregate() *tree.Expr {
	name, result := string(m.Kind), m.Type()
	switch {
	case m.Kind == Sum && (m.Args[0].Type.Is(value.Int2) || m.Args[0].Type.Is(value.Int4)):
		result = value.Int8
	case m.Kind == Min && result.Is(value.Bool):
		name = "bool_and"
	case m.Kind == Max && result.Is(value.Bool):
		name = "bool_or"
	}
	result.Mod = 0
	aggregate := tree.NewAggregate(name, result, m.Args...)
	aggregate.Collation = result.Collation
	return aggregate
}

// newMeasure puts a measure in its one form: without casts that change nothing for it, and with filter, which may be
// nil, inside its first argument.
func newMeasure(kind MeasureKind, filter *tree.Expr, args ...*tree.Expr) Measure {
	m := Measure{Kind: kind, Args: slices.Clone(args)}
	switch {
	case len(args) == 0 && filter == nil:
		return m
	case len(args) == 0:
		m.Args = []*tree.Expr{tree.NewConst(value.OfInt(1), value.Int4)}
	}
	m = m.Of(m.Args[0])
	if filter != nil {
		m.Args[0] = tree.NewIf(filter, m.Args[0], nil)
	}
	return m
}

// Of gives the same kind of measure of another first argument.
func (m Measure) Of(arg *tree.Expr) Measure {
	for arg.Kind == tree.Cast && arg.Type.Mod == 0 && m.ignoresCast(arg.Args[0].Type, arg.Type) {
		arg = arg.Args[0]
	}
	if m.Kind == Sum && arg.Type.Is(value.Float4) {
		arg = tree.NewCast(arg, value.Float8) // as avg adds them, so that one measure serves both
	}
	m.Args = append([]*tree.Expr{arg}, m.Args[1:]...)
	return m
}

func (m Measure) ignoresCast(from, to value.Type) bool {
	switch m.Kind {
	case Count, Distinct, HyperLogLog:
		return normal.Widens(from, to)
	case Sum:
		return from.IsExact() && normal.Widens(from, to)
	}
	return false
}

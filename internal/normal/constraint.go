package normal

import (
	"math"
	"slices"
	"time"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Constraint says that a condition is true exactly when Subject is in Set.
type Constraint struct {
	Subject *tree.Expr
	Set     value.Set
}

// ConstraintOf reads a condition that compares one expression with constants.
func ConstraintOf(condition *tree.Expr, env *eval.Env) (Constraint, bool) {
	return constrain(condition, true, env)
}

// constrain finds the values for which e has the given truth, which is not the complement when e can be NULL.
func constrain(e *tree.Expr, truth bool, env *eval.Env) (Constraint, bool) {
	switch e.Kind {
	case tree.Not:
		return constrain(e.Args[0], !truth, env)
	case tree.And, tree.Or:
		return combine(e.Args, (e.Kind == tree.Or) == truth, func(term *tree.Expr) (Constraint, bool) {
			return constrain(term, truth, env)
		})
	case tree.Is:
		subject := withoutRelabel(e.Args[0])
		if e.Name != "null" && e.Name != "not null" || !subject.Type.HasOrder() {
			break
		}
		if (e.Name == "null") == truth {
			return Constraint{subject, value.Set{Null: true}}, true
		}
		return Constraint{subject, value.Everything}, true
	case tree.Operator:
		if len(e.Args) == 2 && e.Args[1].Kind == tree.Const {
			return compare(e, e.Args[1].Value, e.Args[1].Type, truth, env)
		}
	case tree.Any, tree.All:
		if list := e.Args[1]; list.Kind == tree.Const && list.Value.Kind() == value.KindArray {
			return compareWithEach(e, truth, env)
		}
	case tree.Column:
		point := value.OfBool(truth)
		return Constraint{e, value.SetOf(value.Bool, value.Range{Low: point, High: point})}, true
	}
	return Constraint{}, false
}

// combine takes the union or the intersection of constraints that all have one subject.
func combine[T any](items []T, union bool, read func(T) (Constraint, bool)) (Constraint, bool) {
	var subject *tree.Expr
	sets := make([]value.Set, len(items))
	for i, item := range items {
		c, ok := read(item)
		if !ok || subject != nil && !tree.Equal(subject, c.Subject) {
			return Constraint{}, false
		}
		subject, sets[i] = c.Subject, c.Set
	}
	if subject == nil {
		return Constraint{}, false
	}
	if union {
		return Constraint{subject, value.Union(subject.Type, sets...)}, true
	}
	return Constraint{subject, value.Intersection(subject.Type, sets...)}, true
}

// compareWithEach reads ANY or ALL of a constant array, from the values for which one element decides it.
func compareWithEach(e *tree.Expr, truth bool, env *eval.Env) (Constraint, bool) {
	items, decisive := e.Args[1].Value.Elements(), e.Kind == tree.Any
	element, _ := e.Args[1].Type.Element()
	c, ok := combine(items, true, func(item value.Value) (Constraint, bool) { return compare(e, item, element, decisive, env) })
	switch {
	case !ok || truth == decisive:
	case slices.ContainsFunc(items, value.Value.IsNull):
		c.Set = value.Set{}
	default:
		c.Set = value.Set{Ranges: c.Set.Complement(c.Subject.Type).Ranges}
	}
	return c, ok
}

var negated = map[string]string{"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}

// compare reads e, which applies an operator to its first argument and a constant.
func compare(e *tree.Expr, constant value.Value, constantType value.Type, truth bool, env *eval.Env) (Constraint, bool) {
	operator := e.Name
	opposite, known := negated[operator]
	compared := e.Args[0].Type
	compared.Collation = e.Collation
	equality := operator == "=" || operator == "<>"
	if !known || !compared.HasOrder() || !env.Schema.Equates(compared) || !equality && !env.Schema.Orders(compared) {
		return Constraint{}, false
	}
	if !truth {
		operator = opposite
	}
	subject := withoutRelabel(e.Args[0])
	if constant.IsNull() {
		return Constraint{Subject: subject}, true
	}
	at, exact, ok := convert(constant, constantType, subject.Type, env)
	if !ok {
		return Constraint{}, false
	}
	// An inexact constant lies between at and the next value of the subject's type.
	below := value.Range{High: at, HighOpen: exact}
	above := value.Range{Low: at, LowOpen: true}
	var ranges []value.Range
	switch operator {
	case "<":
		ranges = append(ranges, below)
	case "<=":
		ranges = append(ranges, value.Range{High: at})
	case ">":
		ranges = append(ranges, above)
	case ">=":
		ranges = append(ranges, value.Range{Low: at, LowOpen: !exact})
	case "=":
		ranges = append(ranges, value.Range{Low: at, High: at, LowOpen: !exact})
	default:
		ranges = append(ranges, below, above)
	}
	return Constraint{subject, value.SetOf(subject.Type, ranges...)}, true
}

// withoutRelabel strips the casts that keep every value and its order.
func withoutRelabel(e *tree.Expr) *tree.Expr {
	e = WithoutWidening(e)
	if e.Kind == tree.Cast && e.Type.Is(value.Timestamp) && e.Args[0].Type.Is(value.Date) {
		return e.Args[0]
	}
	return e
}

// WithoutWidening strips the casts that keep every value as it is.
func WithoutWidening(e *tree.Expr) *tree.Expr {
	for e.Kind == tree.Cast && e.Type.Mod == 0 && Widens(e.Args[0].Type, e.Type) {
		e = e.Args[0]
	}
	return e
}

// Widens reports whether a cast, without a modifier, keeps every value as it is.
func Widens(from, to value.Type) bool {
	switch {
	case from.IsInteger():
		return to.Is(value.Numeric) || to.IsInteger() && to.Size() >= from.Size()
	case from.Is(value.Numeric):
		return to.Is(value.Numeric) && to.Mod == 0
	case from.Is(value.Varchar) || from.Is(value.Text):
		return (to.Is(value.Text) || to.Is(value.Varchar)) && from.Collation == to.Collation
	}
	return from.Is(value.Float4) && to.Is(value.Float8)
}

// convert finds the greatest value of type to that is not above v, and whether it equals v.
func convert(v value.Value, from, to value.Type, env *eval.Env) (at value.Value, exact, ok bool) {
	switch {
	case from.Is(to), from.IsInteger() && to.IsInteger(), from.IsFloat() && to.IsFloat(), Widens(to, from) && to.IsText():
		return v, true, true
	case from.Is(value.Numeric) && to.IsInteger():
		coefficient, scale, small := v.Decimal()
		if !small || scale < 0 || scale > 18 {
			return at, false, false
		}
		return floorDivide(coefficient, value.PowerOfTen(scale).Int64())
	case !from.IsInstant() || !to.IsInstant():
		return at, false, false
	case value.IsInfinite(v.Int()):
		return v, true, true
	}
	micros := v.Int()
	if from.Is(value.Date) {
		if micros > math.MaxInt64/value.MicrosPerDay/2 {
			return at, false, false
		}
		micros *= value.MicrosPerDay
	}
	if from.Is(value.Timestamptz) || to.Is(value.Timestamptz) {
		offset, steady := steadyOffset(micros, from.Is(value.Timestamptz), &env.Settings)
		if !steady {
			return at, false, false
		}
		if to.Is(value.Timestamptz) {
			offset = -offset
		}
		micros += offset
	}
	if to.Is(value.Date) {
		return floorDivide(micros, value.MicrosPerDay)
	}
	return value.OfInt(micros), true, true
}

func floorDivide(n, unit int64) (at value.Value, exact, ok bool) {
	quotient, rest := value.FloorDiv(n, unit)
	return value.OfInt(quotient), rest == 0, true
}

// steadyOffset gives the session zone's offset at an instant or a local time, unless that is so near a clock change
// that local times and instants are not in the same order there.
func steadyOffset(micros int64, instant bool, settings *value.Settings) (int64, bool) {
	zone, err := settings.Location()
	if err != nil {
		return 0, false
	}
	offsetAt := func(t time.Time) time.Duration {
		_, seconds := t.In(zone).Zone()
		return time.Duration(seconds) * time.Second
	}
	at := value.ToTime(micros)
	if !instant {
		at = at.Add(-offsetAt(at.Add(-offsetAt(at))))
	}
	change := (offsetAt(at.Add(48*time.Hour)) - offsetAt(at.Add(-48*time.Hour))).Abs()
	offset := offsetAt(at)
	return offset.Microseconds(), offsetAt(at.Add(-change)) == offset && offsetAt(at.Add(change)) == offset
}

package eval

import (
	"cmp"

	"github.com/cubist-db/cubist/internal/value"
)

var comparisons = table{
	"= <> < <= > >=(...)": func(n *node) Func {
		holds := n.comparison(n.Name, n.Args[0].Type, n.Args[1].Type)
		if holds == nil {
			return nil
		}
		return binary(func(_ *node, a, b val) (val, error) { return holds(a, b) })(n)
	},
}

// test is a boolean operator on two values that are not NULL.
type test func(a, b val) (val, error)

func (t test) strictly(a, b val) (val, error) {
	if a.IsNull() || b.IsNull() {
		return value.Null, nil
	}
	return t(a, b)
}

// outcomes says whether an operator holds when its left operand is less than, equal to or greater than its right.
var outcomes = map[string][3]bool{
	"=": {false, true, false}, "<>": {true, false, true},
	"<": {true, false, false}, "<=": {true, true, false},
	">": {false, false, true}, ">=": {false, true, true},
}

// comparison makes a comparison in the node's collation, or gives nil.
func (n *node) comparison(operator string, left, right value.Type) test {
	outcome, ok := outcomes[operator]
	t := n.collated(left)
	switch isEquality := outcome[0] == outcome[2]; {
	case !ok, isEquality && !n.env.Schema.Equates(t), !isEquality && !n.env.Schema.Orders(t):
		return nil
	case class(left) == class(right):
		return func(a, b val) (val, error) { return value.OfBool(outcome[1+value.Compare(t, a, b)]), nil }
	case !left.IsInstant() || !right.IsInstant():
		return nil
	}
	common := value.Timestamp
	if left.Is(value.Timestamptz) || right.Is(value.Timestamptz) {
		common = value.Timestamptz
	}
	fromLeft, fromRight := conversionOf(left, common), conversionOf(right, common)
	return func(a, b val) (val, error) {
		a, leftErr := fromLeft(n, a)
		b, rightErr := fromRight(n, b)
		if leftErr != nil || rightErr != nil {
			return value.Null, ErrDelegate // PostgreSQL can compare what it cannot convert
		}
		return value.OfBool(outcome[1+cmp.Compare(a.Int(), b.Int())]), nil
	}
}

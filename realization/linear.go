package realization

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// maxLinearNodes bounds the sums that are taken apart, which takes cubic time.
const maxLinearNodes = 200

// shareOfLinear takes a sum apart where the parts give exactly the same digits, scale and errors.
func (m *matcher) shareOfLinear(wanted catalog.Measure) *tree.Expr {
	arg := wanted.Args[0]
	if wanted.Kind != catalog.Sum || arg.Kind != tree.Operator || !arg.Type.IsExact() || !cannotOverflow(arg) {
		return nil
	}
	nodes := 0
	if arg.Contains(func(*tree.Expr) bool { nodes++; return nodes > maxLinearNodes }) {
		return nil
	}
	parts := make([]*tree.Expr, len(arg.Args))
	switch {
	case arg.Name == "-" && len(parts) == 1:
		parts[0] = m.share(wanted.Of(arg.Args[0]))
	case arg.Name == "*":
		parts[0], parts[1] = m.shareOfProduct(wanted, normal.Operands(arg))
	case len(parts) == 2 && (arg.Name == "+" || arg.Name == "-"):
		parts[0], parts[1] = m.shareOfTerm(wanted, arg.Args[0], arg.Args[1]), m.shareOfTerm(wanted, arg.Args[1], arg.Args[0])
	}
	if slices.Contains(parts, nil) {
		return nil
	}
	return tree.NewOperator(arg.Name, value.Numeric, parts...)
}

// shareOfProduct splits a product into its factors of attributes, and the sum of the others.
func (m *matcher) shareOfProduct(sum catalog.Measure, operands []*tree.Expr) (factor, share *tree.Expr) {
	times := func(a, b *tree.Expr) *tree.Expr {
		if a == nil {
			return b
		}
		return tree.NewOperator("*", value.Numeric, a, b)
	}
	var rest *tree.Expr
	for _, operand := range operands {
		if f := m.factor(operand); f != nil {
			factor = times(factor, f)
		} else {
			rest = times(rest, tree.NewCast(operand, value.Numeric))
		}
	}
	if factor == nil || rest == nil {
		return nil, nil
	}
	return factor, m.share(sum.Of(rest))
}

// maxNullTests bounds how deeply null tests are taken apart, as each repeats the share of the one within it several times.
const maxNullTests = 2

// shareOfNullTest sums or counts a choice by whether a counted expression is NULL, such as coalesce(x, 0).
func (m *matcher) shareOfNullTest(wanted catalog.Measure) *tree.Expr {
	var tested, present, absent *tree.Expr
	switch arg := wanted.Args[0]; {
	case wanted.Kind != catalog.Count && (wanted.Kind != catalog.Sum || !arg.Type.IsExact() && !arg.Type.Is(value.Float8)):
		return nil
	case arg.Kind == tree.Choice && arg.Name == "coalesce" && len(arg.Args) == 2:
		tested, present, absent = arg.Args[0], arg.Args[0], arg.Args[1]
	case arg.Kind == tree.Case && len(arg.Args) == 3 && arg.Args[0].Kind == tree.Is && arg.Args[0].Name == "not null":
		tested, present, absent = arg.Args[0].Args[0], arg.Args[1], arg.Args[2]
	case arg.Kind == tree.Case && len(arg.Args) == 3 && arg.Args[0].Kind == tree.Is && arg.Args[0].Name == "null":
		tested, present, absent = arg.Args[0].Args[0], arg.Args[2], arg.Args[1]
	default:
		return nil
	}
	if !tested.Type.HasKey() || m.nullTests == maxNullTests {
		return nil
	}
	m.nullTests++
	defer func() { m.nullTests-- }()
	t := wanted.Type()
	count := m.share(catalog.Measure{Kind: catalog.Count, Args: wanted.Args}.Of(tested))
	if count != nil {
		count = tree.NewCoalesce(count, tree.NewBigint(0))
	}
	part := func(branch *tree.Expr, rows func() *tree.Expr) *tree.Expr {
		switch {
		case isNull(branch):
			return tree.NewConst(value.Null, t)
		case branch == present && tree.Equal(normal.WithoutWidening(branch), normal.WithoutWidening(tested)):
			return m.share(wanted.Of(branch))
		case count == nil:
			return nil
		}
		if share := m.weighted(wanted.Of(branch), rows()); share != nil {
			return tree.NewIf(tree.NewOperator(">", value.Bool, rows(), tree.NewBigint(0)), share, nil)
		}
		return nil
	}
	withValue := part(present, func() *tree.Expr { return count })
	if withValue != nil && wanted.Kind == catalog.Sum && isPlainZero(absent) && m.neverNullWith(present, tested) {
		return tree.NewCoalesce(withValue, tree.NewConst(value.OfDecimal(0, 0), t)) // which needs no count
	}
	without := part(absent, func() *tree.Expr { return tree.NewOperator("-", value.Int8, m.rows(), count) })
	if withValue == nil || without == nil {
		return nil
	}
	return tree.NewCoalesce(tree.NewOperator("+", t, withValue, without), tree.NewCoalesce(withValue, without))
}

// neverNullWith reports whether e has a value whenever tested has one.
func (m *matcher) neverNullWith(e, tested *tree.Expr) bool {
	return m.neverNull(e) || tree.Equal(normal.WithoutWidening(e), normal.WithoutWidening(tested))
}

// isPlainZero reports whether adding e changes neither a sum nor its scale.
func isPlainZero(e *tree.Expr) bool {
	return e.Kind == tree.Const && (value.Identical(e.Value, value.OfInt(0)) || value.Identical(e.Value, value.OfDecimal(0, 0)))
}

// shareOfTerm sums one term of an addition over the rows in which the other has a value.
func (m *matcher) shareOfTerm(sum catalog.Measure, term, other *tree.Expr) *tree.Expr {
	// Where the other is NULL for a whole cell, so is its own share, and with it the sum.
	if _, missing := m.express(other); missing == nil || m.neverNull(other) {
		return m.share(sum.Of(term))
	}
	factor, count := m.factor(term), m.share(catalog.Measure{Kind: catalog.Count, Args: sum.Args}.Of(other))
	if factor == nil || count == nil {
		return nil
	}
	return tree.NewOperator("*", value.Numeric, factor, tree.NewCast(count, value.Numeric))
}

// factor gives a finite expression of attributes as a numeric, or nil. An infinite one would not distribute over a sum.
func (m *matcher) factor(e *tree.Expr) *tree.Expr {
	expressed, missing := m.express(e)
	if missing != nil || !finite(e) {
		return nil
	}
	return m.folded(tree.NewCast(expressed, value.Numeric))
}

func finite(e *tree.Expr) bool {
	e = normal.WithoutWidening(e)
	if e.Kind == tree.Const {
		_, _, small := e.Value.Decimal()
		return small || e.Type.IsInteger()
	}
	arithmetic := e.Kind == tree.Operator && slices.Contains([]string{"+", "-", "*", "/"}, e.Name)
	return e.Type.IsInteger() || e.Type.Is(value.Numeric) && e.Type.Mod != 0 ||
		arithmetic && !slices.ContainsFunc(e.Args, func(arg *tree.Expr) bool { return !finite(arg) })
}

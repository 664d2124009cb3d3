package eval

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func buildQuantified(n *node) Func {
	left := n.Args[0].Type
	element, ok := n.Args[1].Type.Element()
	if !ok {
		return nil
	}
	holds := n.comparison(n.Name, left, element)
	if holds == nil {
		if holds = n.operator(left, element); holds == nil {
			return nil
		}
	}
	decisive := n.Kind == tree.Any
	if (n.Name == "=" && decisive || n.Name == "<>" && !decisive) && class(left) == class(element) {
		if list := Fold(n.Args[1], n.env); list.Kind == tree.Const && len(list.Value.Elements()) > 8 {
			return buildMembership(n, list.Value.Elements())
		}
	}
	return func(row []val) (val, error) {
		operand, err := n.args[0](row)
		if err != nil {
			return value.Null, err
		}
		list, err := n.args[1](row)
		if err != nil || list.IsNull() {
			return value.Null, err
		}
		if list.Kind() != value.KindArray {
			return value.Null, ErrDelegate
		}
		return decide(list.Elements(), decisive, func(item val) (val, error) { return holds.strictly(operand, item) })
	}
}

// operator is the node's operator as a test of two values, or nil.
func (n *node) operator(left, right value.Type) test {
	applied := tree.NewOperator(n.Name, value.Bool, tree.NewColumn(0, 0, left), tree.NewColumn(0, 1, right))
	applied.Collation = n.Collation
	f := compile(applied, n.env)
	if f == nil {
		return nil
	}
	return func(a, b val) (val, error) { return f([]val{a, b}) }
}

// buildMembership makes IN or NOT IN of a long, constant list.
func buildMembership(n *node, list []val) Func {
	t, members := n.Args[0].Type, make(map[string]struct{}, len(list))
	for _, item := range list {
		members[string(value.AppendKey(nil, t, item))] = struct{}{}
	}
	found, missing := value.OfBool(n.Kind == tree.Any), value.OfBool(n.Kind != tree.Any)
	if slices.ContainsFunc(list, val.IsNull) {
		missing = value.Null
	}
	return unary(func(_ *node, v val) (val, error) {
		var key [64]byte
		if _, ok := members[string(value.AppendKey(key[:0], t, v))]; ok {
			return found, nil
		}
		return missing, nil
	})(n)
}

package eval

import (
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func buildConnective(n *node) Func {
	decisive := n.Kind == tree.Or
	return func(row []val) (val, error) {
		result := value.OfBool(!decisive)
		for _, arg := range n.args {
			switch v, err := arg(row); {
			case err != nil:
				return value.Null, err
			case v.IsNull():
				result = value.Null
			case v.IsTrue() == decisive:
				return v, nil
			}
		}
		return result, nil
	}
}

func buildIs(n *node) Func {
	// A row is null if all of its fields are.
	if t := n.Args[0].Type; t.Is(value.Record) || t.Info() == nil && !t.Enum {
		return nil
	}
	what, negated := strings.CutPrefix(n.Name, "not ")
	holds := map[string]func(val) bool{
		"null":  val.IsNull,
		"true":  val.IsTrue,
		"false": func(v val) bool { return !v.IsNull() && !v.IsTrue() },
	}[what]
	return func(row []val) (val, error) {
		v, err := n.args[0](row)
		return value.OfBool(holds(v) != negated), err
	}
}

func buildDistinctFrom(n *node) Func {
	differ := n.comparison("<>", n.Args[0].Type, n.Args[1].Type)
	if differ == nil {
		return nil
	}
	return lenient(func(_ *node, args []val) (val, error) {
		if args[0].IsNull() || args[1].IsNull() {
			return value.OfBool(args[0].IsNull() != args[1].IsNull()), nil
		}
		return differ(args[0], args[1])
	})(n)
}

func buildCase(n *node) Func {
	return func(row []val) (val, error) {
		rest := n.args
		for ; len(rest) > 1; rest = rest[2:] {
			switch condition, err := rest[0](row); {
			case err != nil:
				return value.Null, err
			case condition.IsTrue():
				return rest[1](row)
			}
		}
		return rest[0](row)
	}
}

func buildCaseOf(n *node) Func {
	var tests []test
	for i := 1; i+1 < len(n.Args); i += 2 {
		equal := n.comparison("=", n.Args[0].Type, n.Args[i].Type)
		if equal == nil {
			return nil
		}
		tests = append(tests, equal)
	}
	return func(row []val) (val, error) {
		operand, err := n.args[0](row)
		if err != nil {
			return value.Null, err
		}
		for i, equal := range tests {
			v, err := n.args[1+2*i](row)
			if err == nil {
				v, err = equal.strictly(operand, v)
			}
			if err != nil {
				return value.Null, err
			}
			if v.IsTrue() {
				return n.args[2+2*i](row)
			}
		}
		return n.args[len(n.args)-1](row)
	}
}

func buildChoice(n *node) Func {
	switch n.Name {
	case "coalesce":
		return func(row []val) (val, error) {
			for _, arg := range n.args {
				if v, err := arg(row); err != nil || !v.IsNull() {
					return v, err
				}
			}
			return value.Null, nil
		}
	case "nullif":
		return buildNullif(n)
	}
	beats := n.comparison(map[string]string{"greatest": ">", "least": "<"}[n.Name], n.Type, n.Type)
	if beats == nil {
		return nil
	}
	return func(row []val) (best val, _ error) {
		for _, arg := range n.args {
			v, err := arg(row)
			if err != nil {
				return value.Null, err
			}
			// Comparing values of one type cannot fail.
			if better, _ := beats.strictly(v, best); better.IsTrue() || best.IsNull() {
				best = v
			}
		}
		return best, nil
	}
}

func buildNullif(n *node) Func {
	equal := n.comparison("=", n.Args[0].Type, n.Args[1].Type)
	if equal == nil {
		return nil
	}
	return func(row []val) (val, error) {
		a, err := n.args[0](row)
		if err != nil {
			return value.Null, err
		}
		b, err := n.args[1](row)
		if err == nil {
			b, err = equal.strictly(a, b)
		}
		if err != nil || b.IsTrue() {
			return value.Null, err
		}
		return a, nil
	}
}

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
		result := value.OfBool(!decisive)
		for _, item := range list.Elements() {
			switch v, err := holds.strictly(operand, item); {
			case err != nil:
				return value.Null, err
			case v.IsNull():
				result = value.Null
			case v.IsTrue() == decisive:
				return v, nil
			}
		}
		return result, nil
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

package eval

import (
	"strings"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func buildConnective(n *node) Func {
	decisive := n.Kind == tree.Or
	return func(row []val) (val, error) {
		return decide(n.args, decisive, func(arg Func) (val, error) { return arg(row) })
	}
}

// decide is SQL's OR of some items' truths if true is decisive, and otherwise their AND. It stops at the first that decides.
func decide[T any](items []T, decisive bool, truthOf func(T) (val, error)) (val, error) {
	result := value.OfBool(!decisive)
	for _, item := range items {
		switch v, err := truthOf(item); {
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

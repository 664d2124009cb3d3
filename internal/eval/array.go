package eval

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

var arrayFunctions = table{
	"cardinality(array)": unary(func(_ *node, array val) (val, error) {
		elements, err := elementsOf(array)
		return value.OfInt(int64(len(elements))), err
	}),
	"array_length array_upper(array, int)": binary(func(_ *node, array, dimension val) (val, error) {
		elements, err := elementsOf(array)
		if len(elements) == 0 || dimension.Int() != 1 {
			return value.Null, err
		}
		return value.OfInt(int64(len(elements))), nil
	}),
	"array_to_string(array, text)": binary(func(n *node, array, separator val) (val, error) {
		elements, err := elementsOf(array)
		element, _ := n.Args[0].Type.Element()
		return n.join(elements, separator.Text(), func(int) value.Type { return element }), err
	}),
}

// elementsOf declines an array that has several dimensions, or does not count from 1.
func elementsOf(array val) ([]val, error) {
	if array.Kind() != value.KindArray {
		return nil, ErrDelegate
	}
	return array.Elements(), nil
}

func buildArray(n *node) Func {
	if slices.ContainsFunc(n.Args, func(arg *tree.Expr) bool { return class(arg.Type) == "array" }) {
		return nil
	}
	return lenient(func(_ *node, args []val) (val, error) { return value.OfArray(args), nil })(n)
}

func buildSubscript(n *node) Func {
	if n.Name != "" || len(n.Args) != 2 || class(n.Args[0].Type) != "array" {
		return nil
	}
	return binary(func(_ *node, array, index val) (val, error) {
		elements, err := elementsOf(array)
		if index.Int() < 1 || index.Int() > int64(len(elements)) {
			return value.Null, err
		}
		return elements[index.Int()-1], nil
	})(n)
}

package duck

import (
	"fmt"
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

func (l *lowering) array(t value.Type, args []*tree.Expr) *tree.Expr {
	elements := make([]*tree.Expr, len(args))
	for i, arg := range args {
		if elements[i] = asText(arg); isArray(arg.Type) || arg.Type.Is(value.Record) {
			l.refuse("an array of arrays or rows")
		}
	}
	return cast(t, "["+placeholders(0, len(args), ", ")+"]", elements...)
}

// LowerBound is the number of the first element of a bound array: a vector counts from 0, even once it is cast.
func LowerBound(array *tree.Expr) int {
	for ; !driver.IsVector(array.Type); array = array.Args[0] {
		if array.Kind != tree.Cast {
			return 1
		}
	}
	return 0
}

func (l *lowering) subscript(e *tree.Expr) *tree.Expr {
	args, sliced := l.exprs(e.Args), e.Name == "slice"
	if !isArray(args[0].Type) || len(args) > 3 || len(args) > 2 && !sliced {
		l.refuse("this subscript of a %s", args[0].Type)
		return null(e.Type)
	}
	position := fmt.Sprintf("CAST($0 AS BIGINT) + %d", 1-LowerBound(e.Args[0]))
	// DuckDB counts a negative position from the end.
	atLeast := func(least int, index *tree.Expr) *tree.Expr {
		return l.share([]*tree.Expr{index}, func(index []*tree.Expr) *tree.Expr {
			return sql(value.Int8, "CASE WHEN $0 < $1 THEN $1 ELSE $0 END", sql(value.Int8, position, index[0]), integer(least))
		})
	}
	if !sliced {
		return sql(unsized(e.Type), "list_extract($0, $1)", args[0], atLeast(0, args[1]))
	}
	low, high := integer(1), integer(-1)
	if args[1] != nil {
		low = atLeast(1, args[1])
	}
	if args[2] != nil {
		high = atLeast(0, args[2])
	}
	return sql(e.Type, "list_slice($0, $1, $2)", args[0], low, high)
}

// arrayBounds lowers the functions that need an array's LowerBound, and gives nil for any other.
func (l *lowering) arrayBounds(e *tree.Expr) *tree.Expr {
	template, ok := map[string]string{"array_lower": "$2", "array_upper": "len($0) + $2 - 1", "array_length": "len($0)"}[e.Name]
	if !ok {
		return nil
	}
	return l.share(append(l.exprs(e.Args), integer(LowerBound(e.Args[0]))), func(args []*tree.Expr) *tree.Expr {
		return cast(e.Type, "CASE WHEN $1 = 1 AND len($0) > 0 THEN "+template+" END", args...)
	})
}

// quantified lowers ANY and ALL on an array.
func (l *lowering) quantified(e *tree.Expr) *tree.Expr {
	left, array := l.expr(e.Args[0]), e.Args[1]
	membership := map[bool]string{true: "=", false: "<>"}[e.Kind == tree.Any]
	if items := l.items(array); len(items) > 0 && e.Name == membership && !left.Type.Is(value.Record) {
		test := sql(value.Bool, "($0 IN ("+placeholders(1, len(items)+1, ", ")+"))", l.comparable(append([]*tree.Expr{left}, items...)...)...)
		if e.Kind == tree.All {
			return tree.NewNot(test)
		}
		return test
	}
	return l.share([]*tree.Expr{left, l.expr(array)}, func(args []*tree.Expr) *tree.Expr {
		tests := l.each(args[1], func(element *tree.Expr) *tree.Expr {
			return l.apply(&tree.Expr{Kind: tree.Operator, Type: value.Bool, Name: e.Name, Args: []*tree.Expr{args[0], element}, Collation: e.Collation, Strict: true}, args[0], element)
		})
		if e.Kind == tree.Any {
			return sql(value.Bool, "list_reduce($0, lambda a, b: a OR b, false)", tests)
		}
		return sql(value.Bool, "list_reduce($0, lambda a, b: a AND b, true)", tests)
	})
}

// items lowers the elements of a bound array, if they are written out.
func (l *lowering) items(array *tree.Expr) (items []*tree.Expr) {
	if array.Kind == tree.Array {
		return l.exprs(array.Args)
	}
	if array.Kind == tree.Const {
		for _, element := range array.Value.Elements() {
			items = append(items, l.constant(element, elementOf(array.Type)))
		}
	}
	return items
}

func (l *lowering) arrayOperator(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	switch e.Name {
	case "||":
		return l.concatenate(e.Type, args)
	case "&&":
		return sql(value.Bool, "list_has_any($0, $1)", l.keys(args)...)
	case "<@":
		args = []*tree.Expr{args[1], args[0]}
		fallthrough
	case "@>":
		return l.share(l.keys(args), func(args []*tree.Expr) *tree.Expr {
			return sql(value.Bool, "CASE WHEN $0 IS NOT NULL THEN list_has_all($0, $1) AND list_count($1) = len($1) END", args...)
		})
	}
	return nil
}

// concatenate joins arrays and elements. A NULL array counts as an empty one, unless both are.
func (l *lowering) concatenate(t value.Type, args []*tree.Expr) *tree.Expr {
	lists := slices.Clone(args)
	for i, arg := range args {
		if !isArray(arg.Type) {
			lists[i] = l.array(t, args[i:i+1])
		}
	}
	return l.share(lists, func(lists []*tree.Expr) *tree.Expr {
		return sql(t, "coalesce($0 || $1, $0, $1)", lists...)
	})
}

// arrayFunction gives nil for any function but those of arrays.
func (l *lowering) arrayFunction(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	matches := func(element, wanted *tree.Expr) *tree.Expr {
		return tree.NewNot(l.apply(&tree.Expr{Kind: tree.DistinctFrom}, element, wanted))
	}
	switch e.Name {
	case "cardinality":
		return cast(e.Type, "len($0)", args...)
	case "array_ndims":
		return cast(e.Type, "CASE WHEN len($0) > 0 THEN 1 END", args...)
	case "array_cat", "array_append", "array_prepend":
		return l.concatenate(e.Type, args)
	case "array_position":
		if len(args) > 2 || driver.IsVector(args[0].Type) {
			return nil
		}
		return l.share(args, func(args []*tree.Expr) *tree.Expr {
			return cast(e.Type, "list_position($0, true)", l.each(args[0], func(v *tree.Expr) *tree.Expr { return matches(v, args[1]) }))
		})
	case "array_remove":
		return l.share(args, func(args []*tree.Expr) *tree.Expr {
			element := l.variable(elementOf(args[0].Type))
			return sql(e.Type, "list_filter($0, lambda $1: NOT $2)", args[0], element, matches(element, args[1]))
		})
	case "array_replace":
		return l.share(args, func(args []*tree.Expr) *tree.Expr {
			return l.each(args[0], func(v *tree.Expr) *tree.Expr { return l.choose(v.Type, []*tree.Expr{matches(v, args[1]), args[2], v}) })
		})
	case "array_to_string":
		return l.callGo(e.Type, describe(e, args), joinTexts, append([]*tree.Expr{l.each(args[0], l.print)}, args[1:]...)...)
	}
	return nil
}

// joinTexts is array_to_string on text.
func joinTexts(args []value.Value) (value.Value, error) {
	if args[0].IsNull() || args[1].IsNull() {
		return value.Null, nil
	}
	var joined []byte
	separator := ""
	for _, element := range args[0].Elements() {
		if element.IsNull() && len(args) > 2 {
			element = args[2]
		}
		if !element.IsNull() {
			joined = append(append(joined, separator...), element.Text()...)
			separator = args[1].Text()
		}
	}
	return value.OfText(string(joined)), nil
}

package binder

import (
	"math"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// array binds ARRAY[...]. element is the type that a cast around it asks for, if any.
func (b *binder) array(n *pg.A_ArrayExpr, element *value.Type) *tree.Expr {
	e := &tree.Expr{Kind: tree.Array, Args: make([]*tree.Expr, len(n.Elements))}
	for i, node := range n.Elements {
		if inner := node.GetAArrayExpr(); inner != nil && element != nil {
			e.Args[i] = b.array(inner, element)
		} else {
			e.Args[i] = b.expr(node)
		}
	}
	switch nested := isNested(e); {
	case element != nil:
		e.Type = b.arrayOf(*element, n.Location)
		to := *element
		if nested {
			to = e.Type
		}
		for i, arg := range e.Args {
			location := n.Location
			if !canCoerce(arg.Type, to, builtin.Explicit) {
				location = b.at(arg)
			}
			e.Args[i] = b.cast(arg, to, location)
		}
	case len(e.Args) == 0:
		b.raise(n.Location, sqlerr.New(pgerrcode.IndeterminateDatatype, "cannot determine type of empty array").
			WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[]."))
	case nested:
		e.Type = b.unify(e.Args, "ARRAY")
	default:
		e.Type = b.arrayOf(b.unify(e.Args, "ARRAY"), n.Location)
	}
	return b.derive(e, e.Args)
}

// isNested reports whether an Array is made of arrays, and so has several dimensions.
func isNested(array *tree.Expr) bool {
	return slices.ContainsFunc(array.Args, func(e *tree.Expr) bool { return categoryOf(e.Type) == arrayCategory && !e.Type.IsVector() })
}

func (b *binder) subscript(container *tree.Expr, steps []*pg.Node) *tree.Expr {
	e := &tree.Expr{Kind: tree.Subscript, Type: container.Type, Args: []*tree.Expr{container}}
	isSlice := slices.ContainsFunc(steps, func(step *pg.Node) bool { return step.GetAIndices().IsSlice })
	isJSON := container.Type.OID == pgtype.JSONBOID
	element, ok := container.Type.Element()
	if info := container.Type.Info(); !ok && info != nil && info.Element != 0 {
		element, ok = value.Type{OID: info.Element}, true
	}
	switch {
	case isJSON && isSlice:
		b.fail(b.at(container), pgerrcode.DatatypeMismatch, "jsonb subscript does not support slices")
	case isJSON:
	case !ok:
		b.fail(b.at(container), pgerrcode.DatatypeMismatch, "cannot subscript type %s because it does not support subscripting", nameOf(container.Type))
	case isSlice:
		e.Name = "slice"
		if e.Type.IsVector() {
			e.Type = b.arrayOf(element, nowhere)
		}
	default:
		e.Type = element
	}
	for _, step := range steps {
		indices := step.GetAIndices()
		// A slice is cut to the array's bounds, so that an extreme stands for a bound that was left out.
		switch {
		case indices.IsSlice:
			e.Args = append(e.Args, b.index(indices.Lidx, -math.MaxInt32, false))
		case isSlice:
			e.Args = append(e.Args, integerLiteral(1))
		}
		e.Args = append(e.Args, b.index(indices.Uidx, math.MaxInt32, isJSON))
	}
	return b.derive(e, e.Args[:1])
}

func (b *binder) index(node *pg.Node, missing int64, isJSON bool) *tree.Expr {
	if node == nil {
		return integerLiteral(missing)
	}
	e := b.expr(node)
	if isJSON && canCoerce(e.Type, value.Text, builtin.Implicit) {
		return b.coerce(e, value.Text)
	}
	if isJSON && !canCoerce(e.Type, value.Int4, builtin.Implicit) {
		b.fail(b.at(e), pgerrcode.DatatypeMismatch, "subscript type %s is not supported", nameOf(e.Type))
	}
	if !canCoerce(e.Type, value.Int4, builtin.Assignment) {
		b.fail(b.at(e), pgerrcode.DatatypeMismatch, "array subscript must have type integer")
	}
	return b.coerce(e, value.Int4)
}

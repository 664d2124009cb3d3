package binder

import (
	"fmt"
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
	return slices.ContainsFunc(array.Args, func(e *tree.Expr) bool { return categoryOf(e.Type) == arrayCategory && !isVector(e.Type) })
}

func (b *binder) row(fields []*tree.Expr) *tree.Expr {
	if len(fields) > maxTargets {
		b.fail(b.at(fields[0]), pgerrcode.TooManyColumns, "ROW expressions can have at most %d entries", maxTargets)
	}
	for i, field := range fields {
		if field.Kind == tree.Const && field.Type.Is(value.Unknown) {
			fields[i] = b.resolved(field)
			if b.untyped == nil {
				b.untyped = map[*tree.Expr]*tree.Expr{}
			}
			b.untyped[fields[i]] = field
		}
	}
	return &tree.Expr{Kind: tree.Row, Type: value.Record, Args: fields}
}

// rowFields takes a Row apart for a comparison, in which its literals are of unknown type again.
func (b *binder) rowFields(row *tree.Expr) []*tree.Expr {
	fields := slices.Clone(row.Args)
	for i, field := range fields {
		if literal, ok := b.untyped[field]; ok {
			fields[i] = literal
		}
	}
	return fields
}

func (b *binder) indirection(base *pg.Node, steps []*pg.Node) *tree.Expr {
	e := b.expr(base)
	for len(steps) > 0 {
		if steps[0].GetAStar() != nil {
			b.raise(b.at(e), sqlerr.Unsupported(`row expansion via "*" is not supported here`))
		}
		count := slices.IndexFunc(steps, func(step *pg.Node) bool { return step.GetAIndices() == nil })
		switch count {
		case 0:
			e, steps = b.fieldNamed(e, word(steps[0])), steps[1:]
		case -1:
			return b.subscript(e, steps)
		default:
			e, steps = b.subscript(e, steps[:count]), steps[count:]
		}
	}
	return e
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
		if isVector(e.Type) {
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
	if !canCoerce(e.Type, value.Int4, builtin.Assignment) {
		b.fail(b.at(e), pgerrcode.DatatypeMismatch, "array subscript must have type integer")
	}
	return b.coerce(e, value.Int4)
}

// fieldsOf traces a record to where its fields are known. It gives nil if they are not.
func (b *binder) fieldsOf(e *tree.Expr) []tree.RelColumn {
	switch {
	case !e.Type.Is(value.Record):
		return nil
	case e.Kind == tree.Row:
		fields := make([]tree.RelColumn, len(e.Args))
		for i, arg := range e.Args {
			fields[i] = tree.RelColumn{Name: fmt.Sprint("f", i+1), Type: arg.Type}
			if e.Names != nil {
				fields[i].Name = e.Names[i]
			}
		}
		return fields
	case e.Kind == tree.Column && b.originOf(e).query != nil:
		return b.fieldsOf(b.originOf(e).query.Targets[e.Index].Expr)
	}
	return b.records[e]
}

func (b *binder) setFields(e *tree.Expr, fields []tree.RelColumn) {
	if b.records == nil {
		b.records = map[*tree.Expr][]tree.RelColumn{}
	}
	b.records[e] = fields
}

func (b *binder) fieldNamed(record *tree.Expr, name string) *tree.Expr {
	fields := b.fieldsOf(record)
	if i := slices.IndexFunc(fields, func(field tree.RelColumn) bool { return field.Name == name }); i >= 0 {
		return b.field(record, fields, i)
	}
	switch {
	case isOpaque(record.Type):
		b.unsupported(b.at(record), "selecting a field of type "+nameOf(record.Type))
	case !record.Type.Is(value.Record):
		b.fail(b.at(record), pgerrcode.WrongObjectType, "column notation .%s applied to type %s, which is not a composite type", name, nameOf(record.Type))
	}
	b.fail(b.at(record), pgerrcode.UndefinedColumn, `could not identify column "%s" in record data type`, name)
	return nil
}

func (b *binder) field(record *tree.Expr, fields []tree.RelColumn, index int) *tree.Expr {
	if record.Kind == tree.Row {
		return record.Args[index]
	}
	return &tree.Expr{Kind: tree.Field, Type: fields[index].Type, Name: fields[index].Name, Index: index, Args: []*tree.Expr{b.reuse(record)}}
}

package binder

import (
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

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

// isConstructor reports whether e was written as a list of fields. Those compare field by field, so that a NULL among them
// makes the result NULL. Other records, such as a table's whole rows, take NULLs for equal.
func isConstructor(e *tree.Expr) bool { return e.Kind == tree.Row && e.Names == nil }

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

// fieldsOf traces a record to where its fields are known. It gives nil if they are not.
func (b *binder) fieldsOf(e *tree.Expr) []tree.RelColumn {
	switch {
	case !e.Type.Is(value.Record):
		return nil
	case e.Kind == tree.Row && b.records[e] == nil:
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

// pairwise compares two rows field by field.
func (b *binder) pairwise(name string, left, right []*tree.Expr, location int32) []*tree.Expr {
	if len(left) != len(right) {
		b.fail(location, pgerrcode.SyntaxError, "unequal number of entries in row expressions")
	}
	if len(left) == 0 {
		b.raise(location, sqlerr.Unsupported("cannot compare rows of zero length"))
	}
	terms := make([]*tree.Expr, len(left))
	for i := range terms {
		if terms[i] = b.operator(name, left[i], right[i], location); !terms[i].Type.Is(value.Bool) {
			b.fail(location, pgerrcode.DatatypeMismatch, "row comparison operator must yield type boolean, not type %s", nameOf(terms[i].Type))
		}
	}
	if len(terms) > 1 && !slices.Contains([]string{"=", "<>", "<", "<=", ">", ">="}, name) {
		b.raise(location, sqlerr.Unsupported("could not determine interpretation of row comparison operator %s", name))
	}
	return terms
}

func (b *binder) compareRows(name string, left, right []*tree.Expr, location int32) *tree.Expr {
	terms := b.pairwise(name, left, right, location)
	switch name {
	case "=":
		return connect(tree.And, terms...)
	case "<>":
		return connect(tree.Or, terms...)
	}
	// The first pair that differs decides.
	result := terms[len(terms)-1]
	for _, term := range slices.Backward(terms[:len(terms)-1]) {
		strict, equal := *term, *b.reuse(term)
		strict.Name, equal.Name = name[:1], "="
		result = connect(tree.Or, &strict, connect(tree.And, &equal, result))
	}
	return result
}

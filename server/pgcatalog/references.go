package pgcatalog

import (
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/pgcatalog/loops"
)

// A reference is a value of regclass or its like. Within an engine it is an OID, and anywhere else a name.

// cast converts between references and their names.
func (s *statement) cast(from, to value.Type) eval.Func {
	isText := func(t value.Type) bool { return t.IsText() || t.Is(value.Unknown) }
	element, toArray := to.Element()
	fromElement, _ := from.Element()
	switch {
	case referencesIn(to) != nil && (isText(fromElement) || isText(from) && !toArray):
		return func(args []value.Value) (value.Value, error) { return s.toOIDs(referencesIn(to), args[0]) }
	case referencesIn(to) != nil && isText(from):
		return func(args []value.Value) (value.Value, error) {
			names, err := value.ParseText(value.Type{OID: pgtype.TextArrayOID}, args[0].Text(), &s.Settings)
			if err != nil {
				return value.Null, err
			}
			return s.toOIDs(referencesIn(to), names)
		}
	case referencesIn(from) != nil && (to.IsText() || element.IsText()):
		return func(args []value.Value) (value.Value, error) {
			names, err := s.toNames(referencesIn(from), args[0])
			if names.Kind() == value.KindArray && !toArray {
				names = value.OfText(string(value.AppendText(nil, value.Type{OID: pgtype.TextArrayOID}, names, &s.Settings)))
			}
			return names, err
		}
	}
	return nil
}

// printing are the functions that use only the text of a reference.
var printing = strings.Fields(`format concat_ws quote_literal quote_nullable to_json to_jsonb json_agg jsonb_agg
	json_build_array jsonb_build_array json_build_object jsonb_build_object`)

// withNames casts e's arguments to text, if they are references that it prints or cuts to a length.
func (s *statement) withNames(e *tree.Expr) *tree.Expr {
	isReference := func(arg *tree.Expr) bool { return referenced(arg.Type) != nil }
	cuts := e.Kind == tree.Cast && e.Type.IsText() && e.Type.Mod != 0
	if !cuts && !slices.Contains(printing, e.Name) || !slices.ContainsFunc(e.Args, isReference) {
		return e
	}
	named := *e
	named.Args, named.Volatility = slices.Clone(e.Args), tree.Stable
	for i, arg := range e.Args {
		if isReference(arg) {
			name := tree.NewCast(arg, value.Text)
			name.Volatility = tree.System
			named.Args[i] = s.fold(name)
		}
	}
	return &named
}

// referencesIn gives the kind of object that t, or an array of type t, refers to.
func referencesIn(t value.Type) *objectKind {
	if element, ok := t.Element(); ok {
		t = element
	}
	return referenced(t)
}

// eachScalar maps a value, or the elements of an array, but for NULLs.
func eachScalar(v value.Value, f func(value.Value) (value.Value, error)) (value.Value, error) {
	switch v.Kind() {
	case value.KindNull:
		return v, nil
	case value.KindArray:
		elements := make([]value.Value, len(v.Elements()))
		for i, element := range v.Elements() {
			var err error
			if elements[i], err = eachScalar(element, f); err != nil {
				return value.Null, err
			}
		}
		return value.OfArray(elements), nil
	}
	return f(v)
}

func (s *statement) toOIDs(kind *objectKind, names value.Value) (value.Value, error) {
	return eachScalar(names, func(name value.Value) (value.Value, error) { return s.resolve(kind, loops.Key(name)) })
}

func (s *statement) toNames(kind *objectKind, oids value.Value) (value.Value, error) {
	return eachScalar(oids, func(oid value.Value) (value.Value, error) { return value.OfText(s.nameOf(kind, loops.OIDOf(oid))), nil })
}

// convertColumns copies a row, with convert applied to the values that refer to objects.
func convertColumns(columns []tree.RelColumn, row []value.Value, convert func(*objectKind, value.Value) (value.Value, error)) (_ []value.Value, err error) {
	row = slices.Clone(row)
	for i, column := range columns {
		if kind := referencesIn(column.Type); kind != nil && err == nil {
			row[i], err = convert(kind, row[i])
		}
	}
	return row, err
}

func holdsReferences(columns []tree.RelColumn) bool {
	return slices.ContainsFunc(columns, func(c tree.RelColumn) bool { return referencesIn(c.Type) != nil })
}

// named turns the references in q's rows into names.
func (s *statement) named(rows value.Rows, q *tree.Query) value.Rows {
	if columns := q.Columns(); holdsReferences(columns) {
		return &namedRows{rows, s, columns}
	}
	return rows
}

type namedRows struct {
	value.Rows
	statement *statement
	columns   []tree.RelColumn
}

func (r *namedRows) Next() ([]value.Value, error) {
	row, err := r.Rows.Next()
	if row == nil {
		return nil, err
	}
	return convertColumns(r.columns, row, r.statement.toNames)
}

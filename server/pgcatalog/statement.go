package pgcatalog

import (
	"slices"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// statement is one Request on its way to an engine.
type statement struct {
	*database
	*Request
	env *eval.Env

	varies bool // the same request may have another result next time
	err    error
}

// prepare gives a query that reads only its inputs, in which all that can be known in advance is a constant.
func (s *statement) prepare() (*tree.Query, []value.Table, error) {
	s.varies = len(s.Inputs) > 0
	q := tree.BottomUp(tree.Mapper{Expr: s.fold, Relation: s.check}).Query(s.Query)
	if s.err != nil {
		return nil, nil, s.err
	}
	n := newNarrowing(s)
	return n.query(q), n.inputs, s.err
}

func (s *statement) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *statement) check(r *tree.Relation) *tree.Relation {
	if r.Kind == tree.TableScan && s.contents[r.Table] == nil {
		s.fail(sqlerr.Unsupported("a query that reads %s cannot also use system catalogs, their functions or the cubist views", r.Table).
			WithHint("Ask for each in a query of its own."))
	}
	return r
}

func isConst(e *tree.Expr) bool { return e.Kind == tree.Const }

func (s *statement) fold(e *tree.Expr) *tree.Expr {
	s.varies = s.varies || e.Volatility == tree.Clock || e.Volatility == tree.Volatile
	switch {
	case e.Kind == tree.Param:
		return s.constant(s.Params[e.Index], e.Type)
	case e.Kind == tree.Call && slices.Contains(unknowable, e.Name):
		return tree.NewConst(value.Null, e.Type)
	case e.Kind == tree.Call && e.Name == "pg_typeof" && e.Args[0].Kind <= tree.Column:
		return tree.NewConst(oidValue(e.Args[0].Type.OID), e.Type)
	case e.Kind <= tree.Column || e.ReturnsSet || e.Query != nil || slices.ContainsFunc(e.Args, func(arg *tree.Expr) bool { return !isConst(arg) }):
		return e
	}
	args := make([]value.Value, len(e.Args))
	for i, arg := range e.Args {
		if args[i] = arg.Value; e.Strict && arg.Value.IsNull() {
			return tree.NewConst(value.Null, e.Type)
		}
	}
	f := s.function(e)
	if f == nil {
		f = identifierCast(e)
	}
	if f == nil {
		return eval.Fold(e, s.env)
	}
	v, err := f(args)
	if err != nil {
		if e.Kind == tree.Cast && e.Args[0].Type.Is(value.Unknown) { // a bad literal fails whether or not it is reached
			s.fail(err)
		}
		return e
	}
	return tree.NewConst(v, e.Type)
}

// identifierCast converts between OIDs and integers, or gives nil if e does not.
func identifierCast(e *tree.Expr) eval.Func {
	if e.Kind != tree.Cast {
		return nil
	}
	switch from, to := e.Args[0].Type, e.Type; {
	case isIdentifier(to) && (isIdentifier(from) || from.Is(value.Int2) || from.Is(value.Int4)):
		return func(args []value.Value) (value.Value, error) { return oidValue(oidOf(args[0])), nil }
	case isIdentifier(from) && to.Is(value.Int4):
		return func(args []value.Value) (value.Value, error) { return value.OfInt(int64(int32(oidOf(args[0])))), nil }
	case isIdentifier(from) && to.Is(value.Int8):
		return func(args []value.Value) (value.Value, error) { return value.OfInt(int64(oidOf(args[0]))), nil }
	}
	return nil
}

func (s *statement) constant(v value.Value, t value.Type) *tree.Expr {
	if kind := referencesIn(t); kind != nil {
		var err error
		v, err = s.toOIDs(kind, v)
		s.fail(err)
	}
	return tree.NewConst(v, t)
}

// timeZones is both a function and a view. Its offsets change with the seasons.
const timeZones = "pg_timezone_names"

// rowsOf gives the rows of a relation that is not a stored catalog, if they are for Go to supply.
func (s *statement) rowsOf(r *tree.Relation) (value.Table, bool) {
	var name string
	switch {
	case r.Kind == tree.Input:
		return s.provided(r), true
	case r.Kind == tree.TableScan:
		name = r.Table.Name
	case r.Kind == tree.Functions && len(r.Calls) == 1 && r.Calls[0].Kind == tree.Call && !r.Ordinality:
		name = r.Calls[0].Name
	}
	switch name {
	case "pg_get_keywords":
		return keywordRows(), true
	case timeZones:
		s.varies = true
		return timeZoneRows(s.env.Now), true
	case "pg_options_to_table": // no object has options
		return nil, !isConst(r.Calls[0].Args[0])
	}
	return nil, false
}

func (s *statement) provided(r *tree.Relation) value.Table {
	rows := s.Inputs[r.Slot]
	if holdsReferences(r.Columns) {
		rows = slices.Clone(rows)
		for i, row := range rows {
			var err error
			rows[i], err = convertColumns(r.Columns, row, s.toOIDs)
			s.fail(err)
		}
	}
	return rows
}

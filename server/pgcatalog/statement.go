package pgcatalog

import (
	"slices"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck"
	"github.com/cubist-db/cubist/server/pgcatalog/loops"
)

// statement is one Request on its way to an engine.
type statement struct {
	*database
	*Request
	env *eval.Env

	inputs []loops.Input // of the prepared query
	varies bool          // the same request may have another result next time
	err    error
}

// prepare gives a query that reads only its inputs, in which all that can be known in advance is a constant.
func (s *statement) prepare() (*tree.Query, error) {
	s.varies = len(s.Inputs) > 0
	q := tree.BottomUp(tree.Mapper{Expr: s.fold, Relation: s.supply}).Query(s.Query)
	return q, s.err
}

func (s *statement) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func isConst(e *tree.Expr) bool { return e.Kind == tree.Const }

func (s *statement) fold(e *tree.Expr) *tree.Expr {
	e = s.withNames(e)
	s.varies = s.varies || e.Volatility == tree.Clock || e.Volatility == tree.Volatile || asksAboutRights(e)
	switch {
	case e.Kind == tree.Param:
		return s.constant(s.Params[e.Index], e.Type)
	case e.Kind == tree.Call && slices.Contains(unknowable, e.Name):
		return tree.NewConst(value.Null, e.Type)
	case e.Kind == tree.Call && e.Name == "pg_typeof" && !e.Contains(func(part *tree.Expr) bool { return part.ReturnsSet }):
		return tree.NewConst(loops.OID(e.Args[0].Type.OID), e.Type)
	case e.Kind == tree.Call && e.Name == "array_position" && len(e.Args) == 2 && duck.LowerBound(e.Args[0]) == 0:
		e = new(*e)
		e.Name = "vector_position"
		return e
	case e.Query != nil:
		return s.withoutEmpty(e)
	case e.Kind <= tree.Column || e.ReturnsSet || slices.ContainsFunc(e.Args, func(arg *tree.Expr) bool { return arg == nil || !isConst(arg) }):
		return e
	}
	args := make([]value.Value, len(e.Args))
	for i, arg := range e.Args {
		if args[i] = arg.Value; e.Strict && arg.Value.IsNull() {
			return tree.NewConst(value.Null, e.Type)
		}
	}
	f := s.function(e)
	if f == nil && e.Kind == tree.Cast {
		f = loops.Conversion(e.Args[0].Type, e.Type)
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

func (s *statement) constant(v value.Value, t value.Type) *tree.Expr {
	if kind := referencesIn(t); kind != nil {
		var err error
		v, err = s.toOIDs(kind, v)
		s.fail(err)
	}
	return tree.NewConst(v, t)
}

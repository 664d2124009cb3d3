// Package normal owns the normal form in which definitions and queries are compared, and what can be deduced from it:
// when two expressions are the same, and which values a condition lets through.
package normal

import (
	"slices"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Expr folds constants, drops the branches that they rule out, and turns comparisons so that a constant is on the right.
func Expr(e *tree.Expr, env *eval.Env) *tree.Expr {
	if e == nil {
		return nil
	}
	return Mapper(env).Expr(e)
}

// Mapper does what Expr does to any part of a tree.
func Mapper(env *eval.Env) tree.Mapper {
	return tree.BottomUp(tree.Mapper{Expr: func(e *tree.Expr) *tree.Expr { return simplify(e, env) }})
}

func simplify(e *tree.Expr, env *eval.Env) *tree.Expr {
	switch e.Kind {
	case tree.Const, tree.Param, tree.Column, tree.Collate, tree.Aggregate, tree.Windowed, tree.Grouping:
		return e
	case tree.And, tree.Or:
		if e = dropDecided(e); e.Kind == tree.Or {
			return factored(e, env)
		}
	case tree.Case:
		e = dropBranches(e)
	case tree.Scalar:
		if q := e.Query; q.From == nil && q.Where == nil && q.Having == nil && q.GroupingSets == nil && q.Limit == nil &&
			q.Offset == nil && q.OrderBy == nil && q.Targets[0].Expr.Kind == tree.Const && q.Targets[0].Expr.Type == e.Type {
			return q.Targets[0].Expr
		}
	case tree.Operator:
		if e.Strict && slices.ContainsFunc(e.Args, isNull) && !slices.ContainsFunc(e.Args, isMoreThanAValue) {
			return tree.NewConst(value.Null, e.Type)
		}
		if len(e.Args) == 2 && e.Args[0].Kind == tree.Const && e.Args[1].Kind != tree.Const {
			if turned := Turn(e); turned != nil {
				return turned
			}
		}
	}
	return eval.Fold(e, env)
}

func isNull(e *tree.Expr) bool { return e.Kind == tree.Const && e.Value.IsNull() }

// isMoreThanAValue reports whether leaving e out could change the rows of a query, or hide an error.
func isMoreThanAValue(e *tree.Expr) bool {
	return e.Contains(func(part *tree.Expr) bool { return part.Kind >= tree.Aggregate || part.ReturnsSet || isUnfolded(part) })
}

// dropDecided removes the constant terms of an AND or OR that cannot change it, or replaces it by one that decides it.
func dropDecided(e *tree.Expr) *tree.Expr {
	decided := func(term *tree.Expr) bool { return term.Kind == tree.Const && !term.Value.IsNull() }
	if !slices.ContainsFunc(e.Args, decided) {
		return e
	}
	var terms []*tree.Expr
	for _, term := range e.Args {
		switch {
		case !decided(term) && term.Contains(isUnfolded):
			return e // the source folds it, and may fail
		case !decided(term):
			terms = append(terms, term)
		case term.Value.IsTrue() == (e.Kind == tree.Or):
			return term
		}
	}
	switch len(terms) {
	case 0:
		return e.Args[0]
	case 1:
		return terms[0]
	}
	return e.WithArgs(terms...)
}

func isUnfolded(e *tree.Expr) bool {
	return len(e.Args) > 0 && e.Kind <= tree.Cast && e.Volatility < tree.Volatile &&
		!slices.ContainsFunc(e.Args, func(arg *tree.Expr) bool { return arg.Kind != tree.Const })
}

// factored takes out of an OR the conjuncts that all of its branches have, such as a join's condition.
func factored(or *tree.Expr, env *eval.Env) *tree.Expr {
	branches := make([][]*tree.Expr, len(or.Args))
	common := slices.DeleteFunc(tree.Conjuncts(or.Args[0]), func(e *tree.Expr) bool { return e.MaxVolatility() >= tree.Volatile })
	for i, branch := range or.Args {
		branches[i] = tree.Conjuncts(branch)
		if common = slices.DeleteFunc(common, func(e *tree.Expr) bool { return tree.IndexOf(branches[i], e) < 0 }); len(common) == 0 {
			return eval.Fold(or, env)
		}
	}
	rests := make([]*tree.Expr, len(branches))
	for i, branch := range branches {
		if rests[i] = tree.NewAnd(slices.DeleteFunc(branch, func(e *tree.Expr) bool { return tree.IndexOf(common, e) >= 0 })...); rests[i] == nil {
			return tree.NewAnd(common...)
		}
	}
	return tree.NewAnd(append(common, tree.NewOr(rests...))...)
}

func dropBranches(e *tree.Expr) *tree.Expr {
	var args []*tree.Expr
	otherwise := e.Args[len(e.Args)-1]
	for i := 0; i+1 < len(e.Args); i += 2 {
		if condition := e.Args[i]; condition.Kind != tree.Const {
			args = append(args, condition, e.Args[i+1])
		} else if condition.Value.IsTrue() {
			otherwise = e.Args[i+1]
			break
		}
	}
	switch {
	case len(args) == len(e.Args)-1:
		return e
	case len(args) == 0 && otherwise.Type.Collation == e.Type.Collation:
		return otherwise
	case len(args) == 0:
		return e // a dead branch still decides the collation
	}
	return e.WithArgs(append(args, otherwise)...)
}

var mirrored = map[string]string{"=": "=", "<>": "<>", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

// Turn gives the same operation with its two arguments swapped, or nil if there is none.
func Turn(e *tree.Expr) *tree.Expr {
	if e.Kind != tree.Operator || len(e.Args) != 2 {
		return nil
	}
	left, right := e.Args[0].Type, e.Args[1].Type
	name, comparison := mirrored[e.Name]
	switch {
	case comparison && left.HasKey() && right.HasKey():
	case (e.Name == "+" || e.Name == "*") && (e.Type.IsExact() || e.Type.IsFloat()):
		name = e.Name
	default:
		return nil
	}
	turned := e.WithArgs(e.Args[1], e.Args[0])
	turned.Name = name
	return turned
}

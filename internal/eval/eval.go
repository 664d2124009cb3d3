// Package eval owns the expressions that Cubist computes itself. Each gives exactly PostgreSQL's value or error, or
// says that it cannot.
package eval

import (
	"errors"
	"slices"
	"time"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// ErrDelegate says that only the source can be sure of the result for this row.
var ErrDelegate = errors.New("the expression is not supported for this value")

// Env is what an expression can depend on besides its row.
type Env struct {
	Settings value.Settings
	Schema   *tree.Schema
	// Now is the start of the transaction. If it is zero, nothing that reads the clock is computed.
	Now time.Time
	// Extend, if set, is offered each node first, and gives nil for one that it leaves to this package.
	Extend func(e *tree.Expr) Func
}

// Func computes an expression for a row, in which a Column is row[Index], whatever its Rel. It is safe for concurrent
// use. Its result may borrow text from the row.
type Func func(row []value.Value) (value.Value, error)

// Compile prepares e, or gives false if some node of it is not known here.
func Compile(e *tree.Expr, env *Env) (Func, bool) {
	own := *env
	if own.Schema == nil {
		own.Schema = &tree.Schema{}
	}
	f := compile(e, &own)
	return f, f != nil
}

// Fold replaces one node whose arguments are constants by its value. It leaves alone one that fails, as the error may
// never be reached.
func Fold(e *tree.Expr, env *Env) *tree.Expr {
	if e.Kind <= tree.Column || e.Kind == tree.Collate {
		return e
	}
	for _, arg := range e.Args {
		if arg.Kind != tree.Const {
			return e
		}
	}
	plain := *env
	plain.Extend = nil // what that knows may need a row
	if f, ok := Compile(e, &plain); ok {
		if v, err := f(nil); err == nil {
			return tree.NewConst(v, e.Type)
		}
	}
	return e
}

// node is an expression whose arguments are compiled.
type node struct {
	*tree.Expr
	env  *Env
	args []Func
}

// builder makes the Func of a node, or gives nil.
type builder func(n *node) Func

// buildCollate leaves a collation that the schema does not know to the engine, which says whether it exists.
func buildCollate(n *node) Func {
	if n.Type.Collation != "" && !n.env.Schema.HasCollation(n.Type.Collation) {
		return nil
	}
	return n.args[0]
}

func builderOf(kind tree.Kind) builder {
	switch kind {
	case tree.Call, tree.Operator:
		return buildCall
	case tree.Cast:
		return buildCast
	case tree.Collate:
		return buildCollate
	case tree.And, tree.Or:
		return buildConnective
	case tree.Not:
		return unary(func(_ *node, v val) (val, error) { return value.OfBool(!v.IsTrue()), nil })
	case tree.Is:
		return buildIs
	case tree.DistinctFrom:
		return buildDistinctFrom
	case tree.Any, tree.All:
		return buildQuantified
	case tree.Case:
		return buildCase
	case tree.CaseOf:
		return buildCaseOf
	case tree.Choice:
		return buildChoice
	case tree.Array:
		return buildArray
	case tree.Subscript:
		return buildSubscript
	}
	return nil
}

func compile(e *tree.Expr, env *Env) Func {
	if env.Extend != nil {
		if f := env.Extend(e); f != nil {
			return f
		}
	}
	switch e.Kind {
	case tree.Const:
		return constant(e.Value)
	case tree.Column:
		index := e.Index
		return func(row []val) (val, error) { return row[index], nil }
	}
	build := builderOf(e.Kind)
	if build == nil || e.ReturnsSet || e.Variadic || e.Volatility > tree.Clock || e.Volatility == tree.Clock && env.Now.IsZero() {
		return nil
	}
	n := &node{Expr: e, env: env, args: make([]Func, len(e.Args))}
	for i, arg := range e.Args {
		if n.args[i] = compile(arg, env); n.args[i] == nil {
			return nil
		}
		if arg.Type.Is(value.Interval) && e.Kind <= tree.Cast {
			n.args[i] = ordinarySpan(n.args[i])
		}
	}
	return build(n)
}

func constant(v val) Func { return func([]val) (val, error) { return v, nil } }

// collated is t in the collation that the node works in. One that a rewrite made leaves that to its arguments.
func (n *node) collated(t value.Type) value.Type {
	t.Collation = n.Collation
	i := slices.IndexFunc(n.Args, func(arg *tree.Expr) bool { return arg.Type.Collation != "" })
	if t.Collation == "" && i >= 0 && !n.Contains(namesDefaultCollation) {
		t.Collation = n.Args[i].Type.Collation
	}
	return t
}

func namesDefaultCollation(e *tree.Expr) bool {
	return e.Kind == tree.Collate && e.Type.Collation == ""
}

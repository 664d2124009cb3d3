package binder

import (
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func (b *binder) caseExpr(n *pg.CaseExpr) *tree.Expr {
	lastSet := b.level.lastSet
	e := &tree.Expr{Kind: tree.Case}
	var operand *tree.Expr
	if n.Arg != nil {
		operand = b.resolved(b.expr(n.Arg))
		if operand.Contains(func(part *tree.Expr) bool { return part.Volatility == tree.Volatile || part.Query != nil }) {
			e.Kind, e.Args = tree.CaseOf, []*tree.Expr{operand}
		}
	}
	// ELSE comes first, as it has the most say in the result's type.
	tests, results := make([]*tree.Expr, len(n.Args)), make([]*tree.Expr, 1+len(n.Args))
	for i, node := range n.Args {
		when := node.GetCaseWhen()
		tests[i] = b.expr(when.Expr)
		switch {
		case operand == nil:
			tests[i] = b.require(tests[i], value.Bool, "CASE/WHEN")
		case e.Kind == tree.Case:
			tests[i] = b.operator("=", b.reuse(operand), tests[i], when.Location)
		default:
			tests[i] = b.operator("=", operand, tests[i], when.Location).Args[1]
		}
		results[1+i] = b.expr(when.Result)
	}
	results[0] = nullLiteral()
	if n.Defresult != nil {
		results[0] = b.expr(n.Defresult)
	}
	arms := func() (args []*tree.Expr) {
		for i, test := range tests {
			args = append(args, test, results[1+i])
		}
		return append(args, results[0])
	}
	if _, alike := b.commonType(results, ""); !alike && e.Kind == tree.Case {
		if expansion := b.expand("case", arms()); expansion != nil {
			return expansion
		}
	}
	e.Type = b.unify(results, "CASE")
	e.Args = append(e.Args, arms()...)
	b.forbidSetsSince(lastSet, "CASE")
	return b.derive(e, results)
}

// forbidSetsSince fails if a set-returning function has been bound since last was the latest.
func (b *binder) forbidSetsSince(last *tree.Expr, construct string) {
	if set := b.level.lastSet; set != last {
		b.raise(b.at(set), sqlerr.Unsupported("set-returning functions are not allowed in %s", construct).WithHint(lateralHint))
	}
}

const lateralHint = "You might be able to move the set-returning function into a LATERAL FROM item."

func (b *binder) coalesce(n *pg.CoalesceExpr) *tree.Expr {
	lastSet := b.level.lastSet
	args := b.exprs(n.Args)
	e := &tree.Expr{Kind: tree.Choice, Name: "coalesce", Type: b.unify(args, "COALESCE"), Args: args}
	b.forbidSetsSince(lastSet, "COALESCE")
	return b.derive(e, args)
}

func extremeName(n *pg.MinMaxExpr) string {
	if n.Op == pg.MinMaxOp_IS_GREATEST {
		return "greatest"
	}
	return "least"
}

func (b *binder) extreme(n *pg.MinMaxExpr) *tree.Expr {
	args, name := b.exprs(n.Args), extremeName(n)
	e := &tree.Expr{Kind: tree.Choice, Name: name, Type: b.unify(args, strings.ToUpper(name)), Args: args}
	if info := e.Type.Info(); info != nil && !info.Sortable {
		b.fail(nowhere, pgerrcode.UndefinedFunction, "could not identify a comparison function for type %s", nameOf(e.Type))
	}
	return b.deriveForUse(e, args)
}

func (b *binder) nullIf(n *pg.A_Expr) *tree.Expr {
	left := b.expr(n.Lexpr)
	e := b.operator("=", left, b.expr(n.Rexpr), n.Location)
	e.Kind, e.Name, e.Type, e.Strict = tree.Choice, "nullif", e.Args[0].Type, false
	if left.Type.Is(e.Type) {
		e.Type.Mod = left.Type.Mod
	}
	return b.derive(e, e.Args)
}

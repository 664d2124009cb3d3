package sqlprint

import (
	"cmp"
	"strings"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
)

func (p *Printer) expr(e *tree.Expr) {
	switch {
	case p.err != nil:
	case e.Volatility == tree.System:
		p.Fail(errSystem(cmp.Or(e.Name, "a cast to or from an object identifier type")))
	case e.Kind == tree.Aggregate || e.Kind == tree.Windowed:
		p.dialect.Expr(p, e.Exact())
	default:
		p.dialect.Expr(p, e)
	}
}

func errSystem(what string) error {
	return sqlerr.Unsupported("%s belongs to Cubist's own session or catalog, and cannot be used in a query that runs at the source", what)
}

// StandardExpr prints a Column, And, Or, Not, Is, DistinctFrom, Case, CaseOf, Choice, Row, Grouping, Scalar, Exists,
// ArrayOf, AnyOf or AllOf. The other kinds are a Dialect's; see also Aggregate.
func (p *Printer) StandardExpr(e *tree.Expr) {
	switch e.Kind {
	case tree.Column:
		p.column(e)
	case tree.And:
		p.connect(e.Args, " AND ")
	case tree.Or:
		p.connect(e.Args, " OR ")
	case tree.Not:
		p.Print("(NOT ", e.Args[0], ")")
	case tree.Is:
		p.Print("(", e.Args[0], " IS ", strings.ToUpper(e.Name), ")")
	case tree.DistinctFrom:
		p.connect(e.Args, " IS DISTINCT FROM ")
	case tree.Case:
		p.Print("CASE")
		p.branches(e.Args)
	case tree.CaseOf:
		p.Print("CASE ", e.Args[0])
		p.branches(e.Args[1:])
	case tree.Choice:
		p.Print(strings.ToUpper(e.Name), "(", e.Args, ")")
	case tree.Row:
		p.Print("ROW(", e.Args, ")")
	case tree.Grouping:
		p.Print("GROUPING(", e.Args, ")")
	case tree.Scalar:
		p.Print("(", e.Query, ")")
	case tree.Exists:
		p.Print("(EXISTS (", e.Query, "))")
	case tree.ArrayOf:
		p.Print("(ARRAY(", e.Query, "))")
	case tree.AnyOf, tree.AllOf:
		p.quantifiedQuery(e, e.Name)
	default:
		p.malformed("no standard form for an expression of kind %d", e.Kind)
	}
}

func (p *Printer) connect(args []*tree.Expr, operator string) {
	p.Print("(")
	p.List(len(args), operator, func(i int) { p.expr(args[i]) })
	p.Print(")")
}

func (p *Printer) branches(args []*tree.Expr) {
	for ; len(args) > 1; args = args[2:] {
		p.Print(" WHEN ", args[0], " THEN ", args[1])
	}
	p.Print(" ELSE ", args[0], " END")
}

func quantifier(e *tree.Expr) string {
	if e.Kind == tree.All || e.Kind == tree.AllOf {
		return " ALL "
	}
	return " ANY "
}

func (p *Printer) quantifiedQuery(e *tree.Expr, operator string) {
	p.Print("(")
	if e.Args[0].Kind == tree.Row { // or else, alone in brackets, it would be the list itself
		p.Print("ROW")
	}
	p.Print("(", e.Args, ") ", operator, quantifier(e), "(", e.Query, "))")
}

// Aggregate prints an Aggregate or Windowed node, with all its clauses, as a call of the function name.
func (p *Printer) Aggregate(e *tree.Expr, name string) {
	p.Print(name, "(")
	if e.Distinct {
		p.Print("DISTINCT ")
	}
	if len(e.Args) == 0 && e.Name == "count" {
		p.Print("*")
	}
	p.arguments(e)
	switch {
	case e.WithinGroup:
		p.Print(") WITHIN GROUP (ORDER BY ", e.Order)
	case len(e.Order) > 0:
		p.Print(" ORDER BY ", e.Order)
	}
	p.Print(")")
	if e.Filter != nil {
		p.Print(" FILTER (WHERE ", e.Filter, ")")
	}
	if e.Over != nil {
		p.window(e.Over)
	}
}

func (p *Printer) arguments(e *tree.Expr) {
	p.List(len(e.Args), ", ", func(i int) {
		if e.Variadic && i == len(e.Args)-1 {
			p.Print("VARIADIC ")
		}
		p.expr(e.Args[i])
	})
}

func (p *Printer) window(w *tree.Window) {
	p.Print(" OVER (")
	if len(w.PartitionBy) > 0 {
		p.Print("PARTITION BY ", w.PartitionBy)
	}
	if len(w.Order) > 0 {
		p.Print(" ORDER BY ", w.Order)
	}
	if w.Frame != "" {
		p.Print(" ", strings.ToUpper(w.Frame), " BETWEEN")
		p.frameBound(w.Start)
		p.Print(" AND")
		p.frameBound(w.End)
	}
	if w.Exclude != "" {
		p.Print(" EXCLUDE ", strings.ToUpper(w.Exclude))
	}
	p.Print(")")
}

func (p *Printer) frameBound(bound tree.FrameBound) {
	p.clause(" ", bound.Offset)
	p.Print(" ", strings.ToUpper(bound.Kind))
}

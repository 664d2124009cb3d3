package binder

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
)

// Parameterize changes stmt, which was parsed from the shape's text, to have parameters in place of the literals whose
// values cannot change its meaning. It gives those, in order, as indexes into Literals; they are the same for all shapes
// with this Key. The positions in stmt's errors are then of no use.
func (s Shape) Parameterize(stmt Statement) (holes []int) {
	p := &parameterizer{shape: s}
	p.query(stmt.Node.GetSelectStmt())
	return p.holes
}

type parameterizer struct {
	shape Shape
	holes []int
}

// query leaves the select list, GROUP BY and ORDER BY alone, as their expressions are compared with each other.
func (p *parameterizer) query(stmt *pg.SelectStmt) {
	if stmt == nil {
		return
	}
	for _, cte := range stmt.WithClause.GetCtes() {
		p.query(cte.GetCommonTableExpr().Ctequery.GetSelectStmt())
	}
	p.query(stmt.Larg)
	p.query(stmt.Rarg)
	for _, item := range stmt.FromClause {
		p.from(item)
	}
	p.condition(stmt.WhereClause)
	p.condition(stmt.HavingClause)
	p.operand(stmt.LimitCount)
	p.operand(stmt.LimitOffset)
}

func (p *parameterizer) from(item *pg.Node) {
	p.query(item.GetRangeSubselect().GetSubquery().GetSelectStmt())
	if join := item.GetJoinExpr(); join != nil {
		p.from(join.Larg)
		p.from(join.Rarg)
		p.condition(join.Quals)
	}
}

// condition takes only right operands: a left one may be compared with values of several types.
func (p *parameterizer) condition(node *pg.Node) {
	for _, arg := range node.GetBoolExpr().GetArgs() {
		p.condition(arg)
	}
	p.query(node.GetSubLink().GetSubselect().GetSelectStmt())
	switch e := node.GetAExpr(); e.GetKind() {
	case pg.A_Expr_Kind_AEXPR_OP, pg.A_Expr_Kind_AEXPR_LIKE, pg.A_Expr_Kind_AEXPR_ILIKE:
		p.operand(e.Rexpr)
	case pg.A_Expr_Kind_AEXPR_IN, pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN:
		for _, item := range e.Rexpr.GetList().GetItems() {
			p.operand(item)
		}
	}
}

// timeReaders are the functions with which tools spell the bounds of a time range.
var timeReaders = []string{"to_date", "to_timestamp"}

func (p *parameterizer) operand(node *pg.Node) {
	switch n := node.GetNode().(type) {
	case *pg.Node_TypeCast:
		if len(n.TypeCast.TypeName.Typmods) == 0 { // a literal is read in the light of a modifier
			p.operand(n.TypeCast.Arg)
		}
	case *pg.Node_FuncCall:
		if call := n.FuncCall; len(call.Args) == 2 && slices.Contains(timeReaders, dotted(call.Funcname)) {
			p.operand(call.Args[0])
		}
	case *pg.Node_AConst:
		// A negative number starts at its sign, and so is not found.
		if i := slices.IndexFunc(p.shape.Literals, func(l Literal) bool { return l.location == n.AConst.Location }); i >= 0 {
			p.holes = append(p.holes, i)
			node.Node = &pg.Node_ParamRef{ParamRef: &pg.ParamRef{Number: int32(len(p.holes)), Location: nowhere}}
		}
	}
}

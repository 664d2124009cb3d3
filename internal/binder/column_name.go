package binder

import pg "github.com/pganalyze/pg_query_go/v6"

const unnamed = "?column?"

// columnName is the name that PostgreSQL gives a result column that has no alias.
func columnName(node *pg.Node) string {
	name, _ := suggestName(node)
	return name
}

// suggestName also says whether the name is firm enough to show through a cast or CASE.
func suggestName(node *pg.Node) (name string, firm bool) {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		if name = lastWord(n.ColumnRef.Fields); name != "" {
			return name, true
		}
	case *pg.Node_AIndirection:
		if name = lastWord(n.AIndirection.Indirection); name != "" {
			return name, true
		}
		return suggestName(n.AIndirection.Arg)
	case *pg.Node_FuncCall:
		return lastWord(n.FuncCall.Funcname), true
	case *pg.Node_TypeCast:
		if name, firm = suggestName(n.TypeCast.Arg); firm {
			return name, true
		}
		return lastWord(n.TypeCast.TypeName.Names), false
	case *pg.Node_CaseExpr:
		if name, firm = suggestName(n.CaseExpr.Defresult); firm {
			return name, true
		}
		return "case", false
	case *pg.Node_CollateClause:
		return suggestName(n.CollateClause.Arg)
	case *pg.Node_AExpr:
		if n.AExpr.Kind == pg.A_Expr_Kind_AEXPR_NULLIF {
			return "nullif", true
		}
	case *pg.Node_SubLink:
		return subLinkName(n.SubLink)
	case *pg.Node_GroupingFunc:
		return "grouping", true
	case *pg.Node_AArrayExpr:
		return "array", true
	case *pg.Node_RowExpr:
		return "row", true
	case *pg.Node_CoalesceExpr:
		return "coalesce", true
	case *pg.Node_MinMaxExpr:
		return extremeName(n.MinMaxExpr), true
	case *pg.Node_SqlvalueFunction:
		return keywordName(n.SqlvalueFunction), true
	}
	return unnamed, false
}

func subLinkName(n *pg.SubLink) (name string, firm bool) {
	switch n.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return "exists", true
	case pg.SubLinkType_ARRAY_SUBLINK:
		return "array", true
	case pg.SubLinkType_EXPR_SUBLINK:
		s := n.Subselect.GetSelectStmt()
		for s.Larg != nil {
			s = s.Larg
		}
		if len(s.TargetList) == 0 {
			return "column1", true
		}
		if target := s.TargetList[0].GetResTarget(); target.Name != "" {
			return target.Name, true
		}
		return columnName(s.TargetList[0].GetResTarget().Val), true
	}
	return unnamed, false
}

func lastWord(parts []*pg.Node) (last string) {
	for _, part := range parts {
		if s := part.GetString_(); s != nil {
			last = s.Sval
		}
	}
	return last
}

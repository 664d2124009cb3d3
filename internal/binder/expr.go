package binder

import (
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// clause is a place where an expression can stand, and what it may hold there.
type clause struct {
	name                      string
	aggregates, windows, sets bool
}

var (
	inSelect     = &clause{name: "SELECT", aggregates: true, windows: true, sets: true}
	inOrderBy    = &clause{name: "ORDER BY", aggregates: true, windows: true, sets: true}
	inDistinctOn = &clause{name: "DISTINCT ON", aggregates: true, windows: true, sets: true}
	inWindow     = &clause{name: "window definitions", aggregates: true, sets: true}
	inHaving     = &clause{name: "HAVING", aggregates: true}
	inDefinition = &clause{name: "a model", aggregates: true}
	inGroupBy    = &clause{name: "GROUP BY", sets: true}
	inFunction   = &clause{name: "functions in FROM", sets: true}
	inSubquery   = &clause{name: "FROM clause of their own query level"}
	inJoin       = &clause{name: "JOIN conditions"}
	inWhere      = &clause{name: "WHERE"}
	inFilter     = &clause{name: "FILTER"}
	inLimit      = &clause{name: "LIMIT"}
	inOffset     = &clause{name: "OFFSET"}
	inValues     = &clause{name: "VALUES"}
	inArguments  = &clause{name: "the arguments of CALL or EXECUTE"}
)

func (b *binder) exprIn(c *clause, node *pg.Node) *tree.Expr {
	l := b.level
	outer := l.clause
	l.clause = c
	e := b.expr(node)
	l.clause = outer
	return e
}

// condition binds an optional boolean clause.
func (b *binder) condition(c *clause, node *pg.Node, construct string) *tree.Expr {
	if node == nil {
		return nil
	}
	return b.require(b.exprIn(c, node), value.Bool, construct)
}

func (b *binder) exprs(nodes []*pg.Node) []*tree.Expr {
	list := make([]*tree.Expr, len(nodes))
	for i, node := range nodes {
		list[i] = b.expr(node)
	}
	return list
}

func (b *binder) expr(node *pg.Node) *tree.Expr {
	if e, known := b.repeated[node]; known {
		return b.reuse(e)
	}
	b.grow(1)
	e := b.dispatch(node)
	b.sites = append(b.sites, site{expr: e, node: node})
	if b.repeating > 0 && e.Kind > tree.Column {
		b.repeated[node] = e
	}
	return e
}

// repeat is for syntax that is bound more than once. Until done is called, expressions are kept for the next time, so that
// repeats within repeats take no more memory.
func (b *binder) repeat() (done func()) {
	if b.repeating++; b.repeated == nil {
		b.repeated = map[*pg.Node]*tree.Expr{}
	}
	return func() { b.repeating-- }
}

func (b *binder) dispatch(node *pg.Node) *tree.Expr {
	switch n := node.Node.(type) {
	case *pg.Node_ColumnRef:
		return b.columnRef(n.ColumnRef)
	case *pg.Node_AConst:
		return b.literal(n.AConst)
	case *pg.Node_ParamRef:
		return b.param(n.ParamRef)
	case *pg.Node_AExpr:
		return b.operation(n.AExpr)
	case *pg.Node_BoolExpr:
		return b.boolean(n.BoolExpr)
	case *pg.Node_FuncCall:
		return b.call(n.FuncCall)
	case *pg.Node_TypeCast:
		return b.typeCast(n.TypeCast)
	case *pg.Node_CollateClause:
		return b.collate(n.CollateClause)
	case *pg.Node_NullTest:
		return b.nullTest(b.expr(n.NullTest.Arg), n.NullTest.Nulltesttype == pg.NullTestType_IS_NULL)
	case *pg.Node_BooleanTest:
		return b.booleanTest(n.BooleanTest)
	case *pg.Node_CaseExpr:
		return b.caseExpr(n.CaseExpr)
	case *pg.Node_CoalesceExpr:
		return b.coalesce(n.CoalesceExpr)
	case *pg.Node_MinMaxExpr:
		return b.extreme(n.MinMaxExpr)
	case *pg.Node_AArrayExpr:
		return b.array(n.AArrayExpr, nil)
	case *pg.Node_RowExpr:
		return b.row(b.expandList(n.RowExpr.Args))
	case *pg.Node_AIndirection:
		return b.indirection(n.AIndirection.Arg, n.AIndirection.Indirection)
	case *pg.Node_SubLink:
		return b.subLink(n.SubLink)
	case *pg.Node_GroupingFunc:
		return b.grouping(n.GroupingFunc)
	case *pg.Node_SqlvalueFunction:
		return b.keywordFunction(n.SqlvalueFunction)
	case *pg.Node_SetToDefault:
		b.fail(n.SetToDefault.Location, pgerrcode.SyntaxError, "DEFAULT is not allowed in this context")
	}
	b.unsupported(startOf(node), "the expression "+syntaxName(node))
	return nil
}

func syntaxName(node *pg.Node) string {
	_, name, _ := strings.Cut(fmt.Sprintf("%T", node.Node), "Node_")
	return name
}

func (b *binder) boolean(n *pg.BoolExpr) *tree.Expr {
	kind, construct := tree.And, "AND"
	switch n.Boolop {
	case pg.BoolExprType_OR_EXPR:
		kind, construct = tree.Or, "OR"
	case pg.BoolExprType_NOT_EXPR:
		kind, construct = tree.Not, "NOT"
	}
	args := make([]*tree.Expr, len(n.Args))
	for i, node := range n.Args {
		args[i] = b.require(b.expr(node), value.Bool, construct)
	}
	return &tree.Expr{Kind: kind, Type: value.Bool, Args: args}
}

// connect joins terms by And or Or. Nested terms stay nested, so that they can still match a grouping expression.
func connect(kind tree.Kind, terms ...*tree.Expr) *tree.Expr {
	if len(terms) == 1 {
		return terms[0]
	}
	return &tree.Expr{Kind: kind, Type: value.Bool, Args: terms}
}

func (b *binder) nullTest(arg *tree.Expr, isNull bool) *tree.Expr {
	if arg.Kind == tree.Const {
		arg = b.resolved(arg)
	}
	if isNull {
		return tree.NewIs(arg, "null")
	}
	return tree.NewIs(arg, "not null")
}

func (b *binder) booleanTest(n *pg.BooleanTest) *tree.Expr {
	construct := strings.ReplaceAll(n.Booltesttype.String(), "_", " ")
	what := strings.Replace(strings.ToLower(strings.TrimPrefix(construct, "IS ")), "unknown", "null", 1)
	return tree.NewIs(b.require(b.expr(n.Arg), value.Bool, construct), what)
}

// keywordFunction binds current_date, current_user and the like.
func (b *binder) keywordFunction(n *pg.SQLValueFunction) *tree.Expr {
	call := func(name string, t value.Type, volatility tree.Volatility) *tree.Expr {
		e := tree.NewCall(name, withOwnCollation(t))
		e.Volatility = volatility
		return e
	}
	now := func(t value.Type) *tree.Expr {
		return b.convert(call("now", value.Timestamptz, tree.Clock), t.WithTypmod(min(n.Typmod, 6)), true)
	}
	switch name := keywordName(n); name {
	case "current_date":
		return call(name, value.Date, tree.Clock)
	case "current_timestamp":
		return now(value.Timestamptz)
	case "current_time":
		return now(value.Type{OID: pgtype.TimetzOID})
	case "localtimestamp":
		return now(value.Timestamp)
	case "localtime":
		return now(value.Time)
	case "current_catalog":
		return call("current_database", value.Name, tree.System)
	case "current_role", "user":
		return call("current_user", value.Name, tree.System)
	default:
		return call(name, value.Name, tree.System)
	}
}

func keywordName(n *pg.SQLValueFunction) string {
	return strings.ToLower(strings.TrimSuffix(strings.TrimPrefix(n.Op.String(), "SVFOP_"), "_N"))
}

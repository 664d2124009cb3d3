package binder

import (
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// subLink binds a subquery in an expression. Where a query groups, the same text gives the same node, as subqueries are
// equal only to themselves.
func (b *binder) subLink(n *pg.SubLink) *tree.Expr {
	l := b.level
	if !l.matchesKeys || !l.clause.aggregates && l.clause != inGroupBy {
		return b.newSubLink(n)
	}
	syntax := withoutLocations(n)
	b.grow(len(syntax) / 32)
	if earlier, found := l.links[syntax]; found {
		return b.reuse(earlier)
	}
	if l.links == nil {
		l.links = map[string]*tree.Expr{}
	}
	l.links[syntax] = b.newSubLink(n)
	return l.links[syntax]
}

func (b *binder) newSubLink(n *pg.SubLink) *tree.Expr {
	q := b.query(b.selectOf(n.Subselect), nil)
	switch n.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		return &tree.Expr{Kind: tree.Exists, Type: value.Bool, Query: q}
	case pg.SubLinkType_ANY_SUBLINK:
		return b.quantifiedQuery(tree.AnyOf, n, q)
	case pg.SubLinkType_ALL_SUBLINK:
		return b.quantifiedQuery(tree.AllOf, n, q)
	}
	if len(q.Targets) != 1 {
		b.fail(n.Location, pgerrcode.SyntaxError, "subquery must return only one column")
	}
	e := &tree.Expr{Kind: tree.Scalar, Type: q.Targets[0].Expr.Type, Query: q}
	if n.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK {
		if e.Kind = tree.ArrayOf; categoryOf(e.Type) != arrayCategory {
			e.Type = b.arrayOf(e.Type, nowhere)
		}
	}
	return e
}

func (b *binder) quantifiedQuery(kind tree.Kind, n *pg.SubLink, q *tree.Query) *tree.Expr {
	name := "="
	if n.OperName != nil {
		name = b.operatorName(n.OperName, n.Location)
	}
	left := []*tree.Expr{b.expr(n.Testexpr)}
	if isConstructor(left[0]) {
		left = b.rowFields(left[0])
	}
	b.checkWidth(q, len(left), n.Location)
	e := &tree.Expr{Kind: kind, Type: value.Bool, Name: name, Query: q}
	// Placeholders, unlike the targets themselves, have no explicit collation and take a cast as a node of its own.
	right := make([]*tree.Expr, len(left))
	for i, target := range q.Targets {
		right[i] = tree.NewColumn(0, i, target.Expr.Type)
	}
	for i, term := range b.pairwise(name, left, right, n.Location) {
		e.Args, e.Volatility = append(e.Args, term.Args[0]), max(e.Volatility, term.Volatility)
		if i == 0 {
			e.Collation = term.Collation
		}
		e.Query = b.retarget(e.Query, i, term.Args[1].Type)
	}
	return e
}

func (b *binder) checkWidth(q *tree.Query, width int, location int32) {
	if len(q.Targets) > width {
		b.fail(location, pgerrcode.SyntaxError, "subquery has too many columns")
	}
	if len(q.Targets) < width {
		b.fail(location, pgerrcode.SyntaxError, "subquery has too few columns")
	}
}

// retarget converts one column of q's result.
func (b *binder) retarget(q *tree.Query, column int, to value.Type) *tree.Query {
	if q.Targets[column].Expr.Type.Is(to) {
		return q
	}
	// Rows are told apart, and keys outside a grouping set become NULL, before the conversion.
	if !q.Targets[column].Expr.Type.Is(value.Unknown) && (q.Distinct || q.GroupingSets != nil) {
		b.push()
		q = selectAll(b.register(tree.NewSubquery(0, q), q))
		b.pop()
	}
	q.Targets[column] = tree.Target{Name: q.Targets[column].Name, Expr: b.coerce(q.Targets[column].Expr, to)}
	return q
}

func selectAll(r *tree.Relation) *tree.Query {
	q := &tree.Query{From: r, Targets: make([]tree.Target, len(r.Columns))}
	for i, column := range r.Columns {
		q.Targets[i] = tree.Target{Name: column.Name, Expr: r.Column(i)}
	}
	return q
}

// compareRowWithQuery binds (a, b) = (SELECT x, y) as (SELECT a = x AND b = y).
func (b *binder) compareRowWithQuery(name string, row *pg.RowExpr, link *pg.SubLink, location int32) *tree.Expr {
	inner := b.query(b.selectOf(link.Subselect), nil)
	before := b.progress()
	left := b.expandList(row.Args)
	if b.progress() != before {
		b.unsupported(location, "comparing a row of aggregates with a subquery")
	}
	b.checkWidth(inner, len(left), location)
	b.push()
	defer b.pop()
	q := selectAll(b.register(tree.NewSubquery(0, inner), inner))
	q.Targets = []tree.Target{{Name: unnamed, Expr: b.compareRows(name, left, targetExprs(q), location)}}
	return &tree.Expr{Kind: tree.Scalar, Type: value.Bool, Query: q}
}

func targetExprs(q *tree.Query) []*tree.Expr {
	exprs := make([]*tree.Expr, len(q.Targets))
	for i, target := range q.Targets {
		exprs[i] = target.Expr
	}
	return exprs
}

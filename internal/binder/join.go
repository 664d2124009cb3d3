package binder

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/tree"
)

func (b *binder) join(n *pg.JoinExpr) (*tree.Relation, []*item) {
	l := b.level
	leftNullable := n.Jointype == pg.JoinType_JOIN_RIGHT || n.Jointype == pg.JoinType_JOIN_FULL
	rightNullable := n.Jointype == pg.JoinType_JOIN_LEFT || n.Jointype == pg.JoinType_JOIN_FULL

	left, leftItems := b.fromItem(n.Larg)
	outer := l.items
	setLateral(leftItems, true, leftNullable)
	l.items = append(l.items, leftItems...)
	right, rightItems := b.fromItem(n.Rarg)
	setLateral(leftItems, false, false)
	b.checkNames(leftItems, rightItems)

	r := &tree.Relation{Kind: tree.InnerJoin, Left: left, Right: right}
	items := append(leftItems, rightItems...)
	l.items = items
	if n.IsNatural || n.UsingClause != nil {
		items = b.using(n, r, items, visibleColumns(leftItems), visibleColumns(rightItems))
	} else {
		r.On = b.condition(inJoin, n.Quals, "JOIN/ON")
	}
	l.items = outer

	for i, it := range items[:len(leftItems)+len(rightItems)] {
		it.nullable = it.nullable || i < len(leftItems) && leftNullable || i >= len(leftItems) && rightNullable
	}
	switch {
	case leftNullable && rightNullable:
		r.Kind = tree.FullJoin
	case leftNullable:
		r.Kind, r.Left, r.Right = tree.LeftJoin, right, left
	case rightNullable:
		r.Kind = tree.LeftJoin
	}
	if n.Alias != nil {
		items = []*item{{columns: visibleColumns(items)}}
		b.rename(items[0], n.Alias, "join expression")
	}
	return r, items
}

// visibleColumns lists what * stands for among items.
func visibleColumns(items []*item) (columns []column) {
	for _, it := range items {
		if !it.columnsHidden {
			columns = append(columns, it.columns...)
		}
	}
	return slices.DeleteFunc(columns, column.isHidden)
}

// using joins on columns of the same name, and adds the item that offers each such pair as one.
func (b *binder) using(n *pg.JoinExpr, r *tree.Relation, items []*item, left, right []column) []*item {
	b.grow(len(left) + len(right))
	names := words(n.UsingClause)
	if n.IsNatural {
		b.grow(len(left) * len(right) / 100)
		for _, c := range left {
			if slices.ContainsFunc(right, func(other column) bool { return b.sameName(other.name, c.name) }) {
				names = append(names, c.name)
			}
		}
	}
	var merged []column
	var terms []*tree.Expr
	for i, name := range names {
		if slices.Contains(names[:i], name) && !n.IsNatural {
			b.fail(nowhere, pgerrcode.DuplicateColumn, `column name "%s" appears more than once in USING clause`, name)
		}
		pair := []*tree.Expr{b.takeColumn(&left, name, "left"), b.takeColumn(&right, name, "right")}
		merged = append(merged, column{name: name, merged: b.merge(n.Jointype, slices.Clone(pair))})
		terms = append(terms, b.operator("=", pair[0], pair[1], nowhere))
	}
	r.On = tree.NewAnd(terms...)
	for _, it := range items {
		it.columnsHidden = true
	}
	if n.JoinUsingAlias != nil {
		alias := &item{name: n.JoinUsingAlias.Aliasname, columns: merged, columnsHidden: true}
		b.checkNames(items, []*item{alias})
		items = append(items, alias)
	}
	return append(items, &item{columns: slices.Concat(merged, left, right)})
}

// takeColumn removes the one column of that name from a side of a join.
func (b *binder) takeColumn(columns *[]column, name, side string) *tree.Expr {
	named := func(c column) bool { return b.sameName(c.name, name) }
	i := slices.IndexFunc(*columns, named)
	if i < 0 {
		b.fail(nowhere, pgerrcode.UndefinedColumn, `column "%s" specified in USING clause does not exist in %s table`, name, side)
	}
	e := b.value((*columns)[i])
	if *columns = slices.Delete(*columns, i, i+1); slices.ContainsFunc(*columns, named) {
		b.fail(nowhere, pgerrcode.AmbiguousColumn, `common column name "%s" appears more than once in %s table`, name, side)
	}
	return e
}

// merge is the value of a column that both sides of a join have.
func (b *binder) merge(joinType pg.JoinType, pair []*tree.Expr) *tree.Expr {
	left := pair[0]
	common := b.unify(pair, "JOIN/USING")
	for i, e := range pair {
		pair[i] = b.convert(e, common, true)
	}
	switch {
	case joinType == pg.JoinType_JOIN_FULL:
		return b.derive(&tree.Expr{Kind: tree.Choice, Name: "coalesce", Type: common, Args: pair}, pair)
	case joinType == pg.JoinType_JOIN_RIGHT, joinType == pg.JoinType_JOIN_INNER && pair[0] != left && pair[1].Kind == tree.Column:
		return pair[1]
	}
	return pair[0]
}

package binder

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/tree"
)

// key binds a term of ORDER BY, GROUP BY or DISTINCT ON, which may be a target's name or position.
func (b *binder) key(q *tree.Query, node *pg.Node, c *clause) *tree.Expr {
	target := b.findTarget(q, node, c)
	if target == nil {
		return b.resolved(b.exprIn(c, node))
	}
	target.Expr = b.resolved(target.Expr)
	if c == inGroupBy && target.Expr.Kind > tree.Column {
		b.checkGroupable(target.Expr)
	}
	return b.reuse(target.Expr)
}

func (b *binder) findTarget(q *tree.Query, node *pg.Node, c *clause) (found *tree.Target) {
	if constant := node.GetAConst(); constant != nil {
		position := constant.GetIval()
		if position == nil {
			b.fail(constant.Location, pgerrcode.SyntaxError, "non-integer constant in %s", c.name)
		}
		if position.Ival < 1 || int(position.Ival) > len(q.Targets) {
			b.fail(constant.Location, pgerrcode.InvalidColumnReference, "%s position %d is not in select list", c.name, position.Ival)
		}
		return &q.Targets[position.Ival-1]
	}
	n := node.GetColumnRef()
	if len(n.GetFields()) != 1 {
		return nil
	}
	name := word(n.Fields[0])
	if c == inGroupBy && b.findColumn(b.level, name, n.Location) != nil {
		return nil
	}
	for i := range q.Targets {
		switch target := &q.Targets[i]; {
		case !b.sameName(target.Name, name):
		case found == nil:
			found = target
		case !tree.Equal(found.Expr, target.Expr):
			b.fail(n.Location, pgerrcode.AmbiguousColumn, `%s "%s" is ambiguous`, c.name, name)
		}
	}
	return found
}

func (b *binder) limitKeys(count int) {
	if count > maxTargets {
		b.fail(nowhere, pgerrcode.TooManyColumns, "a query can sort or group by at most %d expressions", maxTargets)
	}
}

func (b *binder) orderBy(q *tree.Query, nodes []*pg.Node) {
	b.limitKeys(len(nodes))
	for _, node := range nodes {
		n := node.GetSortBy()
		e := b.key(q, n.Node, inOrderBy)
		q.OrderBy = append(q.OrderBy, b.sortKey(e, n))
	}
}

func (b *binder) sortKey(e *tree.Expr, n *pg.SortBy) tree.SortKey {
	key := tree.SortKey{Expr: b.resolved(e), Descending: n.SortbyDir == pg.SortByDir_SORTBY_DESC}
	b.requireOrder(key.Expr)
	if n.SortbyDir == pg.SortByDir_SORTBY_USING {
		name := b.operatorName(n.UseOp, n.Location)
		if key.Descending = name == ">"; name != "<" && name != ">" {
			b.fail(n.Location, pgerrcode.WrongObjectType, "operator %s is not a valid ordering operator", name)
		}
	}
	key.NullsFirst = n.SortbyNulls == pg.SortByNulls_SORTBY_NULLS_FIRST || key.Descending && n.SortbyNulls != pg.SortByNulls_SORTBY_NULLS_LAST
	return key
}

func (b *binder) distinct(q *tree.Query, nodes []*pg.Node) {
	if len(nodes) == 0 {
		return
	}
	if nodes[0].GetNode() != nil {
		b.distinctOn(q, nodes)
		return
	}
	q.Distinct = true
	for i := range q.Targets {
		q.Targets[i].Expr = b.resolved(q.Targets[i].Expr)
		b.requireEquality(q.Targets[i].Expr)
	}
	for _, key := range q.OrderBy {
		if !slices.ContainsFunc(q.Targets, func(target tree.Target) bool { return tree.Equal(target.Expr, key.Expr) }) {
			b.fail(b.at(key.Expr), pgerrcode.InvalidColumnReference, "for SELECT DISTINCT, ORDER BY expressions must appear in select list")
		}
	}
}

func (b *binder) distinctOn(q *tree.Query, nodes []*pg.Node) {
	b.limitKeys(len(nodes))
	var written []*pg.Node
	for _, node := range nodes {
		e := b.key(q, node, inDistinctOn)
		b.requireEquality(e)
		if tree.Intern(&q.DistinctOn, e) == len(written) {
			written = append(written, node)
		}
	}
	// ORDER BY may go on to other terms only after all of these.
	sorted := make([]bool, len(written))
	for _, key := range q.OrderBy {
		if i := tree.IndexOf(q.DistinctOn, key.Expr); i >= 0 {
			sorted[i] = true
		} else if missing := slices.Index(sorted, false); missing >= 0 {
			b.fail(startOf(written[missing]), pgerrcode.InvalidColumnReference, "SELECT DISTINCT ON expressions must match initial ORDER BY expressions")
		}
	}
}

package binder

import (
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/tree"
)

func (b *binder) targets(nodes []*pg.Node) []tree.Target {
	b.level.clause = inSelect
	targets := make([]tree.Target, 0, len(nodes))
	for _, node := range nodes {
		n := node.GetResTarget()
		var isStar bool
		if targets, isStar = b.expandStar(targets, n.Val); !isStar {
			target := tree.Target{Name: n.Name, Expr: b.expr(n.Val)}
			if target.Name == "" {
				target.Name = columnName(n.Val)
			}
			if n.Name == "" && target.Expr.Kind == tree.Scalar && n.Val.GetSubLink() != nil {
				target.Name = target.Expr.Query.Targets[0].Name // its * is expanded by now
			}
			targets = append(targets, target)
		}
		if len(targets) > maxTargets {
			b.fail(nowhere, pgerrcode.TooManyColumns, "target lists can have at most %d entries", maxTargets)
		}
	}
	for i := range targets {
		b.traceOrigin(&targets[i])
	}
	return targets
}

// traceOrigin notes which table column, if any, a target passes on.
func (b *binder) traceOrigin(target *tree.Target) {
	if e := target.Expr; e.Kind == tree.Column {
		switch o := b.originOf(e); {
		case o.relation.Table != nil:
			target.TableOID, target.ColumnNumber = o.relation.Table.OID, int16(e.Index+1)
		case o.query != nil:
			target.TableOID, target.ColumnNumber = o.query.Targets[e.Index].TableOID, o.query.Targets[e.Index].ColumnNumber
		}
	}
}

// expandList binds the items of ROW or VALUES, among which t.* stands for its columns.
func (b *binder) expandList(nodes []*pg.Node) []*tree.Expr {
	list := make([]*tree.Expr, 0, len(nodes))
	for _, node := range nodes {
		targets, isStar := b.expandStar(nil, node)
		if !isStar {
			list = append(list, b.expr(node))
		}
		for _, target := range targets {
			list = append(list, target.Expr)
		}
	}
	return list
}

// expandStar adds the columns that node stands for, if it ends in *.
func (b *binder) expandStar(targets []tree.Target, node *pg.Node) (expanded []tree.Target, isStar bool) {
	endsInStar := func(parts []*pg.Node) bool { return len(parts) > 0 && parts[len(parts)-1].GetAStar() != nil }
	if n := node.GetAIndirection(); endsInStar(n.GetIndirection()) {
		record := b.indirection(n.Arg, n.Indirection[:len(n.Indirection)-1])
		fields := b.fieldsOf(record)
		if fields == nil {
			b.fail(nowhere, pgerrcode.WrongObjectType, "type %s is not composite", nameOf(record.Type))
		}
		for i, field := range fields {
			targets = append(targets, tree.Target{Name: field.Name, Expr: b.field(record, fields, i)})
		}
		return targets, true
	}
	n := node.GetColumnRef()
	switch {
	case !endsInStar(n.GetFields()):
		return targets, false
	case len(n.Fields) > 1:
		return b.expandItem(targets, b.qualifier(n), node), true
	case len(b.level.items) == 0:
		b.fail(n.Location, pgerrcode.SyntaxError, "SELECT * with no tables specified is not valid")
	}
	for _, it := range b.level.items {
		if !it.columnsHidden {
			targets = b.expandItem(targets, it, node)
		}
	}
	return targets, true
}

func (b *binder) expandItem(targets []tree.Target, it *item, star *pg.Node) []tree.Target {
	b.grow(len(it.columns))
	for _, c := range it.columns {
		if c.isHidden() {
			continue
		}
		targets = append(targets, tree.Target{Name: b.label(c), Expr: b.value(c)})
		if star != nil {
			b.sites = append(b.sites, site{expr: targets[len(targets)-1].Expr, node: star})
		}
	}
	return targets
}

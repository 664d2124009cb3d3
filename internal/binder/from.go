package binder

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// fromList binds a FROM clause and puts its items in scope.
func (b *binder) fromList(nodes []*pg.Node) (from *tree.Relation) {
	l := b.level
	for _, node := range nodes {
		relation, items := b.fromItem(node)
		b.checkNames(l.items, items)
		setLateral(items, true, false)
		l.items = append(l.items, items...)
		if from != nil {
			relation = &tree.Relation{Kind: tree.InnerJoin, Left: from, Right: relation}
		}
		from = relation
	}
	setLateral(l.items, false, false)
	return from
}

func setLateral(items []*item, only, barred bool) {
	for _, it := range items {
		it.lateralOnly, it.lateralBarred = only, barred
	}
}

func (b *binder) fromItem(node *pg.Node) (*tree.Relation, []*item) {
	if join := node.GetJoinExpr(); join != nil {
		return b.join(join)
	}
	if b.level.fromItems++; b.level.fromItems > maxFromItems {
		b.fail(nowhere, pgerrcode.StatementTooComplex, "a FROM clause can have at most %d items", maxFromItems)
	}
	var relation *tree.Relation
	var it *item
	switch n := node.Node.(type) {
	case *pg.Node_RangeVar:
		relation, it = b.namedRelation(n.RangeVar)
	case *pg.Node_RangeSubselect:
		relation, it = b.subqueryRelation(n.RangeSubselect)
	case *pg.Node_RangeFunction:
		relation, it = b.functionRelation(n.RangeFunction)
	case *pg.Node_RangeTableSample:
		relation, it = b.namedRelation(n.RangeTableSample.Relation.GetRangeVar())
		b.sample(relation, n.RangeTableSample)
	default:
		b.unsupported(startOf(node), "the FROM item "+syntaxName(node))
	}
	return relation, []*item{it}
}

// itemOf offers r's columns under its alias.
func (b *binder) itemOf(r *tree.Relation, alias *pg.Alias) *item {
	it := &item{name: r.Alias, relation: r, columns: make([]column, len(r.Columns))}
	for i := range r.Columns {
		it.columns[i] = column{name: r.Columns[i].Name, relation: r, index: i}
	}
	if alias != nil {
		r.Alias = alias.Aliasname
		b.rename(it, alias, "table")
	}
	return it
}

func (b *binder) rename(it *item, alias *pg.Alias, noun string) {
	it.name = alias.Aliasname
	available := len(it.columns)
	for available > 0 && it.columns[available-1].isHidden() {
		available--
	}
	if len(alias.Colnames) > available {
		b.fail(nowhere, pgerrcode.InvalidColumnReference, `%s "%s" has %d columns available but %d columns specified`,
			noun, it.name, available, len(alias.Colnames))
	}
	for i, name := range alias.Colnames {
		it.columns[i].name = word(name)
	}
}

func (b *binder) namedRelation(n *pg.RangeVar) (*tree.Relation, *item) {
	if n.Schemaname == "" {
		if r := b.cteReference(n); r != nil {
			return r, b.itemOf(r, n.Alias)
		}
	}
	written := n.Relname
	if n.Schemaname != "" {
		written = n.Schemaname + "." + written
	}
	if n.Catalogname != "" && n.Catalogname != b.Database {
		b.raise(n.Location, sqlerr.Unsupported(`cross-database references are not implemented: "%s.%s"`, n.Catalogname, written))
	}
	table := b.findTable(n.Schemaname, n.Relname)
	if table == nil {
		b.fail(n.Location, pgerrcode.UndefinedTable, `relation "%s" does not exist`, written)
	}
	r := b.register(tree.NewScan(0, table), nil)
	// Only PostgreSQL's own tables can have heirs.
	r.Only = !n.Inh && !table.System && table.Kind != tree.View && b.Schema.ServerVersion != ""
	it := b.itemOf(r, n.Alias)
	if n.Alias == nil {
		it.table = table
	}
	return r, it
}

// Table finds a table as a query would name it, or gives nil. An empty schema stands for the search path.
func (s Scope) Table(schema, name string) *tree.Table {
	if schema != "" {
		for _, tables := range []*tree.Schema{s.System, s.Schema} {
			if tables == nil {
				continue
			}
			if table := tables.Table(schema, name); table != nil {
				return table
			}
		}
		return nil
	}
	if !slices.Contains(s.SearchPath, pgCatalog) {
		if table := s.Table(pgCatalog, name); table != nil {
			return table
		}
	}
	for _, schema := range s.SearchPath {
		if schema == "" {
			continue
		}
		if table := s.Table(schema, name); table != nil {
			return table
		}
	}
	return nil
}

// lateral runs bind, which may use the FROM items so far if allowed, and reports whether it did.
func (b *binder) lateral(allowed bool, bind func()) bool {
	l := b.level
	l.inLateral, l.usedLateral = allowed, false
	bind()
	l.inLateral = false
	return l.usedLateral
}

func (b *binder) subqueryRelation(n *pg.RangeSubselect) (*tree.Relation, *item) {
	var q *tree.Query
	lateral := b.lateral(n.Lateral, func() { q = b.query(b.selectOf(n.Subquery), nil) })
	r := b.register(tree.NewSubquery(0, q), q)
	r.Lateral = lateral
	return r, b.itemOf(r, n.Alias)
}

func (b *binder) sample(r *tree.Relation, n *pg.RangeTableSample) {
	if r.Table == nil || r.Table.System || r.Table.Kind == tree.View || r.Table.Kind == tree.ForeignTable {
		b.raise(startOf(n.Relation), sqlerr.Unsupported("TABLESAMPLE clause can only be applied to tables and materialized views"))
	}
	schema, method := b.qualified(n.Method, n.Location)
	if method != "system" && method != "bernoulli" || schema != "" && schema != pgCatalog {
		b.fail(n.Location, pgerrcode.UndefinedObject, "tablesample method %s does not exist", dotted(n.Method))
	}
	if len(n.Args) != 1 {
		b.fail(n.Location, pgerrcode.InvalidTablesampleArgument, "tablesample method %s requires 1 argument, not %d", method, len(n.Args))
	}
	r.Sample = &tree.Sample{Method: method, Percent: b.require(b.exprIn(inFunction, n.Args[0]), value.Float4, "TABLESAMPLE")}
	if n.Repeatable != nil {
		r.Sample.Seed = b.require(b.exprIn(inFunction, n.Repeatable), value.Float8, "REPEATABLE")
	}
}

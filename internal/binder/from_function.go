package binder

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func (b *binder) functionRelation(n *pg.RangeFunction) (*tree.Relation, *item) {
	var calls []*pg.Node
	definitions := n.Coldeflist
	for _, node := range n.Functions {
		pair := node.GetList().Items
		calls = append(calls, splitUnnest(pair[0])...)
		definitions = slices.Concat(definitions, pair[1].GetList().GetItems())
	}
	if len(definitions) > 0 && (len(calls) > 1 || n.Ordinality) {
		b.unsupported(startOf(definitions[0]), "a column definition list beside other functions or ORDINALITY")
	}
	r := &tree.Relation{Kind: tree.Functions, Alias: columnName(calls[0]), Ordinality: n.Ordinality}
	isScalar := false
	r.Lateral = b.lateral(true, func() {
		for _, node := range calls {
			call := b.fromCall(node)
			name := columnName(node)
			if n.Alias != nil && len(calls) == 1 {
				name = n.Alias.Aliasname
			}
			r.Calls, r.Columns = append(r.Calls, call), append(r.Columns, b.callColumns(call, name, definitions)...)
			isScalar = len(calls) == 1 && !n.Ordinality && !call.Type.Is(value.Record)
		}
	})
	if n.Ordinality {
		r.Columns = append(r.Columns, tree.RelColumn{Name: "ordinality", Type: value.Int8})
	}
	it := b.itemOf(b.register(r, nil), n.Alias)
	it.isScalar = isScalar
	return r, it
}

// splitUnnest spells unnest(a, b) as unnest(a), unnest(b).
func splitUnnest(node *pg.Node) []*pg.Node {
	call := node.GetFuncCall()
	if len(call.GetArgs()) < 2 || dotted(call.Funcname) != "unnest" || aggregateSyntax(call) != "" || call.Over != nil {
		return []*pg.Node{node}
	}
	calls := make([]*pg.Node, len(call.Args))
	for i := range calls {
		calls[i] = pg.MakeFuncCallNode(call.Funcname, call.Args[i:i+1], call.Location)
	}
	return calls
}

func (b *binder) fromCall(node *pg.Node) *tree.Expr {
	call := b.resolved(b.exprIn(inFunction, node))
	for parts := slices.Clone(call.Args); len(parts) > 0; parts = append(parts[1:], parts[0].Args...) {
		if parts[0].ReturnsSet {
			b.raise(b.at(parts[0]), sqlerr.Unsupported("set-returning functions must appear at top level of FROM"))
		}
	}
	return call
}

func (b *binder) callColumns(call *tree.Expr, name string, definitions []*pg.Node) []tree.RelColumn {
	columns := b.records[call]
	switch {
	case len(definitions) > 0 && !call.Type.Is(value.Record):
		b.fail(startOf(definitions[0]), pgerrcode.SyntaxError, `a column definition list is only allowed for functions returning "record"`)
	case len(definitions) > 0 && columns != nil:
		b.fail(startOf(definitions[0]), pgerrcode.SyntaxError, "a column definition list is redundant for a function with OUT parameters")
	case columns != nil:
		return columns
	case !call.Type.Is(value.Record):
		return []tree.RelColumn{{Name: name, Type: call.Type}}
	case len(definitions) == 0:
		b.fail(b.at(call), pgerrcode.SyntaxError, `a column definition list is required for functions returning "record"`)
	case len(definitions) > maxTargets:
		b.fail(startOf(definitions[0]), pgerrcode.TooManyColumns, "column definition lists can have at most %d entries", maxTargets)
	}
	for _, node := range definitions {
		definition := node.GetColumnDef()
		if slices.Contains(call.Names, definition.Colname) {
			b.fail(nowhere, pgerrcode.DuplicateColumn, `column name "%s" specified more than once`, definition.Colname)
		}
		t := withOwnCollation(b.typeName(definition.TypeName))
		if t.NamesCatalogObject() || definition.CollClause != nil {
			b.unsupported(definition.Location, "a column definition with COLLATE or an object identifier type")
		}
		call.Names, columns = append(call.Names, definition.Colname), append(columns, tree.RelColumn{Name: definition.Colname, Type: t})
	}
	return columns
}

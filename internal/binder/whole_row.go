package binder

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// wholeRow binds a table's name as a value.
func (b *binder) wholeRow(it *item, location int32) *tree.Expr {
	if it.isScalar {
		return b.value(it.columns[0])
	}
	row := &tree.Expr{Kind: tree.Row, Type: value.Record, Names: []string{}}
	for _, target := range b.expandItem(nil, it, nil) {
		row.Args, row.Names = append(row.Args, target.Expr), append(row.Names, target.Name)
	}
	if r := it.relation; r != nil && r.Table != nil {
		// The value has the table's type, which knows nothing of the columns' aliases. Only selecting a field does.
		b.setFields(row, b.fieldsOf(row))
		for i := range row.Args {
			row.Names[i] = r.Table.Columns[i].Name
		}
	}
	if !it.nullable {
		return row
	}
	// Where an outer join found no row, the value is NULL, and not a row of NULLs.
	e := tree.NewIf(tree.NewIs(b.witness(it, location), "not null"), row, nil)
	b.setFields(e, b.fieldsOf(row))
	return e
}

// witness gives a column that is NULL just where an outer join found no row of an item.
func (b *binder) witness(it *item, location int32) *tree.Expr {
	if it.relation == nil {
		b.unsupported(location, "a whole row of a join that is on the nullable side of another")
	}
	r := it.relation
	if r.Table != nil {
		if i := slices.IndexFunc(r.Table.Columns, func(c tree.TableColumn) bool { return c.NotNull && c.Derived == nil }); i >= 0 {
			return r.Column(i)
		}
	}
	if b.ofModel {
		b.unsupported(location, "in a model, a whole row from the nullable side of an outer join, unless its table has a NOT NULL column,")
	}
	if l := b.relations[r.ID-1].level; !slices.Contains(l.marked, r) {
		l.marked, r.Columns = append(l.marked, r), append(slices.Clip(r.Columns), tree.RelColumn{Name: "*", Type: value.Bool})
	}
	return r.Column(len(r.Columns) - 1)
}

// mark makes r a subquery that supplies the column which witness added. That waits until no more names are resolved in r.
func (b *binder) mark(r *tree.Relation) {
	inner := *r
	inner.Columns = r.Columns[:len(r.Columns)-1]
	q := selectAll(b.register(&inner, nil))
	q.Targets = append(q.Targets, tree.Target{Expr: tree.True})
	*r = tree.Relation{Kind: tree.Subquery, ID: r.ID, Alias: r.Alias, Columns: r.Columns, Queries: []*tree.Query{q}, Lateral: r.Lateral}
}

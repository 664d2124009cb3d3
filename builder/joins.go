package builder

import (
	"cmp"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

const factID tree.RelID = 1

func joinOf(relation tree.RelID) int { return int(relation) - 2 }

// expressionsOf lists all that decides what a cube's segments hold.
func expressionsOf(cube *catalog.Cube) []*tree.Expr {
	exprs := slices.Concat(cube.Model.Where, partitionKeys(cube.Model))
	for _, join := range cube.Model.Joins {
		exprs = append(exprs, join.On...)
	}
	for _, measure := range cube.Measures {
		exprs = append(exprs, measure.Args...)
	}
	for _, attribute := range cube.Attributes {
		if !attribute.Snapshot {
			exprs = append(exprs, attribute.Expr)
		}
	}
	return exprs
}

func partitionKeys(model *catalog.Model) []*tree.Expr {
	if model.Partition == nil {
		return nil
	}
	return []*tree.Expr{model.Partition.Key, model.Partition.TimeKey}
}

func visitColumns(exprs []*tree.Expr, visit func(column *tree.Expr)) {
	for _, e := range exprs {
		e.Visit(func(part *tree.Expr) {
			if part.Kind == tree.Column {
				visit(part)
			}
		})
	}
}

// columnsOf lists the columns of a relation that the expressions use, ascending.
func columnsOf(relation tree.RelID, exprs []*tree.Expr) (columns []int) {
	visitColumns(exprs, func(column *tree.Expr) {
		if column.Rel == relation {
			columns = append(columns, column.Index)
		}
	})
	slices.Sort(columns)
	return slices.Compact(columns)
}

// joinsFor marks the joins that the expressions need, directly or to reach others.
func joinsFor(model *catalog.Model, exprs ...*tree.Expr) []bool {
	needed := make([]bool, len(model.Joins))
	mark := func(column *tree.Expr) {
		if column.Rel != factID {
			needed[joinOf(column.Rel)] = true
		}
	}
	visitColumns(exprs, mark)
	for i, join := range slices.Backward(model.Joins) {
		if needed[i] {
			visitColumns(join.On, mark)
		}
	}
	return needed
}

// fromClause joins the marked lookups to the fact table: as the model does or, to keep every fact row, all as left joins.
func fromClause(model *catalog.Model, joins []bool, keepAll bool) *tree.Relation {
	from := model.Fact
	for i, join := range model.Joins {
		if !joins[i] {
			continue
		}
		from = &tree.Relation{Kind: tree.InnerJoin, Left: from, Right: join.Relation, On: tree.NewAnd(join.On...)}
		if join.Left || keepAll {
			from.Kind = tree.LeftJoin
			from.On = cmp.Or(from.On, tree.True)
		}
	}
	return from
}

// factRows selects from every row of the fact table that passes a filter, with the joins that the expressions need.
func factRows(model *catalog.Model, where *tree.Expr, targets ...*tree.Expr) *tree.Query {
	q := tree.NewSelect(fromClause(model, joinsFor(model, append(slices.Clip(targets), where)...), true), targets...)
	q.Where = where
	return q
}

// equalityOf finds the conjunct of a join that a key stands for, and its two sides.
func equalityOf(join catalog.Join, key catalog.JoinKey) (equality, foreign, primary *tree.Expr) {
	for _, e := range join.On {
		if e.Kind != tree.Operator || e.Name != "=" {
			continue
		}
		for side := range 2 {
			if foreign, primary = e.Args[side], e.Args[1-side]; tree.Equal(uncast(foreign), key.Foreign) && tree.Equal(uncast(primary), key.Primary) {
				return e, foreign, primary
			}
		}
	}
	return nil, nil, nil
}

func uncast(e *tree.Expr) *tree.Expr {
	for e.Kind == tree.Cast {
		e = e.Args[0]
	}
	return e
}

// identifies reports whether lookup rows whose keys differ, by value.AppendKey, can never match the same row.
func identifies(schema *tree.Schema, join catalog.Join) bool {
	for _, key := range join.Keys {
		equality, foreign, primary := equalityOf(join, key)
		if equality == nil || !keepsApart(primary) || !schema.Equates(key.Primary.Type) ||
			!sameKeys(foreign.Type, primary.Type) && !widens(foreign.Type, primary.Type) && !widens(primary.Type, foreign.Type) ||
			primary.Type.IsText() && !schema.Equates(value.Type{OID: primary.Type.OID, Collation: equality.Collation}) {
			return false
		}
	}
	return len(join.Keys) > 0
}

// equatesKeys reports whether a join is nothing but the equality of its keys by value.AppendKey.
func equatesKeys(schema *tree.Schema, join catalog.Join) bool {
	return len(join.On) == len(join.Keys) && identifies(schema, join) && !slices.ContainsFunc(join.Keys, func(key catalog.JoinKey) bool {
		_, foreign, primary := equalityOf(join, key)
		return !keepsApart(foreign) || !sameKeys(key.Foreign.Type, key.Primary.Type) ||
			key.Primary.Type.IsText() && !sameKeys(key.Primary.Type, primary.Type)
	})
}

// keepsApart reports whether the casts around a column leave different values different.
func keepsApart(e *tree.Expr) bool {
	for ; e.Kind == tree.Cast; e = e.Args[0] {
		if e.Type.Mod != 0 || !widens(e.Args[0].Type, e.Type) {
			return false
		}
	}
	return true
}

func widens(from, to value.Type) bool {
	return from.IsInteger() && (to.Is(value.Numeric) || to.IsInteger() && to.Size() >= from.Size()) ||
		from.IsText() && to.Is(value.Text) || from.Is(value.Date) && to.Is(value.Timestamp) || from.Is(to)
}

// sameKeys reports whether equal values of two types have the same value.AppendKey.
func sameKeys(a, b value.Type) bool {
	plainText := func(t value.Type) bool { return t.Is(value.Text) || t.Is(value.Varchar) }
	return a.Is(b) || a.IsInteger() && b.IsInteger() || plainText(a) && plainText(b)
}

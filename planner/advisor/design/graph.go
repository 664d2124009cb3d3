package design

import (
	"slices"

	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/planner/advisor/star"
)

// foreignRel stands for every relation of a block that is not in the star.
const foreignRel tree.RelID = -100

// joinGraph is a block's FROM and WHERE, taken apart.
type joinGraph struct {
	tables     []*tree.Relation
	conditions []*tree.Expr
	left       map[tree.RelID][]*tree.Expr // the ON clause of each left-joined table
	names      normal.Renaming             // to the star's relations
	foreign    []*tree.Expr                // the columns of all other relations
}

func (g *joinGraph) add(r *tree.Relation) {
	switch {
	case r.Kind == tree.TableScan:
		g.tables = append(g.tables, r)
	case r.IsJoin():
		g.add(r.Left)
		g.add(r.Right)
		if r.Kind == tree.LeftJoin && r.Right.Kind == tree.TableScan {
			g.left[r.Right.ID] = tree.Conjuncts(r.On)
		} else {
			g.conditions = append(g.conditions, tree.Conjuncts(r.On)...)
		}
	}
}

func (g *joinGraph) translate(e *tree.Expr) *tree.Expr {
	return e.Replace(func(part *tree.Expr) *tree.Expr {
		switch id, known := g.names[part.Rel]; {
		case part.Kind == tree.Column && known:
			return tree.NewColumn(id, part.Index, part.Type)
		case part.Kind == tree.Column:
			return tree.NewColumn(foreignRel, tree.Intern(&g.foreign, part), part.Type)
		}
		return nil
	})
}

// isOwn reports whether e depends on the star's row alone.
func isOwn(e *tree.Expr) bool {
	return !e.Contains(func(part *tree.Expr) bool {
		return part.Query != nil || part.Kind == tree.Column && part.Rel == foreignRel || part.Volatility >= tree.Clock
	})
}

func ownColumns(exprs ...*tree.Expr) []*tree.Expr {
	return slices.DeleteFunc(star.ColumnsOf(exprs...), func(column *tree.Expr) bool { return column.Rel == foreignRel })
}

// keysBetween takes the equalities of a lookup's columns with its parent's out of the conditions that could join it.
func (g *joinGraph) keysBetween(parent, lookup *tree.Relation) (keys []star.Key, rest []*tree.Expr) {
	conditions, isLeft := g.left[lookup.ID]
	if !isLeft {
		conditions = g.conditions
	}
	for _, condition := range conditions {
		if key, ok := keyOf(condition, parent, lookup); ok && !slices.ContainsFunc(keys, func(k star.Key) bool { return k.Primary == key.Primary }) {
			keys = append(keys, key)
		} else {
			rest = append(rest, condition)
		}
	}
	slices.SortFunc(keys, func(a, b star.Key) int { return a.Primary - b.Primary })
	return keys, rest
}

func keyOf(condition *tree.Expr, parent, lookup *tree.Relation) (key star.Key, ok bool) {
	if condition.Kind != tree.Operator || condition.Name != "=" {
		return key, false
	}
	foreign, primary := normal.WithoutWidening(condition.Args[0]), normal.WithoutWidening(condition.Args[1])
	if foreign.Rel == lookup.ID {
		foreign, primary = primary, foreign
	}
	ok = foreign.Kind == tree.Column && primary.Kind == tree.Column && foreign.Rel == parent.ID && primary.Rel == lookup.ID
	return star.Key{Foreign: foreign, Primary: primary.Index}, ok
}

package realization

import (
	"slices"

	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
)

// group is a FROM and WHERE clause in the form that does not depend on how it was written: the product of the inner
// items, then each outer join in order, then the conjuncts.
type group struct {
	inner []*tree.Relation
	outer []outerJoin
	where []*tree.Expr
}

type outerJoin struct {
	relation *tree.Relation
	on       []*tree.Expr
}

func groupOfBlock(block *tree.Query) (group, *Reason) {
	if slices.ContainsFunc(block.From.Leaves(), func(r *tree.Relation) bool { return r.Lateral }) {
		return group{}, &Reason{Cause: Unsupported, Message: "the aggregate has a LATERAL join"}
	}
	own := []*tree.Expr{block.Where}
	for _, target := range block.Targets {
		own = append(own, target.Expr)
	}
	g := groupOf(block.From, block.Where)
	for _, join := range g.outer {
		own = append(own, join.on...)
	}
	for _, e := range append(own, g.where...) {
		if e.MaxVolatility() >= tree.Volatile {
			return group{}, &Reason{Cause: Unsupported, Message: "the aggregate calls a volatile function for each row"}
		}
	}
	if slices.ContainsFunc(block.GroupBy, func(e *tree.Expr) bool { return e.Contains(returnsSet) }) {
		return group{}, &Reason{Cause: Unsupported, Message: "the aggregate groups by a function that returns a set"}
	}
	return g, nil
}

func returnsSet(e *tree.Expr) bool { return e.ReturnsSet }

func groupOf(from *tree.Relation, where *tree.Expr) group {
	g := group{where: tree.Conjuncts(where)}
	g.add(from)
	// An outer join is an inner one if the filter drops every row that it would add.
	for i := len(g.outer) - 1; i >= 0; i-- {
		if join := g.outer[i]; slices.ContainsFunc(g.where, normal.NulledBy(join.relation.Leaves()...).Fails) {
			later := slices.Clone(g.outer[i+1:])
			g.outer = g.outer[:i]
			g.where = append(g.where, join.on...)
			g.add(join.relation)
			g.outer = append(g.outer, later...)
			i = len(g.outer)
		}
	}
	return g
}

func (g *group) add(r *tree.Relation) {
	switch r.Kind {
	case tree.InnerJoin:
		g.add(r.Left)
		g.add(r.Right)
		g.where = append(g.where, tree.Conjuncts(r.On)...)
	case tree.LeftJoin:
		g.add(r.Left)
		g.outer = append(g.outer, outerJoin{r.Right, tree.Conjuncts(r.On)})
	default:
		g.inner = append(g.inner, r)
	}
}

func (g group) clone() group {
	return group{slices.Clone(g.inner), slices.Clone(g.outer), slices.Clone(g.where)}
}

// vacancy is the outer join that the model's tables were taken out of.
func (g group) vacancy() *outerJoin {
	return &g.outer[slices.IndexFunc(g.outer, func(join outerJoin) bool { return join.relation == nil })]
}

// from is the group's FROM clause, without the conjuncts.
func (g group) from() *tree.Relation {
	from := g.inner[0]
	for _, r := range g.inner[1:] {
		from = &tree.Relation{Kind: tree.InnerJoin, Left: from, Right: r}
	}
	for _, join := range g.outer {
		on := tree.NewAnd(join.on...)
		if on == nil {
			on = tree.True
		}
		from = &tree.Relation{Kind: tree.LeftJoin, Left: from, Right: join.relation, On: on}
	}
	return from
}

// scans reports whether r is all of table.
func scans(r *tree.Relation, table *tree.Table) bool {
	return r.IsWholeTable() && r.Table.Is(table)
}

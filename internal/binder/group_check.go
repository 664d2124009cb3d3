package binder

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/tree"
)

// groupCheck verifies that what a query computes after grouping has one value for each group.
type groupCheck struct {
	*binder
	q          *tree.Query
	own        map[*tree.Expr]bool // the query's own aggregates
	subqueries int                 // how many the walk is inside
	walker     tree.Mapper
}

func (b *binder) checkGrouping(q *tree.Query, aggregates []ownedAggregate) {
	g := &groupCheck{binder: b, q: q, own: make(map[*tree.Expr]bool, len(aggregates))}
	for _, aggregate := range aggregates {
		g.own[aggregate.expr] = aggregate.level == b.level
	}
	g.walker = tree.Mapper{
		Expr:     g.check,
		Relation: func(r *tree.Relation) *tree.Relation { return r.Map(g.walker) },
		Query: func(inner *tree.Query) *tree.Query {
			g.subqueries++
			defer func() { g.subqueries-- }()
			return inner.Map(g.walker)
		},
	}
	for _, target := range q.Targets {
		g.check(target.Expr)
	}
	for _, key := range q.OrderBy {
		g.check(key.Expr)
	}
	for _, e := range q.DistinctOn {
		g.check(e)
	}
	if q.Having != nil {
		g.check(q.Having)
	}
}

func (g *groupCheck) check(e *tree.Expr) *tree.Expr {
	switch {
	case e.Kind < tree.Column:
	case e.Kind == tree.Grouping && g.own[e]:
		for _, arg := range e.Args {
			if tree.IndexOf(g.q.GroupBy, arg) < 0 {
				g.fail(g.at(arg), pgerrcode.GroupingError, "arguments to GROUPING must be grouping expressions of the associated query level")
			}
		}
	case e.Kind == tree.Aggregate && g.own[e]:
		if e.WithinGroup {
			for _, direct := range e.Args {
				g.check(direct)
			}
		}
	case (g.subqueries == 0 || e.Kind == tree.Column) && tree.IndexOf(g.q.GroupBy, e) >= 0:
	case e.Kind != tree.Column:
		e.Map(g.walker)
	case g.originOf(e).level == g.level && !g.followsFromKey(e):
		g.ungrouped(e)
	}
	return e
}

// followsFromKey reports whether every grouping set has the primary key of column's table. If so, column joins the
// keys, which changes no group and spares engines the same reasoning.
func (g *groupCheck) followsFromKey(column *tree.Expr) bool {
	r := g.originOf(column).relation
	if r.Table == nil {
		return false
	}
	primary := slices.IndexFunc(r.Table.Keys, func(key tree.Key) bool { return key.Primary })
	if primary < 0 {
		return false
	}
	for _, index := range r.Table.Keys[primary].Columns {
		key := tree.IndexOf(g.q.GroupBy, r.Column(index))
		if key < 0 || slices.ContainsFunc(g.q.GroupingSets, func(set []int) bool { return !slices.Contains(set, key) }) {
			return false
		}
	}
	if info := column.Type.Info(); info != nil && info.Sortable || column.Type.Enum {
		added := tree.Intern(&g.q.GroupBy, column)
		for i, set := range g.q.GroupingSets {
			g.q.GroupingSets[i] = append(slices.Clip(set), added)
		}
	}
	return true
}

func (g *groupCheck) ungrouped(e *tree.Expr) {
	r := g.originOf(e).relation
	name := r.Columns[e.Index].Name
	for _, it := range g.level.items {
		for _, c := range it.columns {
			if c.relation == r && c.index == e.Index && it.name == r.Alias {
				name = c.name
			}
		}
	}
	if g.subqueries > 0 {
		g.fail(g.at(e), pgerrcode.GroupingError, `subquery uses ungrouped column "%s.%s" from outer query`, r.Alias, name)
	}
	g.fail(g.at(e), pgerrcode.GroupingError, `column "%s.%s" must appear in the GROUP BY clause or be used in an aggregate function`, r.Alias, name)
}

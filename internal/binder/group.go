package binder

import (
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/tree"
)

func (b *binder) groupBy(q *tree.Query, s *pg.SelectStmt) {
	if s.GroupClause == nil {
		return
	}
	sets := b.setProduct(q, s.GroupClause)
	if s.GroupDistinct {
		seen := map[string]bool{}
		sets = slices.DeleteFunc(sets, func(set []int) bool {
			key := fmt.Sprint(slices.Sorted(slices.Values(set)))
			repeated := seen[key]
			seen[key] = true
			return repeated
		})
	}
	// GROUP BY () stays a grouping set, since an engine must be told to group even if no aggregate is left.
	if len(sets) > 1 || len(sets[0]) == 0 {
		q.GroupingSets = sets
	}
}

// setProduct combines the grouping sets of a list of elements in every way.
func (b *binder) setProduct(q *tree.Query, nodes []*pg.Node) [][]int {
	product := [][]int{{}}
	for _, node := range nodes {
		product = b.crossSets(product, b.groupingSets(q, node))
	}
	return product
}

func (b *binder) crossSets(left, right [][]int) (product [][]int) {
	b.limitSets(len(left) * len(right))
	for _, first := range left {
		for _, second := range right {
			b.grow((len(first) + len(second)) / 8)
			set := slices.Clone(first)
			for _, key := range second {
				if !slices.Contains(first, key) {
					set = append(set, key)
				}
			}
			product = append(product, set)
		}
	}
	return product
}

func (b *binder) limitSets(count int) {
	if count > maxGroupingSets {
		b.fail(nowhere, pgerrcode.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets)
	}
}

// groupingSets writes out one element of GROUP BY.
func (b *binder) groupingSets(q *tree.Query, node *pg.Node) [][]int {
	if row := node.GetRowExpr(); row.GetRowFormat() == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		return b.setProduct(q, row.Args)
	}
	n := node.GetGroupingSet()
	if n == nil {
		e := b.key(q, node, inGroupBy)
		b.requireEquality(e)
		b.limitKeys(len(q.GroupBy))
		return [][]int{{tree.Intern(&q.GroupBy, e)}}
	}
	sets := [][]int{{}}
	switch n.Kind {
	case pg.GroupingSetKind_GROUPING_SET_SETS:
		sets = nil
		for _, element := range n.Content {
			sets = append(sets, b.groupingSets(q, element)...)
			b.limitSets(len(sets))
		}
	case pg.GroupingSetKind_GROUPING_SET_ROLLUP:
		for _, element := range n.Content {
			sets = append(b.crossSets(sets[:1], b.groupingSets(q, element)), sets...)
			b.limitSets(len(sets))
		}
	case pg.GroupingSetKind_GROUPING_SET_CUBE:
		if len(n.Content) > maxCubeElements {
			b.fail(n.Location, pgerrcode.TooManyColumns, "CUBE is limited to %d elements", maxCubeElements)
		}
		for _, element := range n.Content {
			sets = b.crossSets(sets, append(b.groupingSets(q, element), nil))
		}
	}
	return sets
}

// checkGroupable fails if a target that GROUP BY refers to is computed after grouping.
func (b *binder) checkGroupable(e *tree.Expr) {
	e.Visit(func(part *tree.Expr) {
		if part.Kind != tree.Aggregate && part.Kind != tree.Grouping {
			return
		}
		if slices.Contains(b.aggregates, ownedAggregate{part, b.level}) {
			b.fail(b.at(part), pgerrcode.GroupingError, "%s are not allowed in GROUP BY", aggregateNoun(part))
		}
	})
	if window := windowIn(e); window != nil {
		b.fail(b.at(window), pgerrcode.WindowingError, "window functions are not allowed in GROUP BY")
	}
}

// windowIn finds a window function of e's own query, or gives nil.
func windowIn(e *tree.Expr) *tree.Expr {
	if e.Kind == tree.Windowed {
		return e
	}
	for _, arg := range e.Args {
		if window := windowIn(arg); window != nil {
			return window
		}
	}
	return nil
}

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

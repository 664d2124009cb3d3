package binder

import (
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/tree"
)

// grouper binds one GROUP BY clause.
type grouper struct {
	*binder
	q       *tree.Query
	hasSets bool
	named   []*tree.Target // those that keys have stood for, if it has sets
}

func (b *binder) groupBy(q *tree.Query, s *pg.SelectStmt) {
	if s.GroupClause == nil {
		return
	}
	g := &grouper{binder: b, q: q, hasSets: slices.ContainsFunc(s.GroupClause, func(n *pg.Node) bool { return n.GetGroupingSet() != nil })}
	sets := g.setProduct(s.GroupClause)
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
func (g *grouper) setProduct(nodes []*pg.Node) [][]int {
	product := [][]int{{}}
	for _, node := range nodes {
		product = g.crossSets(product, g.groupingSets(node))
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
func (g *grouper) groupingSets(node *pg.Node) [][]int {
	if row := node.GetRowExpr(); row.GetRowFormat() == pg.CoercionForm_COERCE_IMPLICIT_CAST {
		return g.setProduct(row.Args)
	}
	n := node.GetGroupingSet()
	if n == nil {
		return [][]int{{g.keyIndex(node)}}
	}
	sets := [][]int{{}}
	switch n.Kind {
	case pg.GroupingSetKind_GROUPING_SET_SETS:
		sets = nil
		for _, element := range n.Content {
			sets = append(sets, g.groupingSets(element)...)
			g.limitSets(len(sets))
		}
	case pg.GroupingSetKind_GROUPING_SET_ROLLUP:
		for _, element := range n.Content {
			sets = append(g.crossSets(sets[:1], g.groupingSets(element)), sets...)
			g.limitSets(len(sets))
		}
	case pg.GroupingSetKind_GROUPING_SET_CUBE:
		if len(n.Content) > maxCubeElements {
			g.fail(n.Location, pgerrcode.TooManyColumns, "CUBE is limited to %d elements", maxCubeElements)
		}
		for _, element := range n.Content {
			sets = g.crossSets(sets, append(g.groupingSets(element), nil))
		}
	}
	return sets
}

func (g *grouper) keyIndex(node *pg.Node) int {
	e := g.key(g.q, node, inGroupBy)
	g.requireEquality(e)
	g.limitKeys(len(g.q.GroupBy))
	if !g.hasSets {
		return tree.Intern(&g.q.GroupBy, e)
	}
	if i := g.q.TargetOf(e); i >= 0 && !slices.Contains(g.named, &g.q.Targets[i]) {
		e = g.tellApart(&g.q.Targets[i])
	}
	return tree.Intern(&g.q.GroupBy, e)
}

// tellApart respells a target that is the same as another key's. They are two keys, of which a set may have only one.
func (g *grouper) tellApart(target *tree.Target) *tree.Expr {
	written := target.Expr
	for slices.ContainsFunc(g.named, func(other *tree.Target) bool { return tree.Equal(other.Expr, target.Expr) }) {
		target.Expr = &tree.Expr{Kind: tree.Choice, Name: "coalesce", Type: written.Type, Args: []*tree.Expr{g.reuse(target.Expr)}}
	}
	for i, key := range g.q.OrderBy {
		if key.Expr == written {
			g.q.OrderBy[i].Expr = target.Expr
		}
	}
	g.named = append(g.named, target)
	return target.Expr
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

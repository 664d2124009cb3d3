package duck

import (
	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
)

// DuckDB plans by recursion, on a stack that it does not always check, in a time that can grow with the cube of the depth,
// and is seldom interrupted meanwhile. Its own limit sees neither a chain of CTEs nor what inlining makes of subqueries.
const (
	maxDepth = 250
	// termsPerLevel is how many terms of an AND, OR or CASE count as one level.
	termsPerLevel = 20
)

var errTooDeep = sqlerr.New(pgerrcode.StatementTooComplex, "statement is nested too deeply for the embedded engine").
	WithDetail("Expressions, joins, subqueries and CTEs may together be %d deep.", maxDepth)

// depths measures a query as it would be with each subquery and CTE written out where it is used.
type depths struct {
	queries map[*tree.Query]int
	ctes    map[tree.RelID]int
}

func checkDepth(q *tree.Query) error {
	if (depths{map[*tree.Query]int{}, map[tree.RelID]int{}}).query(q) > maxDepth {
		return errTooDeep
	}
	return nil
}

// parts is a Mapper that keeps the greatest depth among expressions, and among the other parts.
func (d depths) parts(exprs, rest *int) tree.Mapper {
	return tree.Mapper{
		Expr:     func(e *tree.Expr) *tree.Expr { *exprs = max(*exprs, d.expr(e)); return e },
		Relation: func(r *tree.Relation) *tree.Relation { *rest = max(*rest, d.relation(r)); return r },
		Query:    func(q *tree.Query) *tree.Query { *rest = max(*rest, d.query(q)); return q },
	}
}

func (d depths) query(q *tree.Query) int {
	if d.queries[q] == 0 {
		for _, cte := range q.With {
			d.ctes[cte.ID] = d.query(cte.Query)
		}
		var exprs, rest int
		q.Map(d.parts(&exprs, &rest))
		d.queries[q] = 1 + len(q.With) + exprs + rest
	}
	return d.queries[q]
}

func (d depths) relation(r *tree.Relation) (depth int) {
	if r.Kind == tree.CTERef {
		return d.ctes[r.CTE]
	}
	if r.Map(d.parts(&depth, &depth)); r.IsJoin() {
		depth++ // the order of joins costs the most to plan
	} else if r.Kind == tree.Except {
		depth += len(r.Queries)
	}
	return 1 + depth
}

func (d depths) expr(e *tree.Expr) (depth int) {
	if len(e.Args) == 0 && e.Query == nil && e.Kind != tree.Aggregate && e.Kind != tree.Windowed {
		return 0
	}
	switch e.Map(d.parts(&depth, &depth)); e.Kind {
	case tree.And, tree.Or:
		depth += len(e.Args) / termsPerLevel
	case tree.Case:
		depth += len(e.Args) / 2 / termsPerLevel
	}
	return 1 + depth
}

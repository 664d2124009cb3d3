package pushdown

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
)

// FindFilters gives each filtered scan in q a copy of its table, and with that the conditions on its own columns that its
// rows must meet to count.
func FindFilters(q *tree.Query) (*tree.Query, map[*tree.Table][]*tree.Expr) {
	filters := map[*tree.Table][]*tree.Expr{}
	var mark func(r *tree.Relation, conditions []*tree.Expr) *tree.Relation
	mark = func(r *tree.Relation, conditions []*tree.Expr) *tree.Relation {
		if r == nil {
			return nil
		}
		out := *r
		switch on := tree.Conjuncts(r.On); r.Kind {
		case tree.InnerJoin:
			conditions = slices.Concat(conditions, on)
			out.Left, out.Right = mark(r.Left, conditions), mark(r.Right, conditions)
		case tree.LeftJoin:
			out.Left, out.Right = mark(r.Left, conditions), mark(r.Right, on)
		case tree.TableScan:
			out.Table = new(*r.Table)
			filters[out.Table] = slices.DeleteFunc(slices.Clone(conditions), func(condition *tree.Expr) bool {
				return condition.Contains(func(e *tree.Expr) bool { return e.Kind == tree.Column && e.Rel != r.ID })
			})
		default:
			return r
		}
		return &out
	}
	return tree.BottomUp(tree.Mapper{Query: func(q *tree.Query) *tree.Query {
		out := *q
		out.From = mark(q.From, tree.Conjuncts(q.Where))
		return &out
	}}).Query(q), filters
}

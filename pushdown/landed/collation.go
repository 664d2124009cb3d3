package landed

import (
	"slices"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// checkOrder refuses a query that would order the source's text here, where only the order of bytes is known.
func (s *snapshot) checkOrder(q *tree.Query) error {
	project := s.version.Projects[s.source.project]
	if project == nil || project.Schema.Orders(value.Text) ||
		!slices.ContainsFunc(q.Relations(), func(r *tree.Relation) bool { return r.Kind == tree.TableScan && !s.source.holds(r.Table) }) ||
		!ordersDefaultText(q) {
		return nil
	}
	return sqlerr.Unsupported("a query that reads a stream's events cannot order text in the source's collation").
		WithHint(`Add COLLATE "C", or a cube that answers it.`)
}

var ordering = []string{"<", "<=", ">", ">=", "min", "max", "greatest", "least"}

func ordersDefaultText(q *tree.Query) (found bool) {
	isDefault := func(e *tree.Expr) bool {
		return e.Type.IsText() && e.Type.Collation == "" || e.Kind == tree.Row && slices.ContainsFunc(e.Args, func(field *tree.Expr) bool { return field.Type.IsText() })
	}
	sorts := func(keys []tree.SortKey) bool {
		return slices.ContainsFunc(keys, func(key tree.SortKey) bool { return isDefault(key.Expr) })
	}
	tree.BottomUp(tree.Mapper{
		Query: func(q *tree.Query) *tree.Query {
			found = found || sorts(q.OrderBy)
			return q
		},
		Expr: func(e *tree.Expr) *tree.Expr {
			found = found || sorts(e.Order) || e.Over != nil && sorts(e.Over.Order) ||
				slices.Contains(ordering, e.Name) && e.Collation == "" && slices.ContainsFunc(e.Args, isDefault)
			return e
		},
	}).Query(q)
	return found
}

package normal

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
)

// Nulled says which columns are taken to be NULL.
type Nulled func(column *tree.Expr) bool

// NulledBy takes the columns of some relations to be NULL, as an outer join makes them.
func NulledBy(relations ...*tree.Relation) Nulled {
	return func(column *tree.Expr) bool {
		return slices.ContainsFunc(relations, func(r *tree.Relation) bool { return r.ID == column.Rel })
	}
}

// Null reports whether e is then sure to be NULL.
func (n Nulled) Null(e *tree.Expr) bool {
	switch e.Kind {
	case tree.Const:
		return e.Value.IsNull()
	case tree.Column:
		return n(e)
	case tree.Call, tree.Operator, tree.Cast:
		return e.Strict && slices.ContainsFunc(e.Args, n.Null)
	case tree.Collate, tree.Not:
		return n.Null(e.Args[0])
	case tree.Case:
		for i := 1; i < len(e.Args); i += 2 {
			if !n.Null(e.Args[i]) && !n.Fails(e.Args[i-1]) {
				return false
			}
		}
		return n.Null(e.Args[len(e.Args)-1])
	}
	return false
}

// Fails reports whether condition is then sure not to be true.
func (n Nulled) Fails(condition *tree.Expr) bool {
	switch condition.Kind {
	case tree.And:
		return slices.ContainsFunc(condition.Args, n.Fails)
	case tree.Or:
		return !slices.ContainsFunc(condition.Args, func(term *tree.Expr) bool { return !n.Fails(term) })
	case tree.Is:
		return (condition.Name == "not null" || condition.Name == "true" || condition.Name == "false") && n.Null(condition.Args[0])
	case tree.Any:
		_, comparison := mirrored[condition.Name]
		return comparison && n.Null(condition.Args[0])
	}
	return n.Null(condition)
}

package normal

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
)

// Renaming says which relation of a definition each relation of a query stands for. A nil Renaming compares two
// expressions of one tree.
type Renaming map[tree.RelID]tree.RelID

// Same reports whether a query's expression is a definition's, but for the order of commutative arguments.
func (r Renaming) Same(query, definition *tree.Expr) bool {
	if query.Kind != definition.Kind || len(query.Args) != len(definition.Args) {
		return false
	}
	switch query.Kind {
	case tree.Const:
		return tree.Equal(query, definition)
	case tree.Column:
		if r == nil {
			return tree.Equal(query, definition)
		}
		return query.Index == definition.Index && r[query.Rel] == definition.Rel
	case tree.And, tree.Or:
		return r.SameSet(query.Args, definition.Args)
	}
	if r.sameInOrder(query, definition) {
		return true
	}
	turned := Turn(query)
	return turned != nil && r.sameInOrder(turned, definition)
}

func (r Renaming) sameInOrder(query, definition *tree.Expr) bool {
	return query.Query == nil && query.Filter == nil && query.Order == nil && query.Over == nil &&
		tree.SameNode(query, definition) && slices.EqualFunc(query.Args, definition.Args, r.Same)
}

// SameSet reports whether each of either list is the same as one of the other.
func (r Renaming) SameSet(query, definition []*tree.Expr) bool {
	matched := make([]bool, len(definition))
	for _, q := range query {
		found := false
		for i, d := range definition {
			if r.Same(q, d) {
				matched[i], found = true, true
			}
		}
		if !found {
			return false
		}
	}
	return !slices.Contains(matched, false)
}

// Find gives the position in a query's list of what is the same as a definition's expression, or -1.
func (r Renaming) Find(query []*tree.Expr, definition *tree.Expr) int {
	return slices.IndexFunc(query, func(q *tree.Expr) bool { return r.Same(q, definition) })
}

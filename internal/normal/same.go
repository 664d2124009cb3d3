package normal

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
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
	if associative(query) && tree.SameNode(query, definition) {
		return r.sameOperands(Operands(query), Operands(definition))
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

// associative reports whether e gives the same however a chain of it is bracketed, as numerics neither round nor overflow.
func associative(e *tree.Expr) bool {
	return e.Kind == tree.Operator && len(e.Args) == 2 && (e.Name == "+" || e.Name == "*") && e.Type.Is(value.Numeric) &&
		e.Args[0].Type.Is(value.Numeric) && e.Args[1].Type.Is(value.Numeric)
}

// Operands lists the arguments of an operator; if it is associative, those of the whole chain.
func Operands(e *tree.Expr) []*tree.Expr {
	if !associative(e) {
		return e.Args
	}
	return appendOperands(nil, e, e.Name)
}

func appendOperands(operands []*tree.Expr, e *tree.Expr, operator string) []*tree.Expr {
	if !associative(e) || e.Name != operator {
		return append(operands, e)
	}
	return appendOperands(appendOperands(operands, e.Args[0], operator), e.Args[1], operator)
}

func (r Renaming) sameOperands(query, definition []*tree.Expr) bool {
	if len(query) != len(definition) {
		return false
	}
	for _, d := range definition {
		i := slices.IndexFunc(query, func(q *tree.Expr) bool { return r.Same(q, d) })
		if i < 0 {
			return false
		}
		query = slices.Delete(query, i, i+1)
	}
	return true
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

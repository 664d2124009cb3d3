package tree

import (
	"slices"

	"github.com/cubist-db/cubist/internal/value"
)

// Equal reports whether a and b, which may be nil, are the same expression. Constants must be spelled alike (1.0 is not
// 1.00), and subqueries are equal only to themselves.
func Equal(a, b *Expr) bool {
	if a == b {
		return true
	}
	return a != nil && b != nil && SameNode(a, b) && a.Query == b.Query && slices.EqualFunc(a.Args, b.Args, Equal) &&
		Equal(a.Filter, b.Filter) && equalOrder(a.Order, b.Order) && equalWindow(a.Over, b.Over)
}

// SameNode reports whether a and b are equal but for their parts.
func SameNode(a, b *Expr) bool {
	if a.Kind != b.Kind {
		return false
	}
	switch a.Kind {
	case Const:
		return a.Type.Is(b.Type) && value.Identical(a.Value, b.Value)
	case Param, Column:
		return a.Rel == b.Rel && a.Index == b.Index
	case Cast, Collate:
		if a.Type.Mod != b.Type.Mod || a.Type.Collation != b.Type.Collation {
			return false
		}
	}
	return a.Name == b.Name && a.Type.Is(b.Type) && a.Index == b.Index && a.Collation == b.Collation &&
		a.Distinct == b.Distinct && a.WithinGroup == b.WithinGroup && a.Variadic == b.Variadic && slices.Equal(a.Names, b.Names)
}

// IndexOf finds e in list by Equal, or gives -1.
func IndexOf(list []*Expr, e *Expr) int {
	return slices.IndexFunc(list, func(other *Expr) bool { return Equal(other, e) })
}

// Intern gives e's position in list, which it adds e to if need be.
func Intern(list *[]*Expr, e *Expr) int {
	if i := IndexOf(*list, e); i >= 0 {
		return i
	}
	*list = append(*list, e)
	return len(*list) - 1
}

func equalOrder(a, b []SortKey) bool {
	return slices.EqualFunc(a, b, func(a, b SortKey) bool {
		return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst && Equal(a.Expr, b.Expr)
	})
}

func equalWindow(a, b *Window) bool {
	if a == nil || b == nil {
		return a == b
	}
	return slices.EqualFunc(a.PartitionBy, b.PartitionBy, Equal) && equalOrder(a.Order, b.Order) &&
		a.Frame == b.Frame && a.Exclude == b.Exclude && a.Start.Kind == b.Start.Kind && a.End.Kind == b.End.Kind &&
		Equal(a.Start.Offset, b.Start.Offset) && Equal(a.End.Offset, b.End.Offset)
}

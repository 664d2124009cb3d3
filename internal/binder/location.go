package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/cubist-db/cubist/internal/tree"
)

// nowhere is the location of an error that has no position.
const nowhere = -1

// site records what an expression was bound from. Locations are only worked out for an error.
type site struct {
	expr *tree.Expr
	node *pg.Node
	like *tree.Expr // instead of node: the constant that this one was converted from
}

// at is where e begins in the text.
func (b *binder) at(e *tree.Expr) int32 {
	for _, s := range b.sites {
		switch {
		case s.expr != e:
		case s.like != nil:
			return b.at(s.like)
		default:
			return startOf(s.node)
		}
	}
	if len(e.Args) > 0 {
		return b.at(e.Args[0])
	}
	return nowhere
}

const locationField = "location"

// startOf is the leftmost location within node.
func startOf(node *pg.Node) int32 {
	start := int32(nowhere)
	var visit func(m protoreflect.Message)
	visit = func(m protoreflect.Message) {
		m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
			switch {
			case field.Name() == locationField:
				if location := int32(v.Int()); location >= 0 && (start < 0 || location < start) {
					start = location
				}
			case field.Message() == nil:
			case !field.IsList():
				visit(v.Message())
			case v.List().Len() > 0:
				visit(v.List().Get(0).Message())
			}
			return true
		})
	}
	visit(node.ProtoReflect())
	return start
}

// sameSyntax reports whether two parse trees differ only in their locations.
func sameSyntax(a, b protoreflect.Message) bool {
	same, fields := true, 0
	a.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		fields++
		switch other := b.Get(field); {
		case field.Name() == locationField:
		case !b.Has(field):
			same = false
		case field.Message() == nil:
			same = v.Equal(other)
		case !field.IsList():
			same = sameSyntax(v.Message(), other.Message())
		default:
			same = v.List().Len() == other.List().Len()
			for i := 0; same && i < v.List().Len(); i++ {
				same = sameSyntax(v.List().Get(i).Message(), other.List().Get(i).Message())
			}
		}
		return same
	})
	b.Range(func(protoreflect.FieldDescriptor, protoreflect.Value) bool { fields--; return true })
	return same && fields == 0
}

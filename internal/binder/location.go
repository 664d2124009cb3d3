package binder

import (
	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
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

// withoutLocations spells a parse tree alike wherever in the text it stands.
func withoutLocations(node proto.Message) string {
	var clearAll func(m protoreflect.Message)
	clearAll = func(m protoreflect.Message) {
		m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
			switch {
			case field.Name() == locationField:
				m.Clear(field)
			case field.Message() == nil:
			case !field.IsList():
				clearAll(v.Message())
			default:
				for i := range v.List().Len() {
					clearAll(v.List().Get(i).Message())
				}
			}
			return true
		})
	}
	node = proto.Clone(node)
	clearAll(node.ProtoReflect())
	data, _ := proto.MarshalOptions{Deterministic: true}.Marshal(node) // it was decoded from such bytes
	return string(data)
}

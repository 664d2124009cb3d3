package binder

import (
	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

const anyOID = 2276

// shape is how a polymorphic type relates to the element type of its family.
type shape uint8

const (
	concreteShape shape = iota
	elementShape
	nonArrayShape
	enumShape
	arrayShape
	rangeShape
	multirangeShape
)

// shapeOf describes anyelement and its kin. Those that are compatible need only have a common type.
func shapeOf(oid uint32) (s shape, compatible bool) {
	switch oid {
	case 2283, 5077:
		s = elementShape
	case 2776, 5079:
		s = nonArrayShape
	case 3500:
		s = enumShape
	case 2277, 5078:
		s = arrayShape
	case 3831, 5080:
		s = rangeShape
	case 4537, 4538:
		s = multirangeShape
	}
	return s, oid >= 4538
}

// family is what a call's arguments say of one family of polymorphic types. A zero type is not yet known.
type family struct{ element, array, rangeType value.Type }

// polymorphism holds the anyelement family and then the anycompatible one.
type polymorphism [2]family

func (p *polymorphism) family(compatible bool) *family {
	if compatible {
		return &p[1]
	}
	return &p[0]
}

func agree(known *value.Type, t value.Type) bool {
	if known.OID == 0 {
		*known = bare(t)
	}
	return known.Is(t)
}

// elementOf unwraps an argument of the given shape, and notes the wrapper.
func (f *family) elementOf(t value.Type, s shape, compatible bool) (value.Type, bool) {
	switch s {
	case arrayShape:
		element, ok := t.Element()
		return element, ok && (compatible || agree(&f.array, t))
	case multirangeShape:
		if t.Info() == nil || t.Info().Kind != 'm' {
			return t, false
		}
		return f.elementOf(value.Type{OID: t.Info().Subtype}, rangeShape, compatible)
	case rangeShape:
		if t.Info() == nil || t.Info().Kind != 'r' {
			return t, false
		}
		return value.Type{OID: t.Info().Subtype}, agree(&f.rangeType, t)
	}
	return t, true
}

// inferPolymorphism works out the polymorphic types among declared, if args are consistent with them.
func inferPolymorphism(args []value.Type, declared []uint32) (p polymorphism, ok bool) {
	for i, oid := range declared {
		s, compatible := shapeOf(oid)
		if s == concreteShape || args[i].Is(value.Unknown) {
			continue
		}
		f := p.family(compatible)
		element, ok := f.elementOf(args[i], s, compatible)
		if ok && !agree(&f.element, element) {
			if f.element, ok = widen(f.element, bare(element)); !compatible {
				ok = false
			}
		}
		if !ok {
			return p, false
		}
	}
	for i, oid := range declared {
		s, compatible := shapeOf(oid)
		element := p.family(compatible).element
		_, isArray := element.Element()
		if s == nonArrayShape && isArray || s == enumShape && !element.Enum {
			return p, false
		}
		if s != concreteShape && compatible && element.OID != 0 {
			own, _ := new(family).elementOf(args[i], s, compatible)
			if !args[i].Is(value.Unknown) && !canCoerce(own, element, builtin.Implicit) {
				return p, false
			}
			if to, known := p.concrete(oid); known && !canCoerce(args[i], to, builtin.Implicit) {
				return p, false
			}
		}
	}
	return p, true
}

// concrete is the type that a declared one stands for, if the arguments settle that.
func (p *polymorphism) concrete(oid uint32) (value.Type, bool) {
	s, compatible := shapeOf(oid)
	f := *p.family(compatible)
	if compatible && f.element.OID == 0 {
		f.element = value.Text
	}
	switch s {
	case concreteShape:
		return value.Type{OID: oid}, true
	case arrayShape:
		if f.array.OID != 0 {
			return f.array, true
		}
		return f.element.Array()
	case rangeShape:
		return f.rangeType, f.rangeType.OID != 0
	case multirangeShape:
		for _, info := range value.BuiltinTypes {
			if info.Kind == 'm' && info.Subtype == f.rangeType.OID {
				return value.Type{OID: info.OID}, true
			}
		}
		return value.Type{}, false
	}
	return f.element, f.element.OID != 0
}

func typesOf(exprs []*tree.Expr) []value.Type {
	types := make([]value.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type
	}
	return types
}

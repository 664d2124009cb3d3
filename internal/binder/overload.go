package binder

import (
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// candidate is a routine with the types that it declares for a call's arguments, in the call's order.
type candidate struct {
	*builtin.Routine
	declared []uint32
}

// chooseOverload narrows candidates as the chapter on type conversion of PostgreSQL's manual describes. The call is
// ambiguous if several remain.
func chooseOverload(args []value.Type, candidates []candidate) []candidate {
	for i, c := range candidates {
		if slices.EqualFunc(args, c.declared, func(t value.Type, oid uint32) bool { return t.OID == oid }) {
			return candidates[i : i+1]
		}
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return !accepts(c.declared, args) })
	candidates = keepBest(candidates, args, value.Type.Is)
	candidates = keepBest(candidates, args, func(arg, declared value.Type) bool {
		return arg.Is(declared) || isPreferred(declared) && categoryOf(declared) == categoryOf(arg)
	})
	if len(candidates) > 1 {
		candidates = preferForUnknowns(args, candidates)
	}
	if len(candidates) > 1 {
		candidates = assumeOneType(args, candidates)
	}
	return candidates
}

// accepts reports whether args convert to the declared types unasked.
func accepts(declared []uint32, args []value.Type) bool {
	polymorphic := false
	for i, oid := range declared {
		if s, _ := shapeOf(oid); s != concreteShape {
			polymorphic = true
		} else if oid != anyOID && !canCoerce(args[i], value.Type{OID: oid}, builtin.Implicit) {
			return false
		}
	}
	if polymorphic {
		_, ok := inferPolymorphism(args, declared)
		return ok
	}
	return true
}

// keepBest keeps the candidates for which matches holds at the most arguments.
func keepBest(candidates []candidate, args []value.Type, matches func(arg, declared value.Type) bool) []candidate {
	kept, best := candidates[:0], 0
	for _, c := range candidates {
		score := 0
		for i, arg := range args {
			if matches(arg, value.Type{OID: c.declared[i]}) {
				score++
			}
		}
		if score > best {
			kept, best = kept[:0], score
		}
		if score == best {
			kept = append(kept, c)
		}
	}
	return kept
}

// preferForUnknowns takes each unknown argument as a string if it can be, or else as of the one category on offer.
func preferForUnknowns(args []value.Type, candidates []candidate) []candidate {
	kept := slices.Clone(candidates)
	for i, arg := range args {
		if !arg.Is(value.Unknown) {
			continue
		}
		declared := func(c candidate) value.Type { return value.Type{OID: c.declared[i]} }
		category := categoryOf(declared(candidates[0]))
		if slices.ContainsFunc(candidates, func(c candidate) bool { return categoryOf(declared(c)) == stringCategory }) {
			category = stringCategory
		} else if slices.ContainsFunc(candidates, func(c candidate) bool { return categoryOf(declared(c)) != category }) {
			return candidates
		}
		hasPreferred := slices.ContainsFunc(candidates, func(c candidate) bool { return categoryOf(declared(c)) == category && isPreferred(declared(c)) })
		kept = slices.DeleteFunc(kept, func(c candidate) bool {
			return categoryOf(declared(c)) != category || hasPreferred && !isPreferred(declared(c))
		})
	}
	if len(kept) == 0 {
		return candidates
	}
	return kept
}

// assumeOneType takes unknown arguments to be of the type of the known ones, if these agree.
func assumeOneType(args []value.Type, candidates []candidate) []candidate {
	var known value.Type
	for _, arg := range args {
		if !arg.Is(value.Unknown) && !agree(&known, arg) {
			return candidates
		}
	}
	assumed := slices.Repeat([]value.Type{known}, len(args))
	kept := slices.DeleteFunc(slices.Clone(candidates), func(c candidate) bool { return !accepts(c.declared, assumed) })
	if known.OID == 0 || len(kept) != 1 {
		return candidates
	}
	return kept
}

// signature is a chosen routine with its polymorphic types worked out.
type signature struct {
	*builtin.Routine
	polymorphism
}

func signatureOf(c candidate, args []value.Type) signature {
	p, _ := inferPolymorphism(args, c.declared)
	return signature{c.Routine, p}
}

// concrete is the type that one of the routine's declared types stands for.
func (b *binder) concrete(s *signature, declared uint32) value.Type {
	t, ok := s.concrete(declared)
	if ok {
		return t
	}
	if shape, compatible := shapeOf(declared); shape == arrayShape && s.family(compatible).element.OID != 0 {
		b.arrayOf(s.family(compatible).element, nowhere)
	}
	b.fail(nowhere, pgerrcode.DatatypeMismatch, "could not determine polymorphic type because input has type unknown")
	return t
}

// pass converts an argument to its declared type.
func (b *binder) pass(s *signature, arg *tree.Expr, declared uint32) *tree.Expr {
	switch {
	case declared != anyOID:
		return b.argument(arg, b.concrete(s, declared))
	case arg.Kind == tree.Const && s.Name != "pg_typeof":
		return b.resolved(arg)
	}
	return arg
}

// apply makes the node for a routine on converted arguments.
func (b *binder) apply(kind tree.Kind, s *signature, args []*tree.Expr) *tree.Expr {
	return b.deriveForUse(&tree.Expr{
		Kind: kind, Name: s.Name, Type: b.concrete(s, s.Result), Args: args,
		Volatility: s.Volatility, Strict: s.Strict, ReturnsSet: s.ReturnsSet,
	}, args)
}

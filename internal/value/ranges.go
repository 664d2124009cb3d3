package value

import "slices"

// Set is a set of values of one type that has an order, as the ranges that it holds.
type Set struct {
	Ranges []Range // ascending, disjoint and not empty
	Null   bool    // whether NULL is a member
}

// Range is the values between two bounds, by Compare. A NULL bound is no bound.
type Range struct {
	Low, High         Value
	LowOpen, HighOpen bool // whether the bound itself is left out
}

// Everything is the set of all values but NULL.
var Everything = Set{Ranges: []Range{{}}}

func withoutEmpty(t Type, ranges []Range) []Range {
	return slices.DeleteFunc(ranges, func(r Range) bool { return r.empty(t) })
}

// SetOf is the set of the given ranges of type t, in any order. It takes over their memory.
func SetOf(t Type, ranges ...Range) Set {
	kept := withoutEmpty(t, ranges)
	slices.SortFunc(kept, func(a, b Range) int { return compareLows(t, a, b) })
	merged := kept[:0]
	for _, r := range kept {
		last := len(merged) - 1
		switch {
		case last < 0 || merged[last].endsBefore(t, r):
			merged = append(merged, r)
		case compareHighs(t, merged[last], r) < 0:
			merged[last].High, merged[last].HighOpen = r.High, r.HighOpen
		}
	}
	return Set{Ranges: merged}
}

// IsEmpty reports whether s has no member.
func (s Set) IsEmpty() bool { return len(s.Ranges) == 0 && !s.Null }

// Has reports whether v is a member.
func (s Set) Has(t Type, v Value) bool {
	if v.IsNull() {
		return s.Null
	}
	_, found := slices.BinarySearchFunc(s.Ranges, Range{Low: v, High: v}, func(r, point Range) int {
		return max(0, compareLows(t, r, point)) + min(0, compareHighs(t, r, point))
	})
	return found
}

// Complement is everything that is not in s.
func (s Set) Complement(t Type) Set {
	gaps := make([]Range, 0, len(s.Ranges)+1)
	gap, open := Range{}, true
	for _, r := range s.Ranges {
		if !r.Low.IsNull() {
			gap.High, gap.HighOpen = r.Low, !r.LowOpen
			gaps = append(gaps, gap)
		}
		gap, open = Range{Low: r.High, LowOpen: !r.HighOpen}, !r.High.IsNull()
	}
	if open {
		gaps = append(gaps, gap)
	}
	return Set{Ranges: withoutEmpty(t, gaps), Null: !s.Null}
}

// Union is everything that is in any of the sets.
func Union(t Type, sets ...Set) Set {
	count, null := 0, false
	for _, s := range sets {
		count, null = count+len(s.Ranges), null || s.Null
	}
	ranges := make([]Range, 0, count)
	for _, s := range sets {
		ranges = append(ranges, s.Ranges...)
	}
	out := SetOf(t, ranges...)
	out.Null = null
	return out
}

// Intersect is everything that is in both sets.
func (s Set) Intersect(t Type, other Set) Set {
	out := Set{Null: s.Null && other.Null}
	for a, b := s.Ranges, other.Ranges; len(a) > 0 && len(b) > 0; {
		both := a[0]
		if compareLows(t, both, b[0]) < 0 {
			both.Low, both.LowOpen = b[0].Low, b[0].LowOpen
		}
		if compareHighs(t, both, b[0]) > 0 {
			both.High, both.HighOpen = b[0].High, b[0].HighOpen
			b = b[1:]
		} else {
			a = a[1:]
		}
		if !both.empty(t) {
			out.Ranges = append(out.Ranges, both)
		}
	}
	return out
}

// Intersection is the members of all the sets. Intersecting many one by one would take quadratic time.
func Intersection(t Type, sets ...Set) Set {
	if len(sets) == 1 {
		return sets[0]
	}
	complements := make([]Set, len(sets))
	for i, s := range sets {
		complements[i] = s.Complement(t)
	}
	return Union(t, complements...).Complement(t)
}

// Within reports whether every member of s is in other.
func (s Set) Within(t Type, other Set) bool { return s.Intersect(t, other.Complement(t)).IsEmpty() }

func (r Range) empty(t Type) bool {
	if r.Low.IsNull() || r.High.IsNull() {
		return false
	}
	order := Compare(t, r.Low, r.High)
	neighbours := r.Low.Kind() == KindInt && r.Low.Int()+1 == r.High.Int()
	return order > 0 || order == 0 && (r.LowOpen || r.HighOpen) || neighbours && r.LowOpen && r.HighOpen
}

// endsBefore reports whether something lies between r and next, which starts no earlier.
func (r Range) endsBefore(t Type, next Range) bool {
	if r.High.IsNull() || next.Low.IsNull() {
		return false
	}
	return !Range{Low: r.High, LowOpen: !r.HighOpen, High: next.Low, HighOpen: !next.LowOpen}.empty(t)
}

func compareLows(t Type, a, b Range) int {
	return compareBounds(t, a.Low, b.Low, a.LowOpen, b.LowOpen, -1)
}

func compareHighs(t Type, a, b Range) int {
	return compareBounds(t, a.High, b.High, a.HighOpen, b.HighOpen, 1)
}

// compareBounds orders two bounds of one side; outward is -1 for low bounds and 1 for high ones.
func compareBounds(t Type, a, b Value, aOpen, bOpen bool, outward int) int {
	further := func(a, b bool) int { return outward * int(OfBool(a).Int()-OfBool(b).Int()) }
	if a.IsNull() || b.IsNull() {
		return further(a.IsNull(), b.IsNull())
	}
	if order := Compare(t, a, b); order != 0 {
		return order
	}
	return further(!aOpen, !bOpen)
}

package kernel

import (
	"slices"

	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/segment"
)

// Filter is a condition on the codes of a cell: all of its tests hold, and one filter of each of its choices. A nil
// *Filter keeps every cell.
type Filter struct {
	tests   []test // ascending by position, and at most one for each
	choices [][]*Filter
}

type test struct {
	position int
	codes    *CodeSet
}

// Never keeps no cell.
var Never = &Filter{choices: [][]*Filter{nil}}

// Test makes the filter that the column at a position, whose codes are below size, is in a set.
func Test(position int, codes *CodeSet, size int) *Filter {
	switch {
	case len(codes.Ranges) == 0:
		return Never
	case codes.Ranges[0] == Range{High: uint32(size)}:
		return nil
	}
	codes.index()
	return &Filter{tests: []test{{position, codes}}}
}

// All makes the filter that all of some others hold.
func All(filters []*Filter) *Filter {
	all := &Filter{tests: make([]test, 0, len(filters))}
	for _, f := range filters {
		if f == Never {
			return Never
		}
		if f == nil {
			continue
		}
		all.choices = append(all.choices, f.choices...)
		for _, t := range f.tests {
			at, found := slices.BinarySearchFunc(all.tests, t, func(a, b test) int { return a.position - b.position })
			if !found {
				all.tests = slices.Insert(all.tests, at, t)
				continue
			}
			both := all.tests[at].codes.intersect(t.codes)
			if len(both.Ranges) == 0 {
				return Never
			}
			both.index()
			all.tests[at].codes = both
		}
	}
	if len(all.tests)+len(all.choices) == 0 {
		return nil
	}
	return all
}

// Any makes the filter that one of some others holds. It keeps the slice.
func Any(filters []*Filter) *Filter {
	if slices.Contains(filters, nil) {
		return nil
	}
	switch filters = slices.DeleteFunc(filters, func(f *Filter) bool { return f == Never }); len(filters) {
	case 0:
		return Never
	case 1:
		return filters[0]
	}
	return &Filter{tests: impliedTests(filters), choices: [][]*Filter{filters}}
}

// impliedTests finds the columns that each of some filters tests. The union of those tests lets a scan skip.
func impliedTests(filters []*Filter) (implied []test) {
	for _, candidate := range filters[0].tests {
		var ranges []Range
		tested := 0
		for _, f := range filters {
			if at := slices.IndexFunc(f.tests, func(t test) bool { return t.position == candidate.position }); at >= 0 {
				ranges, tested = append(ranges, f.tests[at].codes.Ranges...), tested+1
			}
		}
		if tested < len(filters) {
			continue
		}
		slices.SortFunc(ranges, func(a, b Range) int { return int(a.Low) - int(b.Low) })
		union := &CodeSet{}
		for _, r := range ranges {
			union.Add(r.Low, r.High)
		}
		union.index()
		implied = append(implied, test{candidate.position, union})
	}
	return implied
}

// mayKeep reports whether the tests from the given one on, and the choices, could hold for codes within some bounds.
func (f *Filter) mayKeep(from int, bounds func(position int) segment.Bounds) bool {
	for _, t := range f.tests[from:] {
		if within := bounds(t.position); !t.codes.overlaps(within[0], within[1]) {
			return false
		}
	}
	for _, choice := range f.choices {
		if !slices.ContainsFunc(choice, func(one *Filter) bool { return one.mayKeep(0, bounds) }) {
			return false
		}
	}
	return true
}

// decided reports whether every cell is kept that passes the tests before the given one.
func (f *Filter) decided(from int) bool { return f == nil || from == len(f.tests) && f.choices == nil }

// sieve applies filters to batches. It has the scratch space for their choices.
type sieve struct{ free [][]uint32 }

func (s *sieve) borrow() []uint32 {
	if len(s.free) == 0 {
		return make([]uint32, BatchRows)
	}
	buffer := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]
	return buffer
}

// keep writes those of at most BatchRows rows that pass the tests from the given one on, and the choices, to dst. That
// may be the rows' own list. It gives their number.
func (s *sieve) keep(dst []uint32, f *Filter, from int, codes []column.Ints, rows column.Rows) int {
	if f.decided(from) {
		if rows.List != nil {
			return copy(dst, rows.List)
		}
		for i := range dst[:rows.Count] {
			dst[i] = uint32(rows.Start + i)
		}
		return rows.Count
	}
	for _, t := range f.tests[from:] {
		rows = column.List(dst[:t.codes.keep(dst, codes[t.position], rows)])
	}
	for _, choice := range f.choices {
		rows = column.List(dst[:s.keepAny(dst, choice, codes, rows)])
	}
	return rows.Count
}

func (s *sieve) keepAny(dst []uint32, filters []*Filter, codes []column.Ints, rows column.Rows) int {
	union, next, one := s.borrow()[:0], s.borrow(), s.borrow()
	for _, f := range filters {
		union, next = appendUnion(next[:0], union, one[:s.keep(one, f, 0, codes, rows)]), union
	}
	s.free = append(s.free, union[:BatchRows], next[:BatchRows], one)
	return copy(dst, union)
}

func appendUnion(dst, a, b []uint32) []uint32 {
	for len(a) > 0 && len(b) > 0 {
		least := min(a[0], b[0])
		dst = append(dst, least)
		if a[0] == least {
			a = a[1:]
		}
		if b[0] == least {
			b = b[1:]
		}
	}
	return append(append(dst, a...), b...)
}

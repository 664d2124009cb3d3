package kernel

import (
	"sort"

	"github.com/cubist-db/cubist/storage/embedded/column"
)

// Range is the codes from Low up to High.
type Range struct{ Low, High uint32 }

// CodeSet is a set of codes. It is built with Add, and does not change once a Filter has it.
type CodeSet struct {
	Ranges []Range // ascending, and not touching
	// members has a 1 for each member from the first on, and ends with a 0. It is nil where it would not pay.
	members []uint8
}

// Add takes in the codes from low up to high. No earlier call may have had a higher low.
func (s *CodeSet) Add(low, high uint32) {
	switch last := len(s.Ranges) - 1; {
	case low >= high:
	case last >= 0 && low <= s.Ranges[last].High:
		s.Ranges[last].High = max(s.Ranges[last].High, high)
	default:
		s.Ranges = append(s.Ranges, Range{low, high})
	}
}

// Preimage gives the codes that mapping takes into the set. A nil mapping changes nothing.
func (s *CodeSet) Preimage(mapping []uint32) *CodeSet {
	if mapping == nil || len(s.Ranges) == 0 {
		return s
	}
	preimage := &CodeSet{}
	for code, mapped := range mapping {
		if s.overlaps(mapped, mapped) {
			preimage.Add(uint32(code), uint32(code)+1)
		}
	}
	return preimage
}

func (s *CodeSet) intersect(other *CodeSet) *CodeSet {
	both := &CodeSet{}
	for a, b := s.Ranges, other.Ranges; len(a) > 0 && len(b) > 0; {
		both.Add(max(a[0].Low, b[0].Low), min(a[0].High, b[0].High))
		if a[0].High < b[0].High {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return both
}

// from gives the ranges that hold a code that is not below the given one.
func (s *CodeSet) from(code uint32) []Range {
	return s.Ranges[sort.Search(len(s.Ranges), func(i int) bool { return s.Ranges[i].High > code }):]
}

// overlaps reports whether there is a member from low to high, inclusive.
func (s *CodeSet) overlaps(low, high uint32) bool {
	rest := s.from(low)
	return len(rest) > 0 && rest[0].Low <= high
}

// index prepares a set of several ranges for scans, in time that does not depend on the size of the dictionary.
func (s *CodeSet) index() {
	if len(s.Ranges) < 2 || s.members != nil {
		return
	}
	first := s.Ranges[0].Low
	if span := int(s.Ranges[len(s.Ranges)-1].High - first); span <= 1<<14+256*len(s.Ranges) {
		s.members = make([]uint8, span+1)
		for _, r := range s.Ranges {
			for code := r.Low; code < r.High; code++ {
				s.members[code-first] = 1
			}
		}
	}
}

// keep writes those of some rows whose code is a member to dst, which may be their own list, and gives their number.
func (s *CodeSet) keep(dst []uint32, codes column.Ints, rows column.Rows) int {
	switch codes.Width {
	case 1:
		return keep(dst, codes.Data, rows, s)
	case 2:
		return keep(dst, column.Cast[uint16](codes.Data), rows, s)
	}
	return keep(dst, column.Cast[uint32](codes.Data), rows, s)
}

// The loops write every row and count only those that pass, so that they have no branch to mispredict.
func keep[T uint8 | uint16 | uint32](dst []uint32, codes []T, rows column.Rows, s *CodeSet) (kept int) {
	low, width, members := s.Ranges[0].Low, uint64(s.Ranges[0].High-s.Ranges[0].Low), s.members
	outside := uint32(len(members) - 1)
	switch {
	case len(s.Ranges) == 1 && rows.List == nil:
		for i, code := range codes[rows.Start:][:rows.Count] {
			dst[kept] = uint32(rows.Start + i)
			kept += int((uint64(uint32(code)-low) - width) >> 63)
		}
	case len(s.Ranges) == 1:
		for _, row := range rows.List {
			dst[kept] = row
			kept += int((uint64(uint32(codes[row])-low) - width) >> 63)
		}
	case members != nil && rows.List == nil:
		for i, code := range codes[rows.Start:][:rows.Count] {
			dst[kept] = uint32(rows.Start + i)
			kept += int(members[min(uint32(code)-low, outside)])
		}
	case members != nil:
		for _, row := range rows.List {
			dst[kept] = row
			kept += int(members[min(uint32(codes[row])-low, outside)])
		}
	default:
		for i := range rows.Count {
			if row := rows.At(i); s.overlaps(uint32(codes[row]), uint32(codes[row])) {
				dst[kept] = uint32(row)
				kept++
			}
		}
	}
	return kept
}

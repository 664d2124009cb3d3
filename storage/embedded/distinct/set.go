package distinct

import (
	"math/bits"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cubist-db/cubist/internal/radix"
	"github.com/cubist-db/cubist/storage/embedded/column"
)

const (
	tidyFrom = 64      // the length from which a full list is tidied
	sortFrom = 1 << 14 // and from which that includes dropping its repeats
	// A cell with more codes than this is a roaring bitmap, if that is smaller.
	roaringFrom = 256
)

// The first byte of a cell says how it holds its codes.
const (
	plainCell  byte = iota // as 32-bit integers
	sparseCell             // as a roaring bitmap that is quickest to merge code by code
	denseCell              // as a roaring bitmap that is quickest to merge word by word
)

// Set is a set of codes that is made for taking in many small cells: adding to a roaring bitmap is a search and an
// insertion, while this appends to a list until a plain bit set pays. The zero Set is empty.
type Set struct {
	list []uint32 // in any order and with repeats, but none that the window covers
	more *more
}

type more struct {
	first  uint32 // the window starts at code 64*first
	window []uint64
	bitmap *roaring.Bitmap // dense cells
}

// Size is the set's memory in bytes.
func (s *Set) Size() int {
	if s.more == nil {
		return 4 * cap(s.list)
	}
	size := 4*cap(s.list) + 8*len(s.more.window)
	if s.more.bitmap != nil {
		size += int(s.more.bitmap.GetSizeInBytes())
	}
	return size
}

// Add takes in codes.
func (s *Set) Add(codes ...uint32) {
	if s.more == nil {
		s.list = append(s.list, codes...)
	} else {
		window, first := s.more.window, s.more.first
		for _, code := range codes {
			if word := code>>6 - first; int(word) < len(window) {
				window[word] |= 1 << (code & 63)
			} else {
				s.list = append(s.list, code)
			}
		}
	}
	if len(s.list) >= tidyFrom && len(s.list)+len(codes) > cap(s.list) {
		s.tidy()
	}
}

// tidy makes room in the list: it moves the codes to the window if they are close enough together.
func (s *Set) tidy() {
	var old more
	low, high := column.Bounds(s.list)
	first, end := low>>6, high>>6+1
	if s.more != nil && s.more.window != nil {
		old = *s.more
		first, end = min(first, old.first), max(end, old.first+uint32(len(old.window)))
	}
	if int(end-first) > len(old.window)+2*len(s.list) || len(s.list) < len(old.window)/16 {
		if len(s.list) >= sortFrom {
			s.dropRepeats()
		}
		s.list = slices.Grow(s.list, len(s.list))
		return
	}
	if s.more == nil {
		s.more = &more{}
	}
	window := make([]uint64, end-first)
	if old.window != nil {
		copy(window[old.first-first:], old.window)
	}
	for _, code := range s.list {
		window[code>>6-first] |= 1 << (code & 63)
	}
	s.list, s.more.first, s.more.window = nil, first, window
}

func (s *Set) dropRepeats() {
	if len(s.list) < roaringFrom {
		slices.Sort(s.list)
	} else if !slices.IsSorted(s.list) {
		low, high := column.Bounds(s.list)
		radix.Sort(s.list, make([]uint32, len(s.list)), 0, bits.Len32(low^high))
	}
	s.list = slices.Compact(s.list)
}

// AddCell takes in what AppendCell wrote.
func (s *Set) AddCell(cell []byte) error {
	switch {
	case cell[0] == plainCell:
		s.Add(column.Cast[uint32](cell[1:])...)
	case cell[0] == sparseCell && !s.takesInPlace(len(cell)):
		var bitmap roaring.Bitmap
		if _, err := bitmap.FromUnsafeBytes(cell[1:]); err != nil {
			return err
		}
		s.Add(bitmap.ToArray()...)
	default:
		_, err := s.dense().OrFromBuffer(cell[1:])
		return err
	}
	return nil
}

// takesInPlace reports whether a sparse cell is best added to the dense ones. At worst that rewrites them all.
func (s *Set) takesInPlace(cellBytes int) bool {
	return s.more != nil && s.more.bitmap != nil && int(s.more.bitmap.GetSizeInBytes()) <= 128*cellBytes
}

func (s *Set) dense() *roaring.Bitmap {
	if s.more == nil {
		s.more = &more{}
	}
	if s.more.bitmap == nil {
		s.more.bitmap = roaring.New()
	}
	return s.more.bitmap
}

// AddSet takes in another set, and leaves that as it was.
func (s *Set) AddSet(other *Set) {
	s.Add(other.list...)
	if other.more != nil {
		s.dense().Or(other.more.toBitmap())
	}
}

func (m *more) toBitmap() *roaring.Bitmap {
	bitmap := roaring.FromDense(m.window, true)
	if m.first != 0 {
		bitmap = roaring.AddOffset(bitmap, 64*m.first)
	}
	if m.bitmap != nil {
		bitmap.Or(m.bitmap)
	}
	return bitmap
}

// Bitmap gives a copy of the set.
func (s *Set) Bitmap() *roaring.Bitmap {
	bitmap := roaring.New()
	if s.more != nil {
		bitmap = s.more.toBitmap()
	}
	s.dropRepeats()
	bitmap.AddMany(s.list)
	return bitmap
}

// Count is the number of codes.
func (s *Set) Count() int {
	if s.more != nil && s.more.bitmap != nil {
		if len(s.list) == 0 && s.more.window == nil {
			return int(s.more.bitmap.GetCardinality())
		}
		// The few codes of recent segments are not worth a copy of the many of older ones.
		rest := Set{list: s.list, more: &more{first: s.more.first, window: s.more.window}}
		count := s.more.bitmap.OrCardinality(rest.Bitmap())
		s.list = rest.list
		return int(count)
	}
	s.dropRepeats()
	count := len(s.list)
	if s.more != nil {
		for _, word := range s.more.window {
			count += bits.OnesCount64(word)
		}
	}
	return count
}

// Empty reports whether the set has no code.
func (s *Set) Empty() bool { return len(s.list) == 0 && s.more == nil }

// AppendCell appends the set's stored form.
func (s *Set) AppendCell(dst []byte) ([]byte, error) {
	if s.dropRepeats(); s.more == nil && len(s.list) <= roaringFrom {
		return append(append(dst, plainCell), column.Cast[byte](s.list)...), nil
	}
	bitmap := s.Bitmap()
	bitmap.RunOptimize()
	count, size := bitmap.GetCardinality(), bitmap.GetSerializedSizeInBytes()
	if count <= roaringFrom || size > 3*count {
		return append(append(dst, plainCell), column.Cast[byte](bitmap.ToArray())...), nil
	}
	form := sparseCell
	if size < 2*count {
		form = denseCell
	}
	encoded, err := bitmap.ToBytes()
	return append(append(dst, form), encoded...), err
}

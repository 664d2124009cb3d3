package kernel

import (
	"math/bits"
	"slices"

	"github.com/cubist-db/cubist/internal/radix"
	"github.com/cubist-db/cubist/storage/embedded/column"
)

// Sorter puts rows in the order of their codes. The zero Sorter is ready, and keeps its scratch space between calls.
type Sorter struct {
	columns       []column.Ints
	bits          []int
	rowBits       int
	order         []uint32
	keys, scratch []uint64
}

// Sort gives the rows in ascending order, valid until the next call. The codes of columns[i] are below sizes[i].
func (s *Sorter) Sort(columns []column.Ints, sizes []int, rows int) []uint32 {
	s.columns, s.bits, s.rowBits = columns, s.bits[:0], bits.Len(uint(rows))
	for _, size := range sizes {
		s.bits = append(s.bits, bitsFor(size))
	}
	if rows > cap(s.order) {
		room := max(rows, 2*cap(s.order))
		s.order, s.keys, s.scratch = column.ForRandomAccess[uint32](room), column.ForRandomAccess[uint64](room), column.ForRandomAccess[uint64](room)
	}
	s.order, s.keys, s.scratch = s.order[:rows], s.keys[:rows], s.scratch[:rows]
	for row := range s.order {
		s.order[row] = uint32(row)
	}
	s.sort(0, rows, 0)
	s.columns = nil
	return s.order
}

// sort orders the positions from start up to end by the columns from first on. It packs as many as fit above the row's
// number, sorts those words, and goes on to the other columns only where they tie.
func (s *Sorter) sort(start, end, first int) {
	order, keys := s.order[start:end], s.keys[start:end]
	next, high := first, s.rowBits
	for ; next < len(s.columns) && high+s.bits[next] <= 64; next++ {
		high += s.bits[next]
	}
	for i, row := range order {
		keys[i] = uint64(row)
	}
	for i, shift := first, high; i < next; i++ {
		shift -= s.bits[i]
		Digit{Codes: s.columns[i]}.pack(keys, column.List(order), shift)
	}
	if !slices.IsSorted(keys) {
		radix.Sort(keys, s.scratch[start:end], s.rowBits, high)
		for i, key := range keys {
			order[i] = uint32(key & (1<<s.rowBits - 1))
		}
	}
	if next == len(s.columns) {
		return
	}
	for from := 0; from < len(keys); {
		to := from + 1
		for to < len(keys) && keys[to]>>s.rowBits == keys[from]>>s.rowBits {
			to++
		}
		if to-from > 1 {
			s.sort(start+from, start+to, next)
		}
		from = to
	}
}

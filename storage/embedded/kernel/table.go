package kernel

import (
	"github.com/cubist-db/cubist/storage/embedded/accum"
	"github.com/cubist-db/cubist/storage/embedded/column"
)

// Table is groups with the running state of some measures.
type Table struct {
	Groups
	Measures []accum.Accumulator
	lanes    accum.Lanes
}

// Reset empties the table, as Groups.Reset does, and gives it new measures.
func (t *Table) Reset(sizes []int, cheap int, measures []accum.Measure) {
	t.Groups.Reset(sizes, cheap)
	t.lanes.Reset()
	t.Measures = column.Resize(t.Measures, len(measures))
	for i := range measures {
		t.Measures[i] = measures[i].New(&t.lanes)
	}
}

// Expect spares a table its growing, once it has a good part of all the keys that the sizes allow, if those fit in memory.
func (t *Table) Expect(sizes []int, memory int64) {
	possible := 1.0
	for _, size := range sizes {
		possible *= float64(size)
	}
	if t.words > 1 || possible <= float64(cap(t.narrow.Keys)) || possible > 32*float64(t.Len()) ||
		possible*float64(8+8*len(t.Measures)) > float64(memory) {
		return
	}
	groups := max(int(possible), 2*t.Len()) // the sizes may go on growing
	t.lanes.Reserve(groups)
	t.narrow.Keys = append(column.ForRandomAccess[uint64](groups)[:0], t.narrow.Keys...)
}

// Size is the memory in use.
func (t *Table) Size() int { return t.Groups.Size() + t.Held() }

// Held is the part of Size that the measures take.
func (t *Table) Held() int {
	size := t.lanes.Size()
	for _, measure := range t.Measures {
		size += measure.Size()
	}
	return size
}

// Absorb merges in the groups of another table with the same measures, with digits as in Groups.AssignFrom.
func (t *Table) Absorb(other *Table, from []int, maps [][]uint32) error {
	return t.AbsorbAs(other, func(start, end int) []uint32 { return t.AssignFrom(&other.Groups, start, end, from, maps) })
}

// AbsorbAs merges in the groups of another table with the same measures. For a run of those, assign gives the groups of t.
func (t *Table) AbsorbAs(other *Table, assign func(start, end int) []uint32) error {
	var theirs []uint32
	for start := 0; start < other.Len(); start += BatchRows {
		theirs = column.Resize(theirs, min(BatchRows, other.Len()-start))
		for i := range theirs {
			theirs[i] = uint32(start + i)
		}
		ours := assign(start, start+len(theirs))
		for i, measure := range t.Measures {
			cells, err := other.Measures[i].Encode(theirs)
			if err != nil {
				return err
			}
			if err := measure.Merge(ours, t.Len(), cells); err != nil {
				return err
			}
		}
	}
	return nil
}

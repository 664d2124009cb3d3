package accum

import (
	"unsafe"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/distinct"
	"github.com/cubist-db/cubist/storage/measure"
)

// eachCell calls merge with the bytes of each cell that is not NULL.
func eachCell(groups []uint32, cells *value.Vector, merge func(group uint32, cell []byte) error) error {
	for i, cell := range cells.Texts {
		if cell != "" {
			if err := merge(groups[i], column.BytesOf(cell)); err != nil {
				return err
			}
		}
	}
	return nil
}

// encodeCells makes a vector of binary cells. That of a group without a state is empty.
func encodeCells(groups []uint32, appendCell func(dst []byte, group uint32) ([]byte, error)) (*value.Vector, error) {
	cells := &value.Vector{Texts: make([]string, len(groups))}
	var block []byte
	for i, group := range groups {
		if cap(block) < 1<<10 {
			block = make([]byte, 0, min(64<<10, 1<<10+16*len(groups)))
		}
		cell, err := appendCell(block, group)
		if err != nil {
			return nil, err
		}
		cells.Texts[i], block = column.Text(cell), cell[len(cell):]
	}
	return cells, nil
}

// sets are exact distinct counts.
type sets struct {
	scope *distinct.Scope
	sets  []distinct.Set
}

func (s *sets) Add(groups []uint32, total int, args []*value.Vector) error {
	s.sets = extend(s.sets, total, distinct.Set{})
	codes := args[0]
	for i, group := range groups {
		if codes.Nulls == nil || !codes.Nulls[i] {
			s.sets[group].Add(uint32(codes.Ints[i]))
		}
	}
	return nil
}

func (s *sets) Merge(groups []uint32, total int, cells *value.Vector) error {
	s.sets = extend(s.sets, total, distinct.Set{})
	return eachCell(groups, cells, func(group uint32, cell []byte) error { return s.sets[group].AddCell(cell) })
}

func (s *sets) Encode(groups []uint32) (*value.Vector, error) {
	return encodeCells(groups, func(dst []byte, group uint32) ([]byte, error) {
		if s.sets[group].Empty() {
			return dst, nil
		}
		return s.sets[group].AppendCell(dst)
	})
}

func (s *sets) Finish(groups []uint32, rows value.Table, column int) error {
	for i, group := range groups {
		rows[i][column] = value.OfState(distinct.NewState(s.scope, s.sets[group]))
	}
	return nil
}

func (s *sets) Size() int { return sampledSize(s.sets, (*distinct.Set).Size) }

// sampledSize looks at all of the first groups, since those that are large tend to have appeared early, and at ever fewer
// of the others.
func sampledSize[T any](states []T, sizeOf func(*T) int) int {
	const sample = 64
	size := cap(states) * int(unsafe.Sizeof(states[0]))
	for step := 1; len(states) > 0; step *= 8 {
		some := states[:min(len(states), sample*step)]
		total, largest := 0, 0
		for i := 0; i < len(some); i += step {
			one := sizeOf(&some[i])
			total, largest = total+one, max(largest, one)
		}
		size += (total-largest)*step + largest // one giant says nothing of the groups around it
		states = states[len(some):]
	}
	return size
}

// states are the kinds that package measure implements.
type states struct {
	measure catalog.Measure
	states  []measure.State
}

func (s *states) of(group uint32) measure.State {
	if s.states[group] == nil {
		s.states[group] = measure.New(s.measure)
	}
	return s.states[group]
}

func (s *states) Add(groups []uint32, total int, args []*value.Vector) error {
	s.states = extend(s.states, total, nil)
	row := make([]value.Value, len(args))
	for i, group := range groups {
		for j, arg := range args {
			row[j] = arg.At(i)
		}
		if err := s.of(group).Add(row...); err != nil {
			return err
		}
	}
	return nil
}

func (s *states) Merge(groups []uint32, total int, cells *value.Vector) error {
	s.states = extend(s.states, total, nil)
	return eachCell(groups, cells, func(group uint32, cell []byte) error { return s.of(group).MergeEncoded(cell) })
}

func (s *states) Encode(groups []uint32) (*value.Vector, error) {
	return encodeCells(groups, func(dst []byte, group uint32) ([]byte, error) {
		return measure.Encode(dst, s.of(group)), nil
	})
}

func (s *states) Finish(groups []uint32, rows value.Table, column int) error {
	for i, group := range groups {
		rows[i][column] = value.OfState(s.of(group))
	}
	return nil
}

func (s *states) Size() int {
	return sampledSize(s.states, func(state *measure.State) int { return measure.Size(*state) })
}

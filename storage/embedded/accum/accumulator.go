// Package accum owns the running state of one measure for many groups, from rows and from stored cells alike.
package accum

import (
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/embedded/distinct"
)

// Accumulator holds a measure's state for groups that are numbered from 0. It is called once for a batch, never for a row.
type Accumulator interface {
	// Add takes rows, whose groups are given, and are all below total. A Distinct takes their codes, as its one argument.
	Add(groups []uint32, total int, args []*value.Vector) error
	// Merge takes cells that Encode made, likewise.
	Merge(groups []uint32, total int, cells *value.Vector) error
	// Encode gives the cells of some groups, which are valid until the next call.
	Encode(groups []uint32) (*value.Vector, error)
	// Finish puts the results of some groups, as storage.Aggregate describes them, in one column of rows.
	Finish(groups []uint32, rows value.Table, column int) error
	// Size estimates the memory in use, apart from the Lanes.
	Size() int
}

// Measure is what an Accumulator is made from.
type Measure struct {
	catalog.Measure
	// Filtered says that a group may be given no row at all.
	Filtered bool
	// Scope is that of the states that a Distinct finishes with.
	Scope *distinct.Scope
}

// New makes an accumulator without groups. All that share lanes must be made before any is used, and have the same groups.
func (m *Measure) New(lanes *Lanes) Accumulator {
	switch m.Kind {
	case catalog.Count:
		return &counts{lane: lanes.add(0)}
	case catalog.Sum, catalog.Min, catalog.Max:
		t := m.Args[0].Type
		if m.Kind == catalog.Sum && t.IsFloat() {
			return &floatSums{lane: lanes.add(negativeZero), presence: presence{tracked: m.Filtered}}
		}
		return newFolds(m.Kind, t, m.Filtered, lanes)
	case catalog.Distinct:
		return &sets{scope: m.Scope}
	}
	return &states{measure: m.Measure}
}

// extend lengthens state to total, with the given initial value.
func extend[T any](state []T, total int, initial T) []T {
	before := len(state)
	if total <= before {
		return state
	}
	if total > cap(state) {
		state = append(make([]T, 0, max(total, before+before/2)), state...)
	}
	state = state[:total]
	for i := before; i < total; i++ {
		state[i] = initial
	}
	return state
}

// presence knows which groups have had a value. Until one can be without, it costs nothing.
type presence struct {
	tracked bool
	seen    []bool
}

// prepare comes before each batch. A batch that is not whole may leave a new group without a value.
func (p *presence) prepare(before, total int, whole bool) {
	if !p.tracked && !whole {
		p.tracked, p.seen = true, extend(p.seen, before, true)
	}
	if p.tracked {
		p.seen = extend(p.seen, total, false)
	}
}

func (p *presence) mark(groups []uint32, nulls []bool) {
	if p.tracked {
		for i, group := range groups {
			if nulls == nil || !nulls[i] {
				p.seen[group] = true
			}
		}
	}
}

func (p *presence) has(group uint32) bool { return !p.tracked || p.seen[group] }

// nulls gives the Nulls of a vector of some groups.
func (p *presence) nulls(groups []uint32) []bool {
	if !p.tracked {
		return nil
	}
	nulls := make([]bool, len(groups))
	for i, group := range groups {
		nulls[i] = !p.seen[group]
	}
	return nulls
}

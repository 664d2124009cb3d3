package accum

import (
	"cmp"
	"math"
	"slices"
)

// Leaders gives the groups that storage.Leading asks for, and perhaps some more. It gives nil if that takes their values.
func Leaders(measures []Accumulator, by int, descending bool, count int) []uint32 {
	for _, measure := range measures {
		if f, isFloat := measure.(*floatSums); isFloat && f.hasOverflow() {
			return nil
		}
	}
	var l *lane
	var present presence
	var isFloat bool
	switch m := measures[by].(type) {
	case *counts:
		l = &m.lane
	case *floatSums:
		l, present, isFloat = &m.lane, m.presence, true
	case *folds:
		if m.rest == nil {
			l, present = &m.lane, m.presence
		}
	}
	if l == nil {
		return nil
	}
	var flip int64
	if descending {
		flip = -1
	}
	var nulls []uint32
	best := contest{count: count, bar: math.MaxInt64, room: 4*count + 256}
	words, stride := l.extend(l.groups)
	for group := range uint32(l.groups) {
		word := words[int(group)*stride]
		if isFloat {
			word = floatOrder(word)
		}
		if !present.has(group) {
			nulls = append(nulls, group)
		} else if word ^= flip; word <= best.bar {
			best.enter(entrant{word, group})
		}
	}
	best.thin()
	for _, e := range best.entrants {
		nulls = append(nulls, e.group)
	}
	return nulls
}

// floatOrder turns a float's bits into an integer in PostgreSQL's order, where -0 is 0 and NaN comes last.
func floatOrder(bits int64) int64 {
	switch {
	case math.IsNaN(math.Float64frombits(uint64(bits))):
		return math.MaxInt64
	case bits < 0:
		return -(bits & math.MaxInt64)
	}
	return bits
}

type entrant struct {
	word  int64
	group uint32
}

// contest keeps the least words. None above bar is among the first count.
type contest struct {
	count, room int
	bar         int64
	entrants    []entrant
}

func (c *contest) enter(e entrant) {
	if c.entrants = append(c.entrants, e); len(c.entrants) >= c.room {
		c.thin()
		c.room = max(c.room, 2*len(c.entrants)) // ties may leave many
	}
}

func (c *contest) thin() {
	if len(c.entrants) <= c.count {
		return
	}
	slices.SortFunc(c.entrants, func(a, b entrant) int { return cmp.Compare(a.word, b.word) })
	c.bar = c.entrants[c.count-1].word
	c.entrants = slices.DeleteFunc(c.entrants, func(e entrant) bool { return e.word > c.bar })
}

package dict

import (
	"slices"

	"github.com/cubist-db/cubist/internal/value"
)

// Same reports whether dictionaries all have the same contents.
func Same(dictionaries []*Dictionary) bool {
	return !slices.ContainsFunc(dictionaries, func(d *Dictionary) bool { return d.ID != dictionaries[0].ID })
}

// Union gives the dictionary of all values of some others, and for each the map to it, which keeps the order of codes.
// If they are the Same, it gives the first, and nil maps.
func Union(dictionaries []*Dictionary) (*Dictionary, [][]uint32) {
	maps := make([][]uint32, len(dictionaries))
	if Same(dictionaries) {
		return dictionaries[0], maps
	}
	union := ascending{ordering: newOrdering(dictionaries[0].Type)}
	heads := cursors{ordering: union.ordering}
	byID, null, entries := map[ID][]uint32{}, false, 0
	for i, d := range dictionaries {
		if maps[i] = byID[d.ID]; maps[i] != nil {
			continue
		}
		maps[i] = make([]uint32, d.Len())
		byID[d.ID], null, entries = maps[i], null || d.Null, entries+d.Len()
		if d.Values.Rows > 0 {
			heads.heap = append(heads.heap, &cursor{from: d, mapping: maps[i], value: d.Values.At(0)})
		}
	}
	union.values.Reserve(entries)
	for i := len(heads.heap) - 1; i >= 0; i-- {
		heads.sink(i)
	}
	for len(heads.heap) > 0 {
		least := heads.heap[0]
		least.mapping[least.code] = union.add(least.value)
		heads.advance()
	}
	for i, d := range dictionaries {
		if d.Null {
			maps[i][d.NullCode()] = union.count
		}
	}
	return union.finish(null), maps
}

// Compose gives the map that applies first and then second. A nil map changes nothing.
func Compose(first, second []uint32) []uint32 {
	switch {
	case first == nil:
		return second
	case len(second) == 0: // also the map of an empty dictionary, to which no code in use leads
		return first
	}
	both := make([]uint32, len(first))
	for code, middle := range first {
		both[code] = second[middle]
	}
	return both
}

type cursor struct {
	from    *Dictionary
	mapping []uint32
	code    int
	value   value.Value
}

// cursors is a heap, with the least value first.
type cursors struct {
	*ordering
	heap []*cursor
}

func (c *cursors) advance() {
	least := c.heap[0]
	if least.code++; least.code < least.from.Values.Rows {
		least.value = least.from.Values.At(least.code)
	} else {
		last := len(c.heap) - 1
		c.heap[0], c.heap = c.heap[last], c.heap[:last]
	}
	c.sink(0)
}

func (c *cursors) before(a, b *cursor) bool {
	if c.integers {
		return a.value.Int() < b.value.Int()
	}
	return c.strictly(a.value, b.value) < 0
}

func (c *cursors) sink(at int) {
	for child := 2*at + 1; child < len(c.heap); at, child = child, 2*child+1 {
		if child+1 < len(c.heap) && c.before(c.heap[child+1], c.heap[child]) {
			child++
		}
		if !c.before(c.heap[child], c.heap[at]) {
			return
		}
		c.heap[at], c.heap[child] = c.heap[child], c.heap[at]
	}
}

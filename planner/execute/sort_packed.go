package execute

import (
	"math"
	"math/bits"
	"slices"
	"sync"

	"github.com/cubist-db/cubist/internal/radix"
	"github.com/cubist-db/cubist/internal/value"
)

// packFrom is the number of rows from which packing their keys pays.
const packFrom = 12

// packing is the scratch space of a sort by words: each has as much of a row's keys as fits, above the row's number.
type packing struct {
	words, numbers []uint64
	rows           value.Table
}

var packings = sync.Pool{New: func() any { return new(packing) }}

// sortPacked sorts by the leading keys that are numbers without comparing values, and by comparing only where those tie.
func (s sorter) sortPacked(table value.Table) {
	p := packings.Get().(*packing)
	defer packings.Put(p)
	p.words, p.numbers = slices.Grow(p.words[:0], len(table))[:len(table)], slices.Grow(p.numbers[:0], len(table))[:len(table)]
	clear(p.words)
	rowBits := bits.Len(uint(len(table) - 1))
	used, whole := 0, 0
	for ; whole < len(s.keys) && p.read(table, &s.keys[whole]); whole++ {
		low, high := slices.Min(p.numbers), slices.Max(p.numbers)
		needed := bits.Len64(high - low)
		width := min(needed, 64-rowBits-used)
		for i, n := range p.numbers {
			p.words[i] = p.words[i]<<width | (n-low)>>(needed-width)
		}
		if used += width; width < needed {
			break
		}
	}
	for i := range p.words {
		p.words[i] = p.words[i]<<rowBits | uint64(i)
	}
	radix.Sort(p.words, p.numbers, rowBits, rowBits+used)
	p.rows = append(p.rows[:0], table...)
	defer clear(p.rows)
	for i, word := range p.words {
		table[i] = p.rows[word&(1<<rowBits-1)]
	}
	if whole == len(s.keys) {
		return
	}
	rest := sorter{keys: s.keys[whole:]}
	for start, end := 0, 1; start < len(table); start, end = end, end+1 {
		for end < len(table) && p.words[end]>>rowBits == p.words[start]>>rowBits {
			end++
		}
		slices.SortFunc(table[start:end], rest.compare)
	}
}

// read sets numbers to words that ascend as a key does, and reports whether its values have such.
func (p *packing) read(table value.Table, key *sortKey) bool {
	const top = 1 << 63
	flip, scale, nulls := uint64(key.direction>>1), int32(-1), false
	low, high := uint64(math.MaxUint64), uint64(0)
	for i, row := range table {
		var word uint64
		switch v := row[key.position]; v.Kind() {
		case value.KindNull:
			nulls = true
			continue
		case value.KindInt:
			word = uint64(v.Int()) ^ top
		case value.KindFloat:
			if word = math.Float64bits(v.Float() + 0); math.IsNaN(v.Float()) { // adding makes -0 equal to 0
				word = top - 2
			}
			word ^= uint64(int64(word)>>63) | top
		default:
			coefficient, own, small := v.Decimal()
			if !small || scale >= 0 && own != scale {
				return false
			}
			word, scale = uint64(coefficient)^top, own
		}
		word ^= flip
		p.numbers[i], low, high = word, min(low, word), max(high, word)
	}
	if !nulls {
		return true
	}
	if low == 0 || high == math.MaxUint64 {
		return false
	}
	null := high + 1
	if key.nullsOrder < 0 {
		null = low - 1
	}
	for i, row := range table {
		if row[key.position].IsNull() {
			p.numbers[i] = null
		}
	}
	return true
}

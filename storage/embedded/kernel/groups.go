// Package kernel owns the work on integer codes that queries, builds and merges share: finding the cells that pass a
// filter, grouping them, and sorting the groups. It works a batch at a time, and never sees a value of an attribute.
package kernel

import (
	"math/bits"
	"slices"

	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/intern"
)

// BatchRows is the size of a batch whose scratch space stays in the processor's nearest caches.
const BatchRows = 2048

// Digit is where one part of a key comes from: a column's code, through Map if that is not nil, plus Offset.
type Digit struct {
	Codes  column.Ints
	Map    []uint32
	Offset uint32
}

// Groups numbers the distinct keys that it is shown, from 0. It packs a key's digits into words. As long as the keys ascend
// it needs no index; then it uses an array while the key space is small or well filled, and a hash table otherwise.
type Groups struct {
	fields  []place
	words   int
	keyBits int // of a key of one word
	cheap   int // the size of array that is used however empty it stays

	ascending, dense bool
	settled          bool     // the last batch that was looked up in direct had no new key
	direct           []uint32 // by key: a group plus one, or 0
	narrow           intern.Ints
	wide             intern.Bytes

	packed, key    []uint64
	groups, theirs []uint32
}

// place is that of a digit in a packed key.
type place struct{ word, shift, bits int }

func bitsFor(size int) int { return bits.Len(uint(max(size, 1) - 1)) }

// Reset forgets all groups, and prepares for digits that are below the given sizes. An array of up to cheap entries is
// used without regard to how many groups there are.
func (g *Groups) Reset(sizes []int, cheap int) {
	if g.dense {
		for _, key := range g.narrow.Keys {
			g.direct[key] = 0
		}
	}
	g.narrow, g.wide = intern.Ints{Keys: g.narrow.Keys[:0]}, intern.Bytes{}
	g.fields, g.words, g.keyBits, g.cheap = column.Resize(g.fields, len(sizes)), 1, 0, cheap
	g.ascending, g.dense, g.settled = true, false, false
	for i := len(sizes) - 1; i >= 0; i-- {
		width := bitsFor(sizes[i])
		if g.keyBits+width > 64 {
			g.words, g.keyBits = g.words+1, 0
		}
		g.fields[i] = place{word: g.words - 1, shift: g.keyBits, bits: width}
		g.keyBits += width
	}
}

// Len is the number of groups.
func (g *Groups) Len() int { return len(g.narrow.Keys) + g.wide.Len() }

// Size is the memory in use.
func (g *Groups) Size() int { return 4*len(g.direct) + g.narrow.Size() + g.wide.Size() }

// Assign gives the group of each of some rows. The slice is valid until the next call.
func (g *Groups) Assign(digits []Digit, rows column.Rows) []uint32 {
	g.groups = column.Resize(g.groups, rows.Count)
	if g.knowsAll(digits, rows) {
		return g.groups
	}
	g.packed = column.Resize(g.packed, rows.Count*g.words)
	clear(g.packed)
	for i, f := range g.fields {
		if f.bits > 0 {
			digits[i].pack(g.packed[f.word*rows.Count:][:rows.Count], rows, f.shift)
		}
	}
	if g.words > 1 {
		g.numberWide()
		return g.groups
	}
	if g.ascending = g.ascending && g.continuesAscent(); g.ascending {
		g.numberAscending()
		return g.groups
	}
	if !g.dense && g.keyBits < 31 && 1<<g.keyBits <= max(g.cheap, 16*g.Len()) {
		g.makeDense()
	}
	if g.dense {
		g.numberDense()
	} else {
		g.narrow.Add(g.packed, g.groups)
	}
	return g.groups
}

// knowsAll tries the short ways to the groups: for no key, and for one code that has been seen in each of the rows.
func (g *Groups) knowsAll(digits []Digit, rows column.Rows) bool {
	if g.keyBits == 0 && g.words == 1 && g.Len() == 1 {
		clear(g.groups)
		return true
	}
	if !g.settled || len(digits) != 1 || rows.List != nil || digits[0].Map != nil {
		return false
	}
	direct := g.direct[digits[0].Offset:]
	switch codes := digits[0].Codes; codes.Width {
	case 1:
		return lookUp(g.groups, codes.Data[rows.Start:], direct)
	case 2:
		return lookUp(g.groups, column.Cast[uint16](codes.Data)[rows.Start:], direct)
	default:
		return lookUp(g.groups, column.Cast[uint32](codes.Data)[rows.Start:], direct)
	}
}

// lookUp reports whether each key has a group. The loop has no branch, so that its cache misses overlap. A new key leaves
// the top bit set.
func lookUp[T uint8 | uint16 | uint32 | uint64](groups []uint32, keys []T, direct []uint32) bool {
	var all uint32
	for i, key := range keys[:len(groups)] {
		group := direct[key] - 1
		groups[i] = group
		all |= group
	}
	return int32(all) >= 0
}

// pack puts the digits of some rows into their keys.
func (d Digit) pack(keys []uint64, rows column.Rows, shift int) {
	switch d.Codes.Width {
	case 1:
		pack(keys, d.Codes.Data, rows, &d, shift)
	case 2:
		pack(keys, column.Cast[uint16](d.Codes.Data), rows, &d, shift)
	default:
		pack(keys, column.Cast[uint32](d.Codes.Data), rows, &d, shift)
	}
}

func pack[T uint8 | uint16 | uint32](keys []uint64, codes []T, rows column.Rows, digit *Digit, shift int) {
	mapping, offset, factor := digit.Map, uint64(digit.Offset), uint64(1)<<shift
	switch {
	case rows.List == nil && mapping == nil:
		for i, code := range codes[rows.Start:][:len(keys)] {
			keys[i] |= (uint64(code) + offset) * factor
		}
	case rows.List == nil:
		for i, code := range codes[rows.Start:][:len(keys)] {
			keys[i] |= (uint64(mapping[code]) + offset) * factor
		}
	case mapping == nil:
		for i, row := range rows.List[:len(keys)] {
			keys[i] |= (uint64(codes[row]) + offset) * factor
		}
	default:
		for i, row := range rows.List[:len(keys)] {
			keys[i] |= (uint64(mapping[codes[row]]) + offset) * factor
		}
	}
}

func (g *Groups) continuesAscent() bool {
	known := g.narrow.Keys
	return slices.IsSorted(g.packed) && (len(known) == 0 || len(g.packed) == 0 || known[len(known)-1] <= g.packed[0])
}

func (g *Groups) numberAscending() {
	if len(g.packed) == 0 {
		return
	}
	if len(g.narrow.Keys) == 0 {
		g.narrow.Keys = append(g.narrow.Keys, g.packed[0])
	}
	last := len(g.narrow.Keys) - 1
	keys, previous := slices.Grow(g.narrow.Keys, len(g.packed))[:last+1+len(g.packed)], g.narrow.Keys[last]
	for i, key := range g.packed {
		step := 0
		if key != previous {
			step = 1
		}
		last += step
		keys[last], g.groups[i], previous = key, uint32(last), key
	}
	g.narrow.Keys = keys[:last+1]
}

func (g *Groups) makeDense() {
	if len(g.direct) < 1<<g.keyBits {
		g.direct = column.ForRandomAccess[uint32](1 << g.keyBits)
	}
	g.dense, g.narrow = true, intern.Ints{Keys: g.narrow.Keys}
	for group, key := range g.narrow.Keys {
		g.direct[key] = uint32(group) + 1
	}
}

func (g *Groups) numberDense() {
	direct, groups := g.direct, g.groups[:len(g.packed)]
	if g.settled = lookUp(groups, g.packed, direct); g.settled {
		return
	}
	for i, key := range g.packed {
		if int32(groups[i]) >= 0 {
			continue
		}
		if direct[key] == 0 {
			g.narrow.Keys = append(g.narrow.Keys, key)
			direct[key] = uint32(len(g.narrow.Keys))
		}
		groups[i] = direct[key] - 1
	}
}

func (g *Groups) numberWide() {
	g.key = column.Resize(g.key, g.words)
	for i := range g.groups {
		for word := range g.key {
			g.key[word] = g.packed[word*len(g.groups)+i]
		}
		g.groups[i] = g.wide.Add(column.Cast[byte](g.key))
	}
}

// Digits sets dst to one digit of the groups from start on.
func (g *Groups) Digits(dst []uint32, digit, start int) {
	keys, f := g.narrow.Keys, g.fields[digit]
	if g.words > 1 {
		keys = column.Cast[uint64](g.wide.Data)
	}
	if f.bits == 0 {
		clear(dst)
		return
	}
	at, mask := start*g.words+f.word, uint64(1)<<f.bits-1
	for i := range dst {
		dst[i] = uint32(keys[at] >> (f.shift & 63) & mask)
		at += g.words
	}
}

// Column gives one digit of every group, through mapping if that is not nil. The results must be below size.
func (g *Groups) Column(digit int, mapping []uint32, size int) column.Ints {
	codes := column.MakeInts(g.Len(), uint64(size-1))
	for start := 0; start < g.Len(); start += BatchRows {
		g.groups = column.Resize(g.groups, min(BatchRows, g.Len()-start))
		g.Digits(g.groups, digit, start)
		column.Translate(g.groups, mapping)
		column.Put(codes, start, g.groups, 0)
	}
	return codes
}

// AssignFrom gives the groups of some groups of another, whose digit from[i], through maps[i], is the digit i of this one.
// With nil from and maps, the digits are the same.
func (g *Groups) AssignFrom(other *Groups, start, end int, from []int, maps [][]uint32) []uint32 {
	count := end - start
	g.theirs = column.Resize(g.theirs, count*len(g.fields))
	digits := make([]Digit, len(g.fields))
	for i := range digits {
		source, these := i, g.theirs[i*count:][:count]
		if from != nil {
			source, digits[i].Map = from[i], maps[i]
		}
		other.Digits(these, source, start)
		digits[i].Codes = column.IntsOf(these)
	}
	return g.Assign(digits, column.Span(0, count))
}

// Widen makes room for digits that are below the given sizes, and keeps the groups as they are.
func (g *Groups) Widen(sizes []int) {
	fits := true
	for i, size := range sizes {
		fits = fits && bitsFor(size) <= g.fields[i].bits
	}
	if fits {
		return
	}
	roomy := make([]int, len(sizes))
	for i, size := range sizes {
		// A large digit is likely to go on growing, and no array will hold its keys anyway.
		if roomy[i] = max(size, 1<<g.fields[i].bits); size > 1<<g.fields[i].bits && size > 1<<16 {
			roomy[i] = min(16*size, 1<<32)
		}
	}
	old := *g
	*g = Groups{}
	g.Reset(roomy, old.cheap)
	for start := 0; start < old.Len(); start += BatchRows {
		g.AssignFrom(&old, start, min(start+BatchRows, old.Len()), nil, nil)
	}
}

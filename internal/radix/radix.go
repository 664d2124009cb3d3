// Package radix owns the sorting of keys that are, or can be cut into, integers.
package radix

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	digitBits = 11
	sortFrom  = 192 // fewer keys are sorted faster by comparing them
)

// Sort sorts keys by their bits from low up to high, above which they must all be alike. Keys that tie may end in any
// order. The scratch space must be as long as keys.
func Sort[T uint32 | uint64](keys, scratch []T, low, high int) {
	if len(keys) < sortFrom {
		slices.Sort(keys)
		return
	}
	widest := digitBits
	if len(keys) < 1<<digitBits {
		widest = 8
	}
	var starts [1 << digitBits]uint32
	from, to := keys, scratch[:len(keys)]
	for passes := (high - low + widest - 1) / widest; passes > 0; passes-- {
		width := (high - low + passes - 1) / passes
		shift, mask := uint(low)&63, (T(1)<<width-1)&(1<<digitBits-1)
		clear(starts[:mask+1])
		for _, key := range from {
			starts[key>>shift&mask]++
		}
		sum := uint32(0)
		for digit, count := range starts[:mask+1] {
			starts[digit], sum = sum, sum+count
		}
		for _, key := range from {
			digit := key >> shift & mask
			to[starts[digit]] = key
			starts[digit]++
		}
		from, to, low = to, from, low+width
	}
	if &from[0] != &keys[0] {
		copy(keys, from)
	}
}

// Order gives the positions of some numbers in their ascending order.
func Order(numbers []int64) []uint32 {
	if len(numbers) == 0 {
		return nil
	}
	// A word has a number's leading bits above its position. A few more than there are positions leave few ties.
	low, positionBits := slices.Min(numbers), bits.Len(uint(len(numbers)))
	needed := bits.Len64(uint64(slices.Max(numbers) - low))
	width := min(needed, 64-positionBits, positionBits+digitBits/2)
	words := make([]uint64, len(numbers))
	for i, n := range numbers {
		words[i] = uint64(n-low)>>(needed-width)<<positionBits | uint64(i)
	}
	Sort(words, make([]uint64, len(words)), positionBits, positionBits+width)
	order := make([]uint32, len(words))
	for start, end := 0, 0; start < len(words); start = end {
		for ; end < len(words) && words[end]>>positionBits == words[start]>>positionBits; end++ {
			order[end] = uint32(words[end] & (1<<positionBits - 1))
		}
		if end-start > 1 {
			slices.SortFunc(order[start:end], func(a, b uint32) int { return cmp.Compare(numbers[a], numbers[b]) })
		}
	}
	return order
}

// SortByBytes sorts numbers by their keys.
func SortByBytes(numbers []uint32, keyOf func(uint32) []byte) { sortByBytes(numbers, keyOf, 0) }

// sortByBytes sorts by a word of each key at a time, so that it reads the key once where a comparison sort would many times.
func sortByBytes(numbers []uint32, keyOf func(uint32) []byte, from int) {
	const wordsUpTo = 128
	if len(numbers) < sortFrom || from >= wordsUpTo {
		slices.SortFunc(numbers, func(a, b uint32) int { return bytes.Compare(keyOf(a), keyOf(b)) })
		return
	}
	words, before := make([]int64, len(numbers)), slices.Clone(numbers)
	for i, number := range numbers {
		var word [8]byte
		key := keyOf(number)
		copy(word[:], key[min(from, len(key)):])
		words[i] = int64(binary.BigEndian.Uint64(word[:]) ^ 1<<63)
	}
	if slices.Min(words) == slices.Max(words) {
		sortByBytes(numbers, keyOf, from+8)
		return
	}
	order := Order(words)
	for start, end := 0, 0; start < len(order); start = end {
		for ; end < len(order) && words[order[end]] == words[order[start]]; end++ {
			numbers[end] = before[order[end]]
		}
		if end-start > 1 {
			sortByBytes(numbers[start:end], keyOf, from+8)
		}
	}
}

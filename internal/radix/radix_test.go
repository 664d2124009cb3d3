package radix

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, draw := range map[string]func() int64{
		"close":    func() int64 { return random.Int64N(500) - 250 },
		"spread":   func() int64 { return int64(random.Uint64()) },
		"outliers": func() int64 { return []int64{math.MinInt64, math.MaxInt64, random.Int64N(1e6)}[random.IntN(3)] },
	} {
		for _, length := range []int{0, 1, 100, 5000} {
			numbers, got := make([]int64, length), make([]int64, length)
			for i := range numbers {
				numbers[i] = draw()
			}
			for i, position := range Order(numbers) {
				got[i] = numbers[position]
			}
			if !slices.Equal(got, slices.Sorted(slices.Values(numbers))) {
				t.Errorf("%d %s numbers are out of order", length, name)
			}
		}
	}
}

func TestSortByBytes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, prefixes := range [][]string{{""}, {"shared by all"}, {"a", "eight by", "\xff\xff", strings.Repeat("long", 50)}} {
		keys, numbers := make([]string, 5000), make([]uint32, 5000)
		for i := range keys {
			keys[i], numbers[i] = prefixes[random.IntN(len(prefixes))], uint32(i)
			for range random.IntN(20) {
				keys[i] += []string{"\x00", "a", "\xc3"}[random.IntN(3)]
			}
		}
		SortByBytes(numbers, func(number uint32) []byte { return []byte(keys[number]) })
		got := make([]string, len(keys))
		for i, number := range numbers {
			got[i] = keys[number]
		}
		if !slices.Equal(got, slices.Sorted(slices.Values(keys))) {
			t.Errorf("keys that start with %q are out of order", prefixes)
		}
	}
}

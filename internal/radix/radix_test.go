package radix

import (
	"math"
	"math/rand/v2"
	"slices"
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

package execute

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cubist-db/cubist/internal/value"
)

func TestPackedSortAgreesWithComparing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	floats := []float64{0, math.Copysign(0, -1), math.NaN(), -math.NaN(), math.Inf(1), math.Inf(-1), 1.5, -1.5, 1e-300}
	shift := 0
	kinds := []struct {
		of    value.Type
		value func() value.Value
	}{
		{value.Int8, func() value.Value { return value.OfInt(random.Int64N(5) - 2) }},
		{value.Int8, func() value.Value { return value.OfInt(math.MaxInt64 + random.Int64N(5) - 2) }},
		{value.Int8, func() value.Value { return value.OfInt(random.Int64N(3)<<60 + random.Int64N(3)) }},
		{value.Int8, func() value.Value { return value.OfInt(random.Int64N(3) << shift) }},
		{value.Int8, func() value.Value { return value.OfInt(random.Int64N(3) << shift) }},
		{value.Float8, func() value.Value { return value.OfFloat(floats[random.IntN(len(floats))]) }},
		{value.Numeric, func() value.Value { return value.OfDecimal(random.Int64N(2000)-1000, 2) }},
		{value.Numeric, func() value.Value { return value.OfDecimal(random.Int64N(30), random.Int32N(2)) }},
		{value.Text, func() value.Value { return value.OfText("abc"[random.IntN(3):]) }},
	}
	for round := range 3000 {
		var s sorter
		shift = 50 + random.IntN(13) // so that one key may fill the word exactly
		table := value.NewTable(2+random.IntN(1<<random.IntN(10)), 1+random.IntN(3))
		for position := range table[0] {
			kind, nulls := kinds[random.IntN(len(kinds))], random.IntN(4)
			s.keys = append(s.keys, sortKey{position: position, of: kind.of, direction: 1 - 2*random.IntN(2), nullsOrder: 1 - 2*random.IntN(2)})
			for _, row := range table {
				if random.IntN(3) >= nulls*nulls/3 {
					row[position] = kind.value()
				}
			}
		}
		needed := int64(random.IntN(len(table)+1) - 1)
		want := slices.SortedFunc(slices.Values(table), s.compare)
		got := s.sort(table, needed)
		if needed >= 0 {
			got, want = got[:needed], want[:needed]
		}
		if slices.CompareFunc(got, want, s.compare) != 0 {
			t.Fatalf("round %d: the first %d of %d rows by %+v are out of order", round, needed, len(table), s.keys)
		}
	}
}

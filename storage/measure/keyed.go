package measure

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/cubist-db/cubist/internal/value"
)

// keyScheme is a way to hold values as integers of the same order: one of the constants, or the scale of numerics.
type keyScheme int32

const (
	integerKeys keyScheme = -1
	floatKeys   keyScheme = -2
	maxScale    keyScheme = 16383 // PostgreSQL's
)

// keyedRun is a value, by its key, and how often it occurs.
type keyedRun struct{ key, count int64 }

func keyOf(v value.Value) (scheme keyScheme, key int64, ok bool) {
	switch v.Kind() {
	case value.KindInt:
		return integerKeys, v.Int(), true
	case value.KindFloat:
		return floatKeys, floatKey(v.Float()), true
	}
	coefficient, scale, ok := v.Decimal()
	return keyScheme(scale), coefficient, ok
}

func (s keyScheme) value(key int64) value.Value {
	switch s {
	case integerKeys:
		return value.OfInt(key)
	case floatKeys:
		return value.OfFloat(keyFloat(key))
	}
	return value.OfDecimal(key, int32(s))
}

func floatKey(f float64) int64 {
	if math.IsNaN(f) {
		f = math.NaN() // whose sign is positive, so that it comes last
	}
	return flipNegative(int64(math.Float64bits(f)))
}

func keyFloat(key int64) float64 { return math.Float64frombits(uint64(flipNegative(key))) }

func flipNegative(n int64) int64 { return n ^ n>>63&math.MaxInt64 }

// sortKeyed orders runs and joins those of one key. The result may or may not share their memory.
func sortKeyed(runs []keyedRun) []keyedRun {
	if len(runs) < 200 {
		slices.SortFunc(runs, func(a, b keyedRun) int { return cmp.Compare(a.key, b.key) })
	} else {
		runs = radixSort(runs)
	}
	joined := runs[:0]
	for _, run := range runs {
		if last := len(joined) - 1; last >= 0 && joined[last].key == run.key {
			joined[last].count += run.count
		} else {
			joined = append(joined, run)
		}
	}
	return joined
}

// radixSort takes one pass for each byte in the range of the keys.
func radixSort(runs []keyedRun) []keyedRun {
	least, most := runs[0].key, runs[0].key
	for _, run := range runs {
		least, most = min(least, run.key), max(most, run.key)
	}
	spare := make([]keyedRun, len(runs), cap(runs))
	for shift := 0; shift < bits.Len64(uint64(most-least)); shift += 8 {
		var next [256]int
		for _, run := range runs {
			next[byte((run.key-least)>>shift)]++
		}
		start := 0
		for digit, count := range next {
			next[digit], start = start, start+count
		}
		for _, run := range runs {
			digit := byte((run.key - least) >> shift)
			spare[next[digit]] = run
			next[digit]++
		}
		runs, spare = spare, runs
	}
	return runs
}

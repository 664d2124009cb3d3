package measure_test

import (
	"testing"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/measure"
)

// FuzzState checks that a stored state is refused, or can be merged, finished and stored again.
func FuzzState(f *testing.F) {
	half := []value.Value{value.OfFloat(0.5), value.OfBool(false)}
	kinds := []struct {
		measure  catalog.Measure
		function string
		args     []value.Value
	}{
		{measureOf(catalog.Histogram, 0, value.Int8), "percentile_disc", half},
		{measureOf(catalog.Digest, 0, value.Float8), "percentile_approx", half[:1]},
		{measureOf(catalog.Moments, 0, value.Int8), "stddev_samp", nil},
		{measureOf(catalog.Moments, 0, value.Float8), "var_pop", nil},
		{measureOf(catalog.HyperLogLog, 4, value.Int8), "count", nil},
		{measureOf(catalog.HyperLogLog, 14, value.Int8), "count", nil},
		{measureOf(catalog.TopN, 3, value.Int8, value.Int8), "top", []value.Value{value.OfInt(2)}},
	}
	for i, kind := range kinds {
		state := measure.New(kind.measure)
		for row := range int64(40) {
			v := value.OfInt(row * row % 31)
			if kind.measure.Args[0].Type.IsFloat() {
				v = value.OfFloat(float64(row) / 4)
			}
			if check(f, state.Add([]value.Value{v, v}[:len(kind.measure.Args)]...)); row%39 == 0 {
				f.Add(uint8(i), measure.Encode(nil, state))
			}
		}
	}
	f.Add(uint8(1), []byte{1, 0, 1, 0x7f, 1, 1})                                                                           // keys of a negative scale
	f.Add(uint8(6), []byte("\x01\x00\x00\x03\x00\x00\x03\x012\x03\x00\x02\x01\x018\x03\x00\x02\x01\x01\x01\x07\x01a\x01")) // a sum that is text
	f.Fuzz(func(t *testing.T, which uint8, data []byte) {
		kind := kinds[int(which)%len(kinds)]
		state, err := measure.Decode(kind.measure, data)
		if err != nil {
			return
		}
		if _, err := measure.Decode(kind.measure, measure.Encode(nil, state)); err != nil {
			t.Errorf("it cannot be read once it is stored again: %v", err)
		}
		if state.MergeEncoded(data) == nil {
			_, _ = state.Finish(kind.function, kind.args...)
		}
	})
}

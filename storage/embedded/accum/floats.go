package accum

import (
	"math"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/embedded/column"
)

// overflowed is a NaN that no source makes. It marks a sum that has overflowed, which is an error only for a query that
// uses it, and not for the build.
const overflowed = 0x7FF8_C0B1_5700_0001

type floatSums struct {
	sums []float64
	presence
	cells value.Vector
}

func (f *floatSums) Add(groups []uint32, total int, args []*value.Vector) error {
	return f.Merge(groups, total, args[0])
}

func (f *floatSums) Merge(groups []uint32, total int, cells *value.Vector) error {
	whole := cells.Floats != nil && cells.Nulls == nil
	f.prepare(len(f.sums), total, whole)
	f.sums = extend(f.sums, total, math.Copysign(0, -1)) // adding -0 changes nothing, not even -0
	sums := f.sums
	if whole {
		f.mark(groups, nil)
		numbers := cells.Floats[:len(groups)]
		for i, group := range groups {
			sums[group] = addFloats(sums[group], numbers[i])
		}
		return nil
	}
	for i, group := range groups {
		if v := cells.At(i); !v.IsNull() {
			sums[group], f.seen[group] = addFloats(sums[group], v.Float()), true
		}
	}
	return nil
}

func addFloats(a, b float64) float64 {
	if sum := a + b; sum*0 == 0 {
		return sum
	}
	return addBeyondFinite(a, b)
}

func addBeyondFinite(a, b float64) float64 {
	if a*0 == 0 && b*0 == 0 || math.Float64bits(a) == overflowed || math.Float64bits(b) == overflowed {
		return math.Float64frombits(overflowed)
	}
	if sum := a + b; !math.IsNaN(sum) {
		return sum
	}
	return math.NaN()
}

func (f *floatSums) Encode(groups []uint32) (*value.Vector, error) {
	f.cells.Floats, f.cells.Nulls = column.Pick(f.cells.Floats, f.sums, groups), f.nulls(groups)
	return &f.cells, nil
}

func (f *floatSums) Finish(groups []uint32, rows value.Table, column int) error {
	for i, group := range groups {
		if math.Float64bits(f.sums[group]) == overflowed {
			return sqlerr.New(pgerrcode.NumericValueOutOfRange, "value out of range: overflow")
		}
		if f.has(group) {
			rows[i][column] = value.OfFloat(f.sums[group])
		}
	}
	return nil
}

func (f *floatSums) Size() int { return 8*cap(f.sums) + cap(f.seen) }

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

// negativeZero has the bits of the sum of nothing: adding it changes no number, not even -0.
const negativeZero = math.MinInt64

type floatSums struct {
	lane
	presence
	cells value.Vector
}

func (f *floatSums) Add(groups []uint32, total int, args []*value.Vector) error {
	return f.Merge(groups, total, args[0])
}

func (f *floatSums) Merge(groups []uint32, total int, cells *value.Vector) error {
	whole := cells.Floats != nil && cells.Nulls == nil
	f.prepare(f.groups, total, whole)
	words, stride := f.extend(total)
	sums := column.Cast[float64](words)
	if whole {
		f.mark(groups, nil)
		numbers := cells.Floats[:len(groups)]
		for i, group := range groups {
			sum := &sums[int(group)*stride]
			*sum = addFloats(*sum, numbers[i])
		}
		return nil
	}
	for i, group := range groups {
		if v := cells.At(i); !v.IsNull() {
			sum := &sums[int(group)*stride]
			*sum, f.seen[group] = addFloats(*sum, v.Float()), true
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
	f.cells.Floats, f.cells.Nulls = column.Cast[float64](f.pick(column.Cast[int64](f.cells.Floats), groups)), f.nulls(groups)
	return &f.cells, nil
}

func (f *floatSums) Finish(groups []uint32, rows value.Table, column int) error {
	for i, group := range groups {
		if *f.at(group) == overflowed {
			return sqlerr.New(pgerrcode.NumericValueOutOfRange, "value out of range: overflow")
		}
		if f.has(group) {
			rows[i][column] = value.OfFloat(math.Float64frombits(uint64(*f.at(group))))
		}
	}
	return nil
}

func (f *floatSums) Size() int { return cap(f.seen) }

func (f *floatSums) hasOverflow() bool {
	for group := range uint32(f.groups) {
		if *f.at(group) == overflowed {
			return true
		}
	}
	return false
}

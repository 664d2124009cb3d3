package accum

import (
	"math"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/embedded/column"
)

// folds are minima, maxima, and sums but those of floats. Integers, and numerics of the first scale that arrives, go into
// a lane of int64. Everything else, and what overflows the lane, is folded apart as a value.
type folds struct {
	kind catalog.MeasureKind
	t    value.Type // of the result

	lane
	reach    float64 // no sum in the lane is further from 0
	scale    int32
	hasScale bool
	presence // in the lane
	rest     []value.Value

	cells value.Vector
}

func newFolds(kind catalog.MeasureKind, t value.Type, filtered bool, lanes *Lanes) *folds {
	f := &folds{kind: kind, t: t, presence: presence{tracked: filtered}}
	var identity int64
	switch {
	case kind == catalog.Min:
		identity = math.MaxInt64
	case kind == catalog.Max:
		identity = math.MinInt64
	case t.IsExact():
		f.t = value.Numeric
	}
	f.lane = lanes.add(identity)
	return f
}

func (f *folds) Add(groups []uint32, total int, args []*value.Vector) error {
	return f.Merge(groups, total, args[0])
}

func (f *folds) Merge(groups []uint32, total int, cells *value.Vector) error {
	inLane := cells.Ints != nil && f.takesScale(cells.Scale, cells.Nulls, len(groups))
	f.prepare(f.groups, total, inLane && cells.Nulls == nil)
	words, stride := f.extend(total)
	if !inLane {
		for i, group := range groups {
			if err := f.foldApart(group, cells.At(i)); err != nil {
				return err
			}
		}
		return nil
	}
	f.mark(groups, cells.Nulls)
	if f.kind == catalog.Sum {
		return f.sum(words, stride, groups, cells.Ints[:len(groups)], cells.Reach)
	}
	numbers, isMin := cells.Ints[:len(groups)], f.kind == catalog.Min
	for i, group := range groups {
		switch word := &words[int(group)*stride]; {
		case cells.Nulls != nil && cells.Nulls[i]:
		case isMin:
			*word = min(*word, numbers[i])
		default:
			*word = max(*word, numbers[i])
		}
	}
	return nil
}

// takesScale reports whether numbers of a scale belong in the lane. The first that are not NULL decide.
func (f *folds) takesScale(scale int32, nulls []bool, rows int) bool {
	for row := 0; row < rows && !f.hasScale; row++ {
		f.scale, f.hasScale = scale, nulls == nil || !nulls[row]
	}
	return f.hasScale && scale == f.scale
}

func (f *folds) sum(words []int64, stride int, groups []uint32, numbers []int64, reach float64) error {
	if reach == 0 {
		var magnitudes int64
		for _, n := range numbers {
			magnitudes |= n ^ n>>63
		}
		reach = float64(magnitudes) + 1
	}
	// As long as all numbers together could not overflow, no group need be watched.
	if f.reach += reach * float64(len(numbers)); f.reach < 1<<62 {
		addAll(words, stride, groups, numbers)
		return nil
	}
	for i, group := range groups {
		word, n := &words[int(group)*stride], numbers[i]
		if sum := *word + n; (*word^sum)&(n^sum) >= 0 {
			*word = sum
			continue
		}
		if err := f.foldApart(group, f.box(*word)); err != nil {
			return err
		}
		*word = n
	}
	return nil
}

func (f *folds) box(n int64) value.Value {
	if f.t.OID == value.Numeric.OID { // Is would copy both types, for each group
		return value.OfDecimal(n, f.scale)
	}
	return value.OfInt(n)
}

func (f *folds) foldApart(group uint32, v value.Value) (err error) {
	if v.IsNull() {
		return nil
	}
	if v.Kind() == value.KindInt && f.t.Is(value.Numeric) {
		v = value.OfDecimal(v.Int(), 0)
	}
	f.rest = extend(f.rest, f.groups, value.Null)
	f.rest[group], err = f.fold(f.rest[group], v)
	return err
}

// fold combines a state, which may be NULL, with a value, which may be borrowed.
func (f *folds) fold(state, v value.Value) (value.Value, error) {
	switch {
	case state.IsNull():
		return v.Clone(), nil
	case f.kind != catalog.Sum:
		if order := value.Compare(f.t, v, state); order != 0 && order < 0 == (f.kind == catalog.Min) {
			return v.Clone(), nil
		}
		return state, nil
	case f.t.Is(value.Interval):
		sum, err := value.AddSpans(state.Span(), v.Span())
		return value.OfSpan(sum), err
	}
	return value.AddNumeric(state, v)
}

func (f *folds) result(group uint32) (value.Value, error) {
	apart := value.Null
	if int(group) < len(f.rest) {
		apart = f.rest[group]
	}
	switch {
	case !f.has(group):
		return apart, nil
	case apart.IsNull():
		return f.box(*f.at(group)), nil
	}
	return f.fold(apart, f.box(*f.at(group)))
}

func (f *folds) Encode(groups []uint32) (*value.Vector, error) {
	if f.rest != nil {
		f.cells = value.Vector{Type: f.t, Values: column.Resize(f.cells.Values, len(groups))}
		for i, group := range groups {
			var err error
			if f.cells.Values[i], err = f.result(group); err != nil {
				return nil, err
			}
		}
		return &f.cells, nil
	}
	f.cells = value.Vector{Type: f.t, Scale: f.scale, Nulls: f.nulls(groups), Ints: f.pick(f.cells.Ints, groups)}
	for i, null := range f.cells.Nulls {
		if null {
			f.cells.Ints[i] = 0
		}
	}
	return &f.cells, nil
}

func (f *folds) Finish(groups []uint32, rows value.Table, column int) (err error) {
	if f.rest == nil && !f.tracked {
		for i, group := range groups {
			rows[i][column] = f.box(*f.at(group))
		}
		return nil
	}
	for i, group := range groups {
		if rows[i][column], err = f.result(group); err != nil {
			return err
		}
	}
	return nil
}

func (f *folds) Size() int { return cap(f.seen) + 48*cap(f.rest) }

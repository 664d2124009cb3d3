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
	kind     catalog.MeasureKind
	t        value.Type // of the result
	identity int64

	lane     []int64
	scale    int32
	hasScale bool
	presence // in the lane
	rest     []value.Value

	cells value.Vector
}

func newFolds(kind catalog.MeasureKind, t value.Type, filtered bool) *folds {
	f := &folds{kind: kind, t: t, presence: presence{tracked: filtered}}
	switch {
	case kind == catalog.Min:
		f.identity = math.MaxInt64
	case kind == catalog.Max:
		f.identity = math.MinInt64
	case t.IsExact():
		f.t = value.Numeric
	}
	return f
}

func (f *folds) Add(groups []uint32, total int, args []*value.Vector) error {
	return f.Merge(groups, total, args[0])
}

func (f *folds) Merge(groups []uint32, total int, cells *value.Vector) error {
	inLane := cells.Ints != nil && f.takesScale(cells.Scale, cells.Nulls, len(groups))
	f.prepare(len(f.lane), total, inLane && cells.Nulls == nil)
	f.lane = extend(f.lane, total, f.identity)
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
		return f.sum(groups, cells.Ints)
	}
	lane, numbers, isMin := f.lane, cells.Ints[:len(groups)], f.kind == catalog.Min
	for i, group := range groups {
		switch {
		case cells.Nulls != nil && cells.Nulls[i]:
		case isMin:
			lane[group] = min(lane[group], numbers[i])
		default:
			lane[group] = max(lane[group], numbers[i])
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

func (f *folds) sum(groups []uint32, numbers []int64) error {
	for {
		done := addUntilOverflow(f.lane, groups, numbers)
		if done == len(groups) {
			return nil
		}
		groups, numbers = groups[done:], numbers[done:]
		if err := f.foldApart(groups[0], f.box(f.lane[groups[0]])); err != nil {
			return err
		}
		f.lane[groups[0]] = 0
	}
}

func addUntilOverflow(sums []int64, groups []uint32, numbers []int64) (done int) {
	numbers = numbers[:len(groups)]
	for i, group := range groups {
		before, n := sums[group], numbers[i]
		sum := before + n
		if (before^sum)&(n^sum) < 0 {
			return i
		}
		sums[group] = sum
	}
	return len(groups)
}

func (f *folds) box(n int64) value.Value {
	if f.t.Is(value.Numeric) {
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
	f.rest = extend(f.rest, len(f.lane), value.Null)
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
		return f.box(f.lane[group]), nil
	}
	return f.fold(apart, f.box(f.lane[group]))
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
	f.cells = value.Vector{Type: f.t, Scale: f.scale, Nulls: f.nulls(groups), Ints: column.Pick(f.cells.Ints, f.lane, groups)}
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
			rows[i][column] = f.box(f.lane[group])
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

func (f *folds) Size() int { return 8*cap(f.lane) + cap(f.seen) + 48*cap(f.rest) }

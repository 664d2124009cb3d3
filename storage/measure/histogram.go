package measure

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

// histogram counts each value. New runs are appended in any order, and sorted once they outnumber the rest.
type histogram struct {
	t value.Type
	// keyed holds the values while one scheme fits them all, which makes them quick to sort and small to store.
	scheme keyScheme
	keyed  []keyedRun
	// boxed holds them otherwise.
	boxed []boxedRun
	// sorted is how many runs there were when they were last put in order.
	sorted int
	// approximate makes this a t-digest: see digest.go.
	approximate bool
}

type boxedRun struct {
	v     value.Value
	count int64
}

func (h *histogram) Add(args ...value.Value) error {
	if !args[0].IsNull() {
		h.add(args[0].Clone(), 1)
		h.grew()
	}
	return nil
}

func (h *histogram) add(v value.Value, count int64) {
	if scheme, key, ok := keyOf(v); ok && h.adopt(scheme) {
		h.keyed = append(h.keyed, keyedRun{key, count})
		return
	}
	for _, run := range h.keyed {
		h.boxed = append(h.boxed, boxedRun{h.scheme.value(run.key), run.count})
	}
	h.keyed, h.boxed = nil, append(h.boxed, boxedRun{v, count})
}

// adopt reports whether keys of a scheme can be appended as they are.
func (h *histogram) adopt(scheme keyScheme) bool {
	if h.runs() == 0 {
		h.scheme = scheme
	}
	return h.scheme == scheme && len(h.boxed) == 0
}

func (h *histogram) runs() int { return len(h.keyed) + len(h.boxed) }

func (h *histogram) run(i int) boxedRun {
	if len(h.keyed) > 0 {
		return boxedRun{h.scheme.value(h.keyed[i].key), h.keyed[i].count}
	}
	return h.boxed[i]
}

func (h *histogram) count(i int) int64 {
	if len(h.keyed) > 0 {
		return h.keyed[i].count
	}
	return h.boxed[i].count
}

func (h *histogram) grew() {
	if h.runs() > 4*h.sorted+256 {
		h.sort()
		h.compress(workingCentroids)
	}
}

// sort orders the runs and joins those of equal values.
func (h *histogram) sort() {
	if h.sorted == h.runs() {
		return
	}
	h.keyed = sortKeyed(h.keyed)
	slices.SortFunc(h.boxed, func(a, b boxedRun) int { return value.Compare(h.t, a.v, b.v) })
	joined := h.boxed[:0]
	for _, run := range h.boxed {
		if last := len(joined) - 1; last >= 0 && value.Compare(h.t, joined[last].v, run.v) == 0 {
			joined[last].count += run.count
		} else {
			joined = append(joined, run)
		}
	}
	h.boxed = joined
	h.sorted = h.runs()
}

func (h *histogram) Merge(other State) error {
	o := other.(*histogram)
	if len(o.boxed) == 0 && h.adopt(o.scheme) {
		h.keyed = append(h.keyed, o.keyed...)
	} else {
		for i := range o.runs() {
			run := o.run(i)
			h.add(run.v, run.count)
		}
	}
	h.grew()
	return nil
}

// encode writes the boxed runs, then the scheme and the keyed runs, each key as its distance from the last.
func (h *histogram) encode(dst []byte) []byte {
	h.sort()
	h.compress(storedCentroids)
	dst = binary.AppendUvarint(dst, uint64(len(h.boxed)))
	for _, run := range h.boxed {
		dst = binary.AppendUvarint(value.AppendStored(dst, run.v), uint64(run.count))
	}
	dst = binary.AppendVarint(binary.AppendUvarint(dst, uint64(len(h.keyed))), int64(h.scheme))
	var last int64
	for _, run := range h.keyed {
		dst, last = binary.AppendUvarint(binary.AppendVarint(dst, run.key-last), uint64(run.count)), run.key
	}
	return dst
}

func (h *histogram) MergeEncoded(data []byte) error {
	r, left := openEncoded(data), uint64(1<<53) // ranks are floats
	readCount := func() int64 {
		count := r.Uvarint()
		if count == 0 || count > left {
			r.Fail()
		}
		left -= count
		return int64(count)
	}
	for range r.Count() {
		if v := r.Value(); h.admits(v) {
			h.add(v, readCount())
		} else {
			r.Fail()
		}
	}
	count, scheme := r.Count(), keyScheme(r.Varint())
	if count > 0 && (scheme < floatKeys || scheme > maxScale || !h.admits(scheme.value(0))) {
		r.Fail()
		return r.Err
	}
	direct := h.adopt(scheme)
	var key int64
	for range count {
		if key += r.Varint(); direct {
			h.keyed = append(h.keyed, keyedRun{key, readCount()})
		} else {
			h.add(scheme.value(key), readCount())
		}
	}
	if err := closeEncoded(&r); err != nil {
		return err
	}
	h.grew()
	return nil
}

// admits reports whether a stored value can be compared with the others.
func (h *histogram) admits(v value.Value) bool {
	return !v.IsNull() && (v.Kind() == value.KindFloat) == h.t.IsFloat() && (h.runs() == 0 || v.Kind() == h.run(0).v.Kind())
}

func (h *histogram) Finish(function string, args ...value.Value) (value.Value, error) {
	if args[0].IsNull() {
		return value.Null, nil
	}
	fraction := args[0].Float()
	if !(fraction >= 0 && fraction <= 1) {
		return value.Null, sqlerr.New(pgerrcode.NumericValueOutOfRange, "percentile value %.6g is not between 0 and 1", fraction)
	}
	h.sort()
	var total int64
	for i := range h.runs() {
		total += h.count(i)
	}
	if total == 0 {
		return value.Null, nil
	}
	row := func(rank float64) value.Value {
		if len(args) > 1 && args[1].IsTrue() {
			return h.at(total - 1 - int64(rank))
		}
		return h.at(int64(rank))
	}
	switch function {
	case "percentile_disc":
		return row(max(math.Ceil(fraction*float64(total)), 1) - 1), nil
	case "percentile_cont", "percentile_approx":
		if err := h.checkFloatRange(); err != nil {
			return value.Null, err
		}
		rank, proportion := math.Modf(fraction * float64(total-1))
		result := toFloat(row(rank))
		if proportion > 0 {
			result += float64(proportion * (toFloat(row(rank+1)) - result)) // the conversion forbids a fused multiply-add
		}
		return value.OfFloat(result), nil
	}
	return value.Null, unknownFunction(function)
}

// checkFloatRange fails as the cast of each numeric to double precision does.
func (h *histogram) checkFloatRange() error {
	const safeScale = 300
	for i := 0; i < h.runs() && (len(h.boxed) > 0 || h.scheme > safeScale); i++ {
		if v := h.run(i).v; v.Kind() == value.KindNumeric && !fitsFloat(v) {
			if _, err := value.ParseText(value.Float8, string(value.AppendText(nil, value.Numeric, v, nil)), nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func fitsFloat(numeric value.Value) bool {
	f := value.NumericToFloat(numeric)
	return f != 0 && !math.IsInf(f, 0)
}

// at is the value of a rank, from 0 and ascending.
func (h *histogram) at(rank int64) value.Value {
	i := 0
	for ; rank >= h.count(i) && i < h.runs()-1; i++ {
		rank -= h.count(i)
	}
	return h.run(i).v
}

func toFloat(v value.Value) float64 {
	if v.Kind() == value.KindFloat {
		return v.Float()
	}
	return value.NumericToFloat(v)
}

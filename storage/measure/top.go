package measure

import (
	"encoding/binary"
	"slices"

	"github.com/cubist-db/cubist/internal/value"
)

// topN sums by key. In memory it keeps every key that it is given; encoding cuts it down to the largest sums.
//
// Each cut part comes with a ceiling, which is at least 0 and at least any sum that it dropped. A key's sum is exact if
// every cut part kept it, and otherwise at most the sum so far plus the ceilings of the parts that did not. An answer
// needs only those upper bounds, as all that it reports is exact.
type topN struct {
	keyType value.Type
	size    int
	entries []topEntry
	byKey   map[string]int
	cuts    int         // how many cut parts were merged
	ceiling value.Value // the total of their ceilings, and so the most that a key without an entry can have
	// lostNull says that a dropped key's sum may be NULL, which would rank it first.
	lostNull bool
}

type topEntry struct {
	key, sum value.Value
	kept     int         // how many of the cut parts had its exact sum
	excused  value.Value // the share of the ceiling that does not apply to it
}

// capacity is how many keys a cell keeps. A key must be in every cell that is rolled up, so the margin is wide.
func (t *topN) capacity() int { return max(20*t.size, 1000) }

func (t *topN) Add(args ...value.Value) error {
	var c calculator
	t.include(topEntry{key: args[1], sum: args[0], excused: zero}, &c)
	return c.err
}

func (t *topN) include(e topEntry, c *calculator) {
	var buffer [64]byte
	key := value.AppendKey(buffer[:0], t.keyType, e.key)
	at, ok := t.byKey[string(key)]
	if !ok {
		if t.byKey == nil {
			t.byKey = map[string]int{}
		}
		at, t.byKey[string(key)] = len(t.entries), len(t.entries)
		t.entries = append(t.entries, topEntry{key: e.key.Clone(), excused: zero})
	}
	own := &t.entries[at]
	if !e.sum.IsNull() {
		own.sum = c.add(orZero(own.sum), e.sum)
	}
	if own.kept += e.kept; e.excused.Sign() != 0 {
		own.excused = c.add(own.excused, e.excused)
	}
}

func orZero(sum value.Value) value.Value {
	if sum.IsNull() {
		return zero
	}
	return sum
}

func (t *topN) Merge(other State) error {
	var c calculator
	o := other.(*topN)
	t.cuts, t.ceiling, t.lostNull = t.cuts+o.cuts, c.add(t.ceiling, o.ceiling), t.lostNull || o.lostNull
	for _, e := range o.entries {
		t.include(e, &c)
	}
	return c.err
}

// rankedEntry is an entry with the most that its sum can be. An overflow makes that NaN, which proves nothing.
type rankedEntry struct {
	*topEntry
	most  value.Value
	exact bool
}

// ranked orders the entries: NULL sums, then by descending upper bound.
func (t *topN) ranked() []rankedEntry {
	var c calculator
	ranked := make([]rankedEntry, len(t.entries))
	for i := range t.entries {
		e := &t.entries[i]
		ranked[i] = rankedEntry{topEntry: e, most: e.sum, exact: e.kept == t.cuts}
		if !ranked[i].exact && !e.sum.IsNull() {
			ranked[i].most = c.add(e.sum, c.sub(t.ceiling, e.excused))
		}
	}
	slices.SortFunc(ranked, func(a, b rankedEntry) int {
		if a.most.IsNull() || b.most.IsNull() {
			return int(value.OfBool(b.most.IsNull()).Int() - value.OfBool(a.most.IsNull()).Int())
		}
		return compareSums(b.most, a.most)
	})
	return ranked
}

func compareSums(a, b value.Value) int { return value.Compare(value.Numeric, a, b) }

// encode writes the state as one part: whether it is cut, its ceiling, and its entries. One that is not exact has the
// share of the ceiling that it is excused.
func (t *topN) encode(dst []byte) []byte {
	var c calculator
	ranked, ceiling, lostNull := t.ranked(), t.ceiling, t.lostNull
	if len(ranked) > t.capacity() {
		if largest := ranked[t.capacity()].most; largest.IsNull() {
			lostNull = true
		} else if compareSums(largest, ceiling) > 0 {
			ceiling = largest
		}
		ranked = ranked[:t.capacity()]
	}
	dst = appendFlag(appendFlag(dst, t.cuts > 0 || len(ranked) < len(t.entries)), lostNull)
	dst = binary.AppendUvarint(value.AppendStored(dst, ceiling), uint64(len(ranked)))
	for _, e := range ranked {
		if dst = appendFlag(value.AppendStored(value.AppendStored(dst, e.key), e.sum), e.exact); !e.exact {
			dst = value.AppendStored(dst, c.add(e.excused, c.sub(ceiling, t.ceiling)))
		}
	}
	return dst
}

func (t *topN) MergeEncoded(data []byte) error {
	var c calculator
	r := openEncoded(data)
	cuts, lostNull, ceiling := int(r.Uvarint()), r.Uvarint() != 0, readNumeric(&r)
	t.cuts, t.ceiling, t.lostNull = t.cuts+cuts, c.add(t.ceiling, ceiling), t.lostNull || lostNull
	for range r.Count() {
		e := topEntry{key: r.Value(), sum: r.Value(), kept: cuts, excused: ceiling}
		if r.Uvarint() == 0 {
			e.kept, e.excused = 0, readNumeric(&r)
		}
		t.include(e, &c)
	}
	if err := closeEncoded(&r); err != nil {
		return err
	}
	return c.err
}

func (t *topN) Finish(function string, args ...value.Value) (value.Value, error) {
	if function != "top" {
		return value.Null, unknownFunction(function)
	}
	var top []value.Value
	missing, least := args[0].Int(), value.NaN
	for _, e := range t.ranked() {
		if missing <= 0 && !e.most.IsNull() && compareSums(e.most, least) < 0 {
			break
		}
		if !e.exact {
			return value.Null, nil
		}
		if top = append(top, e.key, e.sum); !e.sum.IsNull() {
			missing, least = missing-1, e.sum
		}
	}
	// With a NaN among the first, a bound of infinity could still tie: infinity - infinity is NaN.
	if t.cuts > 0 && (t.lostNull || missing > 0 || least.IsNaN() || compareSums(least, t.ceiling) <= 0) {
		return value.Null, nil
	}
	return value.OfArray(top), nil
}

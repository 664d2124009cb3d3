package measure

import (
	"encoding/binary"
	"math"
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
	byInt   map[int64]int
	byKey   map[string]int
	cuts    int         // how many cut parts were merged
	ceiling value.Value // the total of their ceilings, and so the most that a key without an entry can have
	// lostNull says that a dropped key's sum may be NULL, which would rank it first.
	lostNull bool

	// unread are encoded parts that are not merged in yet. Their first few entries usually prove an answer.
	unread      [][]byte
	unreadBytes int
}

const mostUnreadBytes = 16 << 20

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

// entryOf finds or adds the entry of a key.
func (t *topN) entryOf(key value.Value) *topEntry {
	if t.entries == nil {
		t.byInt, t.byKey = map[int64]int{}, map[string]int{}
	}
	var at int
	var known bool
	if key.Kind() == value.KindInt {
		if at, known = t.byInt[key.Int()]; !known {
			t.byInt[key.Int()] = len(t.entries)
		}
	} else {
		var buffer [64]byte
		bytes := value.AppendKey(buffer[:0], t.keyType, key)
		if at, known = t.byKey[string(bytes)]; !known {
			t.byKey[string(bytes)] = len(t.entries)
		}
	}
	if !known {
		at, t.entries = len(t.entries), append(t.entries, topEntry{key: key.Clone(), excused: zero})
	}
	return &t.entries[at]
}

func (t *topN) include(e topEntry, c *calculator) {
	own := t.entryOf(e.key)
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
	t.unread, t.unreadBytes = append(t.unread, o.unread...), t.unreadBytes+o.unreadBytes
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
	if t.readAll() != nil {
		t.cuts, t.lostNull = t.cuts+1, true // which proves nothing
	}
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
	if t.unread, t.unreadBytes = append(t.unread, slices.Clone(data)), t.unreadBytes+len(data); t.unreadBytes > mostUnreadBytes {
		return t.readAll()
	}
	return nil
}

func (t *topN) readAll() error { return t.read(math.MaxInt) }

// read merges in the unread parts, as if each had been cut down to the given number of entries.
func (t *topN) read(depth int) error {
	var c calculator
	var entries []topEntry
	for _, part := range t.unread {
		r := openEncoded(part)
		cuts, lostNull, ceiling := int(r.Uvarint()), r.Uvarint() != 0, readNumeric(&r)
		count := r.Count()
		for entries = entries[:0]; len(entries) < count && len(entries) <= depth; {
			e := topEntry{key: r.Value(), sum: r.Value(), kept: 1, excused: ceiling}
			if !e.sum.IsNull() && e.sum.Kind() != value.KindNumeric {
				r.Fail()
			}
			if r.Uvarint() == 0 {
				e.kept, e.excused = 0, readNumeric(&r)
			}
			entries = append(entries, e)
		}
		if r.Err != nil {
			return r.Err
		}
		raise := zero
		if count > depth {
			next := entries[depth]
			entries, r.Rest, cuts, lostNull = entries[:depth], nil, 1, lostNull || next.sum.IsNull()
			if above := c.sub(orZero(next.sum), next.excused); compareSums(above, zero) > 0 {
				raise = above
			}
		}
		if err := closeEncoded(&r); err != nil {
			return err
		}
		t.cuts, t.ceiling, t.lostNull = t.cuts+cuts, c.add(t.ceiling, c.add(ceiling, raise)), t.lostNull || lostNull
		for _, e := range entries {
			e.kept, e.excused = e.kept*cuts, c.add(e.excused, raise)
			t.include(e, &c)
		}
	}
	t.unread, t.unreadBytes = nil, 0
	return c.err
}

func (t *topN) Finish(function string, args ...value.Value) (value.Value, error) {
	if function != "top" {
		return value.Null, unknownFunction(function)
	}
	for depth := 4 * int(args[0].Int()); depth < t.capacity() && t.unread != nil; depth *= 8 {
		heads := &topN{keyType: t.keyType, size: t.size, ceiling: zero}
		if err := heads.Merge(t); err != nil {
			return value.Null, err
		}
		if err := heads.read(depth); err != nil {
			return value.Null, err
		}
		if top := heads.top(args[0].Int()); !top.IsNull() {
			return top, nil
		}
	}
	if err := t.readAll(); err != nil {
		return value.Null, err
	}
	return t.top(args[0].Int()), nil
}

// top gives NULL unless the entries prove which are the first.
func (t *topN) top(count int64) value.Value {
	var top []value.Value
	missing, least := count, value.NaN
	for _, e := range t.ranked() {
		if missing <= 0 && !e.most.IsNull() && compareSums(e.most, least) < 0 {
			break
		}
		if !e.exact {
			return value.Null
		}
		if top = append(top, e.key, e.sum); !e.sum.IsNull() {
			missing, least = missing-1, e.sum
		}
	}
	// With a NaN among the first, a bound of infinity could still tie: infinity - infinity is NaN.
	if t.cuts > 0 && (t.lostNull || missing > 0 || least.IsNaN() || compareSums(least, t.ceiling) <= 0) {
		return value.Null
	}
	return value.OfArray(top)
}

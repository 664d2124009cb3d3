package measure

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
)

// A store that merges states by its own means makes them from their parts here, so that they finish as any other does.

// OfRuns makes a Histogram or Digest in which values[i] occurs counts[i] times.
func OfRuns(m catalog.Measure, values, counts []value.Value) State {
	h := New(m).(*histogram)
	for i, v := range values {
		h.add(v, counts[i].Int())
	}
	h.grew()
	return h
}

// OfExactMoments makes the Moments of integers or numerics.
func OfExactMoments(count int64, sum, squares value.Value) State {
	return &exactMoments{count, sum, squares}
}

// OfFloatMoments makes the Moments of floats. deviations is the sum of squared differences from the mean.
func OfFloatMoments(count int64, sum, deviations float64) State {
	return &floatMoments{float64(count), sum, deviations}
}

// Hash is what a HyperLogLog sees of a value: the XXH3 of a KindInt's eight bytes, of text itself, or else of its key.
func Hash(t value.Type, v value.Value) uint64 {
	var buffer [64]byte
	switch {
	case v.Kind() == value.KindInt:
		return xxh3.Hash(binary.LittleEndian.AppendUint64(buffer[:0], uint64(v.Int())))
	case v.Kind() == value.KindText && !t.Is(value.Bpchar):
		return xxh3.HashString(v.Text())
	}
	return xxh3.Hash(value.AppendKey(buffer[:0], t, v))
}

// ExactHashes is the most hashes that a HyperLogLog counts one by one.
func ExactHashes(m catalog.Measure) int { return 1 << m.Size / 8 }

// OfHashes makes a HyperLogLog. Unless the hashes are all that there are, there were more than ExactHashes, and these
// need only fill the registers alike: the first m.Size bits name a register, which keeps the most leading zeros of the rest.
func OfHashes(m catalog.Measure, hashes []uint64, all bool) State {
	h := New(m).(*hyperLogLog)
	if !all {
		h.registers()
	}
	for _, hash := range hashes {
		h.insert(hash)
	}
	return h
}

// TopCapacity is how many keys a TopN keeps.
func TopCapacity(m catalog.Measure) int { return (&topN{size: m.Size}).capacity() }

// OfTop makes a TopN from all keys with their sums, or from at least the first TopCapacity+1 by descending sum.
func OfTop(m catalog.Measure, keys, sums []value.Value) (State, error) {
	s := New(m)
	for i, key := range keys {
		if err := s.Add(sums[i], key); err != nil {
			return nil, err
		}
	}
	if len(keys) > TopCapacity(m) {
		return Decode(m, Encode(nil, s)) // which cuts it, and notes the ceiling
	}
	return s, nil
}

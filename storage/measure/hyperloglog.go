package measure

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/axiomhq/hyperloglog"

	"github.com/cubist-db/cubist/internal/value"
)

// hyperLogLog keeps the hashes themselves while they take less room than the registers would. Most cells stay so, and
// are merged without building a sketch for each. The estimate does not depend on how the rows were split or merged.
type hyperLogLog struct {
	t         value.Type
	precision uint8
	hashes    []uint64
	distinct  int                 // how many hashes there were when repeats were last removed
	sketch    *hyperloglog.Sketch // nil while there are few hashes
	// stored is the union of the encoded sketches that are not in sketch yet. Taking that needs no decoding.
	stored []byte
}

// sketchHeader is what comes before the registers, of one byte each, in an encoded sketch.
const sketchHeader = 8

func (h *hyperLogLog) Add(args ...value.Value) error {
	if args[0].IsNull() {
		return nil
	}
	h.insert(Hash(h.t, args[0]))
	return nil
}

func (h *hyperLogLog) insert(hash uint64) {
	if h.sketch != nil {
		h.sketch.InsertHash(hash)
	} else if h.hashes = append(h.hashes, hash); len(h.hashes) > 2*h.distinct+32 {
		h.tidy()
	}
}

func (h *hyperLogLog) tidy() {
	if h.stored != nil {
		var union hyperloglog.Sketch
		_ = union.UnmarshalBinary(h.stored) // MergeEncoded has checked it
		_, h.stored = h.registers().Merge(&union), nil
	}
	slices.Sort(h.hashes)
	h.hashes = slices.Compact(h.hashes)
	if h.distinct = len(h.hashes); 8*h.distinct > 1<<h.precision {
		h.registers()
	}
}

// registers gives up the hashes for a sketch.
func (h *hyperLogLog) registers() *hyperloglog.Sketch {
	if h.sketch == nil {
		h.sketch, _ = hyperloglog.NewSketch(h.precision, false) // the measure's definition has checked the precision
		for _, hash := range h.hashes {
			h.sketch.InsertHash(hash)
		}
		h.hashes = nil
	}
	return h.sketch
}

func (h *hyperLogLog) Merge(other State) error {
	o := other.(*hyperLogLog)
	if o.stored != nil {
		h.unite(o.stored)
	}
	if o.sketch != nil {
		return h.registers().Merge(o.sketch)
	}
	for _, hash := range o.hashes {
		h.insert(hash)
	}
	return nil
}

func (h *hyperLogLog) encode(dst []byte) []byte {
	h.tidy()
	if dst = appendFlag(dst, h.sketch != nil); h.sketch != nil {
		dst, _ = h.sketch.AppendBinary(dst) // it fails only for a bad precision
	}
	for _, hash := range h.hashes {
		dst = binary.LittleEndian.AppendUint64(dst, hash)
	}
	return dst
}

func (h *hyperLogLog) MergeEncoded(data []byte) error {
	r := openEncoded(data)
	if r.Uvarint() == 0 {
		for len(r.Rest) > 0 {
			h.insert(r.Uint64())
		}
		return r.Err
	}
	switch {
	case len(r.Rest) != sketchHeader+1<<h.precision:
		r.Fail()
	case h.stored == nil && new(hyperloglog.Sketch).UnmarshalBinary(r.Rest) != nil:
		r.Fail()
	default:
		h.unite(r.Rest)
	}
	return r.Err
}

// unite keeps the greater of each two registers, eight at a time. No register reaches 128.
func (h *hyperLogLog) unite(encoded []byte) {
	if h.registers(); h.stored == nil {
		h.stored = slices.Clone(encoded)
		return
	}
	const tops = 0x8080808080808080
	for own, other := h.stored[sketchHeader:], encoded[sketchHeader:]; len(own) >= 8 && len(other) >= 8; own, other = own[8:], other[8:] {
		a, b := binary.LittleEndian.Uint64(own), binary.LittleEndian.Uint64(other)
		keepA := (((a | tops) - b) & tops >> 7) * 0xFF
		binary.LittleEndian.PutUint64(own, a&keepA|b&^keepA)
	}
}

func (h *hyperLogLog) Finish(function string, _ ...value.Value) (value.Value, error) {
	if function != "count" {
		return value.Null, unknownFunction(function)
	}
	if h.tidy(); h.sketch != nil {
		encoded, err := h.sketch.MarshalBinary()
		return value.OfInt(estimate(encoded[sketchHeader:])), err
	}
	return value.OfInt(int64(h.distinct)), nil
}

// estimate is Ertl's improved raw estimator, without its term for counts near 2^64. It needs only a tally of the registers,
// where the library's takes a power for each, which costs more than merging a year of cells.
func estimate(registers []byte) int64 {
	var tally [256]int
	for _, register := range registers {
		tally[register]++
	}
	size, sum := float64(len(registers)), 0.0
	for rank := 64; rank > 0; rank-- {
		sum = (sum + float64(tally[rank])) / 2
	}
	empty := float64(tally[0]) / size
	sigma := empty
	for weight := 1.0; empty > 1e-20 && weight < 1<<62; weight *= 2 {
		empty *= empty
		sigma += empty * weight
	}
	return int64(math.Round(size * size / (2 * math.Ln2) / (sum + size*sigma)))
}

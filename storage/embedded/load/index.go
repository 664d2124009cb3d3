package load

import (
	"math"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/dict"
	"github.com/cubist-db/cubist/storage/embedded/intern"
)

// keyIndex finds the class of the lookup row that has a key.
type keyIndex struct {
	types []value.Type
	// classes is by slot. Its last slot is for keys that no row has.
	classes column.Ints
	// A key of one integer has the slot key-low if the keys lie close together, and else its number in ints. Any other key
	// has its number in bytes.
	integer, direct bool
	low             int64
	ints            intern.Ints
	bytes           intern.Bytes
}

// probe is a worker's scratch space for searches.
type probe struct {
	slots []uint32
	key   []byte
}

func newKeyIndex(spec storage.Lookup, classOf []uint32, classes int) (*keyIndex, error) {
	x := &keyIndex{classes: column.MakeInts(1, 0)}
	if len(classOf) == 0 {
		return x, nil
	}
	for _, primary := range spec.Primary {
		x.types = append(x.types, spec.Rows[0].Columns[primary].Type)
	}
	slots := len(classOf)
	if x.integer = len(x.types) == 1 && dict.HoldsInts(x.types[0]); x.integer {
		low, high := integerBounds(spec)
		if span := uint64(high - low); low <= high && span < uint64(min(max(1<<20, 16*slots), math.MaxInt32)) {
			x.direct, x.low, slots = true, low, int(span)+1
		}
	}
	bySlot, keys := make([]uint32, slots+1), make([]*value.Vector, len(spec.Primary))
	var p probe
	for _, batch := range spec.Rows {
		for i, primary := range spec.Primary {
			keys[i] = &batch.Columns[primary]
		}
		for row, class := range classOf[:batch.Rows] {
			if hasNull(keys, row) {
				continue
			}
			slot := x.add(keys, row, &p)
			if bySlot[slot] != 0 {
				return nil, storage.ErrRepeatedKey
			}
			bySlot[slot] = class
		}
		classOf = classOf[batch.Rows:]
	}
	x.classes = column.MakeInts(len(bySlot), uint64(classes))
	column.Put(x.classes, 0, bySlot, 0)
	return x, nil
}

func integerBounds(spec storage.Lookup) (low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	for _, batch := range spec.Rows {
		for row := range batch.Rows {
			if key := batch.Columns[spec.Primary[0]].At(row); !key.IsNull() {
				low, high = min(low, key.Int()), max(high, key.Int())
			}
		}
	}
	return low, high
}

func hasNull(keys []*value.Vector, row int) bool {
	for _, key := range keys {
		if key.At(row).IsNull() {
			return true
		}
	}
	return false
}

func (x *keyIndex) keyOf(keys []*value.Vector, row int, p *probe) []byte {
	p.key = p.key[:0]
	for i, key := range keys {
		p.key = value.AppendKey(p.key, x.types[i], key.At(row))
	}
	return p.key
}

func (x *keyIndex) add(keys []*value.Vector, row int, p *probe) uint32 {
	switch {
	case x.direct:
		return uint32(keys[0].At(row).Int() - x.low)
	case x.integer:
		var slot [1]uint32
		x.ints.Add([]uint64{uint64(keys[0].At(row).Int())}, slot[:])
		return slot[0]
	}
	return x.bytes.Add(x.keyOf(keys, row, p))
}

// find sets classes to those of the partners of some fact rows.
func (x *keyIndex) find(keys []*value.Vector, classes []uint32, p *probe) {
	p.slots = column.Resize(p.slots, len(classes))
	slots, absent := p.slots, uint32(x.classes.Len()-1)
	if first := keys[0]; x.direct && first.Ints != nil {
		for row, key := range first.Ints[:len(slots)] {
			slots[row] = uint32(min(uint64(key-x.low), uint64(absent)))
		}
		for row, null := range first.Nulls {
			if null {
				slots[row] = absent
			}
		}
	} else {
		for row := range slots {
			slots[row] = x.slotOf(keys, row, absent, p)
		}
	}
	column.Get(classes, x.classes, column.List(slots), 0)
}

func (x *keyIndex) slotOf(keys []*value.Vector, row int, absent uint32, p *probe) uint32 {
	var slot uint32
	var found bool
	switch {
	case x.types == nil || hasNull(keys, row):
	case x.direct:
		return uint32(min(uint64(keys[0].At(row).Int()-x.low), uint64(absent)))
	case x.integer:
		slot, found = x.ints.Find(uint64(keys[0].At(row).Int()))
	default:
		slot, found = x.bytes.Find(x.keyOf(keys, row, p))
	}
	if !found {
		return absent
	}
	return slot
}

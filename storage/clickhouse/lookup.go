package clickhouse

import (
	"math"
	"slices"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

// lookup is a table to join by its key. Its rows are numbered from 1, and 0 stands for no partner.
type lookup struct {
	storage.Lookup
	rows []place
	// An integer key whose values lie close together is found at dense[key-low], and any other in byKey.
	dense []int32
	low   int64
	byKey map[string]int32
}

type place struct{ batch, row int32 }

func newLookup(spec storage.Lookup) (l *lookup, unique bool) {
	l = &lookup{Lookup: spec, rows: []place{{}}}
	low, high, integers := int64(math.MaxInt64), int64(math.MinInt64), len(spec.Primary) == 1
	for i, batch := range spec.Rows {
		for row := range batch.Rows {
			if !slices.ContainsFunc(spec.Primary, func(column int) bool { return batch.Columns[column].At(row).IsNull() }) {
				key := batch.Columns[spec.Primary[0]].At(row)
				l.rows = append(l.rows, place{int32(i), int32(row)})
				low, high, integers = min(low, key.Int()), max(high, key.Int()), integers && key.Kind() == value.KindInt
			}
		}
	}
	if integers && low <= high && uint64(high-low) < uint64(max(1<<20, 16*len(l.rows))) {
		l.dense, l.low = make([]int32, high-low+1), low
	} else {
		l.byKey = make(map[string]int32, len(l.rows))
	}
	key := &rowKey{}
	for number := int32(1); int(number) < len(l.rows); number++ {
		key.reset()
		for _, column := range spec.Primary {
			key.add(l.at(column, number))
		}
		switch {
		case l.find(key) != 0:
			return nil, false
		case l.dense != nil:
			l.dense[key.values[0].Int()-low] = number
		default:
			l.byKey[string(key.bytes)] = number
		}
	}
	return l, true
}

// at gives a column's value in a numbered row, and its type unless there is no such row.
func (l *lookup) at(column int, number int32) (value.Value, *value.Type) {
	if number == 0 {
		return value.Null, nil
	}
	vector := &l.Rows[l.rows[number].batch].Columns[column]
	return vector.At(int(l.rows[number].row)), &vector.Type
}

// rowKey is the values by which a row is joined.
type rowKey struct {
	values  []value.Value
	types   []*value.Type
	hasNull bool
	bytes   []byte // as of the last search in a byKey
}

func (k *rowKey) reset() { k.values, k.types, k.hasNull = k.values[:0], k.types[:0], false }

func (k *rowKey) add(v value.Value, t *value.Type) {
	k.values, k.types, k.hasNull = append(k.values, v), append(k.types, t), k.hasNull || v.IsNull()
}

func (l *lookup) find(key *rowKey) int32 {
	switch {
	case key.hasNull:
		return 0
	case l.dense != nil && key.values[0].Kind() == value.KindInt:
		return l.findInteger(key.values[0].Int())
	}
	key.bytes = key.bytes[:0]
	for i, v := range key.values {
		key.bytes = value.AppendKey(key.bytes, *key.types[i], v)
	}
	return l.byKey[string(key.bytes)]
}

func (l *lookup) findInteger(key int64) int32 {
	if slot := uint64(key - l.low); slot < uint64(len(l.dense)) {
		return l.dense[slot]
	}
	return 0
}

// maxCodedBytes bounds the values of a coded column, which are written into statements.
const maxCodedBytes = 1 << 20

// code numbers a column's different raw values from 1, with 0 for NULL. It gives each row's number and the values, or nil if
// they are too many.
func (l *lookup) code(column int, c codec) (codes []uint16, raws []value.Value) {
	codes = make([]uint16, len(l.rows))
	known, size := map[string]uint16{}, 0
	var key []byte
	for number := range codes {
		v, _ := l.at(column, int32(number))
		if v.IsNull() {
			continue
		}
		raw := c.encode(v)
		key = value.AppendStored(key[:0], raw)
		if codes[number] = known[string(key)]; codes[number] != 0 {
			continue
		}
		if size += len(key); size > maxCodedBytes || len(raws) == math.MaxUint16 {
			return nil, nil
		}
		raws = append(raws, raw)
		codes[number] = uint16(len(raws))
		known[string(key)] = codes[number]
	}
	return codes, raws
}

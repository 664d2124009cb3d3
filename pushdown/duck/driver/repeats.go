package driver

import (
	"unsafe"

	duckdb "github.com/duckdb/duckdb-go-bindings"
)

// A call of Go costs far more than a comparison, and a chunk's rows often have the same arguments. Cells are compared as
// they lie in memory: two long strings count as equal only if they share their bytes, as those of a dictionary do.

// repeats remembers, for each hash of a row, the last row that had it, counted from 1.
type repeats [4096]uint16

// earlier gives a row before this one with the same cells, or -1.
func (r *repeats) earlier(columns []*vector, row int) int {
	const spread = 0x9E3779B97F4A7C15
	var hash uint64
	for _, column := range columns {
		low, high := column.bits(row)
		hash = ((hash^low)*spread ^ high) * spread
	}
	slot := &r[hash>>52]
	candidate := int(*slot) - 1
	*slot = uint16(row + 1)
	for _, column := range columns {
		if candidate < 0 || column.width == 0 || column.isNull(row) != column.isNull(candidate) {
			return -1
		}
		low, high := column.bits(row)
		if otherLow, otherHigh := column.bits(candidate); low != otherLow || high != otherHigh {
			return -1
		}
	}
	return candidate
}

// cellWidths are in bytes.
var cellWidths = map[duckdb.Type]int{
	duckdb.TypeBoolean: 1, duckdb.TypeSmallInt: 2, duckdb.TypeInteger: 4, duckdb.TypeFloat: 4, duckdb.TypeDate: 4,
	duckdb.TypeBigInt: 8, duckdb.TypeDouble: 8, duckdb.TypeTime: 8, duckdb.TypeTimestamp: 8, duckdb.TypeTimestampTZ: 8,
	duckdb.TypeHugeInt: 16, duckdb.TypeInterval: 16, duckdb.TypeVarchar: 16, duckdb.TypeList: 16,
}

func (v *vector) bits(row int) (low, high uint64) {
	switch {
	case v.isNull(row):
	case v.width == 1:
		low = uint64(*cell[uint8](v, row))
	case v.width == 2:
		low = uint64(*cell[uint16](v, row))
	case v.width == 4:
		low = uint64(*cell[uint32](v, row))
	case v.width == 8:
		low = *cell[uint64](v, row)
	case v.width == 16:
		both := cell[[2]uint64](v, row)
		low, high = both[0], both[1]
	}
	return low, high
}

// repeat gives a row the value of an earlier one.
func (v *vector) repeat(row, earlier int) {
	if v.isNull(earlier) {
		v.setNull(row)
		return
	}
	cells := unsafe.Slice((*byte)(v.data), (row+1)*v.width)
	copy(cells[row*v.width:], cells[earlier*v.width:])
}

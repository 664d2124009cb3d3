// Package column owns stored columns: integers as narrow as their values allow, any run of values without loss, and
// their form as Arrow IPC files that are read without copying.
package column

import (
	"math"
	"unsafe"
)

// Rows picks rows of a column: those in List or, if that is nil, Count of them from Start.
type Rows struct {
	Start, Count int
	List         []uint32
}

// Span picks the rows from start up to end.
func Span(start, end int) Rows { return Rows{Start: start, Count: end - start} }

// List picks the given rows.
func List(rows []uint32) Rows { return Rows{Count: len(rows), List: rows} }

// At is the i-th row that is picked.
func (r Rows) At(i int) int {
	if r.List != nil {
		return int(r.List[i])
	}
	return r.Start + i
}

// Integer is any type in which a column holds or gives integers.
type Integer interface {
	uint8 | uint16 | uint32 | uint64 | int64
}

// Ints is a column of unsigned integers of 1, 2, 4 or 8 bytes.
type Ints struct {
	Width int
	Data  []byte
}

// WidthOf is the number of bytes that hold any integer up to most.
func WidthOf(most uint64) int {
	switch {
	case most <= math.MaxUint8:
		return 1
	case most <= math.MaxUint16:
		return 2
	case most <= math.MaxUint32:
		return 4
	}
	return 8
}

// MakeInts makes a column of zeros that can hold any integer up to most.
func MakeInts(rows int, most uint64) Ints {
	width := WidthOf(most)
	return Ints{Width: width, Data: ForRandomAccess[byte](rows * width)}
}

// IntsOf makes a column that shares values.
func IntsOf[T Integer](values []T) Ints {
	return Ints{Width: int(unsafe.Sizeof(T(0))), Data: Cast[byte](values)}
}

// Cast gives the same memory as a slice of another type.
func Cast[To, From Integer | float64](from []From) []To {
	length := uintptr(len(from)) * unsafe.Sizeof(From(0)) / unsafe.Sizeof(To(0))
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(from))), length)
}

// Resize gives scratch space of the given length, and reuses buffer if it can. The contents are arbitrary.
func Resize[T any](buffer []T, length int) []T {
	if length <= cap(buffer) && buffer != nil {
		return buffer[:length]
	}
	return make([]T, length, max(length, 2*cap(buffer)))
}

// ForRandomAccess makes a slice of zeros. A large one asks for huge pages, without which most accesses would miss the TLB.
func ForRandomAccess[T Integer](length int) []T {
	const hugePage = 2 << 20
	memory := make([]T, length)
	if bytes := Cast[byte](memory); len(bytes) >= 2*hugePage {
		preferHugePages(bytes)
	}
	return memory
}

// Len is the number of rows.
func (c Ints) Len() int { return len(c.Data) / c.Width }

// At is one row's integer.
func (c Ints) At(row int) uint64 {
	first := unsafe.Pointer(&c.Data[row*c.Width])
	switch c.Width {
	case 1:
		return uint64(*(*uint8)(first))
	case 2:
		return uint64(*(*uint16)(first))
	case 4:
		return uint64(*(*uint32)(first))
	}
	return *(*uint64)(first)
}

// Get sets dst to the integers of some rows, plus base.
func Get[T Integer](dst []T, c Ints, rows Rows, base T) {
	switch c.Width {
	case 1:
		convert(dst, c.Data, rows, base)
	case 2:
		convert(dst, Cast[uint16](c.Data), rows, base)
	case 4:
		convert(dst, Cast[uint32](c.Data), rows, base)
	default:
		convert(dst, Cast[uint64](c.Data), rows, base)
	}
}

// Put sets the rows from start on to values, less base.
func Put[T Integer](c Ints, start int, values []T, base T) {
	all := Span(0, len(values))
	switch c.Width {
	case 1:
		convert(c.Data[start:], values, all, -uint8(base))
	case 2:
		convert(Cast[uint16](c.Data)[start:], values, all, -uint16(base))
	case 4:
		convert(Cast[uint32](c.Data)[start:], values, all, -uint32(base))
	default:
		convert(Cast[uint64](c.Data)[start:], values, all, -uint64(base))
	}
}

func convert[To, From Integer](dst []To, src []From, rows Rows, base To) {
	if rows.List != nil {
		dst = dst[:len(rows.List)]
		for i, row := range rows.List {
			dst[i] = To(src[row]) + base
		}
		return
	}
	src = src[rows.Start : rows.Start+rows.Count]
	dst = dst[:len(src)]
	for i, n := range src {
		dst[i] = To(n) + base
	}
}

// Translate replaces each code by its entry in mapping. A nil mapping changes nothing.
func Translate(codes, mapping []uint32) {
	if mapping == nil {
		return
	}
	for i, code := range codes {
		codes[i] = mapping[code]
	}
}

// Bounds gives the least and greatest of some values, of which there must be one.
func Bounds[T Integer](values []T) (low, high T) {
	low, high = values[0], values[0]
	for _, n := range values {
		low, high = min(low, n), max(high, n)
	}
	return low, high
}

// Bounds gives the least and greatest code from row start up to end.
func (c Ints) Bounds(start, end int) (low, high uint32) {
	switch c.Width {
	case 1:
		least, most := Bounds(c.Data[start:end])
		return uint32(least), uint32(most)
	case 2:
		least, most := Bounds(Cast[uint16](c.Data)[start:end])
		return uint32(least), uint32(most)
	}
	return Bounds(Cast[uint32](c.Data)[start:end])
}

package column

import (
	"math"
	"slices"
)

// Allocator gives zeros that are aligned for any integer.
type Allocator func(bytes int) ([]byte, error)

// Concat copies columns that have rows, and no NULL, into one whose memory comes from allocate. It may change parts.
func Concat(parts []*Column, allocate Allocator) (_ *Column, err error) {
	if slices.ContainsFunc(parts, func(part *Column) bool { return part.Form != parts[0].Form || part.Scale != parts[0].Scale }) {
		for i, part := range parts {
			stored := storedBuilder(part)
			if parts[i], err = Concat([]*Column{stored.Finish()}, allocate); err != nil {
				return nil, err
			}
		}
	}
	c, bytes := &Column{Form: parts[0].Form, Scale: parts[0].Scale}, 0
	for _, part := range parts {
		c.Rows, bytes = c.Rows+part.Rows, bytes+len(part.Bytes)
	}
	entries, span := c.Rows, uint64(math.MaxUint64)
	if c.Form >= Texts {
		entries, span = c.Rows+1, offsetRange(bytes)
		if c.Bytes, err = allocate(bytes); err != nil {
			return nil, err
		}
	} else if c.Form != Floats {
		c.Base, span = baseFor(boundsOf(parts))
	}
	c.Ints.Width = WidthOf(span)
	if c.Ints.Data, err = allocate(entries * c.Ints.Width); err != nil {
		return nil, err
	}
	var numbers []int64
	row, offset := 0, 0
	for _, part := range parts {
		numbers = Resize(numbers, part.Ints.Len())
		Get(numbers, part.Ints, Span(0, len(numbers)), part.Base+int64(offset))
		Put(c.Ints, row, numbers, c.Base)
		row, offset = row+part.Rows, offset+copy(c.Bytes[offset:], part.Bytes)
	}
	return c, nil
}

func boundsOf(parts []*Column) (low, high int64) {
	low, high = math.MaxInt64, math.MinInt64
	var buffer Buffer
	for _, part := range parts {
		least, most := Bounds(buffer.readInts(part, Span(0, part.Rows)))
		low, high = min(low, least), max(high, most)
	}
	return low, high
}

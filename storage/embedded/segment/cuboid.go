package segment

import (
	"slices"
	"sync/atomic"

	"github.com/cubist-db/cubist/storage/embedded/column"
)

// BlockRows is the number of rows for which one minimum and maximum are kept.
const BlockRows = 2048

// Cuboid is cells in ascending order of their codes, no two with the same.
type Cuboid struct {
	Attributes []int
	Chunks     []*Chunk

	asked atomic.Bool
}

// readAheadBytes bounds the cuboids that are worth reading whole when only a part is needed.
const readAheadBytes = 256 << 20

// ReadAhead opens the chunks of a roll-up's cuboids in the background, once, since queries with other values will want them.
func ReadAhead(cuboids []*Cuboid) {
	var chunks []*Chunk
	var bytes int64
	for _, c := range cuboids {
		if len(c.Chunks) > 1 && !c.asked.Load() && !c.asked.Swap(true) {
			chunks, bytes = append(chunks, c.Chunks...), bytes+c.Bytes()
		}
	}
	if len(chunks) == 0 || bytes > readAheadBytes {
		return
	}
	go func() {
		for _, chunk := range chunks {
			chunk.pack.whileOpen(func() { _, _ = chunk.Cells() }) // a query that needs it will meet the same error
		}
	}()
}

// Rows is the number of cells.
func (c *Cuboid) Rows() (rows int64) {
	for _, chunk := range c.Chunks {
		rows += int64(chunk.Rows)
	}
	return rows
}

// Bytes is the cuboid's size in its file.
func (c *Cuboid) Bytes() (bytes int64) {
	for _, chunk := range c.Chunks {
		bytes += chunk.Member.Length
	}
	return bytes
}

// Has reports whether the cuboid has all of some attributes.
func (c *Cuboid) Has(attributes []int) bool {
	return !slices.ContainsFunc(attributes, func(a int) bool { return !slices.Contains(c.Attributes, a) })
}

// Chunk is a run of a cuboid's cells that is written, verified and read as one.
type Chunk struct {
	Rows   int
	Bounds []Bounds // of each attribute's codes
	Member Member

	pack  *Pack
	cells atomic.Pointer[Cells]
}

// Bounds are a least and a greatest code.
type Bounds [2]uint32

// Cells gives the chunk's contents, which it verifies the first time.
func (c *Chunk) Cells() (*Cells, error) {
	if cells := c.cells.Load(); cells != nil {
		return cells, nil
	}
	columns, err := c.pack.read(c.Member, false)
	if err != nil {
		return nil, err
	}
	codes := make([]column.Ints, len(c.Bounds))
	for i := range codes {
		codes[i] = columns[i].Ints
	}
	cells := NewCells(codes, columns[len(codes):])
	c.cells.Store(cells)
	return cells, nil
}

// Cells are the columns of a chunk.
type Cells struct {
	Rows     int
	Codes    []column.Ints
	Measures []*column.Column

	blocks []atomic.Pointer[[]Bounds]
}

// NewCells puts columns together. There is at least one measure.
func NewCells(codes []column.Ints, measures []*column.Column) *Cells {
	return &Cells{Rows: measures[0].Rows, Codes: codes, Measures: measures, blocks: make([]atomic.Pointer[[]Bounds], len(codes))}
}

// Blocks gives the bounds of each block of a column of codes. They are found when first needed, which costs no more than
// the scan that asks for them.
func (c *Cells) Blocks(position int) []Bounds {
	if blocks := c.blocks[position].Load(); blocks != nil {
		return *blocks
	}
	blocks := make([]Bounds, (c.Rows+BlockRows-1)/BlockRows)
	for i := range blocks {
		blocks[i][0], blocks[i][1] = c.Codes[position].Bounds(i*BlockRows, min((i+1)*BlockRows, c.Rows))
	}
	c.blocks[position].Store(&blocks)
	return blocks
}

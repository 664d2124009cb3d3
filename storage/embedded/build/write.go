package build

import (
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/kernel"
	"github.com/cubist-db/cubist/storage/embedded/segment"
)

// A chunk is verified as a whole before a query first reads any of it, so it is kept small.
const (
	chunkRows  = 64 << 10
	chunkBytes = 8 << 20
)

func rowsPerChunk(rows, bytes int64) int {
	return int(max(16, min(chunkRows, chunkBytes*rows/max(1, bytes))))
}

// TableKey is a column of a cuboid: one digit of a table's groups, through Map if that is not nil. Its codes are below Size.
type TableKey struct {
	Digit int
	Map   []uint32
	Size  int
}

// TableWriter writes tables as sorted chunks. It keeps its scratch space from one use to the next.
type TableWriter struct {
	sorter kernel.Sorter
	codes  []uint32
}

// Write adds a table's groups to a pack, in the order of the keys. No two groups may be alike in all of them.
func (w *TableWriter) Write(pack *segment.Pack, table *kernel.Table, keys []TableKey) (chunks []*segment.Chunk, err error) {
	columns, sizes := make([]column.Ints, len(keys)), make([]int, len(keys))
	for i, key := range keys {
		columns[i], sizes[i] = table.Column(key.Digit, key.Map, key.Size), key.Size
	}
	order := w.sorter.Sort(columns, sizes, table.Len())
	most := rowsPerChunk(int64(table.Len()), int64(table.Held()))
	for left := (len(order) + most - 1) / most; left > 0; left-- {
		groups := order[:len(order)/left]
		order = order[len(groups):]
		cells, err := w.gather(table, columns, groups)
		if err != nil {
			return nil, err
		}
		chunk, err := pack.WriteChunk(cells)
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, chunk)
	}
	return chunks, nil
}

func (w *TableWriter) gather(table *kernel.Table, columns []column.Ints, groups []uint32) (*segment.Cells, error) {
	codes, measures := make([]column.Ints, len(columns)), make([]*column.Column, len(table.Measures))
	w.codes = column.Resize(w.codes, len(groups))
	for i, all := range columns {
		column.Get(w.codes, all, column.List(groups), 0)
		codes[i] = narrow(w.codes)
	}
	for i, measure := range table.Measures {
		cells, err := measure.Encode(groups)
		if err != nil {
			return nil, err
		}
		measures[i] = column.Of(cells, len(groups))
	}
	return segment.NewCells(codes, measures), nil
}

func narrow(codes []uint32) column.Ints {
	_, high := column.Bounds(codes)
	narrowed := column.MakeInts(len(codes), uint64(high))
	column.Put(narrowed, 0, codes, 0)
	return narrowed
}

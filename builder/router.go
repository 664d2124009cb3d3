package builder

import (
	"slices"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

// router hands one worker's batches to a loader, each row to its piece, and notes which columns have NULLs.
type router struct {
	loader storage.Loader
	worker int
	// hasNull is by piece and column.
	hasNull [][]bool
	rows    [][]int32 // by piece, those of the batch at hand
	part    value.Batch
	buffers []value.Vector
}

func newRouter(loader storage.Loader, worker, pieces, columns int) *router {
	r := &router{loader: loader, worker: worker, rows: make([][]int32, pieces), buffers: make([]value.Vector, columns)}
	r.part.Columns = make([]value.Vector, columns)
	for range pieces {
		r.hasNull = append(r.hasNull, make([]bool, columns))
	}
	return r
}

// route takes a batch whose last column, if there are several pieces, is the piece.
func (r *router) route(batch *value.Batch) error {
	if len(r.rows) == 1 {
		return r.add(0, batch)
	}
	for piece := range r.rows {
		r.rows[piece] = r.rows[piece][:0]
	}
	pieces := &batch.Columns[len(r.buffers)]
	for row := range batch.Rows {
		piece := pieces.At(row).Int()
		r.rows[piece] = append(r.rows[piece], int32(row))
	}
	for piece, rows := range r.rows {
		if len(rows) == 0 {
			continue
		}
		r.part.Rows = len(rows)
		copy(r.part.Columns, batch.Columns)
		if len(rows) < batch.Rows {
			for i := range r.part.Columns {
				c, buffer := &r.part.Columns[i], &r.buffers[i]
				c.Nulls, c.Ints = gather(&buffer.Nulls, c.Nulls, rows), gather(&buffer.Ints, c.Ints, rows)
				c.Floats, c.Texts = gather(&buffer.Floats, c.Floats, rows), gather(&buffer.Texts, c.Texts, rows)
				c.Values = gather(&buffer.Values, c.Values, rows)
			}
		}
		if err := r.add(piece, &r.part); err != nil {
			return err
		}
	}
	return nil
}

func gather[T any](buffer *[]T, from []T, rows []int32) []T {
	if from == nil {
		return nil
	}
	to := slices.Grow((*buffer)[:0], len(rows))[:len(rows)]
	for i, row := range rows {
		to[i] = from[row]
	}
	*buffer = to
	return to
}

func (r *router) add(piece int, batch *value.Batch) error {
	for i, seen := range r.hasNull[piece] {
		r.hasNull[piece][i] = seen || slices.Contains(batch.Columns[i].Nulls, true)
	}
	return r.loader.Add(r.worker, piece, batch)
}

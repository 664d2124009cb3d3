package build

import (
	"context"
	"slices"
	"sort"

	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/disk"
	"github.com/cubist-db/cubist/storage/embedded/kernel"
	"github.com/cubist-db/cubist/storage/embedded/segment"
)

// run is cells that are sorted as the cuboid being made is.
type run struct {
	*kernel.Source
	cells  []*segment.Cells
	starts []int // the first row of each chunk, and the end of the last
}

func newRun(source *kernel.Source) *run { return &run{Source: source, starts: []int{0}} }

func (r *run) open() error {
	for _, chunk := range r.Cuboid.Chunks {
		cells, err := chunk.Cells()
		if err != nil {
			return err
		}
		r.cells, r.starts = append(r.cells, cells), append(r.starts, r.rows()+cells.Rows)
	}
	return nil
}

func (r *run) rows() int { return r.starts[len(r.starts)-1] }

func (r *run) chunkOf(row int) int { return sort.SearchInts(r.starts, row+1) - 1 }

// appendKey appends a row's codes, as the draft has them.
func (r *run) appendKey(dst []uint32, row int) []uint32 {
	chunk := r.chunkOf(row)
	for _, key := range r.Keys {
		code := uint32(r.cells[chunk].Codes[key.Position].At(row - r.starts[chunk]))
		if key.Map != nil {
			code = key.Map[code]
		}
		dst = append(dst, code)
	}
	return dst
}

// search gives the first row that is not below a key.
func (r *run) search(key []uint32) int {
	var own []uint32
	return sort.Search(r.rows(), func(row int) bool {
		own = r.appendKey(own[:0], row)
		return slices.Compare(own, key) >= 0
	})
}

func (r *run) appendSpans(spans []kernel.Span, start, end int) []kernel.Span {
	for start < end {
		chunk := r.chunkOf(start)
		first, stop := r.starts[chunk], min(end, r.starts[chunk+1])
		spans = append(spans, kernel.Span{Cells: r.cells[chunk], Source: r.Source, Start: int32(start - first), End: int32(stop - first)})
		start = stop
	}
	return spans
}

// mergeRuns cuts all runs at the same keys, into ranges that fit the cache, and groups each range as any other cells.
func (j *cuboidJob) mergeRuns(ctx context.Context) ([]*segment.Chunk, error) {
	if len(j.runs) == 1 {
		return j.recode(ctx, j.runs[0])
	}
	for _, r := range j.runs {
		if err := r.open(); err != nil {
			return nil, err
		}
	}
	cuts := j.cuts()
	chunks, workers := make([][]*segment.Chunk, len(cuts)+1), make([]worker, j.limits.Workers)
	err := disk.Parallel(ctx, len(workers), len(chunks), func(_ context.Context, index, i int) (err error) {
		var spans []kernel.Span
		for _, r := range j.runs {
			start, end := 0, r.rows()
			if i > 0 {
				start = r.search(cuts[i-1])
			}
			if i < len(cuts) {
				end = r.search(cuts[i])
			}
			spans = r.appendSpans(spans, start, end)
		}
		w := &workers[index]
		w.Reset(j.sizes, DirectEntries, j.measures)
		if err := w.Scan(spans); err != nil {
			return err
		}
		chunks[i], err = j.write(j.writer.Pack, w)
		return err
	})
	return slices.Concat(chunks...), err
}

// cuts chooses ascending keys, from an even sample of every run.
func (j *cuboidJob) cuts() (cuts [][]uint32) {
	var rows, bytes int64
	for _, r := range j.runs {
		rows, bytes = rows+r.Cuboid.Rows(), bytes+r.Cuboid.Bytes()
	}
	rangeRows := 2 * rowsPerChunk(rows, bytes)
	stride := max(1, rangeRows/(4*len(j.runs)))
	var keys [][]uint32
	for _, r := range j.runs {
		for row := stride - 1; row < r.rows(); row += stride {
			keys = append(keys, r.appendKey(nil, row))
		}
	}
	slices.SortFunc(keys, slices.Compare)
	for i := rangeRows / stride; i < len(keys); i += rangeRows / stride {
		cuts = append(cuts, keys[i])
	}
	return cuts
}

// recode copies a lone run, with the draft's codes.
func (j *cuboidJob) recode(ctx context.Context, r *run) ([]*segment.Chunk, error) {
	chunks := make([]*segment.Chunk, len(r.Cuboid.Chunks))
	return chunks, disk.Parallel(ctx, j.limits.Workers, len(chunks), func(_ context.Context, _, i int) error {
		cells, err := r.Cuboid.Chunks[i].Cells()
		if err != nil {
			return err
		}
		codes, buffer := slices.Clone(cells.Codes), make([]uint32, cells.Rows)
		for position, key := range r.Keys {
			if key.Map != nil {
				column.Get(buffer, codes[position], column.Span(0, cells.Rows), 0)
				column.Translate(buffer, key.Map)
				codes[position] = narrow(buffer)
			}
		}
		chunks[i], err = j.writer.WriteChunk(segment.NewCells(codes, cells.Measures))
		return err
	})
}

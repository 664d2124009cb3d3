package query

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/disk"
	"github.com/cubist-db/cubist/storage/embedded/kernel"
	"github.com/cubist-db/cubist/storage/embedded/segment"
)

const (
	// A worker takes about taskRows cells at a time, and is worth starting for workerRows.
	taskRows   = 32 << 10
	workerRows = 96 << 10
	// Uniting one entry of a dictionary costs about as much as this many cells do when their groups are merged by value.
	cellsPerEntry = 4
	// Sorting more groups than this is not worth it for a caller that may not need the order.
	sortedGroups = 1 << 16
	// A pooled array of this many entries always pays, and one of up to mostDirect does if enough cells are read.
	leastDirect = 1 << 18
	mostDirect  = 1 << 24
	// A group's key and its place in a hash table take about this much.
	groupBytes = 24
)

// workspace is the scratch memory of one worker.
type workspace struct {
	kernel.Scanner
	sorter       kernel.Sorter
	spans        []kernel.Span
	tasks        []int
	sizes        []int
	codes        []column.Ints
	keys, digits []uint32
	pool         *sync.Pool
}

// Large roll-ups have a pool of their own, or small ones would keep its memory from the collector for ever.
var smallWorkspaces, largeWorkspaces sync.Pool

func workspaceFrom(pool *sync.Pool) *workspace {
	if w, reused := pool.Get().(*workspace); reused {
		return w
	}
	return &workspace{pool: pool}
}

func (w *workspace) release() {
	w.Release()
	clear(w.spans)
	w.pool.Put(w)
}

// Run implements storage.Prepared.
func (p *prepared) Run(ctx context.Context) (result storage.Result, err error) {
	if err := ctx.Err(); err != nil {
		return result, err
	}
	w := workspaceFrom(&smallWorkspaces)
	if err := disk.Guard(func() error { return p.run(ctx, w, &result) }); err != nil {
		return storage.Result{}, segment.Blame(err, p.files)
	}
	w.release()
	return result, nil
}

func (p *prepared) run(ctx context.Context, w *workspace, result *storage.Result) (err error) {
	for _, file := range p.files {
		if err := file.CheckLength(); err != nil {
			return err
		}
	}
	w.spans = w.spans[:0]
	for _, part := range p.parts {
		if w.spans, err = part.source.AppendSpans(ctx, w.spans); err != nil {
			return err
		}
	}
	cells := w.divide()
	if result.CellsRead = int64(cells); cells == 0 {
		return nil
	}
	spaces := p.spaces
	if slices.Contains(spaces, nil) {
		if spaces, err = p.completeSpaces(ctx, w.spans, cells); err != nil {
			return err
		}
	}
	if cells < workerRows {
		return p.rollUp(ctx, w, spaces, result)
	}
	large := workspaceFrom(&largeWorkspaces)
	large.spans, large.tasks = append(large.spans[:0], w.spans...), append(large.tasks[:0], w.tasks...)
	if err = p.rollUp(ctx, large, spaces, result); err == nil {
		large.release()
	}
	return err
}

func (p *prepared) rollUp(ctx context.Context, w *workspace, spaces []*keySpace, result *storage.Result) error {
	w.sizes = column.Resize(w.sizes, len(spaces))
	sizes := w.sizes
	for i, space := range spaces {
		sizes[i] = space.size
	}
	if err := p.scan(ctx, w, sizes, int(result.CellsRead)); err != nil || w.Len() == 0 {
		return err
	}
	for _, measure := range w.Measures {
		result.Held += measure.Size()
	}
	return p.fill(result, w, spaces, sizes)
}

// divide cuts the spans into tasks, of which task i is those from tasks[i] up to tasks[i+1], and counts their cells.
func (w *workspace) divide() (cells int) {
	w.tasks = w.tasks[:0]
	next := 0
	for i, span := range w.spans {
		if cells >= next {
			w.tasks, next = append(w.tasks, i), cells+taskRows
		}
		cells += int(span.End - span.Start)
	}
	w.tasks = append(w.tasks, len(w.spans))
	return cells
}

// completeSpaces numbers the keys that Prepare left, and points the spans at sources that use them.
func (p *prepared) completeSpaces(ctx context.Context, spans []kernel.Span, cells int) (_ []*keySpace, err error) {
	spaces := slices.Clone(p.spaces)
	for i := range spaces {
		if spaces[i] == nil {
			// The maps take 4 bytes for an entry, and its value at most 8 beside its text, twice over while it is made.
			if spaces[i], err = p.keys[i].unite(ctx, p, int(min(int64(cells*cellsPerEntry), max(p.memory/20, smallDictionaries)))); err != nil {
				return nil, err
			}
		}
		if spaces[i] == nil {
			spaces[i] = p.keys[i].keepApart()
		}
	}
	for j, part := range p.parts {
		source := part.source
		source.Keys = keysOf(spaces, j)
		for ; len(spans) > 0 && spans[0].Source == &part.source; spans = spans[1:] {
			spans[0].Source = &source
		}
	}
	return spaces, nil
}

// scan rolls all of a workspace's spans up into its table, with the help of other cores if there are many.
func (p *prepared) scan(ctx context.Context, main *workspace, sizes []int, cells int) error {
	direct := min(max(leastDirect, 16*cells), mostDirect)
	main.Reset(sizes, direct, p.measures)
	if len(main.tasks) == 2 {
		return main.Scan(main.spans)
	}
	workers := []*workspace{main}
	for len(workers) < min(runtime.GOMAXPROCS(0), cells/workerRows) {
		helper := workspaceFrom(&largeWorkspaces)
		helper.Reset(sizes, direct, p.measures)
		workers = append(workers, helper)
	}
	err := p.scanWith(ctx, workers)
	if len(workers) > 1 && errors.Is(err, storage.ErrMemory) {
		// Each had the same groups, so one alone may fit.
		main.Reset(sizes, direct, p.measures)
		return p.scanWith(ctx, []*workspace{main})
	}
	return err
}

// scanWith rolls the first worker's spans up into its table. The workers share the memory limit.
func (p *prepared) scanWith(ctx context.Context, workers []*workspace) error {
	main, shares := workers[0], make([]int, len(workers))
	var held atomic.Int64
	err := disk.Parallel(ctx, len(workers), len(main.tasks)-1, func(_ context.Context, worker, task int) error {
		w, before := workers[worker], shares[worker]
		err := w.Scan(main.spans[main.tasks[task]:main.tasks[task+1]])
		if shares[worker] = w.Held() + groupBytes*w.Len(); err == nil && held.Add(int64(shares[worker]-before)) > p.memory {
			return storage.ErrMemory
		}
		return err
	})
	// The tables are merged in pairs, each round in parallel.
	for err == nil && len(workers) > 1 {
		pairs := len(workers) / 2
		kept, merged := workers[:len(workers)-pairs], workers[len(workers)-pairs:]
		err = disk.Parallel(ctx, pairs, pairs, func(_ context.Context, _, pair int) error {
			defer merged[pair].release()
			return kept[pair].Absorb(&merged[pair].Table, nil, nil)
		})
		workers = kept
	}
	return err
}

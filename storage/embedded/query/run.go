package query

import (
	"context"
	"errors"
	"runtime"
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
	reading      reading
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
	clear(w.reading.spans)
	w.reading.spans, w.reading.spaces = w.reading.spans[:0], nil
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

func (p *prepared) run(ctx context.Context, w *workspace, result *storage.Result) error {
	for _, file := range p.files {
		if err := file.CheckLength(); err != nil {
			return err
		}
	}
	r, err := p.locate(ctx, &w.reading)
	if err != nil || r.cells == 0 {
		return err
	}
	if result.CellsRead = int64(r.cells); r.cells < workerRows {
		return p.rollUp(ctx, w, r, result)
	}
	large := workspaceFrom(&largeWorkspaces)
	if err = p.rollUp(ctx, large, r, result); err == nil {
		large.release()
	}
	return err
}

func (p *prepared) rollUp(ctx context.Context, w *workspace, r *reading, result *storage.Result) error {
	w.sizes = column.Resize(w.sizes, len(r.spaces))
	sizes := w.sizes
	for i, space := range r.spaces {
		sizes[i] = space.size
	}
	if err := p.scan(ctx, w, r, sizes); err != nil || w.Len() == 0 {
		return err
	}
	for _, measure := range w.Measures {
		result.Held += measure.Size()
	}
	return p.fill(result, w, r.spaces, sizes)
}

// scan rolls all of the spans up into a workspace's table, with the help of other cores if there are many.
func (p *prepared) scan(ctx context.Context, main *workspace, r *reading, sizes []int) error {
	direct := min(max(leastDirect, 16*r.cells), mostDirect)
	main.Reset(sizes, direct, p.measures)
	if len(r.tasks) == 2 {
		return main.Scan(r.spans)
	}
	workers := []*workspace{main}
	for len(workers) < min(runtime.GOMAXPROCS(0), r.cells/workerRows) {
		helper := workspaceFrom(&largeWorkspaces)
		helper.Reset(sizes, direct, p.measures)
		workers = append(workers, helper)
	}
	err := p.scanWith(ctx, r, workers)
	if len(workers) > 1 && errors.Is(err, storage.ErrMemory) {
		// Each had the same groups, so one alone may fit.
		main.Reset(sizes, direct, p.measures)
		return p.scanWith(ctx, r, []*workspace{main})
	}
	return err
}

// scanWith rolls the spans up into the first worker's table. The workers share the memory limit.
func (p *prepared) scanWith(ctx context.Context, r *reading, workers []*workspace) error {
	shares := make([]int, len(workers))
	var held atomic.Int64
	err := disk.Parallel(ctx, len(workers), len(r.tasks)-1, func(_ context.Context, worker, task int) error {
		w, before := workers[worker], shares[worker]
		err := w.Scan(r.spans[r.tasks[task]:r.tasks[task+1]])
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

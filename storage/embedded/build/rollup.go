package build

import (
	"context"
	"slices"
	"sync"

	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/disk"
	"github.com/cubist-db/cubist/storage/embedded/kernel"
	"github.com/cubist-db/cubist/storage/embedded/segment"
)

// DirectEntries is the size of array that a build's table uses however few groups it has.
const DirectEntries = 1 << 16

// workerRows is the number of cells for which one more worker pays.
const workerRows = 128 << 10

// TableMemory is the part of a memory limit that tables may fill. The rest is for their growth and their sorting.
func TableMemory(limit int64) int64 { return limit / 2 }

// cuboidJob makes one cuboid of a draft.
type cuboidJob struct {
	*draft
	limits     storage.Limits
	attributes []int
	sizes      []int

	mu      sync.Mutex
	scratch *segment.Pack
	runs    []*run
}

// worker is the memory of one goroutine.
type worker struct {
	kernel.Scanner
	TableWriter
	started bool
}

func (j *cuboidJob) run(ctx context.Context, inputs []*input) ([]*segment.Chunk, error) {
	defer func() {
		if j.scratch != nil {
			j.scratch.Close()
		}
	}()
	var unsorted []kernel.Span
	for _, in := range inputs {
		parent, err := in.parentOf(j.attributes)
		if err != nil {
			return nil, err
		}
		source := j.sourceOf(parent, in.maps)
		if slices.Equal(parent.Attributes, j.attributes) {
			j.runs = append(j.runs, newRun(source))
		} else if unsorted, err = source.AppendSpans(ctx, unsorted); err != nil {
			return nil, err
		}
	}
	workers, err := j.rollUp(ctx, unsorted)
	if err != nil {
		return nil, err
	}
	if len(workers) == 1 && len(j.runs) == 0 {
		return j.write(j.writer.Pack, workers[0])
	}
	err = disk.Parallel(ctx, len(workers), len(workers), func(_ context.Context, _, i int) error { return j.spill(workers[i]) })
	if err != nil {
		return nil, err
	}
	return j.mergeRuns(ctx)
}

func (j *cuboidJob) sourceOf(cuboid *segment.Cuboid, maps map[int][]uint32) *kernel.Source {
	source := &kernel.Source{Cuboid: cuboid}
	for _, attribute := range j.attributes {
		source.Keys = append(source.Keys, kernel.Key{Position: slices.Index(cuboid.Attributes, attribute), Map: maps[attribute]})
	}
	for i := range j.measures {
		source.Measures = append(source.Measures, kernel.Measure{Index: i})
	}
	return source
}

// rollUp groups some cells. It spills what does not fit in memory, and gives the workers that hold the rest.
func (j *cuboidJob) rollUp(ctx context.Context, spans []kernel.Span) ([]*worker, error) {
	cells := 0
	for _, span := range spans {
		cells += int(span.End - span.Start)
	}
	workers := make([]*worker, min(j.limits.Workers, 1+cells/workerRows))
	for i := range workers {
		workers[i] = &worker{}
	}
	memory := TableMemory(j.limits.Memory) / int64(len(workers))
	err := disk.Parallel(ctx, len(workers), len(spans), func(_ context.Context, index, span int) error {
		w := workers[index]
		if !w.started {
			w.Reset(j.sizes, min(DirectEntries, 4*cells), j.measures)
			w.started = true
		}
		if err := w.Scan(spans[span : span+1]); err != nil || int64(w.Size()) <= memory {
			return err
		}
		return j.spill(w)
	})
	return slices.DeleteFunc(workers, func(w *worker) bool { return !w.started }), err
}

func (j *cuboidJob) write(pack *segment.Pack, w *worker) ([]*segment.Chunk, error) {
	keys := make([]TableKey, len(j.sizes))
	for i, size := range j.sizes {
		keys[i] = TableKey{Digit: i, Size: size}
	}
	return w.Write(pack, &w.Table, keys)
}

// spill turns a worker's table into a sorted run.
func (j *cuboidJob) spill(w *worker) error {
	pack, err := j.scratchPack()
	if err != nil {
		return err
	}
	chunks, err := j.write(pack, w)
	if err != nil {
		return err
	}
	*w = worker{}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.runs = append(j.runs, newRun(j.sourceOf(&segment.Cuboid{Attributes: j.attributes, Chunks: chunks}, nil)))
	return nil
}

func (j *cuboidJob) scratchPack() (_ *segment.Pack, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.scratch == nil {
		j.scratch, err = j.files.Segments.Scratch()
	}
	return j.scratch, err
}

// Package load owns the way from source rows to cells: it joins lookups, gives values their codes, and groups the rows.
package load

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/accum"
	"github.com/cubist-db/cubist/storage/embedded/build"
	"github.com/cubist-db/cubist/storage/embedded/disk"
	"github.com/cubist-db/cubist/storage/embedded/distinct"
	"github.com/cubist-db/cubist/storage/embedded/segment"
)

type loader struct {
	*plan
	ctx      context.Context // for the spills that Add may start
	files    build.Files
	measures []accum.Measure
	distinct map[int]*distinct.Dictionary // by measure
	release  func()
	scratch  *segment.Pack

	workers []worker
	// lanes has one for each worker, of which only the first few are in use.
	lanes   []*lane
	inUse   atomic.Int32
	pieces  []piece
	ending  sync.Once
	failure error // of the last flush, which has lost rows
}

// piece is what has been loaded for one segment.
type piece struct {
	rows atomic.Int64
	// By lookup: whether a row has had no partner, and whether such a row had a whole key.
	unmatched, orphaned []atomic.Bool

	mu    sync.Mutex
	parts []*segment.Manifest
	// file is that of the segment, if the piece has only one part. That is then written in place.
	file *segment.Writer
}

// New implements storage.Store's Load.
func New(ctx context.Context, files build.Files, spec *storage.Load) (storage.Loader, error) {
	p, err := newPlan(spec)
	if err != nil {
		return nil, err
	}
	l := &loader{
		plan: p, ctx: ctx, files: files, measures: build.MeasuresOf(spec.Cube), distinct: map[int]*distinct.Dictionary{},
		workers: make([]worker, spec.Limits.Workers), pieces: make([]piece, spec.Pieces),
	}
	if l.scratch, err = files.Segments.Scratch(); err != nil {
		return nil, err
	}
	l.release = files.Distinct.Hold(spec.Cube)
	for i, measure := range spec.Cube.Measures {
		if measure.Kind == catalog.Distinct {
			l.distinct[i] = files.Distinct.Ref(spec.Cube, i).Dictionary()
		}
	}
	for i := range l.pieces {
		l.pieces[i].unmatched, l.pieces[i].orphaned = make([]atomic.Bool, len(p.lookups)), make([]atomic.Bool, len(p.lookups))
	}
	// Workers share tables as long as there are enough of those for each to find one free.
	l.inUse.Store(int32((len(l.workers) + len(p.fed) - 1) / len(p.fed)))
	l.lanes = make([]*lane, len(l.workers))
	for i := range l.lanes {
		l.lanes[i] = newLane(l)
	}
	for i := range l.workers {
		l.workers[i].prepare(l)
	}
	return l, nil
}

// Add implements storage.Loader.
func (l *loader) Add(worker, piece int, batch *value.Batch) error {
	w := &l.workers[worker]
	if w.join(batch, &l.pieces[piece]); w.rows == 0 {
		return nil
	}
	l.pieces[piece].rows.Add(int64(w.rows))
	if err := w.readArguments(); err != nil {
		return err
	}
	return l.lanes[worker%int(l.inUse.Load())].add(w, piece)
}

// Finish implements storage.Loader.
func (l *loader) Finish(ctx context.Context, index int) (storage.Draft, []catalog.JoinProof, error) {
	if l.ending.Do(func() { l.failure = l.end(ctx) }); l.failure != nil {
		return nil, nil, l.failure
	}
	p := &l.pieces[index]
	c := &build.Combination{Cube: l.Cube, Parts: p.parts, Rows: p.rows.Load(), Marks: map[int]distinct.Mark{}, Cuboids: l.Cuboids, Limits: l.Limits}
	for measure, dictionary := range l.distinct {
		mark, err := dictionary.Commit()
		if err != nil {
			return nil, nil, err
		}
		if mark.Entries > 0 {
			c.Marks[measure] = mark
		}
	}
	proofs := make([]catalog.JoinProof, len(l.lookups))
	for i := range proofs {
		proofs[i] = catalog.JoinProof{Unique: true, Complete: !p.unmatched[i].Load(), NoOrphans: !p.orphaned[i].Load()}
	}
	c.File, p.file = p.file, nil
	draft, err := l.files.Combine(ctx, c)
	return draft, proofs, err
}

// end flushes what is left in the lanes.
func (l *loader) end(ctx context.Context) (err error) {
	for index := range l.pieces {
		p, lanes := &l.pieces[index], 0
		for _, n := range l.lanes {
			if n.has(index) {
				lanes++
			}
		}
		if lanes == 1 && len(p.parts) == 0 {
			if p.file, err = l.files.Segments.Create(); err != nil {
				return err
			}
		}
	}
	return disk.Parallel(ctx, len(l.lanes), len(l.lanes), func(ctx context.Context, _, i int) error { return l.lanes[i].flush(ctx) })
}

// Close implements storage.Loader.
func (l *loader) Close() {
	for i := range l.pieces {
		if file := l.pieces[i].file; file != nil {
			file.Close()
		}
	}
	l.scratch.Close()
	l.release()
}

package builder

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cubist-db/cubist/builder/stream"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// A stream's cube is built along the time at which events landed, oldest first. What lies past its last segment is a gap
// like any other, which queries read from the landed events.

const (
	// streamStepRows bounds a step through a stream's backlog.
	streamStepRows = 8 << 20
	// streamFanIn is the least number of a stream's newest segments that are merged at once.
	streamFanIn = 4
	// followRest is how many times longer than a round of micro-batches took the next one must wait.
	followRest = 3
)

// follow keeps a stream's cube up with its events until it is no longer such a cube. Each round is an ordinary build, but
// is not recorded as a job.
func (w *watcher) follow(ctx context.Context, name string) {
	b, tend := w.builder, w.tendOf(name)
	defer tend.following.Store(false)
	var reported string
	for ctx.Err() == nil {
		version, start := b.catalog.Current(), time.Now()
		_, cube, err := findCube(version, w.project, name)
		if err != nil || cube.Model.Stream == nil || !watched(cube) {
			return
		}
		last, _ := b.tellingJob(w.project, name)
		round := &job{builder: b, quiet: true, record: catalog.Job{
			Project: w.project, Cube: name, Kind: catalog.BuildJob, Range: catalog.AllTime, State: catalog.JobRunning,
		}}
		if len(cube.Segments) > 0 && !last.State.Active() && last.State != catalog.JobPaused && !b.SourceDown(w.project) {
			err = b.survive(func() error { return round.work(ctx) })
		}
		// A failure is tried once more as a job, where users can see it, and then in silence.
		if err == nil {
			reported = ""
		} else if ctx.Err() == nil && !errors.Is(err, catalog.ErrGone) && err.Error() != reported {
			reported = err.Error()
			_, _ = b.Submit(Request{Project: w.project, Cube: name, Kind: catalog.BuildJob}) // it fails only if the cube is gone
		}
		select {
		case <-time.After(max(b.options.Interval/2, min(maxRest, followRest*time.Since(start)))):
		case <-ctx.Done():
		}
	}
}

// streamRange gives the one range that the next step of a stream's cube builds, if any: a hole, or else the next events.
func (r *run) streamRange(version *catalog.Version, cube *catalog.Cube, holes []catalog.Range) []catalog.Range {
	log := version.Log(r.asked.Project, cube.Model.Stream)
	if log == nil {
		return nil
	} else if r.head == 0 {
		r.head = log.Head // what lands from now on is left to the next job
	}
	kept := catalog.Range{From: log.KeptFrom(), To: r.head}
	if len(cube.Segments) > 0 {
		for _, hole := range slices.Backward(holes) {
			// A segment that answers is not replaced by one that lacks its dropped events.
			if rest := hole.Intersect(catalog.Range{From: kept.From, To: catalog.NoEnd}); rest == hole || !rest.IsEmpty() && len(overlapping(inUse(cube), hole)) == 0 {
				return []catalog.Range{rest}
			}
		}
		kept.From = max(kept.From, cube.Segments[len(cube.Segments)-1].Range.To)
	}
	// A step stays within about a day, so that the cube's retention can drop its segment.
	var rows, dayEnd int64
	for _, file := range log.Files {
		if !file.Landed.Overlaps(kept) {
			continue
		} else if rows == 0 {
			dayEnd = cube.Model.Partition.Midnight(file.Landed.To, 1)
		} else if rows >= streamStepRows || file.Landed.From >= dayEnd {
			kept.To = file.Landed.From
			break
		}
		rows += file.Events
	}
	if kept.IsEmpty() || rows == 0 && len(cube.Segments) > 0 {
		return nil
	}
	return []catalog.Range{kept}
}

// streamPiece finds the events and offsets of a range.
func streamPiece(ctx context.Context, v *view, r catalog.Range) (piece, error) {
	fact := v.model.Fact
	column := func(name string) *tree.Expr { return fact.Column(catalog.ColumnIndex(fact.Table.Columns, name)) }
	partition, offset := column(catalog.PartitionColumn), column(catalog.OffsetColumn)
	q := factRows(v.model, v.model.Partition.Predicate(r),
		partition, tree.NewAggregate("min", value.Int8, offset), tree.NewAggregate("max", value.Int8, offset), tree.NewAggregate("count", value.Int8))
	q.Grouped, q.GroupBy = true, []*tree.Expr{partition}
	rows, err := v.query(ctx, q)
	p := piece{Range: r, offsets: catalog.Offsets{}}
	for _, row := range rows {
		p.offsets[int32(row[0].Int())] = catalog.Range{From: row[1].Int(), To: row[2].Int() + 1}
		p.rows += row[3].Int()
	}
	p.fingerprint.Rows = p.rows
	return p, err
}

// microMerge finds the newest segments of a stream's cube that are due to become one. They end on the same day; longer
// spans are left to auto_merge.
func microMerge(cube *catalog.Cube) []*catalog.Segment {
	segments := inUse(cube)
	if cube.Model.Stream == nil || len(segments) == 0 {
		return nil
	}
	today, start := cube.Model.Partition.Midnight(segments[len(segments)-1].Range.To-1, 0), len(segments)-1
	for start > 0 && segments[start-1].Range.To == segments[start].Range.From && segments[start-1].Range.To > today && !lacksRoots(cube, segments[start-1]) {
		start--
	}
	var sizes []int64
	for _, segment := range segments[start:] {
		sizes = append(sizes, segment.Provenance.Fingerprint.Rows)
	}
	if first := stream.MergeFrom(sizes, streamFanIn); first >= 0 && !lacksRoots(cube, segments[len(segments)-1]) {
		return segments[start+first:]
	}
	return nil
}

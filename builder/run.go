package builder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/storage"
)

// run is one attempt at a job. Each of its steps works out what is left to do from the cube as it then is, and ends in one
// commit, so a job that was cut short at any point can simply be run again.
type run struct {
	*job
	asked  catalog.Job
	began  time.Time
	cutter cutter
	// unverified is what has yet to be compared with the source.
	unverified  catalog.Range
	snapshotted bool
	// head is where a stream ended when the job first looked.
	head int64
}

// maxSetbacks bounds the steps in a row that fail for a reason which the next one deals with.
const maxSetbacks = 16

func (j *job) work(ctx context.Context) error {
	r := &run{job: j, began: time.Now()}
	j.update(ctx, func(record *catalog.Job) { r.asked = *record })
	// A job that Cubist started follows a look at the source.
	if r.asked.User != "" && r.asked.Kind == catalog.BuildJob {
		r.unverified = r.asked.Range
	}
	for setbacks := 0; ctx.Err() == nil; {
		done, err := r.advance(ctx)
		if err == nil {
			setbacks = 0
		} else if setbacks++; setbacks > maxSetbacks || !r.recover(ctx, err) {
			return err
		}
		if done && err == nil {
			return nil
		}
	}
	return ctx.Err()
}

func (r *run) recover(ctx context.Context, err error) bool {
	b := r.builder
	if damage, ok := errors.AsType[*storage.DamageError](err); ok {
		b.Damaged(r.asked.Project, damage.Segment, damage.Cause)
		r.logf(ctx, "%v", err)
		return true
	}
	switch {
	case errors.Is(err, errRedefined):
		return b.watcherOf(r.asked.Project).describe(ctx) == nil
	case tookTooLong(err) && ctx.Err() == nil && r.cutter.shrink():
		r.logf(ctx, "%v; going on in steps of about %d rows", err, r.cutter.limit)
		return true
	}
	return errors.Is(err, catalog.ErrGone)
}

// tookTooLong reports whether the source ended a read for its length: a standby does, and so does statement_timeout.
func tookTooLong(err error) bool {
	return sqlerr.Is(err, pgerrcode.SerializationFailure) || sqlerr.Is(err, pgerrcode.QueryCanceled)
}

// advance takes one step, and reports whether none was left.
func (r *run) advance(ctx context.Context) (done bool, err error) {
	b := r.builder
	if r.unverified.IsEmpty() && !r.quiet {
		if err := b.slots.Acquire(ctx, 1); err != nil {
			return false, err
		}
		defer b.slots.Release(1)
	}
	turn := b.watcherOf(r.asked.Project).tendOf(r.asked.Cube).turn
	if err := turn.Acquire(ctx, 1); err != nil {
		return false, err
	}
	defer turn.Release(1)
	version := b.catalog.Pin()
	defer version.Release()
	project, cube, err := findCube(version, r.asked.Project, r.asked.Cube)
	if err != nil || cube.Disabled && r.asked.User == "" || cube.Manual && r.quiet {
		return true, err
	}
	stepCtx, stop := b.whileDefined(ctx, project.Name, cube)
	defer stop()
	c, unverified, snapshotted := b.newCommit(project, cube), r.unverified, r.snapshotted
	defer c.close()
	b.cores.occupy(c.limits.Workers)
	defer b.cores.occupy(-c.limits.Workers)
	if done, err = r.prepare(stepCtx, version, project, c); err != nil {
		return false, cmp.Or(context.Cause(stepCtx), errors.Join(err, c.giveUp()))
	}
	if err := c.publish(); err != nil {
		r.unverified, r.snapshotted = unverified, snapshotted
		return false, err
	}
	for _, segment := range c.segments {
		r.logf(ctx, "published %s: %d rows in %d cuboids", cube.Model.Partition.FormatRange(segment.Range), segment.SourceRows, len(segment.Cuboids))
	}
	if done {
		return true, b.retire(project, cube)
	}
	r.checkpoint(ctx)
	return false, nil
}

// prepare puts the next step's changes in a commit.
func (r *run) prepare(ctx context.Context, version *catalog.Version, project *catalog.Project, c *commit) (done bool, err error) {
	b, cube := r.builder, c.cube
	name := cube.Model.Partition.FormatRange
	if !r.unverified.IsEmpty() {
		return false, r.verify(ctx, project, c)
	}
	if r.asked.Kind == catalog.MergeJob {
		segments, err := mergeable(cube, r.asked.Range)
		if err != nil || len(segments) == 1 {
			return true, err
		}
		r.step(ctx, "merge %s", name(spanOf(segments)))
		return true, r.merge(ctx, c, segments)
	}
	if c.dropped = expired(cube); len(c.dropped) > 0 {
		r.step(ctx, "drop %s", name(spanOf(c.dropped)))
		return false, nil
	}
	ranges := toBuild(cube, r.asked.Range, r.redoes)
	if cube.Model.Stream != nil {
		ranges = r.streamRange(version, cube, ranges)
	}
	if len(ranges) > 0 {
		// A segment goes whole, so the job must also finish what it has outside the range that was asked for.
		r.asked.Range = catalog.Range{From: min(r.asked.Range.From, ranges[0].From), To: max(r.asked.Range.To, ranges[len(ranges)-1].To)}
		return false, b.withView(ctx, project, cube.Model, func(v *view) error { return r.load(ctx, c, v, ranges) })
	}
	if !r.snapshotted && !snapshotsFit(cube) {
		r.step(ctx, "read lookups")
		err := b.withView(ctx, project, cube.Model, func(v *view) error { return c.reconcile(ctx, v, scope{lookups: allJoins(cube.Model)}) })
		r.snapshotted = err == nil
		return false, err
	}
	if misfits := filter(overlapping(inUse(cube), r.asked.Range), func(s *catalog.Segment) bool { return misshapen(cube, s) && !lacksRoots(cube, s) }); len(misfits) > 0 {
		largest := slices.MaxFunc(misfits, func(a, b *catalog.Segment) int { return cmp.Compare(a.SourceRows, b.SourceRows) })
		r.step(ctx, "change the cuboids of %s", name(largest.Range))
		return false, r.merge(ctx, c, []*catalog.Segment{largest})
	}
	if segments := autoMerge(cube); len(segments) > 0 {
		r.step(ctx, "merge %s", name(spanOf(segments)))
		return false, r.merge(ctx, c, segments)
	}
	return true, nil
}

// verify compares the newest of the unverified segments with their checksums and the source: all of them, unless that has taken too long.
func (r *run) verify(ctx context.Context, project *catalog.Project, c *commit) error {
	segments := overlapping(inUse(c.cube), r.unverified)
	if len(segments) == 0 {
		r.unverified = catalog.Range{}
		return nil
	}
	r.step(ctx, "verify")
	s := scope{r.cutter.newest(segments), allJoins(c.cube.Model)}
	r.builder.checkSegments(ctx, project.Name, c.cube, s.segments)
	err := r.builder.withView(ctx, project, c.cube.Model, func(v *view) error { return c.reconcile(ctx, v, s) })
	if err == nil {
		r.unverified.To = s.segments[0].Range.From
	}
	return err
}

// redoes reports whether the job must read a segment's rows again. What goes stale behind it is left to the next job, or
// under constant writes it would never end.
func (r *run) redoes(segment *catalog.Segment) bool {
	// A time in the future stems from before the clock was set back.
	builtBefore := func(t time.Time) bool { return segment.BuiltAt.Before(t) || segment.BuiltAt.After(time.Now()) }
	return segment.Stale && builtBefore(r.began) || r.asked.Kind == catalog.RefreshJob && builtBefore(r.asked.Created)
}

// toBuild lists, ascending, the gaps in a range and the segments that reach into it and must be read again.
func toBuild(cube *catalog.Cube, r catalog.Range, redo func(*catalog.Segment) bool) []catalog.Range {
	kept := keptRange(cube)
	r = r.Intersect(kept)
	ranges := r.Gaps(cube.Segments)
	for _, segment := range cube.Segments {
		if segment.Range.Overlaps(r) && (redo(segment) || lacksRoots(cube, segment)) {
			ranges = append(ranges, segment.Range.Intersect(kept))
		}
	}
	slices.SortFunc(ranges, func(a, b catalog.Range) int { return cmp.Compare(a.From, b.From) })
	return ranges
}

// needsWork reports whether a build job would have anything to do.
func needsWork(cube *catalog.Cube) bool {
	return len(toBuild(cube, catalog.AllTime, isStale))+len(expired(cube))+len(autoMerge(cube)) > 0 || !snapshotsFit(cube) ||
		slices.ContainsFunc(cube.Segments, func(s *catalog.Segment) bool { return misshapen(cube, s) })
}

// retire drops a cube's earlier definition once the present one covers all that it did.
func (b *Builder) retire(project *catalog.Project, cube *catalog.Cube) error {
	for _, old := range project.Retiring {
		needed := func(s *catalog.Segment) bool {
			kept := keptRange(cube)
			kept.To = catalog.NoEnd // a stream's cube may have yet to get that far
			return len(s.Range.Intersect(kept).Gaps(cube.Segments)) > 0
		}
		if old.Name == cube.Name && !slices.ContainsFunc(inUse(old), needed) {
			return b.catalog.Update(func(e *catalog.Edit) error {
				if latest := e.Projects[project.Name]; latest == nil || latest.Find(cube.Name, cube.Signature) != latest.Cube(cube.Name) {
					return nil
				}
				return e.Retire(project.Name, cube.Name)
			})
		}
	}
	return nil
}

// whileDefined gives a context that ends when a cube is dropped or redefined.
func (b *Builder) whileDefined(parent context.Context, project string, cube *catalog.Cube) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(parent)
	go func() {
		for {
			version := b.catalog.Current()
			if _, latest, err := findCube(version, project, cube.Name); err != nil || latest.Signature != cube.Signature {
				cancel(fmt.Errorf("cube %s was %w", cube.Name, catalog.ErrGone))
			}
			select {
			case <-version.Superseded():
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// progress reports how much of a step is done, from 0 to 1, and the rows read since the last report.
type progress func(done float64, rows int64)

// nextShare starts a step that is the given part of what the job has left.
func (r *run) nextShare(ctx context.Context, share float64) progress {
	var start float64
	r.update(ctx, func(record *catalog.Job) { start = record.Progress })
	return func(done float64, rows int64) {
		r.update(ctx, func(record *catalog.Job) {
			record.Progress = max(record.Progress, start+(0.99-start)*share*done)
			record.Rows += rows
		})
	}
}

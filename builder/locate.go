package builder

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/pushdown"
)

const (
	// locateShare is the part of one connection's time that locating changes may take. Hints get at most half of it.
	locateShare = 0.1
	// maxSaved bounds the time that a quiet spell saves up.
	maxSaved = 3 * time.Second
	// rowCost is about how long a source takes to fingerprint a row.
	rowCost = 200 * time.Nanosecond
	// recentSegments are the newest so many, which are checked first when their table is written to.
	recentSegments = 3
)

// allowance is the time that a watcher may still spend on reading rows. Work starts only while some is left, and may
// overdraw it.
type allowance struct {
	at          time.Time
	all, hinted time.Duration
}

func (a *allowance) accrue(now time.Time) {
	earned := time.Duration(float64(min(now.Sub(a.at), time.Hour)) * locateShare)
	a.at, a.all, a.hinted = now, min(maxSaved, a.all+earned), min(maxSaved, a.hinted+earned/2)
}

func (a *allowance) spend(took time.Duration, sweeping bool) {
	if a.all -= took; !sweeping {
		a.hinted -= took
	}
}

// locate finds which segments of a model's cubes have changed: first where hints point, then by sweeping the rest.
func (w *watcher) locate(ctx context.Context, model *catalog.Model, states tableStates) error {
	b := w.builder
	// A cube whose job is between two steps is worth a short wait, as the job would otherwise keep its turn to the end.
	turns := map[string]bool{} // of the cubes in doubt
	for _, cube := range w.cubesOf(b.catalog.Current(), model) {
		if tend := w.tendOf(cube.Name); !b.doubts(cube, states).isEmpty() {
			if turns[cube.Name] = tend.takeTurn(ctx); turns[cube.Name] {
				defer tend.turn.Release(1)
			}
		}
	}
	version := b.catalog.Pin()
	defer version.Release()
	cubes := filter(w.cubesOf(version, model), func(cube *catalog.Cube) bool { _, doubted := turns[cube.Name]; return doubted })
	w.allowance.accrue(time.Now())
	sweeping := w.allowance.all > 0
	if len(cubes) == 0 || !sweeping && w.allowance.hinted <= 0 {
		return nil
	}
	// A table that a load has locked for an hour must not keep the watcher from the others.
	return b.withView(pushdown.Impatiently(ctx), version.Projects[w.project], model, func(v *view) (err error) {
		start := time.Now()
		for _, cube := range cubes {
			err = errors.Join(err, w.locateIn(ctx, v, cube, sweeping, turns[cube.Name]))
		}
		if !sqlerr.Is(err, "08") { // time spent on a dead connection has cost the source nothing
			w.allowance.spend(time.Since(start), sweeping)
		}
		return err
	})
}

func (w *watcher) cubesOf(version *catalog.Version, model *catalog.Model) []*catalog.Cube {
	if project := version.Projects[w.project]; project != nil {
		return filter(project.Serving(), func(cube *catalog.Cube) bool { return cube.Model == model && watched(cube) })
	}
	return nil
}

// doubts gives the parts of a cube that no token vouches for.
func (b *Builder) doubts(cube *catalog.Cube, states tableStates) (s scope) {
	s.segments = filter(inUse(cube), func(segment *catalog.Segment) bool { return !b.ledger.proves(segment, states.of(cube.Model.Fact)) })
	for i, join := range cube.Model.Joins {
		_, segment := snapshotOf(cube, i)
		if segment != nil && !segment.Stale && !b.ledger.proves(segment, states.of(join.Relation)) ||
			(segment == nil || segment.Stale) && len(inUse(cube)) > 0 {
			s.lookups = append(s.lookups, i)
		}
	}
	return s
}

func (w *watcher) locateIn(ctx context.Context, v *view, cube *catalog.Cube, sweeping, hasTurn bool) error {
	b, tend := w.builder, w.tendOf(cube.Name)
	stats, err := v.factStats(ctx)
	if err != nil {
		return err
	}
	c := b.newCommit(v.project, cube)
	defer c.close()
	c.limits.Workers, v.serial = 1, true
	doubts := b.doubts(cube, v.states)
	seekable := seeksRanges(stats, v.model)
	quick := time.Duration(max(stats.Rows, factRowsIn(cube.Segments)))*rowCost <= w.allowance.hinted
	s := b.hinted(v, cube, doubts, seekable, quick)
	if seeks(stats, v.model.Changes) {
		var suspected []*catalog.Segment
		if c.stale, suspected, err = tend.changedSince(ctx, v, doubts.segments); err != nil {
			return err
		}
		if seekable || quick {
			s.segments = append(s.segments, suspected...)
		}
	}
	if sweeping {
		tend.swept, s.lookups = v.at, doubts.lookups
		s.segments = append(s.segments, w.longestUnverified(doubts.segments, seekable)...)
	}
	if !hasTurn { // a job's step is under way, and its snapshots must stay as they are
		_, err := c.compare(ctx, v, s)
		return errors.Join(err, c.giveUp())
	}
	if err := c.reconcile(ctx, v, s); err != nil {
		return errors.Join(err, c.giveUp())
	}
	return c.publish()
}

// hinted narrows doubts to what was written to: lookups, partitions, all of a table that is quick to read, or else its
// recent segments if a range can be read on its own.
func (b *Builder) hinted(v *view, cube *catalog.Cube, doubts scope, seekable, quick bool) (s scope) {
	s.lookups = filter(doubts.lookups, func(join int) bool {
		_, segment := snapshotOf(cube, join)
		hint := v.states.of(v.model.Joins[join].Relation).Hint
		return hint == "" || segment == nil || segment.Stale || hint != b.ledger.entry(segment).hint
	})
	state := v.states.of(v.model.Fact)
	recent := cube.Segments[max(0, len(cube.Segments)-recentSegments):]
	s.segments = filter(doubts.segments, func(segment *catalog.Segment) bool {
		hint, located := hintFor(segment, state, v.model)
		known := b.ledger.entry(segment).hint
		written := state.Hint != "" && hint != known
		return written && (quick || located && known != "") || seekable && slices.Contains(recent, segment) && (written || state.Hint == "")
	})
	return s
}

// longestUnverified picks the sweep's next segments: as many as the allowance covers, or all if each would cost a whole scan.
func (w *watcher) longestUnverified(segments []*catalog.Segment, seekable bool) []*catalog.Segment {
	if !seekable {
		return segments
	}
	ledger := &w.builder.ledger
	segments = slices.SortedFunc(slices.Values(segments), func(a, b *catalog.Segment) int {
		return cmp.Or(ledger.entry(a).at.Compare(ledger.entry(b).at), cmp.Compare(b.Range.From, a.Range.From))
	})
	var cost time.Duration
	for i, segment := range segments {
		if cost += time.Duration(segment.Provenance.Fingerprint.Rows) * rowCost; cost > w.allowance.all {
			return segments[:i+1]
		}
	}
	return segments
}

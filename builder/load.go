package builder

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

// loading is one step of a build: a single scan of the source that makes some segments.
type loading struct {
	*commit
	run    *run
	view   *view
	pieces []piece // ascending
	plan   *scanPlan
	// sums are those of each piece's rows as they were scanned, at a source without snapshots.
	sums map[int64]catalog.Fingerprint
	// share is this step's part of what the job has left.
	share progress
}

// load builds the newest of the given ranges, as many as make one step.
func (r *run) load(ctx context.Context, c *commit, v *view, ranges []catalog.Range) error {
	l := &loading{commit: c, run: r, view: v}
	r.step(ctx, "read lookups")
	lookups := make([]*lookup, len(v.model.Joins))
	for join := range lookups {
		var err error
		if lookups[join], err = v.lookup(ctx, c.cube, join, c.limits.Workers); err != nil {
			return err
		}
	}
	// Without a snapshot, it must be the rows that were read which are compared.
	if err := c.reconcile(ctx, v, scope{lookups: allJoins(v.model)}); err != nil {
		return err
	}
	for join, rows := range lookups {
		if err := checkDerivable(c.cube, join, rows); err != nil {
			return err
		}
	}
	l.plan = planScan(v.project.Schema, c.cube, lookups, false)

	r.step(ctx, "measure the source")
	pieces, share, err := r.cutter.next(ctx, v, c.cube, ranges)
	if err != nil {
		return err
	}
	if tend := r.builder.watcherOf(c.project).tendOf(c.cube.Name); tend.watermarkOf(v.model) == nil && seeks(v.stats, v.model.Changes) {
		if err := tend.mark(ctx, v); err != nil {
			return err
		}
	}
	l.pieces, l.share = pieces, r.nextShare(ctx, share)
	if err := l.build(ctx); err != nil {
		return err
	}
	return l.checkDerived(ctx)
}

func (l *loading) build(ctx context.Context) error {
	var ranges []catalog.Range
	for _, piece := range l.pieces {
		ranges = append(ranges, piece.Range)
	}
	buckets := newBuckets(l.view.model.Partition, ranges)
	span := catalog.Range{From: ranges[0].From, To: ranges[len(ranges)-1].To}
	l.run.step(ctx, "read %s", l.view.model.Partition.FormatRange(span))

	loader, proofs, err := l.read(ctx, buckets)
	if loader != nil {
		defer loader.Close()
	}
	if err != nil {
		return err
	}

	// The snapshot holds up the source's DDL and vacuum, and only checkDerived may still need it.
	if !slices.ContainsFunc(l.cube.Attributes, func(a catalog.Attribute) bool { return merelyDeclared(l.cube, a) }) {
		l.view.release()
	}

	// The largest piece goes first, as the best sample by which to choose cuboids.
	l.run.step(ctx, "build cuboids")
	order := make([]int, len(l.pieces))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return int(l.pieces[b].rows - l.pieces[a].rows) })
	var cuboids [][]int
	for done, i := range order {
		draft, joins, err := loader.Finish(ctx, i)
		if err != nil {
			return err
		}
		l.cleanups = append(l.cleanups, draft.Close)
		if cuboids == nil && !isEmpty(draft) {
			if cuboids, err = cuboidsFor(l.cube, draft, l.pieces[i].rows); err != nil {
				return err
			}
		}
		segment, err := complete(ctx, draft, cuboids, func(part float64) {
			l.share(scanShare+(1-scanShare)*(float64(done)+part)/float64(len(order)), 0)
		})
		if err != nil {
			return err
		}
		if l.plan.seesAllRows() && len(joins) > 0 {
			proofs[i].Joins = joins
		}
		l.add(segment, l.pieces[i], proofs[i])
	}
	return l.markTorn(ctx, buckets)
}

// read gives a loader that has all the rows, with each piece's proofs but for those of joins that the store makes. The
// caller closes any loader.
func (l *loading) read(ctx context.Context, pieces buckets) (loader storage.Loader, proofs []catalog.Proofs, err error) {
	if err := l.view.doubtToken(ctx); err != nil {
		return nil, nil, err
	}
	if loader, err = l.pull(ctx, pieces); err != nil {
		return nil, nil, err
	} else if loader != nil {
		l.run.step(ctx, "check joins")
		proofs, err = l.plan.proveAtSource(ctx, l.view, pieces)
		return loader, proofs, err
	}
	l.plan.load.Pieces, l.plan.load.Limits = len(pieces.ranges), l.limits
	if loader, err = l.builder.store.Load(ctx, &l.plan.load); err != nil {
		return nil, nil, err
	}
	proofs, err = l.scan(ctx, loader, pieces)
	return loader, proofs, err
}

// scanShare is about how much of a step is spent reading.
const scanShare = 0.7

// scan feeds the loader.
func (l *loading) scan(ctx context.Context, loader storage.Loader, pieces buckets) ([]catalog.Proofs, error) {
	routers := make([]*router, l.limits.Workers)
	for worker := range routers {
		routers[worker] = newRouter(loader, worker, len(l.pieces), len(l.plan.targets))
	}
	var expected int64
	for _, piece := range l.pieces {
		expected += piece.rows
	}
	var read atomic.Int64
	route := func(worker int, batch *value.Batch) error {
		if batch.Rows == 0 {
			return nil
		}
		rows := read.Add(int64(batch.Rows))
		l.share(scanShare*float64(rows)/float64(max(rows, expected)), int64(batch.Rows))
		return routers[worker].route(batch)
	}
	var err error
	if statement := l.view.statement(l.plan.query(pieces)); l.view.unsteady == nil {
		err = l.view.snapshot.Scan(ctx, statement, len(routers), route)
	} else {
		l.sums, err = l.view.unsteady.ScanAndSum(ctx, statement, pieces.expr, len(routers), route)
	}
	if err != nil {
		return nil, err
	}
	if !l.plan.seesAllRows() {
		l.run.step(ctx, "check joins")
		return l.plan.proveAtSource(ctx, l.view, pieces)
	}
	proofs := make([]catalog.Proofs, len(l.pieces))
	for piece := range proofs {
		for _, column := range l.plan.factColumns() {
			if !slices.ContainsFunc(routers, func(r *router) bool { return r.hasNull[piece][column] }) {
				proofs[piece].NotNull = append(proofs[piece].NotNull, l.plan.targets[column].Index)
			}
		}
	}
	return proofs, nil
}

func (l *loading) add(segment *catalog.Segment, p piece, proofs catalog.Proofs) {
	v := l.view
	proofs.NotNull = slices.Compact(slices.Sorted(slices.Values(slices.Concat(proofs.NotNull, v.stats.NotNull))))
	segment.Range, segment.Proofs, segment.Layout, segment.BuiltAt = p.Range, proofs, layoutOf(l.cube), v.at
	segment.Offsets = p.offsets
	segment.Provenance = catalog.Provenance{
		Definition:  v.states.factDefinition(l.cube),
		Fingerprint: p.fingerprint,
		Bytes:       int64(float64(v.stats.Bytes) * float64(p.rows) / float64(max(1, p.rows, v.stats.Rows))),
	}
	l.builder.ledger.record(segment, v.at, v.states.of(v.model.Fact), v.model)
	l.segments = append(l.segments, segment)
}

// checkDerived checks the new segments along with those that stay. Where they disagree, the others may just be out of date.
func (l *loading) checkDerived(ctx context.Context) error {
	staying := func() []*catalog.Segment {
		return filter(inUse(l.cube), func(old *catalog.Segment) bool {
			return !slices.Contains(l.stale, old) && !slices.ContainsFunc(l.pieces, func(p piece) bool { return p.Overlaps(old.Range) })
		})
	}
	err := l.builder.checkDependencies(ctx, l.cube, slices.Concat(l.segments, staying()))
	if !sqlerr.Is(err, pgerrcode.CheckViolation) || len(staying()) == 0 {
		return err
	}
	if failure := l.reconcile(ctx, l.view, scope{segments: staying()}); failure != nil {
		return errors.Join(err, failure)
	}
	return l.builder.checkDependencies(ctx, l.cube, slices.Concat(l.segments, staying()))
}

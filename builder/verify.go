package builder

import (
	"context"
	"slices"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/pushdown"
)

// Verify says which of a cube's segments, and of those of its snapshots, differ from the source as snapshot shows it.
func (b *Builder) Verify(ctx context.Context, project *catalog.Project, cube *catalog.Cube, snapshot pushdown.Snapshot) ([]string, error) {
	_, differing, err := b.compareFor(ctx, project, cube, cube.Segments, snapshot, time.Time{})
	return idsOf(slices.Concat(differing, filter(cube.Segments, isStale))), err
}

// Confirm is Verify for some segments, by a snapshot that was taken just now and after since. Those that differ are stale
// from now on, and the others count as verified then.
func (b *Builder) Confirm(ctx context.Context, project *catalog.Project, cube *catalog.Cube, segments []*catalog.Segment, snapshot pushdown.Snapshot, since time.Time) ([]string, error) {
	f, differing, err := b.compareFor(ctx, project, cube, segments, snapshot, since)
	if err == nil {
		_ = b.markStale(project.Name, cube, f.stale) // or else the watcher does
	}
	return idsOf(differing), err
}

// compareFor surveys some segments and all lookups in a query's own snapshot, and lists what that query must not read.
func (b *Builder) compareFor(ctx context.Context, project *catalog.Project, cube *catalog.Cube, segments []*catalog.Segment, snapshot pushdown.Snapshot, at time.Time) (f findings, differing []*catalog.Segment, err error) {
	v, err := newView(ctx, project, cube.Model, snapshot)
	if err != nil {
		return f, nil, err
	}
	v.at = at
	if f, err = b.survey(ctx, v, cube, scope{segments, allJoins(cube.Model)}, 1); err != nil {
		return f, nil, err
	}
	b.record(v, cube, f)
	differing = slices.Clone(f.stale)
	if fact := v.states.of(cube.Model.Fact); fact.AppendOnly { // a segment may hold events that landed after the snapshot
		differing = append(differing, overlapping(cube.Segments, catalog.Range{From: fact.Kept.To, To: catalog.NoEnd})...)
	}
	for _, join := range f.changedLookups {
		if _, segment := snapshotOf(cube, join); segment != nil {
			differing = append(differing, segment)
		}
	}
	return f, differing, nil
}

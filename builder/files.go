package builder

import (
	"context"
	"errors"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/storage"
)

// Damaged sets a segment aside, in every cube that has it. It is read from the source until it has been built again.
func (b *Builder) Damaged(project, segmentID string, cause error) {
	b.options.Log.Error().Str("project", project).Str("segment", segmentID).Err(cause).Msg("a segment is damaged, and is set aside")
	err := b.catalog.Insist(func(e *catalog.Edit) (err error) {
		if latest := e.Projects[project]; latest != nil {
			for _, cube := range latest.Serving() {
				err = errors.Join(err, e.MarkStale(project, cube, segmentID))
			}
		}
		return err
	})
	if err != nil {
		b.options.Log.Error().Str("segment", segmentID).Err(err).Msg("cannot set a segment aside")
	}
}

// checkFiles looks for damage in every segment that is in use.
func (b *Builder) checkFiles(ctx context.Context) {
	version := b.catalog.Pin()
	defer version.Release()
	for _, project := range version.Projects {
		for _, cube := range project.Serving() {
			b.checkSegments(ctx, project.Name, cube, inUse(cube))
		}
	}
}

// checkSegments looks for damage in some of a cube's segments, and in its snapshots.
func (b *Builder) checkSegments(ctx context.Context, project string, cube *catalog.Cube, segments []*catalog.Segment) {
	for _, segment := range slices.Backward(segments) {
		if damage, found := errors.AsType[*storage.DamageError](b.store.Check(ctx, cube, segment)); found {
			b.Damaged(project, segment.ID, damage.Cause)
		}
	}
	for _, snapshot := range cube.Snapshots {
		if snapshot != nil {
			b.checkSegments(ctx, project, snapshot, inUse(snapshot))
		}
	}
}

// sweepRest is how many times longer than a sweep took the next one must wait.
const sweepRest = 20

// sweep removes the files that no version needs, and reports whether a pinned one may be keeping more.
func (b *Builder) sweep(ctx context.Context) (again bool) {
	if b.follows != nil || !b.catalog.KnowsAllPins() {
		return true
	}
	b.sweeping.Lock()
	defer b.sweeping.Unlock()
	live, settled := b.catalog.Live()
	b.ledger.keepOnly(live)
	if err := b.store.Sweep(ctx, live); err != nil && ctx.Err() == nil {
		b.options.Log.Warn().Err(err).Msg("cannot remove unused files")
	}
	return !settled
}

// Adopt removes unused files, and then calls publish, which adds files to the store and their segments to the catalog.
func (b *Builder) Adopt(ctx context.Context, publish func() error) error {
	b.sweep(ctx)
	b.sweeping.RLock()
	defer b.sweeping.RUnlock()
	return publish()
}

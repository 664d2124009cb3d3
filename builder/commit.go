package builder

import (
	"context"
	"fmt"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/storage"
)

// commit gathers changes to a cube that must take effect together. To publish it, its maker needs the cube's turn.
type commit struct {
	builder *Builder
	project string
	cube    *catalog.Cube
	limits  storage.Limits

	stale     []*catalog.Segment
	snapshots []*catalog.Cube // by join; nil keeps what the cube has
	segments  []*catalog.Segment
	merged    []*catalog.Segment // those that the one new segment was made from
	dropped   []*catalog.Segment
	// cleanups let the sweep have the files that the commit has kept from it.
	cleanups []func()
}

func (b *Builder) newCommit(project *catalog.Project, cube *catalog.Cube) *commit {
	return &commit{builder: b, project: project.Name, cube: cube, limits: b.limitsFor(cube), snapshots: make([]*catalog.Cube, len(cube.Model.Joins))}
}

func (c *commit) close() {
	// A sweep that listed the live cubes before this commit must end before its drafts are let go.
	c.builder.sweeping.RLock()
	defer c.builder.sweeping.RUnlock()
	for _, cleanup := range c.cleanups {
		cleanup()
	}
	if len(c.cleanups) > 0 {
		c.builder.litter.Store(true)
	}
}

// compare takes in the segments that a view shows to be stale.
func (c *commit) compare(ctx context.Context, v *view, s scope) (findings, error) {
	v.serial = c.limits.Workers == 1
	f, err := c.builder.survey(ctx, v, c.cube, s, c.limits.Workers)
	if err == nil {
		c.builder.record(v, c.cube, f)
		c.stale = append(c.stale, f.stale...)
	}
	return f, err
}

// reconcile is compare, and also takes in new snapshots of the lookups that have changed.
func (c *commit) reconcile(ctx context.Context, v *view, s scope) error {
	f, err := c.compare(ctx, v, s)
	if err != nil {
		return err
	}
	for _, join := range f.changedLookups {
		if _, segment := snapshotOf(c.cube, join); segment != nil {
			c.stale = append(c.stale, segment) // in case it cannot be replaced
		}
	}
	for _, join := range s.lookups {
		if slices.Contains(f.sameLookups, join) && snapshotFits(c.cube, join) {
			continue
		}
		if err := c.renewSnapshot(ctx, v, join); err != nil {
			return err
		}
	}
	return nil
}

func (c *commit) renewSnapshot(ctx context.Context, v *view, join int) error {
	rows, err := v.lookup(ctx, c.cube, join, c.limits.Workers)
	if err != nil {
		return err
	}
	if err := checkDerivable(c.cube, join, rows); err != nil {
		return err
	}
	if c.snapshots[join], err = c.takeSnapshot(ctx, v, join, rows); err != nil {
		return err
	}
	c.builder.ledger.record(c.snapshots[join].Segments[0], v.at, v.states.of(v.model.Joins[join].Relation), nil)
	return nil
}

// giveUp publishes only what is known to be out of date, when the rest of the commit cannot be had.
func (c *commit) giveUp() error {
	return c.builder.markStale(c.project, c.cube, c.stale)
}

func (b *Builder) markStale(project string, cube *catalog.Cube, segments []*catalog.Segment) error {
	if segments = slices.DeleteFunc(slices.Clone(segments), isStale); len(segments) == 0 {
		return nil
	}
	return b.catalog.Insist(func(e *catalog.Edit) error { return e.MarkStale(project, cube, idsOf(segments)...) })
}

func (c *commit) publish() error {
	if len(c.segments)+len(c.dropped) == 0 && !slices.ContainsFunc(c.snapshots, func(s *catalog.Cube) bool { return s != nil }) {
		return c.giveUp()
	}
	err := c.builder.catalog.Update(func(e *catalog.Edit) error {
		if err := e.MarkStale(c.project, c.cube, idsOf(c.stale)...); err != nil {
			return err
		}
		if err := e.EditCube(c.project, c.cube, c.edit); err != nil {
			return err
		}
		return e.ReplaceSegments(c.project, c.cube, c.segments...)
	})
	if err != nil {
		_ = c.giveUp() // it fails only if the cube is gone
	}
	return err
}

func (c *commit) edit(latest *catalog.Cube) error {
	sameColumns := func(a, b *tree.Table) bool {
		return slices.EqualFunc(a.Columns, b.Columns, func(a, b tree.TableColumn) bool { return a.Name == b.Name })
	}
	purged := len(latest.Snapshots) < len(c.cube.Snapshots)
	if purged || !slices.EqualFunc(tablesOf(latest.Model), tablesOf(c.cube.Model), sameColumns) || !holdsSound(latest, c.merged) {
		return fmt.Errorf("cube %s was %w", c.cube.Name, catalog.ErrGone)
	}
	latest.Segments = filter(latest.Segments, func(s *catalog.Segment) bool { return !slices.Contains(idsOf(c.dropped), s.ID) })
	for join, snapshot := range c.snapshots {
		if snapshot != nil {
			latest.Snapshots = append(latest.Snapshots, make([]*catalog.Cube, len(c.snapshots)-len(latest.Snapshots))...)
			latest.Snapshots[join] = snapshot
		}
	}
	return nil
}

func holdsSound(cube *catalog.Cube, segments []*catalog.Segment) bool {
	sound := idsOf(inUse(cube))
	return !slices.ContainsFunc(segments, func(s *catalog.Segment) bool { return !slices.Contains(sound, s.ID) })
}

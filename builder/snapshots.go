package builder

import (
	"context"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

// snapshotOf gives the snapshot of a join with its one segment, or nils.
func snapshotOf(cube *catalog.Cube, join int) (*catalog.Cube, *catalog.Segment) {
	if join >= len(cube.Snapshots) || cube.Snapshots[join] == nil || len(cube.Snapshots[join].Segments) == 0 {
		return nil, nil
	}
	return cube.Snapshots[join], cube.Snapshots[join].Segments[0]
}

func snapshotColumns(snapshot *catalog.Cube) (columns []int) {
	for _, attribute := range snapshot.Attributes {
		columns = append(columns, attribute.Expr.Index)
	}
	return columns
}

// snapshotFits reports whether a join has a snapshot that can be read, with the columns that the cube needs.
func snapshotFits(cube *catalog.Cube, join int) bool {
	snapshot, segment := snapshotOf(cube, join)
	return segment != nil && !segment.Stale && slices.Equal(snapshotColumns(snapshot), lookupColumns(cube, join))
}

func snapshotsFit(cube *catalog.Cube) bool {
	for join := range cube.Model.Joins {
		if !snapshotFits(cube, join) {
			return false
		}
	}
	return true
}

// takeSnapshot gives a snapshot of a lookup as the view shows it: one that the project has already, or else a new one.
func (c *commit) takeSnapshot(ctx context.Context, v *view, join int, rows *lookup) (*catalog.Cube, error) {
	relation := v.model.Joins[join].Relation
	fingerprint, err := v.lookupFingerprint(ctx, c.cube, join)
	if err != nil {
		return nil, err
	}
	provenance := catalog.Provenance{Definition: v.states.definition(relation, rows.columns), Fingerprint: fingerprint}
	snapshot := c.cube.NewSnapshot(join, rows.columns)
	known := slices.Clone(c.snapshots)
	for _, cube := range c.servingNow() {
		known = append(known, cube.Snapshots...)
	}
	for _, other := range known {
		if other != nil && other.Signature == snapshot.Signature && len(inUse(other)) == 1 && other.Segments[0].Provenance == provenance {
			snapshot.Segments = other.Segments
			return snapshot, nil
		}
	}
	segment, err := c.storeSnapshot(ctx, snapshot, rows)
	if err != nil {
		return nil, err
	}
	segment.Range, segment.Provenance, segment.BuiltAt = catalog.AllTime, provenance, v.at
	snapshot.Segments = []*catalog.Segment{segment}
	return snapshot, nil
}

// servingNow lists the project's cubes as they are now, and keeps their files until the commit ends.
func (c *commit) servingNow() []*catalog.Cube {
	version := c.builder.catalog.Pin()
	c.cleanups = append(c.cleanups, version.Release)
	if project := version.Projects[c.project]; project != nil {
		return project.Serving()
	}
	return nil
}

func (c *commit) storeSnapshot(ctx context.Context, snapshot *catalog.Cube, rows *lookup) (*catalog.Segment, error) {
	load := &storage.Load{Cube: snapshot, Cuboids: [][]int{dimensionsOf(snapshot)}, Measures: [][]storage.Input{nil}, Pieces: 1, Limits: c.limits}
	for column := range rows.columns {
		load.Attributes = append(load.Attributes, storage.Input{Column: column})
	}
	loader, err := c.builder.store.Load(ctx, load)
	if err != nil {
		return nil, err
	}
	defer loader.Close()
	for _, batch := range rows.batches {
		if err := loader.Add(0, 0, batch); err != nil {
			return nil, err
		}
	}
	draft, _, err := loader.Finish(ctx, 0)
	if err != nil {
		return nil, err
	}
	c.cleanups = append(c.cleanups, draft.Close)
	return draft.Seal(ctx)
}

// readSnapshot gives the different rows of some columns of a snapshot, each followed by its count. Values are in their
// stored form, as text, lest the roll-up take 1.0 and 1.00 for the same.
func (b *Builder) readSnapshot(ctx context.Context, snapshot *catalog.Cube, columns []int) (value.Table, error) {
	if snapshot.Segments[0].SourceRows == 0 {
		return nil, nil
	}
	rollup := &storage.Rollup{Cube: snapshot, Parts: []storage.Part{{Segment: snapshot.Segments[0]}}, Aggregates: []storage.Aggregate{{}}}
	for _, column := range columns {
		attribute := slices.Index(snapshotColumns(snapshot), column)
		stored := tree.NewCall("stored_form", value.Text, snapshot.Attributes[attribute].Expr)
		rollup.Keys = append(rollup.Keys, storage.Term{Attribute: attribute, Expr: stored})
	}
	return b.rollUp(ctx, rollup, func(_ context.Context, _ *tree.Expr, inputs []value.Value) ([]value.Value, error) {
		outputs := make([]value.Value, len(inputs))
		for i, input := range inputs {
			outputs[i] = value.OfText(string(value.AppendStored(nil, input)))
		}
		return outputs, nil
	})
}

func (b *Builder) rollUp(ctx context.Context, rollup *storage.Rollup, evaluate storage.Evaluator) (value.Table, error) {
	prepared, err := b.store.Prepare(ctx, rollup, evaluate)
	if err != nil {
		return nil, err
	}
	result, err := prepared.Run(ctx)
	return result.Rows, err
}

package builder

import (
	"context"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
)

// minBound is the least max_staleness, other than 0, that looking at intervals can keep.
const minBound = time.Second

func boundOf(cube *catalog.Cube) time.Duration {
	if cube.MaxStaleness == nil || cube.Manual {
		return 0
	}
	return *cube.MaxStaleness
}

// intervalFor gives the time between looks at a project's source, which its cubes' bounds may shorten.
func (b *Builder) intervalFor(project *catalog.Project) time.Duration {
	interval := b.options.Interval
	for _, cube := range project.Cubes {
		if bound := boundOf(cube); bound > 0 {
			interval = min(interval, max(minBound, bound)/3)
		}
	}
	return interval
}

// CheckBounds refuses a project with a max_staleness that its source cannot meet: one within which the sweep, in its share
// of a connection, cannot read the cube's tables.
func (b *Builder) CheckBounds(ctx context.Context, project *catalog.Project) error {
	for _, cube := range project.Cubes {
		bound := boundOf(cube)
		if bound == 0 {
			continue
		}
		rows, err := b.sweptRows(ctx, project, cube.Model)
		if err != nil {
			return err
		}
		if least := max(minBound, time.Duration(float64(rows)*float64(rowCost)/locateShare).Round(time.Second)); bound < least {
			return sqlerr.New(pgerrcode.InvalidParameterValue,
				"cube %q cannot keep max_staleness within %v: verifying about %d rows in a tenth of one connection's time takes %v; "+
					"raise it to that, set it to 0 to verify in each statement, or leave it out", cube.Name, bound, rows, least)
		}
	}
	return nil
}

// sweptRows counts the rows of a model's tables that must be read to show that they have not changed.
func (b *Builder) sweptRows(ctx context.Context, project *catalog.Project, model *catalog.Model) (rows int64, err error) {
	source, err := b.sources.Open(project)
	if err != nil {
		return 0, err
	}
	defer source.Close()
	snapshot, err := source.Snapshot(ctx, tablesOf(model))
	if err != nil {
		return 0, err
	}
	defer snapshot.Close()
	v, err := newView(ctx, project, model, snapshot)
	if err != nil {
		return 0, err
	}
	for i, table := range tablesOf(model) {
		if state := v.states[i]; state.Token != "" && state.Token == state.Hint {
			continue
		}
		stats, err := snapshot.Stats(ctx, table)
		if err != nil {
			return 0, err
		}
		rows += stats.Rows
	}
	return rows, nil
}

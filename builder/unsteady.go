package builder

import (
	"context"
	"slices"
	"sync"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
)

// At a source without snapshots, equal fingerprints from before and after a read prove nothing: a change may have been undone
// in between. So a build sums up the very rows that it reads.

// doubtToken forgets the fact table's token if the table has moved: it could return to that state, which is not the one that is read.
func (v *view) doubtToken(ctx context.Context) error {
	if v.unsteady == nil {
		return nil
	}
	moved, err := v.unsteady.Moved(ctx, v.model.Fact.Table)
	if moved {
		v.states.of(v.model.Fact).Token = ""
	}
	return err
}

// noteRead gives a lookup that was just read the fingerprint of its own rows. The token may be from another moment.
func (v *view) noteRead(ctx context.Context, relation *tree.Relation, rows *lookup) error {
	if v.unsteady == nil {
		return nil
	}
	delete(v.prints, printKey{table: relation.Table, whole: true})
	fingerprint, err := v.tableFingerprint(ctx, relation)
	rows.fingerprint = &fingerprint
	for _, join := range v.model.Joins {
		if join.Relation.Table.Is(relation.Table) {
			v.states.of(join.Relation).Token = ""
		}
	}
	return err
}

// markTorn marks the new segments stale whose rows may not be those that their fingerprints stand for.
func (l *loading) markTorn(ctx context.Context, pieces buckets) error {
	if l.view.unsteady == nil {
		return nil
	}
	slices.SortFunc(l.segments, func(a, b *catalog.Segment) int {
		return slices.Index(pieces.ranges, a.Range) - slices.Index(pieces.ranges, b.Range)
	})
	// The comparison stands between two reads of the rows, so a change would have to be made twice to pass it and them.
	if err := l.markChanged(ctx); err != nil {
		return err
	}
	again := sync.OnceValues(func() (map[int64]catalog.Fingerprint, error) {
		return l.view.unsteady.Sums(ctx, l.view.statement(l.plan.query(pieces)), pieces.expr)
	})
	for i, segment := range l.segments {
		read := l.sums[int64(i)]
		if segment.Stale || read == segment.Provenance.Fingerprint {
			continue
		}
		sums, err := again()
		if err != nil {
			return err
		}
		segment.Stale = read != sums[int64(i)]
	}
	return nil
}

// markChanged compares the new segments, and the lookups that the source has joined, with the tables as they are now.
func (l *loading) markChanged(ctx context.Context) error {
	built := *l.cube
	built.Segments, built.Snapshots = l.segments, slices.Clone(l.snapshots)
	for join, snapshot := range l.cube.Snapshots {
		if built.Snapshots[join] == nil {
			built.Snapshots[join] = snapshot
		}
	}
	joined := filter(allJoins(l.cube.Model), func(join int) bool { return l.plan.atSource[join] })
	return l.builder.withView(ctx, l.view.project, l.view.model, func(now *view) error {
		f, err := l.builder.survey(ctx, now, &built, scope{l.segments, joined}, l.limits.Workers)
		for _, segment := range f.stale {
			segment.Stale = true
		}
		return err
	})
}

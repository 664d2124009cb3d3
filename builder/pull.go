package builder

import (
	"context"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/storage"
)

// pull has the store read the pieces from the source by itself. It gives nil if it cannot.
func (l *loading) pull(ctx context.Context, pieces buckets) (storage.Loader, error) {
	store, pulls := l.builder.store.(storage.Puller)
	source, exports := l.view.snapshot.(pushdown.Exporter)
	if !pulls || !exports {
		return nil, nil
	}
	plan := planScan(l.view.project.Schema, l.cube, l.plan.lookups, true)
	plan.load.Pieces, plan.load.Limits = len(pieces.ranges), l.limits
	query := plan.query(pieces)
	login, sql, err := source.Export(ctx, l.view.statement(query))
	if err != nil || sql == "" {
		return nil, err
	}
	loader, err := store.Pull(ctx, &plan.load, login, sql, len(query.Targets))
	if err != nil || loader == nil {
		return nil, err
	}
	l.plan = plan
	l.run.logf(ctx, "the store read the rows from the source by itself")
	for _, piece := range l.pieces {
		l.share(scanShare, piece.rows)
	}
	return loader, nil
}

// movedPieces says which of the pieces changed while they were read, as they may at a source without snapshots.
func (l *loading) movedPieces(ctx context.Context, ranges []catalog.Range) ([]bool, error) {
	moved, v := make([]bool, len(ranges)), l.view
	unsteady, is := v.snapshot.(pushdown.Unsteady)
	if !is {
		return moved, nil
	}
	if changed, err := unsteady.Moved(ctx, v.model.Fact.Table); err != nil || !changed {
		return moved, err
	}
	v.states.of(v.model.Fact).Token = "" // the table could return to that state, which is not the one that was read
	clear(v.prints)
	prints, err := v.fingerprints(ctx, ranges)
	for i, fingerprint := range prints {
		moved[i] = fingerprint != l.pieces[i].fingerprint
	}
	return moved, err
}

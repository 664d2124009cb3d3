package builder

import (
	"context"

	"github.com/cubist-db/cubist/storage"
)

// pull has the store read the pieces from the source by itself. It gives nil if it cannot.
func (l *loading) pull(ctx context.Context, pieces buckets) (storage.Loader, error) {
	store, pulls := l.builder.store.(storage.Puller)
	if !pulls || l.view.unsteady == nil {
		return nil, nil
	}
	plan := planScan(l.view.project.Schema, l.cube, l.plan.lookups, true)
	plan.load.Pieces, plan.load.Limits = len(pieces.ranges), l.limits
	query := plan.query(pieces)
	login, sql, err := l.view.unsteady.Export(ctx, l.view.statement(query))
	if err != nil || sql == "" {
		return nil, err
	}
	loader, sums, err := store.Pull(ctx, &plan.load, login, sql, len(query.Targets))
	if err != nil || loader == nil {
		return nil, err
	}
	l.plan, l.sums = plan, sums
	l.run.logf(ctx, "the store read the rows from the source by itself")
	for _, piece := range l.pieces {
		l.share(scanShare, piece.rows)
	}
	return loader, nil
}

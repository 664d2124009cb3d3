package builder

import (
	"context"

	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/storage"
)

// pull has the store read the pieces from the source by itself. It gives nil if it cannot, or if a table has lost rows
// meanwhile: the store sums up none, and a count proves only that none were added.
func (l *loading) pull(ctx context.Context, pieces buckets) (storage.Loader, error) {
	store, pulls := l.builder.store.(storage.Puller)
	source, exports := l.view.snapshot.(pushdown.Exporter)
	if !pulls || !exports || l.run.rewritten {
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
	moved, err := l.view.movement(ctx)
	if l.run.rewritten = moved == pushdown.Rewritten; l.run.rewritten || err != nil {
		loader.Close()
		return nil, err
	}
	l.plan = plan
	l.run.logf(ctx, "the store read the rows from the source by itself")
	for _, piece := range l.pieces {
		l.share(scanShare, piece.rows)
	}
	return loader, nil
}

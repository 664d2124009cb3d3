package builder

import (
	"context"
	"sync"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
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

// torn gives the test of whether a piece changed while it was read, as it may at a source without snapshots. It takes the
// piece and the rows that were found in it.
func (l *loading) torn(ctx context.Context, pieces buckets) (func(piece int, rows int64) (bool, error), error) {
	v := l.view
	unsteady, is := v.snapshot.(pushdown.Unsteady)
	if !is {
		return func(int, int64) (bool, error) { return false, nil }, nil
	}
	moved, err := unsteady.Moved(ctx, v.model.Fact.Table)
	var prints []catalog.Fingerprint
	if moved {
		v.states.of(v.model.Fact).Token = "" // the table could return to that state, which is not the one that was read
		clear(v.prints)
		prints, err = v.fingerprints(ctx, pieces.ranges)
	}
	// A table that was emptied and loaded again has its old fingerprint. So rows that it does not account for are counted again.
	count := sync.OnceValues(func() ([]int64, error) { return l.countRows(ctx, pieces) })
	return func(piece int, rows int64) (bool, error) {
		before := l.pieces[piece].fingerprint
		if changed := moved && prints[piece] != before; changed || rows == before.Rows {
			return changed, nil
		}
		counts, err := count()
		return counts[piece] != rows, err
	}, err
}

// countRows has the source count the model's rows in each piece.
func (l *loading) countRows(ctx context.Context, pieces buckets) ([]int64, error) {
	q := planScan(l.view.project.Schema, l.cube, l.plan.lookups, true).query(pieces)
	q.Grouped, q.Targets = true, []tree.Target{{Expr: tree.NewAggregate("count", value.Int8)}, {Expr: tree.NewBigint(0)}}
	if len(pieces.ranges) > 1 {
		q.GroupBy, q.Targets[1].Expr = []*tree.Expr{pieces.expr}, pieces.expr
	}
	rows, err := l.view.query(ctx, q)
	counts := make([]int64, len(pieces.ranges))
	for _, row := range rows {
		counts[row[1].Int()] = row[0].Int()
	}
	return counts, err
}

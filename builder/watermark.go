package builder

import (
	"context"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// watermark is the greatest value of a model's changes column at some moment.
type watermark struct {
	model *catalog.Model
	value value.Value
	at    time.Time
}

// watermarkOf gives nil if there is none yet for the model's present definition.
func (t *tend) watermarkOf(model *catalog.Model) *watermark {
	if last := t.watermark.Load(); last != nil && last.model == model {
		return last
	}
	return nil
}

// changedSince finds, by the index of the changes column, the segments with rows that were written since the last look.
// One that was built since then may hold those rows already, so it is only suspected.
func (t *tend) changedSince(ctx context.Context, v *view, segments []*catalog.Segment) (changed, suspected []*catalog.Segment, err error) {
	column, last := v.model.Changes, t.watermarkOf(v.model)
	if last != nil && !last.value.IsNull() && len(segments) > 0 {
		among := newBuckets(v.model.Partition, rangesOf(segments))
		later := tree.NewOperator(">", value.Bool, column, tree.NewConst(last.value, column.Type))
		q := factRows(v.model, tree.NewAnd(later, among.filter), among.expr)
		q.Distinct = true
		rows, err := v.query(ctx, q)
		if err != nil {
			return nil, nil, err
		}
		for _, row := range rows {
			if segment := segments[row[0].Int()]; segment.BuiltAt.After(last.at) {
				suspected = append(suspected, segment)
			} else {
				changed = append(changed, segment)
			}
		}
	}
	return changed, suspected, t.mark(ctx, v)
}

// mark moves the watermark to the view's moment.
func (t *tend) mark(ctx context.Context, v *view) error {
	column := v.model.Changes
	q := factRows(v.model, tree.NewIs(column, "not null"), column)
	q.OrderBy = []tree.SortKey{{Expr: column, Descending: true, NullsFirst: true}}
	q.Limit = tree.NewConst(value.OfInt(1), value.Int8)
	rows, err := v.query(ctx, q)
	if err != nil {
		return err
	}
	next := &watermark{model: v.model, at: v.at}
	if len(rows) > 0 {
		next.value = rows[0][0]
	}
	t.watermark.Store(next)
	return nil
}

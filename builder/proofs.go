package builder

import (
	"context"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// proveAtSource gives the proofs of each piece when the scan has joins of its own, which may hide rows from the store. It
// counts, over all fact rows, those without a partner and those with NULLs.
func (p *scanPlan) proveAtSource(ctx context.Context, v *view, pieces buckets) ([]catalog.Proofs, error) {
	var counts []*tree.Expr
	count := func(condition *tree.Expr) int {
		e := tree.NewAggregate("count", value.Int8)
		e.Filter = condition
		return tree.Intern(&counts, e)
	}
	all := count(nil)
	unmatched, orphaned := slices.Repeat([]int{all}, len(p.model.Joins)), slices.Repeat([]int{all}, len(p.model.Joins))
	for i, join := range p.model.Joins {
		if len(join.Keys) == 0 {
			continue
		}
		alone := tree.NewIs(join.Keys[0].Primary, "null")
		unmatched[i] = count(alone)
		for _, key := range join.Keys {
			alone = tree.NewAnd(alone, tree.NewIs(key.Foreign, "not null"))
		}
		orphaned[i] = count(alone)
	}
	nulls := map[int]int{}
	for _, position := range p.factColumns() {
		nulls[p.targets[position].Index] = count(tree.NewIs(p.targets[position], "null"))
	}
	onFactAlone := filter(p.model.Where, func(e *tree.Expr) bool { return !slices.Contains(joinsFor(p.model, e), true) })
	q := factRows(p.model, tree.NewAnd(append(onFactAlone, pieces.filter)...), append(slices.Clip(counts), pieces.expr)...)
	if q.Grouped = true; len(pieces.ranges) > 1 {
		q.GroupBy = []*tree.Expr{pieces.expr}
	}
	rows, err := v.query(ctx, q)
	if err != nil {
		return nil, err
	}
	found := value.NewTable(len(pieces.ranges), len(counts)) // NULLs, which count as 0
	for _, row := range rows {
		found[row[len(counts)].Int()] = row
	}
	proofs := make([]catalog.Proofs, len(found))
	for piece, row := range found {
		for i, rows := range p.lookups {
			proofs[piece].Joins = append(proofs[piece].Joins, catalog.JoinProof{
				Unique: rows.unique || row[all].Int() == 0, Complete: row[unmatched[i]].Int() == 0, NoOrphans: row[orphaned[i]].Int() == 0})
		}
		for column, at := range nulls {
			if row[at].Int() == 0 {
				proofs[piece].NotNull = append(proofs[piece].NotNull, column)
			}
		}
	}
	return proofs, nil
}

// bothProve gives what holds of the rows of two segments together.
func bothProve(a, b catalog.Proofs) catalog.Proofs {
	both := catalog.Proofs{NotNull: filter(a.NotNull, func(column int) bool { return slices.Contains(b.NotNull, column) })}
	for i, x := range a.Joins {
		y := b.Joins[i]
		both.Joins = append(both.Joins, catalog.JoinProof{
			Unique: x.Unique && y.Unique, Complete: x.Complete && y.Complete, NoOrphans: x.NoOrphans && y.NoOrphans})
	}
	return both
}

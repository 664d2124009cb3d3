package planner

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/realization"
)

// realizeBlocks replaces each block that a cube can answer, the innermost first.
func (w *rewriter) realizeBlocks(q *tree.Query) *tree.Query {
	tops := map[tree.RelID]int64{}
	tree.BottomUp(tree.Mapper{Query: func(q *tree.Query) *tree.Query {
		if top := topOf(q); top > 0 {
			tops[q.From.ID] = top
		}
		return q
	}}).Query(q)
	return tree.BottomUp(tree.Mapper{Relation: func(r *tree.Relation) *tree.Relation {
		if r.Kind != tree.Subquery || !r.Queries[0].Grouped || r.Queries[0].From == nil {
			return r
		}
		return r.Map(tree.Mapper{Query: func(block *tree.Query) *tree.Query {
			flat := flatten(block, true)
			if flat != block {
				flat = w.normalise(flat)
			}
			if !slices.ContainsFunc(flat.From.Leaves(), isTable) {
				return block
			}
			answer, reasons := w.realize(flat, tops[r.ID])
			if answer == nil {
				w.reasons = append(w.reasons, reasons...)
				return block
			}
			return answer
		}})
	}}).Query(q)
}

// realize gives the query that answers a block from a new input, or the reasons why no cube can.
func (w *rewriter) realize(block *tree.Query, top int64) (*tree.Query, []realization.Reason) {
	request := w.template
	request.Block, request.Top, request.InputID, request.Slot = block, top, w.newID(), len(w.inputs)
	found, reasons := realization.Choose(&request)
	if found == nil {
		return nil, reasons
	}
	if !slices.EqualFunc(found.Query.Columns(), block.Columns(), func(a, b tree.RelColumn) bool { return a.Type.Is(b.Type) }) {
		return nil, []realization.Reason{{Cause: realization.Unsupported, Cube: found.Owner.Name, Message: "its answer would have other types"}}
	}
	w.inputs = append(w.inputs, found)
	return found.Query, nil
}

// topOf says how many rows a projection wants of its block, if those are the ones with the greatest value of the block's
// only aggregate. Otherwise it gives 0.
func topOf(q *tree.Query) int64 {
	if q.From == nil || q.From.Kind != tree.Subquery || !q.From.Queries[0].Grouped || q.Grouped || q.Where != nil ||
		q.Distinct || q.DistinctOn != nil || q.Limit == nil || len(q.OrderBy) == 0 || !q.OrderBy[0].Descending {
		return 0
	}
	keys := len(q.From.Queries[0].GroupBy)
	if len(q.From.Columns) != keys+1 || !tree.Equal(withoutNarrowing(q.OrderBy[0].Expr, q.From.Queries[0]), q.From.Column(keys)) ||
		q.Contains(func(e *tree.Expr) bool { return e.Kind == tree.Windowed || e.ReturnsSet }) {
		return 0
	}
	var rows int64
	for _, count := range []*tree.Expr{q.Limit, q.Offset} {
		if count == nil {
			continue
		}
		if count.Kind != tree.Const || count.Value.IsNull() || count.Value.Int() < 0 {
			return 0
		}
		rows += count.Value.Int()
	}
	return rows
}

// withoutNarrowing strips a cast of a block's sum of bigints back to bigint, which changes no order.
func withoutNarrowing(e *tree.Expr, block *tree.Query) *tree.Expr {
	sum := block.Targets[len(block.Targets)-1].Expr
	if e.Kind == tree.Cast && e.Type.Is(value.Int8) && sum.Name == "sum" && sum.Args[0].Type.Is(value.Int8) {
		return e.Args[0]
	}
	return e
}

// readLookups reads the tables that are left from their snapshots, if that frees the statement of the source.
func (w *rewriter) readLookups(q *tree.Query) *tree.Query {
	if !readsTables(q) {
		return q
	}
	inputs := len(w.inputs)
	rewritten := tree.BottomUp(tree.Mapper{Query: func(q *tree.Query) *tree.Query {
		// The filter of a lone table goes with it, for the store to apply.
		var where *tree.Expr
		if q.From != nil && isTable(q.From) && !q.Where.Contains(isVolatile) {
			unfiltered := *q
			where, unfiltered.Where = q.Where, nil
			q = &unfiltered
		}
		return mapLeaves(q, func(r *tree.Relation) *tree.Relation { return w.readLookup(r, columnsUsed(q, r), where) })
	}}).Query(q)
	if readsTables(rewritten) {
		w.inputs = w.inputs[:inputs]
		return q
	}
	return rewritten
}

func (w *rewriter) readLookup(r *tree.Relation, used []*tree.Expr, where *tree.Expr) *tree.Relation {
	keys := realization.RowKey(w.template.Project, r, used)
	if keys == nil {
		return r
	}
	// The table's own ID goes to the subquery that replaces it.
	scan := tree.NewSelect(r, keys...)
	scan.Where, scan.Grouped, scan.GroupBy = where, true, keys
	own := *r
	own.ID = w.newID()
	scan.From = &own
	answer, _ := w.realize(tree.Replacer(func(e *tree.Expr) *tree.Expr {
		if e.Kind == tree.Column && e.Rel == r.ID {
			return own.Column(e.Index)
		}
		return nil
	}).Query(scan), 0)
	if answer == nil {
		return r
	}
	groups := tree.NewSubquery(w.newID(), answer)
	columns := make([]*tree.Expr, len(r.Columns))
	for i := range columns {
		columns[i] = tree.NewConst(value.Null, value.Int4)
		if tree.IndexOf(used, r.Column(i)) >= 0 {
			columns[i] = groups.Column(tree.IndexOf(keys, r.Column(i)))
		}
	}
	return tree.NewSubquery(r.ID, tree.NewSelect(groups, columns...))
}

package planner

import (
	"cmp"
	"math"
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/realization"
)

// realizeBlocks replaces each block that a cube can answer, the innermost first.
func (w *rewriter) realizeBlocks(q *tree.Query) *tree.Query {
	tops := map[tree.RelID]realization.Wanted{}
	tree.BottomUp(tree.Mapper{Query: func(q *tree.Query) *tree.Query {
		if top := topOf(q); top.Rows > 0 {
			tops[q.From.ID] = top
		}
		return q
	}}).Query(q)
	return tree.BottomUp(tree.Mapper{Relation: func(r *tree.Relation) *tree.Relation {
		if r.Kind != tree.Subquery || !r.Queries[0].Grouped || r.Queries[0].From == nil {
			return r
		}
		return r.Map(tree.Mapper{Query: func(block *tree.Query) *tree.Query { return w.realizeBlock(block, tops[r.ID]) }})
	}}).Query(q)
}

// realizeBlock gives what answers a block from cubes, or else the block.
func (w *rewriter) realizeBlock(block *tree.Query, top realization.Wanted) *tree.Query {
	flat := flatten(block, true)
	if flat != block {
		flat = w.normalise(flat)
	}
	byBranch := w.realizeByBranch(flat)
	switch {
	case byBranch != nil && byBranch != flat:
		return byBranch
	case !slices.ContainsFunc(flat.From.Leaves(), isTable):
		return block
	}
	if answer := w.realizeByKey(flat); answer != nil {
		return answer
	}
	answer, reasons := w.realize(flat, top)
	if answer != nil || byBranch == nil { // or else the branches have given better reasons
		w.noteBlock(flat, answer != nil)
		w.reasons = append(w.reasons, reasons...)
	}
	return cmp.Or(answer, block)
}

// realize gives the query that answers a block from a new input, or the reasons why no cube can.
func (w *rewriter) realize(block *tree.Query, top realization.Wanted) (*tree.Query, []realization.Reason) {
	if w.err = cmp.Or(w.err, w.run.Context.Err()); w.err != nil {
		return nil, nil
	}
	request := w.template
	request.Block, request.Wanted, request.InputID, request.Slot = block, top, w.newID(), len(w.inputs)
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

// topOf says which rows a projection wants of its block.
func topOf(q *tree.Query) (all realization.Wanted) {
	if q.From == nil || q.From.Kind != tree.Subquery || !q.From.Queries[0].Grouped || q.Grouped || q.Where != nil ||
		q.Distinct || q.DistinctOn != nil || q.Limit == nil || len(q.OrderBy) == 0 {
		return all
	}
	block := q.From.Queries[0]
	by := q.OrderBy[0].Expr
	if by.Kind == tree.Choice && by.Name == "coalesce" && len(by.Args) == 2 && by.Args[1].Kind == tree.Const {
		by = by.Args[0] // a top holds all the NULLs, wherever they sort
	}
	by = withoutNarrowing(by, block)
	if by.Kind != tree.Column || by.Rel != q.From.ID || by.Index < len(block.GroupBy) ||
		q.Contains(func(e *tree.Expr) bool { return e.Kind == tree.Windowed || e.ReturnsSet }) {
		return all
	}
	wanted := realization.Wanted{Aggregate: by.Index - len(block.GroupBy), Descending: q.OrderBy[0].Descending}
	for _, count := range []*tree.Expr{q.Limit, q.Offset} {
		if count == nil {
			continue
		}
		if count.Kind != tree.Const || count.Value.IsNull() || count.Value.Int() < 0 || count.Value.Int() > math.MaxInt32 {
			return all
		}
		wanted.Rows += count.Value.Int()
	}
	wanted.Plainly = wanted.Rows > 0 && !slices.ContainsFunc(q.Targets, func(t tree.Target) bool { return t.Expr.Kind != tree.Column }) &&
		!slices.ContainsFunc(q.OrderBy, func(key tree.SortKey) bool { return key.Expr.Kind != tree.Column })
	return wanted
}

// withoutNarrowing strips a cast of a block's sum of bigints back to bigint, which changes no order.
func withoutNarrowing(e *tree.Expr, block *tree.Query) *tree.Expr {
	last := len(block.Targets) - 1
	sum := block.Targets[last].Expr
	if e.Kind == tree.Cast && e.Type.Is(value.Int8) && e.Args[0].Index == last && sum.Name == "sum" && sum.Args[0].Type.Is(value.Int8) {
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
	}).Query(scan), realization.Wanted{})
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

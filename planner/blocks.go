package planner

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// maxGroupingSets bounds the roll-ups of one GROUP BY: a CUBE of eight columns.
const maxGroupingSets = 256

// splitAggregates makes each aggregate query a plain projection over a block: a subquery with nothing but FROM, WHERE and
// GROUP BY, which selects its keys and then bare aggregates. Removing duplicates counts as grouping.
func (w *rewriter) splitAggregates(q *tree.Query) *tree.Query {
	return tree.BottomUp(tree.Mapper{
		Query: w.split,
		Expr: func(e *tree.Expr) *tree.Expr {
			if (e.Kind == tree.AnyOf && e.Name == "=") || (e.Kind == tree.AllOf && e.Name == "<>") {
				return e.Map(tree.Mapper{Query: w.splitAsSet})
			}
			if e.Kind == tree.Exists && !e.Query.Grouped && !e.Query.Contains(spansRows) {
				return e.Map(tree.Mapper{Query: func(q *tree.Query) *tree.Query {
					anyRow := *q
					anyRow.Targets = []tree.Target{{Expr: tree.True}}
					if q.Limit != nil && w.isPositive(q.Limit) {
						anyRow.Limit, anyRow.WithTies = nil, false
					}
					if split := w.splitAsSet(&anyRow); split != &anyRow {
						return split
					}
					return q
				}})
			}
			return e
		},
		Relation: func(r *tree.Relation) *tree.Relation {
			if !r.All && (r.Kind == tree.Union || r.Kind == tree.Intersect || r.Kind == tree.Except) {
				return r.Map(tree.Mapper{Query: w.splitAsSet})
			}
			return r
		},
	}).Query(q)
}

// isPositive reports whether a LIMIT, with the statement's parameters, is a constant above 0.
func (w *rewriter) isPositive(limit *tree.Expr) bool {
	limit = w.normalise(tree.NewSelect(nil, limit).WithParams(w.params)).Targets[0].Expr
	return limit.Kind == tree.Const && limit.Value.Int() > 0
}

// splitAsSet splits a query whose duplicates do not matter.
func (w *rewriter) splitAsSet(q *tree.Query) *tree.Query {
	if q.Limit != nil || q.Offset != nil || q.DistinctOn != nil || !slices.ContainsFunc(q.From.Leaves(), isTable) {
		return q
	}
	distinct := *q
	distinct.Distinct, distinct.OrderBy = true, nil
	if split := w.split(&distinct); split != &distinct {
		return split
	}
	return q
}

func (w *rewriter) split(q *tree.Query) *tree.Query {
	s := splitter{rewriter: w, q: q, leaves: q.From.Leaves(), keys: slices.Clone(q.GroupBy), sets: q.GroupingSets}
	switch {
	case s.sets != nil && (len(s.sets) > maxGroupingSets || slices.ContainsFunc(s.keys, hasNoColumn)):
		w.giveUp("GROUP BY has more than %d grouping sets, or a constant in one", maxGroupingSets)
		return q
	case q.From == nil:
		return q
	case !q.Grouped:
		if !q.Distinct || len(q.Targets) == 0 || slices.ContainsFunc(q.Targets, w.cannotGroup) {
			return q
		}
		for _, target := range q.Targets {
			tree.Intern(&s.keys, target.Expr)
		}
	}
	s.id = w.newID()
	upper := *q
	upper.From, upper.Where, upper.Having = nil, q.Having, nil
	upper.Grouped, upper.GroupBy, upper.GroupingSets, upper.Distinct = false, nil, nil, q.Distinct && q.Grouped
	own := s.mapper(false)
	own.Query = nil // the CTEs cannot see the block
	split := *upper.Map(own)
	split.From = s.relation()
	return &split
}

func (w *rewriter) cannotGroup(target tree.Target) bool {
	return !w.env.Schema.Equates(target.Expr.Type) ||
		target.Expr.Contains(func(e *tree.Expr) bool { return spansRows(e) || e.Query != nil || e.Volatility >= tree.Volatile })
}

func hasNoColumn(e *tree.Expr) bool {
	return !e.Contains(func(part *tree.Expr) bool { return part.Kind == tree.Column })
}

// splitter collects the block of one query.
type splitter struct {
	*rewriter
	q        *tree.Query
	leaves   []*tree.Relation
	id       tree.RelID
	keys     []*tree.Expr
	sets     [][]int
	computed []*tree.Expr // the aggregates and GROUPING calls
}

// mapper replaces keys and aggregates by the block's columns.
func (s *splitter) mapper(inSubquery bool) tree.Mapper {
	var mapper tree.Mapper
	mapper.Relation = func(r *tree.Relation) *tree.Relation { return r.Map(mapper) }
	mapper.Query = func(q *tree.Query) *tree.Query { return q.Map(s.mapper(true)) }
	mapper.Expr = func(e *tree.Expr) *tree.Expr {
		isAggregate := e.Kind == tree.Aggregate || e.Kind == tree.Grouping
		switch key := tree.IndexOf(s.keys, e); {
		case isAggregate && !inSubquery:
			return tree.NewColumn(s.id, len(s.keys)+tree.Intern(&s.computed, e), e.Type)
		case isAggregate && e.Contains(s.isOwnColumn):
			s.giveUp("a subquery has an aggregate of its outer query's columns")
		case key >= 0 && e.Kind != tree.Const:
			return tree.NewColumn(s.id, key, e.Type)
		case s.isOwnColumn(e):
			s.giveUp("the query selects a subquery that it groups by")
		}
		return e.Map(mapper)
	}
	return mapper
}

func (s *splitter) isOwnColumn(e *tree.Expr) bool {
	return e.Kind == tree.Column && slices.ContainsFunc(s.leaves, func(r *tree.Relation) bool { return r.ID == e.Rel })
}

func (s *splitter) block(id tree.RelID, keys, aggregates []*tree.Expr) *tree.Relation {
	block := tree.NewSelect(s.q.From, slices.Concat(keys, aggregates)...)
	block.Where, block.Grouped, block.GroupBy = s.q.Where, true, keys
	if len(block.Targets) == 0 {
		block.Targets = []tree.Target{{Expr: countRows()}}
	}
	return tree.NewSubquery(id, block)
}

func countRows() *tree.Expr { return tree.NewAggregate("count", value.Int8) }

// relation is the block, or the union of a block for each grouping set.
func (s *splitter) relation() *tree.Relation {
	aggregates := slices.DeleteFunc(slices.Clone(s.computed), func(e *tree.Expr) bool { return e.Kind == tree.Grouping })
	sets := s.sets
	if sets == nil {
		if len(aggregates) == len(s.computed) {
			return s.block(s.id, s.keys, aggregates)
		}
		sets = [][]int{make([]int, len(s.keys))}
		for i := range s.keys {
			sets[0][i] = i
		}
	}
	s.splitSets = s.splitSets || len(sets) > 1
	union := &tree.Relation{Kind: tree.Union, ID: s.id, All: true}
	for _, set := range sets {
		var keys []*tree.Expr
		for _, i := range set {
			tree.Intern(&keys, s.keys[i])
		}
		block := s.block(s.newID(), keys, aggregates)
		outputs := slices.Concat(keys, aggregates)
		branch := tree.NewSelect(block, slices.Concat(s.keys, s.computed)...)
		for i, target := range branch.Targets {
			if position := tree.IndexOf(outputs, target.Expr); position >= 0 {
				branch.Targets[i].Expr = block.Column(position)
			} else {
				branch.Targets[i].Expr = absentFrom(keys, target.Expr)
			}
		}
		union.Queries = append(union.Queries, branch)
	}
	if len(sets) == 1 {
		return tree.NewSubquery(s.id, union.Queries[0])
	}
	union.Columns = union.Queries[0].Columns()
	return union
}

// absentFrom is the value, in one grouping set, of a GROUPING call or of a key that is not in the set.
func absentFrom(set []*tree.Expr, e *tree.Expr) *tree.Expr {
	if e.Kind != tree.Grouping {
		return tree.NewConst(value.Null, e.Type)
	}
	var bits int64
	for _, arg := range e.Args {
		if bits <<= 1; tree.IndexOf(set, arg) < 0 {
			bits |= 1
		}
	}
	return tree.NewConst(value.OfInt(bits), e.Type)
}

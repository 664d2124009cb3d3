package clickhouse

import (
	"context"
	"slices"
	"time"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

// plan divides a statement between ClickHouse and DuckDB. For each SELECT on tables, it takes the first of these that
// can be translated:
//
//  1. all of it;
//  2. its joins, filters and partial aggregates, by whatever the rest needs;
//  3. its joins and filters, with the columns that the rest needs;
//  4. each table by itself, with its own filters.
type plan struct {
	translator
	folded *tree.Query
	// parts are the queries for ClickHouse. Their rows are the Input relations from the slot firstPart on.
	parts     []part
	firstPart int
	lastID    tree.RelID
}

type part struct {
	sql    string
	types  []value.Type
	ragged []int
}

func (s *source) newPlan(ctx context.Context, statement *pushdown.Statement) (*plan, error) {
	p := &plan{translator: translator{source: s, utcSession: isUTC(statement.Settings.TimeZone)}, firstPart: len(statement.Inputs)}
	env := &eval.Env{Settings: statement.Settings, Schema: schema, Now: time.Now()}
	fold := tree.BottomUp(tree.Mapper{Expr: func(e *tree.Expr) *tree.Expr { return eval.Fold(e, env) }, Query: flatten, Relation: func(r *tree.Relation) *tree.Relation {
		p.lastID = max(p.lastID, r.ID)
		return r
	}})
	p.folded = fold.Query(statement.Query)
	if !slices.ContainsFunc(p.folded.Relations(), func(r *tree.Relation) bool { return r.Kind == tree.TableScan }) {
		return p, nil // it must run even while the server is down
	}
	zone, err := s.timeZone(ctx)
	p.plainClock = zone == "UTC"
	return p, err
}

// isRowWise reports whether each row of a query's result follows from one row of its FROM clause.
func isRowWise(q *tree.Query) bool {
	return !q.Grouped && !q.Distinct && len(q.With)+len(q.DistinctOn)+len(q.OrderBy) == 0 && q.Limit == nil && q.Offset == nil &&
		!q.Contains(func(e *tree.Expr) bool {
			return e.Kind == tree.Windowed || e.ReturnsSet || e.Query != nil || e.Volatility >= tree.Volatile
		})
}

// flatten takes in the one subquery that a query reads, as a dashboard's "custom SQL" is.
func flatten(q *tree.Query) *tree.Query {
	from := q.From
	if from == nil || from.Kind != tree.Subquery || from.Lateral || !isRowWise(from.Queries[0]) || !hasOwnIDs(q) {
		return q
	}
	inner, outer := from.Queries[0], *q
	// An expression of a group must stay one that is grouped by.
	if q.Grouped && q.Contains(func(e *tree.Expr) bool { return e.Query != nil || e.Kind == tree.Grouping }) {
		return q
	}
	outer.From = nil
	outer = *outer.Map(tree.Replacer(func(e *tree.Expr) *tree.Expr {
		if e.Kind == tree.Column && e.Rel == from.ID {
			return inner.Targets[e.Index].Expr
		}
		return nil
	}))
	if slices.ContainsFunc(outer.GroupBy, func(e *tree.Expr) bool { return e.Kind == tree.Const }) {
		return q
	}
	outer.From, outer.Where = inner.From, tree.NewAnd(inner.Where, outer.Where)
	return &outer
}

// hasOwnIDs reports whether no two relations within a query have the same ID, which a rewritten tree does not promise.
func hasOwnIDs(q *tree.Query) bool {
	seen := map[tree.RelID]bool{}
	return !slices.ContainsFunc(q.Relations(), func(r *tree.Relation) (repeated bool) {
		repeated, seen[r.ID] = seen[r.ID], true
		return repeated
	})
}

// input hands a query to ClickHouse, or gives nil if it cannot be translated.
func (p *plan) input(q *tree.Query) *tree.Relation {
	sql, ok := p.query(q)
	if !ok {
		return nil
	}
	p.lastID++
	r := &tree.Relation{Kind: tree.Input, ID: p.lastID, Columns: q.Columns(), Slot: p.firstPart + len(p.parts)}
	p.parts = append(p.parts, part{sql, typesOf(q), raggedTargets(q)})
	return r
}

func typesOf(q *tree.Query) (types []value.Type) {
	for _, target := range q.Targets {
		types = append(types, target.Expr.Type)
	}
	return types
}

// split gives what is left of a query for DuckDB.
func (p *plan) split(q *tree.Query) *tree.Query {
	if whole := p.input(q); whole != nil {
		rest := tree.NewSelect(whole)
		for i, target := range q.Targets {
			rest.Targets = append(rest.Targets, tree.Target{Name: target.Name, Expr: whole.Column(i)})
		}
		return rest
	}
	var rest *tree.Query
	if s := p.scopeOf(q.From); s != nil && hasOwnIDs(q) {
		rest = p.splitBlock(s, q)
	}
	if rest == nil {
		rest = p.splitTables(q)
	}
	var deep tree.Mapper
	deep = tree.Mapper{
		Query:    p.split,
		Expr:     func(e *tree.Expr) *tree.Expr { return e.Map(deep) },
		Relation: func(r *tree.Relation) *tree.Relation { return r.Map(deep) },
	}
	return rest.Map(deep)
}

// divide gives the conjuncts of a filter that ClickHouse takes, and the others. Those may guard one that can fail.
func (s *scope) divide(filter *tree.Expr) (taken, left *tree.Expr) {
	all := s.takes(tree.NewAnd(filter, tree.True))
	for _, term := range tree.Conjuncts(filter) {
		if ok, fallible := s.try(term); ok && (all || !fallible) {
			taken = tree.NewAnd(taken, term)
		} else {
			left = tree.NewAnd(left, term)
		}
	}
	return taken, left
}

// cut collects what ClickHouse must select for the rest of one query.
type cut struct {
	*scope
	id      tree.RelID // of the Input to be
	targets []*tree.Expr
	keys    []*tree.Expr // the targets that are not aggregates
	// merge, if set, replaces an aggregate of the query.
	merge func(*tree.Expr) *tree.Expr
}

func (c *cut) uses(e *tree.Expr) bool {
	return e.Contains(func(part *tree.Expr) bool {
		return part.Kind == tree.Column && slices.ContainsFunc(c.tables, func(r *tree.Relation) bool { return r.ID == part.Rel })
	})
}

func (c *cut) column(e *tree.Expr) *tree.Expr {
	if !e.Contains(isAggregate) {
		tree.Intern(&c.keys, e)
	}
	return tree.NewColumn(c.id, tree.Intern(&c.targets, e), e.Type)
}

// rewrite puts a query, but for its FROM clause, in terms of the Input. Of its expressions, only the columns and the
// given ones are left to ClickHouse.
func (c *cut) rewrite(q tree.Query, whole []*tree.Expr) *tree.Query {
	q.From = nil
	return q.Map(tree.Replacer(func(e *tree.Expr) *tree.Expr {
		switch {
		case e.Kind == tree.Column && c.uses(e), tree.IndexOf(whole, e) >= 0:
			return c.column(e)
		case isAggregate(e) && c.merge != nil:
			return c.merge(e)
		}
		return nil
	}))
}

// splitBlock takes the second or third way, or gives nil.
func (p *plan) splitBlock(s *scope, q *tree.Query) *tree.Query {
	taken, left := s.divide(q.Where)
	rest := *q
	rest.Where = left
	if q.Grouped {
		if finished := p.splitAggregates(s, rest, q.From, taken); finished != nil {
			return finished
		}
	}
	c := &cut{scope: s, id: p.lastID + 1}
	finished := c.rewrite(rest, nil)
	remote := tree.NewSelect(q.From, append(c.targets, tree.True)...)
	remote.Where = taken
	unlimited := rest
	unlimited.OrderBy, unlimited.Limit, unlimited.Offset = nil, nil, nil
	if left == nil && q.Limit != nil && isCount(q.Limit) && q.Offset == nil && !q.WithTies && isRowWise(&unlimited) {
		limited := *remote
		limited.OrderBy, limited.Limit = q.OrderBy, q.Limit
		if finished.From = p.input(&limited); finished.From != nil {
			return finished
		}
	}
	if finished.From = p.input(remote); finished.From == nil {
		return nil
	}
	return finished
}

// splitTables takes the fourth way. Each table becomes a subquery with the same ID and columns.
func (p *plan) splitTables(q *tree.Query) *tree.Query {
	var replace func(r *tree.Relation, filters []*tree.Expr) *tree.Relation
	replace = func(r *tree.Relation, filters []*tree.Expr) *tree.Relation {
		if r.Kind == tree.TableScan {
			return p.readTable(q, r, filters)
		} else if !r.IsJoin() {
			return r
		}
		joined := *r
		var left, right []*tree.Expr // a side that a join pads with NULLs takes no filter from above it
		switch on := tree.Conjuncts(r.On); r.Kind {
		case tree.InnerJoin:
			left = slices.Concat(filters, on)
			right = left
		case tree.LeftJoin:
			left, right = filters, on
		}
		joined.Left, joined.Right = replace(r.Left, left), replace(r.Right, right)
		return &joined
	}
	rest := *q
	if q.From != nil {
		rest.From = replace(q.From, tree.Conjuncts(q.Where))
	}
	return &rest
}

func (p *plan) readTable(q *tree.Query, r *tree.Relation, filters []*tree.Expr) *tree.Relation {
	s := p.scopeOf(r)
	if s == nil {
		return r // DuckDB refuses it
	}
	c, remote := &cut{scope: s, id: p.lastID + 1}, tree.NewSelect(r)
	for _, term := range filters {
		if ok, fallible := s.try(term); ok && !fallible {
			remote.Where = tree.NewAnd(remote.Where, term)
		}
	}
	columns := make([]*tree.Expr, len(r.Columns))
	for i, column := range r.Columns {
		columns[i] = tree.NewConst(value.Null, column.Type)
		if q.Contains(func(e *tree.Expr) bool { return e.Kind == tree.Column && e.Rel == r.ID && e.Index == i }) {
			columns[i] = c.column(r.Column(i))
		}
	}
	remote.Targets = tree.NewSelect(nil, append(c.targets, tree.True)...).Targets
	input := p.input(remote)
	if input == nil {
		return r
	}
	return tree.NewSubquery(r.ID, tree.NewSelect(input, columns...))
}

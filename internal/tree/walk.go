package tree

import (
	"slices"

	"github.com/cubist-db/cubist/internal/value"
)

// Mapper rewrites the parts of one node. A nil function keeps its kind of part. Each of the Map methods returns its
// receiver when no part changed, so "changed" is always a comparison of pointers.
type Mapper struct {
	Expr     func(*Expr) *Expr
	Relation func(*Relation) *Relation
	Query    func(*Query) *Query
}

func mapOne[T any](node *T, f func(*T) *T, changed *bool) *T {
	if node == nil || f == nil {
		return node
	}
	mapped := f(node)
	*changed = *changed || mapped != node
	return mapped
}

// mapEach applies f to the node that field finds in each item, and copies items at the first change.
func mapEach[I, T any](items []I, field func(*I) **T, f func(*T) *T, changed *bool) []I {
	copied := false
	for i := range items {
		differs := false
		mapped := mapOne(*field(&items[i]), f, &differs)
		if !differs {
			continue
		}
		if !copied {
			items, copied, *changed = slices.Clone(items), true, true
		}
		*field(&items[i]) = mapped
	}
	return items
}

func itself[T any](node **T) **T   { return node }
func sortExpr(key *SortKey) **Expr { return &key.Expr }
func targetExpr(t *Target) **Expr  { return &t.Expr }

func copyIf[T any](changed bool, original *T, edited T) *T {
	if !changed {
		return original
	}
	fresh := new(T)
	*fresh = edited
	return fresh
}

// Map rewrites e's direct parts.
func (e *Expr) Map(m Mapper) *Expr {
	if e.Kind <= Column {
		return e
	}
	out, changed := *e, false
	out.Args = mapEach(e.Args, itself, m.Expr, &changed)
	out.Filter = mapOne(e.Filter, m.Expr, &changed)
	out.Order = mapEach(e.Order, sortExpr, m.Expr, &changed)
	out.Over = mapOne(e.Over, m.window, &changed)
	out.Query = mapOne(e.Query, m.Query, &changed)
	return copyIf(changed, e, out)
}

func (m Mapper) window(w *Window) *Window {
	out, changed := *w, false
	out.PartitionBy = mapEach(w.PartitionBy, itself, m.Expr, &changed)
	out.Order = mapEach(w.Order, sortExpr, m.Expr, &changed)
	out.Start.Offset = mapOne(w.Start.Offset, m.Expr, &changed)
	out.End.Offset = mapOne(w.End.Offset, m.Expr, &changed)
	return copyIf(changed, w, out)
}

// Map rewrites r's direct parts.
func (r *Relation) Map(m Mapper) *Relation {
	out, changed := *r, false
	out.Left = mapOne(r.Left, m.Relation, &changed)
	out.Right = mapOne(r.Right, m.Relation, &changed)
	out.On = mapOne(r.On, m.Expr, &changed)
	out.Queries = mapEach(r.Queries, itself, m.Query, &changed)
	out.Calls = mapEach(r.Calls, itself, m.Expr, &changed)
	out.Sample = mapOne(r.Sample, m.sample, &changed)
	out.Rows = slices.Clone(r.Rows)
	for i, row := range out.Rows {
		out.Rows[i] = mapEach(row, itself, m.Expr, &changed)
	}
	return copyIf(changed, r, out)
}

func (m Mapper) sample(s *Sample) *Sample {
	out, changed := *s, false
	out.Percent = mapOne(s.Percent, m.Expr, &changed)
	out.Seed = mapOne(s.Seed, m.Expr, &changed)
	return copyIf(changed, s, out)
}

// Map rewrites q's direct parts. A key that is one of the targets stays so, as two copies of a subquery would not match.
func (q *Query) Map(m Mapper) *Query {
	out, changed := *q, false
	out.With = mapEach(q.With, itself, m.cte, &changed)
	out.From = mapOne(q.From, m.Relation, &changed)
	out.Where = mapOne(q.Where, m.Expr, &changed)
	out.Targets = mapEach(q.Targets, targetExpr, m.Expr, &changed)
	key := func(e *Expr) *Expr {
		if i := slices.IndexFunc(q.Targets, func(t Target) bool { return t.Expr == e }); i >= 0 {
			return out.Targets[i].Expr
		}
		return apply(m.Expr, e)
	}
	out.GroupBy = mapEach(q.GroupBy, itself, key, &changed)
	out.Having = mapOne(q.Having, m.Expr, &changed)
	out.DistinctOn = mapEach(q.DistinctOn, itself, key, &changed)
	out.OrderBy = mapEach(q.OrderBy, sortExpr, key, &changed)
	out.Limit = mapOne(q.Limit, m.Expr, &changed)
	out.Offset = mapOne(q.Offset, m.Expr, &changed)
	return copyIf(changed, q, out)
}

func (m Mapper) cte(c *CTE) *CTE {
	out, changed := *c, false
	out.Query = mapOne(c.Query, m.Query, &changed)
	return copyIf(changed, c, out)
}

// BottomUp returns the Mapper that rewrites a whole tree, subqueries included, applying m to each node after its parts.
func BottomUp(m Mapper) Mapper {
	var deep Mapper
	deep = Mapper{
		Expr:     func(e *Expr) *Expr { return apply(m.Expr, e.Map(deep)) },
		Relation: func(r *Relation) *Relation { return apply(m.Relation, r.Map(deep)) },
		Query:    func(q *Query) *Query { return apply(m.Query, q.Map(deep)) },
	}
	return deep
}

func apply[T any](f func(*T) *T, node *T) *T {
	if f == nil {
		return node
	}
	return f(node)
}

// Replacer returns the Mapper that offers each expression of a whole tree to replace, outermost first. Where that gives
// nil, the expression's parts are offered.
func Replacer(replace func(*Expr) *Expr) Mapper {
	var deep Mapper
	deep = Mapper{
		Expr: func(e *Expr) *Expr {
			if replacement := replace(e); replacement != nil {
				return replacement
			}
			return e.Map(deep)
		},
		Relation: func(r *Relation) *Relation { return r.Map(deep) },
		Query:    func(q *Query) *Query { return q.Map(deep) },
	}
	return deep
}

// Replace rewrites e, which may be nil, as Replacer does.
func (e *Expr) Replace(replace func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	return Replacer(replace).Expr(e)
}

// finder stops descending once match has held.
func finder(match func(*Expr) bool, found *bool) Mapper {
	return Replacer(func(e *Expr) *Expr {
		if *found = *found || match(e); *found {
			return e
		}
		return nil
	})
}

// Contains reports whether match holds for e or any expression within it, subqueries included. e may be nil.
func (e *Expr) Contains(match func(*Expr) bool) bool {
	switch {
	case e == nil:
		return false
	case e.Filter != nil || e.Order != nil || e.Over != nil || e.Query != nil:
		return e.containsAnywhere(match)
	case match(e):
		return true
	}
	for _, arg := range e.Args {
		if arg.Contains(match) {
			return true
		}
	}
	return false
}

// containsAnywhere allocates, which a node that has only arguments is spared.
func (e *Expr) containsAnywhere(match func(*Expr) bool) (found bool) {
	finder(match, &found).Expr(e)
	return found
}

// Contains reports whether match holds for any expression within q.
func (q *Query) Contains(match func(*Expr) bool) (found bool) {
	finder(match, &found).Query(q)
	return found
}

// Visit calls visit for e and every expression within it, outermost first. e may be nil.
func (e *Expr) Visit(visit func(*Expr)) {
	e.Contains(func(part *Expr) bool { visit(part); return false })
}

// Relations lists every relation within q, at any depth, but for joins.
func (q *Query) Relations() (relations []*Relation) {
	BottomUp(Mapper{Relation: func(r *Relation) *Relation {
		if !r.IsJoin() {
			relations = append(relations, r)
		}
		return r
	}}).Query(q)
	return relations
}

// IsCorrelated reports whether q reads a column of a query around it.
func (q *Query) IsCorrelated() bool {
	own := map[RelID]bool{}
	for _, r := range q.Relations() {
		own[r.ID] = true
	}
	return q.Contains(func(e *Expr) bool { return e.Kind == Column && !own[e.Rel] })
}

// MaxVolatility is the greatest volatility within e.
func (e *Expr) MaxVolatility() (most Volatility) {
	e.Visit(func(part *Expr) { most = max(most, part.Volatility) })
	return most
}

// WithParams replaces q's parameters by constants.
func (q *Query) WithParams(params []value.Value) *Query {
	if len(params) == 0 {
		return q
	}
	return Replacer(ParamValues(params)).Query(q)
}

// ParamValues is the replacement of parameters by constants.
func ParamValues(params []value.Value) func(*Expr) *Expr {
	return func(e *Expr) *Expr {
		if IsParam(e) {
			return NewConst(params[e.Index], e.Type)
		}
		return nil
	}
}

// IsParam reports whether e is a parameter.
func IsParam(e *Expr) bool { return e.Kind == Param }

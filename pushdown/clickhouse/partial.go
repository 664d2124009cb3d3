package clickhouse

import (
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// partial has ClickHouse aggregate by all that the rest of a query needs of a row, and DuckDB merge those groups.
type partial struct {
	cut
	// guarded says that DuckDB has a filter too, so ClickHouse sees rows on which nothing may fail.
	guarded bool
	// exact says that each of ClickHouse's groups is one of the query's.
	exact  bool
	failed bool
}

// splitAggregates gives nil if some aggregate needs the rows themselves. rest has the part of the filter that is not taken.
func (p *plan) splitAggregates(s *scope, rest tree.Query, from *tree.Relation, taken *tree.Expr) *tree.Query {
	a := &partial{cut: cut{scope: s, id: p.lastID + 1}, guarded: rest.Where != nil}
	whole := slices.DeleteFunc(slices.Clone(rest.GroupBy), func(e *tree.Expr) bool { return !a.safe(e) || e.Type.IsFloat() || !a.uses(e) })
	a.exact = len(whole) == len(rest.GroupBy) && !a.guarded && rest.GroupingSets == nil &&
		!rest.Contains(func(e *tree.Expr) bool { return isAggregate(e) && e.Distinct && (e.Name != "count" || !a.safe(e)) })
	var own []*tree.Expr // the aggregates of this query, as against those of its subqueries
	shallow := rest
	shallow.From, shallow.With = nil, nil
	shallow.Map(tree.Replacer(func(e *tree.Expr) *tree.Expr {
		if e.Query != nil && e.Contains(func(part *tree.Expr) bool { return isAggregate(part) && a.uses(part) }) {
			a.failed = true
		}
		if isAggregate(e) {
			own = append(own, e)
		}
		if e.Query != nil || isAggregate(e) {
			return e
		}
		return nil
	}))
	a.merge = func(e *tree.Expr) *tree.Expr {
		if slices.Contains(own, e) {
			return a.merged(e)
		}
		return nil
	}
	volatile := rest.Contains(func(e *tree.Expr) bool { return e.Volatility >= tree.Volatile })
	finished := a.rewrite(rest, whole)
	if a.failed || volatile {
		return nil
	}
	remote := tree.NewSelect(from, append(a.targets, tree.NewAggregate("count", value.Int8))...)
	remote.Where, remote.Grouped, remote.GroupBy = taken, true, a.keys
	if len(a.keys) == 0 && len(rest.GroupBy) > 0 { // over no rows there must be no group
		remote.Having = tree.NewOperator(">", value.Bool, tree.NewAggregate("count", value.Int8), tree.NewBigint(0))
	}
	if finished.From = p.input(remote); finished.From == nil {
		return nil
	}
	return finished
}

func (a *partial) safe(e *tree.Expr) bool {
	ok, fallible := a.try(e)
	return ok && (!fallible || !a.guarded)
}

// part is one of ClickHouse's aggregates over the rows that e takes.
func (a *partial) part(e *tree.Expr, name string, t value.Type, args ...*tree.Expr) *tree.Expr {
	aggregate := tree.NewAggregate(name, t, args...)
	aggregate.Filter, aggregate.Distinct = e.Filter, e.Distinct
	if slices.ContainsFunc(args, func(arg *tree.Expr) bool { return !a.safe(arg) }) || e.Filter != nil && !a.safe(e.Filter) {
		a.failed = true
	}
	return a.column(aggregate)
}

func (a *partial) count(e *tree.Expr) *tree.Expr {
	total := tree.NewCast(tree.NewAggregate("sum", value.Numeric, a.part(e, "count", value.Int8, e.Args...)), value.Int8)
	return tree.NewCoalesce(total, tree.NewBigint(0))
}

// sum gives a numeric or a double precision.
func (a *partial) sum(e *tree.Expr) *tree.Expr {
	arg, t := e.Args[0], value.Numeric
	if arg.Type.IsFloat() {
		t = value.Float8
	} else if !arg.Type.IsExact() {
		a.failed = true
	}
	return tree.NewAggregate("sum", t, a.part(e, "sum", t, arg))
}

func (a *partial) merged(e *tree.Expr) *tree.Expr {
	switch {
	case len(e.Order) > 0:
	case e.Distinct && (!a.exact || e.Name != "count"):
		return e.Map(tree.Replacer(func(part *tree.Expr) *tree.Expr { // its columns become keys, as repeats do not count
			if part.Kind == tree.Column && a.uses(part) {
				return a.column(part)
			}
			return nil
		}))
	case e.Name == "count":
		return a.count(e)
	case e.Name == "sum" && !e.Type.Is(value.Float4):
		return tree.NewCast(a.sum(e), e.Type)
	case e.Name == "avg":
		sum := a.sum(e)
		return tree.NewOperator("/", sum.Type, sum, tree.NewCast(a.count(e), sum.Type))
	case slices.Contains([]string{"min", "max", "bool_and", "bool_or", "every"}, e.Name):
		return tree.NewAggregate(e.Name, e.Type, a.part(e, e.Name, e.Type, e.Args...))
	}
	a.failed = true
	return e
}

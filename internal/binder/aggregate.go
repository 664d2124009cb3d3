package binder

import (
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// progress marks a point in binding, to tell what a call's arguments held.
type progress struct {
	aggregates          int
	lastWindow, lastSet *tree.Expr
}

func (b *binder) progress() progress {
	return progress{len(b.aggregates), b.level.lastWindow, b.level.lastSet}
}

// ownedAggregate is an Aggregate or Grouping with the query whose rows it aggregates.
type ownedAggregate struct {
	expr  *tree.Expr
	level *level
}

func (b *binder) aggregateOrWindow(c *invocation, s *signature) *tree.Expr {
	b.checkAggregateSyntax(c, s)
	if s.Kind == builtin.Hypothetical {
		direct := len(c.Args)
		for i := range direct {
			pair := []*tree.Expr{c.args[direct+i], c.args[i]}
			b.unify(pair, "WITHIN GROUP")
			c.args[direct+i], c.args[i] = pair[0], pair[1]
		}
	}
	if c.AggDistinct {
		for i, arg := range c.args {
			c.args[i] = b.resolved(arg)
			b.requireEquality(c.args[i])
		}
	}
	e := b.apply(tree.Aggregate, s, c.args)
	e.Distinct, e.WithinGroup = c.AggDistinct, c.AggWithinGroup
	e.Filter = b.condition(inFilter, c.AggFilter, "FILTER")
	if c.Over != nil {
		return b.windowed(c, e)
	}
	if c.AggWithinGroup {
		e.Args = c.args[:len(c.Args):len(c.Args)]
	}
	for i, node := range c.AggOrder {
		var key *tree.Expr
		if c.AggWithinGroup {
			key = c.args[len(c.Args)+i]
		} else {
			key = b.expr(node.GetSortBy().Node)
		}
		if c.AggDistinct {
			key = b.argumentFor(key, e.Args)
		}
		e.Order = append(e.Order, b.sortKey(key, node.GetSortBy()))
	}
	return b.place(e, c.before, c.Location)
}

// argumentFor finds the argument that a sort key of a DISTINCT aggregate names, casts that nobody wrote aside.
func (b *binder) argumentFor(key *tree.Expr, args []*tree.Expr) *tree.Expr {
	for _, arg := range args {
		if tree.Equal(key, arg) || arg.Implicit && tree.Equal(key, arg.Args[0]) {
			return arg
		}
	}
	b.fail(b.at(key), pgerrcode.InvalidColumnReference, "in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list")
	return nil
}

func (b *binder) checkAggregateSyntax(c *invocation, s *signature) {
	wrong := func(format string) { b.fail(c.Location, pgerrcode.WrongObjectType, format, dotted(c.Funcname)) }
	ordered := s.Kind == builtin.OrderedSet || s.Kind == builtin.Hypothetical
	switch {
	case s.Kind == builtin.Window && c.Over == nil:
		wrong("window function %s requires an OVER clause")
	case s.Kind == builtin.Window && c.AggWithinGroup:
		wrong("window function %s cannot have WITHIN GROUP")
	case ordered && !c.AggWithinGroup:
		wrong("WITHIN GROUP is required for ordered-set aggregate %s")
	case ordered && c.Over != nil:
		b.raise(c.Location, sqlerr.Unsupported("OVER is not supported for ordered-set aggregate %s", dotted(c.Funcname)))
	case s.Kind == builtin.OrderedSet && len(c.Args) != s.DirectArgs, s.Kind == builtin.Hypothetical && len(c.Args) != len(c.AggOrder):
		b.noFunction(c, typesOf(c.args), false)
	case !ordered && c.AggWithinGroup:
		wrong("%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP")
	case s.Kind == builtin.Aggregate && len(c.args) == 0 && !c.AggStar:
		wrong("%s(*) must be used to call a parameterless aggregate function")
	case s.Kind == builtin.Window && c.AggFilter != nil:
		b.raise(c.Location, sqlerr.Unsupported("FILTER is not implemented for non-aggregate window functions"))
	}
}

// place finds the query that an aggregate belongs to: the innermost whose columns it uses.
func (b *binder) place(e *tree.Expr, before progress, location int32) *tree.Expr {
	owner := b.level
	if owner.parent != nil {
		for l := b.level; l != nil; l = l.parent {
			if b.columnOf(e, l) != nil {
				owner = l
				break
			}
		}
	}
	for _, inner := range b.aggregates[before.aggregates:] {
		if inner.level == owner {
			b.fail(b.at(inner.expr), pgerrcode.GroupingError, "aggregate function calls cannot be nested")
		}
	}
	if set := b.level.lastSet; set != before.lastSet {
		b.raise(b.at(set), sqlerr.Unsupported("aggregate function calls cannot contain set-returning function calls").WithHint(lateralHint))
	}
	if window := b.level.lastWindow; window != before.lastWindow {
		b.fail(b.at(window), pgerrcode.GroupingError, "aggregate function calls cannot contain window function calls")
	}
	if !owner.clause.aggregates {
		b.fail(location, pgerrcode.GroupingError, "%s are not allowed in %s", aggregateNoun(e), owner.clause.name)
	}
	owner.aggregated = true
	b.aggregates = append(b.aggregates, ownedAggregate{e, owner})
	return e
}

func aggregateNoun(e *tree.Expr) string {
	if e.Kind == tree.Grouping {
		return "grouping operations"
	}
	return "aggregate functions"
}

// columnOf finds a reference within e to a column of l's own relations, or gives nil.
func (b *binder) columnOf(e *tree.Expr, l *level) (column *tree.Expr) {
	if e.Kind == tree.Const {
		return nil
	}
	e.Contains(func(part *tree.Expr) bool {
		if part.Kind == tree.Column && b.originOf(part).level == l {
			column = part
		}
		return column != nil
	})
	return column
}

func (b *binder) grouping(n *pg.GroupingFunc) *tree.Expr {
	const maxArguments = 31
	if len(n.Args) > maxArguments {
		b.fail(n.Location, pgerrcode.TooManyArguments, "GROUPING must have fewer than 32 arguments")
	}
	before := b.progress()
	return b.place(&tree.Expr{Kind: tree.Grouping, Type: value.Int4, Args: b.exprs(n.Args)}, before, n.Location)
}

// countDistinctRows binds count(DISTINCT a, b), which leaves out the rows that are all NULL.
func (b *binder) countDistinctRows(c *invocation) *tree.Expr {
	if c.Over != nil || c.AggOrder != nil {
		b.unsupported(c.Location, "count(DISTINCT) of several values with OVER or ORDER BY")
	}
	row := b.row(c.args)
	e := tree.NewAggregate("count", value.Int8, row)
	e.Distinct = true
	e.Filter = tree.NewAnd(tree.NewNot(tree.NewIs(b.reuse(row), "null")), b.condition(inFilter, c.AggFilter, "FILTER"))
	return b.place(e, c.before, c.Location)
}

// topN binds the measure top_n(sum(x), key, n).
func (b *binder) topN(n *pg.FuncCall) *tree.Expr {
	const usage = "top_n takes a sum, a key and a positive integer, as in top_n(sum(price), buyer_id, 100)"
	if len(n.Args) != 3 || aggregateSyntax(n) != "" || n.Over != nil || n.Args[2].GetAConst().GetIval().GetIval() <= 0 {
		b.fail(n.Location, pgerrcode.UndefinedFunction, usage)
	}
	sum := b.expr(n.Args[0])
	if sum.Kind != tree.Aggregate || sum.Name != "sum" || sum.Distinct {
		b.fail(b.at(sum), pgerrcode.UndefinedFunction, usage)
	}
	before := b.progress()
	key := b.resolved(b.expr(n.Args[1]))
	b.requireEquality(key)
	return b.place(tree.NewAggregate("top_n", sum.Type, sum, key, b.expr(n.Args[2])), before, n.Location)
}

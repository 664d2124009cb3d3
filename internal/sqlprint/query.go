package sqlprint

import (
	"slices"
	"strconv"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func (p *Printer) query(q *tree.Query) {
	p.with(q.With)
	outer := len(p.scope)
	p.scope = append(p.scope, q.From.Leaves()...)

	p.Print("SELECT ")
	if len(q.DistinctOn) > 0 {
		p.Print("DISTINCT ON (")
		p.keys(q, q.DistinctOn)
		p.Print(") ")
	} else if q.Distinct {
		p.Print("DISTINCT ")
	}
	if len(q.Targets) == 0 {
		p.Print("true AS c0")
	}
	p.List(len(q.Targets), ", ", func(i int) { p.Print(typed(q.Targets[i].Expr), " AS c", i) })
	if q.From != nil {
		p.Print(" FROM ")
		p.fromList(q.From)
	}
	p.clause(" WHERE ", q.Where)
	p.grouping(q)
	p.orderAndLimit(q)
	p.scope = p.scope[:outer]
}

func (p *Printer) clause(keyword string, e *tree.Expr) {
	if e != nil {
		p.Print(keyword, e)
	}
}

func cteName(id tree.RelID) string { return "w" + strconv.Itoa(int(id)) }

func (p *Printer) with(ctes []*tree.CTE) {
	if len(ctes) == 0 {
		return
	}
	p.Print("WITH ")
	if slices.ContainsFunc(ctes, func(c *tree.CTE) bool { return c.Recursive }) {
		p.Print("RECURSIVE ")
	}
	p.List(len(ctes), ", ", func(i int) {
		cte := ctes[i]
		p.Print(cteName(cte.ID), " AS ")
		if cte.Materialized {
			p.Print("MATERIALIZED ")
		}
		if !cte.Recursive {
			p.Print("(", cte.Query, ")")
			return
		}
		p.Print("(")
		p.with(cte.Query.With)
		p.setOperation(cte.Query.From)
		p.Print(")")
	})
	p.Print(" ")
}

func (p *Printer) grouping(q *tree.Query) {
	having := q.Having
	switch {
	case q.GroupingSets != nil:
		p.Print(" GROUP BY GROUPING SETS (")
		p.List(len(q.GroupingSets), ", ", func(i int) {
			set := q.GroupingSets[i]
			p.Print("(")
			p.List(len(set), ", ", func(j int) { p.key(q, q.GroupBy[set[j]]) })
			p.Print(")")
		})
		p.Print(")")
	case len(q.GroupBy) > 0:
		p.Print(" GROUP BY ")
		p.keys(q, q.GroupBy)
	case q.Grouped && having == nil && !slices.ContainsFunc(q.Targets, isAggregate):
		// This makes one group even if no aggregate is left. GROUP BY () would too, but it rules out parallel plans.
		having = tree.True
	}
	p.clause(" HAVING ", having)
}

func isAggregate(t tree.Target) bool { return t.Expr.Kind == tree.Aggregate }

func (p *Printer) orderAndLimit(q *tree.Query) {
	if len(q.OrderBy) > 0 {
		p.Print(" ORDER BY ")
		p.List(len(q.OrderBy), ", ", func(i int) {
			p.key(q, q.OrderBy[i].Expr)
			p.Print(direction(q.OrderBy[i]))
		})
	}
	if q.WithTies {
		p.Print(" FETCH FIRST (", q.Limit, ") ROWS WITH TIES")
	} else {
		p.clause(" LIMIT ", q.Limit)
	}
	p.clause(" OFFSET ", q.Offset)
}

func (p *Printer) keys(q *tree.Query, keys []*tree.Expr) {
	p.List(len(keys), ", ", func(i int) { p.key(q, keys[i]) })
}

// key prints a term of GROUP BY, DISTINCT ON or ORDER BY. An engine takes it for the first target that is spelled alike,
// which may be the wrong one if it is volatile or in a grouping set: it is then named by its position.
func (p *Printer) key(q *tree.Query, e *tree.Expr) {
	position := slices.IndexFunc(q.Targets, func(t tree.Target) bool { return t.Expr == e })
	if position >= 0 && (e.MaxVolatility() >= tree.Volatile || q.GroupingSets != nil) {
		p.Print(position + 1)
		return
	}
	p.Print(typed(e))
}

// typed makes a literal text, as PostgreSQL does where nothing else gives it a type.
func typed(e *tree.Expr) *tree.Expr {
	if e.Kind == tree.Const && e.Type.Is(value.Unknown) {
		return tree.NewConst(e.Value, value.Text)
	}
	return e
}

func direction(key tree.SortKey) string {
	switch {
	case key.Descending && key.NullsFirst:
		return " DESC NULLS FIRST"
	case key.Descending:
		return " DESC NULLS LAST"
	case key.NullsFirst:
		return " ASC NULLS FIRST"
	}
	return " ASC NULLS LAST"
}

// fromList prints cross joins with commas: past join_collapse_limit, PostgreSQL keeps the order of explicit joins.
func (p *Printer) fromList(r *tree.Relation) {
	if r.Kind != tree.InnerJoin || r.On != nil {
		p.Print(r)
		return
	}
	p.fromList(r.Left)
	p.Print(", ")
	p.fromList(r.Right)
}

var keywords = map[tree.RelKind]string{
	tree.InnerJoin: " JOIN ", tree.LeftJoin: " LEFT JOIN ", tree.FullJoin: " FULL JOIN ",
	tree.Union: " UNION ", tree.Intersect: " INTERSECT ", tree.Except: " EXCEPT ",
}

// StandardRelation prints a join, subquery, set operation, VALUES or CTERef. The other kinds are a Dialect's.
func (p *Printer) StandardRelation(r *tree.Relation) {
	if r.IsJoin() {
		on := r.On
		if on == nil {
			on = tree.True
		}
		p.Print("(", r.Left, keywords[r.Kind], r.Right, " ON ", on, ")")
		return
	}
	if r.Lateral {
		p.Print("LATERAL ")
	}
	switch r.Kind {
	case tree.CTERef:
		p.Print(cteName(r.CTE), " AS ", Alias(r))
	case tree.Subquery:
		p.Print("(", r.Queries[0], ") AS ", Alias(r))
	case tree.Union, tree.Intersect, tree.Except:
		p.Print("(")
		p.setOperation(r)
		p.Print(") AS ", Alias(r))
	case tree.Values:
		p.Print("(VALUES ")
		p.List(len(r.Rows), ", ", func(i int) { p.Print("(", r.Rows[i], ")") })
		p.Print(")")
		p.AliasWithColumns(r)
	default:
		p.malformed("no standard form for a relation of kind %d", r.Kind)
	}
}

func (p *Printer) setOperation(r *tree.Relation) {
	operator := keywords[r.Kind]
	if r.All {
		operator += "ALL "
	}
	p.List(len(r.Queries), operator, func(i int) { p.Print("(", r.Queries[i], ")") })
}

// AliasWithColumns prints " AS t1(c0, c1, ...)".
func (p *Printer) AliasWithColumns(r *tree.Relation) {
	p.Print(" AS ", Alias(r))
	if len(r.Columns) > 0 {
		p.Print("(")
		p.List(len(r.Columns), ", ", func(i int) { p.Print(ColumnName(r, i)) })
		p.Print(")")
	}
}

package clickhouse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// translator writes ClickHouse's SQL for what is known to mean there what it does in PostgreSQL, and refuses all else.
type translator struct {
	source *source
	// plainClock says that the server's time zone is UTC, and utcSession that the session's is.
	plainClock, utcSession bool
}

// scope is the translation of one query's parts.
type scope struct {
	*translator
	tables []*tree.Relation
	// refused is set by any part that cannot be translated, and fallible by any that can fail on a row.
	refused, fallible bool
}

func (s *scope) refuse() string {
	s.refused = true
	return ""
}

// scopeOf gives nil unless ClickHouse can run the FROM clause.
func (t *translator) scopeOf(from *tree.Relation) *scope {
	s := &scope{translator: t, tables: from.Leaves()}
	if from == nil || slices.ContainsFunc(s.tables, func(r *tree.Relation) bool { return r.Kind != tree.TableScan || r.Sample != nil }) {
		return nil
	}
	if s.from(from); s.refused {
		return nil
	}
	return s
}

// try reports whether an expression can be translated, and whether it can then fail.
func (s *scope) try(e *tree.Expr) (ok, fallible bool) {
	trial := scope{translator: s.translator, tables: s.tables}
	trial.expr(e)
	return !trial.refused, trial.fallible
}

func (s *scope) takes(e *tree.Expr) bool {
	ok, _ := s.try(e)
	return ok
}

// query gives a SELECT whose columns c0, c1, ... are as value.Value holds them: a date is its number of days, and so on.
// The scales of its raggedTargets follow. It gives nothing if that cannot be translated.
func (t *translator) query(q *tree.Query) (string, bool) {
	s := t.scopeOf(q.From)
	if s == nil || len(q.With)+len(q.DistinctOn) > 0 || q.GroupingSets != nil || q.WithTies {
		return "", false
	}
	targets := []string{"1"}
	if len(q.Targets) > 0 {
		targets = nil
	}
	for i, target := range q.Targets {
		if q.Distinct && (target.Expr.Type.IsFloat() || isRagged(target.Expr)) {
			s.refuse()
		}
		targets = append(targets, fmt.Sprintf("%s AS c%d", asHeld(target.Expr.Type, s.expr(target.Expr)), i))
	}
	for _, i := range raggedTargets(q) {
		targets = append(targets, fmt.Sprintf("toInt32(%s) AS c%d%s", s.scale(q.Targets[i].Expr, q.GroupBy), i, chclient.ScaleSuffix))
	}
	sql := "SELECT "
	if q.Distinct {
		sql += "DISTINCT "
	}
	sql += strings.Join(targets, ", ") + " FROM " + s.from(q.From) + s.clause(" WHERE ", q.Where) + s.grouping(q) + s.orderAndLimit(q)
	if s.refused {
		return "", false
	}
	return sql, true
}

func asHeld(t value.Type, sql string) string {
	switch {
	case t.Is(value.Date):
		return fmt.Sprintf("(toInt32(%s) - %d)", sql, epochDays)
	case t.IsInstant():
		return fmt.Sprintf("(toUnixTimestamp64Micro(%s) - %d)", sql, epochMicros)
	}
	return sql
}

func (s *scope) clause(keyword string, e *tree.Expr) string {
	if e == nil {
		return ""
	}
	return keyword + s.expr(e)
}

func (s *scope) from(r *tree.Relation) string {
	switch {
	case r.Kind == tree.TableScan:
		return fmt.Sprintf("%s AS t%d", s.source.nameOf(r.Table).sql(), r.ID)
	case r.Kind == tree.FullJoin || r.Right.IsJoin():
		return s.refuse()
	case r.Kind == tree.InnerJoin && r.On == nil:
		return s.from(r.Left) + " CROSS JOIN " + s.from(r.Right)
	case !slices.ContainsFunc(tree.Conjuncts(r.On), func(e *tree.Expr) bool { return isJoinKey(e, r.Right.ID) }):
		return s.refuse()
	}
	keyword := " INNER JOIN "
	if r.Kind == tree.LeftJoin {
		keyword = " LEFT JOIN "
	}
	return s.from(r.Left) + keyword + s.from(r.Right) + s.clause(" ON ", r.On)
}

// isJoinKey reports whether e equates something of one relation with something of others.
func isJoinKey(e *tree.Expr, right tree.RelID) bool {
	if e.Kind != tree.Operator || e.Name != "=" || e.Args[0].Type.IsFloat() {
		return false
	}
	uses := func(side *tree.Expr, own bool) bool {
		return side.Contains(func(part *tree.Expr) bool { return part.Kind == tree.Column && part.Rel == right == own })
	}
	only := func(side *tree.Expr, own bool) bool { return uses(side, own) && !uses(side, !own) }
	return only(e.Args[0], true) && only(e.Args[1], false) || only(e.Args[0], false) && only(e.Args[1], true)
}

func (s *scope) grouping(q *tree.Query) (sql string) {
	if len(q.GroupBy) > 0 {
		sql = " GROUP BY " + strings.Join(s.keys(q.GroupBy), ", ")
	} else if q.Grouped && !slices.ContainsFunc(q.Targets, func(t tree.Target) bool { return t.Expr.Contains(isAggregate) }) {
		return s.refuse()
	}
	return sql + s.clause(" HAVING ", q.Having)
}

func isAggregate(e *tree.Expr) bool { return e.Kind == tree.Aggregate }

// keys refuses floats: ClickHouse tells 0 from -0, and sorts NaN with NULL.
func (s *scope) keys(exprs []*tree.Expr) []string {
	if slices.ContainsFunc(exprs, func(e *tree.Expr) bool {
		return e.Type.IsFloat() || !schema.Orders(e.Type) && !e.Type.Is(value.Unknown)
	}) {
		s.refuse()
	}
	return s.exprs(exprs)
}

func (s *scope) orderAndLimit(q *tree.Query) (sql string) {
	separator := " ORDER BY "
	for _, key := range q.OrderBy {
		sql, separator = sql+separator+s.keys([]*tree.Expr{key.Expr})[0], ", "
		if key.Descending {
			sql += " DESC"
		}
		if key.NullsFirst {
			sql += " NULLS FIRST"
		}
	}
	for i, count := range []*tree.Expr{q.Limit, q.Offset} {
		switch {
		case count == nil:
		case !isCount(count):
			s.refuse()
		default:
			sql += fmt.Sprint([]string{" LIMIT ", " OFFSET "}[i], count.Value.Int())
		}
	}
	return sql
}

func isCount(e *tree.Expr) bool { return isKnown(e) && e.Value.Int() >= 0 }

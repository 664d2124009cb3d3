package binder

import (
	"fmt"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// query binds a SELECT, VALUES or set operation. self is the CTE that it defines, if that may be recursive.
func (b *binder) query(s *pg.SelectStmt, self *commonTable) *tree.Query {
	q := b.looseQuery(s, self)
	for i := range q.Targets {
		q.Targets[i].Expr = b.resolved(q.Targets[i].Expr)
	}
	return q
}

// looseQuery leaves targets of unknown type as they are, for a set operation to decide.
func (b *binder) looseQuery(s *pg.SelectStmt, self *commonTable) *tree.Query {
	if s.IntoClause != nil {
		b.refuseWrite("SELECT INTO")
	}
	if s.LockingClause != nil {
		b.refuseWrite("SELECT FOR " + lockNames[s.LockingClause[0].GetLockingClause().Strength])
	}
	b.push()
	with := b.with(s.WithClause)
	var q *tree.Query
	switch {
	case s.Larg != nil:
		q = b.setOperation(s, self)
	case s.ValuesLists != nil:
		q = b.values(s)
	default:
		q = b.plainSelect(s)
	}
	q.With = with
	b.pop()
	return q
}

var lockNames = map[pg.LockClauseStrength]string{
	pg.LockClauseStrength_LCS_FORKEYSHARE: "KEY SHARE", pg.LockClauseStrength_LCS_FORSHARE: "SHARE",
	pg.LockClauseStrength_LCS_FORNOKEYUPDATE: "NO KEY UPDATE", pg.LockClauseStrength_LCS_FORUPDATE: "UPDATE",
}

func (b *binder) plainSelect(s *pg.SelectStmt) *tree.Query {
	l, firstAggregate := b.level, len(b.aggregates)
	q := &tree.Query{From: b.fromList(s.FromClause)}
	l.windows, l.matchesKeys = s.WindowClause, s.GroupClause != nil || s.DistinctClause != nil
	q.Targets = b.targets(s.TargetList)
	q.Where = b.condition(inWhere, s.WhereClause, "WHERE")
	q.Having = b.condition(inHaving, s.HavingClause, "HAVING")
	b.orderBy(q, s.SortClause)
	b.groupBy(q, s)
	b.distinct(q, s.DistinctClause)
	b.limit(q, s)
	if s.WindowClause != nil {
		b.checkWindows(s.WindowClause)
	}
	if q.Grouped = l.aggregated || s.GroupClause != nil || q.Having != nil; q.Grouped {
		b.checkGrouping(q, b.aggregates[firstAggregate:])
	}
	return q
}

func (b *binder) values(s *pg.SelectStmt) *tree.Query {
	b.level.clause = inValues
	r := &tree.Relation{Kind: tree.Values, Alias: "*VALUES*", Rows: make([][]*tree.Expr, len(s.ValuesLists))}
	for i, node := range s.ValuesLists {
		if r.Rows[i] = b.expandList(node.GetList().Items); len(r.Rows[i]) != len(r.Rows[0]) {
			b.fail(startOf(node), pgerrcode.SyntaxError, "VALUES lists must all be the same length")
		}
	}
	if len(r.Rows[0]) > maxTargets {
		b.fail(nowhere, pgerrcode.TooManyColumns, "target lists can have at most %d entries", maxTargets)
	}
	cells := make([]*tree.Expr, len(r.Rows))
	for column := range r.Rows[0] {
		for i, row := range r.Rows {
			cells[i] = row[column]
		}
		t := b.unify(cells, "VALUES")
		t.Collation, _, _ = b.mergeCollations(cells)
		for i, row := range r.Rows {
			row[column] = cells[i]
		}
		r.Columns = append(r.Columns, tree.RelColumn{Name: fmt.Sprint("column", column+1), Type: t})
	}
	return b.finish(selectAll(b.register(r, nil)), s)
}

// finish binds the ORDER BY and LIMIT of a VALUES list or set operation.
func (b *binder) finish(q *tree.Query, s *pg.SelectStmt) *tree.Query {
	if s.SortClause != nil {
		b.level.items = []*item{b.itemOf(q.From, nil)}
		b.orderBy(q, s.SortClause)
		b.level.items = nil
	}
	b.limit(q, s)
	return q
}

func (b *binder) limit(q *tree.Query, s *pg.SelectStmt) {
	count := func(c *clause, node *pg.Node) *tree.Expr {
		if node == nil || node.GetAConst().GetIsnull() {
			return nil
		}
		return b.withoutColumns(b.require(b.exprIn(c, node), value.Int8, c.name), c.name)
	}
	q.Offset, q.Limit = count(inOffset, s.LimitOffset), count(inLimit, s.LimitCount)
	if q.WithTies = s.LimitOption == pg.LimitOption_LIMIT_OPTION_WITH_TIES; q.WithTies && q.Limit == nil {
		b.fail(nowhere, pgerrcode.InvalidRowCountInLimitClause, "row count cannot be null in FETCH FIRST ... WITH TIES clause")
	}
}

var setKinds = map[pg.SetOperation]tree.RelKind{
	pg.SetOperation_SETOP_UNION: tree.Union, pg.SetOperation_SETOP_INTERSECT: tree.Intersect, pg.SetOperation_SETOP_EXCEPT: tree.Except,
}

func (b *binder) setOperation(s *pg.SelectStmt, self *commonTable) *tree.Query {
	construct := strings.TrimPrefix(s.Op.String(), "SETOP_")
	r := &tree.Relation{Kind: setKinds[s.Op], All: s.All}
	left := b.looseQuery(s.Larg, nil)
	if self != nil && r.Kind == tree.Union {
		b.beginRecursion(self, left)
	}
	right := b.looseQuery(s.Rarg, nil)
	if len(left.Targets) != len(right.Targets) {
		location := int32(nowhere)
		if len(right.Targets) > 0 {
			location = b.at(right.Targets[0].Expr)
		}
		b.fail(location, pgerrcode.SyntaxError, "each %s query must have the same number of columns", construct)
	}
	for i, target := range left.Targets {
		pair := []*tree.Expr{target.Expr, right.Targets[i].Expr}
		t := b.unify(pair, construct)
		collation, strength, _ := b.mergeCollations(pair)
		t.Collation = collation
		if !r.All || r.Kind != tree.Union {
			b.setStrength(pair[1], max(b.strengths[pair[1]], strength))
			b.requireEquality(pair[0])
			b.requireEquality(pair[1])
		}
		r.Columns = append(r.Columns, tree.RelColumn{Name: target.Name, Type: t})
	}
	for i, column := range r.Columns {
		left, right = b.retarget(left, i, column.Type), b.retarget(right, i, column.Type)
	}
	r.Queries = []*tree.Query{left, right}
	if isChain(left, r) && (self == nil || !self.Recursive) {
		r.Queries = append(left.From.Queries, right)
	}
	q := selectAll(b.register(r, nil))
	for i, target := range q.Targets {
		b.sites = append(b.sites, site{expr: target.Expr, like: left.Targets[i].Expr})
	}
	b.finish(q, s)
	for _, key := range q.OrderBy {
		if key.Expr.Kind != tree.Column {
			b.fail(b.at(key.Expr), pgerrcode.FeatureNotSupported, "invalid UNION/INTERSECT/EXCEPT ORDER BY clause")
		}
	}
	return q
}

// isChain reports whether left is no more than the same set operation as r, so that one relation can stand for both.
func isChain(left *tree.Query, r *tree.Relation) bool {
	if left.From == nil || left.From.Kind != r.Kind || left.From.All != r.All ||
		left.With != nil || left.OrderBy != nil || left.Limit != nil || left.Offset != nil {
		return false
	}
	for _, target := range left.Targets {
		if target.Expr.Kind != tree.Column {
			return false
		}
	}
	return true
}

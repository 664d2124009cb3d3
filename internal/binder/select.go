package binder

import (
	"fmt"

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

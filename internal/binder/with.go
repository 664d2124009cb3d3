package binder

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// commonTable is a query of a WITH clause. Its Query is nil until it has been bound.
type commonTable struct {
	tree.CTE
	syntax     *pg.CommonTableExpr
	level      *level
	mayRecurse bool
	started    bool
	columns    []tree.RelColumn // known early for a recursive one, from its first term
	finished   *[]*tree.CTE     // those of its clause, each after any that it uses
}

func (b *binder) with(n *pg.WithClause) (finished []*tree.CTE) {
	if n == nil {
		return nil
	}
	if len(n.Ctes) > maxFromItems {
		b.fail(n.Location, pgerrcode.StatementTooComplex, "a WITH clause can have at most %d queries", maxFromItems)
	}
	l := b.level
	var tables []*commonTable
	for _, node := range n.Ctes {
		syntax := node.GetCommonTableExpr()
		if slices.ContainsFunc(tables, func(t *commonTable) bool { return t.syntax.Ctename == syntax.Ctename }) {
			b.fail(syntax.Location, pgerrcode.DuplicateAlias, `WITH query name "%s" specified more than once`, syntax.Ctename)
		}
		if syntax.SearchClause != nil || syntax.CycleClause != nil {
			b.unsupported(syntax.Location, "SEARCH or CYCLE")
		}
		tables = append(tables, &commonTable{syntax: syntax, level: l, mayRecurse: n.Recursive, finished: &finished})
	}
	for i, t := range tables {
		if l.ctes = tables[:i]; n.Recursive {
			l.ctes = tables
		}
		if !t.started {
			b.define(t)
		}
	}
	l.ctes = tables
	return finished
}

func (b *binder) define(t *commonTable) {
	inner := b.level
	b.level, t.started = t.level, true
	b.relations = append(b.relations, origin{})
	t.ID = tree.RelID(len(b.relations))
	t.Materialized = t.syntax.Ctematerialized == pg.CTEMaterialize_CTEMaterializeAlways
	var self *commonTable
	if t.mayRecurse {
		self = t
	}
	s := b.selectOf(t.syntax.Ctequery)
	q := b.query(s, self)
	if t.Recursive {
		b.checkRecursion(t, s, q)
	}
	t.Query, t.columns = q, b.cteColumns(t, q)
	*t.finished = append(*t.finished, &t.CTE)
	b.level = inner
}

func (b *binder) cteColumns(t *commonTable, q *tree.Query) []tree.RelColumn {
	columns, names := q.Columns(), words(t.syntax.Aliascolnames)
	if len(names) > len(columns) {
		b.fail(t.syntax.Location, pgerrcode.InvalidColumnReference, `WITH query "%s" has %d columns available but %d columns specified`,
			t.syntax.Ctename, len(columns), len(names))
	}
	for i, name := range names {
		columns[i].Name = name
	}
	return columns
}

// beginRecursion lets the rest of t's UNION refer to t.
func (b *binder) beginRecursion(t *commonTable, first *tree.Query) {
	t.columns = b.cteColumns(t, first)
	for i, column := range t.columns {
		if column.Type.Is(value.Unknown) {
			t.columns[i].Type = value.Text
		}
	}
}

func (b *binder) checkRecursion(t *commonTable, s *pg.SelectStmt, q *tree.Query) {
	if s.SortClause != nil || s.LimitCount != nil || s.LimitOffset != nil {
		b.unsupported(t.syntax.Location, "ORDER BY, LIMIT or OFFSET in a recursive query")
	}
	for i, first := range t.columns {
		if overall := q.Targets[i].Expr; !first.Type.Is(overall.Type) || first.Type.Mod != overall.Type.Mod {
			b.raise(b.at(overall), sqlerr.New(pgerrcode.DatatypeMismatch,
				`recursive query "%s" column %d has type %s in non-recursive term but type %s overall`, t.syntax.Ctename, i+1, first.Type, overall.Type).
				WithHint("Cast the output of the non-recursive term to the correct type."))
		}
	}
}

// cteReference gives nil if no WITH query of that name is in scope.
func (b *binder) cteReference(n *pg.RangeVar) *tree.Relation {
	for l := b.level; l != nil; l = l.parent {
		for _, t := range l.ctes {
			if !b.sameName(t.syntax.Ctename, n.Relname) {
				continue
			}
			if !t.started {
				b.define(t)
			}
			if t.Query == nil {
				b.recurse(t, n.Location)
			}
			return b.register(&tree.Relation{Kind: tree.CTERef, CTE: t.ID, Alias: n.Relname, Columns: t.columns}, t.Query)
		}
	}
	return nil
}

// recurse notes t's reference to itself.
func (b *binder) recurse(t *commonTable, location int32) {
	name := t.syntax.Ctename
	switch {
	case t.syntax.Ctequery.GetSelectStmt().Op != pg.SetOperation_SETOP_UNION:
		b.fail(t.syntax.Location, pgerrcode.InvalidRecursion, `recursive query "%s" does not have the form non-recursive-term UNION [ALL] recursive-term`, name)
	case t.columns == nil:
		b.fail(location, pgerrcode.InvalidRecursion, `recursive reference to query "%s" must not appear within its non-recursive term`, name)
	case t.Recursive:
		b.fail(location, pgerrcode.InvalidRecursion, `recursive reference to query "%s" must not appear more than once`, name)
	}
	for l := b.level.parent; l != t.level; l = l.parent {
		if l.clause != inSubquery {
			b.fail(location, pgerrcode.InvalidRecursion, `recursive reference to query "%s" must not appear within a subquery`, name)
		}
	}
	t.Recursive = true
}

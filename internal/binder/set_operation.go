package binder

import (
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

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
	left, right = b.conform(left, r.Columns), b.conform(right, r.Columns)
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

// conform gives a branch the types of its set operation. Literals go first: once it is a subquery, they would be text.
func (b *binder) conform(branch *tree.Query, columns []tree.RelColumn) *tree.Query {
	for i, column := range columns {
		if branch.Targets[i].Expr.Type.Is(value.Unknown) {
			branch = b.retarget(branch, i, column.Type)
		}
	}
	for i, column := range columns {
		branch = b.retarget(branch, i, column.Type)
	}
	return branch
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

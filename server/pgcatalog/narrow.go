package pgcatalog

import (
	"maps"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// narrowing hands each scan of a catalog only the rows that can matter. Clients ask about one table at a time, and
// that must not cost more in a schema of thousands. The query keeps all its conditions, so a row too many is harmless.
type narrowing struct {
	*statement
	scans  map[tree.RelID]*scan
	inputs []value.Table
	mapper tree.Mapper
}

// scan is what is left of a catalog for one relation of the query.
type scan struct {
	*content
	rows value.Table
}

// maxFollowed is the most rows whose join partners are looked up.
const maxFollowed = 256

func newNarrowing(s *statement) *narrowing {
	n := &narrowing{statement: s, scans: map[tree.RelID]*scan{}}
	n.mapper = tree.Mapper{Expr: n.expr, Relation: n.relation, Query: n.query}
	return n
}

func (n *narrowing) query(q *tree.Query) *tree.Query {
	for _, r := range q.From.Leaves() {
		if r.Kind == tree.TableScan && r.Table.Name != timeZones {
			c := n.content(r.Table)
			n.scans[r.ID] = &scan{c, c.rows}
		}
	}
	conditions := appendConditions(nil, q.Where, q.From)
	conditions = appendJoinConditions(conditions, q.From)
	// Equalities go first, as an index answers them; they go again, as a filter may have left few enough rows to follow.
	n.followEqualities(conditions)
	for _, c := range conditions {
		n.filter(c)
	}
	n.followEqualities(conditions)
	return q.Map(n.mapper)
}

// condition must hold for a row of any of its relations to take part in the result.
type condition struct {
	*tree.Expr
	relations []*tree.Relation
}

func appendConditions(conditions []condition, e *tree.Expr, on *tree.Relation) []condition {
	leaves := on.Leaves()
	for _, term := range tree.Conjuncts(e) {
		if (term.Kind == tree.Operator && term.Strict || term.Kind == tree.Any) && len(term.Args) == 2 {
			conditions = append(conditions, condition{term, leaves})
		}
	}
	return conditions
}

func appendJoinConditions(conditions []condition, r *tree.Relation) []condition {
	if r == nil || !r.IsJoin() {
		return conditions
	}
	switch r.Kind {
	case tree.InnerJoin:
		conditions = appendConditions(conditions, r.On, r)
	case tree.LeftJoin:
		conditions = appendConditions(conditions, r.On, r.Right)
	}
	return appendJoinConditions(appendJoinConditions(conditions, r.Left), r.Right)
}

// restricts gives the scan that column reads, if c may take rows from it.
func (n *narrowing) restricts(c condition, column *tree.Expr) *scan {
	if column.Kind != tree.Column || !slices.ContainsFunc(c.relations, func(r *tree.Relation) bool { return r.ID == column.Rel }) {
		return nil
	}
	return n.scans[column.Rel]
}

// keyClass tells apart the families of types within which indexKey decides equality. It is 0 for any other type.
func keyClass(t value.Type) int {
	switch {
	case isIdentifier(t):
		return 1
	case t.IsInteger():
		return 2
	case t.IsText() && !t.Is(value.Bpchar), t.OID == pgtype.QCharOID:
		return 3
	}
	return 0
}

// unwrapped looks through the casts that leave a value's indexKey as it is.
func unwrapped(e *tree.Expr) *tree.Expr {
	for e.Kind == tree.Collate || e.Kind == tree.Cast && keyClass(e.Type) == keyClass(e.Args[0].Type) && (isIdentifier(e.Type) || e.Type.Is(value.Text)) {
		e = e.Args[0]
	}
	return e
}

func (n *narrowing) followEqualities(conditions []condition) {
	for changed := true; changed; {
		changed = false
		for _, c := range conditions {
			if c.Name != "=" {
				continue
			}
			left, right := unwrapped(c.Args[0]), unwrapped(c.Args[1])
			changed = n.follow(c, left, right) || changed
			changed = c.Kind == tree.Operator && n.follow(c, right, left) || changed
		}
	}
}

// follow keeps the rows whose column has one of the values that other can have, and reports whether any went.
func (n *narrowing) follow(c condition, column, other *tree.Expr) bool {
	s := n.restricts(c, column)
	if s == nil || keyClass(column.Type) == 0 || len(s.rows) == 0 {
		return false
	}
	keys := n.possibleKeys(other, c.Kind == tree.Any)
	if keys == nil {
		return false
	}
	var kept value.Table
	if len(s.rows) == len(s.content.rows) {
		index := s.indexes[column.Index]()
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			kept = append(kept, index[key]...)
		}
	} else {
		kept = slices.DeleteFunc(slices.Clone(s.rows), func(row []value.Value) bool { return !keys[indexKey(row[column.Index])] })
	}
	if len(kept) == len(s.rows) {
		return false
	}
	s.rows = kept
	return true
}

// possibleKeys gives those of the values that e, or the elements of e, can have. It gives nil if they are not few and known.
func (n *narrowing) possibleKeys(e *tree.Expr, isArray bool) map[string]bool {
	var values []value.Value
	switch s := n.scans[e.Rel]; {
	case e.Kind == tree.Const && !isArray:
		values = []value.Value{e.Value}
	case e.Kind == tree.Const && e.Value.Kind() == value.KindArray:
		values = e.Value.Elements()
	case e.Kind == tree.Column && !isArray && s != nil && len(s.rows) <= maxFollowed:
		for _, row := range s.rows {
			values = append(values, row[e.Index])
		}
	default:
		return nil
	}
	keys := make(map[string]bool, len(values))
	for _, v := range values {
		if !v.IsNull() {
			keys[indexKey(v)] = true
		}
	}
	return keys
}

// filter applies a condition on one column and a constant, such as a pattern.
func (n *narrowing) filter(c condition) {
	column := unwrapped(c.Args[0])
	s := n.restricts(c, column)
	if s == nil || c.Name == "=" || !isConst(unwrapped(c.Args[1])) {
		return
	}
	if holds, ok := eval.Compile(c.Expr, n.env); ok {
		s.rows = slices.DeleteFunc(slices.Clone(s.rows), func(row []value.Value) bool {
			v, err := holds(row)
			return err == nil && !v.IsTrue()
		})
	}
}

// relation puts an Input in place of whatever Go supplies.
func (n *narrowing) relation(r *tree.Relation) *tree.Relation {
	rows, supplied := n.rowsOf(r)
	switch {
	case supplied:
	case r.Kind == tree.TableScan:
		rows = n.scans[r.ID].rows
	default:
		return r.Map(n.mapper)
	}
	n.inputs = append(n.inputs, rows)
	return &tree.Relation{Kind: tree.Input, ID: r.ID, Alias: r.Alias, Columns: r.Columns, Slot: len(n.inputs) - 1}
}

// expr replaces a subquery that can have no rows, as is usual where a client asks about features that Cubist lacks.
func (n *narrowing) expr(e *tree.Expr) *tree.Expr {
	if e = e.Map(n.mapper); e.Query == nil || !givesNothing(e.Query, n.inputs) {
		return e
	}
	switch e.Kind {
	case tree.Scalar:
		return tree.NewConst(value.Null, e.Type)
	case tree.ArrayOf:
		return tree.NewConst(value.OfArray(nil), e.Type)
	case tree.AllOf:
		return tree.True
	}
	return tree.False
}

func givesNothing(q *tree.Query, inputs []value.Table) bool {
	if q.Grouped && (len(q.GroupBy) == 0 || q.GroupingSets != nil) {
		return false
	}
	return q.From != nil && isEmpty(q.From, inputs)
}

func isEmpty(r *tree.Relation, inputs []value.Table) bool {
	switch r.Kind {
	case tree.Input:
		return len(inputs[r.Slot]) == 0
	case tree.InnerJoin:
		return isEmpty(r.Left, inputs) || isEmpty(r.Right, inputs)
	case tree.LeftJoin:
		return isEmpty(r.Left, inputs)
	case tree.Subquery, tree.Union:
		return !slices.ContainsFunc(r.Queries, func(q *tree.Query) bool { return !givesNothing(q, inputs) })
	}
	return false
}

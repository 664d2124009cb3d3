package tree

import (
	"slices"

	"github.com/cubist-db/cubist/internal/value"
)

// Query is one SELECT. A set operation or VALUES is a Query that selects from a Relation of that kind. Positions and
// output names in its clauses are replaced by the expressions that they stand for.
type Query struct {
	With    []*CTE
	Targets []Target
	From    *Relation // nil if there is none; a list is a cross Join
	Where   *Expr

	// Grouped marks a query with GROUP BY, HAVING or an aggregate of its own. Aggregates stay where they were written.
	Grouped bool
	GroupBy []*Expr // each once
	// GroupingSets index GroupBy, with ROLLUP and CUBE written out. It is nil for a plain GROUP BY.
	GroupingSets [][]int
	Having       *Expr

	Distinct   bool // DISTINCT on the whole row
	DistinctOn []*Expr
	OrderBy    []SortKey
	Limit      *Expr // bigint
	Offset     *Expr // bigint
	WithTies   bool
}

// Target is a column of a query's result.
type Target struct {
	Name string
	Expr *Expr
	// TableOID and ColumnNumber (from 1) say which table column this is, if it is one.
	TableOID     uint32
	ColumnNumber int16
}

// CTE is a query named by WITH. Its ID is unique among the statement's relations.
type CTE struct {
	ID    RelID
	Query *Query
	// Recursive marks one that refers to itself. Its Query then selects all of a Union.
	Recursive    bool
	Materialized bool // it was written AS MATERIALIZED
}

// RelID identifies a relation within a statement, counting from 1.
type RelID int32

// RelKind is the form of a relation.
type RelKind uint8

// The kinds of relation, with the fields that each uses.
const (
	// TableScan is all of Table, unless it has Sample or Only.
	TableScan RelKind = iota
	// Subquery is Queries[0].
	Subquery
	// InnerJoin, LeftJoin and FullJoin join Left and Right on On, which is nil for a cross join. A RIGHT JOIN is a
	// LeftJoin with its sides swapped. A join has no ID or columns: expressions name the relations below it.
	InnerJoin
	LeftJoin
	FullJoin
	// Union, Intersect and Except combine Queries, whose targets have the relation's types, from left to right.
	Union
	Intersect
	Except
	// Values is Rows.
	Values
	// Functions is the Calls side by side, as ROWS FROM, then the row number if Ordinality is set.
	Functions
	// CTERef is the rows of the CTE whose ID is CTE.
	CTERef
	// Input is rows that are handed to the engine beside the query, as its input number Slot.
	Input
)

// Relation is an item of a FROM clause.
type Relation struct {
	Kind    RelKind
	ID      RelID
	Alias   string // what the user calls it
	Columns []RelColumn

	Table  *Table
	Sample *Sample
	Only   bool // without the rows of its partitions, and of the tables that inherit from it

	Left, Right *Relation
	On          *Expr

	Queries []*Query
	All     bool // a set operation keeps duplicates
	Rows    [][]*Expr

	Calls      []*Expr
	Ordinality bool
	Lateral    bool // it refers to a relation before it in the same FROM clause

	CTE  RelID
	Slot int
}

// RelColumn is a column of a Relation.
type RelColumn struct {
	Name string
	Type value.Type
}

// Sample is a TABLESAMPLE clause.
type Sample struct {
	Method  string // "system" or "bernoulli"
	Percent *Expr
	Seed    *Expr // nil without REPEATABLE
}

// IsJoin reports whether r joins two others.
func (r *Relation) IsJoin() bool {
	return r.Kind == InnerJoin || r.Kind == LeftJoin || r.Kind == FullJoin
}

// IsWholeTable reports whether r reads all rows of a table.
func (r *Relation) IsWholeTable() bool { return r.Kind == TableScan && r.Sample == nil && !r.Only }

// Leaves lists the relations that r joins, from left to right. r may be nil.
func (r *Relation) Leaves() []*Relation { return r.appendLeaves(nil) }

func (r *Relation) appendLeaves(leaves []*Relation) []*Relation {
	switch {
	case r == nil:
		return leaves
	case r.IsJoin():
		return r.Right.appendLeaves(r.Left.appendLeaves(leaves))
	}
	return append(leaves, r)
}

// Column refers to r's column number index.
func (r *Relation) Column(index int) *Expr { return NewColumn(r.ID, index, r.Columns[index].Type) }

// Columns are the names and types of q's result.
func (q *Query) Columns() []RelColumn {
	columns := make([]RelColumn, len(q.Targets))
	for i, target := range q.Targets {
		columns[i] = RelColumn{Name: target.Name, Type: target.Expr.Type}
	}
	return columns
}

// TargetOf gives the position of the target that a key of GROUP BY or ORDER BY stands for, or -1: the key itself, or else the
// first that is spelled alike.
func (q *Query) TargetOf(key *Expr) int {
	if i := slices.IndexFunc(q.Targets, func(t Target) bool { return t.Expr == key }); i >= 0 {
		return i
	}
	return slices.IndexFunc(q.Targets, func(t Target) bool { return Equal(t.Expr, key) })
}

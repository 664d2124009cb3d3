// Package tree owns the bound tree: a query or expression with every name resolved, every type known and every implicit
// cast written out. Definitions and queries are both bound trees, and an engine is only ever given one.
//
// Trees are immutable and may share nodes: a rewrite copies the path to what it changes.
package tree

import "github.com/cubist-db/cubist/internal/value"

// Kind is the form of an expression.
type Kind uint8

// The kinds of expression, with the fields that each uses.
const (
	// Const is Value. A quoted literal of any type but text is a Cast of a Const of type unknown until it is folded.
	Const Kind = iota
	// Param is the parameter $(Index+1).
	Param
	// Column is column Index of the relation Rel, which may belong to an enclosing query.
	Column
	// Call is the function Name of pg_catalog on Args. SQL's special syntax is spelled as the function that it stands
	// for: extract('year', x), timezone(zone, x), btrim(x), current_date().
	Call
	// Operator is the operator Name on one (prefix) or two Args. LIKE is ~~, and BETWEEN two comparisons.
	Operator
	// Cast converts Args[0] to Type, modifier included.
	Cast
	// Collate gives Args[0] the collation of Type.
	Collate
	// And and Or have two or more Args, and Not has one.
	And
	Or
	Not
	// Is tests Args[0]. Name is "null", "not null", "true", "not true", "false" or "not false".
	Is
	// DistinctFrom is Args[0] IS DISTINCT FROM Args[1].
	DistinctFrom
	// Any and All apply the operator Name to Args[0] and each element of the array Args[1]. IN (list) is = Any of an Array.
	Any
	All
	// Case has Args: condition, result, ..., and always an else.
	Case
	// CaseOf has Args: operand, value, result, ..., else. It is only used where the operand must be evaluated once.
	CaseOf
	// Choice is Name on Args: "coalesce", "nullif", "greatest" or "least".
	Choice
	// Array and Row construct their Type from Args.
	Array
	Row
	// Subscript is Args[0][Args[1]]..., or with Name "slice", Args[0][Args[1]:Args[2]]...
	Subscript
	// Field is the field Name, number Index from 0, of the record Args[0].
	Field
	// Aggregate is the aggregate Name on Args, with Distinct, Filter and Order. count(*) has no Args. With WithinGroup,
	// Args are the direct arguments and Order is what is aggregated.
	Aggregate
	// Windowed is the window function or aggregate Name on Args, with Filter, over Over.
	Windowed
	// Grouping is GROUPING(Args...).
	Grouping
	// Scalar, Exists and ArrayOf are (Query), EXISTS (Query) and ARRAY(Query).
	Scalar
	Exists
	ArrayOf
	// AnyOf and AllOf apply the operator Name to Args and each row of Query. IN (query) is = AnyOf.
	AnyOf
	AllOf
)

// Volatility says what, besides its arguments, one node's result depends on. Each includes those before it.
type Volatility uint8

// The volatilities.
const (
	Immutable Volatility = iota
	// Stable depends on value.Settings.
	Stable
	// Clock depends on the start of the transaction or statement: now(), current_date, 'today'::date.
	Clock
	// Volatile may differ from call to call.
	Volatile
	// System depends on the session or on pg_catalog, and so must never reach a source: current_user, format_type(),
	// a cast to or from regclass.
	System
)

// Expr is one node of an expression.
type Expr struct {
	Kind       Kind
	Volatility Volatility
	Type       value.Type
	Name       string
	Args       []*Expr

	Value value.Value
	Rel   RelID
	Index int
	// Names are the field names of a Row that stands for a relation's whole row, or the column definition list of the
	// only Call of a Functions relation.
	Names []string

	// Collation is the one that the node compares or transforms its text arguments in.
	Collation  string
	Strict     bool // a Call, Operator or Cast gives NULL if any argument is NULL
	ReturnsSet bool
	Variadic   bool // the last argument is an array that was passed with VARIADIC
	Implicit   bool // the user did not write this Cast

	Distinct    bool
	WithinGroup bool
	Filter      *Expr
	Order       []SortKey
	Over        *Window

	Query *Query
}

// SortKey is one term of an ORDER BY.
type SortKey struct {
	Expr       *Expr
	Descending bool
	NullsFirst bool
}

// Window is an OVER clause, with any named window written out.
type Window struct {
	PartitionBy []*Expr
	Order       []SortKey
	// Frame is "rows", "range" or "groups", or empty for the default frame.
	Frame      string
	Start, End FrameBound
	// Exclude is "current row", "group", "ties" or empty.
	Exclude string
}

// FrameBound is one end of a window frame.
type FrameBound struct {
	// Kind is "unbounded preceding", "preceding", "current row", "following" or "unbounded following".
	Kind   string
	Offset *Expr // for "preceding" and "following"
}

package tree

import "github.com/cubist-db/cubist/internal/value"

// True and False are the boolean constants.
var (
	True  = NewConst(value.OfBool(true), value.Bool)
	False = NewConst(value.OfBool(false), value.Bool)
)

// NewConst makes a constant.
func NewConst(v value.Value, t value.Type) *Expr { return &Expr{Kind: Const, Type: t, Value: v} }

// NewColumn makes a column reference.
func NewColumn(rel RelID, index int, t value.Type) *Expr {
	return &Expr{Kind: Column, Type: t, Rel: rel, Index: index}
}

// NewCall makes a call of a strict, immutable function.
func NewCall(name string, result value.Type, args ...*Expr) *Expr {
	return &Expr{Kind: Call, Type: result, Name: name, Args: args, Strict: true}
}

// NewOperator applies a strict, immutable operator that PostgreSQL has for exactly these argument types.
func NewOperator(name string, result value.Type, args ...*Expr) *Expr {
	return &Expr{Kind: Operator, Type: result, Name: name, Args: args, Strict: true, Collation: args[0].Type.Collation}
}

// NewCast converts e by an immutable cast, unless it has that type already.
func NewCast(e *Expr, t value.Type) *Expr {
	if e.Type.Is(t) && (t.Mod == 0 || t.Mod == e.Type.Mod) {
		return e
	}
	return &Expr{Kind: Cast, Type: t, Args: []*Expr{e}, Strict: true, Implicit: true}
}

// NewIs makes the test e IS what.
func NewIs(e *Expr, what string) *Expr {
	return &Expr{Kind: Is, Type: value.Bool, Name: what, Args: []*Expr{e}}
}

// NewNot negates e.
func NewNot(e *Expr) *Expr { return &Expr{Kind: Not, Type: value.Bool, Args: []*Expr{e}} }

// NewIf makes CASE WHEN condition THEN then ELSE otherwise END. A nil otherwise is NULL.
func NewIf(condition, then, otherwise *Expr) *Expr {
	if otherwise == nil {
		otherwise = NewConst(value.Null, then.Type)
	}
	return &Expr{Kind: Case, Type: then.Type, Args: []*Expr{condition, then, otherwise}}
}

// NewAggregate makes a plain aggregate.
func NewAggregate(name string, result value.Type, args ...*Expr) *Expr {
	return &Expr{Kind: Aggregate, Type: result, Name: name, Args: args}
}

// NewAnd joins the terms that are not nil. With none, it gives nil.
func NewAnd(terms ...*Expr) *Expr { return connect(And, terms) }

// NewOr joins the terms that are not nil. With none, it gives nil.
func NewOr(terms ...*Expr) *Expr { return connect(Or, terms) }

func connect(kind Kind, terms []*Expr) *Expr {
	var flat []*Expr
	for _, term := range terms {
		flat = appendTerms(flat, kind, term)
	}
	switch len(flat) {
	case 0:
		return nil
	case 1:
		return flat[0]
	}
	return &Expr{Kind: kind, Type: value.Bool, Args: flat}
}

// Conjuncts splits e, which may be nil, at its ANDs.
func Conjuncts(e *Expr) []*Expr { return appendTerms(nil, And, e) }

func appendTerms(terms []*Expr, kind Kind, e *Expr) []*Expr {
	switch {
	case e == nil:
		return terms
	case e.Kind != kind:
		return append(terms, e)
	}
	for _, arg := range e.Args {
		terms = appendTerms(terms, kind, arg)
	}
	return terms
}

// NewScan makes the relation that reads table.
func NewScan(id RelID, table *Table) *Relation {
	columns := make([]RelColumn, len(table.Columns))
	for i, column := range table.Columns {
		columns[i] = RelColumn{Name: column.Name, Type: column.Type}
	}
	return &Relation{Kind: TableScan, ID: id, Alias: table.Name, Table: table, Columns: columns}
}

// NewSubquery makes the relation that reads q.
func NewSubquery(id RelID, q *Query) *Relation {
	return &Relation{Kind: Subquery, ID: id, Columns: q.Columns(), Queries: []*Query{q}}
}

// NewSelect makes SELECT exprs FROM from.
func NewSelect(from *Relation, exprs ...*Expr) *Query {
	q := &Query{From: from, Targets: make([]Target, len(exprs))}
	for i, e := range exprs {
		q.Targets[i].Expr = e
	}
	return q
}

// NewCoalesce makes coalesce(e, otherwise).
func NewCoalesce(e, otherwise *Expr) *Expr {
	return &Expr{Kind: Choice, Type: e.Type, Name: "coalesce", Args: []*Expr{e, otherwise}}
}

// NewBigint makes a bigint constant.
func NewBigint(n int64) *Expr { return NewConst(value.OfInt(n), value.Int8) }

// WithArgs returns a copy of e with other arguments.
func (e Expr) WithArgs(args ...*Expr) *Expr {
	e.Args = args
	return &e
}

// Exact gives the exact aggregate that one of Cubist's approximate ones estimates, and any other as it is.
func (e *Expr) Exact() *Expr {
	out := *e
	switch e.Name {
	case "approx_count_distinct":
		out.Name, out.Distinct, out.Args, out.Order = "count", true, e.Args[:1], nil
	case "percentile_approx":
		out.Name, out.WithinGroup, out.Args = "percentile_cont", true, e.Args[1:2]
		out.Order = []SortKey{{Expr: NewCast(e.Args[0], value.Float8)}}
	default:
		return e
	}
	return &out
}

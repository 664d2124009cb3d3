package duck

import (
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

var comparisons = []string{"=", "<>", "<", "<=", ">", ">="}

// comparesNatively reports whether DuckDB orders and equates what it holds for t as PostgreSQL does t.
func comparesNatively(t value.Type) bool {
	if _, _, sized := DecimalSize(t); sized {
		return true
	}
	if isArray(t) {
		return comparesNatively(elementOf(t))
	}
	return t.HasOrder() && !t.Is(value.Numeric) && !t.Is(value.Bpchar) || driver.IsIdentifier(t) ||
		slices.Contains([]uint32{pgtype.UnknownOID, pgtype.QCharOID, pgtype.ByteaOID}, t.OID)
}

// key gives what DuckDB must sort, group or compare in place of e: often e itself.
func (l *lowering) key(e *tree.Expr) *tree.Expr {
	e = l.plain(e)
	switch {
	case comparesNatively(e.Type):
		l.checkCollation(e.Type.Collation)
		return e
	case e.Type.Is(value.Bpchar):
		return sql(value.Text, "rtrim($0, ' ')", e)
	case e.Type.Is(value.Numeric):
		return l.numericKey(e)
	case isArray(e.Type):
		return l.each(e, l.key)
	case e.Kind == tree.Row:
		return record(l.keys(e.Args))
	}
	l.refuse("comparing values of type %s", e.Type)
	return e
}

func (l *lowering) keys(exprs []*tree.Expr) []*tree.Expr {
	keys := make([]*tree.Expr, len(exprs))
	for i, e := range exprs {
		keys[i] = l.key(e)
	}
	return keys
}

func (l *lowering) numericKey(e *tree.Expr) *tree.Expr {
	return l.callGo(value.Text, "comparing numerics", strict(orderKey), e)
}

// comparable gives keys of args that can be compared with each other.
func (l *lowering) comparable(args ...*tree.Expr) []*tree.Expr {
	switch {
	case args[0].Type.Is(value.Numeric):
		numbers, _ := l.decimals(args...)
		if aligned := align(numbers); aligned != nil {
			return aligned
		}
		keys := make([]*tree.Expr, len(args))
		for i, arg := range args {
			keys[i] = l.numericKey(l.plain(arg))
		}
		return keys
	case args[0].Type.IsInstant():
		return l.commonInstants(args)
	}
	return l.keys(args)
}

func (l *lowering) compare(name string, args []*tree.Expr) *tree.Expr {
	if args[0].Type.Is(value.Record) {
		l.refuse("comparing records")
	}
	return sql(value.Bool, "($0 "+name+" $1)", l.comparable(args...)...)
}

func (l *lowering) sortKeys(keys []tree.SortKey) []tree.SortKey {
	lowered := slices.Clone(keys)
	for i, key := range keys {
		lowered[i].Expr = l.key(l.expr(key.Expr))
	}
	return lowered
}

// choose lowers CASE on conditions and results, in turn, and a last result.
func (l *lowering) choose(t value.Type, args []*tree.Expr) *tree.Expr {
	var conditions, results []*tree.Expr
	for i, arg := range args {
		if i%2 == 0 && i+1 < len(args) {
			conditions = append(conditions, arg)
		} else {
			results = append(results, arg)
		}
	}
	build := func(results []*tree.Expr) *tree.Expr {
		out := &tree.Expr{Kind: tree.Case, Type: results[0].Type}
		for i, condition := range conditions {
			out.Args = append(out.Args, condition, results[i])
		}
		out.Args = append(out.Args, results[len(conditions)])
		return out
	}
	if numbers, scales := l.mixedScales(results); numbers != nil && repeatable(conditions...) {
		return l.withScale(build(numbers), build(scales))
	}
	return retyped(build(unify(results)), t)
}

// retyped gives a new node its type, and keeps how it is held.
func retyped(e *tree.Expr, t value.Type) *tree.Expr {
	if !t.Is(value.Numeric) {
		e.Type = t
	}
	return e
}

// mixedScales aligns numerics that are all decimals, but not of one scale. It gives nil for any others.
func (l *lowering) mixedScales(exprs []*tree.Expr) (numbers, scales []*tree.Expr) {
	if _, fewest, most, ok := span(exprs); ok && fewest == most {
		return nil, nil
	}
	numbers, scales = l.decimals(exprs...)
	return align(numbers), scales
}

func (l *lowering) chooseByValue(t value.Type, args []*tree.Expr) *tree.Expr {
	compared, results := args[:1:1], []*tree.Expr(nil)
	rest := args[1:]
	for ; len(rest) > 1; rest = rest[2:] {
		compared, results = append(compared, rest[0]), append(results, rest[1])
	}
	if args[0].MaxVolatility() == tree.Volatile { // DuckDB evaluates it for each branch
		return l.let(args[:1], func(operand []*tree.Expr) *tree.Expr { return l.chooseByValue(t, append(operand, args[1:]...)) })
	}
	compared, results = l.comparable(compared...), unify(append(results, rest[0]))
	out := &tree.Expr{Kind: tree.CaseOf, Type: results[0].Type, Args: compared[:1:1]}
	for i, match := range compared[1:] {
		out.Args = append(out.Args, match, results[i])
	}
	out.Args = append(out.Args, results[len(results)-1])
	return retyped(out, t)
}

func (l *lowering) choice(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	build := func(args []*tree.Expr) *tree.Expr {
		return &tree.Expr{Kind: tree.Choice, Type: args[0].Type, Name: e.Name, Args: args}
	}
	if e.Name == "nullif" {
		return l.share(args, func(args []*tree.Expr) *tree.Expr {
			return l.choose(e.Type, []*tree.Expr{l.compare("=", args), null(unsized(e.Type)), args[0]})
		})
	}
	if numbers, _ := l.mixedScales(args); numbers != nil && e.Name == "coalesce" && repeatable(numbers...) {
		var branches []*tree.Expr
		for _, arg := range args[:len(args)-1] {
			branches = append(branches, tree.NewIs(l.plain(arg), "not null"), arg)
		}
		return l.choose(e.Type, append(branches, args[len(args)-1]))
	}
	if held := unify(args); e.Name == "coalesce" || comparesNatively(held[0].Type) {
		return retyped(build(held), e.Type)
	}
	// Of several that are equal, greatest and least give the first.
	best, beats := args[0], map[string]string{"greatest": ">", "least": "<"}[e.Name]
	for _, next := range args[1:] {
		best = l.share([]*tree.Expr{next, best}, func(pair []*tree.Expr) *tree.Expr {
			return l.choose(e.Type, []*tree.Expr{tree.NewOr(l.compare(beats, pair), tree.NewIs(l.plain(pair[1]), "null")), pair[0], pair[1]})
		})
	}
	return best
}

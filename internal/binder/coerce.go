package binder

import (
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// findCast says where, and how reliably, one type converts to another.
func findCast(from, to value.Type) (builtin.Cast, bool) {
	if from.Is(to) {
		return builtin.Cast{}, true
	}
	if cast, ok := builtin.FindCast(from.OID, to.OID); ok {
		return cast, true
	}
	fromElement, fromArray := from.Element()
	toElement, toArray := to.Element()
	if fromArray && toArray && !to.IsVector() {
		if cast, ok := findCast(fromElement, toElement); ok {
			return cast, true
		}
	}
	switch {
	case categoryOf(to) == stringCategory:
		return builtin.Cast{Context: builtin.Assignment, Volatility: textVolatility(from, true)}, true
	case categoryOf(from) == stringCategory:
		return builtin.Cast{Context: builtin.Explicit, Volatility: textVolatility(to, false)}, true
	}
	return builtin.Cast{}, false
}

// textVolatility is that of writing t as text, or of reading it.
func textVolatility(t value.Type, writing bool) tree.Volatility {
	t = scalarOf(t)
	if t.Info() == nil || isTemporal(t) || t.Is(value.Record) || t.OID == moneyOID || writing && t.IsFloat() {
		return tree.Stable
	}
	return tree.Immutable
}

const moneyOID = 790

// isTemporal reports whether t is, or is an array or range of, a date, time or interval.
func isTemporal(t value.Type) bool {
	t = scalarOf(t)
	for categoryOf(t) == rangeCategory {
		t = value.Type{OID: t.Info().Subtype}
	}
	return categoryOf(t) == dateTimeCategory || categoryOf(t) == timespanCategory
}

func canCoerce(from, to value.Type, context builtin.Context) bool {
	if from.Is(to) || from.Is(value.Unknown) {
		return true
	}
	cast, ok := findCast(from, to)
	return ok && cast.Context <= context
}

// coerce converts e to a type that it is known to convert to, as PostgreSQL does unasked.
func (b *binder) coerce(e *tree.Expr, to value.Type) *tree.Expr {
	if e.Type.Is(to) {
		return e
	}
	return b.convert(e, bare(to), true)
}

// resolved makes e text if its type is still unknown.
func (b *binder) resolved(e *tree.Expr) *tree.Expr {
	if e.Type.Is(value.Unknown) {
		return b.coerce(e, value.Text)
	}
	return e
}

// convert gives e another type, or another modifier.
func (b *binder) convert(e *tree.Expr, to value.Type, implicit bool) *tree.Expr {
	if e.Type.Is(value.Unknown) && e.Kind == tree.Param {
		b.inferParam(e, withOwnCollation(bare(to)))
	}
	if e.Type.Is(to) && e.Type.Mod == to.Mod {
		return e
	}
	var out *tree.Expr
	if e.Kind == tree.Const {
		out = b.convertConst(e, to, implicit)
	}
	if element, ok := to.Element(); ok && e.Kind == tree.Array && implicit && !isNested(e) {
		out = &tree.Expr{Kind: tree.Array, Type: to, Args: make([]*tree.Expr, len(e.Args))}
		for i, arg := range e.Args {
			out.Args[i] = b.coerce(arg, element)
		}
		b.derive(out, out.Args)
	}
	if out == nil {
		out = b.newCast(e, to, implicit)
	}
	if out.Kind == tree.Const {
		b.sites = append(b.sites, site{expr: out, like: e})
	}
	return out
}

func (b *binder) newCast(e *tree.Expr, to value.Type, implicit bool) *tree.Expr {
	out := &tree.Expr{Kind: tree.Cast, Type: to, Args: []*tree.Expr{e}, Strict: true, Implicit: implicit}
	if cast, ok := findCast(e.Type, to); ok && !e.Type.Is(value.Unknown) {
		out.Volatility = cast.Volatility
	} else {
		out.Volatility = textVolatility(to, false)
	}
	// The name of a type that pg_typeof gives is the same in every catalog.
	if to.NamesCatalogObject() || e.Type.NamesCatalogObject() && e.Name != "pg_typeof" {
		out.Volatility = tree.System
	}
	if e.Kind == tree.Const && e.Value.Kind() == value.KindText && isTemporal(to) && readsClock(e.Value.Text()) {
		out.Volatility = tree.Clock
	}
	return b.derive(out, out.Args)
}

// dropsModifier reports whether e is a cast that changes no value, such as that of a numeric(10,2) to numeric.
func dropsModifier(e *tree.Expr) bool {
	return e.Kind == tree.Cast && e.Type.Mod == 0 && e.Type.Is(e.Args[0].Type)
}

// argument converts e for a function or operator, where its modifier does not matter.
func (b *binder) argument(e *tree.Expr, to value.Type) *tree.Expr {
	if dropsModifier(e) {
		e = e.Args[0]
	}
	return b.coerce(e, to)
}

// require converts the argument of a construct, such as WHERE or LIMIT, to the one type that it takes.
func (b *binder) require(e *tree.Expr, to value.Type, construct string) *tree.Expr {
	if !canCoerce(e.Type, to, builtin.Assignment) {
		b.fail(b.at(e), pgerrcode.DatatypeMismatch, "argument of %s must be type %s, not type %s", construct, nameOf(to), nameOf(e.Type))
	}
	if e.ReturnsSet {
		b.fail(b.at(e), pgerrcode.DatatypeMismatch, "argument of %s must not return a set", construct)
	}
	return b.coerce(e, to)
}

func (b *binder) typeCast(n *pg.TypeCast) *tree.Expr {
	to := b.typeName(n.TypeName)
	if element, ok := to.Element(); ok && n.Arg.GetAArrayExpr() != nil && !to.IsVector() {
		return b.array(n.Arg.GetAArrayExpr(), &element)
	}
	location := n.Location
	if location < 0 {
		location = n.TypeName.Location
	}
	return b.cast(b.expr(n.Arg), to, location)
}

// cast converts e as the user asked.
func (b *binder) cast(e *tree.Expr, to value.Type, location int32) *tree.Expr {
	isPseudo := categoryOf(to) == pseudoCategory && !to.Is(e.Type) && (e.Kind != tree.Const || !e.Value.IsNull() || !to.Is(value.Record))
	if isPseudo || !canCoerce(e.Type, to, builtin.Explicit) {
		b.fail(location, pgerrcode.CannotCoerce, "cannot cast type %s to %s", nameOf(e.Type), nameOf(to))
	}
	if to.Is(value.Unknown) {
		return e
	}
	return b.convert(e, to, false)
}

// commonType chooses the type of a construct, such as CASE or UNION, that merges exprs. With no construct to blame, it
// reports a mismatch by ok.
func (b *binder) commonType(exprs []*tree.Expr, construct string) (common value.Type, ok bool) {
	common = exprs[0].Type
	for _, e := range exprs[1:] {
		next, ok := widen(common, e.Type)
		if !ok && construct == "" {
			return common, false
		}
		if !ok {
			b.fail(b.at(e), pgerrcode.DatatypeMismatch, "%s types %s and %s cannot be matched", construct, nameOf(common), nameOf(e.Type))
		}
		common = next
	}
	if common.Is(value.Unknown) {
		return value.Text, true
	}
	return bare(common), true
}

// widen is one step in the choice of a common type.
func widen(common, next value.Type) (value.Type, bool) {
	switch {
	case next.Is(common) || next.Is(value.Unknown):
	case common.Is(value.Unknown):
		return next, true
	case categoryOf(common) != categoryOf(next):
		return common, false
	case !isPreferred(common) && canCoerce(common, next, builtin.Implicit) && !canCoerce(next, common, builtin.Implicit):
		return next, true
	}
	return common, true
}

// unify converts exprs, in place, to their common type. That has a modifier if they all have the same one.
func (b *binder) unify(exprs []*tree.Expr, construct string) value.Type {
	common, _ := b.commonType(exprs, construct)
	for i, e := range exprs {
		exprs[i] = b.coerceToCommon(e, common, construct)
	}
	common.Mod = commonModifier(exprs)
	return common
}

func (b *binder) coerceToCommon(e *tree.Expr, common value.Type, construct string) *tree.Expr {
	if !canCoerce(e.Type, common, builtin.Implicit) {
		b.fail(b.at(e), pgerrcode.CannotCoerce, "%s could not convert type %s to %s", construct, nameOf(e.Type), nameOf(common))
	}
	return b.coerce(e, common)
}

func commonModifier(exprs []*tree.Expr) int32 {
	for _, e := range exprs {
		if e.Type.Mod != exprs[0].Type.Mod {
			return 0
		}
	}
	return exprs[0].Type.Mod
}

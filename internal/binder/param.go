package binder

import (
	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func (b *binder) param(n *pg.ParamRef) *tree.Expr {
	if b.expanded != nil {
		return b.reuse(b.expanded[n.Number-1])
	}
	if !b.takesParams || n.Number < 1 || n.Number > maxParameters {
		b.fail(n.Location, pgerrcode.UndefinedParameter, "there is no parameter $%d", n.Number)
	}
	for len(b.params) < int(n.Number) {
		b.params = append(b.params, value.Unknown)
	}
	e := &tree.Expr{Kind: tree.Param, Index: int(n.Number - 1), Type: b.params[n.Number-1]}
	b.paramUses = append(b.paramUses, e)
	return e
}

// inferParam gives a parameter of unknown type the type t.
func (b *binder) inferParam(e *tree.Expr, t value.Type) {
	if known := b.params[e.Index]; !known.Is(value.Unknown) && !known.Is(t) {
		b.raise(b.at(e), sqlerr.New(pgerrcode.AmbiguousParameter, "inconsistent types deduced for parameter $%d", e.Index+1).
			WithDetail("%s versus %s", nameOf(known), nameOf(t)))
	}
	b.params[e.Index], e.Type = t, t
}

func (b *binder) checkParams() {
	const message = "could not determine data type of parameter $%d"
	for _, use := range b.paramUses {
		if !use.Type.Is(b.params[use.Index]) {
			b.fail(b.at(use), pgerrcode.AmbiguousParameter, message, use.Index+1)
		}
	}
	for i, t := range b.params {
		if t.Is(value.Unknown) {
			b.fail(nowhere, pgerrcode.IndeterminateDatatype, message, i+1)
		}
	}
}

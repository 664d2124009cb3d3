package binder

import (
	"errors"
	"math"
	"math/big"
	"strings"

	"github.com/jackc/pgx/v5/pgtype"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func unknownLiteral(text string) *tree.Expr { return tree.NewConst(value.OfText(text), value.Unknown) }
func integerLiteral(n int64) *tree.Expr     { return tree.NewConst(value.OfInt(n), value.Int4) }
func nullLiteral() *tree.Expr               { return tree.NewConst(value.Null, value.Unknown) }

func (b *binder) literal(n *pg.A_Const) *tree.Expr {
	switch v := n.Val.(type) {
	case *pg.A_Const_Ival:
		return integerLiteral(int64(v.Ival.GetIval()))
	case *pg.A_Const_Fval:
		return b.number(v.Fval.Fval, n.Location)
	case *pg.A_Const_Boolval:
		return tree.NewConst(value.OfBool(v.Boolval.GetBoolval()), value.Bool)
	case *pg.A_Const_Sval:
		return unknownLiteral(v.Sval.GetSval())
	case *pg.A_Const_Bsval:
		return b.convert(unknownLiteral(v.Bsval.Bsval), value.Type{OID: pgtype.BitOID}, false)
	}
	return nullLiteral()
}

// anySettings serves to read numbers, and to find literals that are wrong under all settings.
var anySettings = value.DefaultSettings("UTC")

// number binds any numeric literal that the scanner did not take for a positive integer.
func (b *binder) number(text string, location int32) *tree.Expr {
	text = strings.ReplaceAll(text, "_", "")
	base := 10
	if strings.ContainsAny(text, "xXoObB") {
		base = 0
	}
	const longestInteger = len("-0b") + 64
	if n, ok := new(big.Int).SetString(text[:min(len(text), longestInteger)], base); ok && len(text) <= longestInteger {
		switch {
		case !n.IsInt64():
			text = n.String()
		case n.Int64() >= math.MinInt32 && n.Int64() <= math.MaxInt32:
			return integerLiteral(n.Int64())
		default:
			return tree.NewConst(value.OfInt(n.Int64()), value.Int8)
		}
	}
	if v, ok := b.parseLiteral(text, value.Numeric, func() int32 { return location }); ok {
		return tree.NewConst(v, value.Numeric)
	}
	return b.newCast(unknownLiteral(text), value.Numeric, true)
}

// parseLiteral fails on text that is certainly not of type t. ok is false if only PostgreSQL could tell.
func (b *binder) parseLiteral(text string, t value.Type, location func() int32) (v value.Value, ok bool) {
	v, err := value.ParseText(t, text, &anySettings)
	if err != nil && !errors.Is(err, value.ErrUnfamiliar) {
		b.raise(location(), sqlerr.From(err))
	}
	return v, err == nil
}

// convertConst converts a constant where that leaves its value as it is. Otherwise it gives nil.
func (b *binder) convertConst(e *tree.Expr, to value.Type, implicit bool) *tree.Expr {
	const maxName = 63
	isString := e.Type.Is(value.Unknown) || e.Type.Is(value.Varchar) || e.Type.Is(value.Text)
	switch {
	case e.Value.IsNull() && !to.NamesCatalogObject():
		return tree.NewConst(value.Null, withOwnCollation(to))
	case e.Type.Is(value.Int4) && to.Is(value.Int8):
		return tree.NewConst(e.Value, to)
	case isString && to.IsText() && (!to.Is(value.Name) || len(e.Value.Text()) <= maxName):
		constant := tree.NewConst(e.Value, withOwnCollation(bare(to)))
		if to.Mod == 0 {
			return constant
		}
		return b.newCast(constant, to, implicit)
	case e.Type.Is(value.Unknown) && to.Info() != nil && isSpelledOneWay(e.Value.Text(), to):
		b.parseLiteral(e.Value.Text(), bare(to), func() int32 { return b.at(e) })
	}
	return nil
}

// isSpelledOneWay reports whether no setting could change whether text is a valid t.
func isSpelledOneWay(text string, t value.Type) bool {
	return !isTemporal(t) || t.IsInstant() && len(text) >= len("2000-01-01") && text[4] == '-'
}

func readsClock(text string) bool {
	text = strings.ToLower(text)
	return strings.Contains(text, "now") || strings.Contains(text, "today") || strings.Contains(text, "tomorrow") ||
		strings.Contains(text, "yesterday")
}

package duck

import (
	"cmp"
	"fmt"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// exactDigits is the most that a double is sure to hold.
const exactDigits = 15

// cast gives nil for what package eval must do.
func (l *lowering) cast(e, arg *tree.Expr) *tree.Expr {
	from, to := arg.Type, e.Type
	isWhole := func(t value.Type) bool { return t.IsInteger() || driver.IsIdentifier(t) }
	switch {
	case isNull(arg):
		return null(unsized(to))
	case from.Is(to) && (to.Mod == 0 || to.Mod == from.Mod):
		return arg
	case isArray(from) && isArray(to):
		element, _ := to.Element()
		return retyped(l.each(arg, func(v *tree.Expr) *tree.Expr {
			return l.apply(&tree.Expr{Kind: tree.Cast, Type: element, Strict: true, Volatility: e.Volatility}, v)
		}), to)
	case isWhole(from) && isWhole(to):
		return cast(to, "$0", arg)
	case e.Volatility == tree.System:
		return nil
	case to.IsText():
		return l.castToText(e, arg)
	case from.IsText() || from.Is(value.Unknown):
		return l.parse(e, arg)
	case from.IsInstant() && (to.IsInstant() || to.Is(value.Time)):
		return l.castInstant(arg, to)
	case from.Is(value.Numeric):
		return l.castNumeric(arg, to)
	case from.IsInteger() && to.Is(value.Numeric):
		number := cast(Decimal(IntegerDigits(from), 0), "$0", arg)
		return l.apply(e, number)
	case from.IsInteger() && to.IsFloat(), from.Is(value.Float4) && to.Is(value.Float8),
		from.Is(value.Bool) && to.Is(value.Int4), from.Is(value.Int4) && to.Is(value.Bool):
		return cast(to, "$0", arg)
	case from.IsFloat() && to.IsInteger():
		return l.guarded(e, []*tree.Expr{arg}, "$0", "abs($0) < "+map[uint32]string{pgtype.Int2OID: "3e4", pgtype.Int4OID: "2e9", pgtype.Int8OID: "9e18"}[to.OID])
	}
	return nil
}

func (l *lowering) castNumeric(arg *tree.Expr, to value.Type) *tree.Expr {
	number := l.plain(arg)
	width, _, sized := DecimalSize(number.Type)
	_, _, toSized := DecimalSize(to)
	switch {
	case !sized:
		return nil
	case to.IsInteger(), toSized, to.Is(value.Float8) && width <= exactDigits:
		return cast(to, "$0", number)
	case to.IsFloat(): // by way of text it is rounded just once
		return cast(to, "$0", asText(number))
	}
	return nil
}

func (l *lowering) castToText(e, arg *tree.Expr) *tree.Expr {
	from, to := arg.Type, e.Type
	var text *tree.Expr
	switch {
	case from.Is(value.Bpchar) && !to.Is(value.Bpchar):
		text = sql(to, "rtrim($0, ' ')", arg)
	case from.Is(value.Bool) && !to.Is(value.Name):
		text = cast(to, "$0", arg)
	case from.OID == pgtype.InetOID || from.OID == pgtype.CIDROID: // the cast is not their text form
		return nil
	default:
		text = sql(to, "$0", l.print(arg))
	}
	length := int(to.Typmod()) - modifierHeader
	switch {
	case to.Is(value.Name):
		return l.callGo(to, "the cast to name", strict(func(args []value.Value) (value.Value, error) {
			return value.ParseText(to, args[0].Text(), nil)
		}), text)
	case length > 0 && to.Is(value.Bpchar):
		return sql(to, fmt.Sprintf("rpad($0, %d, ' ')", length), text)
	case length > 0:
		return sql(to, fmt.Sprintf("left($0, %d)", length), text)
	}
	return text
}

// print gives a value's text form.
func (l *lowering) print(arg *tree.Expr) *tree.Expr {
	t := arg.Type
	switch {
	case arg.Kind == tree.Row:
		return l.printRow(arg.Args)
	case t.Is(value.Record):
		l.refuse("the text of a record")
	case Storage(t) == "VARCHAR", t.Is(value.Numeric):
		return sql(value.Text, "$0", asText(arg))
	case t.IsInteger(), t.OID == pgtype.OIDOID, t.OID == pgtype.XIDOID:
		return cast(value.Text, "$0", arg)
	case driver.IsIdentifier(t):
		return l.apply(&tree.Expr{Kind: tree.Cast, Type: value.Text, Args: []*tree.Expr{arg}, Strict: true, Volatility: tree.System}, arg)
	}
	return l.callGo(value.Text, "the text of a "+t.String(), strict(func(args []value.Value) (value.Value, error) {
		if driver.IsVector(t) {
			return args[0], nil
		}
		return value.OfText(string(value.AppendText(nil, t, args[0], &l.env.Settings))), nil
	}), arg)
}

// printRow quotes the fields that PostgreSQL does, and leaves a NULL one empty.
func (l *lowering) printRow(fields []*tree.Expr) *tree.Expr {
	const quoted = `CASE WHEN regexp_matches($0, '\A\z|[",()\\[:space:]]') THEN '"' || replace(replace($0, '\', '\\'), '"', '""') || '"' ELSE $0 END`
	texts := make([]*tree.Expr, len(fields))
	for i, field := range fields {
		texts[i] = l.share([]*tree.Expr{l.print(field)}, func(text []*tree.Expr) *tree.Expr { return sql(value.Text, quoted, text...) })
	}
	return sql(value.Text, "concat('(', "+cmp.Or(placeholders(0, len(texts), ", ',', "), "''")+", ')')", texts...)
}

// parse lowers a cast from text. A literal is read at once, so that a bad one fails whether or not there are rows.
func (l *lowering) parse(e, arg *tree.Expr) *tree.Expr {
	to, what := e.Type, describe(e, []*tree.Expr{arg})
	var read eval.Func = func(args []value.Value) (value.Value, error) {
		text := args[0].Text()
		switch {
		case driver.IsVector(to):
			return args[0], nil
		case to.OID == pgtype.QCharOID:
			return value.OfText(text[:min(len(text), 1)]), nil
		}
		return value.ParseText(to, text, &l.env.Settings)
	}
	call := l.callGo(resultType(e, nil), what, strict(read), arg)
	if arg.Kind != tree.Const {
		return call
	}
	v, err := l.goCalls[call].compute(nil)
	l.fail(err)
	return l.constant(v, to)
}

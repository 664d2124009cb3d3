package hive

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pingcap/tidb/pkg/parser/ast"
)

// function is a format of a call's arguments. takes has a letter for each: t for text, n for a number, and ? for any.
type function struct {
	takes, format string
	kind          Kind
}

func datePart(field string) []function {
	return []function{{"?", "CAST(floor(extract(" + field + " FROM CAST(%s AS timestamp))) AS integer)", Number}}
}

func ofText(name string) []function   { return []function{{"t", name + "(%s)", Text}} }
func ofNumber(name string) []function { return []function{{"n", name + "(%s)", Number}} }

// substring counts a negative start from the end, and takes 0 for 1.
var substring = []function{
	{"tn", "CASE WHEN %[2]s < 0 THEN right(%[1]s, -(%[2]s)) ELSE substr(%[1]s, %[2]s) END", Text},
	{"tnn", "left(CASE WHEN %[2]s < 0 THEN right(%[1]s, -(%[2]s)) ELSE substr(%[1]s, %[2]s) END, greatest(%[3]s, 0))", Text},
}

// fromStart is substring where the start is a positive constant.
var fromStart = []function{{"tn", "substr(%s, %s)", Text}, {"tnn", "substr(%s, %s, %s)", Text}}

var functions = map[string][]function{
	"upper": ofText("upper"), "ucase": ofText("upper"), "lower": ofText("lower"), "lcase": ofText("lower"),
	"trim": ofText("btrim"), "ltrim": ofText("ltrim"), "rtrim": ofText("rtrim"), "reverse": ofText("reverse"),
	"length": {{"t", "length(%s)", Number}}, "instr": {{"tt", "strpos(%s, %s)", Number}},
	"replace": {{"ttt", "replace(%s, %s, %s)", Text}}, "lpad": {{"tnt", "lpad(%s, %s, %s)", Text}}, "rpad": {{"tnt", "rpad(%s, %s, %s)", Text}},
	"substr": substring, "substring": substring,

	"abs": ofNumber("abs"), "floor": ofNumber("floor"), "ceil": ofNumber("ceil"), "ceiling": ofNumber("ceil"), "sign": ofNumber("sign"),
	"round": {{"n", "round(CAST(%s AS numeric))", Number}, {"nn", "round(CAST(%s AS numeric), %s)", Number}},

	"year": datePart("year"), "quarter": datePart("quarter"), "month": datePart("month"), "weekofyear": datePart("week"),
	"day": datePart("day"), "dayofmonth": datePart("day"), "hour": datePart("hour"), "minute": datePart("minute"), "second": datePart("second"),
	"to_date": {{"?", "CAST(%s AS date)", Other}}, "datediff": {{"??", "(CAST(%s AS date) - CAST(%s AS date))", Number}},
	ast.DateLiteral: {{"?", "DATE %s", Other}}, ast.TimestampLiteral: {{"?", "TIMESTAMP %s", Other}},

	"isnull": {{"?", "(%s IS NULL)", Other}}, "isnotnull": {{"?", "(%s IS NOT NULL)", Other}},
}

func (t *translator) call(n *ast.FuncCallExpr) Expr {
	name := n.FnName.L
	if name == "if" && len(n.Args) == 3 {
		return t.choice(&ast.CaseExpr{WhenClauses: []*ast.WhenClause{{Expr: n.Args[0], Result: n.Args[1]}}, ElseClause: n.Args[2]})
	}
	forms := functions[name]
	i := slices.IndexFunc(forms, func(f function) bool { return len(f.takes) == len(n.Args) })
	variadic := slices.Contains([]string{"concat", "coalesce", "nvl"}, name) && len(n.Args) > 0
	if i < 0 && !variadic || n.Schema.L != "" {
		return t.refuse(n)
	}
	args := make([]Expr, len(n.Args))
	for j, node := range n.Args {
		args[j] = t.expr(node)
	}
	if variadic {
		return combine(name, args)
	}
	if strings.HasPrefix(name, "substr") && args[1].literal && args[1].SQL != "0" {
		forms = fromStart
	}
	return forms[i].apply(args)
}

func (f function) apply(args []Expr) Expr {
	texts := make([]any, len(args))
	for i, arg := range args {
		switch f.takes[i] {
		case 't':
			texts[i] = asText(arg)
		case 'n':
			texts[i] = asNumber(arg)
		default:
			texts[i] = arg.Operand()
		}
	}
	return Expr{SQL: fmt.Sprintf(f.format, texts...), Kind: f.kind}
}

func combine(name string, args []Expr) Expr {
	texts := make([]string, len(args))
	for i, arg := range args {
		if texts[i] = arg.SQL; name == "concat" {
			texts[i] = asText(arg)
		}
	}
	if name == "concat" { // NULL if any part is, unlike PostgreSQL's concat
		return compound(Text, strings.Join(texts, " || "))
	}
	return Expr{SQL: "coalesce(" + strings.Join(texts, ", ") + ")", Kind: args[0].Kind}
}

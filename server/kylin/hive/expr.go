package hive

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	"github.com/pingcap/tidb/pkg/parser/opcode"

	"github.com/cubist-db/cubist/internal/sqlprint"
)

func (t *translator) expr(node ast.ExprNode) Expr {
	if t.err != nil {
		return Expr{}
	}
	e := t.dispatch(node)
	if len(e.SQL) > MaxBytes {
		return t.fail(errTooLong)
	}
	return e
}

func (t *translator) dispatch(node ast.ExprNode) Expr {
	switch n := node.(type) {
	case *ast.ParenthesesExpr:
		return t.expr(n.Expr)
	case *ast.ColumnNameExpr:
		e, err := t.columns(n.Name.OrigColName())
		if err != nil {
			return t.fail(err)
		}
		return e
	case ast.ParamMarkerExpr:
	case ast.ValueExpr:
		return t.literal(n)
	case *ast.BinaryOperationExpr:
		return t.binary(n)
	case *ast.UnaryOperationExpr:
		if prefix, known := prefixes[n.Op]; known {
			operand := t.expr(n.V)
			return compound(operand.Kind, prefix, operand.Operand())
		}
	case *ast.IsNullExpr:
		return compound(Other, t.expr(n.Expr).Operand(), " IS", not(n.Not), " NULL")
	case *ast.IsTruthExpr:
		return compound(Other, t.expr(n.Expr).Operand(), " IS", not(n.Not), " ", strconv.FormatBool(n.True != 0))
	case *ast.BetweenExpr:
		all := t.comparable(n.Expr, n.Left, n.Right)
		return compound(Other, all[0], not(n.Not), " BETWEEN ", all[1], " AND ", all[2])
	case *ast.PatternInExpr:
		if n.Sel == nil {
			all := t.comparable(append([]ast.ExprNode{n.Expr}, n.List...)...)
			return compound(Other, all[0], not(n.Not), " IN (", strings.Join(all[1:], ", "), ")")
		}
	case *ast.PatternLikeOrIlikeExpr:
		if n.IsLike && n.Escape == '\\' {
			return compound(Other, asText(t.expr(n.Expr)), not(n.Not), " LIKE ", asText(t.expr(n.Pattern)))
		}
	case *ast.PatternRegexpExpr:
		return compound(Other, asText(t.expr(n.Expr)), map[bool]string{false: " ~ ", true: " !~ "}[n.Not], asText(t.expr(n.Pattern)))
	case *ast.CaseExpr:
		return t.choice(n)
	case *ast.FuncCastExpr:
		return t.cast(n)
	case *ast.FuncCallExpr:
		return t.call(n)
	}
	return t.refuse(node)
}

func compound(kind Kind, parts ...string) Expr {
	return Expr{SQL: strings.Join(parts, ""), Kind: kind, Compound: true}
}

func not(negated bool) string {
	if negated {
		return " NOT"
	}
	return ""
}

func (t *translator) literal(n ast.ValueExpr) Expr {
	switch v := n.GetValue().(type) {
	case nil:
		return Expr{SQL: "NULL"}
	case string:
		if !utf8.ValidString(v) || strings.Contains(v, "\x00") {
			return t.fail(fmt.Errorf("PostgreSQL's text cannot hold %q", v))
		}
		return Expr{SQL: sqlprint.Literal(v), Kind: Text, literal: true}
	case int64:
		if mysql.HasIsBooleanFlag(n.GetType().GetFlag()) {
			return Expr{SQL: strconv.FormatBool(v != 0)}
		}
	default:
		if n.GetType().GetType() == mysql.TypeVarString { // hexadecimal or binary
			return t.refuse(n)
		}
	}
	return Expr{SQL: fmt.Sprint(n.GetValue()), Kind: Number, literal: true}
}

func asText(e Expr) string {
	if e.Kind != Text {
		return "CAST(" + e.SQL + " AS text)"
	}
	return e.Operand()
}

func asNumber(e Expr) string {
	if e.Kind == Text {
		return "CAST(" + e.SQL + " AS numeric)"
	}
	return e.Operand()
}

// comparable gives operands. As in Hive, text that meets a number is read as one.
func (t *translator) comparable(nodes ...ast.ExprNode) []string {
	exprs, operands, numeric := make([]Expr, len(nodes)), make([]string, len(nodes)), false
	for i, node := range nodes {
		exprs[i] = t.expr(node)
		numeric = numeric || exprs[i].Kind == Number
	}
	for i, e := range exprs {
		if operands[i] = e.Operand(); numeric && (!e.literal || strings.Contains(e.SQL, ".")) { // or PostgreSQL could take '2.5' for an integer
			operands[i] = asNumber(e)
		}
	}
	return operands
}

var (
	prefixes    = map[opcode.Op]string{opcode.Not: "NOT ", opcode.Not2: "NOT ", opcode.Minus: "-", opcode.Plus: "+"}
	connectives = map[opcode.Op]string{opcode.LogicAnd: " AND ", opcode.LogicOr: " OR "}
	comparisons = map[opcode.Op]string{
		opcode.EQ: " = ", opcode.NE: " <> ", opcode.LT: " < ", opcode.LE: " <= ", opcode.GT: " > ", opcode.GE: " >= ",
		opcode.NullEQ: " IS NOT DISTINCT FROM ",
	}
	// Hive's / never truncates, and a division by zero is NULL.
	arithmetic = map[opcode.Op]string{
		opcode.Plus: "%s + %s", opcode.Minus: "%s - %s", opcode.Mul: "%s * %s", opcode.And: "%s & %s", opcode.Or: "%s | %s",
		opcode.Div: "CAST(%s AS numeric) / nullif(%s, 0)", opcode.IntDiv: "div(%s, nullif(%s, 0))", opcode.Mod: "%s %% nullif(%s, 0)",
	}
)

func (t *translator) binary(n *ast.BinaryOperationExpr) Expr {
	switch {
	case connectives[n.Op] != "":
		return compound(Other, t.term(n.L, n.Op), connectives[n.Op], t.term(n.R, n.Op))
	case comparisons[n.Op] != "":
		return compound(Other, strings.Join(t.comparable(n.L, n.R), comparisons[n.Op]))
	case arithmetic[n.Op] != "":
		return compound(Number, fmt.Sprintf(arithmetic[n.Op], asNumber(t.expr(n.L)), asNumber(t.expr(n.R))))
	}
	return t.refuse(n)
}

// term brackets an operand of AND or OR only if it may hold the other.
func (t *translator) term(node ast.ExprNode, within opcode.Op) string {
	e := t.expr(node)
	switch n := node.(type) {
	case *ast.ParenthesesExpr, *ast.ColumnNameExpr:
		return e.Operand()
	case *ast.BinaryOperationExpr:
		if connectives[n.Op] != "" && n.Op != within {
			return e.Operand()
		}
	}
	return e.SQL
}

func (t *translator) choice(n *ast.CaseExpr) Expr {
	e := Expr{SQL: "CASE"}
	result := func(node ast.ExprNode) string {
		r := t.expr(node)
		e.Kind = max(e.Kind, r.Kind)
		return r.SQL
	}
	for _, when := range n.WhenClauses {
		test := when.Expr
		if n.Value != nil {
			test = &ast.BinaryOperationExpr{Op: opcode.EQ, L: n.Value, R: test}
		}
		e.SQL += " WHEN " + t.expr(test).SQL + " THEN " + result(when.Result)
	}
	if n.ElseClause != nil {
		e.SQL += " ELSE " + result(n.ElseClause)
	}
	e.SQL += " END"
	return e
}

func (t *translator) cast(n *ast.FuncCastExpr) Expr {
	arg := t.expr(n.Expr).SQL
	to := func(name string, kind Kind) Expr { return Expr{SQL: "CAST(" + arg + " AS " + name + ")", Kind: kind} }
	switch n.Tp.GetType() {
	case mysql.TypeVarString:
		if n.Tp.GetFlen() > 0 {
			return to(fmt.Sprintf("varchar(%d)", n.Tp.GetFlen()), Text)
		}
		return to("text", Text)
	case mysql.TypeLonglong: // Hive truncates, where PostgreSQL rounds
		arg = "trunc(CAST(" + arg + " AS numeric))"
		return to("bigint", Number)
	case mysql.TypeNewDecimal:
		if n.Tp.GetFlen() <= 0 {
			return to("numeric(10,0)", Number)
		}
		return to(fmt.Sprintf("numeric(%d,%d)", n.Tp.GetFlen(), max(0, n.Tp.GetDecimal())), Number)
	case mysql.TypeDouble:
		return to("double precision", Number)
	case mysql.TypeFloat:
		return to("real", Number)
	case mysql.TypeDate:
		return to("date", Other)
	case mysql.TypeDatetime:
		return to("timestamp", Other)
	}
	return t.refuse(n)
}

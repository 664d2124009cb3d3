package clickhouse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

var comparisons = []string{"=", "<>", "<", "<=", ">", ">="}

func infix(left, operator, right string) string {
	return "(" + left + " " + operator + " " + right + ")"
}

func (s *scope) operator(e *tree.Expr) string {
	if len(e.Args) == 1 {
		return s.negation(e)
	}
	left, right := e.Args[0], e.Args[1]
	switch {
	case slices.Contains(comparisons, e.Name):
		return s.comparison(left, e.Name, right)
	case e.Name == "||" && isText(left.Type) && isText(right.Type):
		return call("concat", s.exprs(e.Args)...)
	case (e.Name == "~~" || e.Name == "!~~") && isKnown(right) && !strings.Contains(right.Value.Text(), `\`):
		return call(map[string]string{"~~": "like", "!~~": "notLike"}[e.Name], s.exprs(e.Args)...)
	case e.Type.IsInteger() && left.Type.IsInteger() && right.Type.IsInteger():
		return s.integerArithmetic(e)
	case e.Type.Is(value.Numeric) && left.Type.IsExact() && right.Type.IsExact(): // whose size is known, so it is +, - or *
		size, _ := chclient.SizeOf(e)
		operand := func(arg *tree.Expr) string {
			own, _ := chclient.SizeOf(arg)
			return chclient.Size{Whole: size.Digits() - own.Scale, Scale: own.Scale}.Decimal(s.expr(arg))
		}
		return infix(operand(left), e.Name, operand(right))
	}
	return s.refuse()
}

func (s *scope) negation(e *tree.Expr) string {
	switch {
	case e.Name != "-":
		return s.refuse()
	case e.Type.IsInteger():
		return s.checked(e.Type, "negate(toInt128("+s.expr(e.Args[0])+"))")
	}
	return call("negate", s.expr(e.Args[0]))
}

// maxArithmetic bounds the SQL of an operand, which each check repeats.
const maxArithmetic = 8 << 10

func (s *scope) integerArithmetic(e *tree.Expr) string {
	args, wide := s.exprs(e.Args), "toInt64"
	if e.Type.Is(value.Int8) {
		wide = "toInt128"
	}
	left, right := call(wide, args[0]), call(wide, args[1])
	switch divisor := e.Args[1]; {
	case len(left)+len(right) > maxArithmetic:
	case e.Name == "+" || e.Name == "-" || e.Name == "*":
		return s.checked(e.Type, infix(left, e.Name, right))
	case (e.Name == "/" || e.Name == "%") && isKnown(divisor) && divisor.Value.Int() > 0:
		return call(map[string]string{"/": "intDiv", "%": "modulo"}[e.Name], call("toInt64", args[0]), args[1])
	case e.Name == "/":
		zero := chclient.Raise(right+" = 0 AND isNotNull("+left+")", pgerrcode.DivisionByZero, "division by zero")
		return s.checked(e.Type, infix(call("intDivOrZero", left, right), "+", zero))
	}
	return s.refuse()
}

func (s *scope) comparison(left *tree.Expr, operator string, right *tree.Expr) string {
	switch t := left.Type; {
	case t.IsInstant():
		return s.compareInstants(left, operator, right)
	case t.IsFloat(): // NaN equals itself, and is above all else
		a, b := s.expr(left), s.expr(right)
		return fmt.Sprintf("if(isNaN(%s) OR isNaN(%s), isNaN(%[1]s) %[3]s isNaN(%[2]s), %[1]s %[3]s %[2]s)", a, b, operator)
	case t.Is(value.Numeric):
		a, _ := chclient.SizeOf(left)
		b, _ := chclient.SizeOf(right)
		if both := a.Holding(b); both.Digits() <= chclient.MaxDigits {
			return infix(both.Decimal(s.expr(left)), operator, both.Decimal(s.expr(right)))
		}
		return s.refuse()
	}
	return infix(s.expr(left), operator, s.expr(right))
}

// membership translates IN and NOT IN of constants.
func (s *scope) membership(e *tree.Expr) string {
	arg, list := e.Args[0], e.Args[1]
	element, _ := list.Type.Element()
	var items []*tree.Expr
	for _, v := range list.Value.Elements() {
		items = append(items, tree.NewConst(v, element))
	}
	isIn := e.Kind == tree.Any && e.Name == "=" || e.Kind == tree.All && e.Name == "<>"
	alike := arg.Type.IsInteger() && element.IsInteger() || isText(arg.Type) && isText(element) || arg.Type.IsInstant() && arg.Type.Is(element)
	if !isIn || !alike || len(items) == 0 || slices.ContainsFunc(items, func(item *tree.Expr) bool { return !isKnown(item) }) {
		return s.refuse()
	}
	// ClickHouse may give false for a NULL. This form gives NULL, and still uses an index.
	operand := s.expr(arg)
	in := fmt.Sprintf("(%s IN (%s) OR %[1]s = %[3]s)", operand, strings.Join(s.exprs(items), ", "), s.expr(items[0]))
	if e.Kind == tree.All {
		return call("not", in)
	}
	return in
}

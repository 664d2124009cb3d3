package duck

import (
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// signature spells a call with pg_type's names. All character types but bpchar are text.
func signature(name string, args []*tree.Expr) string {
	types := make([]string, len(args))
	for i, arg := range args {
		switch info := arg.Type.Info(); {
		case arg.Type.IsText() && !arg.Type.Is(value.Bpchar), arg.Type.Is(value.Unknown):
			types[i] = "text"
		case info != nil:
			types[i] = info.Name
		}
	}
	return name + "(" + strings.Join(types, ",") + ")"
}

// natives are the functions and operators that mean in DuckDB just what they do in PostgreSQL.
var natives = map[string]string{
	"||(text,text)":             "$0 || $1",
	"^@(text,text)":             "starts_with($0, $1)",
	"starts_with(text,text)":    "starts_with($0, $1)",
	"length(text)":              "length($0)",
	"char_length(text)":         "length($0)",
	"character_length(text)":    "length($0)",
	"octet_length(text)":        "strlen($0)",
	"bit_length(text)":          "strlen($0) * 8",
	"strpos(text,text)":         "strpos($0, $1)",
	"position(text,text)":       "strpos($0, $1)",
	"left(text,int4)":           "left($0, $1)",
	"right(text,int4)":          "right($0, $1)",
	"replace(text,text,text)":   "replace($0, $1, $2)",
	"translate(text,text,text)": "translate($0, $1, $2)",
	"btrim(text)":               "trim($0, ' ')",
	"ltrim(text)":               "ltrim($0, ' ')",
	"rtrim(text)":               "rtrim($0, ' ')",
	"btrim(text,text)":          "trim($0, $1)",
	"ltrim(text,text)":          "ltrim($0, $1)",
	"rtrim(text,text)":          "rtrim($0, $1)",
	"ascii(text)":               "ascii($0)",
	"md5(text)":                 "md5($0)",
	"to_hex(int4)":              "lower(hex($0 & 4294967295))",
	"to_hex(int8)":              "lower(hex($0))",

	"abs(int2)": "abs($0)", "abs(int4)": "abs($0)", "abs(int8)": "abs($0)", "abs(float4)": "abs($0)", "abs(float8)": "abs($0)",
	"gcd(int4,int4)": "gcd($0, $1)", "gcd(int8,int8)": "gcd($0, $1)",
	"lcm(int4,int4)": "lcm($0, $1)", "lcm(int8,int8)": "CAST(lcm(CAST($0 AS HUGEINT), $1) AS DECIMAL(38,0))",
	"floor(float8)": "floor($0)", "ceil(float8)": "ceil($0)", "ceiling(float8)": "ceil($0)", "trunc(float8)": "trunc($0)",
	"sqrt(float8)": "sqrt($0)", "|/(float8)": "sqrt($0)", "cbrt(float8)": "cbrt($0)", "||/(float8)": "cbrt($0)",
	"ln(float8)": "ln($0)", "log(float8)": "log10($0)", "log10(float8)": "log10($0)", "pi()": "pi()",
	"sin(float8)": "sin($0)", "cos(float8)": "cos($0)", "tan(float8)": "tan($0)",
	"asin(float8)": "asin($0)", "acos(float8)": "acos($0)", "atan(float8)": "atan($0)", "atan2(float8,float8)": "atan2($0, $1)",
	"sinh(float8)": "sinh($0)", "cosh(float8)": "cosh($0)", "tanh(float8)": "tanh($0)",
	"asinh(float8)": "asinh($0)", "radians(float8)": "$0 * 0.0174532925199432957692e0",

	"isfinite(date)": "isfinite($0)", "isfinite(timestamp)": "isfinite($0)", "isfinite(timestamptz)": "isfinite($0)",

	"random()": "random()", "gen_random_uuid()": "uuid()",
}

func native(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	template, ok := natives[signature(e.Name, args)]
	if !ok {
		return nil
	}
	result := cast(e.Type, template, args...)
	result.Volatility = e.Volatility
	return result
}

// operator gives nil for what package eval must do.
func (l *lowering) operator(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	all := func(is func(value.Type) bool) bool {
		return !slices.ContainsFunc(args, func(arg *tree.Expr) bool { return !is(arg.Type) })
	}
	l.checkCollation(e.Collation)
	switch {
	case slices.Contains(comparisons, e.Name):
		return l.compare(e.Name, args)
	case all(value.Type.IsInteger):
		return integerArithmetic(e, args)
	case all(value.Type.IsFloat) && slices.Contains([]string{"+", "-", "*", "/"}, e.Name):
		return l.floatArithmetic(e, args)
	case all(value.Type.IsFloat) && e.Name == "^":
		return l.floatFunction(e, args)
	case all(value.Numeric.Is):
		return l.decimalArithmetic(e.Name, args)
	case all(value.Type.IsText) && strings.HasPrefix(strings.TrimPrefix(e.Name, "!"), "~~"):
		return l.like(e, args)
	case isArray(e.Type) || all(isArray):
		return l.arrayOperator(e, args)
	case e.Name == "||" && e.Type.Is(value.Text) && !all(value.Type.IsText):
		return sql(e.Type, "($0 || $1)", l.convert(args[0], value.Text), l.convert(args[1], value.Text))
	case e.Type.IsInstant() || args[0].Type.IsInstant():
		return l.timeArithmetic(e, args)
	}
	return native(e, args)
}

func integerArithmetic(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	t := value.Type{OID: e.Type.OID}
	if len(args) == 1 {
		if template, ok := map[string]string{"+": "$0", "-": "(0 - $0)", "~": "(~ $0)", "@": "abs($0)"}[e.Name]; ok {
			return sql(t, template, args[0])
		}
		return nil
	}
	operands := slices.Clone(args)
	for i, arg := range args {
		if !arg.Type.Is(t) {
			operands[i] = cast(t, "$0", arg)
		}
	}
	switch e.Name {
	case "+", "-", "*", "&", "|":
		return sql(t, "($0 "+e.Name+" $1)", operands...)
	case "/":
		return sql(t, "($0 // $1)", operands...)
	case ">>":
		if isKnown(args[1]) && args[1].Value.Int() >= 0 && args[1].Value.Int() < 8*int64(t.Size()) {
			return sql(t, "($0 >> $1)", operands...)
		}
	case "#":
		return sql(t, "xor($0, $1)", operands...)
	case "%", "mod":
		if isKnown(args[1]) && args[1].Value.Int() != -1 {
			return sql(t, "($0 % $1)", operands...)
		}
		return cast(t, "CAST($0 AS HUGEINT) % $1", operands...) // DuckDB overflows on the least integer % -1
	}
	return nil
}

// like leaves a pattern that ends in a backslash to Go: PostgreSQL fails only if the match gets that far.
func (l *lowering) like(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	pattern, template := args[1], "$0 LIKE $1"
	if strings.HasSuffix(e.Name, "*") {
		if e.Collation != "" {
			return nil
		}
		template = "lower($0) LIKE lower($1)"
	}
	if !isKnown(pattern) || strings.Contains(pattern.Value.Text(), `\`) {
		template += ` ESCAPE '\'`
	}
	if strings.HasPrefix(e.Name, "!") {
		template = "NOT (" + template + ")"
	}
	if isKnown(pattern) && !strings.HasSuffix(pattern.Value.Text(), `\`) {
		return sql(value.Bool, "("+template+")", args...)
	}
	return l.guarded(e, args, template, `NOT suffix($1, '\')`)
}

// call gives nil for what package eval must do.
func (l *lowering) call(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	l.checkCollation(e.Collation)
	if result := native(e, args); result != nil || len(args) == 0 || e.Variadic {
		return result
	}
	switch name := signature(e.Name, args); {
	case e.Name == "extract" || e.Name == "date_part" || e.Name == "date_trunc":
		return l.byUnit(e, args)
	case e.Name == "concat" || e.Name == "concat_ws":
		texts := make([]*tree.Expr, len(args))
		for i, arg := range args {
			texts[i] = l.print(arg)
		}
		return sql(e.Type, e.Name+"("+placeholders(0, len(args), ", ")+")", texts...)
	case e.Name == "mod" && args[0].Type.IsInteger():
		return integerArithmetic(e, args)
	case e.Name == "pg_typeof" && l.engine.Function == nil: // with no catalog to print it, a type is its name
		return l.text(value.Type{OID: e.Args[0].Type.OID}.String())
	case e.Name == "overlaps":
		return l.overlaps(args)
	case e.Name == "num_nulls" || e.Name == "num_nonnulls":
		tests := make([]*tree.Expr, len(args))
		for i, arg := range args {
			tests[i] = cast(e.Type, "$0", l.apply(tree.NewIs(arg, map[bool]string{true: "null", false: "not null"}[e.Name == "num_nulls"]), arg))
		}
		return sql(e.Type, "("+placeholders(0, len(args), " + ")+")", tests...)
	case args[0].Type.Is(value.Float8):
		return l.floatFunction(e, args)
	case args[0].Type.Is(value.Numeric) && e.Type.Is(value.Numeric):
		return l.decimalFunction(e.Name, args)
	case name == "lower(text)" && e.Collation == "":
		return sql(e.Type, "lower($0)", args...)
	case name == "upper(text)" && e.Collation == "":
		return l.guarded(e, args, "upper($0)", "NOT contains($0, 'ß')")
	case name == "substr(text,int4,int4)", name == "substring(text,int4,int4)":
		return l.guarded(e, args, "substr($0, $1, $2)", "$1 > 0 AND $2 >= 0")
	case name == "substr(text,int4)", name == "substring(text,int4)":
		return l.guarded(e, args, "substr($0, $1)", "$1 > 0")
	}
	return l.arrayFunction(e, args)
}

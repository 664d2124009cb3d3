package dialect

import (
	"fmt"
	"strings"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// The functions that only the rewriter calls.
const (
	integerSum = "sum in its argument's type"
	intervalOf = "interval of"
)

// synonyms are functions that differ from PostgreSQL's in name alone.
var synonyms = map[string]string{
	"percentile": "percentile_approx", "lcase": "lower", "ucase": "upper", "truncate": "trunc", "rand": "random",
}

// formulas are the functions that mean the same whatever their arguments' types, by name and number of arguments.
var formulas = map[string]string{
	"concat/2":    "CAST($1 AS text) || CAST($2 AS text)", // NULL if either is
	"ifnull/2":    "coalesce($1, $2)",
	"locate/2":    "strpos($2, $1)",
	"locate/3":    "CASE strpos(substr($2, $3), $1) WHEN 0 THEN 0 ELSE strpos(substr($2, $3), $1) + $3 - 1 END",
	"log/1":       "ln($1)",
	"curdate/0":   "current_date",
	"curtime/0":   "localtime",
	"dayname/1":   "to_char($1, 'FMDay')",
	"monthname/1": "to_char($1, 'FMMonth')",
}

// families are the functions whose meaning depends on their arguments.
var families = map[string]func(args []*tree.Expr) string{
	"timestampadd/3": timestampAdd, "timestampdiff/3": timestampDiff, intervalOf + "/2": intervalOfUnits,
	"extract/2": extract, "floor/2": floorTo, "ceil/2": ceilTo, "ceiling/2": ceilTo,
	"floor/1": wholeAlready, "ceil/1": wholeAlready, "ceiling/1": wholeAlready, "round/2": roundFloat,
	"+/2": shiftDate("+"), "-/2": shiftDate("-"),
	"=/2": compare("="), "<>/2": compare("<>"), "</2": compare("<"), "<=/2": compare("<="), ">/2": compare(">"), ">=/2": compare(">="),
	integerSum + "/1": sumOfIntegers,
}

// Expand gives the meaning of Kylin's functions and operators.
func (Kylin) Expand(name string, args []*tree.Expr) (string, error) {
	signature := fmt.Sprint(name, "/", len(args))
	switch {
	case name == "case":
		return reachableArms(args), nil
	case signature == "intersect_count/3":
		return intersectCount(args)
	case name == "intersect_value":
		return "", sqlerr.Unsupported("intersect_value is not supported: it gives Kylin's own bitmap ids")
	case families[signature] != nil:
		return families[signature](args), nil
	case dateParts[name] != "" && len(args) == 1:
		return datePart(dateParts[name], args, 0), nil
	}
	return formulas[signature], nil
}

func ref(i int) string { return fmt.Sprint("$", i+1) }

// compare converts text that is compared with a number or a time.
func compare(operator string) func([]*tree.Expr) string {
	return func(args []*tree.Expr) string {
		sides, converted := []string{"$1", "$2"}, false
		for i, arg := range args {
			switch other := args[1-i].Type; {
			case !arg.Type.IsText() && (!other.IsInteger() || !isUnfit(arg, other)):
			case other.IsExact() || other.IsFloat():
				sides[i], converted = "CAST("+sides[i]+" AS numeric)", true
			case other.IsInstant():
				sides[i], converted = "CAST("+sides[i]+" AS timestamp)", true
			}
		}
		if !converted {
			return ""
		}
		return strings.Join(sides, " "+operator+" ")
	}
}

// isUnfit reports whether e is a quoted literal that is no value of t. PostgreSQL would read it as one.
func isUnfit(e *tree.Expr, t value.Type) bool {
	if e.Kind != tree.Const || !e.Type.Is(value.Unknown) || e.Value.IsNull() {
		return false
	}
	_, err := value.ParseText(t, e.Value.Text(), new(value.DefaultSettings("UTC")))
	return err != nil
}

// sumOfIntegers keeps a sum of bigints from becoming a numeric, which clients would read as a fraction.
func sumOfIntegers(args []*tree.Expr) string {
	if sum := args[0]; len(sum.Args) == 1 && sum.Args[0].Type.Is(value.Int8) {
		return "CAST($1 AS bigint)"
	}
	return "$1"
}

func wholeAlready(args []*tree.Expr) string {
	if args[0].Type.IsInteger() {
		return "$1"
	}
	return ""
}

func roundFloat(args []*tree.Expr) string {
	if args[0].Type.IsFloat() {
		return "CAST(round(CAST($1 AS numeric), $2) AS float8)"
	}
	return ""
}

// reachableArms leaves out of a CASE what constant conditions rule out, so that those results' types do not count.
func reachableArms(args []*tree.Expr) string {
	sql, last := "CASE", len(args)-1
	for i := 0; i < last; i += 2 {
		switch condition := folded(args[i]); {
		case condition.Kind != tree.Const:
			sql += " WHEN " + ref(i) + " THEN " + ref(i+1)
		case condition.Value.IsTrue():
			last = i + 1
			i = last
		}
	}
	if sql == "CASE" {
		return ref(last)
	}
	return sql + " ELSE " + ref(last) + " END"
}

// byBytes compares text as Kylin does.
var byBytes = &tree.Schema{Collations: map[string]tree.Collation{"": {Bytewise: true, Deterministic: true}}}

// folded computes the parts of e that no setting or row decides.
func folded(e *tree.Expr) *tree.Expr {
	env := &eval.Env{Settings: value.DefaultSettings("UTC"), Schema: byBytes}
	return tree.BottomUp(tree.Mapper{Expr: func(part *tree.Expr) *tree.Expr {
		if part.Volatility > tree.Immutable && !part.Type.Is(value.Interval) {
			return part
		}
		return eval.Fold(part, env)
	}}).Expr(e)
}

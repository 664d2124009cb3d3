package tree

import (
	"regexp"
	"strings"

	"github.com/cubist-db/cubist/internal/value"
)

// Format writes e as a person would, without the casts that the binder added, for messages and suggestions.
func Format(e *Expr, name func(column *Expr) string) string { return formatter(name).expr(e) }

var plainName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)

// FormatName quotes an identifier unless it is in lower case.
func FormatName(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

type formatter func(column *Expr) string

var operatorWords = map[string]string{"~~": "LIKE", "!~~": "NOT LIKE", "~~*": "ILIKE", "!~~*": "NOT ILIKE"}

func (f formatter) expr(e *Expr) string {
	switch e.Kind {
	case Const:
		return formatConst(e)
	case Column:
		return f(e)
	case Cast:
		if e.Implicit {
			return f.expr(e.Args[0])
		}
		return f.operand(e.Args[0]) + "::" + e.Type.String()
	case Collate:
		return f.operand(e.Args[0]) + " COLLATE " + e.Type.Collation
	case Operator:
		if len(e.Args) == 1 {
			return e.Name + f.operand(e.Args[0])
		}
		if word, ok := operatorWords[e.Name]; ok {
			return join(e.Args, " "+word+" ", f.operand)
		}
		return join(e.Args, " "+e.Name+" ", f.operand)
	case And:
		return join(e.Args, " AND ", f.operand)
	case Or:
		return join(e.Args, " OR ", f.operand)
	case Not:
		return "NOT " + f.operand(e.Args[0])
	case Is:
		return f.operand(e.Args[0]) + " IS " + strings.ToUpper(e.Name)
	case DistinctFrom:
		return join(e.Args, " IS DISTINCT FROM ", f.operand)
	case Any:
		return f.operand(e.Args[0]) + " " + e.Name + " ANY (" + f.expr(e.Args[1]) + ")"
	case All:
		return f.operand(e.Args[0]) + " " + e.Name + " ALL (" + f.expr(e.Args[1]) + ")"
	case Case:
		return f.branches(e.Args)
	case Array:
		return "ARRAY[" + join(e.Args, ", ", f.expr) + "]"
	case Row:
		return "(" + join(e.Args, ", ", f.expr) + ")"
	case Call, Choice, Aggregate, Windowed:
		return f.call(e)
	}
	return "(...)"
}

func (f formatter) operand(e *Expr) string {
	for e.Kind == Cast && e.Implicit {
		e = e.Args[0]
	}
	switch e.Kind {
	case Operator, And, Or, Not, Is, DistinctFrom, Any, All, Collate:
		return "(" + f.expr(e) + ")"
	}
	return f.expr(e)
}

func (f formatter) branches(args []*Expr) string {
	text := "CASE"
	for ; len(args) > 1; args = args[2:] {
		text += " WHEN " + f.expr(args[0]) + " THEN " + f.expr(args[1])
	}
	if otherwise := f.expr(args[0]); otherwise != "NULL" {
		text += " ELSE " + otherwise
	}
	return text + " END"
}

func (f formatter) call(e *Expr) string {
	args := join(e.Args, ", ", f.expr)
	switch {
	case e.Name == "extract":
		args = join(e.Args, " FROM ", f.expr)
	case e.Distinct:
		args = "DISTINCT " + args
	case e.Name == "count" && args == "":
		args = "*"
	}
	text := e.Name + "(" + args + ")"
	if e.WithinGroup {
		text += " WITHIN GROUP (ORDER BY " + f.expr(e.Order[0].Expr) + ")"
	}
	if e.Filter != nil {
		text += " FILTER (WHERE " + f.expr(e.Filter) + ")"
	}
	return text
}

func join(args []*Expr, separator string, format func(*Expr) string) string {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = format(arg)
	}
	return strings.Join(texts, separator)
}

func formatConst(e *Expr) string {
	switch {
	case e.Value.IsNull():
		return "NULL"
	case e.Type.Is(value.Bool) && e.Value.IsTrue():
		return "true"
	case e.Type.Is(value.Bool):
		return "false"
	}
	settings := value.DefaultSettings("UTC")
	text := string(value.AppendText(nil, e.Type, e.Value, &settings))
	if (e.Type.IsExact() || e.Type.IsFloat()) && !strings.ContainsAny(text, "NI") {
		return text
	}
	text = "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if e.Type.IsInstant() || e.Type.Is(value.Interval) {
		return text + "::" + e.Type.String()
	}
	return text
}

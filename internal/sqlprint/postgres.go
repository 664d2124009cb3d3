package sqlprint

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Portable are the settings in which a value's text is read back the same under any others.
var Portable = value.DefaultSettings("UTC")

// Postgres gives q as PostgreSQL's SQL, and says what to bind to $1, $2, ...
func Postgres(q *tree.Query) (string, []Parameter, error) {
	var dialect postgres
	sql, err := Print(q, &dialect)
	return sql, dialect.parameters, err
}

type postgres struct{ parameters []Parameter }

// Literal quotes text for PostgreSQL, whatever standard_conforming_strings is.
func Literal(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}

func operator(name string) string { return "OPERATOR(pg_catalog." + name + ")" }
func function(name string) string { return "pg_catalog." + Identifier(name) }

func (d *postgres) Expr(p *Printer, e *tree.Expr) {
	e = withCollation(e)
	switch e.Kind {
	case tree.Const:
		constant(p, e)
	case tree.Call:
		call(p, e)
	case tree.Operator:
		switch {
		case len(e.Args) == 1:
			p.Print("(", operator(e.Name), " ", e.Args[0], ")")
		case e.Args[0].Kind == tree.Row: // a bare one would be compared field by field, with another meaning for NULL
			p.Print("(CAST(", e.Args[0], " AS pg_catalog.record) ", operator(e.Name), " ", e.Args[1], ")")
		default:
			p.connect(e.Args, " "+operator(e.Name)+" ")
		}
	case tree.Cast:
		p.Print("CAST(", e.Args[0], " AS ", e.Type.SQL(), ")")
	case tree.Collate:
		p.Print("(", e.Args[0], " COLLATE ", cmp.Or(e.Type.Collation, `pg_catalog."default"`), ")")
	case tree.Any, tree.All:
		array := e.Args[1]
		if array.Kind == tree.Scalar { // ANY ((SELECT ...)) would compare with its rows
			array = &tree.Expr{Kind: tree.Cast, Type: array.Type, Args: e.Args[1:]}
		}
		p.Print("(", e.Args[0], " ", operator(e.Name), quantifier(e), "(", array, "))")
	case tree.AnyOf, tree.AllOf:
		p.quantifiedQuery(e, operator(e.Name))
	case tree.Array:
		if len(e.Args) == 0 {
			p.Print("CAST(ARRAY[] AS ", e.Type.SQL(), ")")
		} else {
			p.Print("ARRAY[", e.Args, "]")
		}
	case tree.Subscript:
		subscript(p, e)
	case tree.Row:
		row(p, e)
	case tree.Field:
		if record := e.Args[0]; record.Kind == tree.Row {
			p.Print(record.Args[e.Index])
		} else {
			p.Print("((", record, ").", Identifier(e.Name), ")")
		}
	case tree.Aggregate, tree.Windowed:
		if e.Name == "intersect_count" {
			intersectCount(p, e)
		} else {
			p.Aggregate(e, function(e.Name))
		}
	default:
		p.StandardExpr(e)
	}
}

// withCollation makes sure that PostgreSQL derives e's collation from its arguments. After a rewrite they may all lack it,
// or one may be a constant whose own collation can only be written as an explicit one.
func withCollation(e *tree.Expr) *tree.Expr {
	if e.Collation == "" || e.Kind == tree.Aggregate || e.Kind == tree.Collate || e.Kind == tree.Cast {
		return e
	}
	carried := slices.ContainsFunc(e.Args, func(arg *tree.Expr) bool { return arg != nil && arg.Type.Collation == e.Collation })
	out := *e
	out.Args = slices.Clone(e.Args)
	for i, arg := range e.Args {
		if arg == nil || !arg.Type.IsText() || arg.Type.Collation == e.Collation || carried && arg.Type.Collation == "" {
			continue
		}
		collated := arg.Type
		collated.Collation = e.Collation
		out.Args[i] = &tree.Expr{Kind: tree.Collate, Type: collated, Args: []*tree.Expr{arg}}
	}
	return &out
}

func constant(p *Printer, e *tree.Expr) {
	literal := "NULL"
	switch {
	case e.Value.IsNull():
	case e.Type.Is(value.Unknown):
		literal = Literal(e.Value.Text())
	default:
		literal = Literal(string(value.AppendText(nil, e.Type, e.Value, &Portable)))
	}
	switch {
	case strings.Contains(literal, "\x00"):
		p.Fail(sqlerr.New(pgerrcode.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x00`))
	case e.Type.Is(value.Unknown):
		p.Print(literal)
	case e.Type.Collation != "" && (!e.Type.Is(value.Name) || e.Type.Collation != value.CCollation): // a name has that anyway
		p.Print("(", literal, "::", e.Type.SQL(), " COLLATE ", e.Type.Collation, ")")
	default:
		p.Print(literal, "::", e.Type.SQL())
	}
}

func call(p *Printer, e *tree.Expr) {
	if e.Name == "current_date" { // it exists only as syntax
		p.Print("CURRENT_DATE")
		return
	}
	p.Print(function(e.Name), "(")
	p.arguments(e)
	p.Print(")")
}

// row keeps the field names of a whole row, which to_json shows and ROW() would lose.
func row(p *Printer, e *tree.Expr) {
	if len(e.Names) == 0 {
		p.StandardExpr(e)
		return
	}
	p.Print("(SELECT COALESCE(whole.*) FROM (SELECT ")
	p.List(len(e.Args), ", ", func(i int) { p.Print(e.Args[i], " AS ", Identifier(e.Names[i])) })
	p.Print(") AS whole)")
}

func subscript(p *Printer, e *tree.Expr) {
	p.Print("((", e.Args[0], ")")
	for rest := e.Args[1:]; len(rest) > 0; rest = rest[1:] {
		p.Print("[")
		p.clause("", rest[0])
		if e.Name == "slice" {
			rest = rest[1:]
			p.Print(" : ")
			p.clause("", rest[0])
		}
		p.Print("]")
	}
	p.Print(")")
}

// intersectCount counts the values of a column that occur under every key. The two aggregates belong to the enclosing
// query, whose columns they name, and see its rows in the same order.
func intersectCount(p *Printer, e *tree.Expr) {
	if e.Kind == tree.Windowed {
		p.Fail(sqlerr.Unsupported("intersect_count cannot be used as a window function"))
		return
	}
	member, key, keys := e.Args[0], e.Args[1], e.Args[2]
	isKey := &tree.Expr{Kind: tree.Any, Type: value.Bool, Name: "=", Args: []*tree.Expr{key, keys}}
	filter := tree.NewAnd(isKey, e.Filter)
	p.Print("(SELECT pg_catalog.count(*) FROM (SELECT FROM ROWS FROM (",
		"pg_catalog.unnest(pg_catalog.array_agg(", member, ") FILTER (WHERE ", filter, ")), ",
		"pg_catalog.unnest(pg_catalog.array_agg(", key, ") FILTER (WHERE ", filter, "))) AS pairs(member, key) ",
		"WHERE pairs.member IS NOT NULL GROUP BY pairs.member HAVING pg_catalog.count(DISTINCT pairs.key) ", operator("="),
		" (SELECT pg_catalog.count(*) FROM (SELECT DISTINCT pg_catalog.unnest(", keys, ")) AS keys)) AS members)")
}

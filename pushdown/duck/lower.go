package duck

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// lowering turns one statement's bound tree into a tree that dialect can print. A lowered node has the type of the node
// that it stands for, except that a numeric's modifier says how DuckDB holds it: see Storage.
type lowering struct {
	ctx       context.Context
	engine    *Engine
	env       *eval.Env
	inputs    []value.Table
	callbacks *driver.Statement
	err       error

	scope     []*tree.Relation // lowered, innermost last
	ctes      map[tree.RelID][]tree.RelColumn
	groupKeys []groupKey
	variables int

	// These know more of a lowered node than its SQL says, so that the node above it can take a shorter way.
	padded  map[*tree.Expr]decimal
	goCalls map[*tree.Expr]goCall
	locals  map[*tree.Expr]*tree.Expr // the timestamp that a timestamptz is in UTC
}

// fail keeps the first error. Lowering goes on after one, but its outcome is dropped.
func (l *lowering) fail(err error) {
	if l.err == nil {
		l.err = err
	}
}

func (l *lowering) refuse(format string, args ...any) { l.fail(refusal(fmt.Sprintf(format, args...))) }

func refusal(what string) error {
	return sqlerr.Unsupported("%s is not supported by the embedded engine", what).
		WithDetail("Cubist refuses what it cannot compute exactly as PostgreSQL does.")
}

// describe names e as PostgreSQL's messages would.
func describe(e *tree.Expr, args []*tree.Expr) string {
	types := make([]string, len(args))
	for i, arg := range args {
		types[i] = value.Type{OID: arg.Type.OID, Name: arg.Type.Name}.String()
	}
	switch e.Kind {
	case tree.Cast:
		return "the cast from " + types[0] + " to " + e.Type.String()
	case tree.Operator:
		return "the operator " + strings.Join(slices.Insert(types, len(types)-1, e.Name), " ")
	}
	return "the function " + e.Name + "(" + strings.Join(types, ", ") + ")"
}

func (l *lowering) exprs(exprs []*tree.Expr) []*tree.Expr {
	lowered := make([]*tree.Expr, len(exprs))
	for i, e := range exprs {
		lowered[i] = l.expr(e)
	}
	return lowered
}

// expr lowers e, which may be nil.
func (l *lowering) expr(e *tree.Expr) *tree.Expr {
	if e == nil {
		return nil
	}
	if key := l.groupKey(e); key != nil && e.Kind != tree.Const {
		return key.shown
	}
	switch e.Kind {
	case tree.Const:
		return l.constant(e.Value, e.Type)
	case tree.Column:
		return l.column(e)
	case tree.Aggregate, tree.Windowed:
		return l.aggregate(e)
	case tree.Grouping:
		return l.grouping(e)
	case tree.Scalar, tree.Exists, tree.ArrayOf, tree.AnyOf, tree.AllOf:
		return l.subquery(e)
	case tree.Any, tree.All:
		return l.quantified(e)
	case tree.Subscript:
		return l.subscript(e)
	case tree.Field:
		return sql(unsized(e.Type), "struct_extract_at($0, "+strconv.Itoa(e.Index+1)+")", l.expr(e.Args[0]))
	case tree.And, tree.Or:
		return l.connective(e)
	case tree.Call:
		if bounds := l.arrayBounds(e); bounds != nil {
			return bounds
		}
	}
	return l.apply(e, l.exprs(e.Args)...)
}

// condition lowers a WHERE or ON clause, which may be nil. There DuckDB stops at the first argument that decides.
func (l *lowering) condition(e *tree.Expr) *tree.Expr {
	if e == nil || e.Kind != tree.And && e.Kind != tree.Or {
		return l.expr(e)
	}
	args := make([]*tree.Expr, len(e.Args))
	for i, arg := range e.Args {
		args[i] = l.condition(arg)
	}
	return l.apply(e, args...)
}

// connective lowers AND or OR as a value, for which DuckDB would evaluate all arguments: x <> 0 AND 1 / x > 1 would fail.
func (l *lowering) connective(e *tree.Expr) *tree.Expr {
	args := l.exprs(e.Args)
	all := l.apply(e, args...)
	for i := len(args) - 1; i > 0; i-- {
		if e.Args[i].Contains(mayFail) && repeatable(args[:i]...) {
			decided := strconv.FormatBool(e.Kind == tree.Or)
			template := "CASE "
			for j := range i {
				template += fmt.Sprintf("WHEN $%d = %s THEN %[2]s ", j+1, decided)
			}
			return sql(value.Bool, template+"ELSE $0 END", append([]*tree.Expr{all}, args[:i]...)...)
		}
	}
	return all
}

func mayFail(e *tree.Expr) bool {
	return e.Kind == tree.Call || e.Kind == tree.Cast && !e.Implicit || e.Kind == tree.Operator && !e.Type.Is(value.Bool)
}

// apply lowers e on arguments that are lowered already. It does not look at e.Args.
func (l *lowering) apply(e *tree.Expr, args ...*tree.Expr) *tree.Expr {
	switch e.Kind {
	case tree.And, tree.Or, tree.Not:
		return &tree.Expr{Kind: e.Kind, Type: value.Bool, Args: args}
	case tree.Is:
		if args[0].Kind == tree.Row && !slices.ContainsFunc(args[0].Args, func(field *tree.Expr) bool { return field.Type.Is(value.Record) }) {
			tests := []*tree.Expr{tree.True}
			for _, field := range args[0].Args {
				tests = append(tests, l.apply(e, field))
			}
			return tree.NewAnd(tests...)
		} else if args[0].Type.Is(value.Record) {
			l.refuse("IS NULL on a record")
		}
		return tree.NewIs(l.plain(args[0]), e.Name)
	case tree.DistinctFrom:
		return &tree.Expr{Kind: e.Kind, Type: value.Bool, Args: l.comparable(args...)}
	case tree.Collate:
		l.checkCollation(e.Type.Collation)
		return args[0]
	case tree.Case:
		return l.choose(e.Type, args)
	case tree.CaseOf:
		return l.chooseByValue(e.Type, args)
	case tree.Choice:
		return l.choice(e, args)
	case tree.Array:
		return l.array(e.Type, args)
	case tree.Row:
		return l.row(args)
	case tree.Call, tree.Operator, tree.Cast:
		return l.function(e, args)
	}
	l.refuse("an expression of kind %d", e.Kind)
	return null(e.Type)
}

func (l *lowering) function(e *tree.Expr, args []*tree.Expr) *tree.Expr {
	if supplied := l.supplied(e, args); supplied != nil {
		return supplied
	}
	var native *tree.Expr
	switch {
	case e.ReturnsSet:
		return sql(unsized(e.Type), "unnest($0)", l.set(e, args))
	case e.Kind == tree.Cast:
		native = l.cast(e, args[0])
	case e.Kind == tree.Operator:
		native = l.operator(e, args)
	default:
		native = l.call(e, args)
	}
	if native != nil {
		return native
	}
	return l.evaluate(e, args)
}

func (l *lowering) operate(name string, result value.Type, args ...*tree.Expr) *tree.Expr {
	return l.apply(tree.NewOperator(name, result, args...), args...)
}

func (l *lowering) convert(arg *tree.Expr, t value.Type) *tree.Expr {
	if arg.Type.Is(t) {
		return arg
	}
	return l.apply(tree.NewCast(arg, t), arg)
}

func (l *lowering) checkCollation(name string) {
	if !schema.Orders(value.Type{OID: value.Text.OID, Collation: name}) {
		l.refuse("the collation %s", name)
	}
}

// repeatable reports whether each of exprs may be printed several times: it is small, and gives the same each time.
func repeatable(exprs ...*tree.Expr) bool {
	budget := 64
	return !slices.ContainsFunc(exprs, func(e *tree.Expr) bool {
		return e.Contains(func(part *tree.Expr) bool {
			budget--
			return budget < 0 || part.Volatility == tree.Volatile || part.Query != nil
		})
	})
}

// variable names a parameter of a lambda.
func (l *lowering) variable(t value.Type) *tree.Expr {
	l.variables++
	return sql(t, "v"+strconv.Itoa(l.variables))
}

// each maps a list to the list of what body makes of its elements.
func (l *lowering) each(list *tree.Expr, body func(element *tree.Expr) *tree.Expr) *tree.Expr {
	element := l.variable(elementOf(list.Type))
	result := asText(body(element))
	return sql(arrayOf(result.Type), "list_transform($0, lambda $1: $2)", list, element, result)
}

// share gives what body makes of args, which it may use any number of times, and within lambdas.
func (l *lowering) share(args []*tree.Expr, body func(args []*tree.Expr) *tree.Expr) *tree.Expr {
	if repeatable(args...) {
		return body(args)
	}
	return l.let(args, body)
}

// let is share for arguments that must be evaluated just once.
func (l *lowering) let(args []*tree.Expr, body func(args []*tree.Expr) *tree.Expr) *tree.Expr {
	row, fields := l.variable(value.Record), slices.Clone(args)
	for i, arg := range args {
		if arg.Kind != tree.Const {
			fields[i] = sql(arg.Type, "struct_extract_at($0, "+strconv.Itoa(i+1)+")", row)
		}
	}
	result := body(fields)
	return sql(result.Type, "list_transform([$0], lambda $1: $2)[1]", record(args), row, result)
}

func record(fields []*tree.Expr) *tree.Expr {
	return sql(value.Record, "row("+placeholders(0, len(fields), ", ")+")", fields...)
}

func (l *lowering) row(args []*tree.Expr) *tree.Expr {
	fields := make([]*tree.Expr, len(args))
	for i, arg := range args {
		fields[i] = asText(arg)
	}
	return &tree.Expr{Kind: tree.Row, Type: value.Record, Args: fields}
}

package binder

import (
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// invocation is a function call on its way to being bound.
type invocation struct {
	*pg.FuncCall
	name  string
	args  []*tree.Expr // those of WITHIN GROUP last
	names []string     // of the last arguments
	// before is what had been bound before the arguments were.
	before progress
}

func (b *binder) call(n *pg.FuncCall) *tree.Expr {
	schema, name := b.qualified(n.Funcname, n.Location)
	if schema != "" && schema != pgCatalog && (schema != informationSchema || builtin.Routines(name) == nil) {
		b.refuse(n.Location, "function "+dotted(n.Funcname))
	}
	if name == "top_n" && b.ofModel {
		return b.topN(n)
	}
	c := &invocation{FuncCall: n, name: name, before: b.progress()}
	b.arguments(c)
	if aggregateSyntax(n) == "" && n.Over == nil && c.names == nil {
		if e := b.expand(name, c.args); e != nil {
			return e
		}
	}
	if name == "count" && n.AggDistinct && len(c.args) > 1 {
		return b.countDistinctRows(c)
	}
	if t, ok := b.castWrittenAsCall(c, schema); ok {
		return b.cast(c.args[0], t, n.Location)
	}
	s := b.resolve(c)
	if s.Kind != builtin.Function {
		return b.aggregateOrWindow(c, &s)
	}
	if syntax := aggregateSyntax(n); syntax != "" {
		b.fail(n.Location, pgerrcode.WrongObjectType, "%s specified, but %s is not an aggregate function", syntax, dotted(n.Funcname))
	}
	if n.Over != nil {
		b.fail(n.Location, pgerrcode.WrongObjectType, "OVER specified, but %s is not a window function nor an aggregate function", dotted(n.Funcname))
	}
	e := b.apply(tree.Call, &s, c.args)
	e.Variadic = n.FuncVariadic && s.Variadic != 0
	if s.Outputs != nil {
		fields := slices.Clone(s.Outputs)
		for i := range fields {
			fields[i].Type = b.concrete(&s, fields[i].Type.OID)
		}
		b.setFields(e, fields)
	}
	if e.ReturnsSet {
		if !b.level.clause.sets {
			b.raise(n.Location, sqlerr.Unsupported("set-returning functions are not allowed in %s", b.level.clause.name))
		}
		b.level.lastSet = e
	}
	return e
}

func (b *binder) functions(name string) []*builtin.Routine {
	if b.Schema == nil {
		return builtin.Routines(name)
	}
	return builtin.RoutinesOf(b.Schema.ServerVersion, name)
}

// castWrittenAsCall recognises date(x) and the like. Where a type has functions of its name, it takes only strings.
func (b *binder) castWrittenAsCall(c *invocation, schema string) (value.Type, bool) {
	if len(c.args) != 1 || c.names != nil || c.Over != nil || aggregateSyntax(c.FuncCall) != "" {
		return value.Type{}, false
	}
	arg := c.args[0]
	t, ok := builtin.Type(c.name)
	if builtin.Routines(c.name) == nil {
		t, ok = b.findType(schema, c.name)
	} else if categoryOf(arg.Type) != stringCategory && (arg.Kind != tree.Const || !arg.Type.Is(value.Unknown)) {
		ok = false
	}
	return t, ok && canCoerce(arg.Type, t, builtin.Explicit)
}

// aggregateSyntax names the first part of a call that only an aggregate may have.
func aggregateSyntax(n *pg.FuncCall) string {
	switch {
	case n.AggStar:
		return dotted(n.Funcname) + "(*)"
	case n.AggDistinct:
		return "DISTINCT"
	case n.AggWithinGroup:
		return "WITHIN GROUP"
	case n.AggOrder != nil:
		return "ORDER BY"
	case n.AggFilter != nil:
		return "FILTER"
	}
	return ""
}

func (b *binder) arguments(c *invocation) {
	if len(c.Args) > maxArguments {
		b.fail(c.Location, pgerrcode.TooManyArguments, "cannot pass more than %d arguments to a function", maxArguments)
	}
	c.args = make([]*tree.Expr, 0, len(c.Args))
	for _, node := range c.Args {
		if named := node.GetNamedArgExpr(); named != nil {
			if slices.Contains(c.names, named.Name) {
				b.fail(named.Location, pgerrcode.SyntaxError, `argument name "%s" used more than once`, named.Name)
			}
			c.names, node = append(c.names, named.Name), named.Arg
		} else if c.names != nil {
			b.fail(startOf(node), pgerrcode.SyntaxError, "positional argument cannot follow named argument")
		}
		c.args = append(c.args, b.expr(node))
	}
	if c.AggWithinGroup {
		for _, key := range c.AggOrder {
			c.args = append(c.args, b.expr(key.GetSortBy().Node))
		}
	}
}

// position says which of r's parameters the call's argument i is for, or -1.
func (c *invocation) position(r *builtin.Routine, i int) int {
	positional := len(c.args) - len(c.names)
	if i < positional {
		return i
	}
	if at := slices.Index(r.ArgNames, c.names[i-positional]); at >= positional {
		return at
	}
	return -1
}

// declared lines up r's parameter types with the call's arguments, if their number and names suit it.
func (c *invocation) declared(r *builtin.Routine) ([]uint32, bool) {
	required := len(r.Args) - len(r.Defaults)
	switch {
	case r.Kind == builtin.Operator || len(c.args) < required:
		return nil, false
	case r.Variadic != 0 && !c.FuncVariadic:
		fixed := len(r.Args) - 1
		return slices.Concat(r.Args[:fixed], slices.Repeat([]uint32{r.Variadic}, len(c.args)-fixed)), c.names == nil
	case len(c.args) > len(r.Args):
		return nil, false
	case c.names == nil:
		return r.Args[:len(c.args)], true
	}
	declared := make([]uint32, len(c.args))
	for i := range c.args {
		at := c.position(r, i)
		if at < 0 {
			return nil, false
		}
		if declared[i] = r.Args[at]; at < len(r.Args)-len(r.Defaults) {
			required--
		}
	}
	return declared, required == 0
}

// resolve chooses the routine, and leaves c.args converted and in order, with defaults filled in.
func (b *binder) resolve(c *invocation) signature {
	routines := b.functions(c.name)
	candidates := make([]candidate, 0, len(routines))
	for _, r := range routines {
		if declared, ok := c.declared(r); ok {
			candidates = append(candidates, candidate{r, declared})
		}
	}
	types := typesOf(c.args)
	if candidates = chooseOverload(types, candidates); len(candidates) != 1 {
		b.noFunction(c, types, len(candidates) > 1)
	}
	chosen := candidates[0]
	s := signatureOf(chosen, types)
	if s.Variadic == anyOID && c.FuncVariadic && categoryOf(types[len(types)-1]) != arrayCategory {
		b.fail(b.at(c.args[len(types)-1]), pgerrcode.DatatypeMismatch, "VARIADIC argument must be an array")
	}
	if s.Kind == builtin.Hypothetical {
		return s // its arguments take their types from each other
	}
	args := make([]*tree.Expr, max(len(c.args), len(s.Args)))
	for i, arg := range c.args {
		args[c.position(s.Routine, i)] = b.pass(&s, arg, chosen.declared[i])
	}
	for i, text := range s.Defaults {
		if at := len(s.Args) - len(s.Defaults) + i; args[at] == nil {
			args[at] = b.pass(&s, unknownLiteral(text), s.Args[at])
		}
	}
	c.args = args
	return s
}

func (b *binder) noFunction(c *invocation, types []value.Type, ambiguous bool) {
	known := b.functions(c.name) != nil
	if !known && builtin.Exists(c.name) {
		b.refuse(c.Location, "function "+c.name)
	}
	if i := slices.IndexFunc(types, isOpaque); i >= 0 && known {
		b.refuseOpaque(c.Location, "function "+c.name, types[i])
	}
	written := make([]string, len(types))
	for i, t := range types {
		written[i] = nameOf(t)
		if named := i - len(types) + len(c.names); named >= 0 {
			written[i] = c.names[named] + " => " + written[i]
		}
	}
	call := dotted(c.Funcname) + "(" + strings.Join(written, ", ") + ")"
	if ambiguous {
		b.raise(c.Location, sqlerr.New(pgerrcode.AmbiguousFunction, "function %s is not unique", call).
			WithHint("Could not choose a best candidate function. You might need to add explicit type casts."))
	}
	hint := "No function matches the given name and argument types. You might need to add explicit type casts."
	if !known {
		hint = builtinOnly
	}
	b.raise(c.Location, sqlerr.New(pgerrcode.UndefinedFunction, "function %s does not exist", call).WithHint("%s", hint))
}

const builtinOnly = "Cubist runs only those built-in functions and operators that compute a value from their arguments."

func (b *binder) refuse(location int32, what string) {
	b.raise(location, sqlerr.New(pgerrcode.InsufficientPrivilege, "permission denied for %s", what).WithHint(builtinOnly))
}

func (b *binder) refuseOpaque(location int32, what string, t value.Type) {
	b.raise(location, sqlerr.New(pgerrcode.InsufficientPrivilege, "permission denied for %s on type %s", what, nameOf(t)).
		WithHint("Cubist does not run the functions and operators of the source's own types. Cast the value to text."))
}

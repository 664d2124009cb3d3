package binder

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func (b *binder) operation(n *pg.A_Expr) *tree.Expr {
	switch n.Kind {
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN, pg.A_Expr_Kind_AEXPR_BETWEEN_SYM, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return b.between(n)
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return b.nullIf(n)
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return b.distinctFrom(n)
	}
	name := b.operatorName(n.Name, n.Location)
	switch n.Kind {
	case pg.A_Expr_Kind_AEXPR_IN:
		return b.inList(name, n)
	case pg.A_Expr_Kind_AEXPR_OP_ANY:
		return b.quantified(tree.Any, name, b.expr(n.Lexpr), b.expr(n.Rexpr), n.Location)
	case pg.A_Expr_Kind_AEXPR_OP_ALL:
		return b.quantified(tree.All, name, b.expr(n.Lexpr), b.expr(n.Rexpr), n.Location)
	}
	if n.Lexpr == nil {
		return b.operator(name, nil, b.expr(n.Rexpr), n.Location)
	}
	return b.binary(name, n.Lexpr, n.Rexpr, n.Location)
}

func (b *binder) operatorName(names []*pg.Node, location int32) string {
	schema, name := b.qualified(names, location)
	if schema != "" && schema != pgCatalog {
		b.refuse(location, "operator "+dotted(names))
	}
	return name
}

func (b *binder) binary(name string, left, right *pg.Node, location int32) *tree.Expr {
	if row := left.GetRowExpr(); row != nil {
		if other := right.GetRowExpr(); other != nil {
			return b.compareRows(name, b.expandList(row.Args), b.expandList(other.Args), location)
		}
		if link := right.GetSubLink(); link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK {
			return b.compareRowWithQuery(name, row, link, location)
		}
	}
	return b.operator(name, b.expr(left), b.expr(right), location)
}

// operator applies an operator. left is nil for a prefix one.
func (b *binder) operator(name string, left, right *tree.Expr, location int32) *tree.Expr {
	args := []*tree.Expr{left, right}
	if left == nil {
		args = args[1:]
	}
	if e := b.expand(name, args); e != nil {
		return e
	}
	s := b.findOperator(name, typesOf(args), location)
	for i, arg := range args {
		args[i] = b.pass(&s, arg, s.Args[i])
	}
	return b.apply(tree.Operator, &s, args)
}

func (b *binder) findOperator(name string, args []value.Type, location int32) signature {
	routines := builtin.Routines(name)
	// Beside an operand of known type, an unknown one is first tried as the same.
	first, last := args[0].OID, args[len(args)-1].OID
	if first == value.Unknown.OID {
		first = last
	} else if last == value.Unknown.OID {
		last = first
	}
	for _, r := range routines {
		if r.Args[0] == first && len(r.Args) == len(args) && r.Args[len(args)-1] == last {
			return signature{Routine: r}
		}
	}
	if i := slices.IndexFunc(args, isOpaque); i >= 0 {
		b.refuseOpaque(location, "operator "+name, args[i])
	}
	candidates := make([]candidate, 0, len(routines))
	for _, r := range routines {
		if len(r.Args) == len(args) {
			candidates = append(candidates, candidate{r, r.Args})
		}
	}
	if candidates = chooseOverload(args, candidates); len(candidates) == 1 {
		return signatureOf(candidates[0], args)
	}
	written := name + " " + nameOf(args[len(args)-1])
	if len(args) == 2 {
		written = nameOf(args[0]) + " " + written
	}
	if len(candidates) > 1 {
		b.raise(location, sqlerr.New(pgerrcode.AmbiguousFunction, "operator is not unique: %s", written).
			WithHint("Could not choose a best candidate operator. You might need to add explicit type casts."))
	}
	b.raise(location, sqlerr.New(pgerrcode.UndefinedFunction, "operator does not exist: %s", written).
		WithHint("No operator matches the given name and argument types. You might need to add explicit type casts."))
	return signature{}
}

// quantified applies an operator to left and each element of array.
func (b *binder) quantified(kind tree.Kind, name string, left, array *tree.Expr, location int32) *tree.Expr {
	element, ok := array.Type.Element()
	if array.Type.Is(value.Unknown) {
		element = value.Unknown
	} else if !ok {
		b.fail(location, pgerrcode.WrongObjectType, "op ANY/ALL (array) requires array on right side")
	}
	s := b.findOperator(name, []value.Type{left.Type, element}, location)
	if s.Result != value.Bool.OID {
		b.fail(location, pgerrcode.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean")
	}
	args := []*tree.Expr{b.pass(&s, left, s.Args[0]), b.argument(array, b.arrayOf(b.concrete(&s, s.Args[1]), location))}
	e := b.apply(kind, &s, args)
	e.Strict = false // an empty array decides the result even for NULL
	return e
}

// inList binds IN, whose operator is =, and NOT IN, whose operator is <>.
func (b *binder) inList(name string, n *pg.A_Expr) *tree.Expr {
	quantifier, connective := tree.Any, tree.Or
	if name == "<>" {
		quantifier, connective = tree.All, tree.And
	}
	left, items := b.expr(n.Lexpr), b.exprs(n.Rexpr.GetList().Items)
	fixed, varying := []*tree.Expr{left}, []*tree.Expr(nil)
	for _, item := range items {
		if b.columnOf(item, b.level) != nil || b.expands(name, left, item) {
			varying = append(varying, item)
		} else {
			fixed = append(fixed, item)
		}
	}
	var terms []*tree.Expr
	if array := b.commonArray(fixed); array != nil {
		terms, items = append(terms, b.quantified(quantifier, name, left, array, n.Location)), varying
	}
	for _, item := range items {
		if isConstructor(b.reuse(left)) && isConstructor(item) {
			terms = append(terms, b.compareRows(name, b.rowFields(left), b.rowFields(item), n.Location))
		} else {
			terms = append(terms, b.operator(name, left, item, n.Location))
		}
	}
	return connect(connective, terms...)
}

// commonArray makes an array of all but the first of exprs, if there are several and all have a common type.
func (b *binder) commonArray(exprs []*tree.Expr) *tree.Expr {
	if len(exprs) <= 2 {
		return nil
	}
	common, ok := b.commonType(exprs, "")
	arrayType, hasArray := common.Array()
	if !ok || !hasArray || common.Is(value.Record) ||
		slices.ContainsFunc(exprs, func(e *tree.Expr) bool { return !canCoerce(e.Type, common, builtin.Implicit) }) {
		return nil
	}
	array := &tree.Expr{Kind: tree.Array, Type: arrayType, Args: exprs[1:]}
	for i, item := range array.Args {
		array.Args[i] = b.coerce(item, common)
	}
	return b.derive(array, array.Args)
}

func (b *binder) between(n *pg.A_Expr) *tree.Expr {
	defer b.repeat()()
	above, below, within, either := ">=", "<=", tree.And, tree.Or
	if n.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN || n.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM {
		above, below, within, either = "<", ">", tree.Or, tree.And
	}
	test := func(low, high *pg.Node) *tree.Expr {
		return connect(within, b.binary(above, n.Lexpr, low, n.Location), b.binary(below, n.Lexpr, high, n.Location))
	}
	bounds := n.Rexpr.GetList().Items
	if n.Kind == pg.A_Expr_Kind_AEXPR_BETWEEN || n.Kind == pg.A_Expr_Kind_AEXPR_NOT_BETWEEN {
		return test(bounds[0], bounds[1])
	}
	return connect(either, test(bounds[0], bounds[1]), test(bounds[1], bounds[0]))
}

func (b *binder) distinctFrom(n *pg.A_Expr) *tree.Expr {
	negated := n.Kind == pg.A_Expr_Kind_AEXPR_NOT_DISTINCT
	left, right := b.expr(n.Lexpr), b.expr(n.Rexpr)
	if n.Lexpr.GetAConst().GetIsnull() {
		left, right = right, left
	}
	if right.Type.Is(value.Unknown) && right.Kind == tree.Const && right.Value.IsNull() {
		if left.Type.Is(value.Record) || isOpaque(left.Type) { // IS NULL would look at its fields
			nulls := &tree.Expr{Kind: tree.Call, Name: "num_nulls", Type: value.Int4, Args: []*tree.Expr{left}}
			return tree.NewOperator("=", value.Bool, nulls, integerLiteral(value.OfBool(negated).Int()))
		}
		return b.nullTest(left, negated)
	}
	lefts, rights := []*tree.Expr{left}, []*tree.Expr{right}
	if isConstructor(left) && isConstructor(right) {
		lefts, rights = b.rowFields(left), b.rowFields(right)
	}
	terms := b.pairwise("=", lefts, rights, n.Location)
	for _, term := range terms {
		term.Kind, term.Name, term.Strict = tree.DistinctFrom, "", false
	}
	if negated {
		return tree.NewNot(connect(tree.Or, terms...))
	}
	return connect(tree.Or, terms...)
}

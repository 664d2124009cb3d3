package dialect

import (
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/cubist-db/cubist/internal/binder/builtin"
)

// rewriter changes a parse tree in place.
type rewriter struct{ quoted map[string]bool }

// walk visits the messages of a tree from the top, and goes below those for which visit is true.
func walk(m protoreflect.Message, visit func(proto.Message) bool) {
	if !visit(m.Interface()) {
		return
	}
	m.Range(func(field protoreflect.FieldDescriptor, v protoreflect.Value) bool {
		switch {
		case field.Message() == nil:
		case field.IsList():
			for i := range v.List().Len() {
				walk(v.List().Get(i).Message(), visit)
			}
		default:
			walk(v.Message(), visit)
		}
		return true
	})
}

func (r rewriter) rewrite(query *pg.Node) {
	var queries []*pg.SelectStmt
	var sums []*pg.Node
	walk(query.ProtoReflect(), func(m proto.Message) bool {
		switch n := m.(type) {
		case *pg.SelectStmt:
			r.labelTargets(n.TargetList)
			queries = append(queries, n)
		case *pg.Alias:
			r.labelAll(n.Colnames)
		case *pg.CommonTableExpr:
			r.labelAll(n.Aliascolnames)
		case *pg.JoinExpr:
			r.labelAll(n.UsingClause)
		case *pg.RangeVar:
			if strings.EqualFold(n.Catalogname, Catalog) {
				n.Catalogname = ""
			}
		case *pg.TypeName:
			respellType(n)
		case *pg.Node:
			if rewriteExpression(n); functionName(n.GetFuncCall()) == "sum" {
				sums = append(sums, n)
			}
		}
		return true
	})
	// These come last, and the innermost first: they make nodes that must not be visited, or share them.
	for _, sum := range sums {
		sum.Node = call(integerSum, &pg.Node{Node: sum.Node}).Node
	}
	for _, query := range slices.Backward(queries) {
		expandAliases(query)
	}
}

func (r rewriter) label(name string) string {
	if r.quoted[name] || name != strings.ToLower(name) {
		return name
	}
	return Name(name)
}

func (r rewriter) labelAll(names []*pg.Node) {
	for _, name := range names {
		name.GetString_().Sval = r.label(name.GetString_().Sval)
	}
}

func (r rewriter) labelTargets(targets []*pg.Node) {
	for i, node := range targets {
		target := node.GetResTarget()
		switch fields := target.Val.GetColumnRef().GetFields(); {
		case target.Name != "":
			target.Name = r.label(target.Name)
		case fields != nil:
			target.Name = r.label(lastName(fields))
		default:
			target.Name = "EXPR$" + strconv.Itoa(i)
		}
	}
}

// expandAliases puts a target in the place of its name in HAVING, but for the arguments of aggregates.
func expandAliases(query *pg.SelectStmt) {
	if query.HavingClause == nil {
		return
	}
	targets := map[string]*pg.Node{}
	for _, node := range slices.Backward(query.TargetList) {
		targets[Name(node.GetResTarget().Name)] = node.GetResTarget().Val
	}
	walk(query.HavingClause.ProtoReflect(), func(m proto.Message) bool {
		switch n := m.(type) {
		case *pg.SelectStmt:
			return false
		case *pg.FuncCall:
			return !slices.ContainsFunc(builtin.Routines(functionName(n)), func(r *builtin.Routine) bool { return r.Kind != builtin.Function })
		case *pg.Node:
			if name := bareName(n); name != "" && targets[Name(name)] != nil {
				n.Node = targets[Name(name)].Node
				return false
			}
		}
		return true
	})
}

func rewriteExpression(node *pg.Node) {
	if cast := node.GetTypeCast(); cast != nil {
		// CAST(n AS INTERVAL DAY)
		if masks := cast.TypeName.Typmods; lastName(cast.TypeName.Names) == "interval" && masks != nil && cast.Arg.GetAConst().GetSval() == nil {
			if unit, single := intervalFields[masks[0].GetAConst().GetIval().GetIval()]; single {
				node.Node = call(intervalOf, text(unit), cast.Arg).Node
			}
		}
	}
	function := node.GetFuncCall()
	switch name := functionName(function); {
	case synonyms[name] != "":
		function.Funcname = []*pg.Node{pg.MakeStrNode(synonyms[name])}
	case (name == "timestampadd" || name == "timestampdiff") && len(function.Args) > 0 && bareName(function.Args[0]) != "":
		function.Args[0] = text(strings.TrimPrefix(bareName(function.Args[0]), "sql_tsi_"))
	case name == "convert" && len(function.Args) == 2 && bareName(function.Args[1]) != "":
		to := &pg.TypeName{Names: []*pg.Node{pg.MakeStrNode(strings.TrimPrefix(bareName(function.Args[1]), "sql_"))}, Typemod: -1}
		node.Node = &pg.Node_TypeCast{TypeCast: &pg.TypeCast{Arg: function.Args[0], TypeName: to, Location: function.Location}}
	}
}

// intervalFields names the fields of an interval by their bits in its type modifier.
var intervalFields = map[int32]string{1 << 1: "month", 1 << 2: "year", 1 << 3: "day", 1 << 10: "hour", 1 << 11: "minute", 1 << 12: "second"}

// typeNames holds Kylin's and JDBC's names of types that PostgreSQL's catalog knows by others.
var typeNames = map[string]string{
	"tinyint": "int2", "smallint": "int2", "integer": "int4", "bigint": "int8", "real": "float4", "float": "float8", "double": "float8",
	"decimal": "numeric", "boolean": "bool", "char": "varchar", "longvarchar": "varchar", "string": "varchar",
}

func respellType(t *pg.TypeName) {
	if name := typeNames[lastName(t.Names)]; name != "" && len(t.Names) == 1 {
		t.Names[0] = pg.MakeStrNode(name)
	}
}

func lastName(parts []*pg.Node) string {
	if len(parts) == 0 {
		return ""
	}
	return parts[len(parts)-1].GetString_().GetSval()
}

func functionName(function *pg.FuncCall) string { return lastName(function.GetFuncname()) }

// bareName gives the name that a node is, if it is one without a table.
func bareName(node *pg.Node) string {
	if fields := node.GetColumnRef().GetFields(); len(fields) == 1 {
		return lastName(fields)
	}
	return ""
}

func call(name string, args ...*pg.Node) *pg.Node {
	return pg.MakeFuncCallNode([]*pg.Node{pg.MakeStrNode(name)}, args, -1)
}

func text(s string) *pg.Node { return pg.MakeAConstStrNode(s, -1) }

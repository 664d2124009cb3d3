package binder

import (
	"slices"

	"github.com/jackc/pgerrcode"
	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// From is the bound FROM clause of a model. Its methods may be called concurrently.
type From struct {
	Relation *tree.Relation

	scope     Scope
	items     []*item
	relations []origin
}

// BindFrom binds what follows the word FROM. Tables get the IDs 1, 2, ... in the order written.
func (s Scope) BindFrom(sql string) (from *From, err error) {
	defer catch(&err)
	statement, clause := parseFrom(sql)
	b := s.binder(statement)
	b.ofModel = true
	b.push()
	relation := b.fromList(clause)
	return &From{Relation: relation, scope: s, items: b.level.items, relations: b.relations}, nil
}

// BindExpr binds an expression over the clause's tables. It may hold aggregates, and top_n.
func (f *From) BindExpr(sql string) (e *tree.Expr, err error) {
	defer catch(&err)
	statement, node := parseExpr("SELECT ", sql, "one expression")
	b := f.scope.binder(statement)
	b.ofModel = true
	b.push().items = f.items
	b.relations = slices.Clone(f.relations)
	for i := range b.relations {
		b.relations[i].level = b.level
	}
	return b.resolved(b.exprIn(inDefinition, node)), nil
}

// TableName is a table as it was written: Schema may be empty.
type TableName struct{ Schema, Name string }

// TablesOf lists the tables that a FROM clause joins, each once.
func TablesOf(fromSQL string) (tables []TableName, err error) {
	defer catch(&err)
	var collect func(node *pg.Node)
	collect = func(node *pg.Node) {
		if join := node.GetJoinExpr(); join != nil {
			collect(join.Larg)
			collect(join.Rarg)
		}
		if table := node.GetRangeVar(); table != nil && !slices.Contains(tables, TableName{table.Schemaname, table.Relname}) {
			tables = append(tables, TableName{table.Schemaname, table.Relname})
		}
	}
	_, clause := parseFrom(fromSQL)
	for _, node := range clause {
		collect(node)
	}
	return tables, nil
}

// ParseType reads the name of a built-in type, such as numeric(12,2).
func ParseType(sql string) (t value.Type, err error) {
	defer catch(&err)
	statement, node := parseExpr("SELECT NULL::", sql, "a type name")
	cast := node.GetTypeCast()
	if cast.GetArg().GetAConst() == nil {
		expected("a type name")
	}
	return Scope{}.binder(statement).typeName(cast.TypeName), nil
}

// BindType resolves a type name within stmt, such as a parameter's in PREPARE.
func (s Scope) BindType(stmt Statement, name *pg.TypeName) (t value.Type, err error) {
	defer catch(&err)
	return s.binder(stmt).typeName(name), nil
}

func parseFrom(sql string) (Statement, []*pg.Node) {
	statement, s := parseFragment("SELECT FROM ", sql, "only tables and their joins", func(s *pg.SelectStmt) *[]*pg.Node { return &s.FromClause })
	return statement, s
}

func parseExpr(prefix, sql, what string) (Statement, *pg.Node) {
	statement, targets := parseFragment(prefix, sql, what, func(s *pg.SelectStmt) *[]*pg.Node { return &s.TargetList })
	if len(targets) != 1 || targets[0].GetResTarget().Name != "" {
		expected(what)
	}
	return statement, targets[0].GetResTarget().Val
}

// parseFragment parses prefix and sql as a SELECT that has one clause and nothing else.
func parseFragment(prefix, sql, what string, clause func(*pg.SelectStmt) *[]*pg.Node) (Statement, []*pg.Node) {
	statements, err := parse(prefix, sql)
	if err != nil {
		panic(failure{sqlerr.From(err)})
	}
	if len(statements) != 1 {
		expected(what)
	}
	s := statements[0].Node.GetSelectStmt()
	nodes := *clause(s)
	*clause(s) = nil
	if !proto.Equal(s, &pg.SelectStmt{Op: pg.SetOperation_SETOP_NONE, LimitOption: pg.LimitOption_LIMIT_OPTION_DEFAULT}) {
		expected(what)
	}
	return statements[0], nodes
}

func expected(what string) { panic(failure{sqlerr.New(pgerrcode.SyntaxError, "expected %s", what)}) }

package session

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/jackc/pgerrcode"
	pg_query "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// columns describes a statement's result. It gives nil if there are no rows.
func (s *Session) columns(stmt *statement, bound *binding) ([]Column, error) {
	switch node := stmt.Node.GetNode().(type) {
	case *pg_query.Node_SelectStmt:
		if bound.query != nil {
			return bound.query.columns, nil
		}
	case *pg_query.Node_ExplainStmt:
		options, err := readExplainOptions(node.ExplainStmt)
		return options.columns(), err
	case *pg_query.Node_VariableShowStmt:
		return showColumns(node.VariableShowStmt.Name), nil
	case *pg_query.Node_FetchStmt:
		if p := s.portals.get(node.FetchStmt.Portalname); p != nil && !node.FetchStmt.Ismove {
			return p.layout.Columns, nil
		}
	case *pg_query.Node_ExecuteStmt:
		if s.prepared.get(node.ExecuteStmt.Name) != nil {
			found, err := s.executed(node.ExecuteStmt)
			if err != nil {
				return nil, err
			}
			return found.bound.query.columns, nil
		}
	}
	return nil, nil
}

// start runs p's statement, up to its first row. Only the rows depend on ctx.
func (s *Session) start(ctx context.Context, p *portal) (r result, err error) {
	switch node := p.statement.Node.GetNode().(type) {
	case *pg_query.Node_SelectStmt:
		if p.bound.query == nil {
			return r, refusal(p.statement.Node)
		}
		return s.runQuery(ctx, p.bound.query, p.arguments, p.layout.Formats)
	case *pg_query.Node_ExecuteStmt:
		query, args, err := s.executeArguments(p.statement, node.ExecuteStmt)
		if err != nil {
			return r, err
		}
		if !sameColumns(query.columns, p.layout.Columns) {
			return r, ErrResultChanged
		}
		return s.runQuery(ctx, query, args, p.layout.Formats)
	case *pg_query.Node_ExplainStmt:
		return s.explain(p, node.ExplainStmt)
	case *pg_query.Node_FetchStmt:
		return s.fetch(p, node.FetchStmt)
	case *pg_query.Node_CopyStmt:
		return s.copyOut(p, node.CopyStmt)
	case *pg_query.Node_VariableShowStmt:
		return s.show(node.VariableShowStmt.Name)
	case *pg_query.Node_VariableSetStmt:
		r.command, err = s.setFromSQL(node.VariableSetStmt)
	case *pg_query.Node_TransactionStmt:
		r.command, err = s.control(node.TransactionStmt)
	case *pg_query.Node_DeclareCursorStmt:
		r.command, err = "DECLARE CURSOR", s.declare(p, node.DeclareCursorStmt)
	case *pg_query.Node_ClosePortalStmt:
		r.command, err = s.closeCursor(p, node.ClosePortalStmt.Portalname)
	case *pg_query.Node_PrepareStmt:
		r.command, err = "PREPARE", s.prepareFromSQL(p.statement, node.PrepareStmt)
	case *pg_query.Node_DeallocateStmt:
		r.command, err = s.deallocate(node.DeallocateStmt)
	case *pg_query.Node_DiscardStmt:
		r.command, err = s.discard(p, node.DiscardStmt.Target)
	case *pg_query.Node_CallStmt:
		r.command, err = "CALL", s.call(p, node.CallStmt.Funccall)
	case *pg_query.Node_UnlistenStmt:
		r.command = "UNLISTEN" // pools send it to reset a connection, and nothing can be listening
	default:
		r.command, err = s.manageUsers(p.statement.Node)
	}
	return r, err
}

func (s *Session) discard(running *portal, target pg_query.DiscardMode) (command string, err error) {
	command = strings.ReplaceAll(target.String(), "_", " ")
	if target != pg_query.DiscardMode_DISCARD_ALL {
		return command, nil
	}
	if s.tx.inBlock() {
		return "", sqlerr.New(pgerrcode.ActiveSQLTransaction, "DISCARD ALL cannot run inside a transaction block")
	}
	s.closePortals(func(p *portal) bool { return p != running })
	s.prepared.removeNamed()
	s.resetAll()
	s.endTransaction() // an error later in the pipeline does not undo it
	return command, nil
}

func selectNode(targets []*pg_query.Node, from ...*pg_query.Node) *pg_query.Node {
	stmt := &pg_query.SelectStmt{FromClause: from, Op: pg_query.SetOperation_SETOP_NONE, LimitOption: pg_query.LimitOption_LIMIT_OPTION_DEFAULT}
	for _, target := range targets {
		stmt.TargetList = append(stmt.TargetList, pg_query.MakeResTargetNodeWithVal(target, -1))
	}
	return &pg_query.Node{Node: &pg_query.Node_SelectStmt{SelectStmt: stmt}}
}

// selectAsText makes a query of a procedure's arguments, so that they can hold parameters as any query can.
func selectAsText(args []*pg_query.Node) *pg_query.Node {
	text := &pg_query.TypeName{Names: []*pg_query.Node{pg_query.MakeStrNode("pg_catalog"), pg_query.MakeStrNode("text")}, Typemod: -1, Location: -1}
	casts := make([]*pg_query.Node, len(args))
	for i, arg := range args {
		casts[i] = &pg_query.Node{Node: &pg_query.Node_TypeCast{TypeCast: &pg_query.TypeCast{Arg: arg, TypeName: text, Location: -1}}}
	}
	return selectNode(casts)
}

func (s *Session) call(p *portal, call *pg_query.FuncCall) error {
	var names []string
	for _, name := range call.Funcname {
		names = append(names, name.GetString_().GetSval())
	}
	if len(names) != 2 || names[0] != "cubist" {
		return sqlerr.New(pgerrcode.UndefinedFunction, "procedure %s does not exist", strings.Join(names, ".")).
			WithHint("Only the procedures of the schema cubist can be called, such as cubist.build.")
	}
	var exprs []*tree.Expr
	for _, target := range p.bound.query.whole.Targets {
		exprs = append(exprs, target.Expr)
	}
	args, err := s.evaluate(exprs, p.arguments, p.statement.Text)
	if err != nil {
		return err
	}
	if err := s.makeRoom(1); err != nil { // a build needs connections
		return err
	}
	s.awaitJob()
	return s.caller().Call(s.ctx, s.login.Database, names[1], args)
}

// evaluate computes expressions that read no table.
func (s *Session) evaluate(exprs []*tree.Expr, args arguments, text string) ([]value.Value, error) {
	project, err := s.projectIn(s.manager.config.Catalog.Current())
	if err != nil {
		return nil, err
	}
	if values, constant := s.constants(project, exprs, args); constant {
		return values, nil
	}
	query, err := newBoundQuery(tree.NewSelect(nil, exprs...), text)
	if err != nil {
		return nil, err
	}
	r, err := s.runQuery(s.ctx, query, args, nil)
	if err != nil {
		return nil, err
	}
	table, err := value.Collect(r.rows)
	if err != nil {
		return nil, err
	}
	if len(table) != 1 {
		return nil, sqlerr.Unsupported("set-returning functions are not allowed in arguments")
	}
	return table[0], nil
}

var wordStart = regexp.MustCompile(`\B[A-Z]`)

// refusal is the error for a statement that Cubist does not run.
func refusal(node *pg_query.Node) error {
	// The parser's name for a statement is its keywords, but for a few.
	name := strings.TrimSuffix(strings.TrimPrefix(fmt.Sprintf("%T", node.GetNode()), "*pg_query.Node_"), "Stmt")
	name = strings.ToUpper(wordStart.ReplaceAllString(name, " $0"))
	switch name {
	case "LISTEN", "LOAD", "LOCK", "DO", "CHECK POINT", "CONSTRAINTS SET":
		return sqlerr.Unsupported("%s is not supported", name)
	case "SELECT":
		name = "SELECT INTO"
	case "CREATE":
		name = "CREATE TABLE"
	case "INDEX", "VIEW", "RULE":
		name = "CREATE " + name
	case "COPY":
		name = "COPY FROM"
	case "DROP":
		name += " " + strings.TrimPrefix(node.GetDropStmt().RemoveType.String(), "OBJECT_")
	}
	return sqlerr.New(pgerrcode.ReadOnlySQLTransaction, "cannot execute %s in a read-only transaction", name).
		WithDetail("Cubist only reads: it writes nothing to its source, and has no temporary tables.")
}

package session

import (
	"time"

	"github.com/jackc/pgerrcode"
	pg_query "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
)

// prepared is a statement that a session has given a name, by Parse or by PREPARE.
type prepared struct {
	statement *statement
	text      string
	paramOIDs []uint32
	bound     *binding
	fromSQL   bool
	at        time.Time
	runs      int64
}

func (s *Session) prepare(name string, p *prepared) (err error) {
	if p.bound, err = s.bind(p.statement, p.paramOIDs); err != nil {
		return err
	}
	if s.prepared.get(name) != nil {
		return sqlerr.New(pgerrcode.DuplicatePreparedStatement, `prepared statement "%s" already exists`, name)
	}
	p.at = s.activity.started
	return s.prepared.put(name, p, len(p.text), "prepared statements")
}

func (s *Session) findPrepared(name string) (*prepared, error) {
	if found := s.prepared.get(name); found != nil {
		return found, nil
	}
	if name == "" {
		return nil, sqlerr.New(pgerrcode.InvalidSQLStatementName, "unnamed prepared statement does not exist")
	}
	return nil, sqlerr.New(pgerrcode.InvalidSQLStatementName, `prepared statement "%s" does not exist`, name)
}

// revalidate binds p again if the tables or the search path have changed. What the client was told must still hold.
func (s *Session) revalidate(p *prepared) error {
	if p.bound.query == nil {
		return nil
	}
	scope, err := s.currentScope()
	if err != nil || p.bound.fits(scope) {
		return err
	}
	oids := make([]uint32, len(p.bound.params))
	for i, param := range p.bound.params {
		oids[i] = param.OID
	}
	bound, err := s.bind(p.statement, oids)
	if err != nil {
		return err
	}
	if !sameColumns(bound.query.columns, p.bound.query.columns) {
		return ErrResultChanged
	}
	p.bound = bound
	return nil
}

// ErrResultChanged tells a client to prepare its statement again.
var ErrResultChanged = sqlerr.Unsupported("cached plan must not change result type")

// prepareFromSQL runs PREPARE.
func (s *Session) prepareFromSQL(outer *statement, stmt *pg_query.PrepareStmt) error {
	p := &prepared{statement: newStatement(outer.Inner(stmt.Query)), text: outer.Text, fromSQL: true}
	if p.statement.query == nil {
		return refusal(stmt.Query)
	}
	scope, err := s.currentScope()
	if err != nil {
		return err
	}
	for _, name := range stmt.Argtypes {
		declared, err := scope.BindType(outer.Statement, name.GetTypeName())
		if err != nil {
			return err
		}
		p.paramOIDs = append(p.paramOIDs, declared.OID)
	}
	return s.prepare(stmt.Name, p)
}

// executed gives the prepared statement that an EXECUTE names, ready to run.
func (s *Session) executed(stmt *pg_query.ExecuteStmt) (*prepared, error) {
	found, err := s.findPrepared(stmt.Name)
	if err != nil {
		return nil, err
	}
	if found.statement.Node.GetSelectStmt() == nil || found.bound.query == nil {
		return nil, sqlerr.Unsupported(`EXECUTE runs only a query, which prepared statement "%s" is not`, stmt.Name)
	}
	return found, s.revalidate(found)
}

// executeArguments gives the query that an EXECUTE runs, and its arguments.
func (s *Session) executeArguments(outer *statement, stmt *pg_query.ExecuteStmt) (*boundQuery, arguments, error) {
	found, err := s.executed(stmt)
	if err != nil {
		return nil, arguments{}, err
	}
	params := found.bound.params
	if len(params) > 0 && len(stmt.Params) != len(params) {
		return nil, arguments{}, sqlerr.New(pgerrcode.SyntaxError, `wrong number of parameters for prepared statement "%s"`, stmt.Name).
			WithDetail("Expected %d parameters but got %d.", len(params), len(stmt.Params))
	}
	scope, err := s.currentScope()
	if err != nil {
		return nil, arguments{}, err
	}
	exprs := make([]*tree.Expr, len(params))
	for i, want := range params {
		if exprs[i], err = scope.BindExpr(outer.Statement, stmt.Params[i], want); err != nil {
			return nil, arguments{}, err
		}
	}
	found.runs++
	values, err := s.evaluate(exprs, arguments{}, outer.Text)
	return found.bound.query, arguments{values: values}, err
}

// deallocate runs DEALLOCATE.
func (s *Session) deallocate(stmt *pg_query.DeallocateStmt) (command string, err error) {
	if stmt.Isall {
		s.prepared.removeNamed()
		return "DEALLOCATE ALL", nil
	}
	if _, err := s.findPrepared(stmt.Name); err != nil {
		return "", err
	}
	s.prepared.remove(stmt.Name)
	return "DEALLOCATE", nil
}

package session

import (
	"slices"
	"sync/atomic"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/value"
)

// statement is one parsed statement. Sessions share it.
type statement struct {
	binder.Statement
	query    *pg_query.Node // the SELECT that it is or contains, or nil
	bindings atomic.Pointer[[]*binding]

	// If template is set, Node is the template's, and literals are the values of its parameters.
	template *statement
	source   string // the whole request
	literals []binder.Literal
}

var emptyStatement = &statement{}

func newStatement(parsed binder.Statement) *statement {
	return &statement{Statement: parsed, query: queryWithin(parsed.Node)}
}

func queryWithin(node *pg_query.Node) *pg_query.Node {
	switch outer := node.GetNode().(type) {
	case *pg_query.Node_SelectStmt:
		if outer.SelectStmt.IntoClause == nil {
			return node
		}
	case *pg_query.Node_ExplainStmt:
		if inner := outer.ExplainStmt.Query; inner.GetCallStmt() == nil {
			return queryWithin(inner)
		}
	case *pg_query.Node_DeclareCursorStmt:
		return queryWithin(outer.DeclareCursorStmt.Query)
	case *pg_query.Node_CopyStmt:
		return queryWithin(copiedQuery(outer.CopyStmt))
	case *pg_query.Node_CallStmt:
		return selectAsText(outer.CallStmt.Funccall.Args)
	}
	return nil
}

// binding is what a statement means in one scope. Sessions share it, so the planner sees one pointer for one query.
type binding struct {
	scope     binder.Scope
	paramOIDs []uint32
	settings  value.Settings // under which its query's literals were read

	params []value.Type
	query  *boundQuery // nil if the statement has none
}

// maxBindings is the most scopes that a statement is kept bound in.
const maxBindings = 4

func (b *binding) fits(scope binder.Scope) bool {
	return b.scope.Schema == scope.Schema && b.scope.Database == scope.Database && slices.Equal(b.scope.SearchPath, scope.SearchPath)
}

func (s *Session) currentScope() (binder.Scope, error) {
	if err := s.checkRights(); err != nil {
		return binder.Scope{}, err
	}
	project, err := s.projectIn(s.manager.config.Catalog.Current())
	if err != nil {
		return binder.Scope{}, err
	}
	return binder.Scope{Database: project.Name, Schema: project.Schema, System: s.manager.system.Schema(), SearchPath: s.settings.SearchPath}, nil
}

func (s *Session) bind(stmt *statement, paramOIDs []uint32) (*binding, error) {
	if stmt.query == nil {
		return &binding{params: declaredTypes(paramOIDs)}, nil
	}
	scope, err := s.currentScope()
	if err != nil {
		return nil, err
	}
	return stmt.bindIn(scope, paramOIDs, &s.settings.Options.Settings)
}

func (stmt *statement) bindIn(scope binder.Scope, paramOIDs []uint32, settings *value.Settings) (b *binding, err error) {
	var known []*binding
	if list := stmt.bindings.Load(); list != nil {
		known = *list
	}
	for _, b := range known {
		if b.fits(scope) && slices.Equal(b.paramOIDs, paramOIDs) && (b.query.literals == nil || b.settings == *settings) {
			return b, nil
		}
	}
	b = &binding{scope: scope, paramOIDs: paramOIDs, settings: *settings}
	if stmt.template != nil && len(paramOIDs) == 0 {
		b.query = stmt.fillTemplate(scope, settings)
	}
	if b.query == nil {
		if b.query, b.params, err = stmt.bindAsWritten(scope, paramOIDs); err != nil {
			return nil, err
		}
	}
	list := append([]*binding{b}, known[:min(len(known), maxBindings-1)]...)
	stmt.bindings.Store(&list)
	return b, nil
}

func (stmt *statement) bindAsWritten(scope binder.Scope, paramOIDs []uint32) (*boundQuery, []value.Type, error) {
	written := stmt.Inner(stmt.query)
	if stmt.template != nil {
		parsed, err := binder.Parse(stmt.source)
		if err != nil {
			return nil, nil, err
		}
		written = parsed[0]
	}
	query, params, err := scope.Bind(written, paramOIDs)
	if err != nil {
		return nil, nil, err
	}
	bound, err := newBoundQuery(query, stmt.Text)
	return bound, params, err
}

// fillTemplate gives nil if anything is amiss: the statement as it was written then has the last word.
func (stmt *statement) fillTemplate(scope binder.Scope, settings *value.Settings) *boundQuery {
	oids := make([]uint32, len(stmt.literals))
	for i, literal := range stmt.literals {
		oids[i] = literal.OID
	}
	shared, err := stmt.template.bindIn(scope, oids, settings)
	if err != nil {
		return nil
	}
	filled := *shared.query
	filled.text, filled.literals = stmt.Text, make([]value.Value, len(oids))
	for i, t := range shared.params {
		if filled.literals[i], err = value.ParseText(t, stmt.literals[i].Text, settings); err != nil || t.NamesCatalogObject() {
			return nil
		}
	}
	return &filled
}

func declaredTypes(oids []uint32) (types []value.Type) {
	for _, oid := range oids {
		declared, known := value.TypeByOID(oid)
		if !known {
			declared = value.Text
		}
		types = append(types, declared)
	}
	return types
}

package session

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/golang-lru/v2/simplelru"
	pg_query "github.com/pganalyze/pg_query_go/v6"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/value"
)

// statement is one parsed statement. Sessions share it.
type statement struct {
	binder.Statement
	query    *pg_query.Node // the SELECT that it is or contains, or nil
	bindings atomic.Pointer[[]*binding]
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
	return binder.Scope{Database: project.Name, Schema: project.Schema, System: s.manager.system.Schema(), SearchPath: s.settings.searchPath}, nil
}

func (s *Session) bind(stmt *statement, paramOIDs []uint32) (*binding, error) {
	if stmt.query == nil {
		return &binding{params: declaredTypes(paramOIDs)}, nil
	}
	scope, err := s.currentScope()
	if err != nil {
		return nil, err
	}
	var known []*binding
	if list := stmt.bindings.Load(); list != nil {
		known = *list
	}
	for _, b := range known {
		if b.fits(scope) && slices.Equal(b.paramOIDs, paramOIDs) {
			return b, nil
		}
	}
	query, params, err := scope.Bind(stmt.Inner(stmt.query), paramOIDs)
	if err != nil {
		return nil, err
	}
	b := &binding{scope: scope, paramOIDs: paramOIDs, params: params}
	if b.query, err = newBoundQuery(query, stmt.Text); err != nil {
		return nil, err
	}
	list := append([]*binding{b}, known[:min(len(known), maxBindings-1)]...)
	stmt.bindings.Store(&list)
	return b, nil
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

// The cache is bounded by the length of its texts, since their trees grow with it.
const (
	scriptCacheBytes = 2 << 20
	maxCachedScript  = scriptCacheBytes / 8
	scriptOverhead   = 128
)

// scriptCache maps the text of a request to its statements.
type scriptCache struct {
	mu      sync.Mutex
	scripts *simplelru.LRU[string, []*statement]
	bytes   int
}

func newScriptCache() *scriptCache {
	c := &scriptCache{}
	c.scripts, _ = simplelru.NewLRU(math.MaxInt, func(text string, _ []*statement) { c.bytes -= len(text) + scriptOverhead }) // the size is valid
	return c
}

func (c *scriptCache) parse(text string) ([]*statement, error) {
	c.mu.Lock()
	script, found := c.scripts.Get(text)
	c.mu.Unlock()
	if found {
		return script, nil
	}
	parsed, err := binder.Parse(text)
	if err != nil {
		return nil, err
	}
	for _, one := range parsed {
		script = append(script, newStatement(one))
	}
	if len(text) > maxCachedScript {
		return script, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if earlier, found := c.scripts.Get(text); found {
		return earlier, nil
	}
	c.scripts.Add(text, script)
	for c.bytes += len(text) + scriptOverhead; c.bytes > scriptCacheBytes; {
		c.scripts.RemoveOldest()
	}
	return script, nil
}

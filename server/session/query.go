package session

import (
	"context"
	"slices"
	"sync/atomic"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/server/pgcatalog"
	"github.com/cubist-db/cubist/server/setting"
)

// boundQuery is a query with what can be known of it before it runs. Sessions share it.
type boundQuery struct {
	text    string
	whole   *tree.Query
	columns []Column

	// rest is what an engine runs: whole without rowCalls, and with an Input in place of each of views.
	rest     *tree.Query
	rowCalls []rowCall
	views    []*tree.Table
	// asksSession says that rest calls session functions, and system that it needs pg_catalog or views.
	asksSession, system bool
	ofSource            bool // it reads a table of the source
	last                *atomic.Pointer[answeredQuery]

	// literals are the arguments of a query that was written without parameters.
	literals []value.Value
}

// answeredQuery is a query with constants in place of its session functions.
type answeredQuery struct {
	answers []value.Value
	query   *tree.Query
	system  bool
}

func newBoundQuery(whole *tree.Query, text string) (*boundQuery, error) {
	q := &boundQuery{text: text, whole: whole, last: new(atomic.Pointer[answeredQuery]), columns: make([]Column, len(whole.Targets))}
	for i, target := range whole.Targets {
		q.columns[i] = Column{Name: target.Name, Type: target.Expr.Type, TableOID: target.TableOID, Number: target.ColumnNumber}
	}
	rest, rowCalls, err := splitRowCalls(whole)
	if err != nil {
		return nil, err
	}
	q.rowCalls = rowCalls
	q.rest = tree.BottomUp(tree.Mapper{Relation: q.replaceView}).Query(rest)
	q.asksSession = q.rest.Contains(func(e *tree.Expr) bool { return sessionFunctionOf(e) != nil })
	q.system, q.ofSource = needsCatalog(q.rest), readsSource(q.rest)
	return q, nil
}

func (q *boundQuery) replaceView(r *tree.Relation) *tree.Relation {
	if r.Kind != tree.TableScan || !isView(r.Table) {
		return r
	}
	slot := slices.Index(q.views, r.Table)
	if slot < 0 {
		slot, q.views = len(q.views), append(q.views, r.Table)
	}
	return &tree.Relation{Kind: tree.Input, ID: r.ID, Alias: r.Alias, Columns: r.Columns, Slot: slot}
}

func needsCatalog(q *tree.Query) bool {
	return q.Contains(func(e *tree.Expr) bool { return e.Volatility == tree.System }) ||
		slices.ContainsFunc(q.Relations(), isSystem)
}

func isSystem(r *tree.Relation) bool {
	return r.Kind == tree.Input || r.Kind == tree.TableScan && r.Table.System
}

func (q *boundQuery) arguments(given arguments) arguments {
	if q.literals != nil {
		return arguments{values: q.literals}
	}
	return given
}

func readsSource(q *tree.Query) bool {
	return slices.ContainsFunc(q.Relations(), func(r *tree.Relation) bool { return r.Kind == tree.TableScan && !r.Table.System })
}

// resolve gives the query that an engine is to run, and whether that engine is pg_catalog's.
func (s *Session) resolve(version *catalog.Version, project *catalog.Project, q *boundQuery, args arguments) (query *tree.Query, system bool, err error) {
	query, system = q.rest, q.system
	if q.asksSession {
		var answers []value.Value
		if query, answers, err = s.answerFunctions(project, query, args); err != nil {
			return nil, false, err
		}
		// The same answers give the same pointer, by which plans are cached.
		last := q.last.Load()
		if last == nil || !slices.EqualFunc(last.answers, answers, value.Identical) {
			last = &answeredQuery{answers: answers, query: query, system: needsCatalog(query)}
			q.last.Store(last)
		}
		query, system = last.query, last.system
	}
	if args.literals != nil {
		query = tree.Replacer(args.literal).Query(query)
		system = needsCatalog(query)
	}
	if system && q.ofSource {
		query, err = withoutCatalogs(query, func(part *tree.Query) (value.Rows, error) { return s.runSystem(s.ctx, version, project, q, part, args) })
		if err == nil {
			query, err = s.manager.system.Answer(s.catalogRequest(version, project, query, args))
		}
		return query, false, err
	}
	return query, system, nil
}

// runQuery starts a query. With formats, its rows may hold fields that are already encoded so.
func (s *Session) runQuery(ctx context.Context, q *boundQuery, args arguments, formats []int16) (result, error) {
	version := s.manager.config.Catalog.Pin()
	defer version.Release()
	project, err := s.projectIn(version)
	if err != nil {
		return result{}, err
	}
	args = q.arguments(args)
	query, system, err := s.resolve(version, project, q, args)
	if err != nil {
		return result{}, err
	}
	if q.rowCalls != nil {
		formats = nil
	}
	r := result{command: "SELECT", counted: true, streams: !system}
	if system {
		r.rows, err = s.runSystem(ctx, version, project, q, query, args)
	} else {
		var request *planner.Request
		if request, err = s.request(project, q, query, args); err == nil {
			request.Formats = formats
			r.rows, err = s.manager.config.Planner.Run(ctx, request)
		}
	}
	if err != nil {
		return result{}, err
	}
	if q.rowCalls != nil {
		r.rows = &calledRows{Rows: r.rows, session: s, project: project, query: q}
	}
	return r, nil
}

func (s *Session) explainQuery(q *boundQuery, args arguments, analyze bool) ([]string, error) {
	version := s.manager.config.Catalog.Pin()
	defer version.Release()
	project, err := s.projectIn(version)
	if err != nil {
		return nil, err
	}
	args = q.arguments(args)
	query, system, err := s.resolve(version, project, q, args)
	if err != nil || system {
		return []string{"Catalog Scan"}, err
	}
	request, err := s.request(project, q, query, args)
	if err != nil {
		return nil, err
	}
	return s.manager.config.Planner.Explain(s.ctx, request, analyze)
}

// request readies the transaction for a query of the source's tables.
func (s *Session) request(project *catalog.Project, q *boundQuery, query *tree.Query, args arguments) (*planner.Request, error) {
	s.tx.queried = true
	streams := max(1, project.Pushdown.Connections/2)
	if s.tx.modes.Isolation == setting.RepeatableRead {
		streams = 1
	}
	if err := s.makeRoom(streams); err != nil {
		return nil, err
	}
	if s.tx.modes.Isolation == setting.RepeatableRead && s.tx.snapshot == nil {
		source, err := s.manager.config.Sources.For(project)
		if err != nil {
			return nil, err
		}
		snapshot, err := source.Snapshot(s.ctx, project.Schema.Tables)
		if err != nil {
			return nil, err
		}
		s.tx.snapshot = snapshot
	}
	return &planner.Request{
		Project: project, Query: query, Params: args.values, Options: s.settings.Options,
		Text: q.text, User: s.login.Who.Name, Now: s.tx.start, Notice: s.notice, Observer: s, Snapshot: s.tx.snapshot,
	}, nil
}

func (s *Session) runSystem(ctx context.Context, version *catalog.Version, project *catalog.Project, q *boundQuery, query *tree.Query, args arguments) (value.Rows, error) {
	inputs := make([]value.Table, len(q.views))
	for slot, view := range q.views {
		var err error
		if inputs[slot], err = s.viewRows(view); err != nil {
			return nil, err
		}
	}
	request := s.catalogRequest(version, project, query, args)
	request.Inputs = inputs
	return s.manager.system.Run(ctx, request)
}

func (s *Session) catalogRequest(version *catalog.Version, project *catalog.Project, query *tree.Query, args arguments) *pgcatalog.Request {
	return &pgcatalog.Request{
		Version: version, Project: project, User: s.login.Who.Name, SearchPath: s.settings.SearchPath, Settings: s.settings.Options.Settings,
		Query: query, Params: args.values, Now: s.tx.start,
	}
}

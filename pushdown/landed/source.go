package landed

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/duck"
)

// source is a project's streams together with its own source, which runs every statement that reads no stream.
type source struct {
	store   *Store
	project string
	zone    string
	streams catalog.Source
	base    pushdown.Source // nil if the project has only streams
	copies  sync.Map        // by table name, *copies
}

// Opener gives a function that opens a project's source as open does, and adds its streams.
func (s *Store) Opener(open func(pushdown.Config) (pushdown.Source, error)) func(pushdown.Config) (pushdown.Source, error) {
	return func(config pushdown.Config) (_ pushdown.Source, err error) {
		if len(config.Streams) == 0 {
			return open(config)
		}
		both := &source{store: s, project: config.Project, zone: config.TimeZone, streams: catalog.Source{Streams: config.Streams}}
		if config.URL != "" {
			if both.base, err = open(config); err != nil {
				return nil, err
			}
		}
		return both, nil
	}
}

func (s *source) String() string {
	if s.base == nil {
		return "landed events"
	}
	return "landed events and " + s.base.String()
}

func (s *source) Close() {
	s.copies.Range(func(_, c any) bool {
		c.(*copies).close()
		return true
	})
	if s.base != nil {
		s.base.Close()
	}
}

func (s *source) holds(table *tree.Table) bool {
	stream, _ := s.streams.StreamOf(table.Schema, table.Name)
	return stream != nil
}

// others leaves out the streams' tables.
func (s *source) others(tables []*tree.Table) []*tree.Table {
	return slices.DeleteFunc(slices.Clone(tables), s.holds)
}

// delegates reports whether a query is for the project's own source.
func (s *source) delegates(q *tree.Query) bool {
	return s.base != nil && !slices.ContainsFunc(q.Relations(), func(r *tree.Relation) bool { return r.Kind == tree.TableScan && s.holds(r.Table) })
}

// Tables leaves out the streams, which are always visible.
func (s *source) Tables(ctx context.Context) ([]pushdown.TablePattern, error) {
	if s.base == nil {
		return nil, nil
	}
	return s.base.Tables(ctx)
}

func (s *source) Describe(ctx context.Context, patterns []pushdown.TablePattern) (*tree.Schema, error) {
	schema := tree.Schema{TimeZone: "UTC", Collations: duck.Collations()}
	if s.base != nil {
		own, err := s.base.Describe(ctx, patterns)
		if err != nil {
			return nil, err
		}
		schema = *own
	}
	if i := slices.IndexFunc(schema.Tables, s.holds); i >= 0 {
		return nil, sqlerr.New(pgerrcode.DuplicateTable, "the source has a table %s, whose name a stream needs: rename the stream", schema.Tables[i])
	}
	// Events are ordered by their bytes, whichever engine finishes a query on them.
	collation := ""
	if !schema.Orders(value.Text) {
		collation = `"pg_catalog"."C"`
	}
	for _, stream := range s.streams.Streams {
		events, rejects := stream.Tables(cmp.Or(s.zone, schema.TimeZone), collation)
		events.OID, rejects.OID = pushdown.OIDOf(events.Schema, events.Name), pushdown.OIDOf(rejects.Schema, rejects.Name)
		schema.Tables = append(slices.Clip(schema.Tables), events, rejects)
	}
	return &schema, nil
}

func (s *source) Probe(ctx context.Context, tables []*tree.Table) ([]pushdown.TableState, error) {
	return s.probe(s.store.catalog.Current(), tables, func(others []*tree.Table) ([]pushdown.TableState, error) { return s.base.Probe(ctx, others) })
}

func (s *source) probe(version *catalog.Version, tables []*tree.Table, probeOthers func([]*tree.Table) ([]pushdown.TableState, error)) (states []pushdown.TableState, err error) {
	var rest []pushdown.TableState
	if others := s.others(tables); len(others) > 0 {
		if rest, err = probeOthers(others); err != nil {
			return nil, err
		}
	}
	for _, table := range tables {
		stream, _ := s.streams.StreamOf(table.Schema, table.Name)
		if stream == nil {
			states, rest = append(states, rest[0]), rest[1:]
			continue
		}
		state := pushdown.TableState{Token: "stream", Hint: "stream", AppendOnly: true}
		if log := version.Log(s.project, stream); log != nil {
			state.Definition, state.Kept = log.ID, catalog.Range{From: log.KeptFrom(), To: log.Head}
		}
		states = append(states, state)
	}
	return states, nil
}

func (s *source) Snapshot(ctx context.Context, tables []*tree.Table) (pushdown.Snapshot, error) {
	view := s.newSnapshot(tables)
	// A hit joins copies of the lookups, and need not ask the source.
	if !pushdown.IsForHit(ctx) && len(view.tables) > 0 {
		if _, err := view.own(ctx); err != nil {
			view.Close()
			return nil, err
		}
	}
	return view, nil
}

func (s *source) Run(ctx context.Context, statement *pushdown.Statement) (value.Rows, error) {
	if s.delegates(statement.Query) {
		return s.base.Run(ctx, statement)
	}
	var tables []*tree.Table
	for _, r := range statement.Query.Relations() {
		if r.Kind == tree.TableScan && !slices.ContainsFunc(tables, r.Table.Is) {
			tables = append(tables, r.Table)
		}
	}
	view := s.newSnapshot(tables)
	rows, err := view.Run(ctx, statement)
	if !view.needsSource(statement.Query) {
		view.leaveBase() // its tables have been copied
	}
	if err != nil {
		view.Close()
		return nil, err
	}
	return &pinnedRows{rows, view}, nil
}

// pinnedRows keeps the files that it reads until it is closed.
type pinnedRows struct {
	value.Rows
	view *snapshot
}

func (r *pinnedRows) Close() {
	r.Rows.Close()
	r.view.Close()
}

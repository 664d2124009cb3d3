package landed

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/duck"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// snapshot is the logs of one version of the catalog, and a snapshot of the project's own source once that is needed.
type snapshot struct {
	source  *source
	version *catalog.Version // pinned; nil once closed
	tables  []*tree.Table    // of the project's own source
	base    pushdown.Snapshot
}

func (s *source) newSnapshot(tables []*tree.Table) *snapshot {
	return &snapshot{source: s, version: s.store.catalog.Pin(), tables: s.others(tables)}
}

func (s *snapshot) own(ctx context.Context) (pushdown.Snapshot, error) {
	if s.base == nil {
		base, err := s.source.base.Snapshot(ctx, s.tables)
		if err != nil {
			return nil, err
		}
		s.base = base
	}
	return s.base, nil
}

func (s *snapshot) leaveBase() {
	if s.base != nil {
		s.base.Close()
		s.base = nil
	}
}

func (s *snapshot) Close() {
	if s.leaveBase(); s.version != nil {
		s.version.Release()
		s.version = nil
	}
}

func (s *snapshot) Probe(ctx context.Context, tables []*tree.Table) ([]pushdown.TableState, error) {
	return s.source.probe(s.version, tables, func(others []*tree.Table) ([]pushdown.TableState, error) {
		base, err := s.own(ctx)
		if err != nil {
			return nil, err
		}
		return base.Probe(ctx, others)
	})
}

func (s *snapshot) Fingerprints(ctx context.Context, statement *pushdown.Statement) (map[int64]catalog.Fingerprint, error) {
	if !s.source.delegates(statement.Query) {
		return nil, sqlerr.Unsupported("a stream only grows, and has no fingerprints")
	}
	base, err := s.own(ctx)
	if err != nil {
		return nil, err
	}
	return base.Fingerprints(ctx, statement)
}

func (s *snapshot) Stats(ctx context.Context, table *tree.Table) (stats pushdown.TableStats, err error) {
	if !s.source.holds(table) {
		base, err := s.own(ctx)
		if err != nil {
			return stats, err
		}
		return base.Stats(ctx, table)
	}
	log, _, err := s.logOf(table)
	if err != nil {
		return stats, err
	}
	for _, file := range log.Files {
		stats.Rows, stats.Bytes = stats.Rows+file.Events, stats.Bytes+file.Bytes
	}
	stats.Seekable = []int{catalog.ColumnIndex(table.Columns, catalog.LandedColumn)}
	return stats, nil
}

func (s *snapshot) Scan(ctx context.Context, statement *pushdown.Statement, workers int, consume func(int, *value.Batch) error) error {
	if s.source.delegates(statement.Query) {
		base, err := s.own(ctx)
		if err != nil {
			return err
		}
		return base.Scan(ctx, statement, workers, consume)
	}
	if s.needsSource(statement.Query) {
		return sqlerr.Unsupported("a stream's model cannot compare text in one of the source's collations").WithHint(`Add COLLATE "C".`)
	}
	result, err := s.start(ctx, statement)
	if err != nil || result == nil {
		return err
	}
	defer result.Close()
	return result.Scan(workers, consume)
}

func (s *snapshot) Run(ctx context.Context, statement *pushdown.Statement) (value.Rows, error) {
	switch {
	case !s.source.delegates(statement.Query) && s.needsSource(statement.Query):
		return s.finishAtSource(ctx, statement)
	case !s.source.delegates(statement.Query):
		return s.runHere(ctx, statement)
	case s.base == nil && len(s.tables) == 0:
		return s.source.base.Run(ctx, statement)
	}
	base, err := s.own(ctx)
	if err != nil {
		return nil, err
	}
	return base.Run(ctx, statement)
}

func (s *snapshot) runHere(ctx context.Context, statement *pushdown.Statement) (value.Rows, error) {
	result, err := s.start(ctx, statement)
	if err != nil {
		return nil, err
	} else if result == nil {
		return value.Table(nil).Rows(), nil
	}
	return result, nil
}

var anyRows = tree.NewOperator(">", value.Bool, tree.NewAggregate("count", value.Int8), tree.NewBigint(0))

// fewEvents are not worth a second thread.
const fewEvents = 1 << 19

// needsRows reports whether q has no rows if its FROM clause has none.
func needsRows(q *tree.Query) bool {
	return !q.Grouped || q.Having != nil && tree.Equal(q.Having, anyRows)
}

// drivingTable gives a table without whose rows q's FROM clause has none, or nil.
func drivingTable(q *tree.Query) *tree.Table {
	if q.From == nil {
		return nil
	}
	first := q.From
	for first.Kind == tree.InnerJoin || first.Kind == tree.LeftJoin {
		first = first.Left
	}
	return first.Table
}

// start runs a query in the embedded engine. It gives nil if that can have no rows, as when a cube has caught up.
func (s *snapshot) start(ctx context.Context, statement *pushdown.Statement) (*driver.Result, error) {
	marked := *statement
	var filters map[*tree.Table][]*tree.Expr
	marked.Query, filters = pushdown.FindFilters(statement.Query)
	runner := &s.source.store.parallel
	if table := drivingTable(marked.Query); table != nil && s.source.holds(table) {
		_, files, err := s.filesFor(table, filters[table], statement.Settings)
		if err != nil || len(files) == 0 && needsRows(marked.Query) {
			return nil, err
		}
		var events int64
		for _, file := range files {
			events += file.Events
		}
		if events <= fewEvents && len(marked.Query.Relations()) == 1 {
			runner = &s.source.store.serial
		}
	}
	db, err := runner.get()
	if err != nil {
		return nil, err
	}
	var releases []func()
	defer func() { // the engine keeps what a running query reads
		for _, release := range releases {
			release()
		}
	}()
	engine := duck.Engine{DB: db, Table: func(ctx context.Context, table *tree.Table) (duck.Table, error) {
		if s.source.holds(table) {
			return s.read(ctx, table, filters[table], statement.Settings)
		}
		sql, release, err := s.copyOf(ctx, db, table, columnsUsed(marked.Query, table))
		if err == nil {
			releases = append(releases, release)
		}
		return duck.Table{SQL: sql}, err
	}}
	return engine.Start(ctx, &marked)
}

func (s *snapshot) logOf(table *tree.Table) (log *catalog.Log, rejects bool, err error) {
	stream, rejects := s.source.streams.StreamOf(table.Schema, table.Name)
	if log = s.version.Log(s.source.project, stream); log == nil {
		err = sqlerr.New(pgerrcode.UndefinedTable, "the project no longer has the stream %s", stream.Name)
	}
	return log, rejects, err
}

// filesFor lists the files that may have rows of a table which pass some filters. It fails if dropped ones might have.
func (s *snapshot) filesFor(table *tree.Table, filters []*tree.Expr, settings value.Settings) (*catalog.Log, []*catalog.LandedFile, error) {
	log, rejects, err := s.logOf(table)
	if err != nil {
		return nil, nil, err
	} else if rejects {
		return log, slices.DeleteFunc(slices.Clone(log.Files), func(f *catalog.LandedFile) bool { return f.Rejects == 0 }), nil
	}
	p := newPruner(table, log, filters, settings)
	if dropped := log.Dropped; dropped.Events > 0 && p.mayMatch(dropped.Landed, dropped.Times) {
		time := table.Columns[p.time]
		show := func(t value.Type, at int64) []byte { return value.AppendText(nil, t, value.OfInt(at), &settings) }
		last := show(time.Type, dropped.Times.To-1)
		return nil, nil, sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, "the query needs events of stream %s that its retention has dropped", table.Name).
			WithDetail("%d events were dropped, with %s from %s to %s.", dropped.Events, time.Name, show(time.Type, dropped.Times.From), last).
			WithHint("Ask what a cube that has them can answer, add %s > '%s', or for all that is kept add %s >= '%s'.",
				time.Name, last, catalog.LandedColumn, show(value.Timestamptz, log.KeptFrom()))
	}
	return log, p.appendMatches(nil, log.Files), nil
}

// read gives the query for a stream's events or rejects.
func (s *snapshot) read(ctx context.Context, table *tree.Table, filters []*tree.Expr, settings value.Settings) (duck.Table, error) {
	log, files, err := s.filesFor(table, filters, settings)
	if len(files) == 0 {
		return duck.Table{}, err
	}
	records, err := s.source.store.selectFiles(ctx, log, files)
	_, rejects := s.source.streams.StreamOf(table.Schema, table.Name)
	items := make([]string, len(table.Columns))
	for i, column := range table.Columns {
		field := "NULL" // the binder has replaced a derived column
		if rejects || column.Hidden {
			field = column.Name
		} else if stored := catalog.ColumnIndex(log.Columns, column.Name); stored >= 0 {
			field = fieldName(stored)
		}
		items[i] = fmt.Sprintf("CAST(%s AS %s) AS f%d", field, duck.Storage(column.Type), i)
	}
	sql := fmt.Sprintf("SELECT %s FROM (%s)", strings.Join(items, ", "), records)
	if rejects {
		sql += " WHERE reason IS NOT NULL"
	} else if slices.ContainsFunc(files, func(f *catalog.LandedFile) bool { return f.Rejects > 0 }) {
		sql += " WHERE reason IS NULL"
	}
	return duck.Table{SQL: sql}, err
}

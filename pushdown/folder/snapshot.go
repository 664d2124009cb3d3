package folder

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/duck"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// snapshot fixes the list of a table's files when it first needs it. Files cannot be held still, so whatever has read
// them checks afterwards that they are unchanged.
type snapshot struct {
	source   *source
	places   []place
	contents map[[2]string]listing
}

type listing struct {
	content *content
	err     error
}

func (s *source) newSnapshot() *snapshot {
	return &snapshot{source: s, contents: map[[2]string]listing{}}
}

func (s *snapshot) Close() {}

func (s *snapshot) content(ctx context.Context, table *tree.Table) (_ *content, err error) {
	name := [2]string{table.Schema, table.Name}
	if known, ok := s.contents[name]; ok {
		return known.content, known.err
	}
	if s.places == nil {
		if s.places, err = s.source.places(); err != nil {
			return nil, err
		}
	}
	found := listing{err: sqlerr.New(pgerrcode.UndefinedTable, "relation %q is no longer in the %s", table.Name, s.source)}
	if i := slices.IndexFunc(s.places, func(p place) bool { return p.Schema == table.Schema && p.Name == table.Name }); i >= 0 {
		found.content, found.err = s.source.list(ctx, s.places[i])
	}
	if ctx.Err() == nil {
		s.contents[name] = found
	}
	return found.content, found.err
}

// reading is a running query and the files that it reads.
type reading struct {
	*driver.Result
	source *source
	files  []file
	tables []string // their paths
}

// verdict gives the outcome of a reading that has ended with err. A change of a file explains any other error.
func (r *reading) verdict(err error) error {
	if changed := r.source.unchanged(r.files...); changed != nil {
		return changed
	}
	if sqlerr.Is(err, pgerrcode.InternalError) && strings.Contains(err.Error(), "TProtocolException") { // Parquet's page headers are Thrift
		return sqlerr.New(pgerrcode.DataCorrupted, "a file of %s is damaged: %w", strings.Join(r.tables, " or "), err)
	}
	return err
}

func (r *reading) Next() ([]value.Value, error) {
	row, err := r.Result.Next()
	if row == nil {
		return nil, r.verdict(err)
	}
	return row, nil
}

func (s *snapshot) start(ctx context.Context, statement *pushdown.Statement) (*reading, error) {
	r := &reading{source: s.source}
	marked := *statement
	var filters map[*tree.Table][]*tree.Expr
	marked.Query, filters = pushdown.FindFilters(statement.Query)
	env := &eval.Env{Settings: statement.Settings, Schema: &tree.Schema{Collations: duck.Collations()}}
	engine := duck.Engine{DB: s.source.db, Table: func(ctx context.Context, table *tree.Table) (duck.Table, error) {
		c, err := s.content(ctx, table)
		if err != nil {
			return duck.Table{}, err
		}
		groups, err := s.source.groups(ctx, c)
		if err != nil {
			return duck.Table{}, err
		}
		for i := range groups {
			groups[i].files = s.source.prune(c, groups[i], table, filters[table], env)
			r.files = append(r.files, groups[i].files...)
		}
		r.tables = append(r.tables, c.Path)
		return s.source.read(c, groups, table), nil
	}}
	var err error
	if r.Result, err = engine.Start(ctx, &marked); err != nil {
		return nil, r.verdict(err)
	}
	// A reader may well stop before the end, and a query that sorts or aggregates has read its files by now.
	if err := r.verdict(nil); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (s *snapshot) Run(ctx context.Context, statement *pushdown.Statement) (value.Rows, error) {
	r, err := s.start(ctx, statement)
	if err != nil {
		return nil, err
	}
	return r, nil
}

func (s *snapshot) Scan(ctx context.Context, statement *pushdown.Statement, workers int, consume func(int, *value.Batch) error) error {
	r, err := s.start(ctx, statement)
	if err != nil {
		return err
	}
	defer r.Close()
	return r.verdict(r.Scan(workers, consume))
}

func (s *snapshot) Stats(ctx context.Context, table *tree.Table) (stats pushdown.TableStats, err error) {
	c, err := s.content(ctx, table)
	if err != nil {
		return stats, err
	}
	groups, err := s.source.groups(ctx, c)
	if err != nil {
		return stats, err
	}
	proofs := map[string]int{}
	for _, group := range groups {
		rows, notNull, err := s.source.groupStats(ctx, c.place, group)
		if err != nil {
			return stats, (&reading{source: s.source, files: c.files}).verdict(err)
		}
		stats.Rows += rows
		for _, name := range notNull {
			proofs[name]++
		}
	}
	for _, f := range c.files {
		stats.Bytes += f.size
	}
	partitions := map[string]bool{}
	for _, partition := range partitionColumns(c) {
		partitions[partition.name] = true
	}
	for i, column := range table.Columns {
		if proofs[column.Name] == len(groups) {
			stats.NotNull = append(stats.NotNull, i)
		}
		if partitions[column.Name] {
			stats.Seekable = append(stats.Seekable, i)
		}
	}
	return stats, s.source.unchanged(c.files...)
}

func (s *source) groupStats(ctx context.Context, p place, group fileGroup) (rows int64, notNull []string, err error) {
	if group.files[0].format == parquet {
		return s.parquetStats(ctx, group)
	}
	for _, f := range group.files {
		l, err := s.layout(ctx, p, f)
		if err != nil {
			return 0, nil, err
		}
		rows += l.rows
	}
	return rows, nil, nil
}

package clickhouse

import (
	"context"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

// snapshot cannot hold tables still: each of ClickHouse's queries sees them as they are when it starts. It is Unsteady.
type snapshot struct {
	*source
	states map[tableName]pushdown.TableState           // as first probed
	wholes map[tableName]map[int64]catalog.Fingerprint // as last scanned
}

func (s *source) Snapshot(context.Context, []*tree.Table) (pushdown.Snapshot, error) {
	return &snapshot{s, map[tableName]pushdown.TableState{}, map[tableName]map[int64]catalog.Fingerprint{}}, nil
}

func (s *snapshot) Close() {}

func (s *snapshot) Probe(ctx context.Context, tables []*tree.Table) ([]pushdown.TableState, error) {
	states, err := s.source.Probe(ctx, tables)
	for i, state := range states {
		if first, known := s.states[s.nameOf(tables[i])]; known {
			states[i] = first
		} else {
			s.states[s.nameOf(tables[i])] = state
		}
	}
	return states, err
}

func (s *snapshot) Moved(ctx context.Context, table *tree.Table) (bool, error) {
	now, err := s.source.Probe(ctx, []*tree.Table{table})
	if err != nil {
		return false, err
	}
	return now[0].Token == "" || now[0].Token != s.states[s.nameOf(table)].Token, nil
}

func (s *snapshot) Scan(ctx context.Context, statement *pushdown.Statement, workers int, consume func(int, *value.Batch) error) error {
	q := statement.Query
	if q.From == nil || q.From.Kind != tree.TableScan || q.Where != nil {
		return s.scan(ctx, statement, workers, consume)
	}
	sums, err := s.ScanAndSum(ctx, statement, tree.NewBigint(0), workers, consume)
	if err == nil {
		s.wholes[s.nameOf(q.From.Table)] = sums
	}
	return err
}

func (s *snapshot) Stats(ctx context.Context, described *tree.Table) (stats pushdown.TableStats, err error) {
	tables, err := s.tables(ctx, []tableName{s.nameOf(described)})
	if len(tables) == 0 {
		return stats, err
	}
	t := tables[0]
	stats.Rows, stats.Bytes = t.rows, t.bytes
	leading, _, _ := strings.Cut(t.sortingKey, ",")
	for _, c := range t.columns {
		index := slices.IndexFunc(described.Columns, func(d tree.TableColumn) bool { return d.Name == c.name })
		if _, nullable := typeOf(c.spec); index >= 0 && !nullable {
			stats.NotNull = append(stats.NotNull, index)
		}
		if index >= 0 && (c.partitions || c.name == leading) {
			stats.Seekable = append(stats.Seekable, index)
		}
	}
	return stats, err
}

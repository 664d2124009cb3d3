package clickhouse

import (
	"context"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

// snapshot cannot hold tables still: each of ClickHouse's queries sees them as they are when it starts. It is Unsteady, and
// makes sure that a table's state and fingerprint are never from later than its rows, so that a change is always found.
type snapshot struct {
	*source
	states map[tableName]pushdown.TableState
	wholes map[tableName]map[int64]catalog.Fingerprint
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
	delete(s.wholes, s.nameOf(table))
	now, err := s.source.Probe(ctx, []*tree.Table{table})
	return err == nil && (now[0].Token == "" || now[0].Token != s.states[s.nameOf(table)].Token), err
}

func (s *snapshot) Scan(ctx context.Context, statement *pushdown.Statement, workers int, consume func(int, *value.Batch) error) error {
	if q := statement.Query; q.From != nil && q.From.Kind == tree.TableScan && q.Where == nil {
		if _, err := s.Fingerprints(ctx, &pushdown.Statement{Query: tree.NewSelect(q.From), Settings: statement.Settings}); err != nil {
			return err
		}
	}
	return s.scan(ctx, statement, workers, consume)
}

// rowHash names a column that every table is given here: the hash of all its others. No column of ClickHouse has no name.
const rowHash = ""

func (s *snapshot) Fingerprints(ctx context.Context, statement *pushdown.Statement) (map[int64]catalog.Fingerprint, error) {
	q, first := *statement.Query, statement.Query.From.Leaves()[0]
	whole := len(q.Targets) == 0
	if known := s.wholes[s.nameOf(first.Table)]; whole && known != nil {
		return known, nil
	}
	table := *first.Table
	table.Columns = append(slices.Clip(table.Columns), tree.TableColumn{Name: rowHash, Type: value.Int8})
	hashed := tree.NewScan(first.ID, &table)
	q.From = tree.BottomUp(tree.Mapper{Relation: func(r *tree.Relation) *tree.Relation {
		if r == first {
			return hashed
		}
		return r
	}}).Relation(q.From)
	bucket := tree.NewBigint(0)
	if !whole && q.Targets[0].Expr.Kind != tree.Const {
		q.GroupBy = []*tree.Expr{q.Targets[0].Expr}
	}
	if !whole {
		bucket = q.Targets[0].Expr
	}
	q.Grouped, q.Targets = true, []tree.Target{
		{Expr: bucket}, {Expr: tree.NewAggregate("count", value.Int8)}, {Expr: tree.NewAggregate("sum", value.Numeric, hashed.Column(len(table.Columns)-1))},
	}
	rows, err := s.Run(ctx, &pushdown.Statement{Query: &q, Settings: statement.Settings, Inputs: statement.Inputs})
	if err != nil {
		return nil, err
	}
	sums, err := value.Collect(rows)
	prints := map[int64]catalog.Fingerprint{}
	for _, row := range sums {
		if row[1].Int() > 0 {
			sum, _, _ := row[2].Big()
			prints[row[0].Int()] = catalog.Fingerprint{Rows: row[1].Int(), Hash: new(big.Int).And(sum, new(big.Int).SetUint64(math.MaxUint64)).Uint64()}
		}
	}
	if whole && err == nil {
		s.wholes[s.nameOf(first.Table)] = prints
	}
	return prints, err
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

func (s *snapshot) Export(ctx context.Context, statement *pushdown.Statement) (login, sql string, err error) {
	p, err := s.newPlan(ctx, statement)
	if err != nil {
		return "", "", err
	}
	sql, _ = p.query(p.folded)
	return s.client.Login(), sql, nil
}

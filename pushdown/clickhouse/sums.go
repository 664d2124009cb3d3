package clickhouse

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

// rowHash names a column that a table is given here: the hash of its others that are not Hidden. No column of ClickHouse has no name.
const rowHash = ""

// withHashes gives a copy of a query, and the hashes of its first so many tables. That of the first covers all columns, and
// the others those that the query uses.
func withHashes(q *tree.Query, tables int) (_ *tree.Query, hashes []*tree.Expr) {
	leaves, hashed := q.From.Leaves()[:tables], *q
	hashed.From = tree.BottomUp(tree.Mapper{Relation: func(r *tree.Relation) *tree.Relation {
		at := slices.Index(leaves, r)
		if at < 0 {
			return r
		}
		table := *r.Table
		table.Columns = append(slices.Clip(table.Columns), tree.TableColumn{Name: rowHash, Type: value.Int8})
		for i := range r.Table.Columns {
			table.Columns[i].Hidden = at > 0 && !q.Contains(func(e *tree.Expr) bool { return e.Kind == tree.Column && e.Rel == r.ID && e.Index == i })
		}
		scan := tree.NewScan(r.ID, &table)
		hashes = append(hashes, scan.Column(len(r.Table.Columns)))
		return scan
	}}).Relation(q.From)
	return &hashed, hashes
}

func (s *snapshot) Fingerprints(ctx context.Context, statement *pushdown.Statement) (map[int64]catalog.Fingerprint, error) {
	q := statement.Query
	if len(q.Targets) > 0 {
		return s.sum(ctx, statement, 1, q.Targets[0].Expr)
	} else if known := s.wholes[s.nameOf(q.From.Table)]; known != nil {
		return known, nil
	}
	return s.sum(ctx, statement, 1, tree.NewBigint(0))
}

func (s *snapshot) Sums(ctx context.Context, statement *pushdown.Statement, by *tree.Expr) (map[int64]catalog.Fingerprint, error) {
	return s.sum(ctx, statement, len(statement.Query.From.Leaves()), by)
}

func (s *snapshot) sum(ctx context.Context, statement *pushdown.Statement, tables int, by *tree.Expr) (map[int64]catalog.Fingerprint, error) {
	q, hashes := withHashes(statement.Query, tables)
	q.Grouped, q.Targets = true, []tree.Target{{Expr: by}, {Expr: tree.NewAggregate("count", value.Int8)}}
	if by.Kind != tree.Const {
		q.GroupBy = []*tree.Expr{by}
	}
	for _, hash := range hashes {
		q.Targets = append(q.Targets, tree.Target{Expr: tree.NewAggregate("sum", value.Numeric, hash)})
	}
	rows, err := s.Run(ctx, &pushdown.Statement{Query: q, Settings: statement.Settings, Inputs: statement.Inputs})
	if err != nil {
		return nil, err
	}
	groups, err := value.Collect(rows)
	sums := map[int64]catalog.Fingerprint{}
	for _, group := range groups {
		sum := catalog.Fingerprint{Rows: group[1].Int()}
		for _, total := range group[2:] {
			if !total.IsNull() {
				n, _, _ := total.Big()
				sum.Hash += new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
			}
		}
		if sum.Rows > 0 {
			sums[group[0].Int()] = sum
		}
	}
	return sums, err
}

// selectingHashes gives a statement with more targets: the hash of each of its tables.
func selectingHashes(statement *pushdown.Statement) *pushdown.Statement {
	extended := *statement
	q, hashes := withHashes(statement.Query, len(statement.Query.From.Leaves()))
	extended.Query, q.Targets = q, slices.Clip(q.Targets)
	for _, hash := range hashes {
		q.Targets = append(q.Targets, tree.Target{Expr: hash})
	}
	return &extended
}

func (s *snapshot) Export(ctx context.Context, statement *pushdown.Statement) (login, sql string, err error) {
	p, err := s.newPlan(ctx, selectingHashes(statement))
	if err != nil {
		return "", "", err
	}
	sql, ok := p.query(p.folded)
	if !ok {
		return "", "", nil
	}
	var hashes []string
	for i := len(statement.Query.Targets); i < len(p.folded.Targets); i++ {
		hashes = append(hashes, fmt.Sprintf("ifNull(c%d, 0)", i))
	}
	return s.client.Login(), "SELECT *, " + strings.Join(hashes, " + ") + " AS row_hash FROM (" + sql + ")", nil
}

func (s *snapshot) ScanAndSum(ctx context.Context, statement *pushdown.Statement, by *tree.Expr, workers int, consume func(int, *value.Batch) error) (map[int64]catalog.Fingerprint, error) {
	extended, own := selectingHashes(statement), len(statement.Query.Targets)
	targets := extended.Query.Targets
	key := slices.IndexFunc(targets, func(t tree.Target) bool { return t.Expr == by })
	found := make([][]catalog.Fingerprint, max(1, workers)) // by worker and key
	err := s.scan(ctx, extended, workers, func(worker int, batch *value.Batch) error {
		sums, at := found[worker], by.Value.Int()
		for row := range batch.Rows {
			if key >= 0 {
				at = batch.Columns[key].Ints[row]
			}
			for int64(len(sums)) <= at {
				sums = append(sums, catalog.Fingerprint{})
			}
			sums[at].Rows++
			for i := own; i < len(targets); i++ {
				sums[at].Hash += uint64(batch.Columns[i].Ints[row])
			}
		}
		found[worker] = sums
		return consume(worker, &value.Batch{Rows: batch.Rows, Columns: batch.Columns[:own]})
	})
	sums := map[int64]catalog.Fingerprint{}
	for _, partial := range found {
		for at, sum := range partial {
			sums[int64(at)] = sums[int64(at)].Plus(sum)
		}
	}
	return sums, err
}

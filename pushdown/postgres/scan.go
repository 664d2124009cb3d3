package postgres

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"
	"golang.org/x/sync/errgroup"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

const (
	// Each piece of a scan is planned, and hashes its joins, anew: so pieces are large and few.
	minPieceRows    = 100_000
	piecesPerWorker = 4
)

func (n *snapshot) Scan(ctx context.Context, statement *pushdown.Statement, workers int, consume func(int, *value.Batch) error) error {
	queries, err := n.split(ctx, statement, workers)
	if err != nil {
		return err
	}
	pieces := make(chan pushdown.Statement, len(queries))
	for _, q := range queries {
		pieces <- pushdown.Statement{Query: q, Settings: statement.Settings, Inputs: statement.Inputs, Serial: statement.Serial}
	}
	close(pieces)

	group, ctx := errgroup.WithContext(ctx)
	// A pooler may keep a further reader waiting for as long as the first has its connection.
	wanted, enough := context.WithCancel(ctx)
	defer enough()
	for worker := range max(1, min(workers, len(queries))) {
		group.Go(func() error {
			reader := n
			if worker == 0 {
				defer enough()
			} else {
				if reader = n.share(wanted, scannedTables(statement.Query)); reader == nil {
					return nil
				}
				defer reader.Close()
			}
			batches := newBatcher(statement.Query, func(batch *value.Batch) error { return consume(worker, batch) })
			for piece := range pieces {
				if err := reader.read(ctx, &piece, batches); err != nil {
					return err
				}
				if worker > 0 && n.source.pool.waiting.Load() > 0 {
					break // the first worker will see to the rest
				}
			}
			return batches.flush()
		})
	}
	err = group.Wait()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.scanned = err == nil
	return err
}

func scannedTables(q *tree.Query) (tables []*tree.Table) {
	for _, r := range q.Relations() {
		if r.Kind == tree.TableScan {
			tables = append(tables, r.Table)
		}
	}
	return tables
}

func (n *snapshot) read(ctx context.Context, statement *pushdown.Statement, batches *batcher) error {
	r, err := newRequest(statement)
	if err != nil {
		return err
	}
	// COPY takes no parameters, and has one format for all columns.
	r.copy = len(r.params) == 0 && !slices.Contains(r.formats, pgtype.TextFormatCode)
	return eachRow(ctx, n, r, batches.add)
}

// split divides a scan by ranges of its first table's blocks. In a partitioned table, each range applies to every
// partition, so only the parent need be granted.
func (n *snapshot) split(ctx context.Context, statement *pushdown.Statement, workers int) ([]*tree.Query, error) {
	q := statement.Query
	whole, driver := []*tree.Query{q}, drivingTable(q.From)
	if workers < 2 || n.exported == "" || driver == nil {
		return whole, nil
	}
	storage, err := n.storageOf(ctx, driver.Table)
	if err != nil || !storage.Addressable || storage.Rows < 2*minPieceRows {
		return whole, err
	}
	rows, err := n.estimateRows(ctx, statement)
	count := min(rows/minPieceRows, int64(workers*piecesPerWorker), storage.MostBlocks)
	if err != nil || count < 2 {
		return whole, err
	}

	from, system := withSystemColumns(q.From, systemColumn("ctid", pgtype.TIDOID))
	ctid := system[0]
	bound := func(operator string, piece int64) *tree.Expr {
		if piece == 0 || piece == count {
			return nil
		}
		start := value.OfText(fmt.Sprintf("(%d,0)", storage.MostBlocks*piece/count))
		return tree.NewOperator(operator, value.Bool, ctid, tree.NewConst(start, ctid.Type))
	}
	queries := make([]*tree.Query, count)
	for i := range count {
		piece := *q
		piece.From, piece.Where = from, tree.NewAnd(q.Where, bound(">=", i), bound("<", i+1))
		queries[i] = &piece
	}
	return queries, nil
}

// drivingTable finds a table from just one row of which each row of from stems, or gives nil.
func drivingTable(from *tree.Relation) *tree.Relation {
	for from != nil && (from.Kind == tree.InnerJoin || from.Kind == tree.LeftJoin) {
		from = from.Left
	}
	if from == nil || !from.IsWholeTable() {
		return nil
	}
	return from
}

func systemColumn(name string, oid uint32) tree.TableColumn {
	return tree.TableColumn{Name: name, Type: value.Type{OID: oid}}
}

// withSystemColumns adds columns to the driving table of from, and gives references to them.
func withSystemColumns(from *tree.Relation, columns ...tree.TableColumn) (_ *tree.Relation, added []*tree.Expr) {
	if from.IsJoin() {
		join := *from
		join.Left, added = withSystemColumns(from.Left, columns...)
		return &join, added
	}
	table := *from.Table
	table.Columns = slices.Concat(table.Columns, columns)
	scan := tree.NewScan(from.ID, &table)
	for i := range columns {
		added = append(added, scan.Column(len(from.Table.Columns)+i))
	}
	return scan, added
}

func (n *snapshot) estimateRows(ctx context.Context, statement *pushdown.Statement) (int64, error) {
	r, err := newRequest(statement)
	if err != nil {
		return 0, err
	}
	var plans [1]struct {
		Plan struct {
			Rows float64 `json:"Plan Rows"`
		}
	}
	err = fetchJSON(ctx, n, &plans, &request{sql: "EXPLAIN (FORMAT json) " + r.sql, params: r.params, settings: r.settings})
	return int64(min(plans[0].Plan.Rows, 1e15)), err
}

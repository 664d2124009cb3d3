package postgres

import (
	"context"
	"math"
	"math/big"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

func (n *snapshot) Fingerprints(ctx context.Context, statement *pushdown.Statement) (map[int64]catalog.Fingerprint, error) {
	q := *statement.Query
	first := drivingTable(q.From)
	if first == nil {
		return nil, sqlerr.Unsupported("only the rows of a table have fingerprints")
	}
	stored, err := n.storageOf(ctx, first.Table)
	if err != nil {
		return nil, err
	}
	hash := contentHash(first)
	// Refreshing a materialized view gives every row a new version, though few of them may differ.
	if stored.Addressable && first.Table.Kind != tree.MaterializedView {
		var system []*tree.Expr
		q.From, system = withSystemColumns(q.From, systemColumn("xmin", pgtype.XIDOID), systemColumn("tableoid", pgtype.OIDOID))
		hash = hashText(system[0], tree.NewCast(system[1], value.Int8))
	}
	bucket := tree.NewConst(value.OfInt(0), value.Int8)
	if len(q.Targets) > 0 {
		bucket = q.Targets[0].Expr
		q.GroupBy = []*tree.Expr{bucket}
	}
	q.Grouped = true
	q.Targets = []tree.Target{
		{Expr: tree.NewCast(bucket, value.Int8)},
		{Expr: tree.NewAggregate("count", value.Int8)},
		{Expr: tree.NewAggregate("sum", value.Numeric, hash)},
	}
	rows, err := n.Run(ctx, &pushdown.Statement{Query: &q, Settings: statement.Settings, Inputs: statement.Inputs, Serial: statement.Serial})
	if err != nil {
		return nil, err
	}
	table, err := value.Collect(rows)
	sums := make(map[int64]catalog.Fingerprint, len(table))
	low64 := new(big.Int).SetUint64(math.MaxUint64)
	for _, row := range table {
		if count := row[1].Int(); count > 0 {
			sum, _, _ := row[2].Big()
			sums[row[0].Int()] = catalog.Fingerprint{Rows: count, Hash: new(big.Int).And(sum, low64).Uint64()}
		}
	}
	return sums, err
}

// contentHash stands in for a row's version where there is none to read.
func contentHash(table *tree.Relation) *tree.Expr {
	row := &tree.Expr{Kind: tree.Row, Type: value.Record}
	for i := range table.Columns {
		row.Args = append(row.Args, table.Column(i))
	}
	return hashText(row, tree.NewConst(value.OfInt(0), value.Int8))
}

func hashText(e, seed *tree.Expr) *tree.Expr {
	return tree.NewCall("hashtextextended", value.Int8, tree.NewCast(e, value.Text), seed)
}

package postgres

import (
	"context"
	_ "embed"
	"slices"

	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/pushdown"
)

var (
	// familySQL follows a CTE named roots.
	//go:embed sql/family.sql
	familySQL string
	//go:embed sql/storage.sql
	storageSQL string
)

// storage is how a table is kept, with its partitions or other children.
type storage struct {
	Rows, Bytes, MostBlocks int64
	Addressable             bool // its rows can be selected by ctid
	NotNull, Seekable       []string
}

func (n *snapshot) storageOf(ctx context.Context, table *tree.Table) (result storage, err error) {
	sql := "WITH RECURSIVE roots AS (SELECT $1::text::regclass::oid AS oid),\n" + familySQL + storageSQL
	err = queryJSON(ctx, n, &result, sql, []byte(sqlprint.TableName(table)))
	return result, err
}

func (n *snapshot) Stats(ctx context.Context, table *tree.Table) (pushdown.TableStats, error) {
	found, err := n.storageOf(ctx, table)
	stats := pushdown.TableStats{Rows: found.Rows, Bytes: found.Bytes}
	for i, column := range table.Columns {
		if slices.Contains(found.NotNull, column.Name) {
			stats.NotNull = append(stats.NotNull, i)
		}
		if slices.Contains(found.Seekable, column.Name) {
			stats.Seekable = append(stats.Seekable, i)
		}
	}
	return stats, err
}

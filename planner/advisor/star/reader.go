package star

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

// Reader asks a source about its data, and remembers the answers. It serves one goroutine at a time.
type Reader struct {
	Source   pushdown.Source
	Schema   *tree.Schema
	Settings value.Settings

	rows    map[string]int64
	unique  map[string]bool
	samples map[string]*Sample // the latest of each fact table
}

// NewReader makes a reader that knows nothing yet.
func NewReader(source pushdown.Source, schema *tree.Schema, settings value.Settings) *Reader {
	return &Reader{source, schema, settings, map[string]int64{}, map[string]bool{}, map[string]*Sample{}}
}

// Scope is what the reader's SQL, and a model, can name.
func (r *Reader) Scope() binder.Scope {
	return binder.Scope{Schema: r.Schema, SearchPath: []string{"public"}}
}

// Query runs one SELECT.
func (r *Reader) Query(ctx context.Context, sql string) (value.Table, error) {
	rows, err := r.start(ctx, sql)
	if err != nil {
		return nil, err
	}
	return value.Collect(rows)
}

func (r *Reader) start(ctx context.Context, sql string) (value.Rows, error) {
	statements, err := binder.Parse(sql)
	if err != nil {
		return nil, err
	}
	query, _, err := r.Scope().Bind(statements[0], nil)
	if err != nil {
		return nil, err
	}
	return r.Source.Run(ctx, &pushdown.Statement{Query: query, Settings: r.Settings})
}

// Rows estimates a table's rows. They are counted if the source has no statistics.
func (r *Reader) Rows(ctx context.Context, table *tree.Table) (int64, error) {
	if rows := r.rows[table.String()]; rows > 0 {
		return rows, nil
	}
	snapshot, err := r.Source.Snapshot(ctx, []*tree.Table{table})
	if err != nil {
		return 0, err
	}
	stats, err := snapshot.Stats(ctx, table)
	snapshot.Close()
	if err == nil && stats.Rows == 0 {
		var counted value.Table
		if counted, err = r.Query(ctx, "SELECT count(*) FROM "+TableSQL(table)); err == nil {
			stats.Rows = counted[0][0].Int()
		}
	}
	r.rows[table.String()] = stats.Rows
	return stats.Rows, err
}

// Unique reports whether no two rows of a table agree in some columns, by a constraint or else by its data.
func (r *Reader) Unique(ctx context.Context, table *tree.Table, columns []int) (bool, error) {
	for _, key := range table.Keys {
		if key.References == nil && !slices.ContainsFunc(key.Columns, func(c int) bool { return !slices.Contains(columns, c) }) {
			return true, nil
		}
	}
	var names []string
	for _, column := range columns {
		names = append(names, builtin.QuoteIdentifier(table.Columns[column].Name))
	}
	list := strings.Join(names, ", ")
	rows := fmt.Sprintf("SELECT %s FROM %s WHERE %s IS NOT NULL", list, TableSQL(table), strings.Join(names, " IS NOT NULL AND "))
	if unique, known := r.unique[rows]; known {
		return unique, nil
	}
	// A key that repeats mostly does so early, and then a large table need not be read.
	for _, limit := range []string{fmt.Sprint(sampledRows), "ALL"} {
		repeated, err := r.Query(ctx, fmt.Sprintf("SELECT 1 FROM (%s LIMIT %s) keys GROUP BY %s HAVING count(*) > 1 LIMIT 1", rows, limit, list))
		if err != nil {
			return false, err
		}
		if len(repeated) > 0 {
			r.unique[rows] = false
			return false, nil
		}
	}
	r.unique[rows] = true
	return true, nil
}

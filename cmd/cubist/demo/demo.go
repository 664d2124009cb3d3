// Package demo owns the sample project: three years of an invented chain of outdoor shops, its cubes and some queries.
package demo

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	_ "github.com/duckdb/duckdb-go/v2" // the driver that generates the data
	"golang.org/x/sync/errgroup"
)

// Project is the name of the sample project.
const Project = "shop"

// The bounds of the number of sales.
const (
	MinRows = 1000
	MaxRows = 1_000_000_000
)

const months = 36

var (
	//go:embed shop.yaml
	projectFile []byte
	//go:embed lookups.sql
	lookupsSQL string
	//go:embed sales.sql
	salesSQL string
	//go:embed queries.sql
	queriesSQL string
)

// Query is one to try.
type Query struct{ Title, SQL string }

// Queries lists some that the cubes answer.
func Queries() (queries []Query) {
	for block := range strings.SplitSeq(strings.TrimSpace(queriesSQL), "\n\n") {
		title, sql, _ := strings.Cut(block, "\n")
		queries = append(queries, Query{strings.TrimPrefix(title, "-- "), sql})
	}
	return queries
}

// Generate writes the project file and the Parquet files into dir, and gives the project file's path. It keeps data of
// the same size that is there already, and a project file that is there, as the user may have edited it.
func Generate(ctx context.Context, dir string, rows int64, progress func(fraction float64)) (string, error) {
	marker, size := filepath.Join(dir, "rows"), strconv.FormatInt(rows, 10)
	if finished, _ := os.ReadFile(marker); string(finished) != size {
		data := filepath.Join(dir, "data")
		if err := errors.Join(os.RemoveAll(marker), os.MkdirAll(filepath.Join(data, "sales"), 0o700)); err != nil {
			return "", err
		}
		if err := writeTables(ctx, data, rows, progress); err != nil {
			return "", err
		}
		if err := os.WriteFile(marker, []byte(size), 0o600); err != nil {
			return "", err
		}
	}
	path := filepath.Join(dir, "shop.yaml")
	_, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.WriteFile(path, projectFile, 0o600)
	}
	return path, err
}

func writeTables(ctx context.Context, dir string, rows int64, progress func(fraction float64)) error {
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false&autoload_known_extensions=false&threads=1")
	if err != nil {
		return err
	}
	defer db.Close()
	write := func(ctx context.Context, query, file string) error {
		path := strings.ReplaceAll(filepath.Join(dir, file), "'", "''")
		_, err := db.ExecContext(ctx, fmt.Sprintf("COPY (%s) TO '%s' (FORMAT parquet)", query, path))
		return err
	}
	if _, err := db.ExecContext(ctx, fmt.Sprintf("CREATE MACRO total_rows() AS %d; %s", rows, lookupsSQL)); err != nil {
		return err
	}
	for _, table := range []string{"product", "store"} {
		if err := write(ctx, "FROM "+table, table+".parquet"); err != nil {
			return err
		}
	}
	// A month is too small for DuckDB to share among threads, so the months run side by side.
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(runtime.GOMAXPROCS(0))
	for i := range months {
		month := time.Date(2023, time.Month(1+i), 1, 0, 0, 0, 0, time.UTC).Format("2006-01")
		writers.Go(func() error {
			return write(ctx, strings.ReplaceAll(salesSQL, "YYYY-MM", month), filepath.Join("sales", month+".parquet"))
		})
		progress(float64(i) / months)
	}
	return writers.Wait()
}

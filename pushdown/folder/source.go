// Package folder owns the source that is a folder of Parquet and CSV files: which files make a table, what their columns
// are, and when they have changed. Package duck runs the queries.
package folder

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/duck"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

const defaultSchema = "public"

// cachedFiles bounds what is remembered of files: far more than a folder that can be listed every few seconds holds.
const cachedFiles = 1 << 18

type source struct {
	root   string
	tables []pushdown.FileTable // those that the project declares
	db     *driver.DB

	// counts holds the rows of a file for each value of a fingerprint query's target.
	counts *lru.Cache[countsKey, map[int64]int64]
}

// Open gives the source for the folder at config.URL. It reads no file yet.
func Open(config pushdown.Config) (pushdown.Source, error) {
	root, err := filepath.Abs(config.URL)
	if err != nil {
		return nil, unreachable(config.URL, err)
	}
	// DuckDB removes the directory that it spills to, so each has its own.
	spill := cmp.Or(config.TempDir, os.TempDir())
	if err := os.MkdirAll(spill, 0o700); err != nil {
		return nil, err
	}
	db, err := driver.OpenWithin(config.Memory, filepath.Join(spill, "cubist-spill-"+rand.Text()), root)
	if err != nil {
		return nil, err
	}
	counts, _ := lru.New[countsKey, map[int64]int64](cachedFiles)
	return &source{root: root, tables: config.Files, db: db, counts: counts}, nil
}

func unreachable(root string, cause error) error {
	return sqlerr.New(pgerrcode.ConnectionFailure, "cannot read the folder %s: %w", root, cause)
}

func (s *source) String() string { return "folder " + s.root }
func (s *source) Close()         { s.db.Close() }

func (s *source) Tables(context.Context) (names []pushdown.TablePattern, err error) {
	places, err := s.places()
	for _, place := range places {
		names = append(names, pushdown.TablePattern{Schema: place.Schema, Name: place.Name})
	}
	return names, err
}

func (s *source) Describe(ctx context.Context, patterns []pushdown.TablePattern) (*tree.Schema, error) {
	places, err := s.places()
	if err != nil {
		return nil, err
	}
	schema := &tree.Schema{TimeZone: "UTC", Collations: duck.Collations()}
	for _, place := range places {
		if !slices.ContainsFunc(patterns, func(p pushdown.TablePattern) bool {
			return p.Schema == place.Schema && (p.Name == "" || p.Name == place.Name)
		}) {
			continue
		}
		content, err := s.list(ctx, place)
		if err != nil {
			return nil, err
		}
		// An empty sub-folder is an empty table if its columns are known. A wrong path must not pass for one.
		if len(content.files) == 0 && (len(place.Columns) == 0 || !s.has(place.Path)) {
			continue
		}
		columns, err := s.columns(ctx, content)
		if err != nil {
			return nil, err
		}
		schema.Tables = append(schema.Tables, &tree.Table{
			Schema: place.Schema, Name: place.Name, OID: pushdown.OIDOf(place.Schema, place.Name), Kind: tree.PlainTable, Columns: columns,
		})
	}
	return schema, nil
}

func (s *source) Run(ctx context.Context, statement *pushdown.Statement) (value.Rows, error) {
	return s.newSnapshot().Run(ctx, statement)
}

func (s *source) Probe(ctx context.Context, tables []*tree.Table) ([]pushdown.TableState, error) {
	return s.newSnapshot().Probe(ctx, tables)
}

func (s *source) Snapshot(ctx context.Context, tables []*tree.Table) (pushdown.Snapshot, error) {
	snapshot := s.newSnapshot()
	for _, table := range tables {
		// A fault of one table is kept for when it is read.
		if _, err := snapshot.content(ctx, table); isFatal(ctx, err) {
			return nil, err
		}
	}
	return snapshot, nil
}

// isFatal reports whether err concerns more than one table.
func isFatal(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || sqlerr.Is(err, pgerrcode.ConnectionFailure))
}

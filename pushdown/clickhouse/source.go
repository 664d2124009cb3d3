// Package clickhouse owns the source that is a ClickHouse database: its tables and their types, when they have changed,
// and which part of a query it can run with PostgreSQL's meaning. Package duck finishes the rest.
package clickhouse

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// defaultSchema stands for the URL's database. Any other schema is the database of that name.
const defaultSchema = "public"

type source struct {
	client *chclient.Client
	db     *driver.DB
	zone   atomic.Pointer[string] // the server's, once known
}

// Open gives the source at config.URL. It does not connect yet.
func Open(config pushdown.Config) (pushdown.Source, error) {
	address, err := chclient.Parse(config.URL)
	if err != nil {
		return nil, err
	}
	s := &source{}
	if s.client, err = chclient.New(address, max(1, config.Connections)); err != nil {
		return nil, err
	}
	if s.db, err = driver.OpenWithin(config.Memory, filepath.Join(cmp.Or(config.TempDir, os.TempDir()), "cubist-spill-"+rand.Text())); err != nil {
		s.client.Close()
		return nil, err
	}
	return s, nil
}

func (s *source) String() string { return s.client.String() }

func (s *source) Close() {
	s.db.Close()
	s.client.Close()
}

func (s *source) databaseOf(schema string) string {
	if schema == defaultSchema {
		return s.client.Database
	}
	return schema
}

func (s *source) nameOf(table *tree.Table) tableName {
	return tableName{s.databaseOf(table.Schema), table.Name}
}

// tableName is a table's in ClickHouse.
type tableName struct{ database, table string }

func (n tableName) sql() string {
	return chclient.Identifier(n.database) + "." + chclient.Identifier(n.table)
}

func (s *source) timeZone(ctx context.Context) (string, error) {
	if zone := s.zone.Load(); zone != nil {
		return *zone, nil
	}
	rows, err := s.client.Rows(ctx, "SELECT timezone()")
	if err != nil {
		return "", err
	}
	zone := rows[0][0].Text()
	if isUTC(zone) {
		zone = "UTC"
	}
	s.zone.Store(&zone)
	return zone, nil
}

func isUTC(zone string) bool { return zone == "UTC" || zone == "Etc/UTC" || zone == "GMT" }

package harness

import (
	"context"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2" // the database/sql driver

	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/sqlprint"
)

// DuckDB is an embedded database that makes and converts test data.
type DuckDB struct {
	*sql.DB
	t testing.TB
}

// OpenDuckDB opens a file, or with an empty path a database in memory, for as long as the test lasts.
func OpenDuckDB(t testing.TB, path string) DuckDB {
	t.Helper()
	db, err := sql.Open("duckdb", path+"?autoinstall_known_extensions=false")
	Must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	db.SetMaxOpenConns(1) // variables and temporary tables belong to a connection
	d := DuckDB{db, t}
	d.Do("SET temp_directory = " + sqlprint.Literal(t.TempDir()) + "; SET TimeZone = 'UTC'")
	return d
}

// Do runs statements that must succeed.
func (d DuckDB) Do(statements string) {
	d.t.Helper()
	if _, err := d.Exec(statements); err != nil {
		d.t.Fatalf("%v\nin: %.300s", err, statements)
	}
}

// Strings runs a query that must succeed, and gives its fields as database/sql prints them.
func (d DuckDB) Strings(query string) (table [][]string) {
	d.t.Helper()
	rows, err := d.Query(query)
	Must(d.t, err)
	defer rows.Close()
	names, err := rows.Columns()
	Must(d.t, err)
	fields := make([]any, len(names))
	for rows.Next() {
		for i := range fields {
			fields[i] = new(any)
		}
		Must(d.t, rows.Scan(fields...))
		row := make([]string, len(fields))
		for i, field := range fields {
			row[i] = Null
			if v := *field.(*any); v != nil {
				row[i] = fmt.Sprint(v)
			}
		}
		table = append(table, row)
	}
	Must(d.t, rows.Err())
	return table
}

// ToParquet writes each table to TABLE.parquet in dir.
func (d DuckDB) ToParquet(dir string, tables ...string) {
	d.t.Helper()
	for _, table := range tables {
		d.Do(fmt.Sprintf("COPY %s TO %s", sqlprint.Identifier(table), sqlprint.Literal(filepath.Join(dir, table+".parquet"))))
	}
}

// ToPostgres copies each table's rows into the PostgreSQL table of that name.
func (d DuckDB) ToPostgres(url string, tables ...string) {
	d.t.Helper()
	conn, path := pgtest.Connect(d.t, url).PgConn(), filepath.Join(d.t.TempDir(), "rows.csv")
	for _, table := range tables {
		d.Do(fmt.Sprintf("COPY %s TO %s", sqlprint.Identifier(table), sqlprint.Literal(path)))
		file, err := os.Open(path)
		Must(d.t, err)
		_, err = conn.CopyFrom(context.Background(), file, "COPY "+sqlprint.Identifier(table)+" FROM STDIN (FORMAT csv, HEADER)")
		Must(d.t, err)
		Must(d.t, file.Close())
		Must(d.t, os.Remove(path))
	}
}

// ParquetCopy writes the tables of a PostgreSQL database's public schema to a temporary folder, and gives its path.
// Their columns must be of types that DuckDB knows by PostgreSQL's names.
func ParquetCopy(t testing.TB, url string) string {
	t.Helper()
	dir, path := t.TempDir(), filepath.Join(t.TempDir(), "rows.csv")
	duck, conn := OpenDuckDB(t, ""), pgtest.Connect(t, url).PgConn()
	for _, table := range Query(t, url, `
		SELECT relname, string_agg(quote_ident(attname) || ' ' || format_type(atttypid, atttypmod), ', ' ORDER BY attnum)
		FROM pg_class c JOIN pg_attribute ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped
		WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace GROUP BY relname`) {
		name := sqlprint.Identifier(table[0])
		file, err := os.Create(path)
		Must(t, err)
		_, err = conn.CopyTo(context.Background(), file, "COPY "+name+" TO STDOUT (FORMAT csv, HEADER)")
		Must(t, err)
		Must(t, file.Close())
		duck.Do(fmt.Sprintf("CREATE TABLE %s (%s); COPY %[1]s FROM %[3]s (HEADER, ALLOW_QUOTED_NULLS false)", name, table[1], sqlprint.Literal(path)))
		duck.ToParquet(dir, table[0])
	}
	return dir
}

package bench

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/sqlprint"
)

// client is how an application would use an engine. Every field is decoded, and both ways take one round trip.
type client interface {
	// prepare parses and plans a query once. Its runs keep no rows.
	prepare(query string) func()
	// send runs a query that the engine has not seen.
	send(query string) result
}

// result is the fields of all rows, one after another.
type result struct {
	width  int
	fields []any
}

func (r *result) add(targets []any) {
	for _, target := range targets {
		r.fields = append(r.fields, reflect.ValueOf(target).Elem().Interface())
	}
}

func (r result) answer() harness.Answer {
	answer := harness.Answer{Columns: make([]harness.Column, r.width)}
	for i, field := range r.fields {
		if i%r.width == 0 {
			answer.Rows = append(answer.Rows, nil)
		}
		if wrapped, ok := field.(driver.Valuer); ok {
			field, _ = wrapped.Value()
		}
		answer.Rows[i/r.width] = append(answer.Rows[i/r.width], fmt.Sprint(field))
	}
	return answer
}

type wireClient struct {
	b    *testing.B
	conn *pgx.Conn
}

// connectToCubist makes sure that all that is timed comes from a cuboid.
func connectToCubist(b *testing.B, server *harness.Server) client {
	conn := pgtest.Connect(b, server.URL)
	_, err := conn.Exec(context.Background(), "SET cubist.pushdown = off; SET cubist.cache = off")
	harness.Must(b, err)
	return wireClient{b, conn}
}

func (c wireClient) prepare(query string) func() {
	return func() { c.read(query, pgx.QueryExecModeCacheStatement, false) }
}

func (c wireClient) send(query string) result { return c.read(query, pgx.QueryExecModeExec, true) }

func (c wireClient) read(query string, mode pgx.QueryExecMode, keep bool) result {
	rows, _ := c.conn.Query(context.Background(), query, mode) // an error is also in rows.Err
	targets := make([]any, len(rows.FieldDescriptions()))
	for i, field := range rows.FieldDescriptions() {
		switch field.DataTypeOID {
		case pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID:
			targets[i] = new(pgtype.Int8)
		case pgtype.TextOID, pgtype.VarcharOID:
			targets[i] = new(pgtype.Text)
		default:
			targets[i] = new(any)
		}
	}
	r := result{width: len(targets)}
	for rows.Next() && rows.Scan(targets...) == nil {
		if keep {
			r.add(targets)
		}
	}
	if err := rows.Err(); err != nil {
		c.b.Fatalf("%v\nin: %s", err, strings.TrimSpace(query))
	}
	return r
}

type duckClient struct {
	b  *testing.B
	db harness.DuckDB
}

func (c duckClient) prepare(query string) func() {
	statement, err := c.db.Prepare(query)
	harness.Must(c.b, err)
	c.b.Cleanup(func() { _ = statement.Close() })
	return func() {
		rows, err := statement.Query()
		c.read(rows, err, false)
	}
}

func (c duckClient) send(query string) result {
	rows, err := c.db.Query(query)
	return c.read(rows, err, true)
}

func (c duckClient) read(rows *sql.Rows, err error, keep bool) result {
	if err != nil {
		c.b.Fatal(err)
	}
	defer rows.Close()
	names, _ := rows.Columns()
	r, row, targets := result{width: len(names)}, make([]any, len(names)), make([]any, len(names))
	for i := range row {
		targets[i] = &row[i]
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(targets...); keep {
			r.add(targets)
		}
	}
	if err != nil || rows.Err() != nil {
		c.b.Fatal(err, rows.Err())
	}
	return r
}

// viewsOf opens DuckDB on a folder's Parquet files.
func viewsOf(b *testing.B, dir string, tables ...string) harness.DuckDB {
	duck := harness.OpenDuckDB(b, "")
	for _, table := range tables {
		duck.Do(fmt.Sprintf("CREATE VIEW %s AS FROM %s", table, sqlprint.Literal(filepath.Join(dir, table+".parquet"))))
	}
	return duck
}

// serveManually starts Cubist with no cube built.
func serveManually(b *testing.B, projectText, source string) *harness.Server {
	project := harness.ParseProject(b, projectText)
	for _, cube := range project.Cubes() {
		cube["refresh"] = "manual"
	}
	return harness.Serve(b, harness.Config{Project: project.Text(b), Source: source})
}

package bench

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ClickHouse/ch-go"
	"github.com/ClickHouse/ch-go/proto"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/chtest"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/sqlprint"
)

// client is how an application would use an engine. Every field is decoded, and both ways take one round trip.
type client interface {
	// prepare parses and plans a query once. Its runs keep no rows.
	prepare(query string) func()
	// once runs a query that the engine has not seen, and keeps no rows.
	once(query string)
	// send gives the rows, to be checked.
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
		if instant, ok := field.(time.Time); ok {
			field = instant.UTC().Format(time.DateTime)
		}
		// One engine gives a date where another gives its midnight.
		answer.Rows[i/r.width] = append(answer.Rows[i/r.width], strings.TrimSuffix(fmt.Sprint(field), " 00:00:00"))
	}
	return answer
}

// check compares values, whatever type each engine gives them.
func check(b *testing.B, c harness.Case, engine string, got, want result) {
	checkWithin(b, 1e-12, c, engine, got, want)
}

func checkWithin(b *testing.B, tolerance float64, c harness.Case, engine string, got, want result) {
	answers := []harness.Answer{got.answer(), want.answer()}
	for _, answer := range answers {
		for i := range answer.Columns {
			answer.Columns[i].OID = pgtype.NumericOID
		}
	}
	if difference := (harness.Tolerance{pgtype.NumericOID: tolerance}).Difference(answers[0], answers[1], c.Ordered); difference != "" {
		b.Fatalf("%s is wrong on %s: %s\n%s", engine, c.Name, difference, c.SQL)
	}
}

type wireClient struct {
	b    *testing.B
	conn *pgx.Conn
}

// connectToCubist makes sure that all that is timed comes from a cuboid.
func connectToCubist(b *testing.B, server *harness.Server) wireClient {
	return connect(b, server.URL+onlyCuboids)
}

const onlyCuboids = "&cubist.pushdown=off&cubist.cache=off"

func connect(b *testing.B, url string) wireClient { return wireClient{b, pgtest.Connect(b, url)} }

func (c wireClient) prepare(query string) func() {
	return func() { c.read(query, pgx.QueryExecModeCacheStatement, false) }
}

func (c wireClient) once(query string) { c.read(query, pgx.QueryExecModeExec, false) }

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

func (c duckClient) once(query string) {
	rows, err := c.db.Query(query)
	c.read(rows, err, false)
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

// bestOfThreads gives DuckDB its better setting: for the smallest queries, that is one thread.
func (c duckClient) bestOfThreads(measure func() time.Duration) time.Duration {
	c.db.Do("SET threads = 1")
	single := measure()
	c.db.Do("RESET threads")
	return min(single, measure())
}

type houseClient struct {
	b      *testing.B
	server *chtest.Server
	conn   *ch.Client
}

// startHouse starts a ClickHouse with an empty database.
func startHouse(b *testing.B, database string) houseClient {
	server := chtest.Start(b, 1)[0]
	conn, err := ch.Dial(context.Background(), ch.Options{
		Address: server.Client.Host, ReadTimeout: time.Hour,
		Settings: chclient.Settings("prefer_column_name_to_alias=1", "low_cardinality_allow_in_native_format=0", "send_profile_events=0"),
	})
	harness.Must(b, err)
	b.Cleanup(func() { _ = conn.Close() })
	house := houseClient{b, server, conn}
	house.exec("CREATE DATABASE "+database, "USE "+database)
	return house
}

func (c houseClient) exec(statements ...string) {
	for _, statement := range statements {
		c.once(statement)
	}
}

// file gives the table function that reads a table's Parquet file.
func (c houseClient) file(dir, table string) string {
	return "file(" + chclient.Quote(c.server.Offer(filepath.Join(dir, table+".parquet"))) + ")"
}

// prepare has nothing to do: ClickHouse prepares no statements.
func (c houseClient) prepare(query string) func() { return func() { c.once(query) } }

func (c houseClient) once(query string) { c.read(query, func(proto.Results) {}) }

func (c houseClient) send(query string) (r result) {
	c.read("SELECT * APPLY (x -> ifNull(toString(x), '<nil>')) FROM ("+strings.TrimRight(query, "; \n")+")", func(block proto.Results) {
		r.width = len(block)
		for i := range block.Rows() * r.width {
			r.fields = append(r.fields, block[i%r.width].Data.(*proto.ColStr).Row(i/r.width))
		}
	})
	return r
}

func (c houseClient) read(query string, take func(proto.Results)) {
	var block proto.Results
	err := c.conn.Do(context.Background(), ch.Query{Body: query, Result: block.Auto(), OnResult: func(context.Context, proto.Block) error {
		take(block)
		return nil
	}})
	if err != nil {
		c.b.Fatalf("%v\nin: %s", err, query)
	}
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

// storedBytes is the size of all of a server's cubes.
func storedBytes(b *testing.B, server *harness.Server) int64 {
	size, err := strconv.ParseInt(server.Query("SELECT sum(bytes) FROM cubist.cubes")[0][0], 10, 64)
	harness.Must(b, err)
	return size
}

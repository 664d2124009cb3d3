package clickhouse

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/chtest"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/postgres"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

type fixture struct {
	*testing.T
	pushdown.Source
	schema *tree.Schema
}

func open(t *testing.T, how func(pushdown.Config) (pushdown.Source, error), url string) *fixture {
	s, err := how(pushdown.Config{URL: url, Connections: 1, TempDir: t.TempDir()})
	must(t, err)
	t.Cleanup(s.Close)
	described, err := s.Describe(t.Context(), []pushdown.TablePattern{{Schema: "public"}})
	must(t, err)
	return &fixture{t, s, described}
}

func (f *fixture) statement(sql, zone string) *pushdown.Statement {
	statements, err := binder.Parse(sql)
	must(f, err)
	q, _, err := binder.Scope{Schema: f.schema, SearchPath: []string{"public"}}.Bind(statements[0], nil)
	must(f, err)
	return &pushdown.Statement{Query: q, Settings: value.DefaultSettings(zone)}
}

func show(statement *pushdown.Statement, rows value.Table, err error) []string {
	if err != nil {
		return []string{sqlerr.From(err).Code, err.Error()}
	}
	lines := make([]string, len(rows))
	for i, row := range rows {
		for j, v := range row {
			if lines[i] += "|"; v.IsNull() {
				lines[i] += "∅"
			} else {
				lines[i] += string(value.AppendText(nil, statement.Query.Targets[j].Expr.Type, v, &statement.Settings))
			}
		}
	}
	if len(statement.Query.OrderBy) == 0 {
		slices.Sort(lines)
	}
	return lines
}

func (f *fixture) ask(sql, zone string) []string {
	statement := f.statement(sql, zone)
	rows, err := f.Source.Run(f.Context(), statement)
	if err != nil {
		return show(statement, nil, err)
	}
	table, err := value.Collect(rows)
	return show(statement, table, err)
}

func (f *fixture) scanned(sql string) []string {
	snapshot, err := f.Snapshot(f.Context(), f.schema.Tables)
	must(f, err)
	defer snapshot.Close()
	var mu sync.Mutex
	var rows value.Table
	statement := f.statement(sql, "UTC")
	err = snapshot.Scan(f.Context(), statement, 2, func(_ int, batch *value.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		for i := range batch.Rows {
			var row []value.Value
			for _, vector := range batch.Columns {
				row = append(row, vector.At(i).Clone())
			}
			rows = append(rows, row)
		}
		return nil
	})
	return show(statement, rows, err)
}

// share says how much of a query ClickHouse runs.
func (f *fixture) share(sql string) string {
	e, err := f.Source.(*source).newExecution(f.Context(), f.statement(sql, "UTC"))
	must(f, err)
	switch {
	case e.rest == nil:
		return "all"
	case slices.ContainsFunc(e.parts, func(p part) bool {
		return !slices.ContainsFunc([]string{"GROUP BY", "count(", "min(", "max("}, func(word string) bool { return strings.Contains(p.sql, word) })
	}):
		return "rows"
	}
	return "groups"
}

func compare(t *testing.T, what string, got, want []string) {
	t.Helper()
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			t.Errorf("%s\n got %q\nwant %q", what, got[min(i, len(got)):min(i+2, len(got))], want[min(i, len(want)):min(i+2, len(want))])
			return
		}
	}
}

func readFile(t *testing.T, name string) string {
	text, err := os.ReadFile(name)
	must(t, err)
	return string(text)
}

func TestQueriesMatchPostgreSQL(t *testing.T) {
	url, shards := pgtest.Database(t, readFile(t, "testdata/schema.sql")), chtest.Start(t, 2)
	shards[0].CopyFrom(url, "copy")
	theirs := open(t, postgres.Open, url)
	t.Run("one server", func(t *testing.T) { compareQueries(t, open(t, Open, shards[0].URL("copy")), theirs) })

	// Only the first shard has the other table.
	shards[1].CopyFrom(url, "copy")
	shards[1].Exec("DROP TABLE copy.u")
	for i, shard := range shards {
		shard.Exec("RENAME TABLE copy.t TO copy.half", fmt.Sprintf("ALTER TABLE copy.half DELETE WHERE id %% 2 = %d SETTINGS mutations_sync = 2", i))
	}
	shards[0].Exec("CREATE TABLE copy.t AS copy.half ENGINE = Distributed(shards, copy, half)")
	t.Run("shards", func(t *testing.T) { compareQueries(t, open(t, Open, shards[0].URL("copy")), theirs) })

	t.Run("cancelling", func(t *testing.T) {
		shards[0].Exec("CREATE VIEW copy.endless AS SELECT number FROM system.numbers WHERE NOT sleepEachRow(0.01) SETTINGS max_block_size = 1")
		f := open(t, Open, shards[0].URL("copy"))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		running := func() bool {
			return len(shards[0].Rows("SELECT 1 FROM system.processes WHERE query LIKE '%`end' || 'less`%'")) > 0
		}
		ended := make(chan error)
		go func() {
			_, err := f.Source.Run(ctx, f.statement("SELECT count(*) FROM endless", "UTC"))
			ended <- err
		}()
		for _, want := range []bool{true, false} {
			for deadline := time.Now().Add(5 * time.Minute); running() != want; time.Sleep(20 * time.Millisecond) {
				if time.Now().After(deadline) {
					t.Fatalf("the query's running is not %v", want)
				}
			}
			cancel()
		}
		if err := <-ended; !sqlerr.Is(err, "57014") {
			t.Errorf("got %v", err)
		}
	})
}

func compareQueries(t *testing.T, ours, theirs *fixture) {
	var share string
	for sql := range strings.Lines(readFile(t, "testdata/queries.txt")) {
		if sql = strings.TrimSpace(sql); !strings.HasPrefix(sql, "SELECT") && !strings.HasPrefix(sql, "WITH") {
			share = strings.Trim(sql, "[]")
			continue
		}
		if got := ours.share(sql); got != share {
			t.Errorf("ClickHouse runs %s, not %s, of %s", got, share, sql)
		}
		compare(t, sql, ours.ask(sql, "UTC"), theirs.ask(sql, "UTC"))
		if strings.Contains(sql, "moment") {
			compare(t, "in Berlin: "+sql, ours.ask(sql, "Europe/Berlin"), theirs.ask(sql, "Europe/Berlin"))
		}
	}
	for _, sql := range []string{
		"SELECT * FROM t", "SELECT coalesce(price, 0), id FROM t", "SELECT upper(label), price FROM t WHERE id > 3", "SELECT t.id, name FROM t LEFT JOIN u ON t.day < u.since",
	} {
		compare(t, "a scan of "+sql, ours.scanned(sql), theirs.scanned(sql))
	}
}

func TestTypes(t *testing.T) {
	server := chtest.Start(t, 1, func(s *chtest.Server) { s.Zone = "Asia/Kolkata" })[0]
	cases := []struct{ spec, literal, typeName, text string }{
		{"UInt8", "255", "smallint", "255"},
		{"UInt32", "4294967295", "bigint", "4294967295"},
		{"UInt64", "18446744073709551615", "numeric", "18446744073709551615"},
		{"Int128", "'-170141183460469231731687303715884105728'", "numeric", "-170141183460469231731687303715884105728"},
		{"Decimal(76, 3)", "'-1.5'", "numeric", "-1.500"},
		{"Date", "'2149-06-06'", "date", "2149-06-06"},
		{"DateTime", "'2024-01-02 03:04:05'", "timestamp without time zone", "2024-01-02 03:04:05"},
		{"DateTime64(9, 'Asia/Tokyo')", "'2024-01-02 09:00:00.123456789'", "timestamp with time zone", "2024-01-02 00:00:00.123456+00"},
		{"LowCardinality(Nullable(String))", "NULL", "text", "∅"},
		{"FixedString(4)", "'ab'", "text", "ab"},
		{"Enum8('z' = 1, 'a' = 2)", "'z'", "text", "z"},
		{"UUID", "'00000000-0000-0000-0000-00000000000a'", "text", "00000000-0000-0000-0000-00000000000a"},
		{"Array(Nullable(Int8))", "[1, NULL]", "text", "[1,NULL]"},
		{"SimpleAggregateFunction(max, Int32)", "7", "integer", "7"},
	}
	var definitions, literals []string
	for i, c := range cases {
		definitions, literals = append(definitions, fmt.Sprint("c", i, " ", c.spec)), append(literals, c.literal)
	}
	server.Exec("CREATE DATABASE d", "CREATE TABLE d.`odd \\` name` ("+strings.Join(definitions, ", ")+") ENGINE = MergeTree ORDER BY ()",
		"INSERT INTO d.`odd \\` name` SELECT "+strings.Join(literals, ", "), "CREATE VIEW d.bytes AS SELECT unhex('FF') AS b")
	f := open(t, Open, server.URL("d"))
	if f.schema.TimeZone != "Asia/Kolkata" {
		t.Errorf("the time zone is %s", f.schema.TimeZone)
	}
	for i, c := range cases {
		if got := f.schema.Table("public", "odd ` name").Columns[i].Type.String(); !strings.HasPrefix(got, c.typeName) {
			t.Errorf("%s is %s, want %s", c.spec, got, c.typeName)
		}
		compare(t, c.spec, f.ask(fmt.Sprintf("SELECT c%d FROM \"odd ` name\"", i), "UTC"), []string{"|" + c.text})
	}
	if got := f.scanned("SELECT 1 FROM \"odd ` name\""); len(got) != 1 {
		t.Errorf("hashing each type gave %q", got)
	}
	compare(t, "bytes", f.ask("SELECT b FROM bytes", "UTC")[:1], []string{"22021"})
	server.Kill()
	compare(t, "a server that is down", f.ask("SELECT b FROM bytes", "UTC")[:1], []string{"08006"})
	compare(t, "no table, while it is down", f.ask("SELECT upper('a')", "UTC"), []string{"|A"})
}

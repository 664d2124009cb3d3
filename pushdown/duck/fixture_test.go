package duck_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/duck"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
	"github.com/cubist-db/cubist/pushdown/postgres"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// fixture has the same tables in PostgreSQL and in the engine.
type fixture struct {
	*testing.T
	conn     *pgconn.PgConn
	schema   *tree.Schema
	engine   duck.Engine
	settings value.Settings
}

func newFixture(t *testing.T, setup string) *fixture {
	url := pgtest.Database(t, setup)
	f := &fixture{T: t, conn: pgtest.Connect(t, url).PgConn()}
	source, err := postgres.Open(pushdown.Config{URL: url})
	f.check(err)
	defer source.Close()
	f.schema, err = source.Describe(t.Context(), []pushdown.TablePattern{{Schema: "public"}})
	f.check(err)
	f.engine.DB, err = driver.Open("")
	f.check(err)
	t.Cleanup(f.engine.DB.Close)
	f.engine.Table = func(_ context.Context, table *tree.Table) (duck.Table, error) {
		return duck.Table{SQL: "SELECT * FROM " + table.Name}, nil
	}
	f.setZone("UTC")
	for _, table := range f.schema.Tables {
		f.copyTable(source, table)
	}
	return f
}

func (f *fixture) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) copyTable(source pushdown.Source, table *tree.Table) {
	q, err := f.bind("SELECT * FROM " + table.Name)
	f.check(err)
	result, err := source.Run(f.Context(), &pushdown.Statement{Query: q, Settings: f.settings})
	f.check(err)
	rows, err := value.Collect(result)
	f.check(err)
	var columns []driver.Column
	var casts []string
	for i, c := range table.Columns {
		handed := c.Type
		if handed.Is(value.Numeric) {
			handed = value.Numeric
		}
		columns = append(columns, driver.Column{Type: handed, Storage: duck.Storage(handed)})
		casts = append(casts, fmt.Sprintf("CAST(c%d AS %s) AS c%[1]d", i, duck.Storage(c.Type)))
	}
	statement := f.engine.DB.NewStatement()
	created, err := statement.Start(f.Context(), fmt.Sprintf("CREATE TABLE %s AS SELECT %s FROM %s",
		table.Name, strings.Join(casts, ", "), statement.Table(columns, rows)), []value.Type{value.Int8})
	f.check(err)
	_, err = value.Collect(created)
	f.check(err)
}

func (f *fixture) setZone(zone string) {
	f.settings = value.DefaultSettings(zone)
	f.check(f.conn.ExecParams(f.Context(), "SET TimeZone = '"+zone+"'", nil, nil, nil, nil).Read().Err)
}

func (f *fixture) bind(sql string) (*tree.Query, error) {
	statements, err := binder.Parse(sql)
	if err != nil {
		return nil, err
	}
	q, _, err := binder.Scope{Schema: f.schema, SearchPath: []string{"public"}}.Bind(statements[0], nil)
	return q, err
}

// outcome is a query's rows as text, up to an error.
type outcome struct {
	rows          [][]string
	code, message string
}

const null = "∅"

func (o outcome) String() string {
	if o.code != "" {
		return o.code + " " + o.message
	}
	return fmt.Sprintf("%.700s", fmt.Sprintf("%q", o.rows))
}

func (o outcome) refused() bool { return o.code == "0A000" }

func (f *fixture) reference(sql string) (o outcome) {
	result := f.conn.ExecParams(f.Context(), sql, nil, nil, nil, nil).Read()
	for _, row := range result.Rows {
		fields := make([]string, len(row))
		for i, field := range row {
			if fields[i] = string(field); field == nil {
				fields[i] = null
			}
		}
		o.rows = append(o.rows, fields)
	}
	if failure := new(pgconn.PgError); errors.As(result.Err, &failure) {
		o.code, o.message = failure.Code, failure.Message
	} else {
		f.check(result.Err)
	}
	return o
}

func (f *fixture) answer(sql string) (o outcome) {
	var rows value.Rows
	var table value.Table
	q, err := f.bind(sql)
	if err == nil {
		rows, err = f.engine.Run(f.Context(), &pushdown.Statement{Query: q, Settings: f.settings})
	}
	if err == nil {
		table, err = value.Collect(rows)
	}
	if err != nil {
		return outcome{code: sqlerr.From(err).Code, message: err.Error()}
	}
	for _, row := range table {
		fields := make([]string, len(row))
		for i, v := range row {
			if fields[i] = null; !v.IsNull() {
				fields[i] = string(value.AppendText(nil, q.Targets[i].Expr.Type, v, &f.settings))
			}
		}
		o.rows = append(o.rows, fields)
	}
	return o
}

// agrees wants the same text, but for the last digits of floats: these depend on the order of additions, and on the C library.
func (f *fixture) agrees(sql string, got, want outcome) bool {
	if got.code != "" || want.code != "" || len(got.rows) != len(want.rows) {
		return got.code != "" && got.code == want.code
	}
	q, err := f.bind(sql)
	f.check(err)
	for i, row := range got.rows {
		for j, field := range row {
			if field == want.rows[i][j] {
				continue
			}
			tolerance := map[uint32]float64{value.Float4.OID: 1e-5, value.Float8.OID: 1e-13}[q.Targets[j].Expr.Type.OID]
			a, _ := strconv.ParseFloat(field, 64)
			b, _ := strconv.ParseFloat(want.rows[i][j], 64)
			if near := math.Abs(a-b) < tolerance*math.Abs(b); !near {
				return false
			}
		}
	}
	return true
}

// lines gives those of a file that are no comments.
func lines(t *testing.T, path string) (all []string) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.SplitSeq(string(text), "\n") {
		if line != "" && !strings.HasPrefix(line, "--") {
			all = append(all, line)
		}
	}
	return all
}

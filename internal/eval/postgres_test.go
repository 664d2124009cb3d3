package eval_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/pgtest/spell"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/jackc/pgx/v5/pgconn"
)

var (
	rowCount = flag.Int("rows", 80, "rows to evaluate each expression on")
	seed     = flag.Uint64("seed", 1, "seed of the rows")
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// fixture is a table of random rows, both in PostgreSQL and in memory.
type fixture struct {
	conn *pgconn.PgConn
	from *binder.From
	rows value.Table
	env  eval.Env
}

func newFixture(t *testing.T) *fixture {
	table := &tree.Table{Schema: "public", Name: "v"}
	for _, column := range spell.Columns {
		typ, err := binder.ParseType(column[1])
		if err != nil {
			t.Fatal(err)
		}
		table.Columns = append(table.Columns, tree.TableColumn{Name: column[0], Type: typ}, tree.TableColumn{Name: column[0] + "2", Type: typ})
	}
	url := pgtest.Database(t, spell.Table(spell.Columns, *rowCount, *seed))
	schema := &tree.Schema{Tables: []*tree.Table{table}, Collations: map[string]tree.Collation{"": {Locale: "C.UTF-8", Bytewise: true, Deterministic: true}}}
	f := &fixture{conn: pgtest.Connect(t, url).PgConn(), env: eval.Env{Schema: schema}, rows: value.NewTable(*rowCount, len(table.Columns))}
	var err error
	if f.from, err = (binder.Scope{Schema: schema, SearchPath: []string{"public"}}).BindFrom("v"); err != nil {
		t.Fatal(err)
	}
	for id, row := range f.conn.ExecParams(t.Context(), "SELECT * FROM v ORDER BY id", nil, nil, nil, []int16{1}).Read().Rows {
		for i, column := range table.Columns {
			if row[i] == nil {
				continue
			}
			if f.rows[id][i], err = value.ParseBinary(column.Type, row[i]); err != nil {
				t.Fatal(err)
			}
		}
	}
	return f
}

func (f *fixture) bind(t *testing.T, sql string) *tree.Expr {
	t.Helper()
	e, err := f.from.BindExpr(sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return tree.BottomUp(tree.Mapper{Expr: func(e *tree.Expr) *tree.Expr { return eval.Fold(e, &f.env) }}).Expr(e)
}

func show(field []byte) string {
	if field == nil {
		return "NULL"
	}
	return strconv.Quote(string(field))
}

// expected gives PostgreSQL's value or error for each row.
func (f *fixture) expected(t *testing.T, sql string) (outcomes []string) {
	for len(outcomes) < len(f.rows) {
		result := f.conn.ExecParams(t.Context(), fmt.Sprintf("SELECT %s FROM (SELECT * FROM v WHERE id >= %d ORDER BY id OFFSET 0) v", sql, len(outcomes)), nil, nil, nil, nil).Read()
		for _, row := range result.Rows {
			outcomes = append(outcomes, show(row[0]))
		}
		if refusal := new(pgconn.PgError); errors.As(result.Err, &refusal) {
			outcomes = append(outcomes, refusal.Code+" "+refusal.Message)
		} else if result.Err != nil {
			t.Fatal(result.Err)
		}
	}
	return outcomes
}

func (f *fixture) describe(e *tree.Expr, row []value.Value) (text string) {
	e.Visit(func(part *tree.Expr) {
		if part.Kind == tree.Column {
			text += fmt.Sprintf(" %q", value.AppendText(nil, part.Type, row[part.Index], &f.env.Settings))
		}
	})
	return text
}

func (f *fixture) check(t *testing.T, sql string, e *tree.Expr) {
	compute, ok := eval.Compile(e, &f.env)
	if !ok {
		t.Errorf("%s does not compile", sql)
		return
	}
	answered, wrong := 0, 0
	for i, want := range f.expected(t, sql) {
		v, err := compute(f.rows[i])
		got := "NULL"
		switch {
		case errors.Is(err, eval.ErrDelegate):
			continue
		case err != nil:
			got = sqlerr.From(err).Code + " " + err.Error()
		case !v.IsNull():
			got = show(value.AppendText([]byte{}, e.Type, v, &f.env.Settings))
		}
		if answered++; got != want && wrong < 3 {
			wrong++
			t.Errorf("%s in %s for%s: got %s, want %s", sql, f.env.Settings.TimeZone, f.describe(e, f.rows[i]), got, want)
		}
	}
	if answered < len(f.rows)/4 {
		t.Errorf("%s was computed for only %d of %d rows", sql, answered, len(f.rows))
	}
}

func TestExpressionsMatchPostgreSQL(t *testing.T) {
	script, err := os.ReadFile("testdata/expressions.txt")
	if err != nil {
		t.Fatal(err)
	}
	f := newFixture(t)
	for i, zone := range []string{"America/New_York", "UTC", "America/Sao_Paulo", "Australia/Lord_Howe"} {
		f.env.Settings = value.DefaultSettings(zone)
		if _, err := f.conn.Exec(t.Context(), "SET TimeZone = '"+zone+"'").ReadAll(); err != nil {
			t.Fatal(err)
		}
		for sql := range strings.SplitSeq(strings.ReplaceAll(string(script), "\n", "; "), "; ") {
			if sql == "" || strings.HasPrefix(sql, "--") {
				continue
			}
			if e := f.bind(t, sql); i == 0 || e.MaxVolatility() == tree.Stable {
				f.check(t, sql, e)
			}
		}
	}
}

func TestClockIsReadOnlyWhenGiven(t *testing.T) {
	f := newFixture(t)
	f.env.Settings = value.DefaultSettings("Asia/Tokyo")
	for sql, want := range map[string]string{
		"now()": "2024-03-01 05:30:15.678+09", "current_date": "2024-03-01", "localtimestamp(0)": "2024-03-01 05:30:16",
		"localtime": "05:30:15.678", "'yesterday'::date": "2024-02-29", "'today'::timestamptz": "2024-03-01 00:00:00+09",
		"age(timestamp '2023-01-01')": "1 year 2 mons",
	} {
		if f.env.Now = (time.Time{}); f.bind(t, sql).Kind == tree.Const {
			t.Errorf("%s was folded without a clock", sql)
		}
		f.env.Now = time.Date(2024, 2, 29, 20, 30, 15, 678e6, time.UTC)
		if e := f.bind(t, sql); string(value.AppendText(nil, e.Type, e.Value, &f.env.Settings)) != want {
			t.Errorf("%s: got %s, want %s", sql, value.AppendText(nil, e.Type, e.Value, &f.env.Settings), want)
		}
	}
}

func TestWhatOnlyTheSourceKnowsIsDeclined(t *testing.T) {
	f := newFixture(t)
	f.env.Schema.ServerVersion = "15.4"
	f.env.Schema.Collations[""] = tree.Collation{Locale: "tr_TR.UTF-8", Deterministic: true}
	for _, sql := range []string{
		"'a' < 'B'", "greatest('a', 'B')", "upper('i')", "lower('É')", "'é' ~ '\\w'", "to_char(1000, '9G999')", "random()",
		"to_char(date '2024-01-01', 'TMMonth')", "exp(1.0)", "timezone('CET', timestamp '2024-07-01')", "ROW(1, NULL) IS NULL", "1 / 0",
	} {
		if e := f.bind(t, sql); e.Kind == tree.Const {
			t.Errorf("%s was folded", sql)
		}
	}
}

package eval_test

import (
	"errors"
	"flag"
	"fmt"
	"math"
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

func newFixture(t *testing.T, columns [][3]string) *fixture {
	table := &tree.Table{Schema: "public", Name: "v"}
	for _, column := range columns {
		typ, err := binder.ParseType(column[1])
		if err != nil {
			t.Fatal(err)
		}
		table.Columns = append(table.Columns, tree.TableColumn{Name: column[0], Type: typ}, tree.TableColumn{Name: column[0] + "2", Type: typ})
	}
	url := pgtest.Database(t, spell.Table(columns, *rowCount, *seed))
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

// expected gives PostgreSQL's value or error for some of the rows.
func (f *fixture) expected(t *testing.T, sql string, ids []string) (outcomes []string) {
	for len(outcomes) < len(ids) {
		query := fmt.Sprintf("SELECT %s FROM (SELECT * FROM v WHERE id = ANY ('{%s}') ORDER BY id OFFSET 0) v", sql, strings.Join(ids[len(outcomes):], ","))
		result := f.conn.ExecParams(t.Context(), query, nil, nil, nil, nil).Read()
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

// check counts the rows that Go computes, and compares them.
func (f *fixture) check(t *testing.T, sql string, e *tree.Expr) int {
	compute, ok := eval.Compile(e, &f.env)
	if !ok {
		return 0
	}
	var ids, outcomes []string
	var rows value.Table
	failures, unchecked := 0, 0
	for id, row := range f.rows {
		v, err := compute(row)
		got := "NULL"
		switch {
		case errors.Is(err, eval.ErrDelegate):
			continue
		case err != nil:
			got = sqlerr.From(err).Code + " " + err.Error()
			if failures++; failures > len(f.rows)/10 { // each takes a query of its own
				unchecked++
				continue
			}
		case !v.IsNull():
			got = show(value.AppendText([]byte{}, e.Type, v, &f.env.Settings))
		}
		ids, outcomes, rows = append(ids, strconv.Itoa(id)), append(outcomes, got), append(rows, row)
	}
	wrong := 0
	for i, want := range f.expected(t, sql, ids) {
		if outcomes[i] != want && wrong < 3 {
			wrong++
			t.Errorf("%s in %v for%s: got %#q, want %#q", sql, f.env.Settings, f.describe(e, rows[i]), outcomes[i], want)
		}
	}
	return len(ids) + unchecked
}

func (f *fixture) use(t *testing.T, s value.Settings) {
	f.env.Settings = s
	sql := fmt.Sprintf("SET TimeZone = '%s'; SET DateStyle = '%s'; SET IntervalStyle = %s; SET extra_float_digits = %d", s.TimeZone, s.DateStyle, s.IntervalStyle, s.ExtraFloatDigits)
	if _, err := f.conn.Exec(t.Context(), sql).ReadAll(); err != nil {
		t.Fatal(err)
	}
}

func TestExpressionsMatchPostgreSQL(t *testing.T) {
	script, err := os.ReadFile("testdata/expressions.txt")
	if err != nil {
		t.Fatal(err)
	}
	f := newFixture(t, spell.Columns)
	for i, zone := range []string{"America/New_York", "UTC", "America/Sao_Paulo", "Australia/Lord_Howe"} {
		f.use(t, value.DefaultSettings(zone))
		for sql := range strings.SplitSeq(strings.ReplaceAll(string(script), "\n", "; "), "; ") {
			if sql == "" || strings.HasPrefix(sql, "--") {
				continue
			}
			if e := f.bind(t, sql); i == 0 || e.MaxVolatility() == tree.Stable {
				if answered := f.check(t, sql, e); answered < len(f.rows)/4 {
					t.Errorf("%s was computed for only %d of %d rows", sql, answered, len(f.rows))
				}
			}
		}
	}
}

func TestClockIsReadOnlyWhenGiven(t *testing.T) {
	f := newFixture(t, spell.Columns)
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

func TestInfiniteIntervals(t *testing.T) {
	infinity := value.OfSpan(value.Span{Months: math.MaxInt32, Days: math.MaxInt32, Micros: math.MaxInt64})
	sum, err := value.AddSpans(value.Span{Days: -1}, infinity.Span())
	if text := string(value.AppendText(nil, value.Interval, value.OfSpan(sum), &value.Settings{})); err != nil || text != "infinity" {
		t.Errorf("a day less than infinity is %s, %v", text, err)
	}
	half := tree.NewOperator("/", value.Interval, tree.NewConst(infinity, value.Interval), tree.NewConst(value.OfFloat(2), value.Float8))
	if eval.Fold(half, &eval.Env{}) != half {
		t.Error("half of infinity was computed")
	}
}

func TestWhatOnlyTheSourceKnowsIsDeclined(t *testing.T) {
	f := newFixture(t, spell.Columns)
	f.env.Schema.ServerVersion = "15.4"
	f.env.Schema.Collations[""] = tree.Collation{Locale: "tr_TR.UTF-8", Deterministic: true}
	for _, sql := range []string{
		"'a' < 'B'", "greatest('a', 'B')", "upper('i')", "lower('É')", "'é' ~ '\\w'", "to_char(1000, '9G999')", "random()",
		"to_char(date '2024-01-01', 'TMMonth')", "exp(1.0)", "timezone('CET', timestamp '2024-07-01')", "ROW(1, NULL) IS NULL", "1 / 0",
		`'a' COLLATE "default" < 'B'::name`,
	} {
		if compute, ok := eval.Compile(f.bind(t, sql), &f.env); ok {
			if _, err := compute(nil); err == nil {
				t.Errorf("%s was computed", sql)
			}
		}
	}
}

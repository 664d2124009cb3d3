package eval_test

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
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

const (
	decimal   = "<|-><<#1>|<#2>.5|<#5>.<#2>|<#9>.<#9>|<#22>.<#22>|0.000<#3>|<#2>0000|0|0.00|<9999|10000|9223372036854775807|9223372036854775808>>"
	day       = "<<1990..2030>-<01..12>-<01..28>|2024-<01-31|02-29|03-09|03-10|11-02|11-03|10-05|10-06|04-06|04-07|12-30>|2018-<11-04|02-17>|<2000|2001|2021>-01-01|<0001..2100>-<01..12>-<01..28>>"
	clock     = "<<00..03>|<00..23>|23>:<00|30|<00..59>>:<00|<00..59><|.<#6>>>"
	edge      = "<infinity|-infinity|294276-12-30|4713-01-01 BC|<0001..2100>-<01..12>-<01..28> BC|0001-12-31 BC>"
	word      = "<a|b|ab|A|Bi|1|22| | |-|_|%|,|.|\\|'><|a|b| |,><|||||||||é|日>"
	phrase    = "<|" + word + "|" + word + word + "|" + word + word + word + word + ">"
	datePiece = "<YYYY|YY|Y,YYY|IYYY|IY|MM|mm|Mon|MONTH|month|DD|DDD|IDDD|D|ID|Day|dy|HH|HH12|hh24|MI|SS|SSSS|MS|US|FF2|AM|p.m.|BC|a.d.|CC|Q|W|WW|IW|J|RM|rm|TZ|tz|TZH|TZM|OF|FX>"
	dateField = "<|||FM>" + datePiece + "<|||||th|TH><| |-|/|\"T \\\"\"|é>"
	atom      = `<a|b|A|.|\.|\d|\w|\s|\W|[a-c]|[^ab1]|[,-]|(a|é|(?:ab)|^|$|\b|{|日>`
)

// columns gives the type and the pattern of the values of each column. Each has a twin whose name ends in 2.
var columns = [][3]string{
	{"b", "boolean", "<t|f>"},
	{"h", "smallint", "<<|-><#1>|<|-><#4>|-32768|32767>"},
	{"i", "integer", "<<|-><#1>|<|-><#5>|<|-><#9>|<-2147483648|2147483647|-1|0>>"},
	{"l", "bigint", "<<|-><#1>|<|-><#9>|<|-><#18>|<-9223372036854775808|9223372036854775807|-1|0>>"},
	{"k", "integer", "<-<1..4>|<0..5>|<0..13>|<1..31>>"},
	{"n", "numeric", "<" + strings.Repeat(decimal+"|", 7) + "<NaN|Infinity|-Infinity>>"},
	{"m", "numeric", "<|-><0|<#1>|<#3>|<#5>><|.<#3>|.5|.00<#1>>"},
	{"r", "real", "<" + decimal + "|" + decimal + "|<NaN|Infinity|-0|3e38|1e-44>>"},
	{"f", "double precision", "<" + decimal + "|" + decimal + "|" + decimal + "|<NaN|Infinity|-Infinity|-0|1e308|1e-320>>"},
	{"s", "text", phrase},
	{"w", "varchar", "<|a|b|ab|,| |é|%>"},
	{"c", "character(4)", "<|a|a |b|é1>"},
	{"d", "date", "<" + strings.Repeat(day+"|", 9) + edge + ">"},
	{"t", "time", "<" + clock + "|" + clock + "|24:00>"},
	{"ts", "timestamp", "<" + strings.Repeat(day+" "+clock+"|", 9) + edge + ">"},
	{"tz", "timestamptz", "<" + strings.Repeat(day+" "+clock+"<-05|+11|+00>"+"|", 9) + edge + ">"},
	{"iv", "interval", "<|<||-><<#1>|<#3>> mons> <|<||-><1|<#2>> days> <0:00|<||-><#2>:<00..59>:<00..59><|.<#6>>>"},
	{"a", "integer[]", "<{}|{<0..5>}|{<0..5>,<0..5>,<NULL|1>}|{{1},{2}}>"},
	{"unit", "text", "<microseconds|ms|second|MINUTE|hour|day|week|month|quarter|year|decade|century|millennium|epoch|dow|isodow|doy|isoyear|timezone|eon>"},
	{"zone", "text", "<UTC|america/new_york|Australia/Lord_Howe|America/Sao_Paulo|Asia/Kathmandu|GMT+3|-05:30|7|CET|EST5EDT|Mars/Olympus>"},
	{"pattern", "text", "<|%|_><|a|b|A|\\%|é|#%><|%|_|%_><|a|b|,><|%|%|\\>"},
	{"regex", "text", atom + "<||*|+|?|{2}|{1,2}?|**><|" + atom + "<|+|)>>"},
	{"date_format", "text", dateField + dateField + "<|" + dateField + ">"},
	{"number_format", "text", "<|FM><|||S|MI|SG|L|$><9|0|99|990|099|9,999|9G999G990|000,000|>" + "<|.9|.99|.00|.09|D990|.0000><||||S|MI|PR|th|%| \"EUR\">"},
	{"read_format", "text", "<YYYY-MM-DD|YYYYMMDD|DD/MM/YY|Mon DD, YYYY|FMDDth FMMonth YYYY|Dy DD Mon YYYY|YYYY-DDD|IYYY-IW-ID|YYYY WW|YYYY-MM|YYYY\"Q\"Q|MMDD><|| HH24:MI:SS|\"T\"HH24MISS.MS| HH12:MI AM| HH24:MI:SS.US TZH:TZM>"},
	{"loose", "text", "<| ><<1990..2030>|<#2>|Feb><-|/| ||  - ><<00..13>|<1..9>|x><-|/| |><<00..32>|><| <0..25>:<00..60>:<00..60><|.<#4>>|T<00..23>0000>"},
}

// fixture is a table of random rows, both in PostgreSQL and in memory.
type fixture struct {
	conn *pgconn.PgConn
	from *binder.From
	rows value.Table
	env  eval.Env
}

func newFixture(t *testing.T) *fixture {
	table := &tree.Table{Schema: "public", Name: "v"}
	var definitions, patterns, rows []string
	for _, column := range columns {
		typ, err := binder.ParseType(column[1])
		if err != nil {
			t.Fatal(err)
		}
		for _, name := range []string{column[0], column[0] + "2"} {
			table.Columns = append(table.Columns, tree.TableColumn{Name: name, Type: typ})
			definitions = append(definitions, name+" "+column[1])
			patterns = append(patterns, "<"+strings.Repeat("$q$"+column[2]+"$q$|", 12)+"NULL>")
		}
	}
	random := rand.New(rand.NewPCG(*seed, 0))
	for id := range *rowCount {
		rows = append(rows, fmt.Sprintf("(%s, %d)", spell.Text(random, strings.Join(patterns, ", ")), id))
	}
	url := pgtest.Database(t, fmt.Sprintf("CREATE TABLE v (%s, id integer PRIMARY KEY); INSERT INTO v VALUES %s",
		strings.Join(definitions, ", "), strings.Join(rows, ", ")))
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

package postgres

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

// everyType makes the table kinds, whose last row is all NULL.
const everyType = `
	CREATE TYPE mood AS ENUM ('sad', 'ok');
	CREATE TYPE pair AS (a int, b text);
	CREATE TABLE kinds (
		i2 smallint, i4 integer, i8 bigint, f4 real, f8 float8, n numeric, price numeric(8,2), ok boolean,
		t text COLLATE "en-x-icu", v varchar(5), c char(4), nm name, d date, tm time, ts timestamp(3), tz timestamptz, span interval,
		u uuid, raw bytea, doc jsonb, ip inet, m mood, moods mood[], ints integer[], grid text[], p pair, bits bit(3), during tstzrange);
	INSERT INTO kinds VALUES
		(-32768, -1, 9223372036854775807, 0.1, '-0', 1.500, 12.50, true, 'it''s \ "é"', '', 'a', 'n', '0044-03-15 BC', '24:00',
		 '2024-02-29 01:02:03.5', '2024-03-10 07:30Z', '-1 mon +2 days -03:00:00.25', gen_random_uuid(), '\x005c27', '{"a": [1.0]}',
		 '10.0.0.1', 'ok', '{sad,NULL}', '{1,NULL}', '{{a,"b,"},{NULL,"NULL"}}', (1, 'x y'), '101', '[2024-01-02,2024-02-01)'),
		(1, 2, 3, 'NaN', 1e-320, 123456789012345678901234567890.1, -0.01, false, 'Z', 'b ', '', '', 'infinity', '00:00',
		 '-infinity', '0001-01-01 00:00Z', '-1 day -01:00', gen_random_uuid(), '', 'null', '::1/64', 'sad', '{}', '[0:0]={7}', '{}',
		 (NULL, NULL), '000', 'empty');
	INSERT INTO kinds DEFAULT VALUES;`

var oddSettings = value.Settings{TimeZone: "Asia/Kolkata", DateStyle: "SQL, DMY", IntervalStyle: "sql_standard", ExtraFloatDigits: 3}

func TestValuesSurviveAsConstantsAndInputs(t *testing.T) {
	f := newFixture(t, 1, everyType)
	for settings, columns := range map[value.Settings]string{
		value.DefaultSettings("Asia/Kolkata"): "*",
		oddSettings:                           "f4, f8, d, ts, tz, span, ARRAY[tz], ARRAY[span], m",
	} {
		read := f.bind("SELECT " + columns + " FROM kinds")
		read.Settings = settings
		want := f.textOf(f, read)
		table, err := collect(t.Context(), f, read)
		must(t, err)

		input := &tree.Relation{Kind: tree.Input, ID: 1, Columns: read.Query.Columns()}
		constants := &tree.Relation{Kind: tree.Values, ID: 1, Columns: input.Columns, Rows: make([][]*tree.Expr, len(table))}
		var columns []*tree.Expr
		for i, column := range input.Columns {
			columns = append(columns, input.Column(i))
			for row := range table {
				constants.Rows[row] = append(constants.Rows[row], tree.NewConst(table[row][i], column.Type))
			}
		}
		for _, from := range []*tree.Relation{input, constants} {
			statement := &pushdown.Statement{Query: tree.NewSelect(from, columns...), Settings: settings, Inputs: []value.Table{table}}
			if got := f.textOf(f, statement); got != want {
				t.Errorf("relation kind %d in %v:\n got %s\nwant %s", from.Kind, settings, got, want)
			}
		}
	}
}

func TestInputs(t *testing.T) {
	f := newFixture(t, 1, "")
	words := &tree.Relation{Kind: tree.Input, ID: 1, Columns: []tree.RelColumn{{Type: value.Type{OID: value.Text.OID, Collation: `"pg_catalog"."en-x-icu"`}}}}
	sorted := tree.NewSelect(words, words.Column(0))
	sorted.OrderBy = []tree.SortKey{{Expr: words.Column(0)}}
	for _, c := range []struct {
		query *tree.Query
		rows  value.Table
		want  string
	}{
		{sorted, value.Table{{value.OfText("B")}, {value.OfText("a")}}, "a;B"},
		{sorted, nil, ""},
		{tree.NewSelect(&tree.Relation{Kind: tree.Input, ID: 1}, tree.True), value.Table{{}, {}}, "t;t"},
		{tree.NewSelect(words), value.NewTable(3, 1), ";;"},
	} {
		if got := f.textOf(f, &pushdown.Statement{Query: c.query, Inputs: []value.Table{c.rows}}); got != c.want {
			t.Errorf("got %q, want %q", got, c.want)
		}
	}
}

func TestAnInputWithAbbreviatedZonesIsRefused(t *testing.T) {
	f := newFixture(t, 1, everyType)
	input := &tree.Relation{Kind: tree.Input, ID: 1, Columns: f.bind("SELECT during FROM kinds").Query.Columns()}
	_, err := f.Run(t.Context(), &pushdown.Statement{Query: tree.NewSelect(input), Settings: oddSettings, Inputs: []value.Table{nil}})
	wantCode(t, err, "0A000")
}

func TestEncodedFieldsAreTheServersOwn(t *testing.T) {
	f := newFixture(t, 1, everyType)
	const sql = "SELECT kinds.* FROM kinds, generate_series(1, 500) g ORDER BY g, i4" // more than is read ahead
	statement := f.bind(sql)
	for i := range statement.Query.Targets {
		statement.Formats = append(statement.Formats, int16(i%2))
	}
	direct := pgtest.Connect(t, f.admin).PgConn()
	must(t, direct.Exec(t.Context(), "SET TimeZone = 'UTC'").Close())
	want := direct.ExecParams(t.Context(), sql, nil, nil, nil, statement.Formats)
	rows, err := f.Run(t.Context(), statement)
	must(t, err)
	defer rows.Close()
	for want.NextRow() {
		row, err := rows.Next()
		must(t, err)
		if !slices.EqualFunc(row, want.Values(), func(v value.Value, field []byte) bool {
			return v.IsNull() == (field == nil) && (v.IsNull() || v.Kind() == value.KindEncoded && v.Text() == string(field))
		}) {
			t.Fatalf("a row differs from %q", want.Values())
		}
	}
	if row, err := rows.Next(); row != nil || err != nil {
		t.Fatalf("after the last row: %v, %v", row, err)
	}
}

func TestSettingsHoldForOneStatement(t *testing.T) {
	f := newFixture(t, 1, `
		CREATE VIEW settings AS SELECT current_setting('TimeZone') AS zone, current_setting('DateStyle') AS dates,
			current_setting('search_path') AS path, current_setting('transaction_read_only') AS read_only;
		CREATE SEQUENCE s; CREATE VIEW writes AS SELECT nextval('s')`)
	check := func(on pushdown.Engine) {
		statement := f.bind("SELECT * FROM settings")
		for _, settings := range []value.Settings{oddSettings, value.DefaultSettings(f.schema.TimeZone), oddSettings} {
			statement.Settings = settings
			if got, want := f.textOf(on, statement), settings.TimeZone+"|"+settings.DateStyle+"|pg_catalog|on"; got != want {
				t.Errorf("got %s, want %s", got, want)
			}
		}
		_, err := collect(t.Context(), on, f.bind("SELECT * FROM writes"))
		wantCode(t, err, "25006")
	}
	check(f)
	check(f.snapshot(t.Context()))
}

func TestErrorsKeepAllButTheirPosition(t *testing.T) {
	f := newFixture(t, 1, `
		CREATE FUNCTION refuse() RETURNS int LANGUAGE plpgsql AS $$ BEGIN RAISE 'no' USING ERRCODE = '22023', DETAIL = 'd', HINT = 'h'; END $$;
		CREATE VIEW refusal AS SELECT refuse(); CREATE TABLE t (a bigint, b int)`)
	_, err := collect(t.Context(), f, f.bind("SELECT * FROM refusal"))
	if got, want := *sqlerr.From(err), (sqlerr.Error{Code: "22023", Message: "no", Detail: "d", Hint: "h"}); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
	f.exec("ALTER TABLE t ALTER a TYPE float8, DROP b")
	_, err = collect(t.Context(), f, f.bind("SELECT b FROM t"))
	if wantCode(t, err, "42703"); sqlerr.From(err).Position != 0 {
		t.Error("the error has a position in SQL that the client did not write")
	}
	_, err = collect(t.Context(), f, f.bind("SELECT a FROM t"))
	wantCode(t, err, "42804")

	table, err := collect(t.Context(), f, f.bind("SELECT 1 / (3 - g) FROM generate_series(1, 5) g"))
	if wantCode(t, err, "22012"); len(table) != 2 {
		t.Errorf("got %d rows before the error, want 2", len(table))
	}
}

func TestStoppingAQueryStopsItAtTheSource(t *testing.T) {
	f := newFixture(t, 1, "CREATE VIEW slow AS SELECT pg_sleep(600)::text; CREATE TABLE t AS SELECT generate_series(1, 1000) i")
	check := func(on pushdown.Engine) {
		ctx, cancel := context.WithCancel(t.Context())
		slow, result := f.bind("SELECT * FROM slow"), make(chan error)
		go func() {
			_, err := collect(ctx, on, slow)
			result <- err
		}()
		await(t, f.admin, active)
		cancel()
		wantCode(t, <-result, "57014")
		await(t, f.admin, "NOT "+active)

		rows, err := on.Run(t.Context(), f.bind("SELECT a.i FROM t a, t b, t c, t d"))
		must(t, err)
		await(t, f.admin, "EXISTS (SELECT FROM "+sessions+" AND wait_event = 'ClientWrite')")
		rows.Close()
		await(t, f.admin, "NOT "+active)
		if got := f.text(on, "SELECT 1"); got != "1" {
			t.Errorf("the next query gave %s", got)
		}
	}
	check(f)
	check(f.snapshot(t.Context()))
}

func TestLostConnections(t *testing.T) {
	f := newFixture(t, 1, "CREATE TABLE t AS SELECT generate_series(1, 1000) i")
	const terminate = "SELECT pg_terminate_backend(pid) FROM " + sessions
	f.exec(terminate)
	await(t, f.admin, "NOT EXISTS (SELECT FROM "+sessions+")")
	rows, err := f.Run(t.Context(), f.bind("SELECT a.i FROM t a, t b, t c")) // the idle connection is replaced
	must(t, err)
	f.exec(terminate)
	_, err = value.Collect(rows)
	if wantCode(t, err, "08006"); !strings.Contains(err.Error(), f.String()) {
		t.Errorf("%v does not name the source", err)
	}
}

const wideRows = "CREATE TABLE t AS SELECT g AS a, g * 7::int8 AS b, md5(g::text) AS c, date '2020-01-01' + g % 999 AS d, " +
	"(g % 9999 / 100.0)::numeric(8,2) AS e, g / 3::float8 AS f FROM generate_series(1, 500000) g; ANALYZE t"

func BenchmarkRun(b *testing.B) {
	f := newFixture(b, 1, wideRows)
	direct := pgtest.Connect(b, f.admin).PgConn()
	for name, sql := range map[string]string{"small": "SELECT * FROM t LIMIT 1", "large": "SELECT * FROM t"} {
		statement := f.bind(sql)
		statement.Formats = make([]int16, len(statement.Query.Targets))
		b.Run(name+"/source", func(b *testing.B) {
			for b.Loop() {
				rows, err := f.Run(b.Context(), statement)
				must(b, err)
				for row, _ := rows.Next(); row != nil; row, _ = rows.Next() {
					continue
				}
				rows.Close()
			}
		})
		b.Run(name+"/direct", func(b *testing.B) {
			for b.Loop() {
				_, err := direct.ExecParams(b.Context(), sql, nil, nil, nil, nil).Close()
				must(b, err)
			}
		})
	}
}

package sqlprint_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const setup = `
	CREATE TABLE t (id int PRIMARY KEY, "Odd ""name""" varchar(9), word text COLLATE "en-x-icu", day date, tags int[]);
	INSERT INTO t VALUES (1, 'x', 'B', '2024-01-31', '{1,2,3}'), (2, 'x', 'a', '2024-02-29', '{}'), (3, NULL, 'a', NULL, NULL), (4, 'y\', 'c', NULL, NULL);
	CREATE INDEX by_name ON t ("Odd ""name"""); CREATE INDEX by_word ON t (word); CREATE INDEX by_day ON t (day);`

var (
	english = value.Type{OID: value.Text.OID, Collation: `"pg_catalog"."en-x-icu"`}
	table   = &tree.Table{Schema: "public", Name: "t", Kind: tree.PlainTable, Columns: []tree.TableColumn{
		{Name: "id", Type: value.Int4}, {Name: `Odd "name"`, Type: value.Varchar.WithTypmod(13)}, {Name: "word", Type: english},
		{Name: "day", Type: value.Date}, {Name: "tags", Type: value.Type{OID: 1007}},
	}}
)

func bind(t *testing.T, sql string) *tree.Query {
	t.Helper()
	statements, err := binder.Parse(sql)
	if err != nil {
		t.Fatal(err)
	}
	q, _, err := binder.Scope{Schema: &tree.Schema{Tables: []*tree.Table{table}}, SearchPath: []string{"public"}}.Bind(statements[0], nil)
	if err != nil {
		t.Fatalf("%v\nin: %s", err, sql)
	}
	return q
}

func printed(t *testing.T, q *tree.Query) string {
	t.Helper()
	sql, _, err := sqlprint.Postgres(q)
	if err != nil {
		t.Fatal(err)
	}
	return sql
}

func connect(t *testing.T) *pgconn.PgConn {
	return pgtest.Connect(t, pgtest.Database(t, setup)).PgConn()
}

// answer gives the types and rows of the last statement's result.
func answer(t *testing.T, conn *pgconn.PgConn, sql string) string {
	t.Helper()
	results, err := conn.Exec(t.Context(), sql).ReadAll()
	if err != nil {
		t.Fatalf("%v\nin: %s", err, sql)
	}
	result := results[len(results)-1]
	var types []uint32
	for _, field := range result.FieldDescriptions {
		types = append(types, field.DataTypeOID)
	}
	return fmt.Sprintf("%v %q", types, result.Rows)
}

// Each line of the file is a query, or a query and after " => " another that gives what it should.
func TestPrintedQueriesMeanTheSame(t *testing.T) {
	conn := connect(t)
	text, err := os.ReadFile("testdata/queries.sql")
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range strings.Split(strings.TrimSpace(string(text)), "\n") {
		t.Run(fmt.Sprint("line", i+1), func(t *testing.T) {
			query, reference, differs := strings.Cut(line, " => ")
			if !differs {
				reference = query
			}
			sql := printed(t, bind(t, query))
			if got, want := answer(t, conn, "SELECT setseed(0);"+sql), answer(t, conn, "SELECT setseed(0);"+reference); got != want {
				t.Errorf("%s\nprinted as %s\n got %s\nwant %s", query, sql, got, want)
			}
		})
	}
}

func TestIndexesStayUsable(t *testing.T) {
	conn := connect(t)
	for index, filter := range map[string]string{
		"t_pkey": "id IN (1, 2)", "by_name": `"Odd ""name""" = 'x'`, "by_word": "word > 'a'", "by_day": "day < timestamp '2024-02-01'",
	} {
		plan := answer(t, conn, "SET enable_seqscan = off; EXPLAIN "+printed(t, bind(t, "SELECT tags FROM t WHERE "+filter)))
		if !strings.Contains(plan, index) || !strings.Contains(plan, "Index Cond") {
			t.Errorf("%s: %s", filter, plan)
		}
	}
}

func TestTreesThatOnlyRewritesMake(t *testing.T) {
	conn := connect(t)
	text := func(s string, t value.Type) *tree.Expr { return tree.NewConst(value.OfText(s), t) }
	inC := tree.NewOperator("<", value.Bool, text("a", english), text("B", value.Text))
	inC.Collation = `"pg_catalog"."C"`
	left, right := tree.NewSubquery(2, bind(t, "SELECT max(id) FROM t")), tree.NewSubquery(3, bind(t, "SELECT * FROM (SELECT 7, 8) s"))
	oneGroup := tree.NewSelect(tree.NewScan(1, table), tree.True)
	oneGroup.Grouped = true
	for reference, q := range map[string]*tree.Query{
		"SELECT true, false": tree.NewSelect(nil, tree.NewOperator("<", value.Bool, text("a", english), text("B", value.Text)), inC),
		"SELECT 4, 8":        tree.NewSelect(&tree.Relation{Kind: tree.LeftJoin, Left: left, Right: right}, left.Column(0), right.Column(1)),
		"SELECT true":        oneGroup,
		`SELECT E'\\''; --'`: tree.NewSelect(nil, text(`\'; --`, value.Text)),
	} {
		for _, setting := range []string{"on", "off"} {
			answer(t, conn, "SET standard_conforming_strings = "+setting)
			if got, want := answer(t, conn, printed(t, q)), answer(t, conn, reference); got != want {
				t.Errorf("%s\n got %s\nwant %s", printed(t, q), got, want)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		query *tree.Query
		code  string
	}{
		{bind(t, "SELECT id FROM t WHERE current_user = 'x'"), "0A000"},
		{tree.NewSelect(tree.NewScan(1, &tree.Table{Schema: "pg_catalog", Name: "pg_authid", System: true})), "0A000"},
		{tree.NewSelect(nil, tree.NewConst(value.OfText("a\x00"), value.Text)), "22021"},
		{tree.NewSelect(nil, tree.NewColumn(1, 0, value.Int4)), "XX000"},
	} {
		if sql, _, err := sqlprint.Postgres(c.query); !sqlerr.Is(err, c.code) {
			t.Errorf("got %q and %v, want %s", sql, err, c.code)
		}
	}
}

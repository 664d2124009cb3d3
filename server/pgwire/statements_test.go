package pgwire

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestRefusals(t *testing.T) {
	c := hijack(t, start(t, nil).url)
	for sql, state := range map[string]string{
		"CREATE TEMPORARY TABLE t (n int)":                       "25006",
		"SELECT 1 AS n INTO TEMPORARY TABLE t":                   "25006",
		"WITH gone AS (DELETE FROM item RETURNING 1) TABLE gone": "25006",
		"EXPLAIN ANALYZE DELETE FROM item":                       "25006",
		"PREPARE p AS DELETE FROM item":                          "25006",
		"COPY (DELETE FROM item RETURNING id) TO STDOUT":         "25006",
		"COPY item FROM STDIN":                                   "25006",
		"TRUNCATE item":                                          "25006",
		"COPY item TO 'item.csv'":                                "42501",
		"SET ROLE ann":                                           "42501",
		"CALL public.anything()":                                 "42883",
		"BEGIN ISOLATION LEVEL SERIALIZABLE":                     "0A000",
		"SET standard_conforming_strings = off":                  "0A000",
		"SELECT format_type(id, NULL) FROM item":                 "0A000",
		"SELECT 'item'::regclass FROM item":                      "0A000",
		"SELECT reltype::regtype FROM item, pg_class":            "0A000",
		"LISTEN news":                                            "0A000",
		"SET cubist.pushdwon = off":                              "42602",
		"SET cubist.max_staleness = 'soon'":                      "22023",
	} {
		if got := c.query(sql); !strings.HasPrefix(got, "ERROR "+state) || !strings.HasSuffix(got, `"I"}`) {
			t.Errorf("%s: got %s, want %s", sql, got, state)
		}
	}
}

func TestCubistStatements(t *testing.T) {
	f := start(t, nil)
	c := hijack(t, f.url)
	const hit = "SELECT sum(price) FROM item WHERE day = '2024-02-29'"
	contains(t, c.query("EXPLAIN "+hit), "Cuboid Scan on daily")
	contains(t, c.query("EXPLAIN (ANALYZE, FORMAT json) "+hit), "Cuboid Scan on daily")
	contains(t, c.query("SET LOCAL cubist.cubes = off; EXPLAIN "+hit), "Pushdown to")
	contains(t, c.query("SET cubist.cache = off; SET cubist.pushdown = off; SELECT * FROM item"), "0A000")
	contains(t, c.query("SELECT * FROM cubist.cubes"), `"daily"`)

	conn := pgtest.Connect(t, f.url+"&cubist.pushdown=off")
	sum := func() (text string) {
		must(t, conn.QueryRow(t.Context(), "SELECT sum(price)::text FROM item WHERE day = $1 AND current_user = 'admin'", "2024-02-29").Scan(&text))
		return text
	}
	pgtest.Exec(t, f.source, "UPDATE item SET price = 1 WHERE id = 4")
	built := sum()
	contains(t, c.query("SET cubist.max_staleness = 0; "+hit), `"21.00"`)
	_, err := conn.Exec(t.Context(), "CALL cubist.build($1)", "daily")
	must(t, err)
	if rebuilt := sum(); built != "20.05" || rebuilt != "21.00" {
		t.Errorf("the cube gave %s, then %s", built, rebuilt)
	}
}

func TestRepeatableRead(t *testing.T) {
	f := start(t, nil)
	c := hijack(t, f.url)
	const both = "SELECT count(*) FROM item; SELECT max(id) FROM item"
	for i, level := range []string{"REPEATABLE READ", "READ COMMITTED"} {
		c.query("BEGIN ISOLATION LEVEL " + level + "; CALL cubist.build('daily')")
		before := c.query(both)
		pgtest.Exec(t, f.source, fmt.Sprintf("INSERT INTO item (id) VALUES (%d)", 10+i))
		pgtest.Exec(t, f.url, "CALL cubist.build('daily')")
		if after := c.query(both); (after == before) != (i == 0) || strings.Contains(before+after, "ERROR") {
			t.Errorf("%s: first\n%s\nthen\n%s", level, before, after)
		}
		c.query("COMMIT")
	}
}

func TestSettingsStayWithTheirSession(t *testing.T) {
	f := start(t, nil)
	tokyo, plain := pgtest.Connect(t, f.url+"&timezone=Asia/Tokyo&datestyle=German").PgConn(), pgtest.Connect(t, f.url).PgConn()
	var got []string
	for _, conn := range []*pgconn.PgConn{tokyo, plain, tokyo} {
		results, err := conn.Exec(t.Context(), "SELECT at FROM item WHERE id = 1").ReadAll()
		must(t, err)
		got = append(got, string(results[0].Rows[0][0]))
	}
	if want := []string{"01.02.2024 08:30:00 JST", "2024-01-31 23:30:00+00", "01.02.2024 08:30:00 JST"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCatalogsShareTheTransactionsClock(t *testing.T) {
	c := hijack(t, start(t, nil).url)
	c.query("BEGIN")
	contains(t, c.query("SELECT now() = xact_start FROM pg_stat_activity WHERE pid = pg_backend_pid()"), `row "t"`)
}

func TestLimitsOnStatementsAndCursors(t *testing.T) {
	c := hijack(t, start(t, nil).url)
	c.query("BEGIN; SAVEPOINT s")
	for what, sql := range map[string]string{"prepared statements": "PREPARE p%d AS SELECT;", "cursors": "DECLARE c%d CURSOR FOR SELECT;"} {
		var script strings.Builder
		for i := range 10_000 {
			fmt.Fprintf(&script, sql, i)
		}
		if answer := c.query(script.String()); strings.Contains(answer, "ERROR") {
			t.Errorf("%s were refused within the limit", what)
		}
		contains(t, c.query(fmt.Sprintf(sql, 10_000)), "54000 at 0: a session can have at most 10000 "+what)
		c.query("ROLLBACK TO s")
	}
}

func TestLimitOnSavepoints(t *testing.T) {
	c := hijack(t, start(t, nil).url)
	if answer := c.query("BEGIN;" + strings.Repeat("SAVEPOINT s;", 100_000)); strings.Contains(answer, "ERROR") {
		t.Error("savepoints were refused within the limit")
	}
	contains(t, c.query("SAVEPOINT s"), "54000 at 0: a transaction can have at most 100000 savepoints")
	contains(t, c.query("ROLLBACK TO s; RELEASE s; SAVEPOINT s"), "SAVEPOINT")
}

func TestLimitOnTheTextThatASessionKeeps(t *testing.T) {
	c := hijack(t, start(t, nil).url)
	prepare := func(name int) string {
		return c.query(fmt.Sprintf("PREPARE p%d AS SELECT /* %s */ 1", name, strings.Repeat(" ", 3<<20)))
	}
	for name := range 21 {
		contains(t, prepare(name), "PREPARE")
	}
	contains(t, prepare(21), "54000 at 0: a session can have at most 64 MB of prepared statements")
	c.query("DEALLOCATE p0")
	contains(t, prepare(21), "PREPARE")
	c.query("DEALLOCATE ALL")
	contains(t, prepare(0), "PREPARE")
}

func TestTuningSettingsAreAccepted(t *testing.T) {
	f := start(t, nil)
	var script string
	must(t, pgtest.Connect(t, f.source).QueryRow(t.Context(), `SELECT string_agg(format('SET %s = %L', name, setting), ';')
		FROM pg_settings WHERE category LIKE 'Query Tuning%' AND name NOT IN ('enable_distinct_reordering', 'enable_group_by_reordering',
			'enable_presorted_aggregate', 'enable_self_join_elimination')`).Scan(&script)) // those are newer than PostgreSQL 15
	pgtest.Exec(t, f.url, script)
}

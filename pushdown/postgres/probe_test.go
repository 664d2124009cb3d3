package postgres

import (
	"fmt"
	"maps"
	"testing"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

func (f *fixture) state(on pushdown.Prober, name string) pushdown.TableState {
	f.t.Helper()
	states, err := on.Probe(f.t.Context(), []*tree.Table{{Schema: "public", Name: name}})
	must(f.t, err)
	return states[0]
}

func TestProbeTellsWhatChanged(t *testing.T) {
	f := newFixture(t, 1, "CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE t (a int, m mood); CREATE VIEW v AS SELECT a FROM t")
	for _, c := range []struct {
		table, change             string
		hint, definition, columns bool
	}{
		{"t", "CREATE TABLE other AS SELECT 1", false, false, false},
		{"v", "INSERT INTO t VALUES (1); SELECT pg_stat_force_next_flush()", true, false, false},
		{"t", "TRUNCATE t", true, false, false},
		{"t", "ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'", false, false, true},
		{"v", "CREATE OR REPLACE VIEW v AS SELECT a FROM t WHERE a > 0", false, true, false},
		{"t", "ALTER TABLE t ENABLE ROW LEVEL SECURITY", false, true, false},
		{"t", "CREATE POLICY p ON t USING (a > 0)", false, true, false},
		{"t", "ALTER TABLE t RENAME TO old; CREATE TABLE t (LIKE old)", true, true, false},
	} {
		before := f.state(f, c.table)
		f.exec(c.change)
		after := f.state(f, c.table)
		if before.Token == after.Token || (before.Hint != after.Hint) != c.hint ||
			(before.Definition != after.Definition) != c.definition || maps.Equal(before.Columns, after.Columns) == c.columns {
			t.Errorf("%s:\nbefore %+v\n after %+v", c.change, before, after)
		}
	}
	if state := f.state(f, "gone"); state.Definition != "" || state.Token != "" {
		t.Errorf("a missing table has %+v", state)
	}
}

func TestProbeSeesAnotherExpressionOfAVirtualColumn(t *testing.T) {
	f := newFixture(t, 1, "")
	if f.schema.ServerVersion < "18" {
		t.Skip("needs PostgreSQL 18: run make test-postgresql")
	}
	f.exec(`CREATE TABLE t (k int, v int GENERATED ALWAYS AS (k + 1)) PARTITION BY RANGE (k);
		CREATE TABLE a PARTITION OF t FOR VALUES FROM (0) TO (5)`)
	for _, c := range []struct {
		change  string
		differs bool
	}{
		{"ALTER TABLE t ALTER v SET EXPRESSION AS (k + 2)", true},
		{"CREATE TABLE b PARTITION OF t FOR VALUES FROM (5) TO (9)", false},
		{"ALTER TABLE a ALTER v SET EXPRESSION AS (k + 3)", true},
	} {
		before := f.state(f, "t").Columns
		f.exec(c.change)
		if after := f.state(f, "t").Columns; before["k"] != after["k"] || (before["v"] != after["v"]) != c.differs {
			t.Errorf("%s:\nbefore %v\n after %v", c.change, before, after)
		}
	}
}

func TestProbeGivesNoTokenWhereRowsChangeByThemselves(t *testing.T) {
	f := newFixture(t, 1, `
		CREATE TABLE t (at timestamptz);
		CREATE VIEW grain AS SELECT date_trunc('day', at) FROM t;
		CREATE VIEW today AS SELECT * FROM t WHERE at > current_date; CREATE VIEW recent AS SELECT * FROM t WHERE at > now();
		CREATE VIEW nested AS TABLE recent; CREATE MATERIALIZED VIEW stored AS TABLE recent;
		CREATE FOREIGN DATA WRAPPER w; CREATE SERVER s FOREIGN DATA WRAPPER w; CREATE FOREIGN TABLE far (id int) SERVER s;
		CREATE VIEW near AS TABLE far`)
	want := map[string]bool{"t": true, "grain": true, "stored": true}
	for _, table := range f.schema.Tables {
		if got := f.state(f, table.Name).Token != ""; got != want[table.Name] {
			t.Errorf("%s has a token: %v", table.Name, got)
		}
	}
}

func TestProbeListsPartitionsWithoutLockingThem(t *testing.T) {
	f := newFixture(t, 1, `
		CREATE TABLE t (x text, k int) PARTITION BY RANGE (k);
		CREATE TABLE a PARTITION OF t FOR VALUES FROM (MINVALUE) TO (-5); CREATE TABLE b PARTITION OF t FOR VALUES FROM (-5) TO (10);
		CREATE TABLE c PARTITION OF t DEFAULT`)
	before := f.state(f, "t")
	f.exec("TRUNCATE b")
	_, err := pgtest.Connect(t, f.admin).Exec(t.Context(), "BEGIN; LOCK t")
	must(t, err)
	var got string
	for i, part := range f.state(f, "t").Parts {
		bounds := f.bind("SELECT k, k FROM t")
		got += fmt.Sprintln(part.Name, part.Column, rowText(bounds, []value.Value{part.Low, part.High}), part.Hint != before.Parts[i].Hint)
	}
	if want := "public.a k NULL|-6 false\npublic.b k -5|9 true\npublic.c k NULL|NULL false\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestTokenOnAPrimaryAndAStandby(t *testing.T) {
	if testing.Short() {
		t.Skip("needs PostgreSQL, which -short leaves out")
	}
	primary, err := pgtest.Start("autovacuum=off")
	must(t, err)
	t.Cleanup(primary.Stop)
	pgtest.Exec(t, primary.URL, "CREATE TABLE t (a int)")
	standby, err := pgtest.NewServer()
	must(t, err)
	t.Cleanup(standby.Stop)
	must(t, standby.Run("pg_basebackup", "-d", primary.URL, "-R", "-c", "fast", "--no-sync"))
	must(t, standby.Launch("max_standby_streaming_delay=0"))

	for i, address := range []string{primary.URL, standby.URL} {
		await(t, address, fmt.Sprintf("count(*) = %d FROM t", i))
		f := openFixture(t, primary.URL, address, 4)
		// A standby's token may move for no reason, but not every time.
		var n *snapshot
		for attempt := 0; n == nil || f.state(n, "t").Token != f.state(f, "t").Token; attempt++ {
			if attempt == 100 {
				t.Fatal("an idle server's token does not stay the same")
			}
			if n != nil {
				n.Close()
			}
			n = f.snapshot(t.Context(), "t")
		}
		before := f.state(n, "t").Token
		f.exec("INSERT INTO t VALUES (1)")
		await(t, address, fmt.Sprintf("count(*) = %d FROM t", i+1))
		if before == "" || f.state(f, "t").Token == before || f.state(n, "t").Token != before {
			t.Errorf("after a commit the token %q became %q, and in the snapshot %q", before, f.state(f, "t").Token, f.state(n, "t").Token)
		}
		if address == standby.URL {
			f.exec("TRUNCATE t")
			await(t, address, "count(*) = 0 FROM t")
			_, err := collect(t.Context(), n, f.bind("SELECT a FROM t"))
			wantCode(t, err, "40001")
		}
		f.Close()
		n.Close()
	}
}

func TestFingerprints(t *testing.T) {
	f := newFixture(t, 1, "CREATE TABLE t AS SELECT g % 3 AS k, g AS v FROM generate_series(1, 30) g; CREATE VIEW v AS TABLE t")
	take := func(table, sql string) map[int64]catalog.Fingerprint {
		n := f.snapshot(t.Context(), table)
		defer n.Close()
		sums, err := n.Fingerprints(t.Context(), f.bind(fmt.Sprintf(sql, table)))
		must(t, err)
		return sums
	}
	for _, table := range []string{"t", "v"} {
		const byKey = "SELECT k FROM %s"
		before := take(table, byKey)
		if whole := take(table, "SELECT FROM %s")[0]; whole.Rows != 30 || whole != before[0].Plus(before[1]).Plus(before[2]) {
			t.Errorf("%s: the parts %v do not add up to %v", table, before, whole)
		}
		if one := take(table, "SELECT 7 FROM %s WHERE k = 1"); len(one) != 1 || one[7] != before[1] {
			t.Errorf("%s: with a filter %v, without %v", table, one, before)
		}
		f.exec("UPDATE t SET v = -v WHERE abs(v) = 1")
		f.exec("VACUUM (FULL, FREEZE) t")
		if after := take(table, byKey); after[0] != before[0] || after[1] == before[1] || after[2] != before[2] {
			t.Errorf("%s: an update under 1 turned %v into %v", table, before, after)
		}
	}
}

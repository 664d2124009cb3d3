package postgres

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

func TestSnapshotHoldsStill(t *testing.T) {
	f := newReader(t, `
		CREATE TABLE t AS SELECT 1 a; CREATE TABLE partly AS SELECT 1 a, 2 hidden; CREATE MATERIALIZED VIEW m AS SELECT 1 a;
		GRANT SELECT ON t, m TO READER; GRANT SELECT (a) ON partly TO READER`)
	for _, tables := range [][]string{{"t"}, {"partly", "m"}} {
		n := f.snapshot(t.Context(), tables...)
		f.exec("INSERT INTO " + tables[0] + " VALUES (2)")
		_, err := pgtest.Connect(t, f.admin).Exec(t.Context(), "SET lock_timeout = 10; TRUNCATE "+tables[0])
		if err == nil || !strings.Contains(err.Error(), "55P03") {
			t.Errorf("TRUNCATE gave %v", err)
		}
		_, err = collect(t.Context(), n, f.bind("SELECT 1 / (a - 1) FROM "+tables[0]))
		wantCode(t, err, "22012")
		if got := f.text(n, "SELECT a FROM "+tables[0]); got != "1" {
			t.Errorf("the snapshot shows %s", got)
		}
		n.Close()
	}
	await(t, f.admin, "bool_and(state = 'idle') FROM "+sessions)
	_, err := f.Snapshot(t.Context(), []*tree.Table{{Schema: "public", Name: "gone"}})
	wantCode(t, err, "42P01")
}

func TestScanGivesWhatRunDoes(t *testing.T) {
	f := newFixture(t, 1, everyType)
	n := f.snapshot(t.Context(), "kinds")
	for _, columns := range []string{"kinds.*", "i2, i4, i8, f4, f8, n, price, ok, t, c, d, tm, ts, tz, span, u, raw, ints", ""} {
		statement := f.bind("SELECT " + columns + " FROM kinds, generate_series(1, 1000)")
		var got []string
		must(t, n.Scan(t.Context(), statement, 1, func(_ int, batch *value.Batch) error {
			for row := range batch.Rows {
				values := make([]value.Value, len(batch.Columns))
				for i := range values {
					values[i] = batch.Columns[i].At(row)
				}
				got = append(got, rowText(statement, values))
			}
			return nil
		}))
		if want := strings.Split(f.textOf(n, statement), ";"); !slices.Equal(got, want) {
			t.Errorf("%s: got %d rows such as %q, want %d such as %q", columns, len(got), got[0], len(want), want[0])
		}
	}
}

func TestScanInParallel(t *testing.T) {
	const count = 300_000
	f := newReader(t, `
		CREATE TABLE plain AS SELECT generate_series(1, 300000) i;
		CREATE TABLE parted (i int) PARTITION BY RANGE (i);
		CREATE TABLE low PARTITION OF parted FOR VALUES FROM (0) TO (100000);
		CREATE TABLE high PARTITION OF parted DEFAULT;
		INSERT INTO parted TABLE plain; ANALYZE;
		GRANT SELECT ON plain, parted TO READER`)
	check := func(table string, workers int) {
		t.Helper()
		n := f.snapshot(t.Context(), table)
		defer n.Close()
		f.exec("DELETE FROM " + table + " WHERE i % 1000 = 0")
		defer f.exec("INSERT INTO " + table + " SELECT generate_series(1000, 300000, 1000)")
		var begun [2]sync.Once
		var all sync.WaitGroup
		var sums [2]int64
		all.Add(workers)
		must(t, n.Scan(t.Context(), f.bind("SELECT i FROM "+table), 2, func(worker int, batch *value.Batch) error {
			begun[worker].Do(func() { all.Done(); all.Wait() })
			for _, i := range batch.Columns[0].Ints {
				sums[worker] += i
			}
			return nil
		}))
		if sums[0]+sums[1] != count*(count+1)/2 {
			t.Errorf("%s: the workers' sums are %d", table, sums)
		}
	}
	check("plain", 2)
	check("parted", 2)
	f.exec("REVOKE EXECUTE ON FUNCTION pg_export_snapshot FROM PUBLIC")
	check("plain", 1)

	full := errors.New("disk full")
	n := f.snapshot(t.Context(), "plain")
	if err := n.Scan(t.Context(), f.bind("SELECT i FROM plain"), 2, func(int, *value.Batch) error { return full }); !errors.Is(err, full) {
		t.Errorf("a consumer's error became %v", err)
	}
}

func TestScanAllocatesNothingForARow(t *testing.T) {
	f := newFixture(t, 1, strings.Replace(wideRows, "500000", "50000", 1))
	n, statement := f.snapshot(t.Context(), "t"), f.bind("SELECT * FROM t")
	if allocations := testing.AllocsPerRun(1, func() {
		must(t, n.Scan(t.Context(), statement, 1, func(int, *value.Batch) error { return nil }))
	}); allocations > 1000 {
		t.Errorf("50,000 rows took %v allocations", allocations)
	}
}

func TestStats(t *testing.T) {
	f := newFixture(t, 1, `
		CREATE TABLE t (day date NOT NULL, a int, b int, c int) PARTITION BY RANGE (day);
		CREATE TABLE t1 PARTITION OF t FOR VALUES FROM (MINVALUE) TO ('2020-01-01'); CREATE TABLE t2 PARTITION OF t DEFAULT;
		CREATE INDEX ON t (a, b); CREATE INDEX ON t (b) WHERE b > 0; CREATE INDEX ON t1 (c);
		INSERT INTO t SELECT date '2019-01-01' + g FROM generate_series(1, 1000) g; ANALYZE;
		CREATE VIEW v AS TABLE t`)
	n := f.snapshot(t.Context(), "t")
	stats, err := n.Stats(t.Context(), f.table("t"))
	must(t, err)
	if stats.Rows != 1000 || stats.Bytes == 0 || !slices.Equal(stats.NotNull, []int{0}) || !slices.Equal(stats.Seekable, []int{0, 1}) {
		t.Errorf("a table has %+v", stats)
	}
	if stats, err = n.Stats(t.Context(), f.table("v")); err != nil || stats.Rows != 0 || stats.Seekable != nil {
		t.Errorf("a view has %+v, %v", stats, err)
	}
}

func BenchmarkScan(b *testing.B) {
	f := newFixture(b, 3, wideRows)
	n, statement := f.snapshot(pushdown.InBackground(b.Context()), "t"), f.bind("SELECT * FROM t")
	for b.Loop() {
		must(b, n.Scan(b.Context(), statement, 2, func(int, *value.Batch) error { return nil }))
	}
}

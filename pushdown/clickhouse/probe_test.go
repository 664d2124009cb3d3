package clickhouse

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/chtest"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/pushdown"
)

func (f *fixture) state(table string) pushdown.TableState {
	states, err := f.Probe(f.Context(), []*tree.Table{{Schema: "public", Name: table}})
	must(f, err)
	return states[0]
}

func (f *fixture) fingerprints(sql string) map[int64]catalog.Fingerprint {
	snapshot, err := f.Snapshot(f.Context(), nil)
	must(f, err)
	prints, err := snapshot.Fingerprints(f.Context(), f.statement(sql, "UTC"))
	must(f, err)
	return prints
}

func TestChangesShowInParts(t *testing.T) {
	server := chtest.Start(t, 1)[0]
	const noMerges = " SETTINGS max_bytes_to_merge_at_max_space_in_pool = 1, max_bytes_to_merge_at_min_space_in_pool = 1" // one moves the token
	server.Exec("CREATE DATABASE d", "CREATE TABLE d.t (day Date, n Int32) ENGINE = MergeTree PARTITION BY toYYYYMM(day) ORDER BY day"+noMerges,
		"CREATE TABLE d.everywhere AS d.t ENGINE = Distributed(shards, d, t)", "CREATE VIEW d.v AS SELECT * FROM d.t",
		"INSERT INTO d.t SELECT toDate('2024-01-30') + number, number FROM numbers(4)")
	f := open(t, Open, server.URL("d"))
	const byMonth = "SELECT extract(month FROM day)::integer FROM t"
	january := f.fingerprints(byMonth)[1]
	for _, change := range []string{
		"INSERT INTO d.t SELECT '2024-02-09', 9",
		"ALTER TABLE d.t UPDATE n = 8 WHERE n = 9 SETTINGS mutations_sync = 2",
		"DELETE FROM d.t WHERE n = 2",
		"ALTER TABLE d.t DROP PARTITION 202402",
	} {
		before, distributed, prints := f.state("t"), f.state("everywhere"), f.fingerprints(byMonth)
		if again := f.state("t"); before.Token == "" || again.Token != before.Token {
			t.Fatalf("the token moves by itself, from %q", before.Token)
		}
		server.Exec(change)
		after, changed := f.state("t"), f.fingerprints(byMonth)
		if after.Token == before.Token || after.Hint == before.Hint || f.state("everywhere").Token == distributed.Token || after.Definition != before.Definition {
			t.Errorf("%s took the state from %v to %v", change, before, after)
		}
		if changed[1] != january || january.Rows != 2 || maps.Equal(changed, prints) {
			t.Errorf("%s took the fingerprints from %v to %v", change, prints, changed)
		}
	}
	if parts := f.state("t").Parts; len(parts) != 1 || parts[0].Column != "day" || parts[0].Low.Int() != 8795 || parts[0].High.Int() != 8796 {
		t.Errorf("the parts are %v", parts)
	}
	if view, gone := f.state("v"), f.state("gone"); view.Token != "" || view.Definition == "" || gone.Definition != "" {
		t.Errorf("a view is %v, and a table that is gone %v", view, gone)
	}
}

func TestATableMovesEvenIfAChangeIsUndone(t *testing.T) {
	server := chtest.Start(t, 1)[0]
	server.Exec("CREATE DATABASE d", "CREATE TABLE d.t (n Int32, m Int32) ENGINE = MergeTree PARTITION BY n ORDER BY ()", "INSERT INTO d.t SELECT 1, 1",
		"CREATE VIEW d.v AS SELECT * FROM d.t")
	f := open(t, Open, server.URL("d"))
	const update = "ALTER TABLE d.t UPDATE m = -m WHERE 1 SETTINGS mutations_sync = 2"
	for _, c := range []struct {
		table   string
		changes []string
		want    bool
	}{
		{"t", nil, false},
		{"t", []string{update, update}, true},
		{"t", []string{"ALTER TABLE d.t DETACH PARTITION 1", "ALTER TABLE d.t ATTACH PARTITION 1"}, true},
		{"v", nil, true},
	} {
		tables := []*tree.Table{f.schema.Table("public", c.table)}
		snapshot, err := f.Snapshot(t.Context(), tables)
		must(t, err)
		_, err = snapshot.Probe(t.Context(), tables)
		must(t, err)
		server.Exec(c.changes...)
		if got, err := snapshot.(pushdown.Unsteady).Moved(t.Context(), tables[0]); err != nil || got != c.want {
			t.Errorf("%s after %q: got %v, %v, want %v", c.table, c.changes, got, err, c.want)
		}
	}
}

func TestChangesShowInABucketsListing(t *testing.T) {
	// ClickHouse trusts what it remembers of an object only if that is older than the memory.
	past := time.Now().Add(-time.Hour)
	bucket, reads := s3mem.New(s3mem.WithTimeSource(gofakes3.FixedTimeSource(past))), atomic.Int64{}
	must(t, bucket.CreateBucket("lake"))
	handler := gofakes3.New(bucket).Server()
	s3 := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, ".csv") {
			reads.Add(1)
		}
		handler.ServeHTTP(w, r)
	}))
	defer s3.Close()
	put := func(name, rows string) {
		_, err := bucket.PutObject("lake", "sales/"+name, map[string]string{"Last-Modified": past.UTC().Format(http.TimeFormat)}, strings.NewReader(rows), int64(len(rows)), nil)
		must(t, err)
	}
	put("a.csv", "1\n2\n")
	server := chtest.Start(t, 1)[0]
	server.Exec("CREATE DATABASE d", "CREATE TABLE d.sales (n Int32) ENGINE = S3('"+s3.URL+"/lake/sales/*.csv', 'key', 'secret', 'CSV')")
	f := open(t, Open, server.URL("d"))
	for _, step := range []struct {
		change func()
		sum    string
	}{
		{func() { put("b.csv", "10\n") }, "|13"},
		{func() { put("b.csv", "20\n") }, "|23"},
		{func() { _, _ = bucket.DeleteObject("lake", "sales/a.csv") }, "|20"},
	} {
		before, read := f.state("sales"), reads.Load()
		if f.state("sales").Token != before.Token || reads.Load() != read {
			t.Errorf("a second look moved the token, or read %d objects", reads.Load()-read)
		}
		if step.change(); f.state("sales").Token == before.Token {
			t.Errorf("the token stayed on the way to %s", step.sum)
		}
		compare(t, "the sum", f.ask("SELECT sum(n) FROM sales", "UTC"), []string{step.sum})
	}
}

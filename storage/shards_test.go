package storage_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/internal/chtest"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/clickhouse"
)

type node struct {
	term int64
	lost bool
}

func (n *node) Term() int64     { return n.term }
func (n *node) Protected() bool { return !n.lost }

func isA[T error](err error) bool {
	_, ok := errors.AsType[T](err)
	return ok
}

// TestSharedStore covers what only a store on other machines can meet.
func TestSharedStore(t *testing.T) {
	servers := chtest.Start(t, 2)
	open := func(t *testing.T, owner string, n *node) *fixture {
		store, err := clickhouse.Open(t.Context(), clickhouse.Options{URL: servers[0].ClusterURL("cubes"), Owner: owner, Node: n})
		must(t, err)
		t.Cleanup(func() { _ = store.Close() })
		return newFixture(t, store)
	}
	tables := func(owner string) int {
		return len(servers[0].Rows("SELECT name FROM cluster(shards, system.tables) WHERE name LIKE 'cubist\\_" + owner + "\\_%'"))
	}

	t.Run("a sweep leaves other owners and later terms", func(t *testing.T) {
		early, late := open(t, "a", &node{term: 1}), open(t, "a", &node{term: 2})
		segment := late.segment(late.rows(50), []int{0})
		must(t, early.store.Sweep(t.Context(), nil))
		must(t, open(t, "b", &node{term: 3}).store.Sweep(t.Context(), nil))
		must(t, late.store.Check(t.Context(), late.cube, segment))
		if must(t, late.store.Sweep(t.Context(), nil)); tables("a") != 0 {
			t.Errorf("%d tables are left", tables("a"))
		}
	})
	t.Run("shard_by keeps a value on one shard", func(t *testing.T) {
		f := open(t, "c", &node{})
		f.segment(f.rows(300), []int{1, 0})
		table := servers[0].Rows("SELECT name FROM system.tables WHERE name LIKE 'cubist\\_c\\_%'")[0][0].Text()
		spread := servers[0].Rows("SELECT max(n), uniqExact(shard) FROM (SELECT uniqExact(_shard_num) AS n, any(_shard_num) AS shard FROM cluster(shards, cubes." + table + ") GROUP BY a0)")
		if spread[0][0].Int() != 1 || spread[0][1].Int() != 2 {
			t.Errorf("a value is on up to %d of %d shards", spread[0][0].Int(), spread[0][1].Int())
		}
	})
	t.Run("a sum that is not held is refused", func(t *testing.T) {
		f := open(t, "d", &node{})
		rows := f.rows(2)
		rows[0][12] = f.parse(value.Numeric, "1e40")
		rollup := &storage.Rollup{Cube: f.cube, Parts: []storage.Part{{Segment: f.segment(rows, []int{0})}}, Aggregates: []storage.Aggregate{{Measure: 6}}}
		if _, _, err := f.rollUp(rollup); !isA[*storage.UnavailableError](err) || !strings.Contains(err.Error(), "33 digits") {
			t.Errorf("got %v", err)
		}
	})
	t.Run("a node that has lost the catalog does not read", func(t *testing.T) {
		n := &node{}
		f := open(t, "e", n)
		segment := f.segment(f.rows(5), []int{0})
		n.lost = true
		if _, err := f.count(segment); !isA[*storage.UnavailableError](err) {
			t.Errorf("got %v", err)
		}
	})
	t.Run("a dropped partition is missed at once", func(t *testing.T) {
		f := open(t, "g", &node{})
		segment := f.segment(f.rows(200), []int{0})
		if count, err := f.count(segment); count != 200 || err != nil {
			t.Fatalf("got %d, %v", count, err)
		}
		for _, server := range servers {
			table := server.Rows("SELECT name FROM system.tables WHERE name LIKE 'cubist\\_g\\_%' AND engine = 'MergeTree'")[0][0].Text()
			server.Exec("ALTER TABLE cubes." + table + " DROP PARTITION ID '" + segment.ID + "'")
		}
		if count, err := f.count(segment); !isA[*storage.DamageError](err) {
			t.Errorf("got %d, %v", count, err)
		}
	})
	t.Run("a lost shard never gives a partial sum", func(t *testing.T) {
		f := open(t, "f", &node{})
		segment := f.segment(f.rows(200), []int{0})
		servers[1].Kill()
		if count, err := f.count(segment); !isA[*storage.UnavailableError](err) {
			t.Errorf("with a shard down: %d, %v", count, err)
		}
		servers[1].Launch()
		if count, err := f.count(segment); count != 200 || err != nil {
			t.Errorf("with the shard back: %d, %v", count, err)
		}
		servers[1].Wipe()
		servers[1].Launch()
		f.segment(f.rows(10), []int{0}) // which makes the table again
		if count, err := f.count(segment); !isA[*storage.DamageError](err) {
			t.Errorf("with an empty shard: %d, %v", count, err)
		}
	})
}

package workload

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

var project = &catalog.Project{Settings: value.DefaultSettings("UTC"), Definition: catalog.Definition{Schema: &tree.Schema{Tables: []*tree.Table{{
	Schema: "public", Name: "sales", Columns: []tree.TableColumn{{Name: "at", Type: value.Timestamp}, {Name: "qty", Type: value.Int4}},
}}}}}

func add(t *testing.T, log *Log, sql string) {
	t.Helper()
	s, err := bindText(project, sql)
	if err != nil {
		t.Fatal(err)
	}
	s.Text, s.At, s.Count = sql, time.Now(), 1
	log.Add(s)
}

func TestStatementsThatDifferInTheirFiltersAreOne(t *testing.T) {
	const base = "SELECT date_trunc('day', at), sum(qty * 2) FROM sales WHERE qty IN (1, 2) AND at > '2024-01-01' GROUP BY 1 LIMIT 5"
	for change, kinds := range map[[2]string]int{
		{"(1, 2)", "(3, 4, 5)"}: 1, {"'2024-01-01'", "localtimestamp - interval '1 day'"}: 1, {"LIMIT 5", ""}: 1, {"sales", "public.sales s"}: 1,
		{"'day'", "'hour'"}: 2, {"* 2", "* 3"}: 2, {"qty IN", "qty + 1 IN"}: 2,
	} {
		log := NewLog()
		add(t, log, base)
		add(t, log, strings.Replace(base, change[0], change[1], 1))
		if add(t, log, "SELECT qty FROM sales"); len(log.Queries()) != kinds {
			t.Errorf("%v gives %d kinds of query", change, len(log.Queries()))
		}
	}
}

func TestTheLogIsBoundedAndKept(t *testing.T) {
	log, folder := NewLog(), Folder(filepath.Join(t.TempDir(), "logs"))
	const repeated = "SELECT count(*) FROM sales"
	add(t, log, repeated)
	add(t, log, repeated)
	for i := range MaxQueries + 300 {
		add(t, log, fmt.Sprintf("SELECT sum(qty + %d) FROM sales", i))
	}
	if err := log.Save(folder, "shop"); err != nil {
		t.Fatal(err)
	}
	again := NewLog()
	err := again.Load(folder, "shop")
	queries := again.Queries()
	if err != nil || len(queries) > MaxQueries || !slices.ContainsFunc(queries, func(q catalog.LoggedQuery) bool { return q.Text == repeated && q.Count == 2 }) {
		t.Errorf("%d queries came back (%v), or not the repeated one", len(queries), err)
	}
	if err := os.Truncate(folder.path("shop"), 100); err != nil {
		t.Fatal(err)
	}
	if damaged := NewLog(); damaged.Load(folder, "shop") == nil || len(damaged.Queries()) > 0 {
		t.Error("a damaged log was read")
	}
}

// shared is a store of one log, to which another node can add just before a save.
type shared struct {
	Folder
	data      []byte
	version   int64
	meanwhile func()
}

func (s *shared) LoadQueries(string, int64) ([]byte, int64, error) { return s.data, s.version, nil }

func (s *shared) SaveQueries(_ string, data []byte, replaces int64) (int64, error) {
	if meanwhile := s.meanwhile; meanwhile != nil {
		s.meanwhile = nil
		meanwhile()
	}
	if replaces != s.version {
		return 0, nil
	}
	s.data, s.version = data, s.version+1
	return s.version, nil
}

func TestNodesCountEachStatementOnce(t *testing.T) {
	store, one, other := new(shared), NewLog(), NewLog()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	for round := range int64(3) {
		add(t, one, "SELECT sum(qty) FROM sales WHERE qty > 1")
		add(t, other, "SELECT sum(qty) FROM sales WHERE qty > 2")
		store.meanwhile = func() { must(other.Save(store, "shop")) }
		must(one.Save(store, "shop"))
		must(other.Load(store, "shop"))
		for _, log := range []*Log{one, other} {
			if queries := log.Queries(); len(queries) != 1 || queries[0].Count != 2*(round+1) || log.Revision() == 0 {
				t.Fatalf("round %d gives %+v", round, queries)
			}
		}
	}
	one.Expire(time.Now().Add(time.Hour))
	must(one.Save(store, "shop"))
	if must(other.Load(store, "shop")); len(other.Queries()) > 0 {
		t.Error("an expired query lives on at another node")
	}
}

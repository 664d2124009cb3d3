package catalog_test

import (
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

const twoCubes = `project: shop
source: /data
models:
  - name: sales
    from: sales JOIN store ON store_id = store.id
    partition: day
    cubes:
      - {name: a, dimensions: [day, store_id], derived: [city], measures: [sum(qty)]}
      - {name: b, dimensions: [day], measures: [sum(cost)]}
`

// describe gives the two tables, with the fact table's last columns as named.
func describe(more ...string) *tree.Schema {
	sales := &tree.Table{Schema: "public", Name: "sales", Columns: []tree.TableColumn{{Name: "day", Type: value.Date}}}
	for _, name := range append([]string{"store_id", "qty"}, more...) {
		sales.Columns = append(sales.Columns, tree.TableColumn{Name: name, Type: value.Int4})
	}
	store := &tree.Table{Schema: "public", Name: "store", Columns: []tree.TableColumn{{Name: "id", Type: value.Int4}, {Name: "city", Type: value.Text}}}
	return &tree.Schema{Tables: []*tree.Table{sales, store}, TimeZone: "UTC", Collations: map[string]tree.Collation{"": {Deterministic: true}}}
}

// shop is a catalog with twoCubes, in which each cube has one segment named after it.
type shop struct {
	*catalog.Catalog
	t   *testing.T
	dir string
}

func newShop(t *testing.T) *shop {
	s := &shop{t: t, dir: t.TempDir()}
	s.open()
	t.Cleanup(func() { s.must(errors.Join(s.Current().Check(), s.Close())) })
	s.define(twoCubes)
	s.publish("a", segment("a1", 0, 10))
	s.publish("b", segment("b1", 0, 10))
	return s
}

func segment(id string, from, to int64) *catalog.Segment {
	return &catalog.Segment{
		ID: id, Range: catalog.Range{From: from, To: to}, SourceRows: 1,
		Cuboids: []catalog.Cuboid{{Attributes: []int{0}, Rows: 1}}, Proofs: catalog.Proofs{NotNull: []int{2, 3}},
	}
}

func (s *shop) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *shop) open() {
	var err error
	s.Catalog, err = catalog.Open(s.dir, bind.Project)
	s.must(err)
}

func (s *shop) project() *catalog.Project { return s.Current().Projects["shop"] }

func (s *shop) define(text string) {
	s.t.Helper()
	project, err := bind.Project(catalog.Definition{Path: "/shop.yaml", Text: text, Schema: describe("cost")})
	s.must(err)
	s.must(s.Update(func(e *catalog.Edit) error { e.Define(project); return nil }))
}

func (s *shop) publish(cube string, segments ...*catalog.Segment) {
	s.t.Helper()
	s.must(s.Update(func(e *catalog.Edit) error { return e.ReplaceSegments("shop", s.project().Cube(cube), segments...) }))
}

// expect compares a summary of the cubes, both now and after a restart.
func (s *shop) expect(want string) {
	s.t.Helper()
	for _, when := range []string{"before", "after"} {
		if got := summary(s.project()); got != want {
			s.t.Fatalf("%s a restart: got %q, want %q", when, got, want)
		}
		s.must(s.Close())
		s.open()
	}
}

func summary(project *catalog.Project) string {
	var words []string
	mark := func(word string, holds bool) {
		if holds {
			words = append(words, word)
		}
	}
	for i, cube := range project.Serving() {
		mark("retiring", i >= len(project.Cubes))
		mark("disabled", cube.Disabled)
		words = append(words, cube.Name+":")
		for _, part := range append([]*catalog.Cube{cube}, cube.Snapshots...) {
			for _, segment := range part.Segments {
				mark("stale", segment.Stale)
				words = append(words, segment.ID)
			}
		}
	}
	for _, broken := range project.Broken {
		words = append(words, "broken", broken.Name)
	}
	return strings.Join(words, " ")
}

func TestSegmentsAndSnapshotsLast(t *testing.T) {
	s := newShop(t)
	s.publish("a", segment("a3", 20, catalog.NoEnd), segment("a2", 10, 20))
	s.expect("a: a1 a2 a3 b: b1")
	s.publish("a", segment("merged", catalog.NoStart, 20))
	s.must(s.Update(func(e *catalog.Edit) error {
		cube := s.project().Cube("a")
		snapshot := cube.NewSnapshot(0, []int{0, 1})
		snapshot.Segments = []*catalog.Segment{segment("stores", catalog.NoStart, catalog.NoEnd)}
		return errors.Join(
			e.EditCube("shop", cube, func(c *catalog.Cube) error { c.Snapshots = []*catalog.Cube{snapshot}; return nil }),
			e.MarkStale("shop", cube, "a3", "stores"), e.SetDisabled("shop", "b", true))
	}))
	before := s.project().Cube("a")
	s.expect("a: merged stale a3 stale stores disabled b: b1")
	if after := s.project().Cube("a"); !reflect.DeepEqual(after.Segments, before.Segments) || !reflect.DeepEqual(after.Snapshots, before.Snapshots) {
		t.Error("a restart changed the segments or snapshots")
	}
	s.must(s.Update(func(e *catalog.Edit) error { return e.Purge("shop", "a") }))
	s.expect("a: disabled b: b1")
}

func TestUpdateHappensWholeOrNotAtAll(t *testing.T) {
	s := newShop(t)
	before := s.Current()
	for name, finish := range map[string]func(*catalog.Edit) error{
		"error": func(*catalog.Edit) error { return errors.New("no") },
		"panic": func(*catalog.Edit) error { panic("no") },
		"overlap": func(e *catalog.Edit) error {
			return e.ReplaceSegments("shop", s.project().Cube("b"), segment("x", 0, 5), segment("y", 4, 9))
		},
	} {
		func() {
			defer func() { _ = recover() }()
			if s.Update(func(e *catalog.Edit) error { return errors.Join(e.Purge("shop", "a"), finish(e)) }) == nil {
				t.Errorf("%s: no error", name)
			}
		}()
	}
	s.must(s.Update(func(e *catalog.Edit) error { return e.SetDisabled("shop", "a", false) }))
	if s.Current() != before {
		t.Error("a failed or idle update made a version")
	}
	s.expect("a: a1 b: b1")
}

func TestRedefinition(t *testing.T) {
	s := newShop(t)
	s.define(strings.Replace(twoCubes, "derived: [city]", "budget: 1x", 1))
	s.expect("a: a1 b: b1")
	old := s.project().Cube("b")
	s.define(strings.Replace(twoCubes, "sum(cost)", "max(cost)", 1))
	s.expect("a: a1 b: retiring b: b1")
	s.define(strings.Replace(twoCubes, "sum(cost)", "min(cost)", 1))
	s.expect("a: a1 b: retiring b: b1")
	s.define(twoCubes)
	s.expect("a: a1 b: b1")

	s.define(strings.Replace(twoCubes, "sum(cost)", "max(cost)", 1))
	s.publish("b", segment("b2", 0, 5))
	s.define(strings.Replace(twoCubes, "sum(cost)", "min(cost)", 1))
	s.expect("a: a1 b: retiring b: b1")
	s.must(s.Update(func(e *catalog.Edit) error { return e.Retire("shop", "b") }))
	s.expect("a: a1 b:")
	if err := s.Update(func(e *catalog.Edit) error { return e.ReplaceSegments("shop", old, segment("late", 0, 1)) }); !errors.Is(err, catalog.ErrGone) {
		t.Errorf("a segment of the old definition was published: %v", err)
	}
	s.define(strings.Replace(twoCubes, "/data", "/other", 1))
	s.expect("a: b:")
}

func TestRebindBreaksOnlyTheCubesThatUseAColumn(t *testing.T) {
	s := newShop(t)
	rebind := func(columns ...string) {
		s.must(s.Update(func(e *catalog.Edit) error { return e.Rebind("shop", describe(columns...)) }))
	}
	rebind("cost", "added")
	s.expect("a: a1 b: b1")
	s.must(s.Update(func(e *catalog.Edit) error { return e.SetDisabled("shop", "b", true) }))
	rebind("added")
	s.expect("a: a1 broken b")
	if cause := s.project().Broken[0].Cause.Error(); !strings.Contains(cause, `/shop.yaml:9: column "cost" does not exist`) {
		t.Errorf("the cause is %q", cause)
	}
	if proven := s.project().Cube("a").Segments[0].Proofs.NotNull; !reflect.DeepEqual(proven, []int{2}) {
		t.Errorf("the proof about a dropped column passed to its successor: %v", proven)
	}
	rebind("cost")
	s.expect("a: a1 disabled b:")
}

func TestRestartWithAnotherEnvironment(t *testing.T) {
	s := newShop(t)
	t.Setenv("CUBIST_TEST_SOURCE", "/data")
	s.define(strings.Replace(twoCubes, "/data", "${CUBIST_TEST_SOURCE}", 1))
	s.must(s.Close())
	t.Setenv("CUBIST_TEST_SOURCE", "")
	if _, err := catalog.Open(s.dir, bind.Project); err == nil || !strings.Contains(err.Error(), "${CUBIST_TEST_SOURCE} is not set") {
		t.Errorf("got %v", err)
	}
	t.Setenv("CUBIST_TEST_SOURCE", "/data")
	s.open()
	s.expect("a: a1 b: b1")
	s.must(s.Close())
	t.Setenv("CUBIST_TEST_SOURCE", "/other")
	s.open()
	s.expect("a: b:")
}

func TestPinnedSegmentsStayLive(t *testing.T) {
	s := newShop(t)
	isLive := func(id string) bool {
		cubes, _ := s.Live()
		return strings.Contains(summary(&catalog.Project{Cubes: cubes})+" ", " "+id+" ")
	}
	pinned := s.Pin()
	s.publish("a", segment("a2", 0, 10))
	<-pinned.Superseded()
	if _, settled := s.Live(); settled || !isLive("a1") || !isLive("a2") {
		t.Error("a pinned segment is not live")
	}
	pinned.Release()
	if _, settled := s.Live(); !settled || isLive("a1") {
		t.Error("a released segment is live")
	}
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for range 200 {
				v := s.Pin()
				if id := v.Projects["shop"].Cube("a").Segments[0].ID; !isLive(id) {
					t.Errorf("the pinned segment %s is not live", id)
				}
				v.Release()
			}
		})
	}
	for i := range 20 {
		s.publish("a", segment(strings.Repeat("x", i+1), 0, 10))
	}
	readers.Wait()
}

func TestOpenRefusesALockedOrNewerCatalog(t *testing.T) {
	s := newShop(t)
	if _, err := catalog.Open(s.dir, bind.Project); !errors.Is(err, catalog.ErrLocked) || !catalog.InUse(s.dir) {
		t.Errorf("a second Open gave %v", err)
	}
	s.must(s.Close())
	if catalog.InUse(s.dir) {
		t.Error("a closed catalog is in use")
	}
	db, err := bbolt.Open(filepath.Join(s.dir, "catalog.db"), 0o600, nil)
	s.must(err)
	s.must(errors.Join(db.Update(func(tx *bbolt.Tx) error { return tx.Bucket([]byte("meta")).Put([]byte("format"), []byte("7")) }), db.Close()))
	if _, err := catalog.Open(s.dir, bind.Project); err == nil || !strings.Contains(err.Error(), "has format 7") {
		t.Errorf("got %v", err)
	}
}

func TestDamagedRecords(t *testing.T) {
	s := newShop(t)
	damage := func(old, new string) {
		s.must(s.Close())
		path := filepath.Join(s.dir, "catalog.db")
		data, err := os.ReadFile(path)
		s.must(err)
		s.must(os.WriteFile(path, []byte(strings.ReplaceAll(string(data), old, new)), 0o600))
	}
	damage(`"a1","Range":{"From":0`, `"a1","Range":{"From":1`)
	if s.open(); len(s.project().Cube("a").Segments) != 0 || len(s.project().Cube("b").Segments) != 1 {
		t.Errorf("got %s", summary(s.project()))
	}
	damage("sum(qty)", "max(qty)")
	if _, err := catalog.Open(s.dir, bind.Project); err == nil || !strings.Contains(err.Error(), "does not match its checksum") {
		t.Errorf("got %v", err)
	}
}

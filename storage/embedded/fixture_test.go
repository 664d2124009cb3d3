package embedded

import (
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/disk"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// facts are columns of integers: the attributes, and last the one that is summed and counted.
type facts [][]int64

// null stands for NULL in an attribute.
const null = 1 << 50

func numberOf(v value.Value) int64 {
	if v.IsNull() {
		return null
	}
	return v.Int()
}

func generate(rows int, columns ...func(row int) int) facts {
	f := make(facts, len(columns))
	for i, column := range columns {
		for row := range rows {
			f[i] = append(f[i], int64(column(row)))
		}
	}
	return f
}

func (f facts) batch(start, end int) *value.Batch {
	batch := &value.Batch{Rows: end - start}
	for _, column := range f {
		batch.Columns = append(batch.Columns, value.Vector{Type: value.Int8, Ints: column[start:end]})
	}
	return batch
}

type fixture struct {
	testing.TB
	dir   string
	store storage.Store
	cube  *catalog.Cube
}

func newFixture(t testing.TB, fs disk.FS, attributes int) *fixture {
	f := &fixture{TB: t, dir: t.TempDir(), cube: &catalog.Cube{Name: "c", Model: &catalog.Model{}}}
	for i := range attributes {
		f.cube.Attributes = append(f.cube.Attributes, catalog.Attribute{Expr: tree.NewColumn(1, i, value.Int8)})
	}
	args := []*tree.Expr{tree.NewColumn(1, attributes, value.Int8)}
	f.cube.Measures = []catalog.Measure{{Kind: catalog.Count}, {Kind: catalog.Sum, Args: args}, {Kind: catalog.Distinct, Args: args}}
	f.reopen(fs)
	return f
}

func (f *fixture) reopen(fs disk.FS) {
	if f.store != nil {
		must(f, f.store.Close())
	}
	store, err := open(fs, f.dir)
	must(f, err)
	f.store = store
	f.Cleanup(func() { must(f, store.Close()) })
}

func (f *fixture) spec(memory int64, cuboids ...[]int) *storage.Load {
	last := []storage.Input{{Column: len(f.cube.Attributes)}}
	spec := &storage.Load{Cube: f.cube, Cuboids: cuboids, Measures: [][]storage.Input{nil, last, last}, Pieces: 1, Limits: storage.Limits{Memory: memory, Workers: 3}}
	for i := range f.cube.Attributes {
		spec.Attributes = append(spec.Attributes, storage.Input{Column: i})
	}
	return spec
}

// build loads the rows with all workers at once, and adds more cuboids.
func (f *fixture) build(spec *storage.Load, rows facts, more ...[]int) (*catalog.Segment, error) {
	const batchRows = 1000
	loader, err := f.store.Load(f.Context(), spec)
	if err != nil {
		return nil, err
	}
	defer loader.Close()
	var workers sync.WaitGroup
	errs := make([]error, spec.Limits.Workers)
	for worker := range errs {
		workers.Go(func() {
			for start := worker * batchRows; start < len(rows[0]) && errs[worker] == nil; start += len(errs) * batchRows {
				errs[worker] = loader.Add(worker, 0, rows.batch(start, min(start+batchRows, len(rows[0]))))
			}
		})
	}
	workers.Wait()
	if i := slices.IndexFunc(errs, func(err error) bool { return err != nil }); i >= 0 {
		return nil, errs[i]
	}
	draft, _, err := loader.Finish(f.Context(), 0)
	if err != nil {
		return nil, err
	}
	defer draft.Close()
	if err := draft.Build(f.Context(), more, func() {}); err != nil {
		return nil, err
	}
	return draft.Seal(f.Context())
}

// between keeps the rows in which an attribute is from low to high.
type between struct{ attribute, low, high int }

// answer has the count, sum and distinct count for each group.
type answer map[string][3]int64

func (f facts) answer(keys []int, filters ...between) answer {
	groups, seen := answer{}, map[string]bool{}
	for row, amount := range f[len(f)-1] {
		if slices.ContainsFunc(filters, func(b between) bool { return int(f[b.attribute][row]) < b.low || int(f[b.attribute][row]) > b.high }) {
			continue
		}
		var key []byte
		for _, attribute := range keys {
			key = value.AppendStored(key, value.OfInt(f[attribute][row]))
		}
		group, member := groups[string(key)], string(value.AppendStored(key, value.OfInt(amount)))
		if group[0], group[1] = group[0]+1, group[1]+amount; !seen[member] {
			group[2], seen[member] = group[2]+1, true
		}
		groups[string(key)] = group
	}
	return groups
}

func (f *fixture) ask(parts []storage.Part, keys []int, filters ...between) (answer, int64, error) {
	rollup := &storage.Rollup{Cube: f.cube, Parts: parts, Aggregates: []storage.Aggregate{{Measure: 0}, {Measure: 1}, {Measure: 2}}}
	for _, key := range keys {
		rollup.Keys = append(rollup.Keys, storage.Term{Attribute: key})
	}
	rollup.Filter = &storage.Filter{All: []*storage.Filter{}}
	for _, b := range filters {
		set := value.SetOf(value.Int8, value.Range{Low: value.OfInt(int64(b.low)), High: value.OfInt(int64(b.high))})
		rollup.Filter.All = append(rollup.Filter.All, &storage.Filter{Term: storage.Term{Attribute: b.attribute}, Set: &set})
	}
	prepared, err := f.store.Prepare(f.Context(), rollup, nil)
	if err != nil {
		return nil, 0, err
	}
	for range 2 { // a later run reads the spans that these have kept
		if _, err := prepared.Run(f.Context()); err != nil {
			return nil, 0, err
		}
	}
	result, err := prepared.Run(f.Context())
	groups := answer{}
	for _, row := range result.Rows {
		var key []byte
		for _, v := range row[:len(keys)] {
			key = value.AppendStored(key, value.OfInt(numberOf(v)))
		}
		sum, _, _ := row[len(keys)+1].Decimal()
		distinct, err := row[len(keys)+2].State().(interface {
			Finish(string, ...value.Value) (value.Value, error)
		}).Finish("count")
		if _, repeated := groups[string(key)]; repeated || err != nil {
			return nil, 0, fmt.Errorf("the group %v is repeated or unfinished: %w", row[:len(keys)], err)
		}
		groups[string(key)] = [3]int64{row[len(keys)].Int(), sum, distinct.Int()}
	}
	return groups, result.CellsRead, err
}

func (f *fixture) check(rows facts, parts []storage.Part, keys []int, filters ...between) (cellsRead int64) {
	f.Helper()
	got, cellsRead, err := f.ask(parts, keys, filters...)
	must(f, err)
	if want := rows.answer(keys, filters...); !maps.Equal(got, want) {
		f.Fatalf("by %v where %v: %d groups that differ from the %d of the rows", keys, filters, len(got), len(want))
	}
	return cellsRead
}

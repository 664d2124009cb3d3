package storage_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/chtest"
	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/clickhouse"
	"github.com/cubist-db/cubist/storage/embedded"
)

// column is a fact column, and the values that it takes besides NULL.
type column struct {
	name, typeName string
	values         []string
}

var columns = []column{
	{"k", "int4", []string{"1", "2", "3", "4", "-2147483648"}},
	{"day", "date", []string{"-infinity", "0001-01-01 BC", "1969-12-31", "2024-02-28", "2024-02-29", "2024-03-01", "9999-12-31", "infinity"}},
	{"at", "timestamptz", []string{"-infinity", "1800-01-01 00:00:00.000001+00", "2024-02-29 12:00+00", "infinity"}},
	{"label", "text", []string{"", " ", "a", "a ", "A", "it's \\ $0", "é", "\x01"}},
	{"code", "char(3)", []string{"a", "a\t", "ab", ""}},
	{"loose", "numeric", []string{"1", "1.0", "1.00", "-0.5", "-0.55", "0", "12345678901234567890.123456789", "NaN"}},
	{"ratio", "float8", []string{"0", "-0", "1.5", "-2.25", "-Infinity", "NaN"}},
	{"wide", "numeric(30,4)", []string{"-99999999999999999999999999.9999", "0.0001", "12.5", "NaN"}},
	{"span", "interval", []string{"1 mon", "30 days", "-1 day +24:00", "00:00:00", "1 year 01:02:03"}},
	{"flag", "bool", []string{"t", "f"}},
	{"big", "int8", []string{"9223372036854775807", "9223372036854775806", "-9223372036854775808", "7"}},
	{"price", "numeric(9,2)", []string{"0.01", "-3.5", "9999999.99", "42"}},
	{"plain", "numeric", []string{"1", "2.50", "-0.125", "1000000000000.000001"}},
	{"weight", "float8", []string{"0.5", "1.25", "-3", "1024"}},
	{"visitor", "int4", nil},
}

const dimensions = 10

const project = `project: p
source: postgres://nobody@nowhere.invalid/p
models:
  - name: m
    from: facts
    cubes:
      - name: c
        dimensions: [k, day, at, label, code, loose, ratio, wide, span, flag]
        shard_by: k
        measures: [count(label), sum(k), sum(big), sum(price), sum(loose), sum(plain), sum(wide), sum(ratio), sum(weight), sum(span),
          min(label), max(code), min(loose), max(loose), min(ratio), max(ratio), max(wide), min(span), min(day), max(big), bool_and(flag),
          count(DISTINCT k), count(DISTINCT big), count(DISTINCT label), count(DISTINCT loose), count(DISTINCT wide), count(DISTINCT ratio),
          percentile_disc(0.5) WITHIN GROUP (ORDER BY price), percentile_disc(0.5) WITHIN GROUP (ORDER BY label),
          percentile_disc(0.5) WITHIN GROUP (ORDER BY loose), "percentile_approx(weight, 0.5)",
          var_samp(big), var_samp(price), var_samp(plain), var_samp(weight),
          "approx_count_distinct(visitor, 8)", approx_count_distinct(label),
          "top_n(sum(price), visitor, 3)", "top_n(sum(k), loose, 2)", "top_n(sum(plain), label, 2)"]
`

var settings = value.DefaultSettings("UTC")

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// fixture is a cube whose attributes and measures are all plain columns of the fact table.
type fixture struct {
	*testing.T
	store  storage.Store
	cube   *catalog.Cube
	types  []value.Type
	values [][]value.Value // by column
	random *rand.Rand
}

// onEachStore runs a test on every kind of store.
func onEachStore(t *testing.T, test func(*fixture)) {
	run := func(name string, open func(t *testing.T) (storage.Store, error)) {
		t.Run(name, func(t *testing.T) {
			store, err := open(t)
			must(t, err)
			defer store.Close()
			test(newFixture(t, store))
		})
	}
	run("embedded", func(t *testing.T) (storage.Store, error) { return embedded.Open(t.TempDir()) })
	run("clickhouse", func(t *testing.T) (storage.Store, error) {
		return clickhouse.Open(t.Context(), clickhouse.Options{URL: chtest.Start(t, 1)[0].URL("cubes"), Owner: "a"})
	})
	run("shards", func(t *testing.T) (storage.Store, error) {
		return clickhouse.Open(t.Context(), clickhouse.Options{URL: chtest.Start(t, 2)[0].ClusterURL("cubes"), Owner: "a"})
	})
}

func newFixture(t *testing.T, store storage.Store) *fixture {
	f := &fixture{T: t, store: store, random: rand.New(rand.NewPCG(6, 6))}
	table := &tree.Table{Schema: "public", Name: "facts", Kind: tree.PlainTable}
	for _, c := range columns {
		columnType, err := binder.ParseType(c.typeName)
		must(t, err)
		table.Columns, f.types = append(table.Columns, tree.TableColumn{Name: c.name, Type: columnType}), append(f.types, columnType)
		values := []value.Value{value.Null}
		for _, text := range c.values {
			values = append(values, f.parse(columnType, text))
		}
		for n := 0; c.values == nil && n < 3000; n++ {
			values = append(values, value.OfInt(int64(n)))
		}
		f.values = append(f.values, values)
	}
	draft, err := bind.Read("/p.yaml", project)
	must(t, err)
	collations := map[string]tree.Collation{"": {Locale: "C", Bytewise: true, Deterministic: true}}
	bound, err := draft.Bind(&tree.Schema{TimeZone: "UTC", Tables: []*tree.Table{table}, Collations: collations}, nil)
	must(t, err)
	f.cube = bound.Cubes[0]
	return f
}

func (f *fixture) parse(t value.Type, text string) value.Value {
	cast := &tree.Expr{Kind: tree.Cast, Type: t, Strict: true, Args: []*tree.Expr{tree.NewConst(value.OfText(text), value.Unknown)}}
	folded := eval.Fold(cast, &eval.Env{Settings: settings})
	if folded.Kind != tree.Const {
		f.Fatalf("%q is no %s", text, t)
	}
	return folded.Value
}

func (f *fixture) pick(column int) value.Value {
	return f.values[column][f.random.IntN(len(f.values[column]))]
}

func (f *fixture) rows(count int) value.Table {
	rows := value.NewTable(count, len(columns))
	for _, row := range rows {
		for i := range row {
			row[i] = f.pick(i)
		}
	}
	return rows
}

func batchOf(types []value.Type, rows value.Table) *value.Batch {
	batch := &value.Batch{Rows: len(rows)}
	for i, t := range types {
		vector := value.Vector{Type: t, Values: []value.Value{}, Nulls: []bool{}}
		for _, row := range rows {
			vector.Values, vector.Nulls = append(vector.Values, row[i]), append(vector.Nulls, row[i].IsNull())
		}
		batch.Columns = append(batch.Columns, vector)
	}
	return batch
}

var (
	limits = storage.Limits{Memory: 1 << 28, Workers: 2}
	base   = []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}
)

func (f *fixture) spec(pieces int, cuboids ...[]int) *storage.Load {
	spec := &storage.Load{Cube: f.cube, Cuboids: cuboids, Pieces: pieces, Limits: limits}
	for i := range dimensions {
		spec.Attributes = append(spec.Attributes, storage.Input{Column: i})
	}
	for _, m := range f.cube.Measures {
		var inputs []storage.Input
		for _, arg := range m.Args {
			inputs = append(inputs, storage.Input{Column: arg.Index})
		}
		spec.Measures = append(spec.Measures, inputs)
	}
	return spec
}

// load gives a draft for each piece.
func (f *fixture) load(spec *storage.Load, pieces ...value.Table) (drafts []storage.Draft, proofs [][]catalog.JoinProof) {
	loader, err := f.store.Load(f.Context(), spec)
	must(f, err)
	defer loader.Close()
	for piece, rows := range pieces {
		for worker, half := range []value.Table{rows[:len(rows)/2], rows[len(rows)/2:]} {
			if len(half) > 0 {
				must(f, loader.Add(worker, piece, batchOf(f.types, half)))
			}
		}
	}
	for piece := range pieces {
		draft, joins, err := loader.Finish(f.Context(), piece)
		must(f, err)
		drafts, proofs = append(drafts, draft), append(proofs, joins)
	}
	return drafts, proofs
}

func (f *fixture) seal(draft storage.Draft) *catalog.Segment {
	defer draft.Close()
	segment, err := draft.Seal(f.Context())
	must(f, err)
	return segment
}

func (f *fixture) segment(rows value.Table, cuboids ...[]int) *catalog.Segment {
	drafts, _ := f.load(f.spec(1, cuboids...), rows)
	return f.seal(drafts[0])
}

// initial is the one expression that the tests' terms have: the start of a value's text.
func initial(t value.Type, v value.Value) value.Value {
	if v.IsNull() || t.IsFloat() && v.Float() == 0 {
		return value.OfText("-")
	}
	return value.OfText(fmt.Sprintf("%.1s", value.AppendText(nil, t, v, &settings)))
}

func evaluate(_ context.Context, e *tree.Expr, inputs []value.Value) (outputs []value.Value, _ error) {
	for _, v := range inputs {
		outputs = append(outputs, termValue(e, v))
	}
	return outputs, nil
}

func termValue(e *tree.Expr, v value.Value) value.Value {
	switch {
	case e == nil:
		return v
	case e.Type.Is(value.Bool):
		return value.OfBool(strings.ContainsAny(initial(e.Args[0].Type, v).Text(), "-1at"))
	}
	return initial(e.Args[0].Type, v)
}

func (f *fixture) rollUp(rollup *storage.Rollup) (value.Table, storage.Prepared, error) {
	prepared, err := f.store.Prepare(f.Context(), rollup, evaluate)
	if err != nil {
		return nil, nil, err
	}
	result, err := prepared.Run(f.Context())
	return result.Rows, prepared, err
}

func (f *fixture) count(segments ...*catalog.Segment) (int64, error) {
	rollup := &storage.Rollup{Cube: f.cube, Aggregates: []storage.Aggregate{{}}}
	for _, segment := range segments {
		rollup.Parts = append(rollup.Parts, storage.Part{Segment: segment})
	}
	rows, _, err := f.rollUp(rollup)
	if len(rows) == 0 {
		return 0, err
	}
	return rows[0][0].Int(), err
}

func (f *fixture) live(segments ...*catalog.Segment) []*catalog.Cube {
	cube := *f.cube
	cube.Segments = slices.Clone(segments)
	return []*catalog.Cube{&cube}
}

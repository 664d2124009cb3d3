package storage_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

// TestConformance is what every store must do.
func TestConformance(t *testing.T) {
	onEachStore(t, func(f *fixture) {
		for _, test := range []struct {
			name string
			run  func(*fixture)
		}{{"roll-ups", rollUps}, {"lookups", lookups}, {"estimates", estimates}, {"sweep", sweep}} {
			f.Run(test.name, func(t *testing.T) { test.run(newFixture(t, f.store)) })
		}
	})
}

func (f *fixture) term(attributes []int, result value.Type) storage.Term {
	term := storage.Term{Attribute: attributes[f.random.IntN(len(attributes))]}
	if result.Is(value.Bool) || f.random.IntN(3) == 0 {
		term.Expr = tree.NewCall("initial", result, f.cube.Attributes[term.Attribute].Expr)
	}
	return term
}

func (f *fixture) filter(attributes []int, depth int) *storage.Filter {
	switch choice := f.random.IntN(6); {
	case choice == 0 && depth > 0:
		return &storage.Filter{All: []*storage.Filter{f.filter(attributes, depth-1), f.filter(attributes, depth-1)}}
	case choice == 1 && depth > 0:
		return &storage.Filter{Any: []*storage.Filter{f.filter(attributes, depth-1), f.filter(attributes, depth-1)}}
	case choice == 2:
		return &storage.Filter{Term: f.term(attributes, value.Bool)}
	}
	attribute, coin := attributes[f.random.IntN(len(attributes))], func() bool { return f.random.IntN(2) == 0 }
	ranges := []value.Range{{Low: f.pick(attribute), High: f.pick(attribute), LowOpen: coin(), HighOpen: coin()}}
	for range f.random.IntN(3) {
		point := f.pick(attribute)
		ranges = append(ranges, value.Range{Low: point, High: point})
	}
	set := value.SetOf(f.types[attribute], ranges...)
	set.Null = coin()
	return &storage.Filter{Term: storage.Term{Attribute: attribute}, Set: &set}
}

// partsWith chooses at random among the cuboids that have the attributes.
func (f *fixture) partsWith(attributes []int, segments []*catalog.Segment) (parts []storage.Part) {
	for _, segment := range segments {
		part := storage.Part{Segment: segment}
		for _, i := range f.random.Perm(len(segment.Cuboids)) {
			if !slices.ContainsFunc(attributes, func(a int) bool { return !slices.Contains(segment.Cuboids[i].Attributes, a) }) {
				part.Cuboid = i
			}
		}
		parts = append(parts, part)
	}
	return parts
}

func rollUps(f *fixture) {
	pieces, children := []value.Table{f.rows(700), nil, f.rows(500), f.rows(3)}, [][]int{{3, 0, 5, 6}, {0, 3}, {}}
	drafts, _ := f.load(f.spec(len(pieces), base), pieces...)
	var apart []*catalog.Segment
	for i, draft := range drafts {
		if len(pieces[i]) > 0 {
			must(f, draft.Build(f.Context(), children, func() {}))
		}
		segment := f.seal(draft)
		if apart = append(apart, segment); segment.SourceRows != int64(len(pieces[i])) || len(segment.Cuboids) != min(len(pieces[i]), 1)*4 {
			f.Fatalf("piece %d became %+v", i, segment)
		}
		must(f, f.store.Check(f.Context(), f.cube, segment))
	}
	if want := [2]int64{f.values[2][2].Int(), f.values[2][3].Int()}; apart[0].Extents[2] != want {
		f.Errorf("the extent is %v, want %v", apart[0].Extents[2], want)
	}
	draft, err := f.store.Merge(f.Context(), f.cube, apart[:3], [][]int{base, children[1]}, limits)
	must(f, err)
	merged, rows := []*catalog.Segment{f.seal(draft), apart[3]}, slices.Concat(pieces...)

	var everything []storage.Aggregate
	for i := range f.cube.Measures {
		everything = append(everything, storage.Aggregate{Measure: i})
	}
	for _, segments := range [][]*catalog.Segment{apart, merged} {
		f.check(&storage.Rollup{Cube: f.cube, Parts: f.partsWith(nil, segments), Aggregates: everything}, rows, nil)
		f.check(&storage.Rollup{Cube: f.cube, Parts: f.partsWith(base, segments), Keys: []storage.Term{{Attribute: 7}}, Aggregates: everything}, rows, f.rows(5))
		for range 25 {
			attributes := [][]int{base, base, children[0], children[1]}[f.random.IntN(4)]
			rollup := &storage.Rollup{Cube: f.cube, Parts: f.partsWith(attributes, segments), Filter: f.filter(attributes, 2)}
			for range f.random.IntN(3) {
				rollup.Keys = append(rollup.Keys, f.term(attributes, value.Text))
			}
			for range 4 {
				aggregate := everything[f.random.IntN(len(everything))]
				if f.random.IntN(2) == 0 {
					aggregate.Filter = f.filter(attributes, 1)
				}
				rollup.Aggregates = append(rollup.Aggregates, aggregate)
			}
			f.check(rollup, rows, f.rows(f.random.IntN(2)))
		}
	}
}

func lookups(f *fixture) {
	lookup := func(inner bool, keys ...int64) storage.Lookup {
		rows := value.Table{{value.Null, value.OfText("no key")}, {value.Null, value.OfText("no key")}}
		for _, key := range keys {
			rows = append(rows, []value.Value{value.OfInt(key), value.OfText(string(rune('a' + key)))})
		}
		batch := batchOf([]value.Type{value.Int8, value.Text}, rows)
		return storage.Lookup{Rows: []*value.Batch{batch}, Foreign: []storage.Input{{Column: 0}}, Primary: []int{0}, Inner: inner}
	}
	withKeys := func(keys ...value.Value) value.Table {
		rows := f.rows(len(keys))
		for i, key := range keys {
			rows[i][0] = key
		}
		return rows
	}
	spec := f.spec(2, []int{3})
	spec.Lookups, spec.Attributes[3] = []storage.Lookup{lookup(true, 1, 2), lookup(false, 1, 3)}, storage.Input{Table: 2, Column: 1}
	drafts, proofs := f.load(spec, withKeys(value.OfInt(1), value.Null), withKeys(value.OfInt(1), value.OfInt(2), value.OfInt(3)))
	want := [][]catalog.JoinProof{{{Unique: true, NoOrphans: true}, {Unique: true, NoOrphans: true}}, {{Unique: true}, {Unique: true}}}
	if !slices.EqualFunc(proofs, want, slices.Equal) {
		f.Errorf("the proofs are %v, want %v", proofs, want)
	}
	joined := f.rows(3)
	joined[0][3], joined[1][3], joined[2][3] = value.OfText("b"), value.OfText("b"), value.Null
	parts := []storage.Part{{Segment: f.seal(drafts[0])}, {Segment: f.seal(drafts[1])}}
	f.check(&storage.Rollup{Cube: f.cube, Parts: parts, Keys: []storage.Term{{Attribute: 3}}, Aggregates: []storage.Aggregate{{}}}, joined, nil)

	// Each type of attribute comes from a lookup, whose keys lie close together or far apart.
	for _, step := range []int64{1, 1 << 40} {
		partners, facts, own := f.rows(300), f.rows(400), f.spec(1, base)
		for i, row := range partners {
			row[10] = value.OfInt(int64(i-9) * step)
		}
		joined = nil
		for i, row := range facts {
			row[10] = value.OfInt(int64(i-9) * step)
			joined = append(joined, slices.Concat(make([]value.Value, dimensions), row[dimensions:]))
			if i < len(partners) {
				copy(joined[i], partners[i][:dimensions])
			}
		}
		own.Lookups = []storage.Lookup{{Rows: []*value.Batch{batchOf(f.types, partners)}, Foreign: []storage.Input{{Column: 10}}, Primary: []int{10}}}
		for i := range own.Attributes {
			own.Attributes[i].Table = 1
		}
		drafts, _ := f.load(own, facts)
		parts := []storage.Part{{Segment: f.seal(drafts[0])}}
		for _, attribute := range base {
			f.check(&storage.Rollup{Cube: f.cube, Parts: parts, Keys: []storage.Term{{Attribute: attribute}}, Aggregates: []storage.Aggregate{{}}}, joined, nil)
		}
	}

	spec.Lookups[1] = lookup(false, 1, 1)
	_, err := f.store.Load(f.Context(), spec)
	if repeated, ok := errors.AsType[*storage.RepeatedKeyError](err); !ok || repeated.Lookup != 1 {
		f.Errorf("a repeated key gave %v", err)
	}
}

func estimates(f *fixture) {
	drafts, _ := f.load(f.spec(1, base), f.rows(2000))
	defer drafts[0].Close()
	whole := drafts[0].Cuboids()[0]
	if got := drafts[0].Estimate([]int{0, 9}); got.Rows != 6*3 || got.Bytes <= 0 || got.Bytes >= whole.Bytes {
		f.Errorf("18 cells of %+v are estimated as %+v", whole, got)
	}
}

func sweep(f *fixture) {
	kept, dropped := f.segment(f.rows(20), []int{0}), f.segment(f.rows(30), []int{0})
	drafts, _ := f.load(f.spec(1, []int{1}), f.rows(40))
	must(f, f.store.Sweep(f.Context(), f.live(kept)))
	if count, err := f.count(kept, f.seal(drafts[0])); count != 60 || err != nil {
		f.Errorf("a live segment and a draft have %d rows after a sweep: %v", count, err)
	}
	if damage, ok := errors.AsType[*storage.DamageError](f.store.Check(f.Context(), f.cube, dropped)); !ok || damage.Segment != dropped.ID {
		f.Errorf("the check of a segment that was swept gave %v", damage)
	}
	if count, err := f.count(kept, dropped); err == nil {
		f.Errorf("a segment that was swept still reads, with %d rows", count)
	}
}

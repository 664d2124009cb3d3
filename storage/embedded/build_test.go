package embedded

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/disk"
)

func below(random *rand.Rand, limit int) func(int) int {
	return func(int) int { return random.IntN(limit) }
}

func TestMemoryLimitsAndMergesChangeNoAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	limits := []int{4, 300, 70_000, 20}
	rows := generate(200_000, below(random, limits[0]), below(random, limits[1]), below(random, limits[2]), below(random, limits[3]),
		func(int) int { return random.IntN(5000) << (16 * random.IntN(3)) })
	for _, memory := range []int64{1 << 30, 2 << 20} {
		t.Run(fmt.Sprint(memory), func(t *testing.T) {
			f := newFixture(t, disk.OS{}, 4)
			var halves []*catalog.Segment
			for _, half := range [][2]int{{0, 150_000}, {150_000, 200_000}} {
				some := slices.Clone(rows)
				for i := range some {
					some[i] = some[i][half[0]:half[1]]
				}
				segment, err := f.build(f.spec(memory, []int{0, 1, 2, 3}), some, []int{3, 2, 0}, []int{1, 3})
				must(t, err)
				halves = append(halves, segment)
			}
			draft, err := f.store.Merge(t.Context(), f.cube, halves, [][]int{{0, 1, 2, 3}, {2, 3, 0}, {1, 3}}, storage.Limits{Memory: memory, Workers: 2})
			must(t, err)
			merged, err := draft.Seal(t.Context())
			must(t, err)
			draft.Close()
			f.reopen(disk.OS{})
			for cuboid, stored := range merged.Cuboids {
				if want := len(rows.answer(stored.Attributes)); stored.Rows != int64(want) {
					t.Errorf("the cuboid %v has %d rows, want %d", stored.Attributes, stored.Rows, want)
				}
				for round := range 6 {
					var filters []between
					for _, attribute := range stored.Attributes {
						if low := random.IntN(limits[attribute]); round > 1 && random.IntN(2) == 0 {
							filters = append(filters, between{attribute, low, low + random.IntN(limits[attribute])/(1+random.IntN(20))})
						}
					}
					parts := []storage.Part{{Segment: merged, Cuboid: cuboid}}
					if round%2 == 0 {
						parts = []storage.Part{{Segment: halves[0], Cuboid: cuboid}, {Segment: halves[1], Cuboid: cuboid}}
					}
					start := random.IntN(len(stored.Attributes))
					f.check(rows, parts, stored.Attributes[start:min(start+random.IntN(3), len(stored.Attributes))], filters...)
				}
			}
		})
	}
}

func TestFiltersSkipBySortOrder(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 2))
	f, rows := newFixture(t, disk.OS{}, 3), generate(100_000, below(random, 10), below(random, 100), below(random, 1000), below(random, 9))
	segment, err := f.build(f.spec(1<<30, []int{0, 1, 2}), rows)
	must(t, err)
	for _, filters := range [][]between{{{0, 3, 3}, {1, 7, 8}}, {{1, 50, 50}}} {
		if read := f.check(rows, []storage.Part{{Segment: segment}}, []int{2}, filters...); read > 2000 {
			t.Errorf("%v read %d cells", filters, read)
		}
	}
}

// A city has one country, so the load makes the cuboid of countries from that of cities, and not from the rows.
func TestCuboidsThatFollowFromLookups(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 3))
	const shops = 500
	city, country, chain := func(shop int) int { return shop % 50 }, func(shop int) int { return shop % 5 }, func(shop int) int { return shop % 7 }
	for _, spread := range []int{1, 1 << 40} {
		shopOf := generate(30_000, below(random, shops))[0]
		via := func(of func(int) int) func(int) int { return func(row int) int { return of(int(shopOf[row])) } }
		key := func(shop int) int { return (shop - 9) * spread }
		joined := generate(len(shopOf), via(city), via(country), via(chain), below(random, 30), below(random, 100))
		rows := slices.Clone(joined)
		rows[0] = generate(len(shopOf), via(key))[0]

		f := newFixture(t, disk.OS{}, 4)
		spec := f.spec(1<<30, []int{1, 3}, []int{3, 0}, []int{2, 1}, []int{0, 2})
		lookup := generate(shops, key, city, country, chain)
		spec.Lookups = []storage.Lookup{{Rows: []*value.Batch{lookup.batch(0, 100), lookup.batch(100, shops)}, Foreign: []storage.Input{{}}, Primary: []int{0}}}
		for attribute := range 3 {
			spec.Attributes[attribute] = storage.Input{Table: 1, Column: attribute + 1}
		}
		segment, err := f.build(spec, rows)
		must(t, err)
		for i, cuboid := range segment.Cuboids {
			f.check(joined, []storage.Part{{Segment: segment, Cuboid: i}}, cuboid.Attributes)
		}
	}
}

func TestHundredDimensions(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 4))
	columns, all := []func(int) int{}, []int{}
	for i := range 100 {
		columns, all = append(columns, func(row int) int { return row % 1500 * (i + 1) % (7 + 13*i) }), append(all, i)
	}
	f, rows := newFixture(t, disk.OS{}, 100), generate(4000, append(columns, below(random, 50))...)
	segment, err := f.build(f.spec(1<<30, all), rows, all[20:90])
	must(t, err)
	f.check(rows, []storage.Part{{Segment: segment}}, all)
	f.check(rows, []storage.Part{{Segment: segment, Cuboid: 1}}, []int{89, 64}, between{70, 10, 500})
}

func TestSixMillionValues(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds, which -short leaves out")
	}
	const values = 6_000_000
	scattered := func(row int) int { return row * 7919 % values << 12 }
	f, rows := newFixture(t, disk.OS{}, 1), generate(values, scattered, func(row int) int { return row % 3 })
	segment, err := f.build(f.spec(512<<20, []int{0}), rows)
	must(t, err)
	if segment.Cuboids[0].Rows != values {
		t.Errorf("the cuboid has %d rows", segment.Cuboids[0].Rows)
	}
	file, err := os.Stat(filepath.Join(f.dir, "segments", segment.ID+".segment"))
	must(t, err)
	if _, bytes := segment.Size(); bytes > file.Size() || bytes < file.Size()*99/100 {
		t.Errorf("the segment counts %d bytes, and its file has %d", bytes, file.Size())
	}
	f.check(rows, []storage.Part{{Segment: segment}}, []int{0}, between{0, 5_500_000 << 12, 5_500_100 << 12})
}

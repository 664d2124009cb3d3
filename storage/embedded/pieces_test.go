package embedded

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/disk"
)

func (f facts) batchWithNulls(start, end int) *value.Batch {
	batch := f.batch(start, end)
	for i := range batch.Columns {
		column := &batch.Columns[i]
		for _, number := range column.Ints {
			column.Nulls = append(column.Nulls, number == null)
		}
	}
	return batch
}

func orNull(number int) int {
	if number%11 == 0 {
		return null
	}
	return number
}

// star is a load of sales whose shops have a city, a country that follows from that, and a chain.
type star struct {
	spec          *storage.Load
	sales, joined []facts // by piece
}

// newStar has an empty piece, one of a single batch, and large ones whose values overlap in part.
func newStar(f *fixture, memory int64, workers, largeRows int) *star {
	const shops = 400
	random := rand.New(rand.NewPCG(uint64(memory), uint64(workers)))
	city := func(shop int) int { return orNull(shop / 4) }
	columns := []func(int) int{city, func(shop int) int { return orNull(city(shop) % 13) }, func(shop int) int { return orNull(shop % 23) }}
	s := &star{spec: f.spec(memory, []int{4, 0, 3}, []int{3, 1}, []int{2, 1}, []int{1}, []int{0, 2}, []int{})}
	lookup := generate(shops, append([]func(int) int{func(shop int) int { return shop }}, columns...)...)
	s.spec.Lookups = []storage.Lookup{{Rows: []*value.Batch{lookup.batchWithNulls(0, shops)}, Foreign: []storage.Input{{}}, Primary: []int{0}}}
	for attribute := range columns {
		s.spec.Attributes[attribute] = storage.Input{Table: 1, Column: attribute + 1}
	}
	for piece, rows := range []int{largeRows, 0, 30, largeRows / 2, largeRows} {
		shop := func(int) int { return orNull(70*piece + random.IntN(150)) } // the last piece has some that the lookup lacks
		day := func(int) int { return orNull(1 + 5*piece + random.IntN(8)) }
		customer := func(int) int { return orNull(2000*piece + random.IntN(6000)) }
		sales := generate(rows, shop, shop, shop, day, customer, below(random, 50))
		joined := slices.Clone(sales)
		for attribute, of := range columns {
			joined[attribute] = generate(rows, func(row int) int {
				if sales[0][row] >= shops {
					return null
				}
				return of(int(sales[0][row]))
			})[0]
		}
		s.sales, s.joined = append(s.sales, sales), append(s.joined, joined)
	}
	s.spec.Pieces, s.spec.Limits.Workers = len(s.sales), workers
	return s
}

// build has each worker add its share of every piece, in turns.
func (s *star) build(ctx context.Context, store storage.Store) (segments []*catalog.Segment, _ error) {
	const batchRows = 200
	loader, err := store.Load(ctx, s.spec)
	if err != nil {
		return nil, err
	}
	defer loader.Close()
	var group errgroup.Group
	for worker := range s.spec.Limits.Workers {
		group.Go(func() (err error) {
			for start := worker * batchRows; start < len(s.sales[0][0]); start += s.spec.Limits.Workers * batchRows {
				for piece, sales := range s.sales {
					if rows := len(sales[0]); start < rows && err == nil {
						err = loader.Add(worker, piece, sales.batchWithNulls(start, min(start+batchRows, rows)))
					}
				}
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for piece := range s.sales {
		draft, _, err := loader.Finish(ctx, piece)
		if err != nil {
			return nil, err
		}
		segment, err := draft.Seal(ctx)
		if draft.Close(); err != nil {
			return nil, err
		}
		segments = append(segments, segment)
	}
	return segments, ctx.Err()
}

func TestPiecesWithLookupsUnderAnyLimits(t *testing.T) {
	for _, memory := range []int64{1 << 30, 4 << 20, 1 << 10} {
		for _, workers := range []int{1, 5} {
			t.Run(fmt.Sprint(memory, " bytes for ", workers), func(t *testing.T) {
				f := newFixture(t, disk.OS{}, 5)
				s := newStar(f, memory, workers, 6000)
				segments, err := s.build(t.Context(), f.store)
				must(t, err)
				f.reopen(disk.OS{})
				for cuboid, attributes := range s.spec.Cuboids {
					all, parts := make(facts, len(s.joined[0])), []storage.Part{}
					for piece, rows := range s.joined {
						part := storage.Part{Segment: segments[piece], Cuboid: cuboid}
						if read := f.check(rows, []storage.Part{part}, attributes); read != int64(len(rows.answer(attributes))) {
							t.Errorf("the cuboid %v of piece %d has %d cells", attributes, piece, read)
						}
						for i := range all {
							all[i] = append(all[i], rows[i]...)
						}
						parts = append(parts, part)
					}
					f.check(all, parts, attributes)
				}
				for piece, rows := range s.joined {
					s.checkDictionaries(f, segments[piece], rows)
				}
			})
		}
	}
}

// checkDictionaries relies on an expression being evaluated for all the values that a segment has.
func (s *star) checkDictionaries(f *fixture, segment *catalog.Segment, rows facts) {
	for cuboid, attributes := range s.spec.Cuboids {
		for _, attribute := range attributes {
			got, want := map[int64]bool{}, map[int64]bool{}
			for _, number := range rows[attribute] {
				want[number] = true
			}
			f.cube.Model = &catalog.Model{} // or the results would be remembered
			keys := []storage.Term{{Attribute: attribute, Expr: f.cube.Attributes[attribute].Expr}}
			rollup := &storage.Rollup{Cube: f.cube, Parts: []storage.Part{{Segment: segment, Cuboid: cuboid}}, Keys: keys}
			_, err := f.store.Prepare(f.Context(), rollup, func(_ context.Context, _ *tree.Expr, inputs []value.Value) ([]value.Value, error) {
				for _, v := range inputs {
					got[numberOf(v)] = true
				}
				return inputs, nil
			})
			if must(f, err); !maps.Equal(got, want) {
				f.Errorf("attribute %d has %d values, of which the rows use %d", attribute, len(got), len(want))
			}
		}
	}
}

// watchedDisk calls a function before each write.
type watchedDisk struct {
	disk.OS
	before func() error
}

type watchedFile struct {
	disk.File
	before func() error
}

func (d watchedDisk) Open(path string, flag int) (disk.File, error) {
	file, err := d.OS.Open(path, flag)
	return watchedFile{file, d.before}, err
}

func (f watchedFile) WriteAt(data []byte, offset int64) (int, error) {
	if err := f.before(); err != nil {
		return 0, err
	}
	return f.File.WriteAt(data, offset)
}

func TestALoadThatStopsLeavesNoDraft(t *testing.T) {
	for _, memory := range []int64{1 << 30, 1 << 10} {
		for _, cause := range []error{syscall.ENOSPC, context.Canceled} {
			for writes, stopped := int64(1), true; stopped; writes += 1 + writes/2 {
				var done atomic.Int64
				ctx, cancel := context.WithCancel(t.Context())
				f := newFixture(t, watchedDisk{before: func() error {
					if done.Add(1) != writes {
						return nil
					} else if errors.Is(cause, context.Canceled) {
						cancel()
						return nil
					}
					return cause
				}}, 5)
				_, err := newStar(f, memory, 3, 600).build(ctx, f.store)
				cancel()
				files, _ := filepath.Glob(filepath.Join(f.dir, segmentsFolder, "*"))
				drafts := slices.DeleteFunc(files, func(name string) bool { return filepath.Ext(name) == ".segment" })
				if stopped = done.Load() >= writes; stopped && !errors.Is(err, cause) || !stopped && err != nil || len(drafts) > 0 {
					t.Fatalf("with %d bytes, %v at write %d gives %v and leaves %v", memory, cause, writes, err, drafts)
				}
			}
		}
	}
}

// Package build owns segments in the making: it merges sorted runs of cells into cuboids, and rolls cuboids up into smaller
// ones, within a memory limit.
package build

import (
	"context"
	"math"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/accum"
	"github.com/cubist-db/cubist/storage/embedded/disk"
	"github.com/cubist-db/cubist/storage/embedded/distinct"
	"github.com/cubist-db/cubist/storage/embedded/segment"
)

// Files are the directories of a store.
type Files struct {
	Segments *segment.Directory
	Distinct *distinct.Directory
}

// NewFiles uses directories that exist.
func NewFiles(fs disk.FS, segments, dictionaries string) Files {
	return Files{Segments: segment.NewDirectory(fs, segments), Distinct: distinct.NewDirectory(fs, dictionaries)}
}

// MeasuresOf gives what a table needs to hold a cube's cells.
func MeasuresOf(cube *catalog.Cube) []accum.Measure {
	measures := make([]accum.Measure, len(cube.Measures))
	for i, measure := range cube.Measures {
		measures[i].Measure = measure
	}
	return measures
}

// draft implements storage.Draft.
type draft struct {
	files    Files
	cube     *catalog.Cube
	measures []accum.Measure
	limits   storage.Limits
	release  func()

	rows     int64
	writer   *segment.Writer // nil if there are no rows
	manifest segment.Manifest
	extents  map[int][2]int64
	samples  map[*segment.Cuboid]*sample
}

// noteExtent records the least and greatest finite values of an attribute whose meaning depends on the time zone.
func (d *draft) noteExtent(attribute int) error {
	t := d.cube.Attributes[attribute].Expr.Type
	if !t.Is(value.Timestamptz) {
		return nil
	}
	values, err := d.manifest.Dictionaries[attribute].Load(t)
	if err != nil {
		return err
	}
	if first, end := values.Search(value.OfInt(math.MinInt64), true), values.Search(value.OfInt(math.MaxInt64), false); first < end {
		d.extents[attribute] = [2]int64{values.Value(first).Int(), values.Value(end - 1).Int()}
	}
	return nil
}

func (d *draft) sizesOf(attributes []int) []int {
	sizes := make([]int, len(attributes))
	for i, attribute := range attributes {
		sizes[i] = d.manifest.Dictionaries[attribute].Codes
	}
	return sizes
}

// Cuboids implements storage.Draft.
func (d *draft) Cuboids() (cuboids []catalog.Cuboid) {
	for _, cuboid := range d.manifest.Cuboids {
		cuboids = append(cuboids, catalog.Cuboid{Attributes: cuboid.Attributes, Rows: cuboid.Rows(), Bytes: cuboid.Bytes()})
	}
	return cuboids
}

// Build implements storage.Draft. The widest cuboids go first, so that each finds its smallest parent built.
func (d *draft) Build(ctx context.Context, cuboids [][]int, done func()) error {
	cuboids = slices.SortedStableFunc(slices.Values(cuboids), func(a, b []int) int { return len(b) - len(a) })
	own := []*input{{Manifest: &d.manifest}}
	for len(cuboids) > 0 {
		level := 1
		for level < len(cuboids) && len(cuboids[level]) == len(cuboids[0]) {
			level++
		}
		if err := d.addCuboids(ctx, own, cuboids[:level], done); err != nil {
			return err
		}
		cuboids = cuboids[level:]
	}
	return nil
}

// addCuboids makes cuboids that do not depend on each other.
func (d *draft) addCuboids(ctx context.Context, inputs []*input, wanted [][]int, done func()) error {
	share, atOnce := d.limits, 1
	// With only a few, one may be most of the work, and so each gets all the workers in turn.
	if len(wanted) > 4*share.Workers {
		atOnce, share = share.Workers, storage.Limits{Memory: share.Memory / int64(share.Workers), Workers: 1}
	}
	made := make([]*segment.Cuboid, len(wanted))
	err := disk.Parallel(ctx, atOnce, len(wanted), func(ctx context.Context, _, i int) error {
		job := &cuboidJob{draft: d, limits: share, attributes: wanted[i], sizes: d.sizesOf(wanted[i])}
		chunks, err := job.run(ctx, inputs)
		if made[i] = (&segment.Cuboid{Attributes: wanted[i], Chunks: chunks}); err == nil {
			done()
		}
		return err
	})
	if err == nil {
		d.manifest.Cuboids = append(d.manifest.Cuboids, made...)
	}
	return err
}

// Seal implements storage.Draft.
func (d *draft) Seal(ctx context.Context) (*catalog.Segment, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if d.writer == nil {
		return &catalog.Segment{ID: segment.NewID()}, nil
	}
	if err := d.writer.Seal(&d.manifest); err != nil {
		return nil, err
	}
	sealed := &catalog.Segment{ID: d.manifest.ID, SourceRows: d.rows, Cuboids: d.Cuboids(), Extents: d.extents}
	for _, dictionary := range d.manifest.Dictionaries {
		sealed.DictionaryBytes += dictionary.Member.Length
	}
	return sealed, nil
}

// Close implements storage.Draft.
func (d *draft) Close() {
	if d.writer != nil {
		d.writer.Close()
	}
	d.release()
}

package clickhouse

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/ClickHouse/ch-go"
	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

// tableSettings make a part durable before its segment is published, and let a narrow filter read little.
const tableSettings = " SETTINGS allow_nullable_key = 1, fsync_after_insert = 1, fsync_part_directory = 1, index_granularity = 1024"

// site is where, and within what limits, a cube is built.
type site struct {
	*store
	*layout
	shards   []*chclient.Client
	settings []ch.Setting
}

func (s *store) siteOf(ctx context.Context, cube *catalog.Cube, limits storage.Limits) (*site, error) {
	settings := chclient.Settings("async_insert=0", "insert_deduplicate=0", "distributed_foreground_insert=1", "parallel_distributed_insert_select=0",
		"max_partitions_per_insert_block=0", "empty_result_for_aggregation_by_empty_set=1",
		fmt.Sprint("max_bytes_before_external_group_by=", limits.Memory))
	if cube.Workers > 0 { // the server's default counts Cubist's cores, not ClickHouse's
		settings = append(settings, ch.SettingInt("max_threads", cube.Workers))
	}
	shards, err := s.shards(ctx)
	return &site{s, layoutOf(cube), shards, settings}, err
}

func (s *site) createCuboid(ctx context.Context, attributes []int) (table string, err error) {
	table = s.tableOf(s.layout, attributes)
	return table, s.create(ctx, s.shards, table, s.definition(attributes)+tableSettings)
}

func groupBy(keys []string) string {
	if len(keys) == 0 {
		return ""
	}
	return " GROUP BY " + list(keys)
}

// admit adds a cuboid that has just been written to the drafts that have rows in it. Each cuboid of a draft must stand
// for the same rows.
func (s *site) admit(ctx context.Context, attributes []int, drafts ...*draft) error {
	table := s.tableOf(s.layout, attributes)
	var ids []string
	for _, d := range drafts {
		ids = append(ids, d.id)
	}
	counts, err := s.entry.Rows(ctx, fmt.Sprintf("SELECT concat(toString(term), '-', toString(serial)), sum(%s) FROM %s WHERE %s GROUP BY term, serial",
		sourceRowsColumn, s.everywhere(s.local(table)), inSegments(ids...)))
	if err != nil {
		return err
	}
	held, err := s.takeInventory(ctx, table)
	if err != nil {
		return err
	}
	found := map[string]int64{}
	for _, row := range counts {
		found[row[0].Text()] = row[1].Int()
	}
	for _, d := range drafts {
		if d.rows != found[d.id] {
			return sqlerr.New(pgerrcode.SerializationFailure, "a cuboid in ClickHouse stands for %d rows rather than %d: a shard has lost some", found[d.id], d.rows)
		}
		if cuboid := held.bySegment[d.id]; d.rows > 0 {
			cuboid.Attributes = attributes
			d.cuboids = append(d.cuboids, cuboid)
		}
	}
	return nil
}

// draft is the partitions of one ID. No query reads them until the catalog names it.
type draft struct {
	*site
	ctx     context.Context // for Estimate, which is given none
	id      string
	rows    int64
	cuboids []catalog.Cuboid
	samples map[int]*sample // by cuboid
}

func (s *site) newDraft(ctx context.Context) *draft {
	return &draft{site: s, ctx: ctx, id: s.claim(), samples: map[int]*sample{}}
}

func (s *store) Merge(ctx context.Context, cube *catalog.Cube, segments []*catalog.Segment, cuboids [][]int, limits storage.Limits) (storage.Draft, error) {
	site, err := s.siteOf(ctx, cube, limits)
	if err != nil {
		return nil, err
	}
	d := site.newDraft(ctx)
	for _, segment := range segments {
		d.rows += segment.SourceRows
	}
	for _, attributes := range cuboids {
		if err := d.derive(ctx, attributes, segments...); err != nil {
			d.Close()
			return nil, err
		}
	}
	return d, nil
}

// smallestWith finds the cuboid with the fewest cells among those that have some attributes, or gives -1.
func smallestWith(cuboids []catalog.Cuboid, attributes ...int) int {
	best := -1
	for i, cuboid := range cuboids {
		lacks := func(attribute int) bool { return !slices.Contains(cuboid.Attributes, attribute) }
		if !slices.ContainsFunc(attributes, lacks) && (best < 0 || cuboid.Rows < cuboids[best].Rows) {
			best = i
		}
	}
	return best
}

func (s *store) smallestReadings(l *layout, segments []*catalog.Segment, attributes ...int) ([]*reading, error) {
	var parts []storage.Part
	for _, segment := range segments {
		part := storage.Part{Segment: segment, Cuboid: smallestWith(segment.Cuboids, attributes...)}
		if part.Cuboid < 0 && len(segment.Cuboids) > 0 {
			return nil, fmt.Errorf("segment %s of cube %q has no cuboid with the attributes %v", segment.ID, l.cube.Name, attributes)
		}
		parts = append(parts, part)
	}
	return s.readingsOf(l, parts), nil
}

// derive makes a cuboid from those of some segments. Each shard works on its own cells.
func (d *draft) derive(ctx context.Context, attributes []int, from ...*catalog.Segment) error {
	readings, err := d.smallestReadings(d.layout, from, attributes...)
	if err != nil || len(readings) == 0 {
		return err
	}
	table, err := d.createCuboid(ctx, attributes)
	if err != nil {
		return err
	}
	keys := attributeNames(attributes)
	relation, where := d.union(readings, slices.Concat(keys, d.columnNames()), "")
	term, serial := splitID(d.id)
	insert := fmt.Sprintf("INSERT INTO %s SELECT %d, %d, %s FROM %s%s%s", d.local(table), term, serial, list(keys, d.merges()), relation, where, groupBy(keys))
	if err := d.read(ctx, readings, func() (time.Duration, error) { return 0, execOnEach(ctx, d.shards, insert, d.settings...) }); err != nil {
		return err
	}
	return d.admit(ctx, attributes, d)
}

func (d *draft) Cuboids() []catalog.Cuboid { return slices.Clone(d.cuboids) }

func (d *draft) segment() *catalog.Segment {
	return &catalog.Segment{ID: d.id, SourceRows: d.rows, Cuboids: d.Cuboids()}
}

func (d *draft) Build(ctx context.Context, cuboids [][]int, done func()) error {
	// The widest go first, to be parents of the others.
	for _, attributes := range slices.SortedStableFunc(slices.Values(cuboids), func(a, b []int) int { return len(b) - len(a) }) {
		if err := d.derive(ctx, attributes, d.segment()); err != nil {
			return err
		}
		done()
	}
	return nil
}

func (d *draft) Seal(ctx context.Context) (*catalog.Segment, error) {
	segment := d.segment()
	for attribute, c := range d.codecs {
		holder := smallestWith(d.cuboids, attribute)
		if holder < 0 || !c.t.Is(value.Timestamptz) {
			continue
		}
		rows, err := d.entry.Rows(ctx, fmt.Sprintf("SELECT min(%s), max(%[1]s) FROM %s WHERE %s AND %[1]s > %[4]d AND %[1]s < %[5]d", attributeName(attribute),
			d.everywhere(d.local(d.tableOf(d.layout, d.cuboids[holder].Attributes))), inSegments(d.id), int64(math.MinInt64), int64(math.MaxInt64)))
		if err != nil {
			return nil, err
		}
		if least, most := rows[0][0], rows[0][1]; !least.IsNull() {
			if segment.Extents == nil {
				segment.Extents = map[int][2]int64{}
			}
			segment.Extents[attribute] = [2]int64{least.Int(), most.Int()}
		}
	}
	return segment, nil
}

func (d *draft) Close() { d.release(d.id) }

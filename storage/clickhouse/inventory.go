package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/storage"
)

// inventory remembers how many cells each partition has. A partition that is gone reads as empty, so a roll-up
// compares these with the catalog: a shard that has lost data must not give a smaller sum.
type inventory struct {
	tables    sync.Map                  // of *holdings, by name
	cellsRead *lru.Cache[uint64, int64] // by the hash of a statement
}

// inventoryLife is for a roll-up that has read as many cells as when it was last found whole. The loss of any that it needs
// would have lowered that number.
const inventoryLife = time.Second

// cachedCounts bounds the statements for which that number is kept.
const cachedCounts = 1 << 14

// holdings are those of one table, over all shards.
type holdings struct {
	at        time.Time
	bySegment map[string]catalog.Cuboid // with no Attributes
}

// takeInventory asks the shards.
func (s *store) takeInventory(ctx context.Context, table string) (*holdings, error) {
	h := &holdings{at: time.Now(), bySegment: map[string]catalog.Cuboid{}}
	rows, err := s.entry.Rows(ctx, fmt.Sprintf(
		"SELECT partition_id, sum(rows), sum(bytes_on_disk) FROM %s WHERE active AND database = %s AND table = %s GROUP BY partition_id",
		s.everywhere("system.parts"), chclient.Quote(s.entry.Database), chclient.Quote(table)))
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		h.bySegment[row[0].Text()] = catalog.Cuboid{Rows: row[1].Int(), Bytes: row[2].Int()}
	}
	s.inventory.tables.Store(table, h)
	return h, nil
}

// reading is the partitions of one table that a statement reads.
type reading struct {
	table    string
	segments []string
	cells    []int64 // of each, by the catalog
}

// readingsOf groups parts by table. Those without rows have none.
func (s *store) readingsOf(l *layout, parts []storage.Part) (readings []*reading) {
	byAttributes := map[string]*reading{}
	for _, part := range parts {
		if len(part.Segment.Cuboids) == 0 {
			continue
		}
		cuboid := part.Segment.Cuboids[part.Cuboid]
		key := fmt.Sprint(cuboid.Attributes)
		if byAttributes[key] == nil {
			byAttributes[key] = &reading{table: s.tableOf(l, cuboid.Attributes)}
			readings = append(readings, byAttributes[key])
		}
		r := byAttributes[key]
		r.segments, r.cells = append(r.segments, part.Segment.ID), append(r.cells, cuboid.Rows)
	}
	return readings
}

func (r *reading) damage(h *holdings) error {
	for i, id := range r.segments {
		if !strings.Contains(id, "-") {
			return &storage.DamageError{Segment: id, Cause: errors.New("it was built in the embedded store")}
		}
		if found := h.bySegment[id].Rows; found != r.cells[i] {
			return &storage.DamageError{Segment: id, Cause: fmt.Errorf("ClickHouse has %d of its %d cells in table %s", found, r.cells[i], r.table)}
		}
	}
	return nil
}

// verify checks that all cells are there, by an inventory that is at most so old.
func (s *store) verify(ctx context.Context, readings []*reading, age time.Duration) error {
	for _, r := range readings {
		if known, ok := s.inventory.tables.Load(r.table); ok && time.Since(known.(*holdings).at) < age && r.damage(known.(*holdings)) == nil {
			continue
		}
		h, err := s.takeInventory(ctx, r.table)
		if err != nil {
			return err
		}
		if err := r.damage(h); err != nil {
			return err
		}
	}
	return nil
}

// read runs a statement over some readings, and then checks that its result is whole. Lost cells do not come back, so a
// check afterwards covers a statement of any length. The statement gives the age of inventory that will do.
func (s *store) read(ctx context.Context, readings []*reading, statement func() (time.Duration, error)) error {
	age, err := statement()
	if err == nil {
		err = s.verify(ctx, readings, age)
	}
	switch {
	case !s.node.Protected():
		return sqlerr.New(pgerrcode.ConnectionFailure, "this node has lost touch with the catalog, so another may have removed the segments")
	case sqlerr.Is(err, pgerrcode.UndefinedTable):
		if damage := s.verify(ctx, readings, 0); damage != nil {
			return damage
		}
		return &storage.DamageError{Segment: readings[0].segments[0], Cause: err} // its next build makes the table again
	}
	return err
}

// union gives the cells of the readings that pass a condition, which may be empty, as a relation of one server with a
// condition on it.
func (s *store) union(readings []*reading, columns []string, condition string) (relation, where string) {
	selects := make([]string, len(readings))
	for i, r := range readings {
		if relation, where = s.local(r.table), " WHERE "+inSegments(r.segments...); condition != "" {
			where += " AND " + condition
		}
		selects[i] = "SELECT " + list(columns) + " FROM " + relation + where
	}
	if len(readings) == 1 {
		return relation, where
	}
	return "view(" + strings.Join(selects, " UNION ALL ") + ")", ""
}

// Check counts cells. ClickHouse verifies its own checksums as it reads.
func (s *store) Check(ctx context.Context, cube *catalog.Cube, segment *catalog.Segment) error {
	parts := make([]storage.Part, len(segment.Cuboids))
	for i := range parts {
		parts[i] = storage.Part{Segment: segment, Cuboid: i}
	}
	return s.verify(ctx, s.readingsOf(layoutOf(cube), parts), 0)
}

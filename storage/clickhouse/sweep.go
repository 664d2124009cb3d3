package clickhouse

import (
	"context"
	"fmt"
	"maps"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/sqlerr"
)

var dropSettings = chclient.Settings("max_partition_size_to_drop=0", "max_table_size_to_drop=0")

func (s *store) Sweep(ctx context.Context, live []*catalog.Cube) error {
	term := s.node.Term()
	segments, tables := map[string]bool{}, map[string]bool{}
	for _, cube := range live {
		l, named := layoutOf(cube), map[string]bool{}
		for _, segment := range cube.Segments {
			segments[segment.ID] = true
			for _, cuboid := range segment.Cuboids {
				if key := fmt.Sprint(cuboid.Attributes); !named[key] {
					named[key], tables[s.tableOf(l, cuboid.Attributes)] = true, true
				}
			}
		}
	}
	shards, err := s.shards(ctx)
	if err != nil {
		return err
	}
	return onEach(ctx, shards, func(ctx context.Context, shard *chclient.Client) error {
		if err := s.sweepPartitions(ctx, shard, term, segments); err != nil {
			return err
		}
		return s.sweepTables(ctx, shard, term, tables)
	})
}

func (s *store) ownTables(column string) string {
	return fmt.Sprintf("database = %s AND startsWith(%s, %s)", chclient.Quote(s.entry.Database), column, chclient.Quote(s.prefix))
}

func isLater(id string, term int64) bool {
	own, _ := splitID(id)
	return own > term
}

func (s *store) sweepPartitions(ctx context.Context, shard *chclient.Client, term int64, live map[string]bool) error {
	found, err := shard.Rows(ctx, "SELECT DISTINCT table, partition_id FROM system.parts WHERE active AND "+s.ownTables("table"))
	if err != nil {
		return err
	}
	s.mu.Lock()
	inUse := maps.Clone(s.inUse)
	s.mu.Unlock()
	drops := map[string][]string{}
	for _, row := range found {
		if table, id := row[0].Text(), row[1].Text(); !live[id] && !inUse[id] && !isLater(id, term) {
			drops[table] = append(drops[table], "DROP PARTITION ID "+chclient.Quote(id))
		}
	}
	for table, commands := range drops {
		if err := shard.Exec(ctx, "ALTER TABLE "+s.local(table)+" "+list(commands), dropSettings...); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) sweepTables(ctx context.Context, shard *chclient.Client, term int64, live map[string]bool) error {
	found, err := shard.Rows(ctx, "SELECT name FROM system.tables WHERE "+s.ownTables("name"))
	if err != nil {
		return err
	}
	for _, row := range found {
		if table := row[0].Text(); !live[table] {
			if err := s.sweepTable(ctx, shard, term, table); err != nil && !sqlerr.Is(err, pgerrcode.ObjectInUse) {
				return err
			}
		}
	}
	return nil
}

func (s *store) sweepTable(ctx context.Context, shard *chclient.Client, term int64, table string) error {
	s.mu.Lock() // no build may start meanwhile
	defer s.mu.Unlock()
	id, isStage := strings.CutPrefix(table, s.stageOf(""))
	switch {
	case isStage && !s.inUse[id] && !isLater(id, term):
		return shard.Exec(ctx, "DROP TABLE IF EXISTS "+s.local(table)+" SYNC", dropSettings...)
	case !isStage && len(s.inUse) == 0: // a draft may be about to fill any cuboid
		s.inventory.tables.Delete(table)
		return shard.Exec(ctx, "DROP TABLE IF EXISTS IF EMPTY "+s.local(table)+" SYNC", dropSettings...)
	}
	return nil
}

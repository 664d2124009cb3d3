package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/value"
)

// The store is also the shelf for the files of landed events, so that any node can read them. A file is one partition, on
// the server by which its writer enters, in rows of at most pieceBytes.

const (
	pieceBytes  = 1 << 20
	blockPieces = 32 // for one INSERT
	shelfLayout = "(file String, piece Int64, content String CODEC(NONE)) ENGINE = MergeTree PARTITION BY file ORDER BY piece " +
		"SETTINGS index_granularity = 1, fsync_after_insert = 1, fsync_part_directory = 1, old_parts_lifetime = 10"
)

// Put makes a file durable.
func (s *store) Put(ctx context.Context, id string, content io.Reader) error {
	if !s.shelfMade.Load() {
		shards, err := s.shards(ctx)
		if err == nil {
			err = s.create(ctx, append(shards, s.entry), s.shelf, shelfLayout)
		}
		if err != nil {
			return err
		}
	}
	var block chclient.Block
	for _, column := range [][2]string{{"file", "String"}, {"piece", "Int64"}, {"content", "String"}} {
		c, err := chclient.NewColumn(column[0], column[1])
		if err != nil {
			return err
		}
		block = append(block, c)
	}
	for piece, more := int64(0), true; more; piece++ {
		data, err := io.ReadAll(io.LimitReader(content, pieceBytes))
		if err != nil {
			return err
		}
		for i, v := range []value.Value{value.OfText(id), value.OfInt(piece), value.OfText(string(data))} {
			block[i].Append(v)
		}
		if more = len(data) == pieceBytes; more && block.Rows() < blockPieces {
			continue
		}
		err = s.entry.Insert(ctx, "INSERT INTO "+s.local(s.shelf)+" VALUES", block, chclient.Settings("async_insert=0")...)
		if s.shelfMade.Store(err == nil); err != nil {
			return err
		}
		for _, column := range block {
			column.Reset()
		}
	}
	return nil
}

// Get writes what the shards that can be reached have of a file. The caller checks that it is whole.
func (s *store) Get(ctx context.Context, id string, content io.Writer) error {
	return s.entry.Query(ctx, chclient.Query{
		SQL:      "SELECT content FROM " + s.everywhere(s.local(s.shelf)) + " WHERE file = " + chclient.Quote(id) + " ORDER BY piece",
		Settings: chclient.Settings("skip_unavailable_shards=1"),
		OnBlock: func(b chclient.Block) error {
			for row := range b.Rows() {
				if _, err := io.WriteString(content, b[0].At(row).Text()); err != nil {
					return err
				}
			}
			return nil
		},
	})
}

// Clear removes the files that unused gives, of those that were put at least age ago.
func (s *store) Clear(ctx context.Context, age time.Duration, unused func(ids []string) []string) error {
	shards, err := s.shards(ctx)
	for _, shard := range shards {
		err = errors.Join(err, s.clearShard(ctx, shard, age, unused))
	}
	return err
}

func (s *store) clearShard(ctx context.Context, shard *chclient.Client, age time.Duration, unused func([]string) []string) error {
	found, err := shard.Rows(ctx, "SELECT DISTINCT trim(BOTH '\\'' FROM partition) FROM system.parts WHERE active"+
		fmt.Sprintf(" AND modification_time <= now() - %.0f", age.Seconds())+" AND database = "+chclient.Quote(s.entry.Database)+" AND table = "+chclient.Quote(s.shelf))
	var ids []string
	for _, row := range found {
		ids = append(ids, row[0].Text())
	}
	for some := range slices.Chunk(unused(ids), 100) {
		var commands []string
		for _, id := range some {
			commands = append(commands, "DROP PARTITION "+chclient.Quote(id))
		}
		err = errors.Join(err, shard.Exec(ctx, "ALTER TABLE "+s.local(s.shelf)+" "+list(commands), dropSettings...))
	}
	return err
}

package clickhouse

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

func (s *source) Probe(ctx context.Context, wanted []*tree.Table) ([]pushdown.TableState, error) {
	names := make([]tableName, len(wanted))
	for i, t := range wanted {
		names[i] = s.nameOf(t)
	}
	tables, err := s.tables(ctx, names)
	if err != nil {
		return nil, err
	}
	zone, err := s.timeZone(ctx)
	if err != nil {
		return nil, err
	}
	states := make([]pushdown.TableState, len(wanted))
	for _, t := range tables {
		state, err := s.stateOf(ctx, t, zone)
		if err != nil {
			return nil, err
		}
		for i, name := range names {
			if name == t.name {
				states[i] = state
			}
		}
	}
	return states, nil
}

var (
	distributedOver = regexp.MustCompile(`^Distributed\('([^'\\]+)', '([^'\\]+)', '([^'\\]+)'`)
	objectStores    = []string{"S3", "AzureBlobStorage"}
)

// stateOf gives no token for a table whose engine tells nothing of changes, such as a view. Its rows are then hashed.
func (s *source) stateOf(ctx context.Context, t *table, zone string) (state pushdown.TableState, err error) {
	state = pushdown.TableState{Definition: digest(t.engine, t.definition), Columns: map[string]string{}}
	for _, c := range t.columns {
		if state.Columns[c.name] = digest(c.spec, c.computed); strings.Contains(c.spec, "DateTime") {
			state.Columns[c.name] += zone
		}
	}
	switch over := distributedOver.FindStringSubmatch(t.definition); {
	case strings.HasSuffix(t.engine, "MergeTree"):
		err = s.readParts(ctx, &state, "system.parts", t.name, t.partitionColumn())
	case over != nil:
		err = s.readParts(ctx, &state, "clusterAllReplicas("+chclient.Quote(over[1])+", system.parts)", tableName{over[2], over[3]}, nil)
		if state.Hint == digest() { // what it stands for may be a view
			state.Token, state.Hint = "", ""
		}
	case slices.Contains(objectStores, t.engine):
		err = s.readListing(ctx, &state, t.name)
	}
	if state.Token != "" {
		state.Token = digest(state.Token, t.uuid, state.Definition, state.Columns)
	}
	if sqlerr.Is(err, pgerrcode.InsufficientPrivilege) {
		return state, nil
	}
	return state, err
}

// partitionColumn gives the one date or time that a table is partitioned by, or nil.
func (t *table) partitionColumn() *column {
	dates := slices.DeleteFunc(slices.Clone(t.columns), func(c column) bool { return !c.partitions || !strings.HasPrefix(c.spec, "Date") })
	if len(dates) != 1 || dates[0].spec == "Date32" || strings.HasPrefix(dates[0].spec, "DateTime64") { // parts do not show their range
		return nil
	}
	return &dates[0]
}

// readParts takes the token from the parts' checksums, so a merge moves it: on many engines a merge changes rows. The hints
// stay through a merge that keeps them all.
func (s *source) readParts(ctx context.Context, state *pushdown.TableState, parts string, name tableName, by *column) error {
	rows, err := s.client.Rows(ctx, `SELECT partition_id, toString(sum(sipHash64(name, hash_of_all_files))),
		toString((sum(rows), max(greatest(max_block_number, toInt64(data_version))))),
		toInt32(min(min_date)), toInt32(max(max_date)), toInt64(min(min_time)), toInt64(max(max_time))
		FROM `+parts+" WHERE active AND "+matching([]tableName{name}, "table")+" GROUP BY partition_id ORDER BY partition_id")
	if err != nil {
		return err
	}
	var tokens, hints []any
	for _, row := range rows {
		id := row[0].Text()
		tokens, hints = append(tokens, id, row[1].Text()), append(hints, id, row[2].Text())
		if by == nil {
			continue
		}
		part := pushdown.TablePart{Name: id, Hint: row[2].Text(), Column: by.name}
		switch {
		case strings.HasPrefix(id, "patch-"): // an UPDATE's, which may be for any rows
		case by.spec == "Date":
			part.Low, part.High = value.OfInt(row[3].Int()-epochDays), value.OfInt(row[4].Int()-epochDays)
		default: // a day wider, for any time zone
			part.Low = value.OfInt(row[5].Int()*value.MicrosPerSecond - epochMicros - value.MicrosPerDay)
			part.High = value.OfInt(row[6].Int()*value.MicrosPerSecond - epochMicros + value.MicrosPerDay)
		}
		state.Parts = append(state.Parts, part)
	}
	state.Token, state.Hint = digest(tokens...), digest(hints...)
	return nil
}

// readListing takes both from the objects' names, sizes and ETags. ClickHouse remembers how many rows each has, and so
// opens only new ones.
func (s *source) readListing(ctx context.Context, state *pushdown.TableState, name tableName) error {
	rows, err := s.client.Rows(ctx, "SELECT toString(sum(sipHash64(object))) FROM (SELECT DISTINCT toString((_path, _size, _etag)) AS object FROM "+name.sql()+")")
	if err == nil {
		state.Token, state.Hint = rows[0][0].Text(), rows[0][0].Text()
	}
	return err
}

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/sqlprint"
)

// peers hold the same aggregates, made by hand. Those are the tables whose names start with "by_": their dimensions in sort
// order, then the count "lines", then the other measures.
type peers struct {
	duck        duckClient
	postgres    wireClient
	postgresURL string
	house       houseClient
}

// newPeers copies the aggregates from DuckDB. PostgreSQL then holds all in its buffers, with every page known to be visible.
func newPeers(b *testing.B, duck harness.DuckDB, postgresIndexes string) peers {
	progress("loading the aggregates into PostgreSQL and ClickHouse")
	postgres, err := pgtest.Start("shared_buffers=3GB", "maintenance_work_mem=1GB", "work_mem=64MB", "autovacuum=off",
		"jit=off", "max_parallel_workers_per_gather=0", "random_page_cost=1", "enable_bitmapscan=off", "timezone=UTC")
	harness.Must(b, err)
	b.Cleanup(postgres.Stop)
	house, dir := startHouse(b, "peers"), b.TempDir()
	for _, table := range aggregatesOf(duck) {
		var forPostgres, forHouse, order []string
		for _, column := range duck.Strings(fmt.Sprintf("SELECT column_name, column_type, null_percentage > 0 FROM (SUMMARIZE %s)", table)) {
			name, postgresType, houseType := column[0], column[1], column[1]
			label := postgresType == "VARCHAR" || strings.HasPrefix(postgresType, "ENUM")
			if label {
				postgresType, houseType = `text COLLATE "C"`, "String"
			}
			if column[2] == "true" {
				houseType = "Nullable(" + houseType + ")"
			}
			if label {
				houseType = "LowCardinality(" + houseType + ")"
			}
			forPostgres, forHouse, order = append(forPostgres, name+" "+postgresType), append(forHouse, name+" "+houseType), append(order, name)
		}
		pgtest.Exec(b, postgres.URL, fmt.Sprintf("CREATE UNLOGGED TABLE %s (%s)", table, strings.Join(forPostgres, ", ")))
		duck.ToPostgres(postgres.URL, table)
		duck.ToParquet(dir, table)
		house.exec(fmt.Sprintf("CREATE TABLE %s (%s) ENGINE = MergeTree ORDER BY (%s) SETTINGS allow_nullable_key = 1",
			table, strings.Join(forHouse, ", "), strings.Join(order[:slices.Index(order, "lines")], ", ")),
			"INSERT INTO "+table+" SELECT * FROM "+house.file(dir, table),
			"OPTIMIZE TABLE "+table+" FINAL")
	}
	for _, statement := range []string{"VACUUM (FREEZE, ANALYZE)", postgresIndexes, "CHECKPOINT"} {
		pgtest.Exec(b, postgres.URL, statement)
	}
	return peers{duck: duckClient{b, duck}, postgres: connect(b, postgres.URL), postgresURL: postgres.URL, house: house}
}

func aggregatesOf(duck harness.DuckDB) []string {
	return slices.Concat(duck.Strings("SELECT table_name FROM duckdb_tables() WHERE starts_with(table_name, 'by_')")...)
}

// writeAggregates saves them as Parquet files, synced, and gives their size.
func writeAggregates(b *testing.B, duck harness.DuckDB, compression string) (bytes int64) {
	dir := b.TempDir()
	for _, table := range aggregatesOf(duck) {
		path := filepath.Join(dir, table+".parquet")
		duck.Do(fmt.Sprintf("COPY %s TO %s (COMPRESSION %s)", table, sqlprint.Literal(path), compression))
		file, err := os.Open(path)
		harness.Must(b, err)
		info, err := file.Stat()
		harness.Must(b, err)
		harness.Must(b, file.Sync())
		harness.Must(b, file.Close())
		bytes += info.Size()
	}
	return bytes
}

// race checks and times a query in Cubist, and the ways to put it to the peers, of which each engine is given its best.
func (p peers) race(c harness.Case, want result, cubist, replay wireClient, byHand ...string) lap {
	b, runs := p.duck.b, []func(){cubist.prepare(c.SQL), replay.prepare(c.SQL)}
	check(b, c, "Cubist", cubist.send(c.SQL), want)
	check(b, c, "DuckDB", p.duck.send(byHand[0]), want)
	check(b, c, "ClickHouse", p.house.send(byHand[0]), want)
	for _, query := range byHand {
		check(b, c, "PostgreSQL", p.postgres.send(query), want)
		runs = append(runs, p.postgres.prepare(query))
	}
	wire := inTurns(runs...)
	return lap{
		name: c.Name, cubist: wire[0], replay: wire[1], postgres: slices.Min(wire[2:]), house: repeat(p.house.prepare(byHand[0])),
		duck: p.duck.bestOfThreads(func() time.Duration { return repeat(p.duck.prepare(byHand[0])) }),
	}
}

// lap has one query's medians.
type lap struct {
	name                                  string
	cubist, replay, postgres, duck, house time.Duration
}

func (l lap) bestPeer() time.Duration { return min(l.postgres, l.duck, l.house) }

func printLaps(title string, laps []lap) {
	mean := func(of func(lap) time.Duration) time.Duration {
		var times []time.Duration
		for _, l := range laps {
			times = append(times, of(l))
		}
		return geometricMean(times)
	}
	rows := [][]string{{"query", "Cubist", "PostgreSQL", "DuckDB", "ClickHouse", "best peer / Cubist", "replay", "best peer / replay"}}
	add := func(l lap, best time.Duration) {
		rows = append(rows, []string{l.name, milliseconds(l.cubist), milliseconds(l.postgres), milliseconds(l.duck), milliseconds(l.house),
			ratio(best, l.cubist), milliseconds(l.replay), ratio(best, l.replay)})
	}
	for _, l := range laps {
		add(l, l.bestPeer())
	}
	add(lap{
		name:   "**geometric mean**",
		cubist: mean(func(l lap) time.Duration { return l.cubist }), replay: mean(func(l lap) time.Duration { return l.replay }),
		postgres: mean(func(l lap) time.Duration { return l.postgres }), duck: mean(func(l lap) time.Duration { return l.duck }),
		house: mean(func(l lap) time.Duration { return l.house }),
	}, mean(lap.bestPeer))
	printTable(title, rows)
}

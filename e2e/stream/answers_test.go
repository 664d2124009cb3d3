package stream

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/chtest"
	"github.com/cubist-db/cubist/internal/pgtest"
)

const (
	// The schema oracle is not visible to Cubist, and holds the events as a plain table.
	shopSQL = `CREATE TABLE page AS SELECT '/p' || i AS url, 'section ' || i % 3 AS section, (i * 1.25)::numeric(6,2) AS worth FROM generate_series(0, 6) AS i;
		CREATE SCHEMA oracle;
		CREATE VIEW oracle.page AS TABLE page;
		CREATE TABLE oracle.events (at timestamptz, page text, user_id bigint, paid numeric(8,2), ms integer, ok boolean);
		CREATE VIEW oracle.clicks AS SELECT events.*, date_trunc('minute', l) AS minute_start, date_trunc('hour', l) AS hour_start, l::date AS day_start,
			l::date - extract(dow FROM l)::int AS week_start, date_trunc('month', l)::date AS month_start,
			date_trunc('quarter', l)::date AS quarter_start, date_trunc('year', l)::date AS year_start
		FROM oracle.events, timezone('America/New_York', at) AS l`
	shopProject = `project: shop
source: ${SOURCE_URL}
timezone: America/New_York
streams:
  - {name: clicks, brokers: ["%s"], topic: %s, time: at,
     columns: {at: timestamptz, page: text, user_id: bigint, paid: "numeric(8,2)", ms: integer, ok: boolean}}
models:
  - name: clicks
    from: clicks LEFT JOIN page ON clicks.page = page.url
    partition: minute_start
    cubes:
      - {name: traffic, refresh: auto, dimensions: [minute_start, day_start, clicks.page, section, ok], measures: [sum(paid), avg(ms), max(ms), count(DISTINCT user_id),
         "top_n(sum(paid), user_id, 10)"]}
`
	joined = " FROM clicks LEFT JOIN page ON clicks.page = page.url"
)

var hits = []string{
	"SELECT count(*), sum(paid), avg(ms), count(DISTINCT user_id)" + joined,
	"SELECT section, ok, count(*), sum(paid), max(ms), count(DISTINCT user_id)" + joined + " GROUP BY 1, 2",
	"SELECT minute_start, count(*)" + joined + " WHERE day_start = '2024-11-03' GROUP BY minute_start",
	"SELECT hour_start, sum(paid)" + joined + " WHERE clicks.page = '/p1' GROUP BY 1",
	"SELECT week_start, month_start, quarter_start, year_start, count(*)" + joined + " GROUP BY 1, 2, 3, 4",
	"SELECT section, round(100.0 * count(*) / (SELECT count(*)" + joined + "), 3)" + joined + " GROUP BY 1",
	"SELECT day_start, count(*) FROM clicks GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 3",
	"SELECT user_id, sum(paid)" + joined + " GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 5",
	"SELECT ok, user_id, sum(paid)" + joined + " WHERE clicks.page <> '/p1' GROUP BY 1, 2 ORDER BY 3 DESC, 2, 1 LIMIT 4",
}

var misses = []string{
	"SELECT * FROM clicks WHERE ms < 5",
	"SELECT user_id % 3, sum(worth * ms), min(at)" + joined + " GROUP BY 1",
	"SELECT count(*) FROM clicks WHERE minute_start BETWEEN '2024-11-03 01:10' AND '2024-11-03 01:40'",
	"SELECT count(*), sum(paid) FROM clicks WHERE at >= '2024-11-03 01:30:10-04' AND at < '2024-11-04'",
	"SELECT url FROM page WHERE NOT EXISTS (SELECT FROM clicks WHERE page = url AND ms > 990)",
	"SELECT count(*) FROM clicks WHERE at < '2020-01-01'",
}

type shop struct {
	*site
	source string
	random *rand.Rand
	sent   int
}

// send produces events that are out of order by up to a year, many of them around a change of the clocks.
func (s *shop) send(count int) {
	var events, rows []string
	for range count {
		spread := []time.Duration{2 * time.Hour, 9000 * time.Hour}[s.random.IntN(2)]
		at := time.Date(2024, 11, 3, 7, 0, 0, 0, time.UTC).Add(-time.Duration(s.random.Int64N(int64(spread)))).Truncate(time.Second)
		written := []any{at.Unix(), at.UnixMilli(), at.Format(`"` + time.RFC3339 + `"`)}[s.random.IntN(3)]
		page, user, ms, ok := s.random.IntN(9), s.random.IntN(300), s.random.IntN(1000), []string{"true", "false", "null"}[s.random.IntN(3)]
		events = append(events, fmt.Sprintf(`{"at":%v,"page":"/p%d","user":{"id":%d},"paid":%d.5,"ms":%d,"ok":%s}`, written, page, user, user, ms, ok))
		rows = append(rows, fmt.Sprintf("(to_timestamp(%d), '/p%d', %d, %d.5, %d, %s)", at.Unix(), page, user, user, ms, ok))
	}
	pgtest.Exec(s.T, s.source, "INSERT INTO oracle.events VALUES "+strings.Join(rows, ", "))
	s.topic.Send(s.random.Int32N(3), events...)
	s.sent += count
	s.await("SELECT events FROM cubist.streams", fmt.Sprint(s.sent))
}

func (s *shop) wrong(queries []string, settings ...string) string {
	for _, sql := range queries {
		want := harness.Ask(s.source, sql, "search_path=oracle", "TimeZone=America/New_York")
		if difference := harness.OtherEngine.Difference(harness.Ask(s.URL, sql, settings...), want, false); difference != "" || want.State != "" {
			return fmt.Sprintf("%s %v: %s %s", sql, settings, difference, want.Message)
		}
	}
	return ""
}

func (s *shop) check(queries []string, settings ...string) {
	s.Helper()
	for _, sql := range queries {
		if fault := s.wrong([]string{sql}, settings...); fault != "" {
			s.Error(fault)
		}
	}
}

func TestAnswersEqualPostgreSQLs(t *testing.T) {
	for _, store := range []string{"embedded", "clickhouse"} {
		t.Run(store, func(t *testing.T) {
			topic, started := newTopic(t, 3), time.Now()
			config := harness.Config{Project: fmt.Sprintf(shopProject, topic.Broker, topic.Name), Source: pgtest.Database(t, shopSQL)}
			if store == "clickhouse" {
				config.Flags = []string{"--storage", chtest.Start(t, 1)[0].URL("cubes")}
			}
			s := &shop{site: serve(t, topic, "", config), source: config.Source, random: rand.New(rand.NewPCG(1, 2))}
			s.Build()
			s.check(hits, onlyCubes)
			for range 5 {
				s.send(300)
				s.check(hits[:2], onlyCubes)
				s.Build()
			}
			// However the events were cut into batches, the first, empty segment has been merged, unless its day has ended.
			s.expect(fmt.Sprintf(`SELECT sum(source_rows), bool_and(source_rows > 0 AND offsets IS NOT NULL) OR to_timestamp(%d)::date < current_date
				FROM cubist.segments`, started.Unix()), "1500|t")
			s.check(hits, onlyCubes)
			s.check(append(misses, hits...), noCubes)
			s.check(misses)

			pgtest.Exec(t, s.source, "UPDATE page SET section = 'moved' WHERE url = '/p2'; INSERT INTO page VALUES ('/p7', 'new', 1)")
			s.check(misses[1:2])
			s.check(hits[1:2], "cubist.max_staleness=0")
			eventually(t, func() string { return s.wrong(hits[1:2], onlyCubes) })

			// A manual cube leaves all that follows to be rolled up at query time.
			s.must(s.apply("refresh: auto", "refresh: manual"))
			s.Build()
			s.send(400)
			s.expect("SELECT sum(source_rows) FROM cubist.segments", "1500")
			s.check(hits, onlyCubes)
			s.contains(text(harness.Ask(s.URL, "EXPLAIN "+hits[0])), "Cuboid Scan on traffic", "Uncubed Events")

			s.must(s.apply("    cubes:\n", "    cubes:\n      - {name: users, dimensions: [user_id], measures: [min(ms)]}\n"))
			eventually(t, func() string { return s.wrong([]string{"SELECT user_id, min(ms)" + joined + " GROUP BY 1"}, onlyCubes) })
		})
	}
}

func TestTheSourcesTextKeepsItsCollation(t *testing.T) {
	topic := newTopic(t, 3)
	source := pgtest.DatabaseWith(t, "LOCALE_PROVIDER icu ICU_LOCALE 'en'", shopSQL+`;
		UPDATE page SET section = (ARRAY['b', 'A', 'a', 'B', 'é', 'Z', '_z'])[right(url, 1)::int + 1];
		ALTER TABLE page ADD COLUMN title text COLLATE "sv-x-icu";
		UPDATE page SET title = translate(section, 'Ab', 'Åä');
		CREATE OR REPLACE VIEW oracle.page AS TABLE page`)
	config := harness.Config{Project: fmt.Sprintf(shopProject, topic.Broker, topic.Name), Source: source}
	s := &shop{site: serve(t, topic, "", config), source: source, random: rand.New(rand.NewPCG(1, 2))}
	s.send(300)
	for _, sql := range []string{
		"SELECT section, max(user_id)" + joined + " GROUP BY 1 ORDER BY 1 DESC LIMIT 5 OFFSET 1",
		"SELECT max(user_id)" + joined + " GROUP BY section ORDER BY section",
		"SELECT DISTINCT ON (section) section, ms" + joined + " ORDER BY section, ms",
		"SELECT title, max(user_id)" + joined + " GROUP BY 1 ORDER BY 1",
		"SELECT min(section), max(title), count(*)" + joined + " WHERE ms < 500 AND section < 'B'",
		"SELECT section, rank() OVER (ORDER BY section) FROM (SELECT section, sum(user_id)" + joined + " GROUP BY 1) AS sums ORDER BY 2",
		"WITH c AS (SELECT page, max(user_id) AS n FROM clicks GROUP BY 1) SELECT string_agg(section || n, ',' ORDER BY section) FROM c JOIN page ON page = url",
		"SELECT section FROM page WHERE EXISTS (SELECT FROM clicks WHERE page = url AND ms > 900) ORDER BY 1",
		"SELECT DISTINCT CASE WHEN ok THEN 'a' ELSE 'B' END FROM clicks ORDER BY 1",
		"SELECT section" + joined + " WHERE ms < 0 ORDER BY 1",
	} {
		want := text(harness.Ask(source, sql, "search_path=oracle"))
		s.expect(sql, want)
		s.expect(sql, want, noCubes)
	}
}

func TestUncubedEventsJoinALookupWhoseSourceHasGone(t *testing.T) {
	topic, folder := newTopic(t, 1), filepath.Join(t.TempDir(), "lookups")
	harness.Must(t, os.Mkdir(folder, 0o700))
	harness.Must(t, os.WriteFile(filepath.Join(folder, "page.csv"), []byte("url,section\n/p0,home\n/p1,shop\n"), 0o600))
	project := strings.NewReplacer("streams:", "source: ${SOURCE_URL}\nstreams:", " from: clicks", " from: clicks JOIN page ON page = url",
		"page], ", "page], derived: [section], refresh: manual, ").Replace(fmt.Sprintf(plainProject, topic.Broker, topic.Name, ""))
	s := serve(t, topic, "", harness.Config{Project: project, Source: folder})
	const bySection = "SELECT section, count(*) FROM clicks JOIN page ON page = url GROUP BY 1 ORDER BY 1"
	s.Build()
	topic.Send(0, clicks(0, 10)...)
	s.await(bySection, "home|2\nshop|2", onlyCubes)

	harness.Must(t, os.RemoveAll(folder))
	eventually(t, func() string {
		if status := s.must(s.CLI("status")); !strings.Contains(status, "cannot be reached") {
			return status
		}
		return ""
	})
	topic.Send(0, clicks(10, 20)...)
	s.await(bySection, "home|4\nshop|4", onlyCubes)
	s.expect(totals, totalsOf(20))
}

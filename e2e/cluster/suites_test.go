// Package cluster tests Cubist on ClickHouse, and on several nodes.
package cluster

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/chtest"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("still not so: " + what)
		}
	}
}

func check(t *testing.T, suite *harness.Suite, cubist, postgres string, tolerance harness.Tolerance, settings ...string) {
	for _, c := range suite.Cases {
		want := c.Expect(t, harness.Simple, postgres)
		c.MustHit, c.Settings = c.MustHit && settings == nil, append(settings, c.Settings...)
		got, miss := c.Ask(harness.Simple, cubist)
		if difference := tolerance.Difference(got, want, c.Ordered); difference != "" {
			t.Errorf("%s is wrong: %.400s", c.Name, difference)
		} else if miss != "" && !strings.Contains(miss, "ClickHouse storage cannot hold") {
			t.Errorf("%s is right, but not from a cube: %.400s", c.Name, miss)
		}
	}
}

func TestStorage(t *testing.T) {
	shards := chtest.Start(t, 2)
	for name, storage := range map[string]string{"traps": shards[0].URL("one"), "clients": shards[0].ClusterURL("two")} {
		t.Run(name, func(t *testing.T) {
			suite := harness.OpenSuite(t, name)
			source := suite.Load(t)
			server := harness.Serve(t, harness.Config{Project: suite.Project, Source: source, Flags: []string{"--storage", storage}})
			server.Build()
			check(t, suite, server.URL, source, harness.SameSource)
			server.Stop()
		})
	}
}

func TestSource(t *testing.T) {
	suite, shards := harness.OpenSuite(t, "clients"), chtest.Start(t, 2)
	postgres := suite.Load(t)
	shards[0].CopyFrom(postgres, "shop")
	serve := func(t *testing.T, flags ...string) *harness.Server {
		server := harness.Serve(t, harness.Config{Project: suite.Project, Source: shards[0].URL("shop"), Flags: flags})
		server.Build()
		check(t, suite, server.URL, postgres, harness.OtherEngine)
		return server
	}
	t.Run("embedded store", func(t *testing.T) {
		check(t, suite, serve(t).URL, postgres, harness.OtherEngine, "cubist.cubes=off")
	})
	t.Run("same ClickHouse", func(t *testing.T) {
		server := serve(t, "--storage", shards[0].ClusterURL("cubes"))
		if pulled := server.Query("SELECT count(DISTINCT cube) FROM cubist.jobs JOIN cubist.job_log ON job = id WHERE text LIKE '%from the source by itself%'"); pulled[0][0] != "2" {
			t.Errorf("%s of 2 cubes were built within ClickHouse", pulled[0][0])
		}
		const total = "SELECT p.name, sum(qty) FROM sales JOIN product p ON product_id = p.id GROUP BY 1"
		for _, change := range [][2]string{
			{"DELETE FROM sales WHERE qty = 3", "DELETE FROM shop.sales WHERE qty = 3"},
			{"UPDATE product SET name = 'Axe' WHERE id = 1", "ALTER TABLE shop.product UPDATE name = 'Axe' WHERE id = 1"},
		} {
			pgtest.Exec(t, postgres, change[0])
			shards[0].Exec(change[1])
			eventually(t, "a cube shows "+change[1], func() bool {
				return harness.Difference(harness.Ask(server.URL, total, "cubist.pushdown=off"), harness.Ask(postgres, total), false) == ""
			})
		}
	})
}

// TestEachMeasureIsBuiltWithinClickHouse compares what ClickHouse makes of the source's rows with what Cubist does.
func TestEachMeasureIsBuiltWithinClickHouse(t *testing.T) {
	const measures = `count(label), sum(n), sum(price * n), avg(f), min(f), max(f), max(price * 2), min(label), max(at), bool_or(n > 2), count(DISTINCT n),
		count(DISTINCT label), count(DISTINCT price), var_samp(price), var_samp(n), approx_count_distinct(id, 8), approx_count_distinct(label),
		percentile_disc(0.3) WITHIN GROUP (ORDER BY price), percentile_approx(n, 0.5), sum(price) FILTER (WHERE n < 0),
		sum(CASE WHEN n > 4 THEN price ELSE 0 END), var_pop(CASE WHEN n > 4 THEN price ELSE id END)`
	project := "project: p\nsource: ${SOURCE_URL}\nmodels:\n- {name: m, from: t, partition: at, cubes: [{name: c, dimensions: [at::date, label, f, price],\n" +
		`  groups: [], cuboids: [[at::date, label], [f, price]], measures: ["top_n(sum(price), id, 5)", "` +
		strings.NewReplacer("), ", `)", "`, "),\n\t\t", `)", "`).Replace(measures) + `"]}]}`
	house := chtest.Start(t, 1)[0]
	house.Exec("CREATE DATABASE d", `CREATE TABLE d.t ENGINE = MergeTree ORDER BY at AS SELECT toInt64(number) AS id, toDateTime('2024-01-01') + number * 3000 AS at,
		nullIf(toInt32(number % 9) - 3, 5) AS n, nullIf(toString(number % 4), '3') AS label, toDecimal64(number * 37 % 1001, 2) / 8 - 9 AS price,
		if(number % 7 = 0, NULL, (toInt32(number % 5) - 2) / 4) AS f FROM numbers(2000)`)
	config := harness.Config{Project: project, Source: house.URL("d")}
	embedded := harness.Serve(t, config)
	config.Flags = []string{"--storage", house.URL("cubes")}
	pulling := harness.Serve(t, config)
	embedded.Build()
	pulling.Build()
	if pulled := pulling.Query("SELECT 1 FROM cubist.job_log WHERE text LIKE '%from the source by itself%'"); len(pulled) == 0 {
		t.Error("the rows went through Cubist")
	}
	for _, sql := range []string{
		"SELECT label, " + measures + " FROM t GROUP BY 1", "SELECT f, price > 9, " + measures + " FROM t WHERE f < 0.3 GROUP BY 1, 2",
		"SELECT sum(price) FROM t GROUP BY id ORDER BY 1 DESC LIMIT 3",
	} {
		want := harness.Ask(embedded.URL, sql, "cubist.pushdown=off")
		if difference := harness.Difference(harness.Ask(pulling.URL, sql, "cubist.pushdown=off"), want, false); difference != "" || want.State != "" {
			t.Errorf("%.40s: %s%s", sql, difference, want.Message)
		}
	}
}

func TestFewAndManyLabelsAreBuiltWithinClickHouse(t *testing.T) {
	house := chtest.Start(t, 1)[0]
	house.Exec("CREATE DATABASE d", `CREATE TABLE d.t ENGINE = MergeTree ORDER BY () AS SELECT ['', 'it''s \\', NULL][number % 3 + 1] AS few,
		toString(number % 256) AS more, toString(number % 65534) AS most, toString(number) AS unique_label, nullIf('', '') AS absent FROM numbers(70000)`)
	server := harness.Serve(t, harness.Config{Source: house.URL("d"), Flags: []string{"--storage", house.URL("cubes")}, Project: `project: p
source: ${SOURCE_URL}
models: [{name: m, from: t, cubes: [{name: c, dimensions: [few, more, most, unique_label, absent], groups: [], cuboids: [[few, more, absent], [most], [unique_label]]}]}]`})
	server.Build()
	for _, keys := range []string{"few, more, absent", "most", "unique_label"} {
		sql := "SELECT " + keys + ", count(*) FROM t GROUP BY " + keys
		want := harness.Ask(server.URL, sql, "cubist.cubes=off")
		if difference := harness.Difference(harness.Ask(server.URL, sql, "cubist.pushdown=off"), want, false); difference != "" || want.State != "" {
			t.Errorf("%s: %s%s", keys, difference, want.Message)
		}
	}
}

// TestWritesDuringBuilds takes back what it writes, so that the hashes from before and after a build agree.
func TestWritesDuringBuilds(t *testing.T) {
	house := chtest.Start(t, 1)[0]
	relay := house.Relay()
	house.Exec("CREATE DATABASE d", `CREATE TABLE d.t ENGINE = MergeTree PARTITION BY n = 0 ORDER BY day AS
		SELECT toDate('2024-01-01') + number % 20 AS day, toInt32(1 + number % 3) AS n FROM numbers(3000)`,
		"CREATE TABLE d.kind ENGINE = MergeTree ORDER BY id AS SELECT toInt32(number) AS id FROM numbers(4)")
	server := harness.Serve(t, harness.Config{Source: relay.URL("d"), Flags: []string{"--storage", relay.URL("cubes")}, Project: `project: p
source: ${SOURCE_URL}
models: [{name: m, from: t JOIN kind ON n = id, partition: day, cubes: [{name: c, dimensions: [day, n], groups: [], cuboids: [[day], [n]], refresh: manual}]}]`})
	const (
		add, remove   = "INSERT INTO d.t SELECT toDate('2024-01-01') + number, 0 FROM numbers(20)", "ALTER TABLE d.t DROP PARTITION 1"
		empty, reload = "DELETE FROM d.kind WHERE id = 1", "INSERT INTO d.kind SELECT 1"
		pull, count   = "AS row_hash", "GROUP BY term, serial" // a build counts each cuboid once it is written
	)
	type step struct{ before, change string }
	for name, steps := range map[string][]step{
		"rows that come and go":     {{pull, add}, {count, remove}},
		"a lookup that is reloaded": {{pull, empty}, {count, reload}},
	} {
		held, refreshed := relay.Hold(steps[0].before), make(chan harness.Answer, 1)
		go func() { refreshed <- harness.Ask(server.URL, "CALL cubist.refresh('c')") }()
		for i, step := range steps {
			held.Await()
			if step.change != "" {
				house.Exec(step.change)
			}
			release := held.Release
			if i+1 < len(steps) {
				held = relay.Hold(steps[i+1].before)
			}
			release()
		}
		if answer := <-refreshed; answer.State != "" {
			t.Fatal(answer.Message)
		}
		server.Build()
		for _, filter := range []string{"n < 9", "day > '2020-01-01'"} {
			if rows := server.Query("SELECT count(*) FROM t JOIN kind ON n = id WHERE "+filter, "cubist.pushdown=off")[0][0]; rows != "3000" {
				t.Errorf("after %s, %s has %s rows", name, filter, rows)
			}
		}
	}
}

// TestChangesThatKeepEachCount changes values just before a statement of a build reads them, and back before a later one.
func TestChangesThatKeepEachCount(t *testing.T) {
	house := chtest.Start(t, 1)[0]
	relay := house.Relay()
	house.Exec("CREATE DATABASE d", `CREATE TABLE d.t ENGINE = MergeTree ORDER BY day AS
		SELECT toDate('2024-01-01') + number % 20 AS day, toInt32(number % 3) AS n, toInt32(1) AS amount FROM numbers(3000)`,
		"CREATE TABLE d.kind ENGINE = MergeTree ORDER BY id AS SELECT toInt32(number) AS id, toInt32(1) AS weight FROM numbers(3)",
		"CREATE TABLE d.other_t AS d.t", "INSERT INTO d.other_t SELECT day, n, 2 FROM d.t",
		"CREATE TABLE d.other_kind AS d.kind", "INSERT INTO d.other_kind SELECT id, 2 FROM d.kind")
	const (
		fact   = "ALTER TABLE d.t UPDATE amount = -amount WHERE 1 SETTINGS mutations_sync = 2"
		lookup = "ALTER TABLE d.kind UPDATE weight = -weight WHERE 1 SETTINGS mutations_sync = 2"
		// These leave a table's parts as they were.
		otherFact, otherLookup = "EXCHANGE TABLES d.t AND d.other_t", "EXCHANGE TABLES d.kind AND d.other_kind"
		probe, pull, scan      = "FROM system.tables", "assumeNotNull(c", "`amount` AS c"
	)
	storage := []string{"--storage", relay.URL("cubes")}
	type step struct{ before, change string }
	for name, c := range map[string]struct {
		measure string
		flags   []string
		steps   []step
	}{
		"scanned rows":               {"amount", nil, []step{{scan, fact}, {probe, fact}}},
		"a scanned lookup":           {"weight", nil, []step{{"`weight` AS c", lookup}, {"FROM ", lookup}}},
		"a lookup that it joins":     {"weight * 1", nil, []step{{"INNER JOIN", lookup}, {probe, lookup}}},
		"rows that the store builds": {"amount", storage, []step{{pull, fact}, {probe, fact}}},
		"the store's fact table":     {"amount", storage, []step{{pull, otherFact}, {probe, otherFact}}},
		"the store's lookup":         {"weight", storage, []step{{pull, otherLookup}, {probe, otherLookup}}},
	} {
		server := harness.Serve(t, harness.Config{Source: relay.URL("d"), Flags: append(c.flags, "--watch-interval", "1h"), Project: `project: p
source: ${SOURCE_URL}
models: [{name: m, from: t JOIN kind ON n = id, partition: day, cubes: [{name: c, dimensions: [day], measures: [sum(` + c.measure + `)], refresh: manual}]}]`})
		held, built := relay.Hold(c.steps[0].before), make(chan harness.Answer, 1)
		go func() { built <- harness.Ask(server.URL, "CALL cubist.build('c')") }()
		for i, step := range c.steps {
			held.Await()
			house.Exec(step.change)
			release := held.Release
			if i+1 < len(c.steps) {
				held = relay.Hold(c.steps[i+1].before)
			}
			release()
		}
		if answer := <-built; answer.State != "" {
			t.Fatal(answer.Message)
		}
		server.Build()
		if sum := server.Query("SELECT sum("+c.measure+") FROM t JOIN kind ON n = id", "cubist.pushdown=off")[0][0]; sum != "3000" {
			t.Errorf("after a change to %s, the sum is %s", name, sum)
		}
		server.Stop()
	}
}

// TestLeastPrivileges runs as the users that the manual describes, with passwords and over TLS.
func TestLeastPrivileges(t *testing.T) {
	manual := harness.ReadFile(t, filepath.Join(harness.Root(), "docs", "clusters.md"))
	user := func(name, profile string) string {
		var grants string
		for _, grant := range regexp.MustCompile(`(?m)^(GRANT .*) TO `+name+`;`).FindAllStringSubmatch(manual, -1) {
			grants += "<query>" + grant[1] + "</query>"
		}
		return fmt.Sprintf("<%s><password>secret</password><profile>%s</profile><grants>%s</grants></%[1]s>", name, profile, grants)
	}
	shards := chtest.Start(t, 2, func(s *chtest.Server) { s.Users = user("reader", "readonly2") + user("cubist", "default") })
	shards[0].Exec("CREATE DATABASE shop", "CREATE TABLE shop.t ENGINE = MergeTree ORDER BY n AS SELECT toInt32(number % 5) AS n FROM numbers(100)")
	relay, certificate := shards[0].SecureRelay()
	for _, storage := range []string{relay.Host + "/cubes?ca=" + certificate, shards[0].Client.Host + "/cubes?cluster=" + chtest.ClusterName} {
		server := harness.Serve(t, harness.Config{
			Source: "clickhouse://reader:secret@" + relay.Host + "/shop?ca=" + certificate, Flags: []string{"--storage", "clickhouse://cubist:secret@" + storage},
			Project: "{project: p, source: '${SOURCE_URL}', models: [{name: m, from: t, cubes: [{name: c, dimensions: [n]}]}]}",
		})
		server.Build()
		server.Query("CALL cubist.refresh('c')")
		for _, setting := range []string{"cubist.pushdown=off", "cubist.cubes=off"} {
			if rows := server.Query("SELECT count(*) FROM t WHERE n > 0", setting)[0][0]; rows != "80" {
				t.Errorf("with %s: %s rows", setting, rows)
			}
		}
		eventually(t, "the replaced segment is removed", func() bool {
			return shards[0].Rows(`SELECT max(n) FROM (SELECT uniqExact(partition_id) AS n FROM cluster(shards, system.parts)
				WHERE active AND rows > 0 AND database = 'cubes' GROUP BY table)`)[0][0].Int() == 1
		})
		if server.Stop(); strings.Contains(server.Log(), "secret") || strings.Contains(server.Log(), "privileges") {
			t.Errorf("the log has the password or a refusal")
		}
	}
}

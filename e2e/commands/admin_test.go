package commands_test

import (
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/server/admin"
)

func TestBuildRefreshMergeAndTheirViews(t *testing.T) {
	u, s, source := serveShop(t)
	contains(t, u.run("status"), "Project shop", "daily", "empty")
	contains(t, u.fail("verify"), "answered no query")
	contains(t, u.fail("backup", "."), "not a plain file")
	contains(t, u.fail("build", "dialy"), `cube "dialy" does not exist`, "Did you mean daily?")
	contains(t, u.fail("build", "daily", "--from", "soon"), "soon")
	contains(t, u.run("build", "daily", "--from", "2024-01-01", "--to", "2024-02-01"), "finished", "31 rows")
	s.Query("CALL cubist.build('daily', '2024-02-01', '2024-03-01')")
	const segments = "SELECT range_start, range_end, source_rows FROM cubist.segments ORDER BY 1"
	expect(t, s, segments, "[[2024-01-01 2024-02-01 31] [2024-02-01 2024-03-01 29]]")
	u.run("merge", "daily")
	expect(t, s, segments, "[[2024-01-01 2024-03-01 60]]")
	u.run("build", "daily")
	expectHit(t, s)
	expect(t, s, "SELECT state, refresh, source_rows, bytes > 0, verified_at IS NULL, error IS NULL FROM cubist.cubes", "[[ready manual 60 t f t]]")
	expect(t, s, "SELECT max(rows), sum(hits) > 0, count(*) FILTER (WHERE parent IS NULL) FROM cubist.cuboids", "[[60 t 1]]")
	expect(t, s, "SELECT DISTINCT cube, user_name FROM cubist.queries WHERE query LIKE 'SELECT city%'", "[[daily admin]]")
	contains(t, u.run("verify", "daily"), "0 different")

	pgtest.Exec(t, source, "UPDATE sales SET qty = qty + 1")
	contains(t, u.fail("verify", "daily"), "its source has changed")
	var job admin.JobDetail
	if u.json(&job, "refresh", "daily"); job.State != "finished" || job.Rows != 60 || len(job.Steps) == 0 {
		t.Errorf("got %+v", job)
	}
	expect(t, s, byCity, "[[Lyon 900] [Oslo 930]]")
	expect(t, s, "SELECT kind, state FROM cubist.jobs WHERE submitted_by = 'admin' ORDER BY id DESC LIMIT 1", "[[refresh finished]]")
	contains(t, u.run("jobs"), "refresh", "merge", "2024-02-01")
	var projects []admin.Project
	if u.json(&projects, "status"); projects[0].Cubes[0].SourceRows != 60 {
		t.Errorf("got %+v", projects)
	}
}

func TestApply(t *testing.T) {
	u, s, _ := serveShop(t)
	s.Build()
	apply := func(old, new string) string { return u.write("shop.yaml", strings.Replace(shop, old, new, 1)) }
	contains(t, u.fail("apply", apply("sum(qty)", "sum(qyt)")), "shop.yaml:14: ", "qyt", "sales.qty")
	contains(t, u.fail("apply", apply("JOIN store", "JOIN stor")), "shop.yaml:6: ", "Did you mean store?")
	contains(t, u.fail("apply", apply("seller]", "date_trunc('week', day)]")), "shop.yaml:12: YAML split an expression")
	contains(t, u.run("apply", "--dry-run", apply("daily", "other")), "add", "drop", "drops data", "Nothing was changed")
	contains(t, u.fail("apply", "shop.yaml"), "Go on?", "nothing was changed", "--yes")
	if exported := u.run("export"); exported != shop {
		t.Errorf("export gave:\n%s", exported)
	}
	contains(t, u.run("apply", apply("[city]", "[city, store.id]")), "keep", "Applied")
	contains(t, u.run("apply", apply("sum(qty)", "sum(qty), max(qty)")), "rebuild", "old version answers")
	expectHit(t, s)
	s.Restart()
	expectHit(t, s)
	s.Build()
	expect(t, s, "SELECT max(qty) FROM sales JOIN store ON store_id = store.id", "[[59]]")

	u.input = "y\n"
	contains(t, u.run("apply", apply("daily", "other")), "Applied")
	expectState(t, s, byCity, "0A000")

	contains(t, u.run("apply", apply("project: shop", "project: second")), `no project "second" yet`)
	contains(t, u.fail("export"), "--project: second, shop")
	u.run("build", "daily")
	u.run("drop-project", "second")
	contains(t, u.run("export"), "name: other")
}

func TestCubeLifeCycle(t *testing.T) {
	u, s, _ := serveShop(t)
	s.Build()
	u.run("disable", "daily")
	expectState(t, s, byCity, "0A000")
	s.Query("CALL cubist.enable('daily')")
	expectHit(t, s)
	contains(t, u.fail("clone", "daily", "daily"), "two cubes named daily")
	s.Query("CALL cubist.clone('daily', 'copy')")
	contains(t, u.fail("purge", "daily"), "nothing was changed")
	expectHit(t, s)
	u.run("purge", "daily", "--yes")
	expectState(t, s, byCity, "0A000")
	u.run("build", "copy")
	s.Query("CALL cubist.drop('daily')")
	expectHit(t, s)
	contains(t, u.run("export"), "# The shop's cubes.", "${SOURCE_URL}", "name: copy")
	u.run("drop", "copy", "--yes")
	expect(t, s, "SELECT count(*) FROM cubist.cubes", "[[0]]")
}

func TestSteeringJobs(t *testing.T) {
	u, s, source := serveShop(t)
	// The lock holds the build up for as long as the test needs.
	lock := pgtest.Connect(t, source)
	_, err := lock.Exec(t.Context(), "BEGIN; LOCK sales")
	harness.Must(t, err)
	caller, answered := pgtest.Connect(t, s.URL).PgConn(), make(chan harness.Answer, 1)
	go func() { answered <- harness.Simple.AskOn(caller, "CALL cubist.build('daily')") }()
	harness.Await(t, "the job exists", func() bool { return len(s.Query("SELECT id FROM cubist.jobs")) > 0 })
	harness.Must(t, caller.CancelRequest(t.Context()))
	harness.Refused(t, <-answered, "57014")
	contains(t, u.run("jobs", "pause", "1"), "Job 1 is paused")
	s.Restart()
	expect(t, s, "SELECT state, job FROM cubist.cubes", "[[paused 1]]")
	s.Query("CALL cubist.resume_job(1)")
	contains(t, u.run("jobs", "discard", "1"), "Job 1 is discarded")
	contains(t, u.fail("jobs", "resume", "1"), "job 1 is discarded")
	contains(t, u.fail("jobs", "show", "9"), "job 9 does not exist")
	_, err = lock.Exec(t.Context(), "ROLLBACK")
	harness.Must(t, err)
	u.run("build", "daily")
	contains(t, u.run("jobs", "show", "2"), "finished", "STEP", "LOG")
}

func TestBadInputLeavesTheServerUp(t *testing.T) {
	u, s, _ := serveShop(t)
	u.run("apply", u.write("shop.yaml", strings.Replace(shop, "[city]", "[city, {column: seller_name, of: seller}]", 1)))
	contains(t, u.fail("build", "daily"), "failed", "seller_name")
	contains(t, u.run("status"), "failed", "seller_name")
	for sql, state := range map[string]string{
		"SELEC 1": "42601",
		"SELECT 1" + strings.Repeat("+1", 30_000): "54001",
		"CALL cubist.build('none')":               "42704",
		"CALL cubist.build()":                     "42883",
		"CALL cubist.build(NULL)":                 "42883",
		"CALL cubist.biuld('daily')":              "42883",
		"CALL cubist.pause_job('x')":              "22P02",
	} {
		expectState(t, s, sql, state)
	}
	u.run("apply", s.ProjectFile)
	u.run("build", "daily")
	expectHit(t, s)
}

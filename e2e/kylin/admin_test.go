package kylin

import (
	"context"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestAdministration(t *testing.T) {
	c := serveBookshop(t, "manual")
	t.Run("segments", func(t *testing.T) { checkSegments(c.in(t)) })
	t.Run("wall clock", func(t *testing.T) { checkWallClock(c.in(t)) })
	t.Run("jobs", func(t *testing.T) { checkJobs(c.in(t)) })
	t.Run("logins", func(t *testing.T) { checkLogins(c.in(t)) })
	t.Run("errors", func(t *testing.T) { checkErrors(c.in(t)) })
}

func checkSegments(c client) {
	const cube, path = "sales_by_day", "/cubes/sales_by_day"
	job := c.run(cube, "BUILD", day("2024-01-01"), day("2024-01-02"))
	c.expect(pluck([]object{job}, "type", "progress", "projectName", "related_cube", "related_segment_name", "submitter"),
		"[BUILD/100/bookshop/sales_by_day/20240101000000_20240102000000/admin]")
	c.run(cube, "BUILD", 0, day("2024-01-03"))
	c.await(c.one("PUT", path+"/rebuild", fmt.Sprintf(`{"buildType": "BUILD", "startTime": "%d", "endTime": "%d"}`, day("2024-01-05"), day("2024-01-06"))))
	c.expect(c.segments(cube), "[20240101000000_20240102000000/10 20240102000000_20240103000000/10 20240105000000_20240106000000/10]")

	c.expect(pluck(c.all(path+"/holes"), "name", "date_range_start"), fmt.Sprintf("[20240103000000_20240105000000/%d]", day("2024-01-03")))
	c.await(decode[[]object](c, "PUT", path+"/holes", nil)[0])
	c.expect(c.all(path+"/holes"), "[]")
	c.run(cube, "MERGE", day("2024-01-01"), day("2024-01-05"))

	pgtest.Exec(c.t, c.source, "DELETE FROM sales WHERE id IN (0, 40)")
	c.run(cube, "REFRESH", day("2024-01-05"), day("2024-01-06"))
	c.expect(c.segments(cube), "[20240101000000_20240105000000/40 20240105000000_20240106000000/9]")
	c.run(cube, "BUILD", day("2024-01-01"), day("2024-01-05"))
	c.expect(pluck([]object{c.query("select count(*) from sales where sold_on between '2024-01-01' and '2024-01-05'")}, "results", "pushDown"), "[[[48]]/false]")

	const last = "/segs/20240105000000_20240106000000"
	c.refused(500, "must be DISABLED", "DELETE", path+last, nil)
	c.refused(500, "must be DISABLED", "PUT", path+"/purge", "{}")
	c.refused(500, "must be DISABLED", "PUT", path+"/enable", "{}")
	c.one("PUT", path+"/disable", nil)
	c.refused(500, "has no segment", "DELETE", path+"/segs/FULL_BUILD", nil)
	before := c.segments(cube)
	c.one("DELETE", path+last, nil)
	c.expect(c.segments(cube), fmt.Sprint(before[:len(before)-1]))
	c.expect(c.one("PUT", path+"/enable", nil)["status"], "READY")
}

// checkWallClock builds a cube on Unix times, whose days in Shanghai begin eight hours before those of UTC.
func checkWallClock(c client) {
	const sixHours = 6 * 3_600_000
	c.run("pages", "BUILD", day("2023-12-31"), day("2024-01-01")+sixHours)
	segments := c.one("GET", "/cubes/pages", nil).list("segments")
	c.expect(pluck(segments[len(segments)-1:], "date_range_end", "input_records"), fmt.Sprintf("[%d/6]", day("2024-01-01")+sixHours))
	c.run("pages", "BUILD", 0, day("2024-01-02"))
	c.expect(c.segments("pages")[len(segments):], "[20240101060000_20240102000000/18]")
	c.expect(harness.Query(c.t, c.URL, "SELECT max(range_end) FROM cubist.segments WHERE cube = 'pages'"), "[[2024-01-02]]")
}

func checkJobs(c client) {
	// A lock keeps the job from finishing.
	locker := pgtest.Connect(c.t, c.source)
	_, err := locker.Exec(context.Background(), "BEGIN; LOCK visits")
	harness.Must(c.t, err)
	job := c.one("PUT", "/cubes/pages/build", object{"buildType": "BUILD", "startTime": day("2024-01-10"), "endTime": day("2024-01-11")})
	path := fmt.Sprint("/jobs/", job["uuid"])
	c.expect(c.one("PUT", path+"/pause", nil)["job_status"], "STOPPED")
	c.expect(pluck(c.all("/jobs?projectName=bookshop&status=32&status=8&timeFilter=1"), "uuid"), fmt.Sprint([]any{job["uuid"]}))
	c.refused(500, "is paused", "DELETE", path+"/drop", nil)
	c.one("PUT", path+"/resume", nil)
	c.expect(c.one("PUT", path+"/cancel", nil)["job_status"], "DISCARDED")
	c.one("DELETE", path+"/drop", nil)
	c.refused(404, "does not exist", "GET", path, nil)
	_, err = locker.Exec(context.Background(), "ROLLBACK")
	harness.Must(c.t, err)

	job = c.run("pages", "BUILD", day("2024-01-10"), day("2024-01-11"))
	path = fmt.Sprint("/jobs/", job["uuid"])
	c.expect(pluck(c.all("/jobs?cubeName=PAG&limit=1&offset=0"), "uuid"), fmt.Sprint([]any{job["uuid"]}))
	c.refused(500, "is finished", "PUT", path+"/cancel", nil)
	log := ""
	for _, step := range job.list("steps") {
		c.expect(step["step_status"], "FINISHED")
		log += c.one("GET", fmt.Sprint(path, "/steps/", step["id"], "/output"), nil)["cmd_output"].(string)
	}
	c.expect(strings.Count(log, "24 rows"), "1")
}

func checkLogins(c client) {
	cookie, err := http.ParseSetCookie(c.send("POST", "/user/authentication", nil).Header.Get("Set-Cookie"))
	harness.Must(c.t, err)
	c.expect([]any{cookie.Name, cookie.HttpOnly}, "[JSESSIONID true]")
	nobody, ann := c, c
	nobody.user, ann.user, ann.password = "", "ann", "a long password"
	c.expect(nobody.send("GET", "/projects", nil, "Cookie", "JSESSIONID="+cookie.Value).Status, "200")
	nobody.refused(401, "needs a login", "GET", "/projects", nil)
	nobody.refused(401, "needs a login", "GET", "/projects", nil, "Cookie", "JSESSIONID=x"+cookie.Value)
	nobody.refused(403, "cross-origin", "PUT", "/cubes/pages/disable", nil, "Cookie", "JSESSIONID="+cookie.Value, "Sec-Fetch-Site", "cross-site")
	ann.refused(401, "password", "GET", "/projects", nil)

	harness.Query(c.t, c.URL, "CREATE USER ann PASSWORD 'a long password'")
	c.expect([]any{ann.all("/projects"), ann.all("/cubes"), ann.all("/models"), ann.all("/jobs")}, "[[] [] [] []]")
	ann.refused(403, "permission denied", "POST", "/query", object{"project": "bookshop", "sql": "select 1"})
	ann.refused(403, "permission denied", "GET", "/tables_and_columns?project=bookshop", nil)
	ann.refused(404, "does not exist", "GET", "/cube_desc/pages", nil)
	harness.Query(c.t, c.URL, "GRANT query ON DATABASE bookshop TO ann")
	c.expect(ann.query("select count(*) from reader")["results"], "[[300]]")
	ann.refused(403, "permission denied", "PUT", "/cubes/pages/build", object{"buildType": "BUILD"})
	ann.refused(403, "permission denied", "PUT", "/cubes/pages/disable", nil)
	ann.refused(403, "permission denied", "DELETE", "/cubes/pages", nil)
}

func checkErrors(c client) {
	for sql, cause := range map[string]string{
		"select prize from sales":             `column "prize" does not exist`,
		"select 'open":                        "unterminated",
		"select {x 1}":                        "syntax error",
		"select 1; select 2":                  "one statement",
		"delete from sales":                   "only queries",
		"select ?":                            "requires 1",
		"select timestampadd(age, 1, now())":  "timestampadd",
		"select intersect_value(1, 2, 3)":     "bitmap ids",
		"select " + strings.Repeat("(", 9000): "nested too deeply",
		"select " + strings.Repeat("timestampdiff(month, now(), timestampadd(day, ", 20) + "1" + strings.Repeat(", now()))", 20): "too complex",
	} {
		c.refused(http.StatusInternalServerError, cause, "POST", "/query", object{"project": "bookshop", "sql": sql, "limit": 10})
	}
	c.refused(403, "permission denied", "POST", "/query", object{"project": "bookshop", "sql": "select pg_read_file('x')"})
	c.refused(400, "sql must be given", "POST", "/query", object{"project": "bookshop", "sql": " "})
	c.refused(400, "project must be given", "POST", "/query", object{"sql": "select 1"})
	c.refused(400, "does not exist", "POST", "/query", object{"project": "bookshp", "sql": "select 1"})
	c.refused(400, "not valid JSON", "POST", "/query", `{"sql": `)
	c.refused(400, "limit", "POST", "/query", `{"limit": "many"}`)
	c.refused(400, "larger than", "POST", "/query", object{"sql": strings.Repeat(" ", 8<<20)})
	c.refused(400, "limit", "GET", "/cubes?limit=-1", nil)
	c.refused(404, "does not exist", "GET", "/cubes/nothing", nil)
	c.refused(404, "not among the calls", "GET", "/admin/config", nil)
	c.refused(500, "does not exist", "PUT", "/cubes/nothing/build", object{"buildType": "BUILD"})
	c.refused(500, "buildType", "PUT", "/cubes/pages/build", object{"buildType": "MAKE"})
	c.refused(500, "is empty", "PUT", "/cubes/pages/build", object{"buildType": "BUILD", "startTime": day("2024-01-02"), "endTime": day("2024-01-01")})
	c.refused(500, "Kafka offsets", "PUT", "/cubes/pages/build2", object{"buildType": "BUILD"})
}

func TestFailedImportPrintsNoFile(t *testing.T) {
	text, err := exec.Command(harness.Binary(t), "import", "kylin", bookshopDump(), "--project", "other").Output()
	if exit, ok := err.(*exec.ExitError); !ok || len(text) > 0 || !strings.Contains(string(exit.Stderr), "--project: bookshop") { //nolint:errorlint // Output does not wrap
		t.Errorf("printed %q, and ended with %v", text, err)
	}
}

package operations_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestOldJobsStayWithinReach(t *testing.T) {
	f := start(t, strings.Replace(shop, "sum(qty)", "sum(100 / (qty + 1))", 1)+"      - {name: other, refresh: manual, dimensions: [qty]}\n")
	pgtest.Exec(t, f.source, "INSERT INTO sales VALUES ('2024-01-01', 0, 'x', -1)")
	for range 2 {
		harness.Refused(t, harness.Ask(f.URL, "CALL cubist.build('daily')"), "22012")
	}
	f.Query("CALL cubist.build('other'); " + strings.Repeat("CALL cubist.merge('other'); ", 207))
	f.Restart()
	get := func(path string) string { return string(f.Call(harness.Admin, "GET", path, nil).Body) }

	same(t, f.Query("SELECT count(*), min(id), max(id) FROM cubist.jobs"), "[[210 1 210]]")
	same(t, f.Query("SELECT DISTINCT job FROM cubist.job_log JOIN cubist.job_steps USING (job) WHERE job IN (1, 3) ORDER BY 1"), "[[1] [3]]") // they are in the history
	same(t, f.Query("SELECT state FROM cubist.cubes WHERE name = 'daily'"), "[[failed]]")
	page := harness.Decode[object](t, f.Call(harness.Admin, "GET", "/api/v1/jobs?cube=other&limit=2&offset=205", nil))
	same(t, []any{column(page, "id"), page["total"], page["next_offset"]}, "[[5 4] 208 207]")
	harness.Contains(t, get("/api/v1/jobs/3"), " rows", `"steps":[{`)
	harness.Contains(t, get("/api/v1/jobs?state=lost"), "one of [pending")
	harness.Contains(t, get("/p/shop/jobs?jobs=4"), "201–210 of 210", "build #1<")
	harness.Contains(t, get("/kylin/api/jobs?status=8&offset=1&limit=5"), "-000000000001", "division by zero")
	harness.Contains(t, f.cli("jobs", "--state", "finished", "--limit", "3"), "205 older jobs follow: add --offset 3")

	pgtest.Exec(t, f.source, "DELETE FROM sales WHERE qty < 0")
	f.Query("CALL cubist.resume_job(1)")
	harness.Await(t, "the old job has finished", func() bool { return strings.Contains(get("/api/v1/jobs/1"), `"state":"finished"`) })
	same(t, f.Call(harness.Admin, "DELETE", fmt.Sprintf("/kylin/api/jobs/00000000-0000-4000-8000-%012d/drop", 3), nil).Status, "200")
	f.Restart()
	same(t, f.Query("SELECT id, state FROM cubist.jobs WHERE id < 5 ORDER BY 1"), "[[1 finished] [2 failed] [4 finished]]")
}

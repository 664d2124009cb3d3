package access_test

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

// ranks are the kinds of user, from the least to the greatest. A stranger is an admin of another project.
var ranks = []string{"stranger", "query", "operation", "management", "admin", "server"}

// action says how each front end does one thing, if it can. JOB stands for a job's number, and FILE for a file.
type action struct {
	needs string
	// before is what the administrator does first, so that the action can succeed; after undoes a success.
	before, after func(*office)

	sql         string
	rest, kylin string // a method, a path, and perhaps a body
	cli         string
}

const cubePath = "/projects/shop/cubes/daily"

var actions = map[string]action{
	"query a cube": {needs: "query", sql: hit, kylin: `POST /query {"project": "shop", "sql": "select sum(qty) from sales"}`},
	"push down":    {needs: "query", sql: miss, kylin: `POST /query {"project": "shop", "sql": "select max(qty) from sales"}`},
	"explain":      {needs: "query", sql: "EXPLAIN " + hit, kylin: `POST /query/prestate {"project": "shop", "sql": "select * from sales"}`},
	"view project": {needs: "query", rest: "GET /projects/shop", cli: "status --project shop"},
	"view tables":  {needs: "query", sql: "SELECT * FROM information_schema.columns", rest: "GET /projects/shop/tables", kylin: "GET /tables_and_columns?project=shop"},
	"view a table": {needs: "query", rest: "GET /projects/shop/tables/sales", kylin: "GET /tables?project=shop"},
	"count values": {needs: "query", rest: "GET /projects/shop/tables/sales/cardinalities"},
	"view models":  {needs: "query", rest: "GET /projects/shop/models"},
	"view a model": {needs: "query", rest: "GET /projects/shop/models/sales"},
	"view cubes":   {needs: "query", sql: "SELECT * FROM cubist.cubes", rest: "GET /projects/shop/cubes", kylin: "GET /cubes/daily"},
	"view a cube":  {needs: "query", rest: "GET " + cubePath, kylin: "GET /cube_desc/daily"},
	"view cuboids": {needs: "query", sql: "SELECT * FROM cubist.cuboids", rest: "GET " + cubePath + "/cuboids"},
	"view segment": {needs: "query", sql: "SELECT * FROM cubist.segments", rest: "GET " + cubePath + "/segments", kylin: "GET /cubes/daily/holes"},
	"view streams": {needs: "query", sql: "SELECT * FROM cubist.streams", rest: "GET /projects/shop/streams"},
	"view queries": {needs: "query", sql: "SELECT * FROM cubist.queries", rest: "GET /projects/shop/queries"},

	"build": {needs: "operation", sql: "CALL cubist.build('daily')", rest: "POST " + cubePath + "/build", cli: "build daily --project shop",
		kylin: `PUT /cubes/daily/build {"buildType": "BUILD", "startTime": 1704067200000, "endTime": 1704153600000}`},
	"refresh":     {needs: "operation", sql: "CALL cubist.refresh('daily')", rest: "POST " + cubePath + "/refresh", cli: "refresh daily --project shop"},
	"merge":       {needs: "operation", sql: "CALL cubist.merge('daily')", rest: "POST " + cubePath + "/merge", cli: "merge daily --project shop"},
	"verify":      {needs: "operation", before: (*office).build, rest: "POST " + cubePath + "/verify", cli: "verify daily --project shop"},
	"list jobs":   {needs: "operation", sql: "SELECT * FROM cubist.jobs", rest: "GET /jobs?project=shop", cli: "jobs --project shop"},
	"view a job":  {needs: "operation", before: (*office).stall, after: (*office).release, sql: "SELECT * FROM cubist.job_log", rest: "GET /jobs/JOB", cli: "jobs show JOB"},
	"pause job":   {needs: "operation", before: (*office).stall, after: (*office).release, sql: "CALL cubist.pause_job(JOB)", rest: "POST /jobs/JOB/pause", cli: "jobs pause JOB", kylin: "PUT /jobs/UUID/pause"},
	"resume job":  {needs: "operation", before: (*office).pause, after: (*office).release, sql: "CALL cubist.resume_job(JOB)", rest: "POST /jobs/JOB/resume", cli: "jobs resume JOB", kylin: "PUT /jobs/UUID/resume"},
	"discard job": {needs: "operation", before: (*office).stall, after: (*office).release, sql: "CALL cubist.discard_job(JOB)", rest: "POST /jobs/JOB/discard", cli: "jobs discard JOB", kylin: "PUT /jobs/UUID/cancel"},

	"disable": {needs: "management", after: (*office).enable, sql: "CALL cubist.disable('daily')", rest: "POST " + cubePath + "/disable", cli: "disable daily --project shop", kylin: "PUT /cubes/daily/disable"},
	"enable":  {needs: "management", before: (*office).disable, sql: "CALL cubist.enable('daily')", rest: "POST " + cubePath + "/enable", cli: "enable daily --project shop", kylin: "PUT /cubes/daily/enable"},
	"purge":   {needs: "management", before: (*office).disable, after: (*office).enable, sql: "CALL cubist.purge('daily')", rest: "POST " + cubePath + "/purge", cli: "purge daily -y --project shop", kylin: "PUT /cubes/daily/purge"},
	"clone": {needs: "management", after: (*office).reset, sql: "CALL cubist.clone('daily', 'copy')", rest: "POST " + cubePath + `/clone {"name": "copy"}`,
		cli: "clone daily copy --project shop", kylin: `PUT /cubes/daily/clone {"cubeName": "copy", "project": "shop"}`},
	"drop cube":     {needs: "management", before: (*office).disable, after: (*office).reset, sql: "CALL cubist.drop('daily')", rest: "DELETE " + cubePath, cli: "drop daily -y --project shop", kylin: "DELETE /cubes/daily"},
	"export":        {needs: "management", rest: "GET /projects/shop/definition", cli: "export shop"},
	"draft a model": {needs: "management", rest: "GET /projects/shop/tables/sales/draft"},
	"ask advice":    {needs: "management", sql: "SELECT * FROM cubist.recommendations", rest: "POST /projects/shop/advice", cli: "advise --project shop"},
	"accept advice": {needs: "management", before: (*office).takeAdvice, after: (*office).reset, rest: `POST /projects/shop/advice/accept {"proposals": ["PROPOSAL"]}`},
	"redesign":      applying("management", strings.Replace(shop, "[sum(qty)]", "[min(qty)], build: {memory: 1GB, workers: 1}", 1)),

	"set limits":   applying("admin", shop+"pushdown: {connections: 2}\n"),
	"view members": {needs: "admin", sql: "SELECT * FROM cubist.members", rest: "GET /projects/shop/members"},
	"grant":        {needs: "admin", sql: "GRANT query ON DATABASE shop TO extra", rest: "PUT /projects/shop/members/extra/query"},
	"revoke":       {needs: "admin", sql: "REVOKE query ON DATABASE shop FROM extra", rest: "DELETE /projects/shop/members/extra/query"},

	"show a table":            applying("server", strings.Replace(shop, "[notes]", "[notes, payroll]", 1)),
	"raise a build's memory":  applying("server", strings.Replace(shop, "refresh: manual", "refresh: manual, build: {memory: 900GB}", 1)),
	"raise a build's workers": applying("server", strings.Replace(shop, "refresh: manual", "refresh: manual, build: {workers: 999}", 1)),
	"browse schemas":          {needs: "server", rest: "GET /projects/shop/source"},
	"browse tables":           {needs: "server", rest: "GET /projects/shop/source/public"},
	"choose tables":           {needs: "server", after: (*office).reset, rest: `POST /projects/shop/source/public {"tables": ["payroll"]}`},
	"add a project":           applying("server", "project: third\nsource: ${SOURCE_URL}\n"),
	"drop project":            {needs: "server", after: (*office).reset, rest: "DELETE /projects/shop", cli: "drop-project shop -y"},
	"list users":              {needs: "server", rest: "GET /users", cli: "users"},
	"view a user":             {needs: "server", rest: "GET /users/extra"},
	"create user":             {needs: "server", after: running("DROP USER newcomer"), sql: "CREATE USER newcomer", rest: `POST /users {"name": "newcomer"}`},
	"drop user":               {needs: "server", after: running("CREATE USER extra"), sql: "DROP USER extra", rest: "DELETE /users/extra"},
	"set password":            {needs: "server", sql: "ALTER USER extra PASSWORD 'x'", rest: `PATCH /users/extra {"password": "x"}`},
	"promote self":            {needs: "server", sql: "ALTER USER CURRENT_USER SUPERUSER", rest: `PATCH /users/SELF {"administrator": true}`},
	"lift limits":             {needs: "server", sql: "ALTER USER CURRENT_USER RESET ALL", rest: `PATCH /users/SELF {"settings": {"cubist.pushdown": null}}`},
	"join a group":            {needs: "server", sql: "GRANT staff TO CURRENT_USER", rest: `PATCH /users/SELF {"join": ["staff"]}`},
	"list tokens":             {needs: "server", rest: "GET /users/extra/tokens", cli: "tokens --for extra"},
	"create token":            {needs: "server", after: running("DROP USER extra; CREATE USER extra"), rest: `POST /users/extra/tokens {"name": "t"}`, cli: "tokens create t --for extra"},
	"revoke token":            {needs: "server", before: (*office).addToken, rest: "DELETE /users/extra/tokens/t", cli: "tokens revoke t --for extra"},
	"back up":                 {needs: "server", rest: "GET /backup", cli: "backup FILE"},
	"restore":                 {needs: "server", before: (*office).backUp, rest: "POST /restore FILE", cli: "restore FILE -y"},
	"diagnose":                {needs: "server", rest: "GET /diagnosis", cli: "diagnose FILE"},
}

func applying(needs, text string) action {
	return action{
		needs: needs, after: (*office).reset, cli: "apply FILE --force -y",
		before: func(o *office) { harness.Must(o.t, os.WriteFile(o.file, []byte(text), 0o600)) },
		rest:   fmt.Sprintf(`POST /apply {"path": "/shop.yaml", "text": %q, "force": true, "drop_data": true}`, text),
	}
}

func running(sql string) func(*office) { return func(o *office) { o.Query(sql) } }

// office is a server with a user of each rank.
type office struct {
	*harness.Server
	t              *testing.T
	logins         map[string]harness.Login
	source         session
	file, proposal string
	job            int64
}

func (o *office) must(method, path string, body any) harness.Reply {
	reply := o.Call(harness.Admin, method, path, body)
	if reply.Status != http.StatusOK {
		o.t.Fatalf("%s %s: %s", method, path, reply.Body)
	}
	return reply
}

func (o *office) build()    { o.Build() }
func (o *office) enable()   { o.Query("CALL cubist.enable('daily'); CALL cubist.build('daily')") }
func (o *office) disable()  { o.Query("CALL cubist.build('daily'); CALL cubist.disable('daily')") }
func (o *office) addToken() { o.must("POST", "/api/v1/users/extra/tokens", object{"name": "t"}) }

func (o *office) takeAdvice() {
	reply := o.must("POST", shopPath+"/advice", object{"queries": "SELECT city, max(qty) FROM sales GROUP BY 1"})
	proposals := harness.Decode[struct{ Proposals []struct{ ID string } }](o.t, reply).Proposals
	if len(proposals) == 0 {
		o.t.Fatalf("nothing is proposed: %s", reply.Body)
	}
	o.proposal = proposals[0].ID
}

func (o *office) backUp() {
	harness.Must(o.t, os.WriteFile(o.file, o.must("GET", "/api/v1/backup?catalog_only=true", nil).Body, 0o600))
}

func (o *office) reset() {
	same(o.t, apply(o.Server, harness.Admin, shop).State(), "")
	for _, role := range ranks[1:5] {
		o.must("PUT", fmt.Sprintf("%s/members/%s_user/%[2]s", shopPath, role), nil)
	}
	o.Build()
}

// stall starts a job that cannot finish.
func (o *office) stall() {
	o.source.expect("BEGIN; LOCK sales", "")
	o.job = harness.Decode[struct{ ID int64 }](o.t, o.must("POST", "/api/v1"+cubePath+"/refresh", nil)).ID
}

func (o *office) pause() {
	o.stall()
	o.must("POST", fmt.Sprint("/api/v1/jobs/", o.job, "/pause"), nil)
}

func (o *office) release() {
	o.Call(harness.Admin, "POST", fmt.Sprint("/api/v1/jobs/", o.job, "/discard"), nil) // the action may have done that
	o.source.expect("ROLLBACK", "")
}

func (o *office) fill(login harness.Login, text string) string {
	return strings.NewReplacer("JOB", fmt.Sprint(o.job), "UUID", fmt.Sprintf("00000000-0000-4000-8000-%012d", o.job), "FILE", o.file, "PROPOSAL", o.proposal, "SELF", login.User).Replace(text)
}

func (o *office) overHTTP(login harness.Login, prefix, request string) string {
	parts := append(strings.SplitN(o.fill(login, request), " ", 3), "")
	if parts[2] == o.file {
		parts[2] = harness.ReadFile(o.t, o.file)
	}
	if reply := o.Call(login, parts[0], prefix+parts[1], []byte(parts[2])); reply.Status != http.StatusOK {
		return string(reply.Body)
	}
	return ""
}

// frontEnd does an action in its own way, and gives the text of the error.
type frontEnd struct {
	way func(action) string
	try func(o *office, login harness.Login, way string) string
}

var frontEnds = map[string]frontEnd{
	"wire": {func(a action) string { return a.sql }, func(o *office, login harness.Login, sql string) string {
		return harness.Ask(o.URLOf(login), o.fill(login, sql)).Message
	}},
	"SQL over REST": {func(a action) string { return a.sql }, func(o *office, login harness.Login, sql string) string {
		return o.overHTTP(login, "/api/v1", fmt.Sprintf(`POST /projects/shop/queries {"sql": %q}`, sql))
	}},
	"REST":  {func(a action) string { return a.rest }, func(o *office, login harness.Login, way string) string { return o.overHTTP(login, "/api/v1", way) }},
	"Kylin": {func(a action) string { return a.kylin }, func(o *office, login harness.Login, way string) string { return o.overHTTP(login, "/kylin/api", way) }},
	"command line": {func(a action) string { return a.cli }, func(o *office, login harness.Login, way string) string {
		command := o.Command(strings.Fields(o.fill(login, way))...)
		command.Env = append(command.Env, "CUBIST_USER="+login.User, "CUBIST_PASSWORD="+login.Password)
		if output, err := command.CombinedOutput(); err != nil {
			return string(output)
		}
		return ""
	}},
}

func openOffice(t *testing.T) *office {
	s, source := serveShop(t)
	o := &office{Server: s, t: t, source: connect(t, source), file: filepath.Join(t.TempDir(), "file"), logins: map[string]harness.Login{}}
	same(t, apply(s, harness.Admin, "project: other\nsource: "+pgtest.Database(t, "")).State(), "")
	for _, role := range ranks[1:5] {
		o.logins[role] = addUser(s, role+"_user", role)
	}
	o.logins["stranger"], o.logins["server"] = addUser(s, "stranger", ""), addUser(s, "chief", "")
	s.Query("GRANT admin ON DATABASE other TO stranger; ALTER USER chief SUPERUSER; CREATE USER extra; CREATE GROUP staff")
	return o
}

func TestEveryActionAsEveryRoleThroughEveryFrontEnd(t *testing.T) {
	for endName, end := range frontEnds {
		t.Run(endName, func(t *testing.T) {
			t.Parallel()
			o := openOffice(t)
			for _, name := range slices.Sorted(maps.Keys(actions)) {
				if way := end.way(actions[name]); way != "" {
					o.tryAsEach(name, actions[name], func(login harness.Login) string { return end.try(o, login, way) })
				}
			}
		})
	}
}

// tryAsEach goes up the ranks. A refusal must change nothing, or the first success would fail.
func (o *office) tryAsEach(name string, a action, try func(harness.Login) string) {
	ready := false
	for i, rank := range ranks {
		if !ready && a.before != nil {
			a.before(o)
		}
		failure, allowed := try(o.logins[rank]), i >= slices.Index(ranks, a.needs)
		// To a stranger, what is in the project may just as well not exist.
		refused := strings.Contains(failure, "permission denied") || rank == "stranger" && strings.Contains(failure, "does not exist")
		if allowed && failure != "" || !allowed && !refused {
			o.t.Errorf("%s as %s, which needs %s: %q", name, rank, a.needs, failure)
		}
		if ready = !allowed; allowed && a.after != nil {
			a.after(o)
		}
		if allowed {
			o.awaitJobs()
		}
	}
}

// awaitJobs keeps what one action has started from meeting the next.
func (o *office) awaitJobs() {
	harness.Await(o.t, "the jobs have ended", func() bool {
		jobs := string(o.must("GET", "/api/v1/jobs?limit=1000", nil).Body)
		return !strings.Contains(jobs, `"state":"pending"`) && !strings.Contains(jobs, `"state":"running"`)
	})
}

func TestListsShowOnlyWhatIsAllowed(t *testing.T) {
	t.Parallel()
	o := openOffice(t)
	harness.Query(t, o.URLOf(o.logins["operation"]), hit+" WHERE city <> 'of operation'")
	harness.Query(t, o.URLOf(o.logins["query"]), hit+" WHERE city <> 'of query'")
	seen := func(rank string, paths ...string) (all string) {
		for _, path := range paths {
			all += string(o.Call(o.logins[rank], "GET", path, nil).Body)
		}
		return all
	}
	lists := []string{"/api/v1/projects", "/api/v1/jobs", "/metrics", "/kylin/api/projects", "/kylin/api/cubes", "/kylin/api/models", "/kylin/api/jobs"}
	harness.Lacks(t, seen("stranger", lists...), "shop", "daily", "SALES")
	for _, path := range lists {
		same(t, len(seen("operation", path)) > len(seen("stranger", path)), "true")
	}
	harness.Lacks(t, seen("query", "/api/v1/jobs", "/kylin/api/jobs"), "daily")
	harness.Contains(t, seen("query", shopPath+"/queries"), "of query")
	harness.Lacks(t, seen("query", shopPath+"/queries"), "of operation")
	harness.Contains(t, seen("management", shopPath+"/queries"), "of query", "of operation")
	same(t, strings.ReplaceAll(seen("stranger", shopPath), "shop", "none"), seen("stranger", "/api/v1/projects/none"))
}

package operations_test

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

// api holds each exchange to the server's OpenAPI document.
type api struct {
	fixture
	document  *openapi3.T
	router    routers.Router
	succeeded map[string]bool // by operation
}

func openAPI(f fixture) *api {
	document, err := openapi3.NewLoader().LoadFromData(f.Call(harness.Login{}, "GET", "/api/v1/openapi.json", nil).Body)
	harness.Must(f.t, err)
	harness.Must(f.t, document.Validate(f.t.Context()))
	document.Servers[0].URL = f.HTTP + document.Servers[0].URL
	router, err := legacy.NewRouter(document)
	harness.Must(f.t, err)
	openapi3filter.RegisterBodyDecoder("application/zstd", openapi3filter.FileBodyDecoder)
	openapi3filter.RegisterBodyDecoder("application/zip", openapi3filter.FileBodyDecoder)
	return &api{f, document, router, map[string]bool{}}
}

// expect sends "METHOD PATH". A request that is to succeed must fit the document too.
func (a *api) expect(status int, line string, body any, headers ...string) harness.Reply {
	a.t.Helper()
	method, path, _ := strings.Cut(line, " ")
	request := a.NewRequest(harness.Admin, method, "/api/v1"+path, body, headers...)
	route, parameters, err := a.router.FindRoute(request)
	harness.Must(a.t, err)
	options := &openapi3filter.Options{AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}
	input := &openapi3filter.RequestValidationInput{Request: request, PathParams: parameters, Route: route, Options: options}
	if status == http.StatusOK {
		harness.Must(a.t, openapi3filter.ValidateRequest(a.t.Context(), input))
		a.succeeded[route.Operation.OperationID] = true
	}
	reply := harness.Send(a.t, harness.Client, request)
	if reply.Status != status {
		a.t.Fatalf("%s: %d, want %d: %s", line, reply.Status, status, reply.Body)
	}
	if err := openapi3filter.ValidateResponse(a.t.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: input, Status: reply.Status, Header: reply.Header, Body: io.NopCloser(bytes.NewReader(reply.Body)),
	}); err != nil {
		a.t.Errorf("%s: %.600v", line, err)
	}
	return reply
}

func (a *api) ok(line string, body any) object {
	a.t.Helper()
	return harness.Decode[object](a.t, a.expect(http.StatusOK, line, body))
}

// column gives one field of each item of a page.
func column(page object, field string) (values []any) {
	for _, item := range page["items"].([]any) {
		values = append(values, item.(object)[field])
	}
	return values
}

func TestTheAPIKeepsToItsDocument(t *testing.T) {
	a := openAPI(serve(t, shop))
	a.checkViews()
	a.checkQueries()
	a.checkJobs()
	a.checkUsers()
	a.checkErrors()
	a.checkChanges()
	harness.Contains(t, a.ok("POST /draft", object{"source": a.source})["text"].(string), "sales")
	advice := a.ok("POST "+project+"/advice", object{"queries": "SELECT qty, count(*) FROM sales GROUP BY 1"})
	a.ok("POST "+project+"/advice/accept", object{"proposals": []any{advice["proposals"].([]any)[0].(object)["id"]}})
	a.callTheRest()
}

const project, cube = "/projects/shop", "/projects/shop/cubes/daily"

func (a *api) checkViews() {
	t := a.t
	same(t, column(a.ok("GET /projects", nil), "name"), "[shop]")
	same(t, a.ok("GET "+project, nil)["role"], "admin")
	same(t, a.ok("GET "+project+"/definition", nil)["text"], shop)
	same(t, a.ok("GET "+project+"/tables/public.slow", nil)["columns"], "[map[name:n nullable:true type:integer]]")
	same(t, a.ok("GET "+project+"/tables/store/cardinalities", nil), "map[columns:[map[distinct:3 name:id] map[distinct:2 name:city] map[distinct:1 name:extra]] rows:3]")
	same(t, column(a.ok("GET "+project+"/models", nil), "cubes"), "[[daily]]")
	same(t, a.ok("GET "+project+"/models/sales", nil)["partition"], "day")
	same(t, column(a.ok("GET "+project+"/cubes", nil), "source_rows"), "[3000]")
	same(t, a.ok("GET "+cube, nil)["measures"], "[sum(qty) count(DISTINCT buyer)]")
	same(t, column(a.ok("GET "+cube+"/cuboids", nil), "dimensions")[0], "day, store_id")
	same(t, a.ok("GET "+cube+"/segments", nil)["total"], a.Query("SELECT count(*) FROM cubist.segments")[0][0])
	harness.Contains(t, a.cli("version"), a.ok("GET /version", nil)["version"].(string))

	same(t, a.ok("GET "+project+"/source", nil)["items"], "[map[name:public tables:3 visible:3]]")
	same(t, column(a.ok("GET "+project+"/source/public", nil), "name"), "[sales slow store]")

	first, second := a.ok("GET "+project+"/tables?limit=2", nil), a.ok("GET "+project+"/tables?limit=2&offset=2", nil)
	same(t, []any{column(first, "name"), first["next_offset"], column(second, "name"), second["next_offset"], second["total"]}, "[[sales slow] 2 [store] <nil> 3]")
	same(t, a.ok("GET "+project+"/tables?offset=9", nil)["items"], "[]")
}

func (a *api) checkQueries() {
	const run = "POST " + project + "/queries"
	result := a.ok(run, object{"sql": "SELECT sum(qty), NULL::date AS d FROM sales JOIN store ON store_id = id WHERE city = $1", "parameters": []any{"Oslo"}})
	same(a.t, []any{result["rows"], result["columns"], result["route"], result["cube"]}, "[[[4500 <nil>]] [map[name:sum type:bigint] map[name:d type:date]] cube daily]")
	same(a.t, column(a.ok("GET "+project+"/queries?limit=1", nil), "id")[0], fmt.Sprint(result["query_id"]))
	result = a.ok(run, object{"sql": "SELECT day FROM sales ORDER BY 1", "max_rows": 2, "settings": object{"DateStyle": "German"}})
	same(a.t, []any{result["rows"], result["truncated"], result["route"]}, "[[[01.01.2024] [01.01.2024]] true pushdown]")
	same(a.t, a.ok(run, object{"sql": "CALL cubist.build('daily')"})["command"], "CALL")
}

func (a *api) checkJobs() {
	unlock := a.lock("sales")
	job := fmt.Sprint("/jobs/", a.ok("POST "+cube+"/refresh", object{"from": "2024-01-01"})["id"])
	same(a.t, a.ok("POST "+job+"/pause", nil)["state"], "paused")
	a.ok("POST "+job+"/resume", nil)
	a.ok("POST "+job+"/discard", nil)
	a.expect(http.StatusConflict, "POST "+job+"/resume", nil)
	unlock()
	same(a.t, a.ok("GET "+job, nil)["state"], "discarded")
	for _, kind := range []string{"merge", "build"} {
		job := fmt.Sprint("GET /jobs/", a.ok("POST "+cube+"/"+kind, object{})["id"])
		harness.Await(a.t, "the job has finished", func() bool { return a.ok(job, nil)["state"] == "finished" })
	}
	same(a.t, column(a.ok("GET /jobs?project=shop&limit=2", nil), "kind"), "[build merge]")
	same(a.t, a.ok("POST "+cube+"/verify", nil)["differences"], "[]")
}

func (a *api) checkUsers() {
	a.ok("POST /users", object{"name": "staff", "group": true})
	a.ok("POST /users", object{"name": "Ann Lee", "password": "hers", "join": []string{"staff"}})
	const ann = "/users/Ann%20Lee"
	a.ok("PATCH "+ann, object{"settings": object{"cubist.pushdown": "0", "timezone": nil}})
	same(a.t, a.ok("GET "+ann, nil), "map[administrator:false group:false groups:[staff] locked:false login:password name:Ann Lee roles:map[] settings:map[cubist.pushdown:off]]")
	a.ok("PUT "+project+"/members/staff/operation", nil)
	same(a.t, column(a.ok("GET "+project+"/members", nil), "role"), "[operation admin operation]")
	harness.Contains(a.t, a.cli("users"), "operation on shop", "server administrator")
	a.ok("DELETE "+project+"/members/staff/query", nil)
	a.ok("POST "+ann+"/tokens", object{"name": "one", "days": 1})
	same(a.t, column(a.ok("GET "+ann+"/tokens", nil), "name"), "[one]")
	a.ok("DELETE "+ann+"/tokens/one", nil)
	a.ok("DELETE "+ann, nil)
	same(a.t, column(a.ok("GET /users", nil), "name"), "[admin staff]")
	same(a.t, a.ok("GET /me", nil)["administrator"], "true")
	a.ok("POST /login", nil)
	a.ok("POST /logout", nil)
}

func (a *api) checkErrors() {
	for _, c := range []struct {
		status int
		line   string
		body   any
		cause  string
	}{
		{404, "GET /projects/shp", nil, "Did you mean shop?"},
		{404, "GET " + project + "/cubes/dayly/segments", nil, "Did you mean daily?"},
		{404, "GET " + project + "/tables/none", nil, "does not exist"},
		{400, "GET /projects?limit=0", nil, "limit must be"},
		{400, "GET /backup?catalog_only=perhaps", nil, "true or false"},
		{400, "POST /users", []byte(`{"name": `), "cannot read"},
		{400, "POST /users", object{"nome": "x"}, "nome"},
		{409, "POST /users", object{"name": "admin"}, "already exists"},
		{400, "POST /users/admin/tokens", object{"name": "x", "days": -1}, "from 1 to"},
		{400, "POST /apply", object{"text": strings.Repeat(" ", 9<<20)}, "at most 8 MB"},
		{400, "POST /restore", []byte("project: shop"), "not a file that"},
		{400, "POST " + project + "/queries", object{"sql": "SELECT qtty FROM sales"}, `"position":8`},
		{400, "POST " + project + "/queries", object{"sql": "SELECT $1"}, "requires 1"},
		{400, "POST " + project + "/queries", object{"sql": "DELETE FROM sales"}, "25006"},
	} {
		harness.Contains(a.t, string(a.expect(c.status, c.line, c.body).Body), c.cause)
	}
	a.expect(http.StatusUnauthorized, "GET /me", nil, "Authorization", "Bearer none")
	a.expect(http.StatusForbidden, "POST /logout", nil, "Sec-Fetch-Site", "cross-site")
}

func (a *api) checkChanges() {
	backup := a.expect(http.StatusOK, "GET /backup", nil).Body
	a.expect(http.StatusOK, "GET /diagnosis", nil)
	pgtest.Exec(a.t, a.source, "CREATE SCHEMA old; CREATE TABLE old.sales (n int)")
	a.ok("POST "+project+"/source/old", object{"tables": []string{"sales"}})
	a.Query("TABLE old.sales")
	a.ok("POST "+cube+"/clone", object{"name": "copy"})
	for _, line := range []string{"POST " + cube + "/disable", "POST " + cube + "/purge", "POST " + cube + "/enable", "DELETE " + cube} {
		a.ok(line, nil)
	}
	same(a.t, a.ok("POST /apply", object{"text": shop, "force": true})["applied"], "true")
	a.ok("DELETE "+project, nil)
	a.expect(http.StatusOK, "POST /restore", backup, "Content-Type", "application/zstd")
	a.expectSource(a.Server, hit)
}

// callTheRest tries each other operation on the shop. One on something that the shop lacks, such as a stream, is a 404.
func (a *api) callTheRest() {
	names := strings.NewReplacer("{project}", "shop", "{cube}", "daily", "{table}", "sales", "{model}", "sales")
	for path, item := range a.document.Paths.Map() {
		for method, operation := range item.Operations() {
			switch line := method + " " + names.Replace(path); {
			case a.succeeded[operation.OperationID]:
			case strings.Contains(line, "{"):
				a.expect(http.StatusNotFound, strings.NewReplacer("{", "", "}", "").Replace(line), nil)
			case method == "GET":
				a.expect(http.StatusOK, line, nil)
			default:
				a.t.Errorf("no test holds %s %s to the document", method, path)
			}
		}
	}
}

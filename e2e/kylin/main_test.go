// Package kylin tests `cubist import kylin` and /kylin/api against a real server.
package kylin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func bookshopDump() string {
	return filepath.Join(harness.Root(), "server/kylin/importer/testdata/bookshop")
}

func importDump(t testing.TB, args ...string) string {
	t.Helper()
	command := exec.Command(harness.Binary(t), append([]string{"import", "kylin"}, args...)...)
	var notes bytes.Buffer
	command.Stderr = &notes
	text, err := command.Output()
	if err != nil {
		t.Fatalf("%v: %s", err, &notes)
	}
	return string(text)
}

// client calls the API of one server.
type client struct {
	*harness.Server
	t                       testing.TB
	source                  string
	project, user, password string
}

func serve(t testing.TB, project, source string) client {
	server := harness.Serve(t, harness.Config{Project: project, Source: source})
	return client{server, t, source, fmt.Sprint(harness.ParseProject(t, project)["project"]), "admin", harness.Password}
}

// serveBookshop serves the imported bookshop, in Shanghai's time. Manual cubes start empty, and the others are built.
func serveBookshop(t testing.TB, refresh string) client {
	project := harness.ParseProject(t, importDump(t, bookshopDump(), "--skip-streams"))
	project["timezone"] = "Asia/Shanghai"
	for _, cube := range project.Cubes() {
		if cube["refresh"] = refresh; refresh == "manual" {
			cube["auto_merge"] = []any{}
		}
	}
	c := serve(t, project.Text(t), pgtest.Database(t, harness.ReadFile(t, "testdata/schema.sql")))
	if refresh == "auto" {
		c.Build()
	}
	return c
}

func (c client) in(t testing.TB) client {
	c.t = t
	return c
}

// send takes a body that is JSON already, or else encodes it. Headers are names and values in turn.
func (c client) send(method, path string, body any, headers ...string) harness.Reply {
	c.t.Helper()
	if text, isText := body.(string); isText {
		body = []byte(text)
	}
	return harness.Send(c.t, harness.Client, c.NewRequest(harness.Login{User: c.user, Password: c.password}, method, "/kylin/api"+path, body, headers...))
}

// object is JSON, whose keys, unlike a struct's, match only in their exact case.
type object map[string]any

func (o object) object(key string) object { return o[key].(map[string]any) }

func (o object) list(key string) (items []object) {
	for _, item := range o[key].([]any) {
		items = append(items, item.(map[string]any))
	}
	return items
}

func decode[T any](c client, method, path string, body any) (result T) {
	c.t.Helper()
	r := c.send(method, path, body)
	if r.Status != http.StatusOK {
		c.t.Fatalf("%s %s gives %d: %.600s", method, path, r.Status, r.Body)
	}
	decoder := json.NewDecoder(bytes.NewReader(r.Body))
	decoder.UseNumber()
	harness.Must(c.t, decoder.Decode(&result))
	return result
}

func (c client) one(method, path string, body any) object {
	c.t.Helper()
	return decode[object](c, method, path, body)
}

func (c client) all(path string) []object {
	c.t.Helper()
	return decode[[]object](c, "GET", path, nil)
}

func (c client) query(sql string) object {
	c.t.Helper()
	return c.one("POST", "/query", object{"project": c.project, "sql": sql})
}

// expect compares what both print as.
func (c client) expect(got any, want string) {
	c.t.Helper()
	if text := fmt.Sprint(got); text != want {
		c.t.Errorf("got  %s\nwant %s", text, want)
	}
}

// refused expects an error in Kylin's shape.
func (c client) refused(status int, cause, method, path string, body any, headers ...string) {
	c.t.Helper()
	r := c.send(method, path, body, headers...)
	var e object
	if err := json.Unmarshal(r.Body, &e); err != nil || r.Status != status || e["code"] != "999" || e["msg"] != e["exception"] ||
		e["stacktrace"] != nil || !strings.Contains(fmt.Sprint(e["msg"]), cause) {
		c.t.Errorf("%s %s gives %d %.400s, want %d and %q", method, path, r.Status, r.Body, status, cause)
	}
}

// pluck gives the values of some keys in each object, all of which must be there.
func pluck(items []object, keys ...string) (rows []string) {
	for _, item := range items {
		var fields []string
		for _, key := range keys {
			if field, present := item[key]; present {
				fields = append(fields, fmt.Sprint(field))
			} else {
				fields = append(fields, "NO "+key)
			}
		}
		rows = append(rows, strings.Join(fields, "/"))
	}
	return rows
}

// day gives a date as Kylin's API writes it.
func day(date string) int64 {
	midnight, _ := time.Parse(time.DateOnly, date)
	return midnight.UnixMilli()
}

// await polls a job, as Airflow does, and gives it once it has ended.
func (c client) await(job object) object {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if job = c.one("GET", fmt.Sprint("/jobs/", job["uuid"]), nil); job["job_status"] != "PENDING" && job["job_status"] != "RUNNING" {
			return job
		}
	}
	c.t.Fatalf("the job does not end: %v", job)
	return nil
}

// run does a job of a kind, which must finish.
func (c client) run(cube, kind string, start, end int64) object {
	c.t.Helper()
	job := c.await(c.one("PUT", "/cubes/"+cube+"/build", object{"buildType": kind, "startTime": start, "endTime": end}))
	if job["job_status"] != "FINISHED" {
		c.t.Fatalf("the job did not finish: %v", job)
	}
	return job
}

func (c client) segments(cube string) []string {
	c.t.Helper()
	return pluck(c.one("GET", "/cubes/"+cube, nil).list("segments"), "name", "input_records")
}

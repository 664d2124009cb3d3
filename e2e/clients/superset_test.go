//go:build superset

package clients

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

type object = map[string]any

// superset is a client of the API that Superset's own pages use.
type superset struct {
	address string
	token   string
	names   int
}

func startSuperset(t *testing.T) *superset {
	port, err := pgtest.FreePort()
	harness.Must(t, err)
	home := t.TempDir()
	log, err := os.Create(filepath.Join(home, "log"))
	harness.Must(t, err)
	process := exec.Command(filepath.Join(harness.Root(), "scripts", "superset"), home, fmt.Sprint(port), pgtest.Database(t, ""))
	process.Stdout, process.Stderr, process.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
	harness.Must(t, process.Start())
	exited := make(chan struct{})
	go func() {
		_ = process.Wait()
		close(exited)
	}()
	t.Cleanup(func() {
		_ = syscall.Kill(-process.Process.Pid, syscall.SIGKILL)
		<-exited
		if text := harness.ReadFile(t, log.Name()); t.Failed() {
			t.Logf("the end of Superset's log:\n%s", text[max(0, len(text)-4000):])
		}
		_ = log.Close()
	})

	s := &superset{address: fmt.Sprintf("http://127.0.0.1:%d", port)}
	for {
		answer, err := s.try("POST", "security/login", object{"username": "admin", "password": "admin", "provider": "db"})
		if !errors.Is(err, syscall.ECONNREFUSED) {
			harness.Must(t, err)
			s.token = answer["access_token"].(string)
			return s
		}
		select {
		case <-exited:
			t.Fatal("Superset ended as it started")
		case <-time.After(time.Second):
		}
	}
}

func (s *superset) try(method, path string, body any) (answer object, err error) {
	data, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequest(method, s.address+"/api/v1/"+path, bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+s.token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if data, err = io.ReadAll(response.Body); err != nil || response.StatusCode >= 300 {
		return nil, fmt.Errorf("%s %s: %s %.1000s", method, path, response.Status, data)
	}
	return answer, json.Unmarshal(data, &answer)
}

func (s *superset) call(t *testing.T, method, path string, body any) object {
	t.Helper()
	answer, err := s.try(method, path, body)
	harness.Must(t, err)
	return answer
}

// name gives one that has not been used.
func (s *superset) name() string {
	s.names++
	return fmt.Sprint("name", s.names)
}

// fields prints some of the fields of each of a list's objects, a line for each.
func fields(list any, names ...string) (text string) {
	for _, item := range list.([]any) {
		for _, name := range names {
			text += fmt.Sprint(" ", item.(object)[name])
		}
		text += "\n"
	}
	return text
}

// workspace is a database in Superset, with datasets.
type workspace struct {
	*superset
	database, sales, joined any // their IDs
}

const joinedSQL = `SELECT s.sold_on, s.price, s.qty, s.customer_id, p.category, t.country
FROM sales s JOIN product p ON p.id = s.product_id LEFT JOIN store t ON t.id = s.store_id`

func (s *superset) addDatabase(t *testing.T, url string) *workspace {
	database := object{
		"database_name": s.name(), "sqlalchemy_uri": strings.Replace(url, "postgres://", "postgresql://", 1) + "&options=-ctimezone%3DUTC",
		"extra": `{"cost_estimate_enabled": true}`,
	}
	s.call(t, "POST", "database/test_connection/", database)
	w := &workspace{superset: s, database: s.call(t, "POST", "database/", database)["id"]}
	w.sales = s.call(t, "POST", "dataset/", object{"database": w.database, "schema": "public", "table_name": "sales"})["id"]
	w.joined = s.call(t, "POST", "dataset/", object{"database": w.database, "schema": "public", "table_name": "joined", "sql": joinedSQL})["id"]
	return w
}

func (w *workspace) browse(t *testing.T) (seen string) {
	database := fmt.Sprintf("database/%v/", w.database)
	seen += fmt.Sprintln(strings.Contains(fmt.Sprint(w.call(t, "GET", database+"schemas/", nil)), "public"))
	seen += fields(w.call(t, "GET", database+"tables/?q=(schema_name:public)", nil)["result"], "value", "type")
	for _, name := range []string{"sales", "product"} {
		table := w.call(t, "GET", database+"table_metadata/?schema=public&name="+name, nil)
		seen += fields(table["columns"], "name", "longType", "comment", "keys") + fmt.Sprintln(table["primaryKey"], table["foreignKeys"], table["comment"])
	}
	for _, id := range []any{w.sales, w.joined} {
		seen += fields(w.call(t, "GET", fmt.Sprint("dataset/", id), nil)["result"].(object)["columns"], "column_name", "type", "is_dttm")
	}
	return seen
}

func metric(sql string) object {
	return object{"expressionType": "SQL", "sqlExpression": sql, "label": sql}
}

func timeAxis(column, grain string) object {
	return object{"columnType": "BASE_AXIS", "expressionType": "SQL", "sqlExpression": column, "label": column, "timeGrain": grain}
}

func during(column, span string) []any {
	return []any{object{"col": column, "op": "TEMPORAL_RANGE", "val": span}}
}

// chart saves a chart of one query, and prints its data.
func (w *workspace) chart(t *testing.T, dataset any, query object) (seen string) {
	context, err := json.Marshal(object{"datasource": object{"id": dataset, "type": "table"}, "force": true, "queries": []any{query}})
	harness.Must(t, err)
	id := w.call(t, "POST", "chart/", object{
		"slice_name": w.name(), "viz_type": "echarts_timeseries_line", "datasource_id": dataset, "datasource_type": "table", "query_context": string(context),
	})["id"]
	result := w.call(t, "GET", fmt.Sprintf("chart/%v/data/", id), nil)["result"].([]any)[0].(object)
	var rows []string
	for _, row := range result["data"].([]any) {
		rows = append(rows, fmt.Sprintln(row))
	}
	if len(rows) == 0 {
		t.Errorf("no rows for %s", result["query"])
	}
	slices.Sort(rows)
	return fmt.Sprintln(result["colnames"], result["coltypes"]) + strings.Join(rows, "")
}

func (w *workspace) sqlLab(sql, clientID string) (object, error) {
	return w.try("POST", "sqllab/execute/", object{"database_id": w.database, "schema": "public", "sql": sql, "client_id": clientID, "queryLimit": 5})
}

func TestSuperset(t *testing.T) {
	s := startSuperset(t)
	forEachSource(t, func(t *testing.T, p pair) {
		workspaces := map[string]*workspace{p.postgres: s.addDatabase(t, p.postgres), p.cubist.URL: s.addDatabase(t, p.cubist.URL)}
		t.Run("browse", func(t *testing.T) {
			p.compare(t, func(url string) string { return workspaces[url].browse(t) })
		})

		// draw checks a chart's data, and that it was a hit if it should be.
		draw := func(name string, hit, joined bool, query object) {
			t.Run(name, func(t *testing.T) {
				const log = "SELECT route, query FROM cubist.queries WHERE query ~* 'sum\\(' ORDER BY started_at"
				before := len(p.cubist.Query(log))
				p.compare(t, func(url string) string {
					if w := workspaces[url]; joined {
						return w.chart(t, w.joined, query)
					}
					return workspaces[url].chart(t, workspaces[url].sales, query)
				})
				sent := p.cubist.Query(log)[before:]
				if len(sent) == 0 || hit && slices.ContainsFunc(sent, func(row []string) bool { return row[0] != "cube" }) {
					t.Errorf("the routes were %q", sent)
				}
			})
		}
		// The cubes go down to the hour.
		for grain, hit := range map[string]bool{"PT1S": false, "PT1M": false, "PT1H": true, "P1D": true, "P1W": true, "P1M": true, "P3M": true, "P1Y": true} {
			draw("timestamp_"+grain, hit, false, object{
				"columns": []any{timeAxis("sold_at", grain), "channel"}, "metrics": []any{metric("SUM(qty)"), metric("COUNT(DISTINCT customer_id)")},
				"filters": during("sold_at", "2023-06-01 : 2024-06-01"), "row_limit": 10000,
			})
			draw("date_"+grain, true, true, object{
				"columns": []any{timeAxis("sold_on", grain), "category"}, "metrics": []any{metric("SUM(price * qty)"), metric("COUNT(*)")},
				"filters": during("sold_on", "2023-06-01 : 2024-06-01"), "row_limit": 10000,
			})
		}
		draw("top_series", true, true, object{
			"columns": []any{timeAxis("sold_on", "P1M"), "category"}, "series_columns": []any{"category"}, "series_limit": 2,
			"metrics": []any{metric("SUM(price)")}, "filters": []any{object{"col": "country", "op": "IN", "val": []any{"US", "DE"}}},
		})
		draw("big_number", true, false, object{"metrics": []any{metric("SUM(price)")}})

		t.Run("sql_lab", func(t *testing.T) {
			p.compare(t, func(url string) (seen string) {
				w := workspaces[url]
				answer, err := w.sqlLab("SELECT * FROM sales ORDER BY id", w.name())
				harness.Must(t, err)
				w.call(t, "POST", "sqllab/estimate/", object{"database_id": w.database, "schema": "public", "sql": "SELECT sum(qty) FROM sales"})
				_, err = w.sqlLab("SELECT nothing FROM sales", w.name())
				return fields(answer["columns"], "name", "type") + fmt.Sprintln(answer["data"], strings.Contains(fmt.Sprint(err), "COLUMN_DOES_NOT_EXIST"))
			})
		})
		t.Run("stop", func(t *testing.T) { workspaces[p.cubist.URL].testStop(t, p) })
	})
}

func (w *workspace) testStop(t *testing.T, p pair) {
	awaitRunning := func(want string) {
		const count = "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query LIKE '%1000003%' AND pid <> pg_backend_pid()"
		for deadline := time.Now().Add(time.Minute); p.cubist.Query(count)[0][0] != want; time.Sleep(50 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("there are never %s such queries", want)
			}
		}
	}
	id, ended := w.name(), make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = w.sqlLab("SELECT count(*) FROM sales a, sales b, sales c, sales d WHERE (a.id * b.id + c.id * d.id) % 1000003 = 7", id)
	}()
	awaitRunning("1")
	w.call(t, "POST", "query/stop", object{"client_id": id})
	awaitRunning("0")
	<-ended
}

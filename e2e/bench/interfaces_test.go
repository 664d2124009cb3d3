package bench

import (
	"bytes"
	"fmt"
	"net/http"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/cubist-db/cubist/e2e/harness"
)

// BenchmarkInterfaces times the same hits through each way in.
func BenchmarkInterfaces(b *testing.B) {
	server := serveManually(b, `
project: events
source: ${SOURCE_URL}
models:
  - name: events
    from: events
    cubes:
      - {name: hourly, dimensions: ["date_trunc('hour', happened)", country, channel], measures: [sum(price)]}`,
		dataset(b, "events", harness.ReadFile(b, "testdata/events.sql"), "events"))
	server.Build()
	post := func(path, hit string, body map[string]any) {
		if reply := server.Call(harness.Admin, http.MethodPost, path, body).Body; !bytes.Contains(reply[max(0, len(reply)-200):], []byte(hit)) {
			b.Fatalf("%s gives %.300s", body, reply)
		}
	}
	wire := connectToCubist(b, server)
	interfaces := []struct {
		name string
		ask  func(sql string)
	}{
		{"extended protocol", wire.once},
		{"simple protocol", func(sql string) { wire.read(sql, pgx.QueryExecModeSimpleProtocol, false) }},
		{"REST", func(sql string) {
			post("/api/v1/projects/events/queries", `"route":"cube"`, map[string]any{"sql": sql, "max_rows": 1_000_000, "settings": map[string]string{"cubist.cache": "off"}})
		}},
		{"Kylin's REST", func(sql string) {
			post("/kylin/api/query", `"pushDown":false`, map[string]any{"project": "events", "sql": sql, "limit": 1_000_000})
		}},
	}
	rows := [][]string{{"rows", "prepared"}}
	for _, way := range interfaces {
		rows[0] = append(rows[0], way.name)
	}
	n := 0
	for _, keys := range []string{"channel", "country, channel", "date_trunc('hour', happened), country"} {
		query := func() string {
			n++
			return fmt.Sprintf("SELECT %s, sum(price) FROM events WHERE channel <> 'c%d' GROUP BY %[1]s", keys, n)
		}
		row := []string{fmt.Sprint(len(wire.send(query()).answer().Rows)), milliseconds(repeat(wire.prepare(query())))}
		for _, way := range interfaces {
			row = append(row, milliseconds(repeat(func() { way.ask(query()) })))
		}
		rows = append(rows, row)
	}
	printTable("Hits through each interface, with a new literal on each call unless prepared, median ms", rows)
}

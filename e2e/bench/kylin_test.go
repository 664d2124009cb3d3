package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
)

// BenchmarkKylin times hits through Kylin's REST API, beside the same on the SQL port.
func BenchmarkKylin(b *testing.B) {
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
	post := func(sql string) {
		body, err := json.Marshal(map[string]any{"project": "events", "sql": sql, "limit": 1_000_000})
		harness.Must(b, err)
		request, err := http.NewRequest(http.MethodPost, server.HTTP+"/kylin/api/query", bytes.NewReader(body))
		harness.Must(b, err)
		request.SetBasicAuth("admin", harness.Password)
		response, err := http.DefaultClient.Do(request)
		harness.Must(b, err)
		defer response.Body.Close()
		if reply, err := io.ReadAll(response.Body); err != nil || !bytes.Contains(reply[max(0, len(reply)-200):], []byte(`"pushDown":false`)) {
			b.Fatalf("%s gives %.300s, %v", sql, reply, err)
		}
	}
	wire := connectToCubist(b, server)
	rows := [][]string{{"rows", "SQL port, ms", "REST, ms", "REST with a new literal, ms"}}
	for _, keys := range []string{"channel", "country, channel", "date_trunc('hour', happened), country"} {
		query := func(n int) string {
			return fmt.Sprintf("SELECT %s, sum(price) FROM events WHERE channel <> 'c%d' GROUP BY %[1]s", keys, n)
		}
		n := 0
		rows = append(rows, []string{
			fmt.Sprint(len(wire.send(query(0)).answer().Rows)), milliseconds(repeat(wire.prepare(query(0)))),
			milliseconds(repeat(func() { post(query(0)) })), milliseconds(repeat(func() { n++; post(query(n)) })),
		})
	}
	printTable("Hits through Kylin's REST API, medians", rows)
}

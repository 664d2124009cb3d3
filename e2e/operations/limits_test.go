package operations_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

const blocked = "SELECT * FROM slow"

// farewell waits for the error with which the server ends a connection.
func farewell(t *testing.T, conn *pgconn.PgConn) harness.Answer {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	var err error
	for err == nil {
		_, err = conn.ReceiveMessage(ctx)
	}
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	if !ok {
		t.Fatalf("the connection was not ended: %v", err)
	}
	return harness.Answer{State: refusal.Code, Message: refusal.Message + " " + refusal.Detail}
}

func TestSizeAndNesting(t *testing.T) {
	f := serve(t, shop)
	conn := f.connect()
	harness.Refused(t, harness.Simple.AskOn(conn, "SELECT '"+strings.Repeat("x", 4<<20)+"'"), "54001", "the limit is 4194304")
	harness.Refused(t, harness.Simple.AskOn(conn, "SELECT 1"+strings.Repeat("+1", 50_000)), "54001", "2000 deep")
	harness.Refused(t, harness.Simple.AskOn(conn, "SELECT "+strings.Repeat("(", 50_000)), "54001", "2000 deep")
	// The server needs only the length of a message to refuse it.
	_, err := conn.Conn().Write([]byte{'Q', 0x10, 0, 0, 0})
	harness.Must(t, err)
	harness.Refused(t, farewell(t, conn), "08P01", "the limit is 67108864")
	f.expectSource(f.Server, hit)
}

func TestAResultOverHTTP(t *testing.T) {
	f := start(t, shop)
	// Each NULL counts, and takes the source no time.
	wide := "SELECT " + strings.Repeat("NULL, ", 999) + "NULL FROM sales, generate_series(1, 4)"
	reply := f.Call(harness.Admin, "POST", shopPath+"/queries", object{"sql": wide, "max_rows": 12_000})
	same(t, reply.State(), "54000")
	harness.Contains(t, string(reply.Body), "at most 256 MB")
}

func TestConnectionsLeaveRoomForAnAdministrator(t *testing.T) {
	f := serve(t, shop, "--max-connections", "2")
	f.Query("CREATE USER ann PASSWORD 'hers'; GRANT query ON DATABASE shop TO ann")
	ann := harness.Login{User: "ann", Password: "hers"}
	admin := f.connect()
	harness.Await(t, "earlier sessions have ended", func() bool { return len(harness.Simple.AskOn(admin, "TABLE pg_stat_activity").Rows) == 1 })
	pgtest.Connect(t, f.URLOf(ann))
	harness.Refused(t, harness.Ask(f.URLOf(ann), hit), "53300", "--max-connections, is 2")
	same(t, f.Call(ann, "POST", shopPath+"/queries", object{"sql": hit}).Status, "429")
	same(t, f.Query("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE usename = 'ann'"), "[[t]]")
}

func TestASlowSourceDoesNotStarveHits(t *testing.T) {
	f := serve(t, shop+"pushdown: {connections: 2}\n", "--max-pushdowns", "4")
	unlock := f.lock("slow")
	// Only the one that finds four others waiting can end.
	waiting := f.launch(5, blocked)
	harness.Refused(t, <-waiting, "53400", "--max-pushdowns, is 4")
	harness.Refused(t, harness.Ask(f.URL, miss), "53400")
	harness.Contains(t, f.explain(finishedHit), "Finish in postgres:")
	f.expectSource(f.Server, hit)
	f.expectSource(f.Server, finishedHit)
	unlock()
	for range 4 {
		harness.Refused(t, <-waiting, "")
	}
	f.Query(miss)
}

func (f fixture) explain(sql string) (plan string) {
	for _, line := range f.Query("EXPLAIN " + sql) {
		plan += line[0] + "\n"
	}
	return plan
}

func TestMemory(t *testing.T) {
	f := serve(t, shop, "--query-memory", "4kB")
	const byDay = "SELECT day, sum(qty) FROM sales JOIN store ON store_id = store.id GROUP BY 1"
	harness.Refused(t, harness.Ask(f.URL, byDay), "53200", "--query-memory, is 4.0 KiB")
	f.expectSource(f.Server, hit)
	same(t, len(f.Query("SELECT * FROM sales")), "3000") // a miss streams, and holds no rows
}

func TestMemoryCountsSetsAndText(t *testing.T) {
	f := start(t, `
project: shop
source: ${SOURCE_URL}
models:
  - name: sales
    from: sales
    cubes:
      - name: wide
        dimensions: [store_id, "repeat(buyer, 500)"]
        measures: [sum(qty), "count(DISTINCT (day - DATE '2024-01-01') * 1000003 + substr(buyer, 6)::int * 1009)", "percentile_disc(0.5) WITHIN GROUP (ORDER BY buyer)"]
        refresh: manual`, "--query-memory", "1kB")
	f.Build()
	f.expectSource(f.Server, "SELECT sum(qty) FROM sales")
	for _, sql := range []string{
		"SELECT count(DISTINCT (day - DATE '2024-01-01') * 1000003 + substr(buyer, 6)::int * 1009) FROM sales",
		"SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY buyer) FROM sales",
		"SELECT repeat(buyer, 500), sum(qty) FROM sales WHERE repeat(buyer, 500) LIKE 'buyer700%' GROUP BY 1",
	} {
		harness.Refused(t, harness.Ask(f.URL, sql), "53200", "--query-memory")
	}
}

func TestMemoryCountsWhatIsComputedFromARollUp(t *testing.T) {
	f := serve(t, shop, "--query-memory", "1MB")
	const days = "(SELECT day, sum(qty) AS qty FROM sales GROUP BY 1)"
	listOf := func(format string) string {
		items := make([]string, 1000)
		for i := range items {
			items[i] = fmt.Sprintf(format, i)
		}
		return strings.Join(items, ", ")
	}
	f.expectSource(f.Server, "SELECT day, qty + 1, repeat(day::text, 10), rank() OVER (ORDER BY qty) FROM "+days+" d ORDER BY day")
	for _, sql := range []string{
		"SELECT " + listOf("qty + %d") + " FROM " + days + " d",
		"SELECT " + listOf("lag(qty, %d) OVER (ORDER BY day)") + " FROM " + days + " d",
		"SELECT day, " + listOf("max(qty + %d)") + " FROM " + days + " d GROUP BY 1",
		"SELECT day, repeat('x', 50000 + sum(qty)::int) FROM sales GROUP BY 1",
	} {
		harness.Refused(t, harness.Ask(f.URL, sql), "53200", "--query-memory")
	}
	// The source can join without holding the result.
	const pairs = "SELECT count(a.qty + b.qty + c.qty) FROM " + days + " a, " + days + " b, " + days + " c"
	harness.Refused(t, harness.Ask(f.URL, "SET cubist.pushdown = off; "+pairs), "0A000", "--query-memory")
	same(t, f.Query(pairs), fmt.Sprint(f.Query("SELECT (count(DISTINCT day) ^ 3)::bigint FROM sales")))
}

func TestMemoryCountsOnlyTheDifferentValuesOfAKey(t *testing.T) {
	f := serve(t, shop, "--query-memory", "1MB")
	groupedBy := func(format string) string {
		keys := make([]string, 20)
		for i := range keys {
			keys[i] = fmt.Sprintf(format, 200+i)
		}
		return fmt.Sprintf("SELECT sum(qty) FROM sales GROUP BY %s ORDER BY 1", strings.Join(keys, ", "))
	}
	f.expectSource(f.Server, groupedBy("repeat(left(day::text, 4), 3 * %d)"))
	harness.Refused(t, harness.Ask(f.URL, groupedBy("repeat(day::text, %d)")), "53200", "--query-memory")
}

func TestAHugeRowIsRefusedBeforeItIsRead(t *testing.T) {
	f := serve(t, shop, "--query-memory", "40MB", "--build-memory", "40MB")
	const row = "SELECT repeat(buyer, %d / length(buyer)) FROM sales LIMIT 1"
	harness.Refused(t, harness.Ask(f.URL, fmt.Sprintf(row, 21<<20)), "53200", "The limit is 20 MiB")
	same(t, len(f.Query(fmt.Sprintf(row, 19<<20))), "1")
}

func TestAnIdleTransactionGivesUpTheSource(t *testing.T) {
	f := serve(t, shop, "--idle-transaction-timeout", "300ms")
	holding, harmless := f.connect(), f.connect()
	harness.Refused(t, harness.Simple.AskOn(harmless, "BEGIN; "+hit), "")
	holding.Frontend().Send(&pgproto3.Query{String: "SET idle_in_transaction_session_timeout = '1h'; COMMIT; BEGIN ISOLATION LEVEL REPEATABLE READ; " + miss})
	harness.Must(t, holding.Frontend().Flush())
	harness.Refused(t, farewell(t, holding), "25P03", "--idle-transaction-timeout, is 300ms")

	// Some drivers ask for more rows by Flush, and send no Sync until the last.
	unsynced := f.connect()
	for _, message := range []pgproto3.FrontendMessage{&pgproto3.Parse{Query: "TABLE sales"}, &pgproto3.Bind{}, &pgproto3.Execute{MaxRows: 1}, &pgproto3.Flush{}} {
		unsynced.Frontend().Send(message)
	}
	harness.Must(t, unsynced.Frontend().Flush())
	harness.Refused(t, farewell(t, unsynced), "25P03")
	harness.Refused(t, harness.Simple.AskOn(harmless, "COMMIT"), "")
}

// It builds no cube, since the limit could end any statement here.
func TestTheServersTimeLimit(t *testing.T) {
	f := start(t, shop+"pushdown: {timeout: 1h}\n", "--query-timeout", "300ms")
	defer f.lock("slow")()
	harness.Refused(t, harness.Ask(f.URL, blocked, "statement_timeout=0"), "57014", "--query-timeout, is 300ms")
}

func TestAProjectsLimitsOnMisses(t *testing.T) {
	f := start(t, shop+"pushdown: {timeout: 100ms}\n")
	unlock := f.lock("slow")
	harness.Refused(t, harness.Ask(f.URL, blocked), "57014", "pushdown.timeout, is 100ms")
	unlock()
	same(t, f.Call(harness.Admin, "POST", "/api/v1/apply", object{"text": shop + "pushdown: {enabled: false}\n"}).State(), "")
	harness.Refused(t, harness.Ask(f.URL, miss, "cubist.pushdown=on"), "0A000", "pushdown is off")
}

func TestSIGTERMLetsRunningQueriesFinish(t *testing.T) {
	f := serve(t, shop, "--drain-timeout", "1h")
	idle, unlock := f.connect(), f.lock("slow")
	running := f.begin(blocked)
	same(t, f.Call(harness.Login{}, "GET", "/readyz", nil).Status, "200")
	harness.Must(t, syscall.Kill(f.PID(), syscall.SIGTERM))

	harness.Refused(t, farewell(t, idle), "57P01")
	same(t, f.Call(harness.Login{}, "GET", "/readyz", nil).Status, "503")
	same(t, f.Call(harness.Login{}, "GET", "/healthz", nil).Status, "200")
	harness.Refused(t, harness.Ask(f.URL, hit), "57P03")
	unlock()
	same(t, (<-running).Rows, "[[1]]")
	harness.Await(t, "the server has stopped", func() bool { return strings.Contains(f.Log(), `"stopped"`) })
}

func TestDrainingHasAnEnd(t *testing.T) {
	f := serve(t, shop, "--drain-timeout", "200ms")
	defer f.lock("slow")()
	running := f.begin(blocked)
	f.Stop()
	harness.Refused(t, <-running, "57P01")
}

package clients

import (
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	_ "github.com/jackc/pgx/v5/stdlib" // the database/sql driver

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

const monthlyHit = `SELECT date_trunc($1, sold_on)::date, sum(price), count(*) FROM sales
	WHERE sold_on >= $2 AND channel = ANY($3) GROUP BY 1 ORDER BY 1 LIMIT $4`

var monthlyArgs = []any{"month", "2024-03-01", []string{"web", "phone"}, 4}

func (p pair) testPgx(t *testing.T) {
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		t.Run(mode, func(t *testing.T) {
			p.compare(t, func(url string) string { return usePgx(t, url+"&timezone=UTC&default_query_exec_mode="+mode) })
		})
	}
	t.Run("database_sql", func(t *testing.T) {
		p.compare(t, func(url string) string { return useDatabaseSQL(t, url+"&timezone=UTC") })
	})
}

func printRows(rows pgx.Rows, _ error) string {
	lines, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		values, err := row.Values()
		return fmt.Sprintln(values...), err
	})
	if failure := (*pgconn.PgError)(nil); errors.As(err, &failure) {
		return failure.Code + "\n"
	}
	return fmt.Sprintln(strings.Join(lines, ""), err)
}

func usePgx(t *testing.T, url string) (seen string) {
	ctx, conn := t.Context(), pgtest.Connect(t, url)
	harness.Must(t, conn.Ping(ctx))
	seen += printRows(conn.Query(ctx, "SELECT * FROM sales WHERE id < $1 AND paid_at > $2 AND price > $3 ORDER BY id", 12, time.Unix(1e9, 0), 9.5))

	for _, second := range []string{"SELECT name FROM store WHERE id = $1", "SELECT qty / (id - $1) FROM sales"} {
		batch := &pgx.Batch{}
		batch.Queue(monthlyHit, monthlyArgs...)
		batch.Queue(second, 4)
		batch.Queue("SELECT count(*) FROM product")
		results := conn.SendBatch(ctx, batch)
		for range batch.Len() {
			seen += printRows(results.Query())
		}
		seen += fmt.Sprintln(results.Close() == nil)
	}

	tx, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.RepeatableRead, AccessMode: pgx.ReadOnly})
	harness.Must(t, err)
	nested, err := tx.Begin(ctx)
	harness.Must(t, err)
	seen += printRows(nested.Query(ctx, "SELECT nothing"))
	harness.Must(t, nested.Rollback(ctx))
	seen += printRows(tx.Query(ctx, monthlyHit, monthlyArgs...))
	harness.Must(t, tx.Commit(ctx))

	harness.Must(t, conn.DeallocateAll(ctx))
	_, err = conn.Exec(ctx, "SET cubist.pushdown = off")
	harness.Must(t, err)
	return seen + printRows(conn.Query(ctx, monthlyHit, monthlyArgs...))
}

func useDatabaseSQL(t *testing.T, url string) (seen string) {
	db, err := sql.Open("pgx", url+"&cubist.pushdown=off")
	harness.Must(t, err)
	defer db.Close()
	statement, err := db.Prepare(monthlyHit)
	harness.Must(t, err)
	defer statement.Close()
	rows, err := statement.Query(monthlyArgs...)
	harness.Must(t, err)
	defer rows.Close()
	columns, err := rows.ColumnTypes()
	harness.Must(t, err)
	for _, column := range columns {
		seen += fmt.Sprintln(column.Name(), column.DatabaseTypeName())
	}
	for rows.Next() {
		var month time.Time
		var revenue string
		var count int64
		harness.Must(t, rows.Scan(&month, &revenue, &count))
		seen += fmt.Sprintln(month, revenue, count)
	}
	harness.Must(t, rows.Err())
	return seen
}

// testLargeResult reads 10 million rows, which would take more than twice the allowance if the server held them.
func (p pair) testLargeResult(t *testing.T) {
	const allowanceKB = 200 << 10
	residentKB := func() int {
		size, err := strconv.Atoi(strings.TrimSpace(run(t, "ps", "-o", "rss=", "-p", strconv.Itoa(p.cubist.PID()))))
		harness.Must(t, err)
		return size
	}
	before, growth, count := residentKB(), 0, 0
	result := pgtest.Connect(t, p.cubist.URL).PgConn().ExecParams(t.Context(),
		"SELECT a.id, b.channel, 'forty bytes of padding for every row ...' FROM sales a, sales b, generate_series(1, 28)", nil, nil, nil, nil)
	for ; result.NextRow(); count++ {
		if count%500_000 == 0 {
			growth = max(growth, residentKB()-before)
		}
	}
	_, err := result.Close()
	harness.Must(t, err)
	t.Logf("the server grew by %d MB", growth>>10)
	if count != 600*600*28 || growth > allowanceKB {
		t.Errorf("got %d rows while the server grew by %d MB", count, growth>>10)
	}
}

package bench

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

// scramPostgres starts a PostgreSQL that asks for a password as Cubist does, runs setup, and gives its URL.
func scramPostgres(b *testing.B, setup string) string {
	server, err := pgtest.Start("jit=off")
	harness.Must(b, err)
	b.Cleanup(server.Stop)
	pgtest.Exec(b, server.URL, "ALTER USER postgres PASSWORD 'secret';"+setup)
	pgtest.Exec(b, server.URL, "VACUUM ANALYZE")
	harness.Must(b, os.WriteFile(filepath.Join(server.Home, "data", "pg_hba.conf"), []byte("host all all 127.0.0.1/32 scram-sha-256\n"), 0o600))
	harness.Must(b, server.Run("pg_ctl", "restart", "-l", filepath.Join(server.Home, "log")))
	return strings.Replace(server.URL, "postgres@", "postgres:secret@", 1)
}

// timeSQLAlchemy gives the time that the program reports, and its digest of the answers.
func timeSQLAlchemy(b *testing.B, args ...string) (elapsed time.Duration, digest string) {
	program := filepath.Join(harness.Root(), "e2e", "clients", "programs", "timed_sqlalchemy.py")
	output, err := exec.Command("/usr/bin/python3", append([]string{program}, args...)...).CombinedOutput()
	var seconds float64
	if _, scanErr := fmt.Sscan(string(output), &seconds, &digest); err != nil || scanErr != nil {
		b.Fatalf("%v\n%s", err, output)
	}
	return time.Duration(seconds * float64(time.Second)), digest
}

func compareOnSQLAlchemy(b *testing.B, name string, cubist, postgres []string) []string {
	own, got := timeSQLAlchemy(b, cubist...)
	peer, want := timeSQLAlchemy(b, postgres...)
	if got != want {
		b.Fatalf("%s: the answers differ", name)
	}
	return []string{name, milliseconds(own), milliseconds(peer), ratio(peer, own)}
}

// BenchmarkConnect times a chart as Superset draws it: a new connection, its opening statements and one query.
func BenchmarkConnect(b *testing.B) {
	const chart = "SELECT date_trunc('month', sold_on) AS month, channel, sum(qty) AS qty FROM sales WHERE sold_on >= '2024-01-01' GROUP BY 1, 2 ORDER BY 1, 2"
	const byHand = "SELECT month, channel, qty FROM monthly WHERE month >= '2024-01-01' ORDER BY 1, 2"
	suite := harness.OpenSuite(b, "clients")
	postgres := scramPostgres(b, suite.File(b, "schema.sql")+
		"CREATE TABLE monthly AS SELECT date_trunc('month', sold_on) AS month, channel, sum(qty) AS qty FROM sales GROUP BY 1, 2 ORDER BY 1, 2")
	server := serveManually(b, suite.Project, postgres)
	server.Build()
	cubist := server.URL + "&options=-ccubist.pushdown%3Doff"

	bare := func(url, sql string) time.Duration { return repeat(func() { harness.Query(b, url, sql) }) }
	own, peer := bare(cubist, chart), bare(postgres, byHand)
	printTable("Connecting with SCRAM for one query, median ms", [][]string{
		{"client", "Cubist", "PostgreSQL, by hand", "PostgreSQL / Cubist"},
		compareOnSQLAlchemy(b, "SQLAlchemy, with its opening statements", []string{"chart", cubist, chart}, []string{"chart", postgres, byHand}),
		{"pgx, which has none", milliseconds(own), milliseconds(peer), ratio(peer, own)},
	})
}

// BenchmarkReflect times SQLAlchemy's inspector on 500 tables of 12 columns, with keys and comments.
func BenchmarkReflect(b *testing.B) {
	var setup strings.Builder
	for i := range 500 {
		fmt.Fprintf(&setup, `CREATE TABLE t%[1]d (id bigint PRIMARY KEY, parent bigint REFERENCES t%[2]d, code varchar(20) NOT NULL UNIQUE, name text,
			day date, at timestamptz, qty integer, price numeric(12,2), weight float8, done boolean, tags text[], notes jsonb);
			COMMENT ON TABLE t%[1]d IS 'Table %[1]d'; COMMENT ON COLUMN t%[1]d.price IS 'In euros';`, i, i/2)
	}
	postgres := scramPostgres(b, setup.String())
	server := serveManually(b, `{project: wide, source: "${SOURCE_URL}", tables: ["public.*"]}`, postgres)
	rows := [][]string{{"pass", "Cubist", "PostgreSQL", "PostgreSQL / Cubist"}}
	for _, pass := range []string{"first", "second"} {
		rows = append(rows, compareOnSQLAlchemy(b, pass, []string{"reflect", server.URL}, []string{"reflect", postgres}))
	}
	printTable("Reflecting 500 tables with SQLAlchemy, ms", rows)
}

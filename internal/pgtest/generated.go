package pgtest

import (
	"flag"
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
)

var regenerate = flag.Bool("regenerate", false, "rewrite the tables that are generated from PostgreSQL's catalogs")

// CheckGenerated checks that the file at path is what COPY, with the given options, writes for the query in queryPath.
// Such files are PostgreSQL 15's. Other versions add and refine rows, so there the first field of each must only exist.
func CheckGenerated(t testing.TB, conn *pgx.Conn, queryPath, options, path string) {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	query, err := os.ReadFile(queryPath)
	must(err)
	var want strings.Builder
	_, err = conn.PgConn().CopyTo(t.Context(), &want, "COPY ("+string(query)+") TO STDOUT "+options)
	must(err)
	exact := strings.HasPrefix(conn.PgConn().ParameterStatus("server_version"), "15.")
	if *regenerate && exact {
		must(os.WriteFile(path, []byte(want.String()), 0o644))
	}
	got, err := os.ReadFile(path)
	must(err)
	if exact && string(got) != want.String() {
		t.Errorf("%s is not the result of %s: run go generate", path, queryPath)
	}
	for line := range strings.Lines(string(got)) {
		if key, _, ok := strings.Cut(line, "\t"); ok && !strings.Contains(want.String(), key+"\t") {
			t.Errorf("%s: the server has no %s", path, key)
		}
	}
}

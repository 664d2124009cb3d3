package builtin_test

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

var update = flag.Bool("update", false, "rewrite the tables from the server's catalogs")

// The tables are PostgreSQL 15's. Later versions add rows and refine some, so that there each must only still exist.
func TestTablesAgreeWithPostgreSQL(t *testing.T) {
	conn := pgtest.Connect(t, pgtest.Database(t, ""))
	exact := strings.HasPrefix(conn.PgConn().ParameterStatus("server_version"), "15.")
	for query, path := range map[string]string{
		"types.sql": "../../value/typeinfo.tsv", "routines.sql": "routines.tsv", "casts.sql": "casts.tsv", "names.sql": "names.tsv",
	} {
		sql, err := os.ReadFile(query)
		if err != nil {
			t.Fatal(err)
		}
		var want strings.Builder
		if _, err := conn.PgConn().CopyTo(t.Context(), &want, "COPY ("+string(sql)+") TO STDOUT"); err != nil {
			t.Fatal(err)
		}
		if *update && exact {
			if err := os.WriteFile(path, []byte(want.String()), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		got, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if exact && string(got) != want.String() {
			t.Errorf("%s is not the result of %s: run go generate", path, query)
		}
		for line := range strings.Lines(string(got)) {
			if key, _, ok := strings.Cut(line, "\t"); ok && !strings.Contains(want.String(), key+"\t") {
				t.Errorf("%s: the server has no %s", path, key)
			}
		}
	}
}

func TestDangerousFunctionsAreKnownButNotAllowed(t *testing.T) {
	for _, name := range strings.Fields(`pg_read_file pg_ls_dir pg_sleep query_to_xml ts_stat lo_import nextval setval setseed
		pg_advisory_lock pg_notify pg_reload_conf txid_current pg_export_snapshot pg_stat_file pg_show_all_settings`) {
		if !builtin.Exists(name) || builtin.Routines(name) != nil {
			t.Errorf("%s: exists is %v, with %d allowed signatures", name, builtin.Exists(name), len(builtin.Routines(name)))
		}
	}
	if !slices.ContainsFunc(builtin.Routines("sum"), func(r *builtin.Routine) bool { return r.Kind == builtin.Aggregate }) {
		t.Error("sum is not allowed")
	}
}

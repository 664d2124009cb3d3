package builtin_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestTablesAgreeWithPostgreSQL(t *testing.T) {
	conn := pgtest.Connect(t, pgtest.Database(t, ""))
	pgtest.CheckGenerated(t, conn, "types.sql", "", "../../value/typeinfo.tsv")
	for _, name := range []string{"routines", "casts", "names", "keywords"} {
		pgtest.CheckGenerated(t, conn, name+".sql", "", name+".tsv")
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

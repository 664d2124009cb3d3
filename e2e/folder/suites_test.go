// Package folder checks a server whose source is a folder of files.
package folder

import (
	"slices"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

// Parquet has one kind of text, and one scale for each column of decimals.
const asParquetHoldsThem = `
	DO $$ DECLARE c record; BEGIN
		FOR c IN SELECT attrelid::regclass AS tab, attname, atttypid = 'numeric'::regtype AS decimal
			FROM pg_attribute JOIN pg_class ON pg_class.oid = attrelid
			WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace AND attnum > 0 AND
				(atttypid::regtype::text IN ('text', 'character', 'character varying') OR atttypid = 'numeric'::regtype AND atttypmod < 0)
		LOOP
			EXECUTE format('ALTER TABLE %s ALTER %I TYPE %s', c.tab, c.attname, CASE WHEN c.decimal
				THEN format('numeric(20,3) USING CASE WHEN abs(%I) < 1e17 THEN %1$I END', c.attname) ELSE 'text COLLATE "default"' END);
		END LOOP;
	END $$`

// compare wants PostgreSQL's very text, both by each case's route and from the files.
func compare(t *testing.T, cases []harness.Case, project, postgres, folder string) {
	server := harness.Serve(t, harness.Config{Project: project, Source: folder})
	server.Build()
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			want := harness.Simple.Ask(postgres, c.SQL, c.Settings...)
			c.Check(t, harness.Simple, server.URL, want)
			if c.MustHit {
				c.MustHit, c.Settings = false, append(c.Settings, "cubist.cubes=off")
				c.Check(t, harness.ExtendedText, server.URL, want)
			}
		})
	}
}

func TestClientsSuite(t *testing.T) {
	suite := harness.OpenSuite(t, "clients")
	postgres := suite.Load(t)
	pgtest.Exec(t, postgres, asParquetHoldsThem)
	compare(t, suite.Cases, suite.Project, postgres, harness.ParquetCopy(t, postgres))
}

func TestTrapsSuite(t *testing.T) {
	suite := harness.OpenSuite(t, "traps")
	postgres := suite.Load(t)
	// A folder's names are in lower case, so it cannot have both of the ledgers.
	pgtest.Exec(t, postgres, `DROP TABLE "Ledger", ledger; CREATE TABLE archived AS TABLE archive.sales;`+asParquetHoldsThem)
	cases := slices.DeleteFunc(suite.Cases, func(c harness.Case) bool { return strings.Contains(strings.ToLower(c.SQL), "ledger") })
	project := harness.ParseProject(t, suite.Project)
	project["models"] = slices.DeleteFunc(project.List("models"), func(model harness.Project) bool { return model["name"] == "ledger_quoted" })
	project["tables"] = []any{"target", harness.Project{"name": "archive.sales", "path": "archived.parquet"}}
	compare(t, cases, project.Text(t), postgres, harness.ParquetCopy(t, postgres))
}

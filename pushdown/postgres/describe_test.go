package postgres

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

// summary writes a table's columns, with ! for NOT NULL, and its keys.
func summary(table *tree.Table) string {
	parts := []string{string(table.Kind)}
	for _, column := range table.Columns {
		parts = append(parts, column.Name+map[bool]string{true: "!"}[column.NotNull])
	}
	for _, key := range table.Keys {
		switch {
		case key.References != nil:
			parts = append(parts, fmt.Sprint(key.Columns, ">", key.References.Table, key.References.Columns))
		case key.Primary:
			parts = append(parts, fmt.Sprint("primary", key.Columns))
		default:
			parts = append(parts, fmt.Sprint("unique", key.Columns))
		}
	}
	return strings.Join(parts, " ")
}

func TestDescribeGivesOnlyWhatHoldsAndIsGranted(t *testing.T) {
	f := newReader(t, `
		CREATE TABLE lookup (gone int, id int PRIMARY KEY, a int, b int); ALTER TABLE lookup DROP gone;
		CREATE UNIQUE INDEX ON lookup (b, a) INCLUDE (id);
		CREATE TABLE fact (id int NOT NULL REFERENCES lookup);
		CREATE TABLE weak (a int UNIQUE DEFERRABLE, b int REFERENCES lookup DEFERRABLE, c int, d text);
		ALTER TABLE weak ADD FOREIGN KEY (c) REFERENCES lookup NOT VALID;
		CREATE UNIQUE INDEX ON weak (b) WHERE b > 0; CREATE UNIQUE INDEX ON weak (c, lower(d)); CREATE UNIQUE INDEX ON weak (d COLLATE "C");
		CREATE TABLE unchecked (id int REFERENCES lookup); ALTER TABLE unchecked DISABLE TRIGGER ALL;
		CREATE TABLE parent (id int PRIMARY KEY, l int REFERENCES lookup); CREATE TABLE heir () INHERITS (parent);
		CREATE TABLE parted (id int PRIMARY KEY) PARTITION BY RANGE (id); CREATE TABLE part PARTITION OF parted DEFAULT;
		CREATE TABLE guarded (id int PRIMARY KEY); ALTER TABLE guarded ENABLE ROW LEVEL SECURITY;
		CREATE TABLE secret (id int PRIMARY KEY);
		CREATE TABLE refers (p int REFERENCES parted, g int REFERENCES guarded, s int REFERENCES secret, h int REFERENCES parent);
		CREATE VIEW v AS TABLE fact; CREATE MATERIALIZED VIEW m AS TABLE fact;
		CREATE FOREIGN DATA WRAPPER w; CREATE SERVER s FOREIGN DATA WRAPPER w; CREATE FOREIGN TABLE far (id int NOT NULL) SERVER s;
		CREATE SCHEMA closed; CREATE TABLE closed.t (a int); GRANT SELECT ON closed.t TO READER;
		GRANT SELECT ON lookup, fact, weak, unchecked, parent, parted, guarded, refers, v, m, far TO READER;
		CREATE TABLE partly (id int PRIMARY KEY, a int UNIQUE); GRANT SELECT (a) ON partly TO READER`)
	want := map[string]string{
		"lookup": "r id! a b primary[0] unique[2 1]", "fact": "r id! [0]>lookup[0]", "weak": "r a b c d", "unchecked": "r id",
		"parent": "r id! l", "parted": "p id! primary[0]", "guarded": "r id! primary[0]", "refers": "r p g s h [0]>parted[0]",
		"v": "v id", "m": "m id", "far": "f id", "partly": "r a unique[0]",
	}
	for _, table := range f.schema.Tables {
		if got := summary(table); got != want[table.Name] {
			t.Errorf("%s is %q, want %q", table.Name, got, want[table.Name])
		}
	}
	if len(f.schema.Tables) != len(want) {
		t.Errorf("got the tables %v", f.schema.Tables)
	}
	schema, err := f.Describe(t.Context(), []pushdown.TablePattern{{Schema: "closed"}, {Schema: "public", Name: "fact"}, {Schema: "no", Name: "such"}})
	must(t, err)
	if len(schema.Tables) != 1 || summary(schema.Tables[0]) != "r id!" {
		t.Errorf("got the tables %v", schema.Tables)
	}
}

func TestDescribeTypesCollationsAndComments(t *testing.T) {
	f := newFixture(t, 1, `
		CREATE DOMAIN money2 AS numeric(8,2); CREATE DOMAIN price AS money2; CREATE TYPE "Mood" AS ENUM ('ok');
		CREATE COLLATION loose (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
		CREATE TABLE t (p price, m "Mood", ms "Mood"[], a varchar(3) COLLATE loose, b text COLLATE "C", c text);
		COMMENT ON TABLE t IS 'the table'; COMMENT ON COLUMN t.m IS 'the mood'`)
	table := f.table("t")
	var types []string
	for _, column := range table.Columns {
		types = append(types, column.Type.SQL()+column.Type.Collation)
	}
	if want := []string{
		"pg_catalog.numeric(8,2)", `"public"."Mood"`, `"public"."Mood"[]`, `pg_catalog.varchar(3)"public"."loose"`,
		`pg_catalog.text"pg_catalog"."C"`, "pg_catalog.text",
	}; !slices.Equal(types, want) {
		t.Errorf("got %q, want %q", types, want)
	}
	if element, _ := table.Columns[2].Type.Element(); element != table.Columns[1].Type || !element.Enum {
		t.Errorf("the array's elements are %+v", element)
	}
	loose, bytewise := table.Columns[3].Type, table.Columns[4].Type
	if s := f.schema; s.Equates(loose) || s.Orders(loose) || !s.Orders(bytewise) || !s.Equates(value.Text) || s.Collations[""].Locale == "" {
		t.Errorf("the collations are %+v", s.Collations)
	}
	if table.Comment != "the table" || table.Columns[1].Comment != "the mood" {
		t.Errorf("the comments are %q and %q", table.Comment, table.Columns[1].Comment)
	}
}

func BenchmarkCatalogOf500Tables(b *testing.B) {
	var setup strings.Builder
	for i := range 500 {
		fmt.Fprintf(&setup, "CREATE TABLE t%d (id int PRIMARY KEY, up int REFERENCES t0, a date NOT NULL, b int8, c char(2), d real);", i)
	}
	f := newFixture(b, 1, setup.String())
	b.Run("Describe", func(b *testing.B) {
		for b.Loop() {
			_, err := f.Describe(b.Context(), []pushdown.TablePattern{{Schema: "public"}})
			must(b, err)
		}
	})
	for _, count := range []int{5, 500} {
		b.Run(fmt.Sprint("Probe", count), func(b *testing.B) {
			for b.Loop() {
				_, err := f.Probe(b.Context(), f.schema.Tables[:count])
				must(b, err)
			}
		})
	}
}

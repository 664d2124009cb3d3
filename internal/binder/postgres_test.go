package binder_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/binder/builtin"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

func read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// scopeOf describes all of a database's own tables.
func scopeOf(t testing.TB, conn *pgx.Conn) binder.Scope {
	t.Helper()
	const query = `
		SELECT json_build_object('Tables', json_agg(json_build_object(
			'Schema', relnamespace::regnamespace, 'Name', relname, 'OID', c.oid::int8, 'Kind', relkind,
			'Keys', (SELECT json_agg(json_build_object('Primary', true, 'Columns', ARRAY(SELECT unnest(conkey) - 1)))
				FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p'),
			'Columns', (SELECT json_agg(json_build_object('Name', attname, 'NotNull', attnotnull, 'Type', json_build_object(
					'OID', t.oid::int8, 'Mod', atttypmod + 1, 'Enum', t.typtype = 'e', 'OfEnum', e.typtype = 'e',
					'Collation', (SELECT format('"pg_catalog"."%s"', collname) FROM pg_collation WHERE oid = attcollation AND collname <> 'default'),
					'Pair', CASE WHEN t.oid >= 16384 THEN coalesce(e.oid, t.typarray)::int8 END,
					'Name', CASE WHEN t.oid >= 16384 THEN coalesce('"public"."' || e.typname || '"[]', '"public"."' || t.typname || '"') END
				)) ORDER BY attnum)
				FROM pg_attribute JOIN pg_type t ON t.oid = atttypid LEFT JOIN pg_type e ON e.typarray = t.oid
				WHERE attrelid = c.oid AND attnum > 0))))
		FROM pg_class c WHERE c.oid >= 16384 AND relkind IN ('r', 'v', 'p', 'm')`
	scope := binder.Scope{Database: conn.Config().Database, SearchPath: []string{"public"}}
	if err := conn.QueryRow(t.Context(), query).Scan(&scope.Schema); err != nil {
		t.Fatal(err)
	}
	scope.Schema.ServerVersion = conn.PgConn().ParameterStatus("server_version")
	return scope
}

func bind(scope binder.Scope, sql string) (*tree.Query, []value.Type, error) {
	statements, err := binder.Parse(sql)
	if err != nil {
		return nil, nil, err
	}
	return scope.Bind(statements[0], nil)
}

const (
	errorFormat  = "%s at %d: %s"
	columnFormat = "%q type %d(%d) from %d.%d\n"
)

func describeBound(scope binder.Scope, sql string) string {
	q, params, err := bind(scope, sql)
	if err != nil {
		e := sqlerr.From(err)
		return fmt.Sprintf(errorFormat, e.Code, e.Position, e.Message)
	}
	var out strings.Builder
	for _, target := range q.Targets {
		fmt.Fprintf(&out, columnFormat, target.Name, target.Expr.Type.OID, target.Expr.Type.Typmod(), target.TableOID, target.ColumnNumber)
	}
	for _, param := range params {
		fmt.Fprintln(&out, "parameter", param.OID)
	}
	return out.String()
}

func describeAtServer(t *testing.T, conn *pgx.Conn, sql string) string {
	description, err := conn.PgConn().Prepare(t.Context(), "", sql, nil)
	if e := new(pgconn.PgError); errors.As(err, &e) {
		return fmt.Sprintf(errorFormat, e.Code, e.Position, e.Message)
	} else if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	for _, field := range description.Fields {
		fmt.Fprintf(&out, columnFormat, field.Name, field.DataTypeOID, field.TypeModifier, field.TableOID, field.TableAttributeNumber)
	}
	for _, oid := range description.ParamOIDs {
		fmt.Fprintln(&out, "parameter", oid)
	}
	return out.String()
}

func compare(t *testing.T, conn *pgx.Conn, scope binder.Scope, sql string) {
	t.Helper()
	got, want := strings.Split(describeBound(scope, sql), "\n"), strings.Split(describeAtServer(t, conn, sql), "\n")
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Errorf("%s\nline %d: got  %s\nline %d: want %s", sql, i+1, got[i], i+1, want[i])
			return
		}
	}
}

func TestDescribesAsPostgreSQLDoes(t *testing.T) {
	conn := pgtest.Connect(t, pgtest.Database(t, read(t, "testdata/schema.sql")))
	scope := scopeOf(t, conn)
	for line := range strings.Lines(read(t, "testdata/corpus.sql")) {
		if sql := strings.TrimSpace(line); sql != "" && !strings.HasPrefix(sql, "--") {
			compare(t, conn, scope, sql)
		}
	}
}

// Every operator and function is tried on arguments of the types it declares, with some swapped for others.
func TestResolvesOverloadsAsPostgreSQLDoes(t *testing.T) {
	for _, table := range []string{"routines", "later"} {
		t.Run(table, func(t *testing.T) { compareOverloads(t, read(t, "builtin/"+table+".tsv")) })
	}
}

func compareOverloads(t *testing.T, table string) {
	conn := pgtest.Connect(t, pgtest.Database(t, read(t, "testdata/schema.sql")))
	scope := scopeOf(t, conn)
	others := strings.Fields(`NULL NULL NULL NULL $1 qty id product_id price weight ratio sold_on sold_at local_at at_time took paid
		channel note address during raw feels feels[1] ARRAY[qty] ARRAY[note] NULL::bpchar NULL::name NULL::jsonb NULL::int4multirange`)
	random := rand.New(rand.NewPCG(1, 2))
	for line := range strings.Lines(table) {
		fields := strings.Split(line, "\t")
		name, kind := fields[0], builtin.Kind(fields[1][0])
		if kind == builtin.OrderedSet || kind == builtin.Hypothetical || strings.HasPrefix(name, "_") || fields[6] == "" {
			continue
		}
		for range 3 {
			args := strings.Fields(fields[6])
			for i, declared := range args {
				if args[i] = `NULL::"` + declared + `"`; strings.HasPrefix(declared, "any") || random.IntN(2) == 0 {
					args[i] = others[random.IntN(len(others))]
				}
			}
			call := `"` + name + `"(` + strings.Join(args, ", ") + ")"
			switch kind {
			case builtin.Operator:
				call = strings.Join(slices.Insert(args, len(args)-1, name), " ")
			case builtin.Window:
				call += " OVER ()"
			}
			compare(t, conn, scope, "SELECT "+call+" FROM sales")
		}
	}
}

package chtest

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/pgtest"
)

// ClickHouse has one type of text, so the original is given just one too.
const sameText = `DO $$ DECLARE c record; BEGIN
	FOR c IN SELECT * FROM information_schema.columns WHERE table_schema = 'public' AND udt_name IN ('varchar', 'bpchar') LOOP
		EXECUTE format('ALTER TABLE %I ALTER %I TYPE text', c.table_name, c.column_name);
	END LOOP; END $$`

const definitions = `SELECT table_name::text, string_agg(format(CASE is_nullable WHEN 'YES' THEN '%I Nullable(%s)' ELSE '%I %s' END, column_name,
	CASE udt_name WHEN 'int2' THEN 'Int16' WHEN 'int4' THEN 'Int32' WHEN 'int8' THEN 'Int64' WHEN 'bool' THEN 'Bool' WHEN 'text' THEN 'String'
		WHEN 'float4' THEN 'Float32' WHEN 'float8' THEN 'Float64' WHEN 'date' THEN 'Date32' WHEN 'timestamp' THEN 'DateTime64(6)'
		WHEN 'timestamptz' THEN 'DateTime64(6, ''UTC'')' WHEN 'numeric' THEN format('Decimal(%s, %s)', numeric_precision, numeric_scale) END),
	', ' ORDER BY ordinal_position) FROM information_schema.columns WHERE table_schema = 'public' GROUP BY 1`

// CopyFrom makes a database with the small tables of a PostgreSQL database, whose character columns it turns into text.
func (s *Server) CopyFrom(postgres, database string) {
	s.t.Helper()
	ctx := context.Background()
	pgtest.Exec(s.t, postgres, sameText)
	conn := pgtest.Connect(s.t, postgres)
	rows, _ := conn.Query(ctx, definitions)
	tables, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct{ Name, Columns string }])
	must(s.t, err)
	s.Exec("CREATE DATABASE " + database)
	for _, table := range tables {
		var text strings.Builder
		_, err := conn.PgConn().CopyTo(ctx, &text, "COPY "+table.Name+" TO STDOUT")
		must(s.t, err)
		s.Exec(fmt.Sprintf("CREATE TABLE %s.%s (%s) ENGINE = MergeTree ORDER BY tuple()", database, table.Name, table.Columns),
			fmt.Sprintf("INSERT INTO %s.%s SELECT * FROM format(TSV, %s, %s) SETTINGS date_time_input_format = 'best_effort', precise_float_parsing = 1",
				database, table.Name, chclient.Quote(table.Columns), chclient.Quote(text.String())))
	}
}

package folder

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// parquetTypes map what DuckDB reads to the narrowest of PostgreSQL's types that holds it.
var parquetTypes = map[string]value.Type{
	"BOOLEAN": value.Bool, "TINYINT": value.Int2, "UTINYINT": value.Int2, "SMALLINT": value.Int2,
	"USMALLINT": value.Int4, "INTEGER": value.Int4, "UINTEGER": value.Int8, "BIGINT": value.Int8, "UBIGINT": duck.Decimal(20, 0),
	"FLOAT": value.Float4, "DOUBLE": value.Float8, "VARCHAR": value.Text, "UUID": {OID: pgtype.UUIDOID}, "JSON": {OID: pgtype.JSONOID},
	"DATE": value.Date, "TIME": value.Time, "TIME_NS": value.Time, "INTERVAL": value.Interval,
	"TIMESTAMP": value.Timestamp, "TIMESTAMP_S": value.Timestamp, "TIMESTAMP_MS": value.Timestamp, "TIMESTAMP_NS": value.Timestamp,
	"TIMESTAMP WITH TIME ZONE": value.Timestamptz, "TIMESTAMPTZ_NS": value.Timestamptz, `"NULL"`: {},
}

func parquetType(name string) (value.Type, bool) {
	if element, isList := strings.CutSuffix(name, "[]"); isList {
		t, _ := parquetType(element)
		return t.Array()
	}
	var width, scale int
	if _, err := fmt.Sscanf(name, "DECIMAL(%d,%d)", &width, &scale); err == nil {
		return duck.Decimal(width, scale), true
	}
	t, ok := parquetTypes[name]
	return t, ok
}

func (s *source) parquetLayout(ctx context.Context, _ place, f file) (*layout, error) {
	l := &layout{reader: "read_parquet", options: "hive_partitioning = false"}
	described, err := s.db.Query(ctx, "DESCRIBE SELECT * FROM read_parquet("+s.paths(f)+", "+l.options+")", value.Text, value.Text)
	if err != nil {
		return nil, readFailure(ctx, f, err)
	}
	for _, row := range described {
		c := column{name: columnName(row[0].Text()), sql: driver.QuoteName(row[0].Text())}
		var known bool
		switch c.typ, known = parquetType(row[1].Text()); {
		case known:
		case row[1].Text() == "BLOB":
			c.typ, c.sql = value.Type{OID: pgtype.ByteaOID}, `'\x' || lower(hex(`+c.sql+"))"
		default:
			c.typ, c.sql = value.Type{OID: pgtype.JSONOID}, "to_json("+c.sql+")"
		}
		l.columns = append(l.columns, c)
	}
	return l, nil
}

// readFailure names the file in an error of DuckDB's.
func readFailure(ctx context.Context, f file, err error) error {
	switch {
	case ctx.Err() != nil:
		return err
	case sqlerr.Is(err, pgerrcode.InsufficientPrivilege):
		return sqlerr.New(pgerrcode.InsufficientPrivilege, "cannot read %s: it is a link that leads out of the source's folder", f.path)
	case sqlerr.Is(err, pgerrcode.IOError), sqlerr.Is(err, pgerrcode.OutOfMemory): // not the fault of its content
		return sqlerr.New(sqlerr.From(err).Code, "cannot read %s: %w", f.path, err)
	}
	return badFile(f.path, "%v", err)
}

// parquetStats reads the footers of a group of files: their rows, and the columns that hold no NULL.
func (s *source) parquetStats(ctx context.Context, group fileGroup) (rows int64, notNull []string, err error) {
	chunks, err := s.db.Query(ctx, `SELECT path_in_schema, CAST(sum(row_group_num_rows) AS BIGINT), bool_and(coalesce(stats_null_count = 0, false))
		FROM parquet_metadata(`+s.paths(group.files...)+`) GROUP BY ALL`, value.Text, value.Int8, value.Bool)
	for _, chunk := range chunks {
		rows = max(rows, chunk[1].Int())
		own := slices.IndexFunc(group.layout.columns, func(c column) bool { return c.sql == driver.QuoteName(chunk[0].Text()) })
		if own >= 0 && chunk[2].IsTrue() {
			notNull = append(notNull, group.layout.columns[own].name)
		}
	}
	return rows, notNull, err
}

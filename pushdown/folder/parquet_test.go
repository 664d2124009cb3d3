package folder_test

import (
	"slices"
	"sync/atomic"
	"testing"

	"github.com/cubist-db/cubist/internal/value"
)

func TestParquetTypes(t *testing.T) {
	f := open(t)
	f.parquet("T.parquet", `SELECT 1::TINYINT AS "Tiny One", 65535::USMALLINT AS b, 18446744073709551615::UBIGINT AS c, 1.50::DECIMAL(9,2) AS d,
		0.5::FLOAT AS e, 'é' AS f, DATE '2024-02-29' AS g, TIMESTAMP_NS '2024-02-29 01:02:03.5' AS h, TIMESTAMPTZ '2024-02-29 01:02:03+02' AS i,
		TIME '01:02:03' AS j, true AS k, [1, NULL] AS l, {x: 1} AS m, '\xFF'::BLOB AS n, '00000000-0000-0000-0000-000000000001'::UUID AS o,
		INTERVAL '1 month 2 days' AS p, [1.5] AS q`)
	expect(t, f.dump(), "tiny_one smallint, b integer, c numeric(20,0), d numeric(9,2), e real, f text, g date, h timestamp without time zone, "+
		"i timestamp with time zone, j time without time zone, k boolean, l integer[], m json, n bytea, o uuid, p interval, q numeric(2,1)[]\n"+
		`1|65535|18446744073709551615|1.50|0.5|é|2024-02-29|2024-02-29 01:02:03.5|2024-02-28 23:02:03+00|01:02:03|t|{1,NULL}|{"x":1}|\xff|`+
		"00000000-0000-0000-0000-000000000001|1 mon 2 days|{1.5}")
}

func TestStatsAndScan(t *testing.T) {
	f := open(t)
	f.parquet("t/year=2023/a.parquet", "SELECT range::INT AS id, nullif(range % 3, 0) AS n FROM range(5000)")
	f.parquet("t/year=2024/a.parquet", "SELECT range::INT AS id, 1::BIGINT AS n FROM range(5000, 6000)")
	schema := f.schema()
	snapshot, err := f.Snapshot(t.Context(), schema.Tables)
	f.check(err)
	defer snapshot.Close()
	stats, err := snapshot.Stats(t.Context(), schema.Tables[0])
	f.check(err)
	if stats.Rows != 6000 || stats.Bytes == 0 || !slices.Equal(stats.NotNull, []int{0}) || !slices.Equal(stats.Seekable, []int{2}) {
		t.Errorf("%+v", stats)
	}
	var sum atomic.Int64
	f.check(snapshot.Scan(t.Context(), f.bind(schema, "SELECT id * 2, year FROM t WHERE n IS NOT NULL"), 2, func(_ int, batch *value.Batch) error {
		for i := range batch.Rows {
			sum.Add(batch.Columns[0].Ints[i] + batch.Columns[1].Ints[i])
		}
		return nil
	}))
	expect(t, string(value.AppendText(nil, value.Int8, value.OfInt(sum.Load()), nil)), f.ask("SELECT sum(id * 2 + year) FROM t WHERE n IS NOT NULL"))
}

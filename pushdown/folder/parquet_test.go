package folder_test

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/schema"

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
	tables := f.schema()
	snapshot, err := f.Snapshot(t.Context(), tables.Tables)
	f.check(err)
	defer snapshot.Close()
	stats, err := snapshot.Stats(t.Context(), tables.Tables[0])
	f.check(err)
	if stats.Rows != 6000 || stats.Bytes == 0 || !slices.Equal(stats.NotNull, []int{0}) || !slices.Equal(stats.Seekable, []int{2}) {
		t.Errorf("%+v", stats)
	}
	var sum atomic.Int64
	f.check(snapshot.Scan(t.Context(), f.bind(tables, "SELECT id * 2, year FROM t WHERE n IS NOT NULL"), 2, func(_ int, batch *value.Batch) error {
		for i := range batch.Rows {
			sum.Add(batch.Columns[0].Ints[i] + batch.Columns[1].Ints[i])
		}
		return nil
	}))
	expect(t, string(value.AppendText(nil, value.Int8, value.OfInt(sum.Load()), nil)), f.ask("SELECT sum(id * 2 + year) FROM t WHERE n IS NOT NULL"))
}

// Hive and Spark write a timestamp as nanoseconds of the day, then a Julian day.
func TestINT96Timestamps(t *testing.T) {
	f := open(t)
	out, err := os.Create(f.path("t/000000_0"))
	f.check(err)
	root, err := schema.NewGroupNode("schema", parquet.Repetitions.Required, schema.FieldList{schema.NewInt96Node("at", parquet.Repetitions.Required, -1)}, -1)
	f.check(err)
	writer := file.NewParquetWriter(out, root)
	column, err := writer.AppendRowGroup().NextColumn()
	f.check(err)
	_, err = column.(*file.Int96ColumnChunkWriter).WriteBatch([]parquet.Int96{
		parquet.NewInt96([3]uint32{1_500_000_000, 0, 2460370}), parquet.NewInt96([3]uint32{0, 0, 5373484}),
	}, nil, nil)
	f.check(errors.Join(err, writer.Close()))
	expect(t, f.dump(), "at timestamp without time zone\n2024-02-29 00:00:01.5\n9999-12-31 00:00:00")
}

func BenchmarkScan(b *testing.B) {
	const rows = 5_000_000
	f := open(b)
	f.parquet("t.parquet", fmt.Sprintf("SELECT (hash(range) %% 2400)::INT AS day, (hash(-range) %% 800000)::INT AS part, (range %% 11)::INT AS n FROM range(%d)", rows))
	tables := f.schema()
	snapshot, err := f.Snapshot(b.Context(), tables.Tables)
	f.check(err)
	for b.Loop() {
		f.check(snapshot.Scan(b.Context(), f.bind(tables, "SELECT day, part, n * part FROM t"), runtime.NumCPU(), func(int, *value.Batch) error { return nil }))
	}
	b.ReportMetric(rows*float64(b.N)/b.Elapsed().Seconds(), "rows/s")
}

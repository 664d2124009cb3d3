package landed

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// A record's row has the log's columns, and then these. Only a reject has a reason and its text.
const (
	PartitionField = iota
	OffsetField
	ReasonField
	TextField
	ExtraFields
)

// In a file, the log's columns are c0, c1 and so on, and then come these.
var (
	extraNames = [ExtraFields]string{catalog.PartitionColumn, catalog.OffsetColumn, "reason", "event"}
	extraTypes = [ExtraFields]value.Type{value.Int4, value.Int8, value.Text, value.Text}
)

func fieldName(column int) string { return fmt.Sprint("c", column) }

// selectRows gives the query that reads rows from Go, each column under its name and in its type's storage.
func selectRows(statement *driver.Statement, names []string, types []value.Type, rows value.Table) string {
	columns, items := make([]driver.Column, len(types)), make([]string, len(types))
	for i, t := range types {
		items[i] = fmt.Sprintf("CAST(c%d AS %s) AS %s", i, duck.Storage(t), names[i])
		if _, scale, isDecimal := duck.DecimalSize(t); isDecimal {
			t = duck.Decimal(duck.MaxDigits, scale)
		}
		columns[i] = driver.Column{Type: t, Storage: duck.Storage(t)}
	}
	return "SELECT " + strings.Join(items, ", ") + " FROM " + statement.Table(columns, rows)
}

func execute(ctx context.Context, statement *driver.Statement, sql string) error {
	result, err := statement.Start(ctx, sql, nil)
	if err == nil {
		_, err = value.Collect(result)
	}
	return err
}

// DuckDB holds a whole row group to write it and much of one to read it, and counts it in rows however long they are.
const (
	groupRows  = 122880 // its default
	groupBytes = 16 << 20
)

func rowBytes(rows value.Table) int64 {
	size := 0
	for _, row := range rows {
		for i := range row {
			size += 8 + row[i].Bytes()
		}
	}
	return int64(size / max(1, len(rows)))
}

// Land writes a batch of records, all of which land at the start of extent.Landed. publish puts the file in the catalog.
func (s *Store) Land(ctx context.Context, log *catalog.Log, rows value.Table, extent catalog.Extent, publish func(*catalog.LandedFile) error) error {
	var names []string
	var types []value.Type
	for i, column := range log.Columns {
		names, types = append(names, fieldName(i)), append(types, column.Type)
	}
	names, types = append(names, extraNames[:]...), append(types, extraTypes[:]...)
	at := value.ToTime(extent.Landed.From).UTC().Format("2006-01-02 15:04:05.000000+00")
	return s.write(ctx, &catalog.LandedFile{Extent: extent, Columns: len(log.Columns), RowBytes: rowBytes(rows)}, publish, func(statement *driver.Statement) (string, error) {
		return fmt.Sprintf("SELECT *, TIMESTAMPTZ '%s' AS %s FROM (%s)", at, catalog.LandedColumn, selectRows(statement, names, types, rows)), nil
	})
}

// Merge writes one file with the records of several, which are pinned.
func (s *Store) Merge(ctx context.Context, log *catalog.Log, files []*catalog.LandedFile, publish func(*catalog.LandedFile) error) error {
	merged := &catalog.LandedFile{Columns: len(log.Columns)}
	for _, file := range files {
		merged.Extent, merged.RowBytes = merged.Plus(file.Extent), max(merged.RowBytes, file.RowBytes)
	}
	return s.write(ctx, merged, publish, func(*driver.Statement) (string, error) { return s.selectFiles(ctx, log, files) })
}

func (s *Store) write(ctx context.Context, file *catalog.LandedFile, publish func(*catalog.LandedFile) error, query func(*driver.Statement) (string, error)) error {
	db, err := s.serial.get()
	if err != nil {
		return err
	}
	statement := db.NewStatement()
	rows, err := query(statement)
	if err != nil {
		return err
	}
	file.ID = rand.Text()
	s.drafts.Store(file.ID, true)
	defer s.drafts.Delete(file.ID)
	path := s.path(file.ID)
	if err := execute(ctx, statement, fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet, PARQUET_VERSION v2, WRITE_BLOOM_FILTER false, ROW_GROUP_SIZE %d)",
		rows, driver.Quote(path), min(groupRows, 1+groupBytes/(1+file.RowBytes)))); err != nil {
		_ = os.Remove(path) // the disk may be full
		return err
	}
	if err := measure(path, file); err != nil {
		return err
	}
	if err := s.keep(ctx, file); err != nil {
		return err
	}
	s.used.Store(file.ID, time.Now())
	return publish(file)
}

// selectFiles gives the query that reads some files as if each had all of the log's columns.
func (s *Store) selectFiles(ctx context.Context, log *catalog.Log, files []*catalog.LandedFile) (string, error) {
	var selects []string
	for len(files) > 0 {
		width := files[0].Columns
		alike := slices.IndexFunc(files, func(f *catalog.LandedFile) bool { return f.Columns != width })
		if alike < 0 {
			alike = len(files)
		}
		paths := make([]string, alike)
		for i := range paths {
			var err error
			if paths[i], err = s.Path(ctx, files[i]); err != nil {
				return "", err
			}
		}
		var items []string
		for i, column := range log.Columns {
			if items = append(items, fieldName(i)); i >= width {
				items[i] = fmt.Sprintf("CAST(NULL AS %s) AS %s", duck.Storage(column.Type), fieldName(i))
			}
		}
		items = append(append(items, extraNames[:]...), catalog.LandedColumn)
		selects = append(selects, fmt.Sprintf("SELECT %s FROM read_parquet(%s, hive_partitioning = false)", strings.Join(items, ", "), driver.QuoteList(paths)))
		files = files[alike:]
	}
	return strings.Join(selects, " UNION ALL "), nil
}

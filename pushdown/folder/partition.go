package folder

import (
	"iter"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// pathColumn is the column in which DuckDB's readers give a row's file. No name that columnName makes has a space.
const pathColumn = "file path"

// nullPartition is Hive's name for NULL.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

func isNullPartition(text string) bool { return text == nullPartition || text == "NULL" || text == "" }

// partitionsOf gives the key and value of each key=value folder between a table's own and a file.
func partitionsOf(c *content, f file) iter.Seq2[string, string] {
	return func(yield func(key, text string) bool) {
		within, _ := filepath.Rel(c.Path, f.path)
		for folder := range strings.SplitSeq(filepath.Dir(within), string(filepath.Separator)) {
			if key, text, found := strings.Cut(folder, "="); found && key != "" && !yield(key, text) {
				return
			}
		}
	}
}

// partitionInteger allows the leading zero of a month, day or hour, but not that of an identifier.
var partitionInteger = regexp.MustCompile(`^(\d\d?|-?[1-9]\d{0,17})$`)

func partitionType(text string) value.Type {
	_, notDate := time.Parse(time.DateOnly, text)
	switch {
	case isNullPartition(text):
		return value.Type{}
	case notDate == nil:
		return value.Date
	case !partitionInteger.MatchString(text):
		return value.Text
	case len(text) <= 9:
		return value.Int4
	}
	return value.Int8
}

// partitionColumns gives a column for each key. It is computed from the file's path.
func partitionColumns(c *content) map[string]column {
	types := map[string]value.Type{}
	for _, f := range c.files {
		for key, text := range partitionsOf(c, f) {
			wide, ok := widen(types[key], partitionType(text))
			if types[key].OID == 0 {
				wide = partitionType(text)
			} else if !ok {
				wide = value.Text
			}
			types[key] = wide
		}
	}
	columns := map[string]column{}
	for key, typ := range types {
		pattern := `^.*/` + regexp.QuoteMeta(key) + `=(?:` + nullPartition + `|NULL|([^/]*))/`
		text := "nullif(url_decode(regexp_extract(" + driver.QuoteName(pathColumn) + ", " + driver.Quote(pattern) + ", 1)), '')"
		if declared, ok := c.declared(columnName(key)); ok {
			typ = declared
		}
		columns[key] = column{name: columnName(key), typ: typ, sql: text, text: text, key: key}
	}
	return columns
}

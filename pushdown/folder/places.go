package folder

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/pushdown"
)

// The formats of a file.
const (
	parquet = "parquet"
	csv     = "csv"
)

// place is where a table may be: a file or sub-folder, whose Path is relative to the root, and how to read it.
type place struct {
	pushdown.FileTable
	rival string // another path that gives the same name
	// identity covers the source's folder and the table's options. It is set when the files are listed.
	identity string
}

var formats = map[string]string{".parquet": parquet, ".parq": parquet, ".pq": parquet, ".csv": csv, ".tsv": csv}

// compressions are those that DuckDB's CSV reader has.
var compressions = map[string]string{".gz": "gzip", ".zst": "zstd"}

// splitName takes the extensions off a file's name, in lower case.
func splitName(name string) (stem, extension, compression string) {
	stem = strings.ToLower(name)
	if compression = compressions[filepath.Ext(stem)]; compression != "" {
		stem = strings.TrimSuffix(stem, filepath.Ext(stem))
	}
	extension = filepath.Ext(stem)
	return strings.TrimSuffix(stem, extension), extension, compression
}

// isHidden reports whether a name is one that writers give to their markers, checksums and unfinished files.
func isHidden(name string) bool {
	unfinished := []string{".tmp", ".temp", ".part", ".partial", ".crc", ".inprogress", "._copying_", ".crdownload"}
	return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "~$") || strings.HasSuffix(name, "_$folder$") ||
		strings.HasPrefix(name, "_") && !strings.Contains(name, "=") ||
		slices.Contains(unfinished, strings.ToLower(filepath.Ext(name)))
}

// places lists the declared tables, then the root's other files and sub-folders.
func (s *source) places() ([]place, error) {
	entries, err := os.ReadDir(s.root)
	if err != nil {
		return nil, unreachable(s.root, err)
	}
	if err := refuseLakeFormats(s.root, entries); err != nil {
		return nil, err
	}
	var found []place
	positions := map[string]int{}
	for _, entry := range entries {
		name, extension, _ := splitName(entry.Name())
		if isFolder(s.root, entry) {
			name = strings.ToLower(entry.Name())
		} else if formats[extension] == "" {
			continue
		}
		if i, taken := positions[name]; taken {
			found[i].rival = entry.Name()
		} else if !isHidden(entry.Name()) {
			positions[name] = len(found)
			found = append(found, place{FileTable: pushdown.FileTable{Schema: defaultSchema, Name: name, Path: entry.Name()}})
		}
	}
	var places []place
	for _, table := range s.tables {
		declared := place{FileTable: table}
		declared.Schema = cmp.Or(table.Schema, defaultSchema)
		if hive := filepath.Join(declared.Schema+".db", table.Name); table.Path == "" && s.has(hive) {
			declared.Path = hive
		}
		for _, name := range []string{declared.Schema + "." + table.Name, table.Name} {
			if i, ok := positions[name]; ok && declared.Path == "" {
				declared.Path, declared.rival = found[i].Path, found[i].rival
			}
		}
		declared.Path = filepath.Clean(cmp.Or(declared.Path, table.Name))
		if within, err := filepath.Rel(s.root, declared.Path); err == nil {
			declared.Path = within
		}
		places = append(places, declared)
	}
	// A file that is declared is not offered again, to be read without its options.
	found = slices.DeleteFunc(found, func(p place) bool {
		return slices.ContainsFunc(places, func(declared place) bool {
			return declared.Path == p.Path || declared.Schema == p.Schema && declared.Name == p.Name
		})
	})
	return append(places, found...), nil
}

func (s *source) has(path string) bool {
	_, _, err := s.stat(path)
	return err == nil
}

func isFolder(parent string, entry os.DirEntry) bool {
	if entry.Type()&os.ModeSymlink == 0 {
		return entry.IsDir()
	}
	info, err := os.Stat(filepath.Join(parent, entry.Name()))
	return err == nil && info.IsDir()
}

// refuseLakeFormats fails if a folder belongs to a table format that keeps superseded files beside the current ones.
func refuseLakeFormats(folder string, entries []os.DirEntry) error {
	for _, entry := range entries {
		format := map[string]string{"_delta_log": "a Delta Lake", ".hoodie": "an Apache Hudi"}[entry.Name()]
		if entry.Name() == "metadata" {
			inside, _ := os.ReadDir(filepath.Join(folder, entry.Name()))
			if slices.ContainsFunc(inside, func(e os.DirEntry) bool { return strings.Contains(e.Name(), ".metadata.json") }) {
				format = "an Apache Iceberg"
			}
		}
		if format != "" {
			return sqlerr.Unsupported("%s is %s table, which Cubist cannot read: its superseded files would be counted", folder, format).
				WithHint("Export the table's current rows to plain Parquet files.")
		}
	}
	return nil
}

func (p place) check() error {
	switch {
	case p.rival != "":
		return sqlerr.New(pgerrcode.DuplicateTable, "both %s and %s would be the table %s: rename one, or choose with the table's option path", p.Path, p.rival, p.Name)
	case !filepath.IsLocal(p.Path):
		return p.badOption("path", p.Path, "a path within the source's folder")
	case p.Format != "" && p.Format != parquet && p.Format != csv:
		return p.badOption("format", p.Format, "parquet or csv")
	case p.DecimalSeparator != "" && p.DecimalSeparator != "." && p.DecimalSeparator != ",":
		return p.badOption("decimal_separator", p.DecimalSeparator, `"." or ","`)
	case p.HeaderLine > headLines, p.HeaderLine > 0 && p.Header != nil && !*p.Header:
		return p.badOption("header_line", strconv.Itoa(p.HeaderLine), fmt.Sprintf("at most %d, and left out with header: false", headLines))
	case encodings[strings.ToLower(p.Encoding)] == "":
		return p.badOption("encoding", p.Encoding, "utf-8, utf-16 or latin-1")
	}
	return nil
}

func (p place) badOption(name, given, wanted string) error {
	return sqlerr.New(pgerrcode.InvalidParameterValue, "table %s: %s is %q, but must be %s", p.Name, name, given, wanted)
}

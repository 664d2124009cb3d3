package folder

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/zeebo/xxh3"
	"golang.org/x/sys/unix"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// file is one version of a file of a table.
type file struct {
	path   string // relative to the root
	format string
	version
}

type version struct {
	size, modified int64
	// changed also moves when a writer sets the time of modification back, as cp -p does.
	changed int64
	inode   uint64
}

// stat gives the version of what is at path, and its kind: S_IFREG, S_IFDIR or another.
func (s *source) stat(path string) (v version, kind uint32, err error) {
	var info unix.Stat_t
	err = unix.Stat(filepath.Join(s.root, path), &info)
	return version{info.Size, info.Mtim.Nano(), info.Ctim.Nano(), info.Ino}, uint32(info.Mode) & unix.S_IFMT, err //nolint:unconvert // Mode is narrower on macOS
}

func (f file) hash() uint64 { return xxh3.HashString(fmt.Sprint(f.path, f.version)) }

func (f file) age() time.Duration { return time.Since(time.Unix(0, f.modified)).Abs() }

// content is the files of a table at one moment.
type content struct {
	place
	files  []file
	strays []string // files that may hold rows, in no format that is known
}

const (
	// settleTime is how long a CSV file must have rested to count as whole. It also outlasts the tick of a file system's
	// clock, within which a second write could go unseen.
	settleTime = 50 * time.Millisecond
	// writingTime is how long after its last write a Parquet file without a footer counts as unfinished, not as damaged.
	writingTime = 10 * time.Minute
	maxDepth    = 32
)

// list finds the files of a table that are ready to be read.
func (s *source) list(ctx context.Context, p place) (*content, error) {
	if err := p.check(); err != nil {
		return nil, err
	}
	options, _ := json.Marshal(p.FileTable)
	p.identity = s.root + string(options)
	const attempts = 20
	for attempt := 1; ; attempt++ {
		c := &content{place: p}
		if err := s.walk(c, p.Path, 0, p.ReadyMarker == ""); err != nil {
			return nil, err
		}
		if len(c.strays) > 0 && (len(c.files) > 0 || len(p.Columns) > 0) {
			return nil, badFile(c.strays[0], "it is not named as a Parquet or CSV file is; move it away, or set the table's option format")
		}
		busy := slices.IndexFunc(c.files, func(f file) bool { return f.format == csv && f.age() < settleTime })
		if busy < 0 {
			return c, nil
		}
		if attempt == attempts {
			return nil, errChanged(c.files[busy].path)
		}
		select {
		case <-time.After(settleTime):
		case <-ctx.Done():
			return nil, sqlerr.From(context.Cause(ctx))
		}
	}
}

// walk adds the files at path. They are ready if a folder above them holds the table's marker.
func (s *source) walk(c *content, path string, depth int, ready bool) error {
	full := filepath.Join(s.root, path)
	found, kind, err := s.stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return sqlerr.New(pgerrcode.IOError, "cannot read %s: %w", path, err)
	case depth > maxDepth:
		return sqlerr.New(pgerrcode.ProgramLimitExceeded, "%s lies more than %d folders deep", path, maxDepth)
	case kind == unix.S_IFREG:
		if depth == 0 && !ready {
			_, err := os.Stat(filepath.Join(filepath.Dir(full), c.ReadyMarker))
			ready = err == nil
		}
		if !ready {
			return nil
		}
		return s.add(c, file{path: path, version: found}, depth == 0)
	case kind != unix.S_IFDIR:
		return nil
	}
	entries, err := os.ReadDir(full)
	if err != nil {
		return sqlerr.New(pgerrcode.IOError, "%w", err)
	}
	if err := refuseLakeFormats(full, entries); err != nil {
		return err
	}
	ready = ready || slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == c.ReadyMarker })
	for _, entry := range entries {
		if !isHidden(entry.Name()) && entry.Name() != c.ReadyMarker {
			if err := s.walk(c, filepath.Join(path, entry.Name()), depth+1, ready); err != nil {
				return err
			}
		}
	}
	return nil
}

// otherData are the extensions of files that hold rows, and so must not be passed over in silence.
var otherData = []string{"", ".txt", ".dat", ".tbl", ".json", ".jsonl", ".ndjson", ".orc", ".avro", ".xls", ".xlsx", ".zip", ".bz2", ".xz", ".snappy", ".deflate"}

func (s *source) add(c *content, f file, alone bool) error {
	stem, extension, _ := splitName(filepath.Base(f.path))
	f.format = cmp.Or(c.Format, formats[extension])
	isData := formats[extension] != "" || slices.Contains(otherData, extension) && stem != "readme" && stem != "license"
	if !alone && !isData {
		return nil
	}
	known, seen := layouts.last(c.place, f.path)
	switch {
	case seen && known.version == f.version:
		f.format = known.format
	case f.size == 0 && !alone && (!seen || f.age() > writingTime): // Hive leaves such files
		return nil
	case f.format == csv:
	case hasFooter(filepath.Join(s.root, f.path), f.size):
		f.format = parquet
	case f.format == "":
		c.strays = append(c.strays, f.path)
		return nil
	case f.age() > writingTime:
		return badFile(f.path, "it has no Parquet footer, so it is cut short or not a Parquet file")
	case seen || alone: // leaving it out would lose rows that were there
		return sqlerr.New(pgerrcode.SerializationFailure, "%s has no Parquet footer: it is being written, or is cut short", f.path)
	default:
		return nil
	}
	c.files = append(c.files, f)
	return nil
}

func hasFooter(path string, size int64) bool {
	const magic = "PAR1"
	f, err := os.Open(path)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist) // reading it will say what is wrong
	}
	defer f.Close()
	var end [len(magic)]byte
	_, err = f.ReadAt(end[:], size-int64(len(magic)))
	return err == nil && size > int64(2*len(magic)) && string(end[:]) == magic
}

// unchanged fails if one of the files is no longer as it was listed.
func (s *source) unchanged(files ...file) error {
	for _, f := range files {
		if now, _, err := s.stat(f.path); err != nil || now != f.version {
			return errChanged(f.path)
		}
	}
	return nil
}

func errChanged(path string) error {
	return sqlerr.New(pgerrcode.SerializationFailure, "%s changed while it was being read", path).WithHint("Try again.")
}

func badFile(path, format string, args ...any) error {
	return sqlerr.New(pgerrcode.BadCopyFileFormat, "cannot read %s: %s", path, fmt.Sprintf(format, args...))
}

// escapeGlob keeps DuckDB from taking a name for a pattern.
var escapeGlob = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// paths gives the argument by which DuckDB's readers find files.
func (s *source) paths(files ...file) string {
	paths := make([]string, len(files))
	for i, f := range files {
		paths[i] = escapeGlob.Replace(filepath.Join(s.root, f.path))
	}
	return driver.QuoteList(paths)
}

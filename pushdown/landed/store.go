// Package landed owns the events that have landed from streams: the Parquet files that hold them, and the source that
// answers for them, joined to the tables of the project's own source. The catalog says which files count.
package landed

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

const (
	extension = ".parquet"
	// keepCopies is how long a node keeps its copy of a shelved file after the last use.
	keepCopies = time.Hour
	// publishWithin is far longer than another node takes from shelving a file to listing it in the catalog.
	publishWithin = 5 * time.Minute
)

// Shelf keeps files where every node can reach them. A node's own directory then only holds copies.
type Shelf interface {
	// Put is durable when it returns.
	Put(ctx context.Context, id string, content io.Reader) error
	Get(ctx context.Context, id string, content io.Writer) error
	// Clear removes the files that unused gives, of those that were put at least age ago.
	Clear(ctx context.Context, age time.Duration, unused func(ids []string) []string) error
}

// Options say where a store keeps its files, and what its engine may use.
type Options struct {
	Dir, TempDir string
	Memory       int64
	Shelf        Shelf // nil keeps files in Dir alone
}

// Store holds the landed files of all projects. Its methods may be called concurrently.
type Store struct {
	catalog *catalog.Catalog
	options Options
	// Small jobs run on the caller's thread alone. The parallel engine has the copies of tables.
	serial, parallel engine

	drafts  sync.Map // the IDs of files that may yet be published
	used    sync.Map // when each file that is here and matches its checksum was last asked for
	started time.Time
}

// New makes a store for the logs of a catalog.
func New(c *catalog.Catalog, options Options) *Store {
	return &Store{
		catalog: c, options: options, started: time.Now(),
		serial: engine{options: options, open: driver.OpenSerial}, parallel: engine{options: options, open: driver.OpenWithin},
	}
}

// Close stops the engines.
func (s *Store) Close() error {
	s.serial.close()
	s.parallel.close()
	return nil
}

func (s *Store) path(id string) string { return filepath.Join(s.options.Dir, id+extension) }

// measure fills in a file's size and checksum.
func measure(path string, file *catalog.LandedFile) error {
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	hash := xxh3.New()
	file.Bytes, err = io.Copy(hash, content)
	file.Checksum = hash.Sum64()
	return err
}

func check(path string, file *catalog.LandedFile) error {
	var found catalog.LandedFile
	if err := measure(path, &found); err != nil {
		return err
	} else if found.Checksum != file.Checksum {
		return errors.New("it does not match its checksum")
	}
	return nil
}

// Path gives the place of a pinned file, which has been checked.
func (s *Store) Path(ctx context.Context, file *catalog.LandedFile) (string, error) {
	path := s.path(file.ID)
	if _, known := s.used.Load(file.ID); known {
		s.used.Store(file.ID, time.Now())
		return path, nil
	}
	err := check(path, file)
	if err != nil && file.Shelved && s.options.Shelf != nil {
		if err := s.fetch(ctx, file.ID); err != nil {
			return "", err
		}
		err = check(path, file)
	}
	if err != nil {
		return "", sqlerr.New(pgerrcode.DataCorrupted, "the file %s, with %d landed events, is damaged: %w", path, file.Events, err).
			WithHint("Restore a backup, or give the stream another name to read its topic again.")
	}
	s.used.Store(file.ID, time.Now())
	return path, nil
}

func (s *Store) fetch(ctx context.Context, id string) error {
	if err := os.MkdirAll(s.options.Dir, 0o700); err != nil {
		return err
	}
	s.drafts.Store(id, true)
	defer s.drafts.Delete(id)
	partial, err := os.CreateTemp(s.options.Dir, id+".*")
	if err != nil {
		return err
	}
	defer os.Remove(partial.Name())
	if err := errors.Join(s.options.Shelf.Get(ctx, id, partial), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), s.path(id))
}

// keep makes a new file durable.
func (s *Store) keep(ctx context.Context, file *catalog.LandedFile) error {
	content, err := os.Open(s.path(file.ID))
	if err != nil {
		return err
	}
	defer content.Close()
	if file.Shelved = s.options.Shelf != nil; file.Shelved {
		return s.options.Shelf.Put(ctx, file.ID, content)
	}
	dir, err := os.Open(s.options.Dir)
	if err != nil {
		return err
	}
	defer dir.Close()
	return errors.Join(content.Sync(), dir.Sync())
}

// Sweep removes the files that no version needs, and copies that have long been unused.
func (s *Store) Sweep(ctx context.Context) error {
	entries, err := os.ReadDir(s.options.Dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	names := map[string][]string{} // by ID
	for _, entry := range entries {
		id, _, _ := strings.Cut(entry.Name(), ".")
		names[id] = append(names[id], entry.Name())
	}
	for _, id := range s.unused(slices.Collect(maps.Keys(names)), true) {
		s.used.Delete(id)
		for _, name := range names[id] {
			err = errors.Join(err, os.RemoveAll(filepath.Join(s.options.Dir, name)))
		}
	}
	if s.options.Shelf == nil || !s.catalog.KnowsAllPins() {
		return err
	}
	return errors.Join(err, s.options.Shelf.Clear(ctx, publishWithin, func(ids []string) []string {
		if !s.catalog.KnowsAllPins() { // which also brings this node up to date
			return nil
		}
		return s.unused(ids, false)
	}))
}

// unused picks, among files that exist, those that are not needed. With copies, so are those that can be fetched again.
func (s *Store) unused(ids []string, copies bool) []string {
	// A file stops being a draft only once it is published, so drafts are looked at first.
	ids = slices.DeleteFunc(ids, func(id string) bool { _, draft := s.drafts.Load(id); return draft })
	live := s.catalog.LiveFiles()
	return slices.DeleteFunc(ids, func(id string) bool {
		file, at := live[id], s.started
		if last, known := s.used.Load(id); known {
			at = last.(time.Time)
		}
		return file != nil && (!copies || !file.Shelved || s.options.Shelf == nil || time.Since(at) < keepCopies)
	})
}

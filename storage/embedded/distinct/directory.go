package distinct

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/disk"
)

// Directory holds the dictionaries of all cubes.
type Directory struct {
	fs   disk.FS
	path string

	mu   sync.Mutex
	open map[string]*Dictionary
	held map[string]int // by builds
}

// NewDirectory uses a directory that exists.
func NewDirectory(fs disk.FS, path string) *Directory {
	return &Directory{fs: fs, path: path, open: map[string]*Dictionary{}, held: map[string]int{}}
}

// Ref names the dictionary of one measure. Cubes with one signature share it, since they may share segments.
type Ref struct {
	dir   *Directory
	name  string
	types []value.Type
}

// Ref names the dictionary of one of a cube's measures.
func (d *Directory) Ref(cube *catalog.Cube, measure int) Ref {
	ref := Ref{dir: d}
	identity := []byte(cube.Signature)
	for _, arg := range cube.Measures[measure].Args {
		ref.types = append(ref.types, arg.Type)
		identity = fmt.Appendf(identity, " %d", arg.Type.OID)
	}
	ref.name = fmt.Sprintf("%016x-%d.dictionary", xxh3.Hash(identity), measure)
	return ref
}

// Dictionary gives the dictionary, without reading it yet.
func (r Ref) Dictionary() *Dictionary {
	r.dir.mu.Lock()
	known := r.dir.open[r.name]
	r.dir.mu.Unlock()
	if known != nil && !known.isBroken() {
		return known
	}
	r.dir.mu.Lock()
	defer r.dir.mu.Unlock()
	if r.dir.open[r.name] == known || r.dir.open[r.name] == nil {
		r.dir.open[r.name] = &Dictionary{types: r.types, log: log{fs: r.dir.fs, path: filepath.Join(r.dir.path, r.name)}}
	}
	return r.dir.open[r.name]
}

func (d *Dictionary) isBroken() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.broken != nil
}

func (d *Dictionary) close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.shut(errClosed)
}

// Hold keeps Sweep from removing any of a cube's dictionaries until release is called.
func (d *Directory) Hold(cube *catalog.Cube) (release func()) {
	names := d.namesOf(cube)
	count := func(change int) {
		d.mu.Lock()
		defer d.mu.Unlock()
		for _, name := range names {
			if d.held[name] += change; d.held[name] == 0 {
				delete(d.held, name)
			}
		}
	}
	count(1)
	return sync.OnceFunc(func() { count(-1) })
}

func (d *Directory) namesOf(cube *catalog.Cube) (names []string) {
	for i, measure := range cube.Measures {
		if measure.Kind == catalog.Distinct {
			names = append(names, d.Ref(cube, i).name)
		}
	}
	return names
}

// Check verifies that the dictionary still has what a segment's cells refer to.
func (r Ref) Check(segment string, mark Mark) error {
	return blame(segment, r.Dictionary().check(mark))
}

func blame(segment string, err error) error {
	if errors.Is(err, errDamaged) {
		return &storage.DamageError{Segment: segment, Cause: err}
	}
	return err
}

// Sweep removes the dictionaries that neither a segment of a live cube nor a build can use.
func (d *Directory) Sweep(live []*catalog.Cube) error {
	used := map[string]bool{}
	for _, cube := range live {
		for _, name := range d.namesOf(cube) {
			used[name] = used[name] || len(cube.Segments) > 0
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	for name, dictionary := range d.open {
		if !used[name] && d.held[name] == 0 {
			dictionary.close()
			delete(d.open, name)
		}
	}
	entries, err := os.ReadDir(d.path)
	for _, entry := range entries {
		if name := entry.Name(); !used[name] && d.held[name] == 0 {
			if failure := d.fs.Remove(filepath.Join(d.path, name)); !errors.Is(failure, os.ErrNotExist) {
				err = errors.Join(err, failure)
			}
		}
	}
	return err
}

// Close closes all dictionaries.
func (d *Directory) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, dictionary := range d.open {
		dictionary.close()
	}
	clear(d.open)
}

// Scope is the part of a dictionary that some segments refer to.
type Scope struct {
	Ref
	Mark    Mark
	segment string // the one with that mark
}

// Include widens the scope for one more segment. Of two whose codes do not agree, it finds the one that is damaged.
func (s *Scope) Include(segment string, mark Mark) error {
	if mark.Entries > 0 && s.Mark.Entries > 0 && mark.Generation != s.Mark.Generation {
		if err := s.Check(segment, mark); err != nil {
			return err
		}
		return blame(s.segment, errDamaged)
	}
	if mark.Entries > s.Mark.Entries {
		s.Mark, s.segment = mark, segment
	}
	return nil
}

// read calls work with the dictionary locked, if it covers the scope.
func (s *Scope) read(work func(*Dictionary)) error {
	d := s.Dictionary()
	return blame(s.segment, d.use(func() error {
		err := d.covers(s.Mark)
		if err == nil {
			work(d)
		}
		return err
	}))
}

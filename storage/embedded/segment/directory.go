package segment

import (
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/cubist-db/cubist/storage/embedded/disk"
)

const (
	sealedSuffix = ".segment"
	draftSuffix  = ".draft"
)

// Directory holds the files of segments, and keeps those that have been read open.
type Directory struct {
	fs   disk.FS
	path string

	mu     sync.RWMutex
	open   map[string]*File
	drafts map[string]bool
}

// NewDirectory uses a directory that exists.
func NewDirectory(fs disk.FS, path string) *Directory {
	return &Directory{fs: fs, path: path, open: map[string]*File{}, drafts: map[string]bool{}}
}

func (d *Directory) pathOf(id, suffix string) string { return filepath.Join(d.path, id+suffix) }

// Open gives a segment's file, which is valid until it is swept.
func (d *Directory) Open(id string) (*File, error) {
	d.mu.RLock()
	file := d.open[id]
	d.mu.RUnlock()
	if file != nil {
		return file, nil
	}
	file, err := openFile(d.fs, d.pathOf(id, sealedSuffix), id)
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if earlier := d.open[id]; earlier != nil {
		file.pack.Close()
		return earlier, nil
	}
	d.open[id] = file
	return file, nil
}

// Check verifies a segment's file as it is on disk now, and gives its manifest, whose members cannot be read.
func (d *Directory) Check(id string) (*Manifest, error) {
	file, err := openFile(d.fs, d.pathOf(id, sealedSuffix), id)
	if err != nil {
		return nil, err
	}
	defer file.pack.Close()
	return &file.Manifest, file.Check()
}

// Scratch makes a pack that is gone once it is closed.
func (d *Directory) Scratch() (*Pack, error) {
	file, err := disk.Scratch(d.fs, d.path)
	if err != nil {
		return nil, err
	}
	return &Pack{file: &disk.Mapped{File: file}}, nil
}

// Space makes memory that takes at most a budget from the heap.
func (d *Directory) Space(budget int64) *disk.Space { return disk.NewSpace(d.fs, d.path, budget) }

// Sweep removes every file that belongs neither to a live segment nor to a Writer that is open.
func (d *Directory) Sweep(live map[string]bool) error {
	entries, err := os.ReadDir(d.path)
	for _, entry := range entries {
		id, _, _ := strings.Cut(entry.Name(), ".")
		d.mu.RLock()
		keep := live[id] || d.drafts[id]
		d.mu.RUnlock()
		if keep {
			continue
		}
		if failure := d.fs.Remove(filepath.Join(d.path, entry.Name())); !errors.Is(failure, os.ErrNotExist) {
			err = errors.Join(err, failure)
		}
	}
	d.CloseAllBut(live)
	return err
}

// CloseAllBut unmaps the files of segments that are neither live nor still being published.
func (d *Directory) CloseAllBut(live map[string]bool) {
	var dead []*File
	d.mu.Lock()
	for id, file := range d.open {
		if !live[id] && !d.drafts[id] {
			dead = append(dead, file)
			delete(d.open, id)
		}
	}
	d.mu.Unlock()
	for _, file := range dead {
		file.pack.Close()
	}
}

// FileName is that of a sealed segment.
func FileName(id string) string { return id + sealedSuffix }

// NewID gives a name for a segment that was never used before.
func NewID() string { return strings.ToLower(rand.Text()) }

// Writer is the file of a segment that is being built.
type Writer struct {
	*Pack
	dir *Directory
}

// Create starts a segment's file.
func (d *Directory) Create() (*Writer, error) {
	id := NewID()
	d.setDraft(id, true)
	file, err := disk.Create(d.fs, d.pathOf(id, draftSuffix))
	if err != nil {
		d.setDraft(id, false)
		return nil, err
	}
	return &Writer{Pack: &Pack{id: id, file: &disk.Mapped{File: file}}, dir: d}, nil
}

func (d *Directory) setDraft(id string, isDraft bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if isDraft {
		d.drafts[id] = true
	} else {
		delete(d.drafts, id)
	}
}

// Seal fills in the manifest's version and ID, writes it, and makes the file durable under its final name.
func (w *Writer) Seal(manifest *Manifest) error {
	manifest.Version, manifest.ID = Version, w.id
	encoded, err := manifest.encode()
	if err != nil {
		return err
	}
	if _, err := w.file.WriteAt(encoded, w.reserve(int64(len(encoded)))); err != nil {
		return err
	}
	if err := w.file.Sync(); err != nil {
		return err
	}
	if err := w.dir.fs.Rename(w.dir.pathOf(w.id, draftSuffix), w.dir.pathOf(w.id, sealedSuffix)); err != nil {
		return err
	}
	return disk.SyncDir(w.dir.fs, w.dir.path)
}

// Close removes the file unless it was sealed, and leaves it to Sweep from then on.
func (w *Writer) Close() {
	w.Pack.Close()
	_ = w.dir.fs.Remove(w.dir.pathOf(w.id, draftSuffix)) // Sweep tries again
	w.dir.setDraft(w.id, false)
}

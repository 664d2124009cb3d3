// Package disk owns the embedded store's contact with the file system: a seam at which tests inject faults, files that
// are read through memory maps, and recovery from the faults that such reads can raise.
package disk

import (
	"io"
	"os"

	"github.com/edsrzf/mmap-go"
)

// FS is every way in which the store changes files.
type FS interface {
	// Open takes the flags of os.OpenFile. A directory can be opened for reading, to be synced.
	Open(path string, flag int) (File, error)
	Rename(from, to string) error
	Remove(path string) error
}

// File is an open file.
type File interface {
	io.WriterAt
	io.Closer
	Sync() error
	Stat() (os.FileInfo, error)
	// Map maps the first length bytes, which need not exist yet. The mapping outlives Close.
	Map(length, protection int) (mmap.MMap, error)
}

// OS is the real file system.
type OS struct{}

// Open opens a file, which is private to the user if it is new.
func (OS) Open(path string, flag int) (File, error) {
	file, err := os.OpenFile(path, flag, 0o600)
	if err != nil {
		return nil, err
	}
	return osFile{file}, nil
}

// Rename is os.Rename.
func (OS) Rename(from, to string) error { return os.Rename(from, to) }

// Remove is os.Remove.
func (OS) Remove(path string) error { return os.Remove(path) }

type osFile struct{ *os.File }

func (f osFile) Map(length, protection int) (mmap.MMap, error) {
	return mmap.MapRegion(f.File, length, protection, 0, 0)
}

// SyncDir makes the names in a directory durable.
func SyncDir(fs FS, path string) error {
	dir, err := fs.Open(path, os.O_RDONLY)
	if err != nil {
		return err
	}
	defer dir.Close()
	return dir.Sync()
}

// Create makes a file that must not exist yet.
func Create(fs FS, path string) (File, error) {
	return fs.Open(path, os.O_RDWR|os.O_CREATE|os.O_EXCL)
}

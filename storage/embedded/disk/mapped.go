package disk

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/edsrzf/mmap-go"
)

// Mapped is a file that may grow while it is read through memory.
type Mapped struct {
	File

	mu   sync.Mutex
	maps []mmap.MMap // ever longer; the earlier ones stay because slices of them may be in use
}

// Bytes gives the file's first length bytes, which are valid until Close. They must be read under Guard.
func (m *Mapped) Bytes(length int64) ([]byte, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var latest mmap.MMap
	if len(m.maps) > 0 {
		latest = m.maps[len(m.maps)-1]
	}
	if int64(len(latest)) < length {
		var err error
		if latest, err = m.Map(max(int(length), 2*len(latest)), mmap.RDONLY); err != nil {
			return nil, err
		}
		m.maps = append(m.maps, latest)
	}
	return latest[:length], nil
}

// Close unmaps the file, and closes it unless that was done before.
func (m *Mapped) Close() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, mapping := range m.maps {
		_ = mapping.Unmap() // fails only for what is not a mapping
	}
	m.maps = nil
	return m.File.Close()
}

// Scratch makes a file without a name in dir, so that no crash can leave it behind.
func Scratch(fs FS, dir string) (File, error) {
	path := filepath.Join(dir, rand.Text()+".scratch")
	file, err := Create(fs, path)
	if err != nil {
		return nil, err
	}
	if err := fs.Remove(path); err != nil && !errors.Is(err, os.ErrNotExist) {
		file.Close()
		return nil, err
	}
	return file, nil
}

// Fault is a panic of the runtime. Reading a mapped file that has been cut short or changed causes one.
type Fault struct {
	Cause runtime.Error
	Stack []byte
}

func (f *Fault) Error() string { return fmt.Sprintf("reading stored data: %v", f.Cause) }

// Guard calls work, and turns a panic of the runtime, a bus error included, into a *Fault.
func Guard(work func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case runtime.Error:
			err = &Fault{Cause: cause, Stack: debug.Stack()}
		default:
			panic(cause)
		}
	}()
	return work()
}

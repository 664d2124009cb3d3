package landed

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"sync"

	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// engine is a DuckDB that starts on first use, as most servers have no stream.
type engine struct {
	options Options
	open    func(memory int64, spillDir string, folders ...string) (*driver.DB, error)

	mu sync.Mutex
	db *driver.DB
}

func (e *engine) get() (_ *driver.DB, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.db != nil {
		return e.db, nil
	}
	if err := os.MkdirAll(e.options.Dir, 0o700); err != nil {
		return nil, err
	}
	e.db, err = e.open(e.options.Memory, filepath.Join(e.options.TempDir, "cubist-spill-"+rand.Text()), e.options.Dir)
	return e.db, err
}

func (e *engine) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.db != nil {
		e.db.Close()
	}
}

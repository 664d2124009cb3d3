package landed

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/cubist-db/cubist/catalog"
)

// Export calls write with each file of some pinned logs.
func (s *Store) Export(ctx context.Context, logs map[string]*catalog.Log, write func(name string, size int64, content io.Reader) error) error {
	for _, file := range filesOf(logs) {
		path, err := s.Path(ctx, file)
		if err != nil {
			return err
		}
		content, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(write(file.ID+extension, file.Bytes, content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

// CheckExport verifies that dir holds what Export gave for the logs.
func CheckExport(dir string, logs map[string]*catalog.Log) error {
	for _, file := range filesOf(logs) {
		if name := file.ID + extension; name != filepath.Base(name) {
			return fmt.Errorf("%q cannot name a landed file", name)
		} else if err := check(filepath.Join(dir, name), file); err != nil {
			return fmt.Errorf("landed file %s: %w", file.ID, err)
		}
	}
	return nil
}

// Import moves the logs' files in from dir, and keeps them until release, by when the logs must be in the catalog.
func (s *Store) Import(ctx context.Context, dir string, logs map[string]*catalog.Log) (release func(), err error) {
	files := filesOf(logs)
	for _, file := range files {
		s.drafts.Store(file.ID, true)
		if err == nil {
			err = errors.Join(os.MkdirAll(s.options.Dir, 0o700), os.Rename(filepath.Join(dir, file.ID+extension), s.path(file.ID)))
		}
		if err == nil {
			err = s.keep(ctx, file)
		}
	}
	return func() {
		for _, file := range files {
			s.drafts.Delete(file.ID)
		}
	}, err
}

func filesOf(logs map[string]*catalog.Log) (files []*catalog.LandedFile) {
	for _, log := range logs {
		files = append(files, log.Files...)
	}
	return files
}

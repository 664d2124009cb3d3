package storage

import (
	"context"
	"errors"
	"io"

	"github.com/cubist-db/cubist/catalog"
)

// Archive is a Store whose segments can be copied out and in as files.
type Archive interface {
	// Export calls write with each file of the cubes' segments, which the caller keeps pinned. Names are relative, with /.
	Export(cubes []*catalog.Cube, write func(name string, size int64, content io.Reader) error) error
	// CheckExport verifies that dir holds what Export gave for the cubes.
	CheckExport(ctx context.Context, dir string, cubes []*catalog.Cube) error
	// Import moves the cubes' files in from dir. Until they are published, Sweep must not run.
	Import(dir string, cubes []*catalog.Cube) error
}

// ErrOccupied is the error of an Import that would replace a file in use. Nothing has been moved.
var ErrOccupied = errors.New("the store is still using files of the same cubes")

// CheckAll verifies the files of the cubes' segments. A stale one is never read, and may be stale because it was damaged.
func CheckAll(ctx context.Context, store Store, cubes []*catalog.Cube) error {
	for _, cube := range cubes {
		for _, segment := range cube.Segments {
			if err := store.Check(ctx, cube, segment); err != nil && !segment.Stale {
				return err
			}
		}
	}
	return nil
}

// Package embedded owns the store that keeps cuboids in local files, as sorted and dictionary-coded Arrow columns.
package embedded

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/build"
	"github.com/cubist-db/cubist/storage/embedded/disk"
	"github.com/cubist-db/cubist/storage/embedded/load"
	"github.com/cubist-db/cubist/storage/embedded/query"
)

const segmentsFolder, distinctFolder = "segments", "distinct"

type store struct {
	*query.Engine
	dir   string
	files build.Files
}

// Open uses the store in a directory, which it makes if need be.
func Open(dir string) (storage.Store, error) { return open(disk.OS{}, dir) }

func open(fs disk.FS, dir string) (storage.Store, error) {
	segments, dictionaries := filepath.Join(dir, segmentsFolder), filepath.Join(dir, distinctFolder)
	if err := errors.Join(os.MkdirAll(segments, 0o700), os.MkdirAll(dictionaries, 0o700)); err != nil {
		return nil, err
	}
	if err := disk.SyncDir(fs, dir); err != nil {
		return nil, err
	}
	files := build.NewFiles(fs, segments, dictionaries)
	return &store{Engine: query.New(files.Segments, files.Distinct), dir: dir, files: files}, nil
}

func (s *store) Load(ctx context.Context, spec *storage.Load) (storage.Loader, error) {
	return load.New(ctx, s.files, spec)
}

func (s *store) Merge(ctx context.Context, cube *catalog.Cube, segments []*catalog.Segment, cuboids [][]int, limits storage.Limits) (storage.Draft, error) {
	return s.files.Merge(ctx, cube, segments, cuboids, limits)
}

func (s *store) Check(_ context.Context, cube *catalog.Cube, segment *catalog.Segment) error {
	if len(segment.Cuboids) == 0 {
		return nil
	}
	manifest, err := s.files.Segments.Check(segment.ID)
	if err != nil {
		return err
	}
	for measure, mark := range manifest.Distinct {
		if err := s.files.Distinct.Ref(cube, measure).Check(segment.ID, mark); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) Sweep(ctx context.Context, live []*catalog.Cube) error {
	ids := map[string]bool{}
	for _, cube := range live {
		for _, segment := range cube.Segments {
			ids[segment.ID] = true
		}
	}
	return errors.Join(s.files.Segments.Sweep(ids), s.files.Distinct.Sweep(live), s.compact(ctx, live))
}

func (s *store) Close() error {
	s.files.Segments.CloseAllBut(nil)
	s.files.Distinct.Close()
	return nil
}

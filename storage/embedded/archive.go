package embedded

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/disk"
	"github.com/cubist-db/cubist/storage/embedded/distinct"
	"github.com/cubist-db/cubist/storage/embedded/segment"
)

// filesOf names the files that the cubes may have, with the dictionary of each that is one.
func (s *store) filesOf(cubes []*catalog.Cube) map[string]*distinct.Ref {
	files := map[string]*distinct.Ref{}
	for _, cube := range cubes {
		for _, built := range cube.Segments {
			if len(built.Cuboids) > 0 {
				files[segmentsFolder+"/"+segment.FileName(built.ID)] = nil
			}
		}
		for i, measure := range cube.Measures {
			if measure.Kind == catalog.Distinct && len(cube.Segments) > 0 {
				ref := s.files.Distinct.Ref(cube, i)
				files[distinctFolder+"/"+ref.Name()] = &ref
			}
		}
	}
	return files
}

func (s *store) Export(cubes []*catalog.Cube, write func(name string, size int64, content io.Reader) error) error {
	files := s.filesOf(cubes)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := s.export(name, files[name], write); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) export(name string, dictionary *distinct.Ref, write func(string, int64, io.Reader) error) error {
	file, err := os.Open(filepath.Join(s.dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil // small integers need no dictionary, and Check finds any other lack
	} else if err != nil {
		return err
	}
	defer file.Close()
	if dictionary != nil {
		size, content, err := dictionary.Committed(file)
		if err != nil {
			return err
		}
		return write(name, size, content)
	}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	return write(name, info.Size(), file)
}

func (s *store) CheckExport(ctx context.Context, dir string, cubes []*catalog.Cube) error {
	exported, err := Open(dir)
	if err != nil {
		return err
	}
	defer exported.Close()
	return storage.CheckAll(ctx, exported, cubes)
}

func (s *store) Import(dir string, cubes []*catalog.Cube) error {
	files := s.filesOf(cubes)
	for name, dictionary := range files {
		if _, err := os.Stat(filepath.Join(dir, name)); errors.Is(err, fs.ErrNotExist) || !filepath.IsLocal(name) {
			delete(files, name)
		} else if _, err := os.Stat(filepath.Join(s.dir, name)); err == nil || dictionary != nil && dictionary.InUse() {
			return storage.ErrOccupied
		}
	}
	for name := range files {
		if err := os.Rename(filepath.Join(dir, name), filepath.Join(s.dir, name)); err != nil {
			return err
		}
	}
	return errors.Join(disk.SyncDir(disk.OS{}, filepath.Join(s.dir, segmentsFolder)), disk.SyncDir(disk.OS{}, filepath.Join(s.dir, distinctFolder)))
}

// Package backup owns the file that `cubist backup` writes and `cubist restore` reads: a tar archive, compressed with
// Zstandard, of a manifest with the catalog, and then the store's files.
package backup

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/storage"
)

const (
	// format rises when an older release could no longer read a backup.
	format       = 1
	manifestName = "cubist-backup.json"
	storeFolder  = "cubes/"
	// landedFolder lies within it, and holds the events of streams.
	landedFolder = "landed/"
)

type manifest struct {
	Format  int
	Release string
	Taken   time.Time
	Data    bool
	Catalog *catalog.Image
}

func archiveOf(s admin.Caller) (storage.Archive, error) {
	if archive, ok := s.Store.(storage.Archive); ok {
		return archive, nil
	}
	return nil, sqlerr.Unsupported("this server's cubes are not in files, so a backup can hold only the catalog").WithHint("Use --catalog-only.")
}

// Write backs up one version of the catalog, and with data its segments. Builds and queries go on meanwhile.
func Write(ctx context.Context, s admin.Caller, to io.Writer, data bool) error {
	return s.Change(access.Operate, access.Event{Action: "back up"}, func() error {
		archive, err := archiveOf(s)
		if err != nil && data {
			return err
		}
		v := s.Catalog.Pin()
		defer v.Release()
		image, err := v.Image(data)
		if err == nil && data {
			err = storage.CheckAll(ctx, s.Store, v.Stored()) // better now than at the restore
		}
		if err != nil {
			return err
		}
		head, err := json.Marshal(manifest{Format: format, Release: s.Release, Taken: time.Now().UTC(), Data: data, Catalog: image})
		if err != nil {
			return err
		}
		// One thread, so that queries keep theirs.
		compressed, err := zstd.NewWriter(to, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1))
		if err != nil {
			return err
		}
		files := tar.NewWriter(compressed)
		err = add(files, manifestName, int64(len(head)), bytes.NewReader(head))
		if err == nil && data {
			err = archive.Export(v.Stored(), func(name string, size int64, content io.Reader) error {
				return add(files, storeFolder+name, size, content)
			})
		}
		if err == nil && data {
			err = s.Landed.Export(ctx, v.Logs, func(name string, size int64, content io.Reader) error {
				return add(files, storeFolder+landedFolder+name, size, content)
			})
		}
		// After an error the file is left without its end, so that it cannot pass for a whole one.
		if err == nil {
			err = files.Close()
		}
		if err != nil {
			return err
		}
		return compressed.Close()
	})
}

func add(files *tar.Writer, name string, size int64, content io.Reader) error {
	if err := files.WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o600, ModTime: time.Now()}); err != nil {
		return err
	}
	_, err := io.CopyN(files, content, size)
	return err
}

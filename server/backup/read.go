package backup

import (
	"archive/tar"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/jackc/pgerrcode"
	"github.com/klauspost/compress/zstd"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

const maxManifest = 1 << 30

func errDamaged(cause error) error {
	return sqlerr.New(pgerrcode.InvalidBinaryRepresentation, "the backup is damaged or cut short, and nothing was changed: %w", cause)
}

// unpack reads a whole backup, and puts the store's files in dir.
func unpack(from io.Reader, dir string) (*manifest, error) {
	compressed, err := zstd.NewReader(from, zstd.WithDecoderConcurrency(1))
	if err != nil {
		return nil, err
	}
	defer compressed.Close()
	files := tar.NewReader(compressed)
	head, err := readManifest(files)
	if err != nil {
		return nil, err
	}
	for err == nil {
		var header *tar.Header
		if header, err = files.Next(); err == nil {
			err = extract(dir, header, files)
		}
	}
	if errors.Is(err, io.EOF) {
		_, err = io.Copy(io.Discard, compressed) // its checksum comes last
	}
	if _, local := errors.AsType[*fs.PathError](err); err != nil && !local {
		err = errDamaged(err)
	}
	return head, err
}

func readManifest(files *tar.Reader) (*manifest, error) {
	header, err := files.Next()
	if err != nil && !errors.Is(err, zstd.ErrMagicMismatch) && !errors.Is(err, tar.ErrHeader) {
		return nil, errDamaged(err)
	} else if err != nil || header.Name != manifestName || header.Size > maxManifest {
		return nil, sqlerr.New(pgerrcode.InvalidBinaryRepresentation, "this is not a file that `cubist backup` wrote")
	}
	// A newer manifest may have any shape, so its format counts for more than an error in the rest.
	head := new(manifest)
	switch err := json.NewDecoder(files).Decode(head); {
	case head.Format > format:
		return nil, sqlerr.Unsupported("the backup has format %d, from Cubist %s, and this release reads format %d: use a newer release", head.Format, head.Release, format)
	case err != nil:
		return nil, errDamaged(err)
	case head.Catalog == nil:
		return nil, errDamaged(errors.New("it has no catalog"))
	}
	return head, nil
}

func extract(dir string, header *tar.Header, content io.Reader) error {
	name, inStore := strings.CutPrefix(header.Name, storeFolder)
	if !inStore || !filepath.IsLocal(name) || header.Typeflag != tar.TypeReg {
		return errors.New("it holds a file that is not a cube's")
	}
	path := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}

package catalog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/zeebo/xxh3"
	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// format is the version of the records' layout. It rises when an older release could no longer read them.
const format = 1

const fileName = "catalog.db"

// backend keeps the records of the latest version.
type backend interface {
	load() (number uint64, all records, err error)
	// commit stores all of the changes or none.
	commit(number uint64, changes records) error
	close() error
}

var (
	metaBucket    = []byte("meta")
	recordsBucket = []byte("records")
	formatKey     = []byte("format")
)

type boltBackend struct{ db *bbolt.DB }

func openBolt(dir string) (backend, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, fileName)
	// The wait lets a process that has just been killed give up its lock.
	db, err := bbolt.Open(path, 0o600, &bbolt.Options{Timeout: time.Second})
	if errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrLocked
	} else if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	if err := prepare(db); err != nil {
		return nil, errors.Join(fmt.Errorf("open %s: %w", path, err), db.Close())
	}
	return boltBackend{db}, nil
}

// Lock makes dir count as in use until unlock is called, for a process whose catalog is elsewhere.
func Lock(dir string) (unlock func() error, err error) {
	held, err := openBolt(dir)
	if err != nil {
		return nil, err
	}
	return held.close, nil
}

// InUse reports whether a process has the catalog in dir open.
func InUse(dir string) bool {
	db, err := bbolt.Open(filepath.Join(dir, fileName), 0o600, &bbolt.Options{ReadOnly: true, Timeout: time.Nanosecond})
	if err == nil {
		_ = db.Close()
	}
	return errors.Is(err, bolterrors.ErrTimeout)
}

// prepare writes only to a new catalog, so that an old one opens on a full disk.
func prepare(db *bbolt.DB) error {
	var found string
	err := db.View(func(tx *bbolt.Tx) error {
		if meta := tx.Bucket(metaBucket); meta != nil {
			found = string(meta.Get(formatKey))
		}
		return nil
	})
	switch {
	case err != nil, found == strconv.Itoa(format):
		return err
	case found == "":
		return db.Update(createBuckets)
	}
	return errFormat(found)
}

func errFormat(found string) error {
	return fmt.Errorf("the catalog has format %s, and this release of Cubist reads format %d: use a newer release", found, format)
}

func createBuckets(tx *bbolt.Tx) error {
	meta, err := tx.CreateBucket(metaBucket)
	if err != nil {
		return err
	}
	if _, err := tx.CreateBucket(recordsBucket); err != nil {
		return err
	}
	return meta.Put(formatKey, []byte(strconv.Itoa(format)))
}

const checksumSize = 8

// sealed gives a record followed by its checksum, as bbolt has none for what it stores.
func sealed(key, data []byte) []byte {
	return binary.LittleEndian.AppendUint64(slices.Clip(data), xxh3.HashSeed(data, xxh3.Hash(key)))
}

// dispensable reports whether the loss of a record costs no more than a rebuild.
func dispensable(key string) bool {
	kind, _, _ := strings.Cut(key, "/")
	return slices.Contains([]string{"segment", "cube", "job", "history"}, kind)
}

func (b boltBackend) load() (number uint64, all records, err error) {
	all = records{}
	err = b.db.View(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket(recordsBucket)
		number = bucket.Sequence()
		return bucket.ForEach(func(key, data []byte) error {
			if end := len(data) - checksumSize; end >= 0 && bytes.Equal(sealed(key, data[:end]), data) {
				all[string(key)] = bytes.Clone(data[:end])
			} else if !dispensable(string(key)) {
				return fmt.Errorf("the record %q of %s does not match its checksum: restore a backup, or start on an empty data directory", key, b.db.Path())
			}
			return nil
		})
	})
	return number, all, err
}

func (b boltBackend) commit(number uint64, changes records) error {
	err := b.db.Update(func(tx *bbolt.Tx) error {
		bucket := tx.Bucket(recordsBucket)
		for key, data := range changes {
			var err error
			if data == nil {
				err = bucket.Delete([]byte(key))
			} else {
				err = bucket.Put([]byte(key), sealed([]byte(key), data))
			}
			if err != nil {
				return err
			}
		}
		return bucket.SetSequence(number)
	})
	if err != nil {
		return fmt.Errorf("write the catalog: %w", err)
	}
	return nil
}

func (b boltBackend) close() error { return b.db.Close() }

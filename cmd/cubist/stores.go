package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"

	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/clickhouse"
	"github.com/cubist-db/cubist/storage/embedded"
)

const ownerFile = "storage-owner"

func (s *server) openStore(url string) (storage.Store, error) {
	if url == "" {
		return embedded.Open(s.data.path("cubes"))
	}
	owner, err := s.data.owner()
	if err != nil {
		return nil, err
	}
	store, err := clickhouse.Open(context.Background(), clickhouse.Options{URL: url, Owner: owner})
	if err != nil {
		return nil, fmt.Errorf("--storage: %w", err)
	}
	return store, nil
}

// owner gives the name under which this directory's catalog keeps tables in ClickHouse.
func (d dataDir) owner() (string, error) {
	data, err := os.ReadFile(d.path(ownerFile))
	if owner := strings.TrimSpace(string(data)); owner != "" || err != nil && !errors.Is(err, fs.ErrNotExist) {
		return owner, err
	}
	owner := strings.ToLower(rand.Text()[:10])
	return owner, writeSynced(d.path(ownerFile), owner+"\n")
}

package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/clickhouse"
	"github.com/cubist-db/cubist/storage/embedded"
)

const (
	ownerFile = "storage-owner"
	// sharedFile marks a data directory whose catalog is elsewhere.
	sharedFile = "catalog-is-shared"

	allRole, queryRole, jobRole = "all", "query", "job"
)

// storeFlags say where the cubes and the catalog are, if not in the data directory.
type storeFlags struct {
	storage, catalog, role string
	lease                  time.Duration
}

func (f *storeFlags) add(flags *pflag.FlagSet) {
	flags.StringVar(&f.storage, "storage", "", "keep the cubes in ClickHouse, at this `URL`: "+chclient.Form+"[?cluster=NAME]")
	flags.StringVar(&f.catalog, "catalog", "", "share the catalog with other nodes in PostgreSQL, at this `URL`: postgres://USER:PASSWORD@HOST:PORT/DATABASE")
	flags.StringVar(&f.role, "role", allRole, "what this node does: query, job or all")
	flags.DurationVar(&f.lease, "lease", 10*time.Second, "how long the other nodes wait for this one if it falls silent")
}

func (f *storeFlags) check() error {
	switch {
	case !slices.Contains([]string{"", allRole, queryRole, jobRole}, f.role):
		return fmt.Errorf("--role must be query, job or all, not %q", f.role)
	case f.catalog == "" && (f.role == queryRole || f.role == jobRole):
		return fmt.Errorf("--role %s needs other nodes, which share a catalog: give --catalog and --storage", f.role)
	case f.catalog == "":
		return nil
	case f.storage == "":
		return errors.New("--catalog is for several nodes, and the embedded store can serve only one: give --storage too")
	case f.lease < time.Second:
		return errors.New("--lease must be at least 1s")
	}
	return nil
}

func (s *server) openCatalog(flags *storeFlags) (err error) {
	if flags.catalog == "" {
		if s.Catalog, err = catalog.Open(string(s.data), bind.Project); err != nil {
			return err
		}
		_ = os.Remove(s.data.path(sharedFile))
		return nil
	}
	address, err := chclient.Parse(flags.storage)
	if err != nil {
		return fmt.Errorf("--storage: %w", err)
	}
	unlock, err := catalog.Lock(string(s.data))
	if err != nil {
		return err
	}
	s.closers = append(s.closers, unlock)
	if err := os.WriteFile(s.data.path(sharedFile), nil, 0o600); err != nil {
		return err
	}
	// Nodes may enter a cluster by different servers.
	options := catalog.NodeOptions{Storage: cmp.Or(address.Cluster, address.Host) + "/" + address.Database, Lease: flags.lease, Log: s.Log}
	if s.Catalog, err = catalog.OpenShared(flags.catalog, bind.Project, options); err != nil {
		return fmt.Errorf("--catalog: %w", err)
	}
	return nil
}

func (s *server) openStore(url string) (_ storage.Store, err error) {
	if url == "" {
		return embedded.Open(s.data.path("cubes"))
	}
	options := clickhouse.Options{URL: url}
	if node := s.Catalog.Node(); node != nil {
		options.Owner, options.Node = node.Owner(), node
	} else if options.Owner, err = s.data.owner(); err != nil {
		return nil, err
	}
	store, err := clickhouse.Open(context.Background(), options)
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

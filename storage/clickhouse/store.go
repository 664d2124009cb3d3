// Package clickhouse owns the store that keeps cuboids in ClickHouse, on one server or in shards. ClickHouse aggregates,
// merges, filters and rolls up; this package writes the SQL, and turns values into columns that lose nothing.
package clickhouse

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

const (
	connections = 64
	// cachedLists bounds the lists of an attribute's values, and of a lookup's rows, that are kept.
	cachedLists = 256
)

// Options say where a store is, and whose.
type Options struct {
	URL string
	// Owner tells one installation's tables from those of others in the same database. It is letters and digits.
	Owner string
	// Node is nil unless several nodes share the store.
	Node Node
}

// Node is this process among those that share a store.
type Node interface {
	// Term is higher for each node that takes over the jobs. No node removes what was written in a later term.
	Term() int64
	// Protected reports whether the other nodes have known of this one's pins ever since they were taken.
	Protected() bool
}

type alone struct{}

func (alone) Term() int64     { return 0 }
func (alone) Protected() bool { return true }

type store struct {
	*servers
	prefix string // of its tables' names
	node   Node

	shelf     string // the table of landed files, which lacks the prefix
	shelfMade atomic.Bool

	inventory inventory
	lists     *lru.Cache[string, value.Table]

	mu    sync.Mutex
	inUse map[string]bool // the IDs of the drafts and loads under way
}

// Open connects to ClickHouse. The first build makes the database, if need be.
func Open(ctx context.Context, options Options) (storage.Store, error) {
	address, err := chclient.Parse(options.URL)
	if err != nil {
		return nil, err
	}
	s := &store{prefix: "cubist_" + options.Owner + "_", shelf: "cubist_landed_" + options.Owner, node: options.Node, inUse: map[string]bool{}}
	if s.node == nil {
		s.node = alone{}
	}
	s.lists, _ = lru.New[string, value.Table](cachedLists)
	s.inventory.cellsRead, _ = lru.New[uint64, int64](cachedCounts)
	if s.servers, err = newServers(address); err != nil {
		return nil, err
	}
	if _, err := s.shards(ctx); err != nil {
		_ = s.Close()
		return nil, err
	}
	return s, nil
}

func (s *store) tableOf(l *layout, attributes []int) string { return s.prefix + l.digest(attributes) }

// claim makes an ID that Sweep leaves alone until it is released. It is also the ID of a partition: the term, and a serial.
func (s *store) claim() string {
	id := fmt.Sprintf("%d-%d", s.node.Term(), rand.Int64())
	s.mu.Lock()
	defer s.mu.Unlock()
	s.inUse[id] = true
	return id
}

func (s *store) release(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.inUse, id)
}

func splitID(id string) (term, serial int64) {
	_, _ = fmt.Sscanf(id, "%d-%d", &term, &serial)
	return term, serial
}

func inSegments(ids ...string) string { return "_partition_id IN (" + chclient.QuoteAll(ids) + ")" }

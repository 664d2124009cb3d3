package catalog

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/rs/zerolog"
)

// NodeOptions say how a node takes part in a shared catalog.
type NodeOptions struct {
	// Storage tells one store from another. All nodes must have the same.
	Storage string
	// Lease is how long the others wait for a node that has fallen silent.
	Lease time.Duration
	Log   zerolog.Logger
}

// Node is one of the processes that share a catalog. Each tells the others the oldest version that it has pinned, and at
// most one holds the lease on the jobs. Only that one adds segments, or removes them from the store.
type Node struct {
	NodeOptions
	name    string
	catalog *Catalog
	db      *postgresBackend

	wake  chan struct{} // another node has written
	stop  context.CancelFunc
	tasks sync.WaitGroup

	// protectedUntil is nil unless the other nodes know of all this one's pins.
	protectedUntil atomic.Pointer[time.Time]
	term           atomic.Int64
	report         atomic.Pointer[[]byte]

	// These need the catalog's lock.
	horizon   uint64           // the oldest version that another node may read
	termStart uint64           // the first version of this node's term
	unbound   map[string]error // the projects that this node cannot bind

	// These belong to the goroutine that sends heartbeats.
	knownUntil time.Time
	knownSince uint64 // the version from which the others have known of this node without a break
	reports    int64
}

// OpenShared opens the catalog that nodes share in a PostgreSQL database, or starts an empty one there.
func OpenShared(url string, bind Binder, options NodeOptions) (*Catalog, error) {
	db, err := openPostgres(url, options.Lease)
	if err != nil {
		return nil, err
	}
	host, _ := os.Hostname()
	c := &Catalog{backend: db, bind: bind}
	n := &Node{
		NodeOptions: options, name: fmt.Sprintf("%s/%d/%.6s", host, os.Getpid(), rand.Text()), catalog: c, db: db,
		wake: make(chan struct{}, 1), unbound: map[string]error{},
	}
	c.node, db.term = n, n.term.Load
	c.current.Store(&Version{Projects: map[string]*Project{}, Users: map[string]*User{}, Jobs: map[string]*Job{}, Logs: map[string]*Log{}, next: make(chan struct{})})
	ctx, stop := context.WithCancel(context.Background())
	n.stop = stop
	if err := n.join(); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	n.tasks.Go(func() { n.keepInTouch(ctx) })
	n.tasks.Go(func() { n.listen(ctx) })
	return c, nil
}

func (n *Node) join() error {
	if err := n.heartbeat(); err != nil {
		return err
	}
	var name, storage string
	err := n.db.row("SELECT name, storage FROM cubist_nodes WHERE storage <> $1 AND expires > now()", []any{n.Storage}, &name, &storage)
	if err == nil {
		return fmt.Errorf("node %s keeps its cubes in %s, and this one would in %s: all nodes need the same storage", name, storage, n.Storage)
	} else if !errors.Is(err, pgx.ErrNoRows) {
		return err
	}
	n.catalog.mu.Lock()
	defer n.catalog.mu.Unlock()
	for _, err := range n.unbound {
		return err
	}
	return nil
}

func (n *Node) leave() {
	n.stop()
	n.tasks.Wait()
	n.protectedUntil.Store(nil)
	_ = n.db.exec("DELETE FROM cubist_nodes WHERE name = $1", n.name) // or else it expires
}

// Node is nil unless the catalog is shared.
func (c *Catalog) Node() *Node { return c.node }

// Owner is the same for all nodes of one catalog, and for no others.
func (n *Node) Owner() string { return n.db.owner }

// Term is that in which this node has the jobs, or 0.
func (n *Node) Term() int64 { return n.term.Load() }

// Protected reports whether the other nodes have known of this one's pins ever since they were taken.
func (n *Node) Protected() bool {
	until := n.protectedUntil.Load()
	return until != nil && time.Now().Before(*until)
}

// beat is the time between a node's signs of life.
func (n *Node) beat() time.Duration { return min(time.Second, n.Lease/8) }

// trustedUntil gives the end of a lease that was asked for at some time. The margin is for clocks that run at other speeds.
func (n *Node) trustedUntil(asked time.Time) time.Time { return asked.Add(n.Lease * 9 / 10) }

func (n *Node) keepInTouch(ctx context.Context) {
	failing := false
	for {
		select {
		case <-ctx.Done():
			return
		case <-n.wake:
		case <-time.After(n.beat()):
		}
		err := n.heartbeat()
		if err != nil && !failing {
			n.Log.Warn().Err(err).Msg("out of touch with the other nodes")
		} else if err == nil && failing {
			n.Log.Info().Msg("in touch with the other nodes again")
		}
		failing = err != nil
	}
}

// listen only hastens what the next heartbeat would do.
func (n *Node) listen(ctx context.Context) {
	for ; ctx.Err() == nil; sleep(ctx, n.beat()) {
		conn, err := pgx.ConnectConfig(ctx, n.db.pool.Config().ConnConfig)
		if err != nil {
			continue
		}
		for _, err = conn.Exec(ctx, "LISTEN cubist"); err == nil; _, err = conn.WaitForNotification(ctx) {
			select {
			case n.wake <- struct{}{}:
			default:
			}
		}
		_ = conn.Close(ctx)
	}
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// heartbeat catches up, says what this node reads, and learns what the others do.
func (n *Node) heartbeat() error {
	c := n.catalog
	if err := c.Refresh(); err != nil {
		return err
	}
	asked := time.Now()
	oldest, seen := c.pinnedRange()
	var horizon uint64
	var report []byte
	// A node that joins after this statement starts with seen or a later version.
	err := n.db.row(`WITH alive AS (INSERT INTO cubist_nodes VALUES ($1, $2, $3, $4, now() + $5)
			ON CONFLICT (name) DO UPDATE SET oldest = excluded.oldest, seen = excluded.seen, expires = excluded.expires)
		SELECT least($4, (SELECT min(oldest) FROM cubist_nodes WHERE name <> $1 AND expires > now())), reports, CASE WHEN reports <> $6 THEN report END
		FROM cubist_state`, []any{n.name, n.Storage, oldest, seen, n.Lease, n.reports}, &horizon, &n.reports, &report)
	if err != nil {
		return err
	}
	if report != nil {
		n.report.Store(&report)
	}
	if !time.Now().Before(n.knownUntil) { // the others may have removed whatever the latest version does not have
		n.protectedUntil.Store(nil)
		if err := c.Refresh(); err != nil {
			return err
		}
		oldest, n.knownSince = c.pinnedRange()
	}
	until := n.trustedUntil(asked)
	if n.knownUntil = until; oldest >= n.knownSince {
		n.protectedUntil.Store(&until)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	n.horizon = horizon
	return nil
}

// pinnedRange gives the oldest version that this node has pinned, and the latest that it has.
func (c *Catalog) pinnedRange() (oldest, latest uint64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forgetUnpinned()
	latest = c.current.Load().Number
	for _, v := range c.superseded {
		if v.pins.Load() > 0 {
			return v.Number, latest
		}
	}
	return latest, latest
}

// mayBeRead reports whether another node may read a superseded version, or one after it that this node has passed over. Only
// the holder of the lease needs to know, and it adds all segments, so the versions that it passes over have no others.
func (n *Node) mayBeRead(v *Version) bool { return n != nil && n.Term() != 0 && v.until > n.horizon }

// KnowsAllPins reports whether Live covers what every node may read.
func (c *Catalog) KnowsAllPins() bool {
	n := c.node
	if n == nil {
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	// A commit that seemed to fail may have gone through.
	return c.refresh() == nil && n.Term() != 0 && n.horizon >= n.termStart && len(n.unbound) == 0
}

// Settle waits until all nodes have the latest version, or for as long as a silent one counts as alive.
func (n *Node) Settle(ctx context.Context) {
	number, deadline := n.catalog.Current().Number, time.Now().Add(n.Lease)
	for behind := true; behind && ctx.Err() == nil && time.Now().Before(deadline); {
		if n.db.row("SELECT EXISTS (SELECT FROM cubist_nodes WHERE seen < $1 AND name <> $2 AND expires > now())", []any{number, n.name}, &behind) != nil {
			return
		} else if behind {
			sleep(ctx, pollInterval)
		}
	}
}

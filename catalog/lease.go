package catalog

import (
	"context"
	"errors"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

const pollInterval = 20 * time.Millisecond

// Lead calls work whenever this node holds the lease on the jobs, with a context that ends when it no longer does. It
// returns once ctx and work have ended.
func (n *Node) Lead(ctx context.Context, work func(context.Context)) {
	for ; ctx.Err() == nil; sleep(ctx, n.beat()) {
		asked := time.Now()
		var term int64
		err := n.db.row(`UPDATE cubist_state SET holder = $1, term = term + 1, expires = now() + $2 WHERE expires < now() RETURNING term`,
			[]any{n.name, n.Lease}, &term)
		if err != nil {
			continue
		}
		if n.begin(term) == nil {
			n.Log.Info().Int64("term", term).Msg("this node has taken over the jobs")
			n.hold(ctx, asked, work)
		}
		n.term.Store(0)
		_ = n.db.exec("UPDATE cubist_state SET holder = NULL, expires = '-infinity' WHERE term = $1", term) // or else it expires
	}
}

// begin starts from all that the last holder committed, as it can commit no more.
func (n *Node) begin(term int64) error {
	c := n.catalog
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.refresh(); err != nil {
		return err
	}
	n.termStart = c.current.Load().Number
	n.term.Store(term)
	return nil
}

func (n *Node) hold(parent context.Context, asked time.Time, work func(context.Context)) {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	expiry := time.AfterFunc(time.Until(n.trustedUntil(asked)), cancel)
	defer expiry.Stop()
	done := make(chan struct{})
	go func() {
		defer close(done)
		work(ctx)
	}()
	for sleep(ctx, n.beat()); ctx.Err() == nil; sleep(ctx, n.beat()) {
		asked = time.Now()
		err := n.db.row("UPDATE cubist_state SET expires = now() + $2 WHERE term = $1 RETURNING term", []any{n.Term(), n.Lease}, new(int64))
		if err == nil {
			expiry.Reset(time.Until(n.trustedUntil(asked)))
		} else if errors.Is(err, pgx.ErrNoRows) {
			cancel()
		}
	}
	if <-done; parent.Err() == nil {
		n.Log.Warn().Int64("term", n.Term()).Msg("this node has lost its lease on the jobs")
	}
}

// Report tells all nodes what the holder of the lease knows, in place of its last report.
func (n *Node) Report(report []byte) error {
	return n.db.exec("UPDATE cubist_state SET report = $2, reports = reports + 1 WHERE term = $1 RETURNING pg_notify('cubist', '')", n.Term(), report)
}

// LastReport is nil if there has been none. It is the same pointer until there is another.
func (n *Node) LastReport() *[]byte { return n.report.Load() }

// Ask sends a request to the holder of the lease, waits for one if need be, and gives its reply.
func (n *Node) Ask(ctx context.Context, request []byte) (reply []byte, err error) {
	var id int64
	patience := 2 * n.Lease
	if err := n.db.row("INSERT INTO cubist_requests (request, expires) VALUES ($1, now() + $2) RETURNING id", []any{request, patience}, &id); err != nil {
		return nil, err
	}
	// Those that other nodes have left behind go too.
	defer func() {
		_ = n.db.exec("DELETE FROM cubist_requests WHERE id = $1 OR expires < now() - interval '1 hour'", id)
	}()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); sleep(ctx, pollInterval) {
		if err := n.db.row("SELECT reply FROM cubist_requests WHERE id = $1", []any{id}, &reply); err != nil || reply != nil || ctx.Err() != nil {
			return reply, errors.Join(err, ctx.Err())
		}
	}
	return nil, sqlerr.New(pgerrcode.CannotConnectNow, "no node that runs jobs has answered within %v", patience).
		WithHint("Start one with --role job or --role all.")
}

// Answer replies to the requests that are waiting, each at most once.
func (n *Node) Answer(answer func(request []byte) (reply []byte)) error {
	for {
		var id int64
		var request []byte
		err := n.db.row(`UPDATE cubist_requests SET taken = true WHERE NOT taken AND (SELECT term FROM cubist_state) = $1
			AND id = (SELECT min(id) FROM cubist_requests WHERE NOT taken AND expires > now()) RETURNING id, request`, []any{n.Term()}, &id, &request)
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err == nil {
			err = n.db.exec("UPDATE cubist_requests SET reply = $2 WHERE id = $1", id, answer(request))
		}
		if err != nil {
			return err
		}
	}
}

// Tidy forgets the nodes that have long been silent.
func (n *Node) Tidy() error {
	return n.db.exec("DELETE FROM cubist_nodes WHERE expires < now() - interval '1 hour'")
}

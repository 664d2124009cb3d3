package postgres

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/pushdown"
)

const (
	maxIdleTime   = time.Minute
	firstPatience = time.Second
)

// pool hands out at most a fixed number of connections, first come first served, and opens them when they are needed.
//
// Background snapshots leave one connection to queries. Where there is only one, a query that has waited for a while
// evicts the snapshot. That while doubles with each eviction, so the build gets its turn too.
type pool struct {
	config     *pgconn.Config
	name       string
	slots      chan struct{} // a token for each connection in use
	background chan struct{} // and one more for each that a background snapshot holds
	waiting    atomic.Int32

	mu       sync.Mutex
	idle     []*conn     // the most recently used last
	reaper   *time.Timer // is due when the first of them has been idle for too long
	closed   bool
	evict    func() // ends the background snapshot that holds the only connection
	patience time.Duration
}

func newPool(config *pgconn.Config, name string, size int) *pool {
	p := &pool{
		config: config, name: name, patience: firstPatience,
		slots: make(chan struct{}, size), background: make(chan struct{}, max(1, size-1)),
	}
	p.reaper = time.AfterFunc(maxIdleTime, p.reap)
	return p
}

func tryTake(tokens chan<- struct{}) bool {
	select {
	case tokens <- struct{}{}:
		return true
	default:
		return false
	}
}

// take waits for a token.
func (p *pool) take(ctx context.Context, tokens chan<- struct{}) error {
	if tryTake(tokens) {
		return nil
	}
	p.waiting.Add(1)
	defer p.waiting.Add(-1)
	select {
	case tokens <- struct{}{}:
		return nil
	case <-ctx.Done():
		return busyError{sqlerr.From(context.Cause(ctx)).
			WithDetail("It was waiting for one of the %d connections to %s.", cap(p.slots), p.name).
			WithHint("Raise pushdown.connections in the project file.")}
	}
}

type busyError struct{ error }

func (e busyError) Unwrap() []error { return []error{e.error, pushdown.ErrBusy} }

// reserve waits for the right to one connection, which release gives back.
func (p *pool) reserve(ctx context.Context) error {
	if cap(p.slots) == 1 && len(p.slots) == 1 && !pushdown.IsBackground(ctx) {
		waiting, stop := context.WithCancel(ctx)
		defer stop()
		go p.losePatience(waiting)
	}
	return p.take(ctx, p.slots)
}

func (p *pool) losePatience(waiting context.Context) {
	for {
		p.mu.Lock()
		patience := p.patience
		p.mu.Unlock()
		select {
		case <-waiting.Done():
			return
		case <-time.After(patience):
		}
		p.mu.Lock()
		evict := p.evict
		if evict != nil {
			p.evict, p.patience = nil, 2*p.patience
		}
		p.mu.Unlock()
		if evict != nil {
			evict()
		}
	}
}

// reserveBackground is reserve for a background snapshot, and is undone by releaseBackground.
func (p *pool) reserveBackground(ctx context.Context) error {
	if err := p.take(ctx, p.background); err != nil {
		return err
	}
	err := p.take(ctx, p.slots)
	if err != nil {
		<-p.background
	}
	return err
}

// reserveSpare is reserveBackground for a connection that nobody else wants just now.
func (p *pool) reserveSpare() bool {
	if p.waiting.Load() > 0 || !tryTake(p.background) {
		return false
	}
	if !tryTake(p.slots) {
		<-p.background
		return false
	}
	return true
}

// allowEviction says how to end the background snapshot that has just begun.
func (p *pool) allowEviction(evict func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if cap(p.slots) == 1 {
		p.evict = evict
	}
}

// releaseBackground takes back a snapshot's connection, and notes whether it got a scan done on it.
func (p *pool) releaseBackground(c *conn, scanned bool) {
	p.mu.Lock()
	if p.evict != nil && scanned {
		p.patience = max(firstPatience, p.patience*3/4)
	}
	p.evict = nil
	p.mu.Unlock()
	p.release(c)
	<-p.background
}

// connect calls first on a connection, for which the caller holds a reservation. If an idle one turns out to have died,
// first is called again on another. The caller releases the result, which may be nil, even after an error.
func (p *pool) connect(ctx context.Context, first func(*conn) error) (*conn, error) {
	for c := p.takeIdle(); c != nil; c = p.takeIdle() {
		if err := first(c); !errors.As(err, new(silentError)) {
			return c, err
		}
		c.close()
	}
	pg, err := pgconn.ConnectConfig(ctx, p.config)
	if err != nil {
		if ctx.Err() != nil {
			return nil, sqlerr.From(context.Cause(ctx))
		}
		return nil, sqlerr.New(pgerrcode.ConnectionFailure, "cannot connect to the source %s: %s", p.name, connectCause(err))
	}
	c := &conn{pg: pg, source: p.name}
	return c, first(c)
}

func (p *pool) takeIdle() *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	c := p.idle[len(p.idle)-1]
	p.idle = p.idle[:len(p.idle)-1]
	return c
}

// release ends a reservation, and keeps c, which may be nil, if it is fit for another client.
func (p *pool) release(c *conn) {
	p.mu.Lock()
	unwanted := c
	if c != nil && c.reusable() && !p.closed {
		c.idleSince, unwanted = time.Now(), nil
		p.idle = append(p.idle, c)
		if len(p.idle) == 1 {
			p.reaper.Reset(maxIdleTime)
		}
	}
	p.mu.Unlock()
	if unwanted != nil {
		unwanted.close()
	}
	<-p.slots
}

// reap closes the connections that have been idle for too long, as all are once a project is dropped.
func (p *pool) reap() {
	p.mu.Lock()
	var unwanted []*conn
	for len(p.idle) > 0 && time.Since(p.idle[0].idleSince) >= maxIdleTime {
		unwanted, p.idle = append(unwanted, p.idle[0]), p.idle[1:]
	}
	if len(p.idle) > 0 {
		p.reaper.Reset(maxIdleTime - time.Since(p.idle[0].idleSince))
	}
	p.mu.Unlock()
	for _, c := range unwanted {
		c.close()
	}
}

// close ends the idle connections now, and the others when they are released.
func (p *pool) close() {
	p.mu.Lock()
	idle := p.idle
	p.idle, p.closed = nil, true
	p.mu.Unlock()
	for _, c := range idle {
		c.close()
	}
}

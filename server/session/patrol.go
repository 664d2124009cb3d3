package session

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/server/access"
)

// Limits are the server's, which no session can lift. A zero field takes its default.
type Limits struct {
	Sessions int
	// Statement is the longest that any but CALL may run.
	Statement time.Duration
	// IdleHolding is how long a silent client may keep a connection of the source from other clients.
	IdleHolding time.Duration
}

// DefaultLimits are well above real use.
var DefaultLimits = Limits{Sessions: 1000, Statement: time.Hour, IdleHolding: 10 * time.Minute}

func (l Limits) orDefault() Limits {
	d := DefaultLimits
	return Limits{cmp.Or(l.Sessions, d.Sessions), cmp.Or(l.Statement, d.Statement), cmp.Or(l.IdleHolding, d.IdleHolding)}
}

const (
	patrolInterval = 100 * time.Millisecond
	// reservedSessions let an administrator in when the rest are taken.
	reservedSessions = 3
	// drainPause is how long a transaction may be silent before a server that is stopping gives up on it.
	drainPause = time.Second
)

// ErrShutdown ends the sessions of a server that is stopping.
var ErrShutdown = sqlerr.New(pgerrcode.AdminShutdown, "terminating connection due to administrator command").WithDetail("Cubist is shutting down.")

// Limits are those in force.
func (m *Manager) Limits() Limits { return m.config.Limits }

// Count is the number of open sessions.
func (m *Manager) Count() int {
	m.mu.Lock()
	defer m.mu.Unlock()
	return len(m.sessions)
}

// admit refuses a session that there is no room for. The caller holds mu.
func (m *Manager) admit(s *Session) error {
	limit := m.config.Limits.Sessions
	switch open := len(m.sessions); {
	case m.draining.Load():
		return sqlerr.New(pgerrcode.CannotConnectNow, "the database system is shutting down")
	case open < limit, open < limit+reservedSessions && s.caller().Allows(access.Operate, ""):
		return nil
	}
	return sqlerr.New(pgerrcode.TooManyConnections, "sorry, too many clients already").WithDetail("The server's limit, --max-connections, is %d.", limit)
}

// Draining reports whether Drain has been called.
func (m *Manager) Draining() bool { return m.draining.Load() }

// Drain refuses new sessions and ends each open one once it is idle. It returns when none is left, or ctx ends.
func (m *Manager) Drain(ctx context.Context) {
	m.draining.Store(true)
	for m.inspect(time.Now()); m.Count() > 0; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(patrolInterval / 10):
		}
	}
}

// Patrol calls inspect at short intervals until ctx ends. With one timer for all clients, a quick request needs none of its own.
func Patrol(ctx context.Context, inspect func(now time.Time)) {
	ticker := time.NewTicker(patrolInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case now := <-ticker.C:
			inspect(now)
		}
	}
}

func (m *Manager) inspect(now time.Time) {
	m.mu.Lock()
	sessions := slices.Collect(maps.Values(m.sessions))
	m.mu.Unlock()
	for _, s := range sessions {
		s.inspect(now, m.Access().Decide(s.login.Who, access.Query, s.login.Database))
	}
}

// inspect is the patrol's visit. denied is why the user may no longer query, if that is so.
func (s *Session) inspect(now time.Time, denied error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	a, limits := &s.activity, s.manager.config.Limits
	// The state does not tell: a client may fall silent before its Sync.
	if s.running || !s.seenSilent || s.silentSince.Before(a.changed) {
		s.seenSilent, s.silentSince = !s.running, now
	}
	silent := now.Sub(s.silentSince)
	switch {
	case errors.Is(denied, access.ErrLoginEnded):
		s.Terminate(denied)
	case s.manager.draining.Load() && (a.state == idle || silent > drainPause):
		s.Terminate(ErrShutdown)
	case s.holding && silent > limits.IdleHolding:
		s.Terminate(errIdleInTransaction.WithDetail("The server's limit, --idle-transaction-timeout, is %s.", limits.IdleHolding))
	case !s.running:
	case denied != nil:
		s.interrupt(denied)
	case now.Sub(a.started) > limits.Statement && !a.awaitsJob:
		s.interrupt(errTimeout.WithDetail("The server's limit, --query-timeout, is %s.", limits.Statement))
	}
}

// awaitJob frees the running statement from the server's limit on time.
func (s *Session) awaitJob() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.activity.awaitsJob = true
}

// Ran is told of each of the session's queries that read a table or a cube.
func (s *Session) Ran(record planner.Record) {
	if s.asked != nil {
		s.asked.Record = record
	}
	if s.observer != nil {
		s.observer.Ran(record)
	}
}

package session

import (
	"context"
	"runtime/debug"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/server/setting"
)

// Client receives what a session's statements produce. It must not keep what it is given.
type Client interface {
	// Describe precedes the rows of each statement of a Query.
	Describe(layout *Layout) error
	Row(layout *Layout, row []value.Value) error
	// Complete ends a statement. Where it counts no rows, rows is negative; an empty statement has no command.
	Complete(command string, rows int64)
	Notice(severity string, notice *sqlerr.Error)
	// SettingChanged reports one of the settings that PostgreSQL's clients follow.
	SettingChanged(name, value string)

	BeginCopy(columns int, binary bool)
	CopyData(data []byte) error
	EndCopy()
}

// Session is one client's state. Only Context and Terminate may be used concurrently with anything else.
type Session struct {
	// Terminate stops whatever the session runs, for good, and ends its Context with the given cause.
	Terminate context.CancelCauseFunc

	manager *Manager
	login   Login
	client  Client
	pid     int32
	secret  []byte
	opened  time.Time
	life    context.Context

	rights   rights
	observer planner.Observer // may be nil
	asked    *Answer          // nil unless the session serves a Question

	settings *setting.Values // in force
	lasting  *setting.Values // without what SET LOCAL changed
	initial  *setting.Values
	reported *setting.Values // as the client knows them

	tx        transaction
	prepared  registry[prepared]
	portals   registry[portal]
	outliving []*portal // those whose rows may outlast a statement, oldest first

	// ctx is the running statement's. It is reused until it is cancelled, so that a statement need not make one.
	ctx    context.Context
	timer  *time.Timer   // for the timeout of the running statement, or of the wait for the next
	unlink []func() bool // each ends a portal's tie to ctx

	mu        sync.Mutex // guards these, which other sessions use
	activity  activity
	running   bool
	holding   bool                    // holdsSource, as of the last statement or Sync
	interrupt context.CancelCauseFunc // of ctx

	seenSilent  bool // by the patrol, at its last visit
	silentSince time.Time
}

var (
	errCanceled = sqlerr.From(context.Canceled)
	errTimeout  = sqlerr.From(context.DeadlineExceeded)

	errIdle              = sqlerr.New(pgerrcode.IdleSessionTimeout, "terminating connection due to idle-session timeout")
	errIdleInTransaction = sqlerr.New(pgerrcode.IdleInTransactionSessionTimeout, "terminating connection due to idle-in-transaction timeout")
)

// Context ends when the session has been terminated.
func (s *Session) Context() context.Context { return s.life }

// Key is what Manager.Cancel needs.
func (s *Session) Key() (pid int32, secret []byte) { return s.pid, s.secret }

// Close rolls back, and frees all that the session holds.
func (s *Session) Close() {
	s.manager.forget(s)
	s.Terminate(nil)
	s.stopTimer()
	s.closePortals(func(*portal) bool { return true })
	s.rollback()
}

func (s *Session) projectIn(version *catalog.Version) (*catalog.Project, error) {
	if project := version.Projects[s.login.Database]; project != nil {
		return project, nil
	}
	return nil, sqlerr.New(pgerrcode.InvalidCatalogName, `database "%s" does not exist`, s.login.Database).
		WithHint("The database is the name of a Cubist project.")
}

// beginStatement starts the part of a request that can be cancelled, which lasts until settle.
func (s *Session) beginStatement(text string) {
	now := time.Now()
	s.confine()
	s.enterTransaction(now)
	s.mu.Lock()
	if !s.running && (s.ctx == nil || s.ctx.Err() != nil) {
		s.ctx, s.interrupt = context.WithCancelCause(s.life)
	}
	s.running = true
	s.activity.start(text, now, s.tx.start)
	s.mu.Unlock()

	s.stopTimer()
	if limit := s.settings.StatementTimeout; limit > 0 {
		interrupt := s.interrupt
		s.timer = time.AfterFunc(limit, func() { interrupt(errTimeout) })
	}
}

// settle is deferred by every request. It turns a panic into an error, and an error into a failed transaction.
func (s *Session) settle(err *error) {
	if fault := recover(); fault != nil {
		s.manager.config.Log.Error().Interface("panic", fault).Bytes("stack", debug.Stack()).Msg("a statement panicked")
		*err = sqlerr.New(pgerrcode.InternalError, "internal error: %v", fault)
	}
	if s.running {
		if *err != nil && s.ctx.Err() != nil {
			*err = context.Cause(s.ctx)
		}
		s.endStatement()
	}
	if *err != nil {
		s.Fail()
	}
}

func (s *Session) endStatement() {
	s.mu.Lock()
	s.running, s.holding = false, s.holdsSource()
	s.mu.Unlock()
	if s.timer != nil && !s.timer.Stop() {
		s.ctx = nil // the timeout is about to cancel it
	}
	s.timer = nil
	for _, unlink := range s.unlink {
		unlink()
	}
	s.unlink = nil
}

func (s *Session) stopTimer() {
	if s.timer != nil {
		s.timer.Stop()
		s.timer = nil
	}
}

func (s *Session) cancel() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running {
		s.interrupt(errCanceled)
	}
}

// awaitClient limits the wait for the next statement.
func (s *Session) awaitClient() {
	s.stopTimer()
	s.confine()
	limit, cause := s.settings.IdleTimeout, errIdle
	if s.tx.state != noTransaction {
		limit, cause = s.settings.IdleInTransactionTimeout, errIdleInTransaction
	}
	if limit > 0 {
		s.endAfter(limit, cause)
	}
}

func (s *Session) endAfter(limit time.Duration, cause *sqlerr.Error) {
	s.timer = time.AfterFunc(limit, func() { s.Terminate(cause.WithDetail("The limit is %s.", limit)) })
}

// holdsSource reports whether the session may be keeping a connection of the source from other clients.
func (s *Session) holdsSource() bool { return s.tx.snapshot != nil || len(s.streamingPortals()) > 0 }

func (s *Session) notice(message string) {
	if !s.settings.HideNotices {
		s.client.Notice("NOTICE", &sqlerr.Error{Code: pgerrcode.SuccessfulCompletion, Message: message})
	}
}

func (s *Session) warn(warning *sqlerr.Error) {
	if !s.settings.HideWarnings {
		s.client.Notice("WARNING", warning)
	}
}

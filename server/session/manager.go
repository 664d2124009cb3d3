// Package session owns what a logged-in client can do, whichever front end it came through: statements, settings,
// transactions, portals and cursors. It follows PostgreSQL 15.
package session

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"crypto/tls"
	"math"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/pgcatalog"
	"github.com/cubist-db/cubist/server/setting"
)

// Config is what sessions work with.
type Config struct {
	Catalog *catalog.Catalog
	Planner *planner.Planner
	Sources *pushdown.Sources
	Admin   *admin.Service
	TempDir string // for the rows that cursors keep
	Version string // Cubist's own
	Log     zerolog.Logger
	Limits  Limits
	// Observer, if not nil, gives who is told of a project's queries.
	Observer func(project string) planner.Observer
}

// Manager opens sessions, and holds what they share.
type Manager struct {
	config  Config
	started time.Time
	scripts *scriptCache
	system  *pgcatalog.Catalog

	endPatrol context.CancelFunc
	draining  atomic.Bool

	mu       sync.Mutex
	sessions map[int32]*Session
	lastPID  int32
}

// NewManager makes a Manager, which must be closed after its sessions.
func NewManager(config Config) *Manager {
	config.Limits = config.Limits.orDefault()
	m := &Manager{
		config:   config,
		started:  time.Now(),
		scripts:  newScriptCache(),
		system:   pgcatalog.New(slices.Concat(sessionViewTables(), admin.Views()), config.Sources.Memory),
		sessions: map[int32]*Session{},
	}
	var patrolling context.Context
	patrolling, m.endPatrol = context.WithCancel(context.Background())
	go Patrol(patrolling, m.inspect)
	return m
}

// Close frees what the sessions shared.
func (m *Manager) Close() {
	m.endPatrol()
	m.system.Close()
}

// Login says who opens a session.
type Login struct {
	Who      *access.Principal
	Database string
	// Settings are applied in order, and are what RESET returns to.
	Settings      []Setting
	Remote, Local netip.AddrPort
	TLS           *tls.ConnectionState // nil without
	// LongKey says that the client can hold a Key of 32 bytes, rather than 4.
	LongKey bool
	// Dialect is that of the session's statements, or nil for PostgreSQL's.
	Dialect binder.Dialect
}

// Setting is a setting's name and value.
type Setting struct{ Name, Value string }

// Open starts a session, which ends with ctx and must be closed.
func (m *Manager) Open(ctx context.Context, login Login, client Client) (*Session, error) {
	s := &Session{manager: m, login: login, client: client, opened: time.Now()}
	if err := s.checkRights(); err != nil {
		return nil, err
	}
	project, err := s.projectIn(m.config.Catalog.Current())
	if err != nil {
		return nil, err
	}
	if s.initial, err = s.startSettings(setting.Defaults(project, login.Who.Name, m.serverVersion(), m.config.Limits.Sessions)); err != nil {
		return nil, err
	}
	if m.config.Observer != nil {
		s.observer = m.config.Observer(project.Name)
	}
	s.settings, s.lasting = s.initial, s.initial
	s.activity = activity{state: idle, changed: s.opened, application: s.settings.Application}
	if s.secret = make([]byte, 32); !login.LongKey {
		s.secret = s.secret[:4]
	}
	_, _ = rand.Read(s.secret) // never fails

	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.admit(s); err != nil {
		return nil, err
	}
	for s.pid == 0 || m.sessions[s.pid] != nil {
		m.lastPID = m.lastPID%math.MaxInt32 + 1
		s.pid = m.lastPID
	}
	s.life, s.Terminate = context.WithCancelCause(ctx)
	m.sessions[s.pid] = s
	return s, nil
}

// Cancel stops the statement that a session is running, given its Key.
func (m *Manager) Cancel(pid int32, secret []byte) {
	if s := m.session(pid); s != nil && subtle.ConstantTimeCompare(s.secret, secret) == 1 {
		s.cancel()
	}
}

func (m *Manager) session(pid int32) *Session {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.sessions[pid]
}

func (m *Manager) forget(s *Session) {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.sessions, s.pid)
}

package session

import (
	"cmp"
	"crypto/tls"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/cubist-db/cubist/internal/value"
)

// The states of an activity.
const (
	active            = "active"
	idle              = "idle"
	idleInTransaction = "idle in transaction"
	idleInFailure     = "idle in transaction (aborted)"
)

// activity is what other sessions can see of one.
type activity struct {
	state, query, application     string
	transaction, started, changed time.Time
	awaitsJob                     bool
}

func (a *activity) start(query string, now, transaction time.Time) {
	a.state, a.query, a.transaction, a.started, a.changed = active, query, transaction, now, now
	a.awaitsJob = false
}

func (a *activity) rest(state, application string) {
	a.state, a.application, a.changed = state, application, time.Now()
	if state == idle {
		a.transaction = time.Time{}
	}
}

// maxShownQuery keeps one client's huge statement from slowing everyone's look at pg_stat_activity.
const maxShownQuery = 16 << 10

func shortened(query string) string {
	return strings.ToValidUTF8(query[:min(len(query), maxShownQuery)], "")
}

func (m *Manager) sortedSessions() []*Session {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.SortedFunc(maps.Values(m.sessions), func(a, b *Session) int { return cmp.Compare(a.pid, b.pid) })
}

func (s *Session) activityRows() (rows []viewRow) {
	version := s.manager.config.Catalog.Current()
	project := version.Projects[s.login.Database]
	for _, other := range s.manager.sortedSessions() {
		other.mu.Lock()
		a := other.activity
		other.mu.Unlock()
		row := viewRow{
			"datname": value.OfText(other.login.Database), "pid": value.OfInt(int64(other.pid)), "usename": value.OfText(other.login.Who.Name),
			"application_name": value.OfText(a.application), "query": value.OfText("<insufficient privilege>"),
		}
		if project != nil {
			row["datid"], row["usesysid"] = s.manager.system.OIDs(version, project, other.login.Database, other.login.Who.Name)
		}
		if s.oversees(other) {
			maps.Copy(row, viewRow{
				"client_addr": host(other.login.Remote), "client_port": port(other.login.Remote), "backend_start": instant(other.opened),
				"xact_start": instant(a.transaction), "query_start": instant(a.started), "state_change": instant(a.changed),
				"state": value.OfText(a.state), "query": value.OfText(withoutPassword(shortened(a.query))), "backend_type": value.OfText("client backend"),
			})
		}
		rows = append(rows, row)
	}
	return rows
}

func (s *Session) encryptionRows() (rows []viewRow) {
	for _, other := range s.manager.sortedSessions() {
		if other.login.Who.Name != s.login.Who.Name {
			continue
		}
		row := viewRow{"pid": value.OfInt(int64(other.pid)), "ssl": value.OfBool(other.login.TLS != nil)}
		if state := other.login.TLS; state != nil {
			row["version"] = value.OfText(strings.Replace(tls.VersionName(state.Version), " ", "v", 1))
			row["cipher"] = value.OfText(tls.CipherSuiteName(state.CipherSuite))
		}
		rows = append(rows, row)
	}
	return rows
}

package session

import (
	"maps"
	"regexp"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/setting"
)

// rights is what a session's user may do, as of one version of the catalog.
type rights struct {
	version uint64
	denied  error // nil while the user may query the project
	// own are the settings of the user's groups, and then of the user. limits are those of them that bind the user.
	own, limits []Setting
	// confined are settings that are known to keep within limits.
	confined *setting.Values
}

// Access decides who may open a session.
func (m *Manager) Access() *access.Control { return m.config.Admin.Access }

func (s *Session) caller() admin.Caller { return s.manager.config.Admin.As(s.login.Who) }

// checkRights refuses a user who may no longer query the project. Rights change only with the catalog's version.
func (s *Session) checkRights() error {
	v := s.manager.config.Catalog.Current()
	if v.Number == s.rights.version {
		return s.rights.denied
	}
	caller := s.caller()
	s.rights = rights{version: v.Number, denied: caller.Check(access.Query, s.login.Database)}
	if user, err := caller.Access.User(caller.Who); err == nil {
		for _, holder := range slices.Backward(access.Holders(v, user)) {
			for _, name := range slices.Sorted(maps.Keys(holder.Settings)) {
				s.rights.own = append(s.rights.own, Setting{name, holder.Settings[name]})
			}
		}
	}
	if !caller.Allows(access.Configure, s.login.Database) {
		s.rights.limits = slices.DeleteFunc(slices.Clone(s.rights.own), func(own Setting) bool { return !setting.IsLimit(own.Name) })
	}
	return s.rights.denied
}

// checkLimits refuses settings in which the named one is past a limit of the user's.
func (s *Session) checkLimits(c *setting.Values, name string) error {
	for _, limit := range s.rights.limits {
		if setting.Find(limit.Name) == setting.Find(name) && c.Exceeds(limit.Name, limit.Value) {
			return sqlerr.New(pgerrcode.InsufficientPrivilege, `permission denied to set parameter "%s"`, limit.Name).
				WithDetail("An administrator has limited it to %s for this user.", limit.Value)
		}
	}
	return nil
}

// within gives c with each setting brought within the user's limits.
func (s *Session) within(c *setting.Values) *setting.Values {
	for _, limit := range s.rights.limits {
		if c.Exceeds(limit.Name, limit.Value) {
			c, _ = c.With(limit.Name, limit.Value) // it was checked when it was stored
		}
	}
	return c
}

// confine applies limits that are newer than the settings in force, which may also have come back by a rollback.
func (s *Session) confine() {
	if s.checkRights() == nil && len(s.rights.limits) > 0 && s.settings != s.rights.confined {
		s.initial, s.lasting, s.settings = s.within(s.initial), s.within(s.lasting), s.within(s.settings)
		s.rights.confined = s.settings
	}
}

// startSettings gives the project's settings, then the user's own, then those that the client asked for.
func (s *Session) startSettings(c *setting.Values) (_ *setting.Values, err error) {
	for _, own := range s.rights.own {
		if c, err = c.With(own.Name, own.Value); err != nil {
			return nil, err
		}
	}
	c = s.within(c)
	for _, asked := range s.login.Settings {
		if c, err = c.With(asked.Name, asked.Value); err != nil {
			return nil, err
		}
		if err := s.checkLimits(c, asked.Name); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// oversees reports whether s may see and stop what another session runs.
func (s *Session) oversees(other *Session) bool {
	return other.login.Who.Name == s.login.Who.Name || s.caller().Allows(access.Operate, "")
}

var passwordClause = regexp.MustCompile(`(?is)(\b(?:create|alter)\b.*?\bpassword\b).*`)

// withoutPassword cuts a statement off where it may give one.
func withoutPassword(sql string) string { return passwordClause.ReplaceAllString(sql, "$1 ...") }

package session

import (
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
)

// Access decides who may open a session.
func (m *Manager) Access() *access.Control { return m.config.Admin.Access }

func (s *Session) caller() admin.Caller { return s.manager.config.Admin.As(s.login.Who) }

// checkRights refuses a user who may no longer query the project. Rights change only with the catalog's version.
func (s *Session) checkRights() error {
	number := s.manager.config.Catalog.Current().Number
	if number == s.rightsChecked {
		return nil
	}
	if err := s.caller().Check(access.Query, s.login.Database); err != nil {
		return err
	}
	s.rightsChecked = number
	return nil
}

// Ran is told of each of the session's queries that read a table or a cube.
func (s *Session) Ran(record planner.Record) {
	if s.asked != nil {
		s.asked.Record = record
	}
}

package admin

import (
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/server/access"
)

// Caller is the service as one user may use it. Each of its exported methods checks that user's rights first, so a front
// end checks none.
type Caller struct {
	*Service
	Who *access.Principal
}

// As gives the service of a user, or with access.System that of the server itself.
func (s *Service) As(who *access.Principal) Caller { return Caller{s, who} }

// Check refuses an action that the caller may not do.
func (s Caller) Check(action access.Action, project string) error {
	return s.Access.Check(s.Who, action, project)
}

// Allows reports whether the caller may do an action.
func (s Caller) Allows(action access.Action, project string) bool {
	return s.Access.Allows(s.Who, action, project)
}

// Change checks an action, makes the change that event names, and audits it.
func (s Caller) Change(action access.Action, event access.Event, change func() error) error {
	if err := s.Check(action, event.Project); err != nil {
		return err
	}
	err := change()
	s.Access.Record(s.Who, event, err)
	return err
}

// edit is Change for one update of the catalog.
func (s Caller) edit(action access.Action, event access.Event, change func(*catalog.Edit) error) error {
	return s.Change(action, event, func() error { return s.Catalog.Update(change) })
}

func on(verb, project, object string) access.Event {
	return access.Event{Action: verb, Project: project, Object: object}
}

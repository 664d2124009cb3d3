package admin

import (
	"cmp"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/access"
)

const maxSavedQueries, maxSavedName, maxSavedSQL = 200, 200, 64 << 10

// SavedQueries lists by name the caller's own in a project.
func (s Caller) SavedQueries(project string) ([]catalog.SavedQuery, error) {
	if err := s.Check(access.Query, project); err != nil {
		return nil, err
	}
	user, err := s.Access.User(s.Who)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(slices.Clone(user.Queries), func(q catalog.SavedQuery) bool { return q.Project != project }), nil
}

// SaveQuery keeps a query for the caller.
func (s Caller) SaveQuery(query catalog.SavedQuery) error {
	return s.editUser(access.Query, on("save a query", query.Project, s.Who.Name), func(_ *catalog.Edit, user *catalog.User) error {
		switch {
		case strings.TrimSpace(query.Name) == "" || strings.TrimSpace(query.SQL) == "":
			return sqlerr.New(pgerrcode.InvalidParameterValue, "a saved query needs a name and some SQL")
		case len(user.Queries) >= maxSavedQueries || len(query.Name) > maxSavedName || len(query.SQL) > maxSavedSQL:
			return sqlerr.New(pgerrcode.ProgramLimitExceeded, "a user may save %d queries, each with a name of %d bytes and %d KB of SQL",
				maxSavedQueries, maxSavedName, maxSavedSQL>>10)
		case slices.ContainsFunc(user.Queries, savedAs(query.Project, query.Name)):
			return sqlerr.New(pgerrcode.DuplicateObject, "you already have a query named %q", query.Name)
		}
		user.Queries = append(user.Queries, query)
		slices.SortFunc(user.Queries, func(a, b catalog.SavedQuery) int { return cmp.Compare(a.Name, b.Name) })
		return nil
	})
}

// ForgetQuery removes one of the caller's saved queries.
func (s Caller) ForgetQuery(project, name string) error {
	return s.editUser(access.Query, on("forget a query", project, s.Who.Name), func(_ *catalog.Edit, user *catalog.User) error {
		user.Queries = slices.DeleteFunc(user.Queries, savedAs(project, name))
		return nil
	})
}

func savedAs(project, name string) func(catalog.SavedQuery) bool {
	return func(q catalog.SavedQuery) bool { return q.Project == project && q.Name == name }
}

package admin

import (
	"maps"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/access"
)

// Member is a row of cubist.members.
type Member struct {
	Name  string `json:"name"`
	Group bool   `json:"is_group"`
	// Role is the one in force, and Granted the member's own, without those of its groups.
	Role    string `json:"role"`
	Granted string `json:"granted,omitzero"`
}

// Members lists by name the users and groups that have a role on a project.
func (s Caller) Members(project string) ([]Member, error) {
	return list(s, access.Grant, project, Caller.members)
}

func (s Caller) members(project *catalog.Project) (members []Member) {
	v := s.Catalog.Current()
	for _, name := range slices.Sorted(maps.Keys(v.Users)) {
		user := v.Users[name]
		if role, _ := access.RoleOf(v, user, project.Name); role != "" {
			members = append(members, Member{name, user.Group, string(role), string(user.Role(project.Name))})
		}
	}
	return members
}

// Grant gives a user or group a role on a project, besides those that it has.
func (s Caller) Grant(project, name string, role catalog.Role) error {
	return s.editRoles("grant", project, name, role, func(other catalog.Role, held bool) bool { return held || other == role })
}

// Revoke takes away a role and each that includes it, so that what the role allows is no longer allowed.
func (s Caller) Revoke(project, name string, role catalog.Role) error {
	return s.editRoles("revoke", project, name, role, func(other catalog.Role, held bool) bool { return held && !other.Includes(role) })
}

func (s Caller) editRoles(verb, project, name string, role catalog.Role, keep func(other catalog.Role, held bool) bool) error {
	if !slices.Contains(catalog.Roles, role) {
		return sqlerr.New(pgerrcode.InvalidParameterValue, "there is no role %q", role).WithHint("The roles are query, operation, management and admin.")
	}
	return s.editUser(access.Grant, on(verb+" "+string(role), project, name), func(e *catalog.Edit, user *catalog.User) error {
		held := user.Roles[project]
		user.Roles[project] = slices.DeleteFunc(slices.Clone(catalog.Roles), func(other catalog.Role) bool { return !keep(other, slices.Contains(held, other)) })
		if user.Role(project) == "" {
			delete(user.Roles, project)
		}
		_, err := findProject(e.Version, project)
		return err
	})
}

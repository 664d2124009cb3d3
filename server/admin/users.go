package admin

import (
	"crypto/rand"
	"maps"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/login"
	"github.com/cubist-db/cubist/server/setting"
)

// User is a user or group, without its secrets.
type User struct {
	Name  string `json:"name"`
	Group bool   `json:"group"`
	// Login is password, none, or the method that vouches for the user.
	Login         string   `json:"login"`
	Locked        bool     `json:"locked"`
	Administrator bool     `json:"administrator"`
	Groups        []string `json:"groups"`
	// Roles are those granted to it, not to its groups.
	Roles    map[string]catalog.Role `json:"roles"`
	Settings map[string]string       `json:"settings"`
}

// UserChange alters a user or group. What it leaves out stays.
type UserChange struct {
	// Password may also be a SCRAM verifier. An empty one removes the password.
	Password      *string  `json:"password,omitzero"`
	Administrator *bool    `json:"administrator,omitzero"`
	Locked        *bool    `json:"locked,omitzero"`
	Join          []string `json:"join,omitzero"`
	Leave         []string `json:"leave,omitzero"`
	// Settings start each of the user's sessions. One that is null is removed.
	Settings      map[string]*string `json:"settings,omitzero"`
	ResetSettings bool               `json:"reset_settings,omitzero"`
}

// NewUser adds a user or group.
type NewUser struct {
	Name  string `json:"name"`
	Group bool   `json:"group,omitzero"`
	UserChange
}

func describeUser(record *catalog.User) User {
	record = record.Clone()
	user := User{
		Name: record.Name, Group: record.Group, Login: record.Method, Locked: record.Locked, Administrator: record.Administrator,
		Groups: append([]string{}, record.Groups...), Roles: map[string]catalog.Role{}, Settings: record.Settings,
	}
	if record.Verifier != "" {
		user.Login = "password"
	} else if record.Method == "" {
		user.Login = "none"
	}
	for project := range record.Roles {
		user.Roles[project] = record.Role(project)
	}
	return user
}

// Users lists the users and groups by name.
func (s Caller) Users() (users []User, err error) {
	if err := s.Check(access.ManageUsers, ""); err != nil {
		return nil, err
	}
	records := s.Catalog.Current().Users
	for _, name := range slices.Sorted(maps.Keys(records)) {
		users = append(users, describeUser(records[name]))
	}
	return users, nil
}

// User gives one user or group. Anyone may see themselves.
func (s Caller) User(name string) (User, error) {
	if err := s.Check(s.ownOr(name, access.ManageUsers), ""); err != nil {
		return User{}, err
	}
	record, err := findUser(s.Catalog.Current(), name)
	if err != nil {
		return User{}, err
	}
	return describeUser(record), nil
}

// ownOr gives the action that it takes to touch a user: none for one's own record.
func (s Caller) ownOr(name string, other access.Action) access.Action {
	if name == s.Who.Name {
		return access.LogIn
	}
	return other
}

func findUser(v *catalog.Version, name string) (*catalog.User, error) {
	if user := v.Users[name]; user != nil {
		return user, nil
	}
	return nil, sqlerr.New(pgerrcode.UndefinedObject, "user or group %q does not exist", name)
}

// CreateUser adds a user or group.
func (s Caller) CreateUser(added NewUser) error {
	return s.edit(access.ManageUsers, on("create user"+added.summary(), "", added.Name), func(e *catalog.Edit) error {
		if err := access.CheckName(added.Name); err != nil {
			return err
		}
		if e.Users[added.Name] != nil {
			return sqlerr.New(pgerrcode.DuplicateObject, "user or group %q already exists", added.Name)
		}
		user := access.NewUser(added.Name)
		user.Group, e.Users[user.Name] = added.Group, user
		return alter(e, user, added.UserChange)
	})
}

// AlterUser changes a user or group. Anyone may change their own password, though not with a token.
func (s Caller) AlterUser(name string, change UserChange) error {
	action, rest := access.ManageUsers, change
	if rest.Password = nil; rest.summary() == "" && !s.Who.UsesToken() {
		action = s.ownOr(name, action)
	}
	return s.editUser(action, on("alter user"+change.summary(), "", name), func(e *catalog.Edit, user *catalog.User) error {
		return alter(e, user, change)
	})
}

// summary says for the audit log what changes, with no secret.
func (c UserChange) summary() string {
	var parts []string
	if c.Password != nil {
		parts = append(parts, "password")
	}
	for word, flag := range map[string]*bool{"administrator": c.Administrator, "locked": c.Locked} {
		if flag != nil && *flag {
			parts = append(parts, word)
		} else if flag != nil {
			parts = append(parts, "not "+word)
		}
	}
	for word, names := range map[string][]string{"join ": c.Join, "leave ": c.Leave, "set ": slices.Collect(maps.Keys(c.Settings))} {
		for _, name := range names {
			parts = append(parts, word+name)
		}
	}
	if c.ResetSettings {
		parts = append(parts, "reset all")
	}
	if slices.Sort(parts); len(parts) == 0 {
		return ""
	}
	return ": " + strings.Join(parts, ", ")
}

// editUser passes change a copy of the user that event names, which is already in its place.
func (s Caller) editUser(action access.Action, event access.Event, change func(*catalog.Edit, *catalog.User) error) error {
	return s.edit(action, event, func(e *catalog.Edit) error {
		user, err := findUser(e.Version, event.Object)
		if err != nil {
			return err
		}
		user = user.Clone()
		e.Users[user.Name] = user
		if err := change(e, user); err != nil {
			return err
		}
		return checkAdministered(e)
	})
}

func checkAdministered(e *catalog.Edit) error {
	for _, user := range e.Users {
		if user.Administrator && !user.Locked && user.Verifier != "" {
			return nil
		}
	}
	return sqlerr.New(pgerrcode.ObjectInUse, "the server must keep an administrator who can log in with a password")
}

func alter(e *catalog.Edit, user *catalog.User, change UserChange) (err error) {
	switch joins := len(change.Join)+len(change.Leave) > 0; {
	case user.Group && (change.Password != nil || change.Locked != nil || joins):
		return sqlerr.New(pgerrcode.WrongObjectType, "%q is a group, which neither logs in nor joins another", user.Name)
	case user.Method != "" && (change.Password != nil || joins):
		return sqlerr.New(pgerrcode.WrongObjectType, "the password and the groups of %q come from %s", user.Name, user.Method)
	case change.Password != nil:
		user.CookieKey = rand.Text()
		if user.Verifier, err = verifierFor(*change.Password); err != nil {
			return err
		}
	}
	if change.Administrator != nil {
		user.Administrator = *change.Administrator
	}
	if change.Locked != nil {
		user.Locked, user.CookieKey = *change.Locked, rand.Text()
	}
	for _, name := range slices.Concat(change.Join, change.Leave) {
		if group := e.Users[name]; group == nil || !group.Group {
			return sqlerr.New(pgerrcode.UndefinedObject, "group %q does not exist", name)
		}
	}
	groups := slices.Compact(slices.Sorted(slices.Values(slices.Concat(user.Groups, change.Join))))
	user.Groups = slices.DeleteFunc(groups, func(name string) bool { return slices.Contains(change.Leave, name) })
	return alterSettings(user, change)
}

func verifierFor(password string) (string, error) {
	switch {
	case password == "" || login.IsVerifier(password):
		return password, nil
	case strings.HasPrefix(password, login.Mechanism+"$"):
		return "", sqlerr.New(pgerrcode.InvalidParameterValue, "the SCRAM verifier is damaged, or has too few or too many iterations")
	}
	return login.NewVerifier(password)
}

func alterSettings(user *catalog.User, change UserChange) error {
	if change.ResetSettings {
		clear(user.Settings)
	}
	for written, given := range change.Settings {
		name, text, err := setting.ForUser(written, given)
		if err != nil {
			return err
		}
		if user.Settings[name] = text; given == nil {
			delete(user.Settings, name)
		}
	}
	return nil
}

// DropUser removes a user or group, with its roles and tokens.
func (s Caller) DropUser(name string) error {
	return s.editUser(access.ManageUsers, on("drop user", "", name), func(e *catalog.Edit, _ *catalog.User) error {
		delete(e.Users, name)
		for _, member := range e.Users {
			// The groups of a user from outside are not Cubist's to change.
			if i := slices.Index(member.Groups, name); i >= 0 && member.Method == "" {
				member = member.Clone()
				member.Groups, e.Users[member.Name] = slices.Delete(member.Groups, i, i+1), member
			}
		}
		return nil
	})
}

// SetAdministrator makes sure that a user is a server administrator with the given password.
func (s *Service) SetAdministrator(name, password string) error {
	return s.Catalog.Update(func(e *catalog.Edit) (err error) {
		user := access.NewUser(name)
		if known := e.Users[name]; known != nil && !known.Group && known.Method == "" {
			if known.Administrator && !known.Locked && login.Check(known.Verifier, password) {
				return nil
			}
			user = known.Clone()
		}
		user.Administrator, user.Locked, user.CookieKey = true, false, rand.Text()
		user.Verifier, err = login.NewVerifier(password)
		e.Users[name] = user
		return err
	})
}

package catalog

import (
	"maps"
	"slices"
	"time"
)

// User is someone who may log in, or a group of such. The two share one set of names, as in PostgreSQL.
type User struct {
	Name string
	// ID tells a user from an earlier one of the same name.
	ID    string
	Group bool `json:",omitempty"`

	// Verifier is in PostgreSQL's form: SCRAM-SHA-256$ITERATIONS:SALT$STOREDKEY:SERVERKEY. It is empty without a password.
	Verifier string `json:",omitempty"`
	// CookieKey signs the user's cookies, so a new one ends them all.
	CookieKey string `json:",omitempty"`
	// Method is the login method that vouches for a user from outside, and Subject its own name for that user.
	Method, Subject string  `json:",omitempty"`
	Tokens          []Token `json:",omitempty"`
	Locked          bool    `json:",omitempty"`

	// Administrator may do anything on the server.
	Administrator bool     `json:",omitempty"`
	Groups        []string `json:",omitempty"`
	// Roles are those granted on each project, the greatest last.
	Roles    map[string][]Role `json:",omitempty"`
	Settings map[string]string `json:",omitempty"`
	Queries  []SavedQuery      `json:",omitempty"`
}

// SavedQuery is a query that a user keeps in the console.
type SavedQuery struct{ Project, Name, SQL string }

// Clone gives a copy that can be changed. Its maps are not nil.
func (u *User) Clone() *User {
	clone := *u
	clone.Tokens, clone.Groups, clone.Queries = slices.Clone(u.Tokens), slices.Clone(u.Groups), slices.Clone(u.Queries)
	clone.Roles, clone.Settings = map[string][]Role{}, map[string]string{}
	maps.Copy(clone.Roles, u.Roles)
	maps.Copy(clone.Settings, u.Settings)
	return &clone
}

// Role is the greatest that was granted to u itself on a project, or empty.
func (u *User) Role(project string) Role {
	if granted := u.Roles[project]; len(granted) > 0 {
		return granted[len(granted)-1]
	}
	return ""
}

// Token stands in for its user's password in programs.
type Token struct {
	Name             string
	Hash             string // of its text, which is not kept
	Created, Expires time.Time
}

// Role is what a user may do on a project.
type Role string

// The roles. Each includes those before it.
const (
	QueryRole      Role = "query"
	OperationRole  Role = "operation"
	ManagementRole Role = "management"
	AdminRole      Role = "admin"
)

// Roles lists them from the least to the greatest.
var Roles = []Role{QueryRole, OperationRole, ManagementRole, AdminRole}

// Includes reports whether r allows all that other does. The empty role allows nothing.
func (r Role) Includes(other Role) bool { return slices.Index(Roles, r) >= slices.Index(Roles, other) }

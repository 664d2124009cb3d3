// Package access owns who a client is and what it may do. Every front end logs in through Control, and Control.Check
// makes every decision, from the latest catalog: so a change to a right applies at once.
package access

import (
	"net/netip"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/rs/zerolog"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/login"
)

// Options configure a Control.
type Options struct {
	Methods []login.Method
	// Plaintext lets other machines connect without TLS. Even so, none may send a password in the clear.
	Plaintext bool
	// PublicURL is where browsers reach the HTTP port, if that is through a proxy.
	PublicURL string
	Audit     zerolog.Logger
	Log       zerolog.Logger
}

// Control authenticates and authorises. Its methods may be called concurrently.
type Control struct {
	Options
	catalog  *catalog.Catalog
	throttle *throttle
	verified *verifiedPasswords
	failed   atomic.Int64
}

// New makes a Control for the users of a catalog.
func New(users *catalog.Catalog, options Options) *Control {
	return &Control{Options: options, catalog: users, throttle: newThrottle(), verified: newVerifiedPasswords()}
}

// Peer is where a client is.
type Peer struct {
	Via       string // the front end: sql or http
	Address   netip.Addr
	Encrypted bool
}

// Confidential reports whether nobody on a network can read what the client sends.
func (p Peer) Confidential() bool { return p.Encrypted || p.Address.Unmap().IsLoopback() }

// Principal is a client that has logged in. It holds no rights, only what they are looked up by.
type Principal struct {
	Name string
	Peer Peer

	id    string
	token string // the hash of the API token that it logged in with, if any
}

// System is the server itself, which may do anything.
var System = &Principal{Peer: Peer{Via: "server"}}

// UsesToken reports whether the client logged in with an API token.
func (p *Principal) UsesToken() bool { return p.token != "" }

// userIn gives nil once the login no longer holds.
func (p *Principal) userIn(v *catalog.Version) *catalog.User {
	user := v.Users[p.Name]
	if user == nil || user.ID != p.id || user.Locked || user.Group {
		return nil
	}
	if p.token != "" && !slices.ContainsFunc(user.Tokens, func(t catalog.Token) bool { return t.Hash == p.token && time.Now().Before(t.Expires) }) {
		return nil
	}
	return user
}

// ErrLoginEnded is the error of a client whose user was dropped or locked, or whose token has gone.
var ErrLoginEnded = sqlerr.New(pgerrcode.InvalidAuthorizationSpecification, "the login is no longer valid").
	WithDetail("The user was dropped or locked, or the token was revoked or has expired.")

// Holders lists a user and those of its groups that exist.
func Holders(v *catalog.Version, user *catalog.User) []*catalog.User {
	holders := []*catalog.User{user}
	for _, name := range user.Groups {
		if group := v.Users[name]; group != nil && group.Group {
			holders = append(holders, group)
		}
	}
	return holders
}

// RoleOf gives a user's greatest role on a project, directly or through a group.
func RoleOf(v *catalog.Version, user *catalog.User, project string) (role catalog.Role, administrator bool) {
	for _, holder := range Holders(v, user) {
		if holder.Administrator {
			return catalog.AdminRole, true
		}
		if held := holder.Role(project); held.Includes(role) {
			role = held
		}
	}
	return role, false
}

// Allows reports whether who may do action on a project, whose name is empty for an action on the server.
func (c *Control) Allows(who *Principal, action Action, project string) bool {
	return c.Decide(who, action, project) == nil
}

// Check is Allows for something that was asked for: a refusal is an error, 42501 or ErrLoginEnded, and is audited.
// It does not depend on whether the project exists.
func (c *Control) Check(who *Principal, action Action, project string) error {
	err := c.Decide(who, action, project)
	if err != nil {
		c.Record(who, Event{Action: action.Name, Project: project}, err)
	}
	return err
}

// Decide is Check without the audit.
func (c *Control) Decide(who *Principal, action Action, project string) error {
	if who == System {
		return nil
	}
	v := c.catalog.Current()
	user := who.userIn(v)
	if user == nil {
		return ErrLoginEnded
	}
	role, administrator := RoleOf(v, user, project)
	switch {
	case administrator, action == LogIn, action.Needs != "" && role.Includes(action.Needs):
		return nil
	case action.Needs == "":
		return sqlerr.New(pgerrcode.InsufficientPrivilege, "permission denied to %s", action.Name).WithDetail("Only a server administrator may.")
	}
	return sqlerr.New(pgerrcode.InsufficientPrivilege, "permission denied to %s", action.Name).
		WithDetail("User %q does not have the role %s on a project named %q.", who.Name, action.Needs, project)
}

// User gives who's record as it is now, or ErrLoginEnded.
func (c *Control) User(who *Principal) (*catalog.User, error) {
	if user := who.userIn(c.catalog.Current()); user != nil {
		return user, nil
	}
	return nil, ErrLoginEnded
}

package access

import (
	"context"
	"crypto/rand"
	"errors"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/login"
)

// askMethods tries a password, or with an empty name a bearer token, on each method that takes such.
func (c *Control) askMethods(ctx context.Context, name, secret string) (*catalog.User, error) {
	failure := login.ErrRefused
	for _, method := range c.Methods {
		if method.TakesPasswords() != (name != "") {
			continue
		}
		identity, err := method.Verify(ctx, name, secret)
		if err == nil {
			return c.enrol(method.Name(), identity)
		} else if !errors.Is(err, login.ErrRefused) {
			failure = c.methodFailed(method, err)
		}
	}
	return nil, failure
}

// methodFailed keeps the cause for the log, since the client is still a stranger.
func (c *Control) methodFailed(method login.Method, cause error) error {
	c.Log.Error().Err(cause).Str("method", method.Name()).Msg("a login method failed")
	return sqlerr.New(pgerrcode.ConnectionFailure, "cannot log in: the %s server does not answer as it should", method.Name())
}

// vouch logs in a client whom a method has identified, or refused, by a dialogue of its own.
func (c *Control) vouch(ctx context.Context, peer Peer, method login.Method, identity login.Identity, err error) (*Principal, error) {
	var user *catalog.User
	if err == nil {
		user, err = c.enrol(method.Name(), identity)
	}
	return c.conclude(ctx, &Principal{Name: identity.Name, Peer: peer}, user, err)
}

// enrol keeps the record of a user from outside up to date. It never takes over the record of anyone else.
func (c *Control) enrol(method string, identity login.Identity) (*catalog.User, error) {
	groups := slices.Compact(slices.Sorted(slices.Values(identity.Groups)))
	isSame := func(user *catalog.User) bool { return user.Method == method && user.Subject == identity.Subject }
	user := c.catalog.Current().Users[identity.Name]
	if user != nil && isSame(user) && slices.Equal(user.Groups, groups) {
		return user, nil
	}
	err := c.catalog.Update(func(e *catalog.Edit) error {
		switch user = e.Users[identity.Name]; {
		case user == nil && CheckName(identity.Name) == nil:
			user = NewUser(identity.Name)
			user.Method, user.Subject = method, identity.Subject
		case user != nil && isSame(user):
			user = user.Clone()
		default:
			c.Log.Warn().Str("method", method).Str("user", identity.Name).Msg("refused a login: the name is someone else's, or not valid")
			return login.ErrRefused
		}
		user.Groups, e.Users[user.Name] = groups, user
		return nil
	})
	return user, err
}

// NewUser makes the record of a user who has no rights yet.
func NewUser(name string) *catalog.User {
	return (&catalog.User{Name: name, ID: rand.Text(), CookieKey: rand.Text()}).Clone()
}

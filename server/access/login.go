package access

import (
	"context"
	"crypto/x509"
	"errors"
	"slices"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/login"
)

var (
	errNeedsTLS      = sqlerr.New(pgerrcode.InvalidAuthorizationSpecification, "a connection from another machine must use TLS")
	errClearPassword = sqlerr.New(pgerrcode.InvalidAuthorizationSpecification, "a password from another machine is taken only over TLS")
)

func errPassword(name string) error {
	return sqlerr.New(pgerrcode.InvalidPassword, `password authentication failed for user "%s"`, name)
}

// Admit refuses a client that may not try to log in at all.
func (c *Control) Admit(peer Peer) error {
	if !peer.Confidential() && !c.Plaintext {
		return errNeedsTLS
	}
	return nil
}

// Password logs in a client that has sent its password, or in place of that an API token.
func (c *Control) Password(ctx context.Context, peer Peer, name, password string) (*Principal, error) {
	who := &Principal{Name: name, Peer: peer}
	err := c.throttle.admit(peer.Address, name)
	if !peer.Confidential() {
		err = errClearPassword
	}
	if err != nil {
		return nil, c.refuse(who, err)
	}
	if holder := c.tokenHolder(peer, password); holder != nil && holder.Name == name {
		return holder, nil
	}
	user, err := c.checkPassword(ctx, name, password)
	return c.conclude(ctx, who, user, err)
}

var loginEvent = Event{Action: "log in"}

func (c *Control) refuse(who *Principal, err error) error {
	c.failed.Add(1)
	c.Record(who, loginEvent, err)
	return err
}

// FailedLogins counts those since the server started.
func (c *Control) FailedLogins() int64 { return c.failed.Load() }

// conclude ends an attempt that proved the client to be user, or else failed.
func (c *Control) conclude(ctx context.Context, who *Principal, user *catalog.User, err error) (*Principal, error) {
	if errors.Is(err, login.ErrRefused) || err == nil && (user.Locked || user.Group) {
		err = errPassword(who.Name)
	}
	if err == nil || sqlerr.Is(err, pgerrcode.InvalidPassword) {
		if held := c.throttle.settle(ctx, who.Peer.Address, who.Name, err == nil); held != nil {
			err = held
		}
	}
	if err != nil {
		return nil, c.refuse(who, err)
	}
	who.Name, who.id = user.Name, user.ID
	return who, nil
}

func (c *Control) checkPassword(ctx context.Context, name, password string) (*catalog.User, error) {
	if user := c.verified.find(c.catalog.Current(), name, password); user != nil {
		return user, nil
	}
	user, err := c.catalog.Current().Users[name], error(nil)
	switch {
	case !c.isOutsider(user):
		if !login.Check(verifierOf(user), password) {
			return nil, login.ErrRefused
		}
	default:
		if user, err = c.askMethods(ctx, name, password); err != nil {
			return nil, err
		}
	}
	c.verified.add(user, name, password)
	return user, nil
}

func verifierOf(user *catalog.User) string {
	if user == nil {
		return ""
	}
	return user.Verifier
}

// isOutsider reports whether a method, not a verifier, decides on the password of a user, who may be nil.
func (c *Control) isOutsider(user *catalog.User) bool {
	return (user == nil || user.Method != "") && slices.ContainsFunc(c.Methods, login.Method.TakesPasswords)
}

// NeedsPassword reports whether a user cannot log in by SCRAM, and so is to be asked for the password itself.
func (c *Control) NeedsPassword(peer Peer, name string) bool {
	user := c.catalog.Current().Users[name]
	return peer.Confidential() && (c.isOutsider(user) || user != nil && user.Verifier == "" && len(user.Tokens) > 0)
}

// Exchange is a login by SCRAM.
type Exchange struct {
	*login.Exchange
	control *Control
	who     *Principal
	user    *catalog.User
}

// NewExchange starts a login by SCRAM. certificate is nil without TLS.
func (c *Control) NewExchange(peer Peer, name string, certificate *x509.Certificate) (*Exchange, error) {
	users := c.catalog.Current().Users
	// An unknown user's salt must be unpredictable, and as lasting as a real one.
	var secret string
	for _, user := range users {
		if user.Administrator {
			secret = max(secret, user.ID)
		}
	}
	exchange, err := login.NewExchange(name, verifierOf(users[name]), secret, certificate)
	return &Exchange{exchange, c, &Principal{Name: name, Peer: peer}, users[name]}, err
}

// Finish checks the client's proof, and gives the server's own.
func (e *Exchange) Finish(ctx context.Context, proof []byte) (who *Principal, signature []byte, err error) {
	signature, err = e.Verify(proof)
	who, err = e.control.conclude(ctx, e.who, e.user, err)
	return who, signature, err
}

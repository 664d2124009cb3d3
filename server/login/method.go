package login

import (
	"context"
	"errors"
)

// Method logs in users whom something outside Cubist knows. To add one, implement this and list it in access.Options.
type Method interface {
	// Name is kept with each user that the method vouches for, so it must not change.
	Name() string
	// TakesPasswords says whether Verify is given names with passwords, or else bearer tokens.
	TakesPasswords() bool
	// Verify gives ErrRefused for credentials that are wrong or not its own. user is empty with a bearer token.
	Verify(ctx context.Context, user, secret string) (Identity, error)
}

// ErrRefused means that a Method works, and does not accept the credentials.
var ErrRefused = errors.New("the credentials were refused")

// Identity is a user as a Method knows it.
type Identity struct {
	Name string
	// Subject never passes to someone else, as a name may.
	Subject string
	Groups  []string
}

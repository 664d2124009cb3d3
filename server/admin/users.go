package admin

import (
	"crypto/rand"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/login"
)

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

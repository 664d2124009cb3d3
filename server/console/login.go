package console

import (
	"crypto/rand"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/access"
)

const linkLifetime = time.Hour

// Links makes links that log in. Each works once, within an hour, and only on this node.
type Links struct{ waiting sync.Map }

type credentials struct{ name, password string }

// New gives the path of a link. It holds no part of the password.
func (l *Links) New(name, password string) string {
	code := rand.Text()
	l.waiting.Store(code, credentials{name, password})
	time.AfterFunc(linkLifetime, func() { l.waiting.Delete(code) })
	return "/login/link?code=" + code
}

func (q *request) loginPage() error {
	return q.show("login", "Log in", struct {
		Next          string
		SignOn, Spent bool
	}{access.LocalPath(q.field("next")), q.Access.SignOn() != nil, q.field("spent") != ""})
}

func (q *request) logIn() (outcome, error) {
	if err := q.r.ParseForm(); err != nil {
		return outcome{}, sqlerr.New(pgerrcode.ProgramLimitExceeded, "cannot read the form: %w", err)
	}
	return q.admit(credentials{q.r.PostFormValue("name"), q.r.PostFormValue("password")})
}

func (q *request) followLink() (outcome, error) {
	if given, valid := q.console.Links.waiting.LoadAndDelete(q.field("code")); valid {
		return q.admit(given.(credentials))
	}
	if _, err := q.Access.Request(q.r); err == nil {
		return outcome{Location: "/"}, nil
	}
	return outcome{Location: "/login?spent=1"}, nil
}

func (q *request) admit(given credentials) (outcome, error) {
	who, err := q.Access.Password(q.r.Context(), access.PeerOf(q.r), given.name, given.password)
	if err != nil {
		return outcome{}, err
	}
	return outcome{Location: access.LocalPath(q.field("next"))}, q.Access.SetCookie(q.w, who)
}

func (q *request) logOut() (outcome, error) {
	return outcome{Location: "/login"}, q.Access.LogOut(q.w, q.Who)
}

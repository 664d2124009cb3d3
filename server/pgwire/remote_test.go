package pgwire

import (
	"context"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/login"
	"github.com/cubist-db/cubist/server/session"
)

// disguise makes the server take its clients for those of another machine, once it is on.
type disguise struct {
	net.Listener
	on atomic.Bool
}

type distantConn struct{ net.Conn }

func (distantConn) RemoteAddr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 1} }

func (d *disguise) Accept() (net.Conn, error) {
	conn, err := d.Listener.Accept()
	if err == nil && d.on.Load() {
		conn = distantConn{conn}
	}
	return conn, err
}

func TestAnotherMachineNeedsTLS(t *testing.T) {
	for _, plaintext := range []bool{false, true} {
		distant := new(disguise)
		f := start(t, func(s *setup) {
			s.options.Certificate = selfSigned(t)
			s.listen = func(listener net.Listener, sessions *session.Manager) net.Listener {
				sessions.Access().Options = access.Options{Plaintext: plaintext, Methods: []login.Method{anyPassword{}}}
				distant.Listener = listener
				return distant
			}
		})
		pgtest.Exec(t, f.url, "CREATE GROUP outsiders; GRANT query ON DATABASE shop TO outsiders")
		distant.on.Store(true)
		state := func(user, mode string) string {
			conn, err := pgconn.Connect(t.Context(), strings.NewReplacer("admin", user, "disable", mode).Replace(f.url))
			if err != nil {
				return stateOf(err)
			}
			must(t, conn.Close(t.Context()))
			return "in"
		}
		// Without TLS an outsider is never asked for the password itself, and so cannot log in.
		got := strings.Join([]string{state("admin", "require"), state("bob", "require"), state("admin", "disable"), state("bob", "disable")}, " ")
		if want := map[bool]string{false: "in in 28000 28000", true: "in in in 28P01"}[plaintext]; got != want {
			t.Errorf("with plaintext %v: got %s, want %s", plaintext, got, want)
		}
	}
}

// anyPassword is a login method that knows everyone.
type anyPassword struct{}

func (anyPassword) Name() string         { return "test" }
func (anyPassword) TakesPasswords() bool { return true }

func (anyPassword) Verify(_ context.Context, user, _ string) (login.Identity, error) {
	return login.Identity{Name: user, Subject: user, Groups: []string{"outsiders"}}, nil
}

package pgwire

import (
	"context"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/connect"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/session"
	"github.com/cubist-db/cubist/storage/embedded"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const projectText = `
tables: ["public.*", "other.*"]
timezone: UTC
pushdown: {connections: 3}
models:
  - name: item
    from: item
    cubes: [{name: daily, dimensions: [day], measures: [sum(price)], refresh: manual}]
  - name: number
    from: number
    cubes: [{name: buckets, dimensions: [n % 800], measures: [sum(n)], refresh: manual}]
`

// fixture is a server in this process, over a PostgreSQL database made from testdata/schema.sql.
type fixture struct {
	url, source string
	address     string
	stop        func() // and waits for Serve
}

// setup is what a test may change before the server starts.
type setup struct {
	options                      Options
	loginPatience, stallPatience time.Duration
	open                         func(pushdown.Config) (pushdown.Source, error)
	// listen may put a listener in front of the server's.
	listen func(net.Listener, *session.Manager) net.Listener
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t testing.TB, change func(*setup)) *fixture {
	t.Helper()
	schema, err := os.ReadFile("testdata/schema.sql")
	must(t, err)
	f := &fixture{source: pgtest.Database(t, string(schema)) + "&timezone=UTC"}
	given := setup{loginPatience: patience, stallPatience: patience, open: connect.Open}
	if change != nil {
		change(&given)
	}
	sessions := openSessions(t, "source: "+f.source+projectText, given.open)
	server := New(sessions, given.options)
	server.loginPatience, server.stallPatience = given.loginPatience, given.stallPatience
	for _, cube := range []string{"daily", "buckets"} {
		_, err := sessions.Ask(t.Context(), session.Question{Login: session.Login{Who: access.System, Database: "shop"}, SQL: "CALL cubist.build($1)", Params: []*string{&cube}})
		must(t, err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	if given.listen != nil {
		listener = given.listen(listener, sessions)
	}
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := server.Serve(ctx, listener); err != nil {
			t.Error(err)
		}
	}()
	f.stop = func() { cancel(); <-stopped }
	t.Cleanup(f.stop)
	f.address = listener.Addr().String()
	f.url = "postgres://admin:secret@" + f.address + "/shop?sslmode=disable"
	return f
}

// openSessions serves the project shop, whose file goes on with text.
func openSessions(t testing.TB, text string, open func(pushdown.Config) (pushdown.Source, error)) *session.Manager {
	dir := t.TempDir()
	projects, err := catalog.Open(dir, bind.Project)
	must(t, err)
	t.Cleanup(func() { _ = projects.Close() })
	store, err := embedded.Open(filepath.Join(dir, "store"))
	must(t, err)
	t.Cleanup(func() { _ = store.Close() })
	sources := pushdown.NewSources(open, dir)
	t.Cleanup(sources.Close)
	project, err := connect.Project(t.Context(), sources, "shop.yaml", "project: shop\n"+text, true)
	must(t, err)
	must(t, projects.Update(func(e *catalog.Edit) error { e.Define(project); return nil }))
	builds := builder.New(projects, store, sources, builder.Options{})
	service := &admin.Service{Access: access.New(projects, access.Options{}), Catalog: projects, Sources: sources, Builder: builds, Planner: planner.New(store, sources, builds)}
	must(t, service.SetAdministrator("admin", "secret"))
	must(t, service.As(access.System).CreateUser(admin.NewUser{Name: "ann", UserChange: admin.UserChange{Password: new("hers")}}))
	must(t, service.As(access.System).Grant("shop", "ann", catalog.QueryRole))
	sessions := session.NewManager(session.Config{Catalog: projects, Planner: service.Planner, Sources: sources, Admin: service, TempDir: dir, Version: "test"})
	t.Cleanup(sessions.Close)
	return sessions
}

// rawClient exchanges single messages.
type rawClient struct {
	*pgproto3.Frontend
	conn net.Conn
	t    testing.TB
}

func newRawClient(t testing.TB, conn net.Conn) rawClient {
	t.Cleanup(func() { _ = conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(time.Minute)))
	return rawClient{pgproto3.NewFrontend(conn, conn), conn, t}
}

// hijack logs in.
func hijack(t testing.TB, url string) rawClient {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), url)
	must(t, err)
	hijacked, err := conn.Hijack()
	must(t, err)
	return newRawClient(t, hijacked.Conn)
}

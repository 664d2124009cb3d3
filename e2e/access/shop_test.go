// Package access_test checks who can log in to a real server, and what each user can do and see there.
package access_test

import (
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const shopTables = `
CREATE TABLE sales (day date, city text, qty int);
INSERT INTO sales SELECT DATE '2024-01-01' + n, 'city' || n % 2, n FROM generate_series(0, 9) n;
CREATE TABLE notes (note text);
CREATE TABLE payroll (salary text);
INSERT INTO payroll VALUES ('top-secret');`

const shop = `project: shop
source: ${SOURCE_URL}
tables: [notes]
models:
  - name: sales
    from: sales
    partition: day
    cubes:
      - {name: daily, refresh: manual, dimensions: [day, city], measures: [sum(qty)]}
`

const (
	hit      = "SELECT sum(qty) FROM sales"
	miss     = "SELECT max(qty) FROM sales"
	denied   = "42501"
	shopPath = "/api/v1/projects/shop"
)

type object = map[string]any

func serveShop(t *testing.T, flags ...string) (s *harness.Server, source string) {
	source = pgtest.Database(t, shopTables)
	s = harness.Serve(t, harness.Config{Project: shop, Source: source, Flags: flags})
	s.Build()
	return s, source
}

// addUser makes a user with a role on the shop, unless that is empty.
func addUser(s *harness.Server, name, role string) harness.Login {
	login := harness.Login{User: name, Password: "password of " + name}
	s.Query(fmt.Sprintf("CREATE USER %s PASSWORD '%s'", name, login.Password))
	if role != "" {
		s.Query(fmt.Sprintf("GRANT %s ON DATABASE shop TO %s", role, name))
	}
	return login
}

// session is a connection that stays open.
type session struct {
	*pgconn.PgConn
	t *testing.T
}

func connect(t *testing.T, url string) session { return session{pgtest.Connect(t, url).PgConn(), t} }

// expect runs a statement, which must end in the given SQLSTATE, or with an empty one succeed.
func (s session) expect(sql, state string, parts ...string) harness.Answer {
	s.t.Helper()
	answer := harness.Simple.AskOn(s.PgConn, sql)
	answer.Message += " [" + sql + "]"
	harness.Refused(s.t, answer, state, parts...)
	return answer
}

func same(t *testing.T, got any, want string) {
	t.Helper()
	if fmt.Sprint(got) != want {
		t.Errorf("got %v, want %s", got, want)
	}
}

func apply(s *harness.Server, login harness.Login, text string) harness.Reply {
	return s.Call(login, "POST", "/api/v1/apply", object{"path": s.ProjectFile, "text": text, "force": true, "drop_data": true})
}

package pgwire

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
	"pgregory.net/rapid"

	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

func await(t testing.TB, url, count string, want int) {
	t.Helper()
	conn, got := pgtest.Connect(t, url), 0
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if must(t, conn.QueryRow(t.Context(), count).Scan(&got)); got == want {
			return
		}
	}
	t.Fatalf("%s\nstays at %d, want %d", count, got, want)
}

// awaitSource waits until that many connections of the source are working on the view slow or the table number.
func (f *fixture) awaitSource(t testing.TB, want int) {
	t.Helper()
	await(t, f.source, `SELECT count(*) FROM pg_stat_activity
		WHERE datname = current_database() AND pid <> pg_backend_pid() AND state = 'active' AND query ~ '"(slow|number)"'`, want)
}

func (f *fixture) startSlow(c rawClient) {
	c.Send(&pgproto3.Query{String: "SELECT * FROM slow"})
	must(c.t, c.Flush())
	f.awaitSource(c.t, 1)
}

func (c rawClient) query(sql string) string {
	return strings.Join(c.exchange(&pgproto3.Query{String: sql}), "\n")
}

func contains(t testing.TB, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("got %.500q, want %q in it", got, want)
	}
}

func TestCancelRequest(t *testing.T) {
	f := start(t, nil)
	conn := pgtest.Connect(t, f.url).PgConn()
	must(t, conn.CancelRequest(t.Context())) // while idle, it does nothing
	for _, sql := range []string{"SELECT * FROM slow", "COPY (SELECT * FROM slow) TO STDOUT", "DECLARE c CURSOR FOR SELECT * FROM slow; FETCH c"} {
		result := conn.Exec(t.Context(), sql)
		f.awaitSource(t, 1)

		wrong := dial(t, f.address)
		wrong.Send(&pgproto3.CancelRequest{ProcessID: conn.PID(), SecretKey: []byte("nope")})
		must(t, wrong.Flush())
		wrong.rest()
		await(t, f.url, "SELECT count(*) FROM pg_stat_activity WHERE state = 'active'", 2)

		must(t, conn.CancelRequest(t.Context()))
		if err := result.Close(); stateOf(err) != "57014" {
			t.Errorf("%s: got %v", sql, err)
		}
		f.awaitSource(t, 0)
		must(t, conn.Exec(t.Context(), "SELECT count(name) FROM item").Close())
	}
}

func TestSignalsBetweenSessions(t *testing.T) {
	f := start(t, nil)
	victim, admin, ann := hijack(t, f.url+"&application_name=victim"), hijack(t, f.url), hijack(t, strings.Replace(f.url, "admin:secret", "ann:hers", 1))
	const from = " FROM pg_stat_activity WHERE application_name = 'victim'"
	f.startSlow(victim)
	contains(t, ann.query("SELECT query"+from), "<insufficient privilege>")
	contains(t, ann.query("SELECT pg_terminate_backend(pid)"+from), "42501")
	contains(t, admin.query("SELECT CASE WHEN false THEN pg_terminate_backend(pid) END"+from), "0A000")
	contains(t, admin.query("SELECT query, pg_cancel_backend(pid)"+from), `row "SELECT * FROM slow" "t"`)
	contains(t, victim.query(""), "57014")
	contains(t, admin.query("SELECT pg_terminate_backend(pid)"+from), `row "t"`)
	contains(t, victim.rest(), "FATAL 57P01")
	f.awaitSource(t, 0)
	contains(t, admin.query("SELECT pg_cancel_backend(pg_backend_pid())"), "57014")
}

func TestClientThatLeavesStopsItsWork(t *testing.T) {
	f := start(t, func(s *setup) { s.stallPatience = 2 * time.Second })
	const endless = "SELECT * FROM number a, number b"
	for name, leave := range map[string]func(rawClient){
		"closes": func(c rawClient) { f.startSlow(c); _ = c.conn.Close() },
		"says goodbye and closes": func(c rawClient) {
			f.startSlow(c)
			c.write("X\x00\x00\x00\x04")
			_ = c.conn.Close()
		},
		"closes with a cursor open": func(c rawClient) {
			c.query("BEGIN; DECLARE c CURSOR FOR " + endless)
			f.awaitSource(c.t, 1)
			_ = c.conn.Close()
		},
		"stops reading": func(c rawClient) {
			c.Send(&pgproto3.Query{String: endless})
			must(c.t, c.Flush())
			_, err := c.Receive() // the rows have begun
			must(c.t, err)
		},
		"idles for longer than it may": func(c rawClient) {
			c.query("SET idle_in_transaction_session_timeout = 50; BEGIN; DECLARE c CURSOR FOR " + endless)
			contains(c.t, c.rest(), "FATAL 25P03")
		},
	} {
		t.Run(name, func(t *testing.T) {
			leave(hijack(t, f.url+"&application_name=leaver"))
			f.awaitSource(t, 0)
			await(t, f.url, "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'leaver'", 0)
		})
	}
}

func TestRequestsSentDuringASlowOneAreKept(t *testing.T) {
	f := start(t, nil)
	c := hijack(t, f.url+"&application_name=slow")
	f.startSlow(c)
	c.Send(&pgproto3.Query{String: "SHOW /*" + strings.Repeat(" ", 20_000) + "*/ server_encoding"})
	must(t, c.Flush())
	time.Sleep(300 * time.Millisecond) // for the watcher to read it, though the answers are the same if it has not
	pgtest.Exec(t, f.url, "SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE application_name = 'slow'")
	contains(t, c.query(""), "57014") // each answer is to an earlier request
	contains(t, c.query(""), "UTF8")
}

func TestShutdownEndsSessions(t *testing.T) {
	f := start(t, nil)
	idle, busy := hijack(t, f.url), hijack(t, f.url)
	f.startSlow(busy)
	f.stop()
	contains(t, idle.rest(), "FATAL 57P01")
	contains(t, busy.rest(), "FATAL 57P01")
	f.awaitSource(t, 0)
}

func TestBadMessages(t *testing.T) {
	f := start(t, nil)
	for _, data := range []string{"?\x00\x00\x00\x04", "p\x00\x00\x00\x04", "Q\x00\x00\x00\x03", "Q\x7f\xff\xff\xff", "B\xff\xff\xff\xff"} {
		c := hijack(t, f.url)
		c.write(data)
		contains(t, c.rest(), "FATAL 08P01")
	}
	c := hijack(t, f.url)
	for _, data := range []string{"P\x00\x00\x00\x05x", "B\x00\x00\x00\x06\x00\x00", "E\x00\x00\x00\x05\x00", "D\x00\x00\x00\x06?\x00", "C\x00\x00\x00\x06?\x00"} {
		c.write(data)
		contains(t, c.exchange(&pgproto3.Sync{})[0], "ERROR 08P01")
	}
	contains(t, c.query("SELECT '\xff'"), "22021")
	contains(t, c.query("SELECT 1"+strings.Repeat("+1", 30_000)), "54001")
	contains(t, c.exchange(&pgproto3.CopyDone{}, &pgproto3.Sync{})[0], "ReadyForQuery")
}

// Whatever the order of well-formed requests, each Sync is answered, and none is an internal error.
func TestRequestsInAnyOrder(t *testing.T) {
	f := start(t, nil)
	c := hijack(t, f.url)
	name := rapid.SampledFrom([]string{"-", "a", "b"})
	sql := rapid.SampledFrom([]string{
		"", "SELECT id FROM item", "SELECT 1 / (id - 3), name FROM item", "SELECT $1", "BEGIN", "COMMIT", "ROLLBACK", "SAVEPOINT s", "ROLLBACK TO s",
		"DECLARE a CURSOR FOR SELECT id FROM item", "DECLARE b SCROLL CURSOR WITH HOLD FOR SELECT * FROM item", "FETCH 3 a", "FETCH PRIOR b", "MOVE ALL a",
		"FETCH ALL b", "CLOSE a", "CLOSE ALL", "PREPARE a AS SELECT name FROM item", "EXECUTE a", "EXPLAIN EXECUTE b", "DEALLOCATE ALL", "DISCARD ALL",
		"SHOW DateStyle", "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ", "SET search_path = other", "COPY item TO STDOUT",
	})
	rapid.Check(t, func(r *rapid.T) {
		messages := readLine(t, "ROLLBACK")
		messages = append(messages, readLine(t, "DISCARD ALL")...)
		for range 40 {
			a, b := name.Draw(r, "name"), name.Draw(r, "other name")
			parse := "Parse " + a + " " + sql.Draw(r, "sql")
			line := rapid.SampledFrom([]string{
				parse, parse + " | Bind " + b + " " + a, parse + " | Bind - " + a + " | Execute -", "Bind " + a + " " + b, "BindBinary " + a + " " + b,
				"Execute " + a, "Execute " + a + " 1", "DescribePortal " + a, "DescribeStatement " + a, "ClosePortal " + a, "CloseStatement " + a,
			}).Draw(r, "messages")
			messages = append(messages, readLine(t, "> "+line+" | Sync")...)
		}
		if answers := strings.Join(c.exchange(messages...), "\n"); strings.Contains(answers, "XX000") {
			r.Fatal(answers)
		}
	})
}

// panicking is a source whose results panic at their first row.
type panicking struct {
	pushdown.Source
}

func (panicking) Run(context.Context, *pushdown.Statement) (value.Rows, error) {
	return panickingRows{}, nil
}

type panickingRows struct{}

func (panickingRows) Next() ([]value.Value, error) { panic("a fault") }
func (panickingRows) Close()                       {}

func TestPanicEndsOnlyItsStatement(t *testing.T) {
	f := start(t, func(s *setup) {
		open := s.open
		s.open = func(config pushdown.Config) (pushdown.Source, error) {
			source, err := open(config)
			if err != nil {
				return nil, err
			}
			return panicking{source}, nil
		}
	})
	c := hijack(t, f.url)
	contains(t, c.query("SELECT * FROM item"), "XX000")
	contains(t, strings.Join(c.exchange(readLine(t, "> Parse - SELECT * FROM item | Bind - - | Execute - | Sync")...), ""), "XX000")
	contains(t, c.query("SHOW server_encoding"), "UTF8")
}

// Package pgtest gives tests and benchmarks scratch PostgreSQL servers and databases.
package pgtest

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

const patience = time.Minute

var started *Server

// sharedURL names the server in CUBIST_TEST_POSTGRES, or else starts one for this process.
var sharedURL = sync.OnceValues(func() (string, error) {
	if given := os.Getenv("CUBIST_TEST_POSTGRES"); given != "" {
		return given, nil
	}
	var err error
	if started, err = Start(); err != nil {
		return "", err
	}
	return started.URL, os.Setenv("CUBIST_TEST_POSTGRES", started.URL) // for the workers of a fuzzer
})

// Main runs a package's tests, then stops the server if they started one. Call it from TestMain.
func Main(m *testing.M) {
	code := m.Run()
	if started != nil {
		started.Stop()
	}
	os.Exit(code)
}

// Database makes a database that lasts as long as the test, runs setup in it, and gives a superuser's URL for it.
// With -short, the test is skipped.
func Database(t testing.TB, setup string) string {
	t.Helper()
	return DatabaseWith(t, "", setup)
}

// DatabaseWith is Database with some options of CREATE DATABASE.
func DatabaseWith(t testing.TB, options, setup string) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs PostgreSQL, which -short leaves out")
	}
	server, err := sharedURL()
	if err != nil {
		t.Fatal(err)
	}
	address, err := url.Parse(server)
	if err != nil {
		t.Fatal(err)
	}
	name := "test_" + strings.ToLower(rand.Text())
	Exec(t, server, "CREATE DATABASE "+name+" "+options+" TEMPLATE template0") // which no session can be using
	t.Cleanup(func() { drop(t, server, name) })
	address.Path = "/" + name
	Exec(t, address.String(), setup)
	return address.String()
}

// drop waits for the database's sessions to end, for which PostgreSQL itself allows only five seconds.
func drop(t testing.TB, server, name string) {
	for deadline := time.Now().Add(patience); ; {
		err := execute(server, "DROP DATABASE "+name+" WITH (FORCE)")
		if err == nil {
			return
		}
		if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != pgerrcode.ObjectInUse || time.Now().After(deadline) {
			t.Fatal(err)
		}
	}
}

// Connect opens a connection that lasts as long as the test.
func Connect(t testing.TB, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(context.Background(), url)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	return conn
}

// Exec runs statements in a session of their own, which has ended when it returns.
func Exec(t testing.TB, url, sql string) {
	t.Helper()
	if err := execute(url, sql); err != nil {
		t.Fatalf("%v\nin: %.300s", err, sql)
	}
}

func execute(url, sql string) error {
	conn, err := pgconn.Connect(context.Background(), url)
	if err != nil {
		return err
	}
	defer HangUp(conn)
	return conn.Exec(context.Background(), sql).Close()
}

// HangUp closes a connection, and waits for the server to close its end. By then the session counts towards no limit,
// holds no lock, and has reported its statistics.
func HangUp(conn *pgconn.PgConn) {
	raw, err := conn.Hijack()
	if err != nil {
		_ = conn.Close(context.Background())
		return
	}
	defer raw.Conn.Close()
	_ = raw.Conn.SetDeadline(time.Now().Add(patience))
	if raw.Frontend.Send(&pgproto3.Terminate{}); raw.Frontend.Flush() == nil {
		_, _ = io.Copy(io.Discard, raw.Conn)
	}
}

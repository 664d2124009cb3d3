// Package pgtest gives tests and benchmarks scratch PostgreSQL servers and databases.
package pgtest

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
)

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
	return started.URL, nil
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
	Exec(t, server, "CREATE DATABASE "+name)
	t.Cleanup(func() { Exec(t, server, fmt.Sprintf("DROP DATABASE %s WITH (FORCE)", name)) })
	address.Path = "/" + name
	Exec(t, address.String(), setup)
	return address.String()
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

// Exec runs statements on a connection of their own.
func Exec(t testing.TB, url, sql string) {
	t.Helper()
	ctx := context.Background()
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close(ctx) }()
	if _, err := conn.Exec(ctx, sql); err != nil {
		t.Fatalf("%v\nin: %.300s", err, sql)
	}
}

package driver

import (
	"context"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// DuckDB reads a file's first lines while it plans, and a pipe keeps it there for as long as the test likes.
func TestCancellingDoesNotWaitForThePlanner(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe.csv")
	if err := unix.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	db, err := Open("", filepath.Dir(pipe))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error)
	go func() {
		_, err := db.Query(ctx, "SELECT * FROM read_csv("+Quote(pipe)+")")
		ended <- err
	}()
	writer, err := os.OpenFile(pipe, os.O_WRONLY, 0) // which returns once DuckDB has opened it
	if err != nil {
		t.Fatal(err)
	}
	defer writer.Close()
	defer os.Remove(pipe) // or DuckDB could open it again
	cancel()
	if err := <-ended; !sqlerr.Is(err, "57014") {
		t.Errorf("got %v", err)
	}
}

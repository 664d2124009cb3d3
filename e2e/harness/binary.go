// Package harness owns what end-to-end tests and benchmarks share: the real cubist binary as a process, suites loaded into
// PostgreSQL or a folder, and the comparison of two servers' answers.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
)

// Root is the folder of the repository.
func Root() string { return root }

// root is found as the tests start, in their package's folder.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil {
			break
		}
	}
	return dir
}()

// Binary gives the path in CUBIST_TEST_BINARY, or else builds bin/cubist. With -short, the test is skipped.
func Binary(t testing.TB) string {
	t.Helper()
	if testing.Short() {
		t.Skip("needs the cubist binary, which -short leaves out")
	}
	path, err := buildOnce()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

var buildOnce = sync.OnceValues(func() (string, error) {
	if given := os.Getenv("CUBIST_TEST_BINARY"); given != "" {
		return given, nil
	}
	// Packages are tested side by side. With the lock, one of them links and the others find that done.
	folder, err := os.Open(filepath.Join(Root(), "cmd"))
	if err != nil {
		return "", err
	}
	defer folder.Close()
	if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	path := filepath.Join(Root(), "bin", "cubist")
	build := exec.Command("go", "build", "-o", path, "./cmd/cubist")
	build.Dir = Root()
	if output, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building cubist: %w\n%s", err, output)
	}
	return path, nil
})

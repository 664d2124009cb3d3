package stream

import (
	"bufio"
	"os/exec"
	"regexp"
	"syscall"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
)

func TestDemoIsLiveEachTimeItStarts(t *testing.T) {
	binary, data := harness.Binary(t), t.TempDir()
	t.Parallel()
	for range 2 {
		demo := exec.CommandContext(t.Context(), binary, "demo", "--stream", "--data", data, "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0")
		output, err := demo.StdoutPipe()
		harness.Must(t, err)
		demo.Stderr = t.Output()
		harness.Must(t, demo.Start())
		patience := time.AfterFunc(90*time.Second, func() { _ = demo.Process.Kill() })
		s := &site{T: t, Server: &harness.Server{}}
		for lines := bufio.NewScanner(output); lines.Scan(); {
			if url := regexp.MustCompile(`postgres://\S+`).FindString(lines.Text()); url != "" {
				s.URL = url
			} else if regexp.MustCompile(`,\d+ clicks, counted`).MatchString(lines.Text()) {
				break
			}
		}
		s.await("SELECT count(DISTINCT page) FROM clicks", "8", onlyCubes)
		s.await("SELECT count(*) > 0 FROM clicks_rejects", "t")
		harness.Must(t, demo.Process.Signal(syscall.SIGTERM))
		harness.Must(t, demo.Wait())
		patience.Stop()
	}
}

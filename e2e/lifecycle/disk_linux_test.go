package lifecycle

import (
	"fmt"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

// limitFiles makes the server's writes fail past an offset in any file. Unlike a small file system, it needs no privilege.
func limitFiles(t *testing.T, s *harness.Server, bytes uint64) {
	harness.Must(t, unix.Prlimit(s.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil))
}

func TestFullDisk(t *testing.T) {
	for name, bytes := range map[string]uint64{"no file fits": 100, "the segment fits, but not the catalog": 8192} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := pgtest.Database(t, shop)
			s := serveCities(t, source, "")
			s.Build()
			const ids = "SELECT id FROM cubist.segments"
			before := fmt.Sprint(s.Query(ids))

			limitFiles(t, s, bytes)
			pgtest.Exec(t, source, "UPDATE sales SET amount = 0 WHERE day = '2024-03-31'")
			harness.Must(t, soon(func() error {
				return shows(harness.Ask(s.URL, "SELECT state, error LIKE '%file too large%' FROM cubist.cubes"), "failed, t")
			}))
			harness.Must(t, equal(fmt.Sprint(s.Query(ids)), before))
			harness.Must(t, agree(s, source, byCity))
			harness.Must(t, agree(s, source, "SELECT sum(amount) FROM sales WHERE day < '2024-03-31'", onlyCube))
			harness.Must(t, soon(func() error { return tidy(s, 1) }))

			limitFiles(t, s, unix.RLIM_INFINITY)
			harness.Must(t, soon(func() error { return agree(s, source, byCity, onlyCube) }))
			s.Kill()
			s.Restart()
			harness.Must(t, agree(s, source, byCity, onlyCube))
			harness.Must(t, soon(func() error { return tidy(s, 1) }))
		})
	}
}

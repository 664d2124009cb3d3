package lifecycle

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestScenarios(t *testing.T) {
	paths, _ := filepath.Glob("scenarios/*.txt")
	if len(paths) == 0 {
		t.Fatal("no scenarios")
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txt"), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			harness.Must(t, err)
			s := &scenario{t: t, source: pgtest.Database(t, shop), interval: often}
			lines := strings.Split(string(text), "\n")
			for i, line := range lines {
				if line == "" || line[0] == '#' || line[0] == ' ' {
					continue
				}
				for _, more := range lines[i+1:] {
					if !strings.HasPrefix(more, "  ") {
						break
					}
					line += "\n" + more[2:]
				}
				if err := s.run(line); err != nil {
					t.Fatalf("%s:%d: %v\njobs: %q", path, i+1, err, lastJobs(s.server))
				}
			}
		})
	}
}

type scenario struct {
	t        *testing.T
	source   string
	interval string
	project  string
	server   *harness.Server
	marked   []string // the IDs of segments
}

func (s *scenario) run(line string) error {
	verb := strings.Fields(line)[0]
	rest := strings.TrimSpace(line[len(verb):])
	left, right, _ := strings.Cut(rest, "=>")
	left, right = strings.TrimSpace(left), strings.TrimSpace(right)
	switch verb {
	case "source":
		return succeeds(harness.Ask(s.source, rest))
	case "unwatched":
		s.interval = never
	case "serve":
		s.project = header + rest + "\n"
		s.server = harness.Serve(s.t, harness.Config{Project: s.project, Source: s.source, Env: []string{s.interval}})
		if s.interval == never && !strings.Contains(s.project, "manual") { // the only look ends by starting a job
			return soon(func() error { return shows(harness.Ask(s.server.URL, "SELECT count(*) > 0 FROM cubist.jobs"), "t") })
		}
	case "apply":
		if !strings.Contains(s.project, left) {
			return fmt.Errorf("the project has no %q", left)
		}
		s.project = strings.Replace(s.project, left, right, 1)
		return apply(s.server, s.project)
	case "refuses":
		words, edit, _ := strings.Cut(left, ": ")
		if err := apply(s.server, strings.Replace(s.project, edit, right, 1)); err == nil || !strings.Contains(err.Error(), words) {
			return fmt.Errorf("apply gave %w, want a refusal about %q", err, words)
		}
	case "do":
		return succeeds(harness.Ask(s.server.URL, rest))
	case "fails":
		expected, sql, _ := strings.Cut(rest, ": ")
		return fails(harness.Ask(s.server.URL, sql), expected[:5], strings.TrimSpace(expected[5:]))
	case "shows":
		return shows(harness.Ask(s.server.URL, left), right)
	case "same":
		return agree(s.server, s.source, rest)
	case "exact":
		return agree(s.server, s.source, rest, verified)
	case "hit":
		return errors.Join(succeeds(harness.Ask(s.source, rest)), agree(s.server, s.source, rest, onlyCube))
	case "mixed":
		return errors.Join(fails(harness.Ask(s.server.URL, rest, onlyCube), "0A000", ""), agree(s.server, s.source, rest))
	case "segments":
		return equal(s.starts(nil), right)
	case "rebuilt":
		if err := equal(s.starts(s.marked), right); err != nil {
			return err
		}
		fallthrough
	case "mark":
		s.marked = slices.Concat(s.server.Query("SELECT id FROM cubist.segments")...)
	case "soon":
		return soon(func() error { return s.run(rest) })
	case "kill":
		s.server.Kill()
	case "restart":
		s.server.Restart()
	case "damage":
		files, _ := filepath.Glob(filepath.Join(s.server.Data, "cubes", "*", left))
		return damage(files, right == "cut")
	case "tidy":
		snapshots, err := strconv.Atoi(rest)
		return errors.Join(err, tidy(s.server, snapshots))
	case "stored":
		return stored(s.server.Data, left, right)
	default:
		return fmt.Errorf("unknown command %q", verb)
	}
	return nil
}

func (s *scenario) starts(except []string) string {
	var starts []string
	for _, row := range s.server.Query("SELECT id, coalesce(range_start, '-infinity'), state FROM cubist.segments") {
		if row[2] == "stale" {
			row[1] += "!"
		}
		if !slices.Contains(except, row[0]) {
			starts = append(starts, row[1])
		}
	}
	return strings.Join(starts, " ")
}

func succeeds(answer harness.Answer) error {
	if answer.State != "" {
		return fmt.Errorf("%s: %s", answer.State, answer.Message)
	}
	return nil
}

func fails(answer harness.Answer, code, words string) error {
	if answer.State != code || !strings.Contains(answer.Message, words) {
		return fmt.Errorf("got %q %q, want %s about %q", answer.State, answer.Message, code, words)
	}
	return nil
}

func shows(answer harness.Answer, want string) error {
	var rows []string
	for _, row := range answer.Rows {
		rows = append(rows, strings.ReplaceAll(strings.Join(row, ", "), harness.Null, "NULL"))
	}
	return errors.Join(succeeds(answer), equal(strings.Join(rows, "; "), want))
}

func equal(got, want string) error {
	if got != want {
		return fmt.Errorf("got %q, want %q", got, want)
	}
	return nil
}

// stored tells whether a text is in any of the store's files.
func stored(data, text, want string) error {
	files, _ := filepath.Glob(filepath.Join(data, "cubes", "*", "*"))
	found := slices.ContainsFunc(files, func(path string) bool {
		content, _ := os.ReadFile(path)
		return bytes.Contains(content, []byte(text))
	})
	return equal(strconv.FormatBool(found), want)
}

func damage(files []string, cut bool) error {
	if len(files) == 0 {
		return errors.New("no file to damage")
	}
	for _, path := range files {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if data[len(data)/3] ^= 0x55; cut {
			data = nil
		}
		if err := os.WriteFile(path, data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

package stream

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
)

func (s *site) awaitFiles(count int) {
	s.Helper()
	eventually(s.T, func() string {
		if files, _ := filepath.Glob(filepath.Join(s.Data, "streams", "*")); len(files) != count {
			return fmt.Sprintf("the files are %v, and should be %d", files, count)
		}
		return ""
	})
}

func TestRetentionLeavesTheCubesWhole(t *testing.T) {
	s := serve(t, newTopic(t, 1), "retention: 1s,", harness.Config{})
	s.topic.Send(0, clicks(0, 100)...)
	s.await("SELECT dropped_events FROM cubist.streams", "100")
	s.awaitFiles(0)
	s.Restart()
	s.Query("CALL cubist.refresh('traffic')")
	s.expect(totals, totalsOf(100), onlyCubes)
	const refusal = "55000 the query needs events of stream clicks that its retention has dropped"
	refused := func(sql string) { s.contains(text(harness.Ask(s.URL, sql)), refusal, "at > '2023-11-14 22:14:59'") }
	refused("SELECT max(user_age) FROM clicks")
	refused("SELECT max(user_age) FROM clicks WHERE at >= '2023-11-14 22:14:59'")

	s.must(s.apply("retention: 1s", "retention: 1h"))
	output, err := s.apply("[minute_start, page]", "[page]")
	if s.contains(output, "cannot be cubed again"); err == nil {
		t.Error("the cube's history went without a question")
	}
	s.must(s.apply("    cubes:\n", "    cubes:\n      - {name: ages, dimensions: [minute_start, user_age]}\n"))
	s.topic.Send(0, clicks(100, 200)...)
	s.await(totals, totalsOf(200), onlyCubes)
	s.expect("SELECT max(user_age) FROM clicks WHERE at > '2023-11-14 22:14:59'", "59")
	s.await("SELECT count(*) FROM clicks WHERE user_age < 30 AND minute_start >= '2023-11-14 22:15'", "20", onlyCubes)
	refused("SELECT count(*) FROM clicks WHERE user_age < 30")
}

func TestLandedEventsOutliveChangesAndComeBackFromABackup(t *testing.T) {
	s := serve(t, newTopic(t, 1), "", harness.Config{})
	for i := range 9 {
		if i == 4 {
			s.must(s.apply("user_age: integer, ms: bigint", "ms: bigint, extra: text"))
		}
		s.topic.Send(0, strings.Replace(clicks(i, i+1)[0], "{", `{"extra": "x", `, 1))
		s.await(totals, totalsOf(i+1))
	}
	s.await("SELECT files <= 2 FROM cubist.streams", "t")
	s.expect("SELECT count(*), count(extra), sum(ms) FROM clicks", "9|5|36")

	output, _ := s.apply("ms: bigint", "ms: integer", "--yes")
	s.contains(output, "column ms of stream clicks has landed as bigint, not integer")
	// Neither apply nor a restart drops them unasked.
	renamed := strings.NewReplacer("{name: clicks", "{name: views", "from: clicks", "from: views").Replace(s.file)
	output, _ = s.apply(s.file, renamed)
	s.contains(output, "its landed events go")
	s.Restart()
	s.expect(totals, totalsOf(9))
	harness.Must(t, os.WriteFile(s.ProjectFile, []byte(s.file), 0o600))

	backup := filepath.Join(t.TempDir(), "backup")
	s.must(s.CLI("backup", backup))
	s.topic.Send(0, clicks(9, 20)...)
	s.topic.DeleteBefore(0, 9)
	other := serve(t, s.topic, "", harness.Config{})
	other.await("SELECT count(*) FROM clicks", "11")
	other.must(other.CLI("restore", "--yes", backup))
	other.await(totals, totalsOf(20), onlyCubes)
	other.expect(totals, totalsOf(20), noCubes)
}

// Package stream tests Kafka streams through the real binary. Set CUBIST_TEST_KAFKA to HOST:PORT to use a real broker.
package stream

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/kafkatest"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	onlyCubes = "cubist.pushdown=off"
	noCubes   = "cubist.cubes=off"
	totals    = "SELECT count(*), coalesce(sum(ms), 0), count(DISTINCT ms) FROM clicks"

	// plainProject takes the broker, the topic, and more keys of the stream.
	plainProject = `project: web
streams:
  - {name: clicks, brokers: ["%s"], topic: %s, time: at, %s
     columns: {at: timestamp, page: text, user_age: integer, ms: bigint}}
models:
  - name: clicks
    from: clicks
    cubes:
      - {name: traffic, dimensions: [minute_start, page], measures: [sum(ms), count(DISTINCT ms)]}
`
)

// site is a topic and a server that reads it.
type site struct {
	*testing.T
	*harness.Server
	topic *kafkatest.Topic
	file  string
}

func newTopic(t *testing.T, partitions int32) *kafkatest.Topic {
	harness.Binary(t)
	t.Parallel()
	return kafkatest.New(t, partitions)
}

func serve(t *testing.T, topic *kafkatest.Topic, keys string, config harness.Config) *site {
	if config.Project == "" {
		config.Project = fmt.Sprintf(plainProject, topic.Broker, topic.Name, keys)
	}
	return &site{t, harness.Serve(t, config), topic, config.Project}
}

// clicks gives events whose ms counts from first up to end.
func clicks(first, end int) (events []string) {
	for i := first; i < end; i++ {
		events = append(events, fmt.Sprintf(`{"at": %d, "page": "/p%d", "user": {"age": %d}, "ms": %d}`, 1_700_000_000+i%7200, i%5, 20+i%40, i))
	}
	return events
}

// totalsOf gives the answer to totals for clicks(0, count).
func totalsOf(count int) string { return fmt.Sprintf("%d|%d|%[1]d", count, count*(count-1)/2) }

func text(answer harness.Answer) string {
	if answer.State != "" {
		return answer.State + " " + answer.Message
	}
	var lines []string
	for _, row := range answer.Rows {
		lines = append(lines, strings.ReplaceAll(strings.Join(row, "|"), harness.Null, "NULL"))
	}
	return strings.Join(lines, "\n")
}

func eventually(t *testing.T, fault func() string) {
	t.Helper()
	for deadline := time.Now().Add(90 * time.Second); ; time.Sleep(100 * time.Millisecond) {
		if still := fault(); still == "" {
			return
		} else if time.Now().After(deadline) {
			t.Fatal(still)
		}
	}
}

func (s *site) differs(sql, want string, settings ...string) string {
	if got := text(harness.Ask(s.URL, sql, settings...)); got != want {
		return fmt.Sprintf("%s\ngives %s\n  not %s", sql, got, want)
	}
	return ""
}

func (s *site) await(sql, want string, settings ...string) {
	s.Helper()
	eventually(s.T, func() string { return s.differs(sql, want, settings...) })
}

func (s *site) expect(sql, want string, settings ...string) {
	s.Helper()
	if fault := s.differs(sql, want, settings...); fault != "" {
		s.Error(fault)
	}
}

func (s *site) contains(got string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(got, part) {
			s.Errorf("%q is missing from:\n%s", part, got)
		}
	}
}

// apply applies the project file with some of its text replaced, and keeps that if it succeeds.
func (s *site) apply(old, next string, flags ...string) (string, error) {
	edited := strings.ReplaceAll(s.file, old, next)
	harness.Must(s.T, os.WriteFile(s.ProjectFile, []byte(edited), 0o600))
	output, err := s.CLI(append([]string{"apply", s.ProjectFile}, flags...)...)
	if err == nil {
		s.file = edited
	}
	return output, err
}

func (s *site) must(output string, err error) string {
	s.Helper()
	if err != nil {
		s.Fatalf("%v: %s", err, output)
	}
	return output
}

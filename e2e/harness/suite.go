package harness

import (
	"compress/gzip"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/pgtest"
)

// Suite is a folder with a schema, a project file and queries. e2e/suites/README.md describes the format.
type Suite struct {
	Dir     string
	Project string // the project file's text
	Cases   []Case
}

// Case is one query of a suite.
type Case struct {
	Name, SQL string
	MustHit   bool // it must be answered with pushdown off
	Ordered   bool
	Error     string // the SQLSTATE that it fails with
	Settings  []string
}

// OpenSuite reads a suite of e2e/suites by its name, or any other by its absolute path.
func OpenSuite(t testing.TB, name string) *Suite {
	t.Helper()
	s := &Suite{Dir: name}
	if !filepath.IsAbs(name) {
		s.Dir = filepath.Join(Root(), "e2e", "suites", name)
	}
	s.Project, s.Cases = s.File(t, "project.yaml"), ParseCases(s.File(t, "queries.sql"))
	if len(s.Cases) == 0 {
		t.Fatalf("%s has no cases", s.Dir)
	}
	return s
}

// File reads one of the suite's files.
func (s *Suite) File(t testing.TB, name string) string {
	t.Helper()
	return ReadFile(t, filepath.Join(s.Dir, name))
}

// ReadFile reads a file that must exist.
func ReadFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	Must(t, err)
	return string(text)
}

var header = regexp.MustCompile(`^-- (name|route|ordered|error|set)\b:? *(.*)`)

// ParseCases reads the text of a queries.sql.
func ParseCases(text string) (cases []Case) {
	for line := range strings.Lines(text) {
		var key, value string
		if match := header.FindStringSubmatch(line); match != nil {
			key, value = match[1], strings.TrimSpace(match[2])
		}
		if key == "name" {
			cases = append(cases, Case{Name: value})
		}
		if len(cases) == 0 {
			continue
		}
		switch c := &cases[len(cases)-1]; {
		case key == "route":
			c.MustHit = value == "cube"
		case key == "ordered":
			c.Ordered = true
		case key == "error":
			c.Error = value
		case key == "set":
			c.Settings = append(c.Settings, value)
		case c.SQL != "" || !strings.HasPrefix(line, "--"):
			c.SQL += line
		}
	}
	for i := range cases {
		cases[i].SQL = strings.TrimSpace(cases[i].SQL)
	}
	return cases
}

// Load makes a PostgreSQL database with the suite's tables and rows for as long as the test lasts, and gives its URL.
func (s *Suite) Load(t testing.TB) string {
	t.Helper()
	url := pgtest.Database(t, s.File(t, "schema.sql"))
	paths, err := filepath.Glob(filepath.Join(s.Dir, "data", "*.csv.gz"))
	Must(t, err)
	for _, path := range paths {
		rows, err := gzip.NewReader(strings.NewReader(ReadFile(t, path)))
		Must(t, err)
		table := strings.TrimSuffix(filepath.Base(path), ".csv.gz")
		_, err = pgtest.Connect(t, url).PgConn().CopyFrom(context.Background(), rows, "COPY "+table+" FROM STDIN (FORMAT csv, HEADER)")
		Must(t, err)
	}
	pgtest.Exec(t, url, "ANALYZE")
	return url
}

// Expect gives PostgreSQL's answer, which must agree with the case's own header.
func (c Case) Expect(t testing.TB, mode Mode, postgres string) Answer {
	t.Helper()
	want := mode.Ask(postgres, c.SQL, c.Settings...)
	if want.State != c.Error {
		t.Fatalf("PostgreSQL gives SQLSTATE %q where the case says %q: %s", want.State, c.Error, want.Message)
	}
	return want
}

// Ask gives Cubist's answer. If the case must hit and does not, that is the pushed-down answer, and miss says why.
func (c Case) Ask(mode Mode, cubist string) (got Answer, miss string) {
	if c.MustHit {
		got = mode.Ask(cubist, c.SQL, append(slices.Clip(c.Settings), "cubist.pushdown=off")...)
		if got.State != pgerrcode.FeatureNotSupported {
			return got, ""
		}
		miss = got.Message
	}
	return mode.Ask(cubist, c.SQL, c.Settings...), miss
}

// Check fails the test unless Cubist gives the wanted answer, by the wanted route.
func (c Case) Check(t testing.TB, mode Mode, cubist string, want Answer) {
	t.Helper()
	got, miss := c.Ask(mode, cubist)
	if difference := Difference(got, want, c.Ordered); difference != "" {
		t.Errorf("wrong: %.400s", difference)
	} else if miss != "" {
		t.Errorf("right, but not from a cube: %.400s", miss)
	}
}

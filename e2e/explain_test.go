package e2e

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/cubist-db/cubist/e2e/harness"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata/explain.txt")

const (
	explainFile = "testdata/explain.txt"
	outputMark  = "\n----\n"
)

var (
	unsteady = regexp.MustCompile(`(Segments|Age|Rows Read|Execution Time): .*|(postgres(?:ql)?)://[^\s,]*`)
	addition = regexp.MustCompile(`Reason: cube (\w+): .*\n +Fix: add to (\w+): (- .*)`)
)

func explain(server *harness.Server, statement string) string {
	return unsteady.ReplaceAllString(strings.Join(slices.Concat(server.Query(statement)...), "\n"), "$1$2...")
}

// TestExplain pins plans and the reasons for misses, and then checks that each suggested line makes its query a hit.
func TestExplain(t *testing.T) {
	suite := harness.OpenSuite(t, "rewrites")
	source := suite.Load(t)
	server := oneCuboid.serve(t, suite, source)
	project := harness.ParseProject(t, suite.Project)
	cases := strings.Split(strings.TrimSpace(harness.ReadFile(t, explainFile)), "\n\n")
	var mended []string
	for i, c := range cases {
		statement, want, _ := strings.Cut(c, outputMark)
		got := explain(server, statement)
		if cases[i] = statement + outputMark + got; got != want && !*update {
			t.Errorf("%s\ngives\n%s\nwant\n%s", statement, got, want)
		}
		if mend(t, project, got) {
			mended = append(mended, strings.TrimPrefix(statement, "EXPLAIN "))
		}
	}
	if *update {
		harness.Must(t, os.WriteFile(explainFile, []byte(strings.Join(cases, "\n\n")+"\n"), 0o600))
	}
	if len(mended) < 5 {
		t.Errorf("only %d misses suggest a line", len(mended))
	}
	server = harness.Serve(t, harness.Config{Project: project.Text(t), Source: source})
	server.Build()
	for _, sql := range mended {
		c := harness.Case{SQL: sql, MustHit: true}
		c.Check(t, harness.Simple, server.URL, c.Expect(t, harness.Simple, source))
	}
}

// mend adds to the nearest cube what a plan suggests for it.
func mend(t *testing.T, project harness.Project, plan string) bool {
	fixes := addition.FindAllStringSubmatch(plan, -1)
	for _, fix := range fixes {
		var items []any
		harness.Must(t, yaml.Unmarshal([]byte(fix[3]), &items))
		for _, cube := range project.Cubes() {
			if list, _ := cube[fix[2]].([]any); cube["name"] == fix[1] && fix[1] == fixes[0][1] {
				cube[fix[2]] = append(list, items...)
			}
		}
	}
	return fixes != nil
}

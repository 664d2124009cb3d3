package advisor

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/e2e/harness"
)

func projectWith(advisor string) string {
	return "project: shop\nsource: ${SOURCE_URL}\ntables: [\"public.*\"]\nadvisor: " + advisor + "\n"
}

// eventually fails the test unless a condition comes to hold. The deadline only keeps a failure from hanging.
func eventually(t *testing.T, server *harness.Server, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(8 * time.Minute); !holds(); time.Sleep(250 * time.Millisecond) {
		if time.Now().After(deadline) {
			advice, _ := server.CLI("advise")
			t.Fatalf("waited in vain until %s\n%s", what, advice)
		}
	}
}

func isHit(server *harness.Server, sql string, settings ...string) bool {
	explained := server.Query("EXPLAIN "+sql, settings...)
	text := strings.Join(slices.Concat(explained...), "\n")
	return strings.Contains(text, "Cuboid Scan") && !strings.Contains(text, "Pushdown")
}

func plannedHits(server *harness.Server, cases []harness.Case) int {
	return len(slices.DeleteFunc(slices.Clone(cases), func(c harness.Case) bool { return !isHit(server, c.SQL, c.Settings...) }))
}

// allBuilt reports whether there are cubes, and all are complete.
func allBuilt(server *harness.Server) bool {
	return server.Query("SELECT bool_and(state = 'ready') FROM cubist.cubes")[0][0] == "t"
}

// learn asks each query twice, and waits until the last is a hit. Whichever review serves that one has seen the others.
func learn(t *testing.T, server *harness.Server, queries ...string) {
	t.Helper()
	for _, sql := range slices.Concat(queries, queries) {
		server.Query(sql)
	}
	eventually(t, server, "the last query hits", func() bool { return isHit(server, queries[len(queries)-1]) })
}

// restartWith restarts a server with another project file, and meanwhile edits its saved log.
func restartWith(t *testing.T, server *harness.Server, project string, edit func(*catalog.LoggedQuery)) {
	t.Helper()
	server.Stop()
	path := filepath.Join(server.Data, "cubist-queries", fmt.Sprint(harness.ParseProject(t, project)["project"], ".json"))
	var queries []catalog.LoggedQuery
	harness.Must(t, json.Unmarshal([]byte(harness.ReadFile(t, path)), &queries))
	for i := range queries {
		edit(&queries[i])
	}
	data, err := json.Marshal(queries)
	harness.Must(t, err)
	harness.Must(t, os.WriteFile(path, data, 0o600))
	harness.Must(t, os.WriteFile(server.ProjectFile, []byte(project), 0o600))
	server.Restart()
}

// turnToAuto has one review see the whole log, with the same time for each query, so that no machine's speed shapes the design.
func turnToAuto(t *testing.T, server *harness.Server) {
	t.Helper()
	project := strings.Replace(harness.ReadFile(t, server.ProjectFile), "advisor: suggest", "advisor: auto", 1)
	restartWith(t, server, project, func(query *catalog.LoggedQuery) { query.Misses, query.Seconds = 1, 1 })
}

// decisions lists what the advisor has done, as the action and the cube.
func decisions(server *harness.Server) []string {
	return slices.Concat(server.Query("SELECT state || ' ' || cube FROM cubist.recommendations WHERE decided_at IS NOT NULL ORDER BY decided_at")...)
}

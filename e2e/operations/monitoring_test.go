package operations_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestMetricsAndTheSlowQueryLog(t *testing.T) {
	f := serve(t, shop, "--slow-query", "1ns")
	f.Query(hit)
	f.Query(hit)
	f.Query(miss)
	harness.Refused(t, harness.Ask(f.URL, miss, noSource), "0A000")
	same(t, f.Call(harness.Login{User: "nobody"}, "GET", "/metrics", nil).Status, "401")

	metrics := string(f.Call(harness.Admin, "GET", "/metrics", nil).Body)
	harness.Contains(t, metrics,
		`cubist_query_duration_seconds_count{project="shop",route="cube"} 2`, `cubist_query_duration_seconds_count{project="shop",route="pushdown"} 1`,
		`cubist_query_failures_total{class="0A",project="shop"} 1`, `cubist_cube_state{cube="daily",project="shop",state="ready"} 1`,
		`cubist_cube_bytes{cube="daily",project="shop"} `+f.Query("SELECT bytes FROM cubist.cubes")[0][0], `cubist_jobs{project="shop",state="finished"} 1`,
		`cubist_source_up{project="shop"} 1`, "cubist_login_failures_total 1", "go_goroutines", "process_open_fds")
	for _, file := range []string{"examples/prometheus/alerts.yaml", "docs/operations.md"} {
		for _, name := range regexp.MustCompile("[( `](cubist_[a-z_]+)").FindAllStringSubmatch(harness.ReadFile(t, filepath.Join(harness.Root(), file)), -1) {
			if !strings.HasPrefix(name[1], "cubist_stream_") { // the shop has no stream
				harness.Contains(t, metrics, "\n"+name[1])
			}
		}
	}

	id := f.Query("SELECT id FROM cubist.queries WHERE route = 'pushdown' AND error IS NULL")[0][0]
	harness.Contains(t, f.Log(), `"log":"slow","query":`+id+`,"project":"shop","user":"admin","route":"pushdown"`, `"sql":"`+miss, `"job":1,"project":"shop"`)
}

func TestTheBundleHasNoSecretsOrRows(t *testing.T) {
	f := serve(t, shop+"# once postgres://me:file-secret@db/shop\n", "--slow-query", "1ns", "--smtp", "smtp://me:mail-secret@mail.invalid:25")
	f.Query("CREATE USER ann PASSWORD 'user-secret'")
	f.Query("SELECT max(buyer) FROM sales /* Lyon */ WHERE buyer IN ('buyer7', E'buyer8', $$buyer9$$, U&'buyer6') AND qty <> 4711")
	harness.Refused(t, harness.Ask(f.URL, "SELECT city::int FROM store"), "22P02", "Lyon")
	failing := strings.Replace(shop, "sum(qty)", "sum(buyer::int)", 1) + "# once postgres://me:file-secret@db/shop\n"
	same(t, f.Call(harness.Admin, "POST", "/api/v1/apply", object{"text": failing, "drop_data": true}).State(), "")
	harness.Refused(t, harness.Ask(f.URL, "CALL cubist.build('daily')"), "22P02", `"buyer`)

	path := filepath.Join(t.TempDir(), "bundle.zip")
	f.cli("diagnose", path)
	bundle, err := zip.OpenReader(path)
	harness.Must(t, err)
	defer bundle.Close()
	var all string
	for _, file := range bundle.File {
		content, err := fs.ReadFile(bundle, file.Name)
		harness.Must(t, err)
		if file.Name == "heap.pprof" {
			profile, err := gzip.NewReader(bytes.NewReader(content))
			harness.Must(t, err)
			content, err = io.ReadAll(profile)
			harness.Must(t, err)
		}
		all += fmt.Sprintf("== %s\n%s", file.Name, content)
	}
	harness.Contains(t, all, "== projects/shop/project.yaml", "== goroutines.txt", "WHERE buyer IN ( ? , ? , ? , ? ) AND qty <> ?",
		`"ErrorCode": "22P02"`, `"slow-query": "1ns"`, `"message": "build failed"`, "cubist_cube_bytes")
	harness.Lacks(t, all, "file-secret", "mail-secret", "user-secret", harness.Password, "SCRAM-SHA", "Lyon", "<> 4711", "2024-0")
	if leaked := regexp.MustCompile(`buyer\d+`).FindString(all); leaked != "" {
		t.Errorf("the bundle has the value %s", leaked)
	}
}

// bundleFile gives one file of a fresh diagnosis.
func bundleFile(t *testing.T, s *harness.Server, name string) string {
	data := s.Call(harness.Admin, "GET", "/api/v1/diagnosis", nil).Body
	bundle, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	harness.Must(t, err)
	content, err := fs.ReadFile(bundle, name)
	harness.Must(t, err)
	return string(content)
}

func TestSettingsFromAFile(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "cubist.yaml")
	write := func(text string) { harness.Must(t, os.WriteFile(path, []byte(text), 0o600)) }
	write("\ufeff# Limits\r\nmax_connections: 7\r\nMax-Pushdowns: 5\r\nquery-timeout: 1m\r\nquery-memory: 1 GB\r\nallow-plaintext: no\r\nsmtp:\r\n")
	s := harness.Serve(t, harness.Config{
		Project: shop, Source: pgtest.Database(t, shopTables), Flags: []string{"--config", path, "--query-timeout", "3m"},
		Env: []string{"CUBIST_MAX_PUSHDOWNS=6", "CUBIST_QUERY_TIMEOUT=2m"},
	})
	harness.Contains(t, bundleFile(t, s, "server.json"), `"max-connections": "7"`, `"max-pushdowns": "6"`, `"query-timeout": "3m0s"`, `"query-memory": "1.0GiB"`)

	for text, cause := range map[string]string{
		"\nmax-conections: 7":    `cubist.yaml:2: unknown setting "max-conections"` + "\n  Did you mean max-connections?",
		"slow-query: soon":       "cubist.yaml:1: slow-query: ",
		"listen: [a, b]":         "must be a single value",
		"- listen":               "must have lines such as",
		"max-connections: 0":     "must be positive",
		"listen: 0.0.0.0:0":      "needs TLS",
		"ldap-base: dc=example":  "ldaps://HOST",
		"oidc-client-id: cubist": "https URL",
	} {
		write(text)
		args := []string{"serve", "--config", path, "--data", t.TempDir(), "--http", "127.0.0.1:0"}
		if !strings.Contains(text, "listen") {
			args = append(args, "--listen", "127.0.0.1:0")
		}
		output, _ := s.CLI(args...)
		harness.Contains(t, output, cause)
	}
}

package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/chtest"
	"github.com/cubist-db/cubist/internal/pgtest"
)

type service struct {
	Image       string
	Entrypoint  []string
	Environment map[string]string
	Ports       []string
	Healthcheck struct{ Test []string }
}

// readCompose gives the services, with new passwords filled in.
func readCompose(t *testing.T) map[string]service {
	file, passwords := filepath.Join(t.TempDir(), "env"), map[string]string{}
	harness.Must(t, exec.Command(filepath.Join(harness.Root(), "scripts", "compose-env"), file).Run())
	for _, line := range strings.Fields(harness.ReadFile(t, file)) {
		name, password, _ := strings.Cut(line, "=")
		passwords[name] = "generated" + password
	}
	text := os.Expand(harness.ReadFile(t, filepath.Join(harness.Root(), "docker-compose.yml")), func(reference string) string {
		name, _, required := strings.Cut(reference, ":?")
		if passwords[name] == "" || !required {
			t.Errorf("%s is not generated, or may be left out", name)
		}
		return passwords[name]
	})
	var compose struct{ Services map[string]service }
	harness.Must(t, yaml.Unmarshal([]byte(text), &compose))
	return compose.Services
}

func TestComposeIsClosedAndPinned(t *testing.T) {
	for name, s := range readCompose(t) {
		if s.Image != "" && !regexp.MustCompile(`:\d+\.\d+`).MatchString(s.Image) || len(s.Healthcheck.Test) == 0 {
			t.Errorf("%s has the image %s and the health check %v", name, s.Image, s.Healthcheck.Test)
		}
		for _, port := range s.Ports {
			if !strings.HasPrefix(port, "127.0.0.1:") {
				t.Errorf("%s publishes %s", name, port)
			}
		}
		for variable, text := range s.Environment {
			if regexp.MustCompile(`PASSWORD|SECRET|://`).MatchString(variable+text) && !strings.Contains(text, "generated") {
				t.Errorf("%s has a fixed %s", name, variable)
			}
		}
	}
}

// TestComposeAsProcesses runs the file's scripts, environment and health check, with only the addresses and ClickHouse's user changed.
func TestComposeAsProcesses(t *testing.T) {
	services, house, home := readCompose(t), chtest.Start(t, 1)[0], t.TempDir()
	examples, cubist := filepath.Join(harness.Root(), "examples", "compose"), services["cubist"]
	postgres, err := pgtest.Start()
	harness.Must(t, err)
	defer postgres.Stop()
	pgtest.Exec(t, postgres.URL, "CREATE DATABASE "+services["postgres"].Environment["POSTGRES_DB"])
	source := strings.Replace(postgres.URL, "/postgres?", "/shop?", 1)
	load := exec.Command("psql", "-X", "-v", "ON_ERROR_STOP=1", "-f", filepath.Join(examples, "shop.sql"), source)
	load.Env = append(os.Environ(), "READER_PASSWORD="+services["postgres"].Environment["READER_PASSWORD"])
	if output, err := load.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}

	sql, http := harness.FreeAddress(t), harness.FreeAddress(t)
	moved := strings.NewReplacer("/etc/cubist", examples, "postgres:5432", fmt.Sprint("127.0.0.1:", postgres.Port),
		"cubist:"+services["clickhouse"].Environment["CLICKHOUSE_PASSWORD"]+"@clickhouse:9000", house.Client.Host,
		"0.0.0.0:5433", sql, "cubist:5433", sql, "0.0.0.0:7070", http, "127.0.0.1:7070", http)
	inContainer := func(words []string) *exec.Cmd {
		command := exec.Command(moved.Replace(words[0]))
		command.Dir, command.Env = home, append(harness.Environment(), "PATH="+filepath.Dir(harness.Binary(t))+":"+os.Getenv("PATH"))
		for _, word := range words[1:] {
			command.Args = append(command.Args, moved.Replace(word))
		}
		for name, text := range cubist.Environment {
			command.Env = append(command.Env, name+"="+moved.Replace(text))
		}
		return command
	}
	server := inContainer(cubist.Entrypoint)
	server.Stderr = t.Output()
	harness.Must(t, server.Start())
	defer func() { _, _ = server.Process.Kill(), server.Wait() }()
	eventually(t, "Cubist is healthy", func() bool { return inContainer(cubist.Healthcheck.Test[1:]).Run() == nil })

	const chart = `SELECT country, date_trunc('month', sold_on), sum(amount), count(DISTINCT customer_id) FROM sales JOIN store ON store_id = store.id GROUP BY 1, 2`
	url := moved.Replace(services["superset"].Environment["CUBIST_URL"])
	harness.Query(t, url, "CALL cubist.build('daily')")
	if difference := harness.Difference(harness.Ask(url, chart, "cubist.pushdown=off"), harness.Ask(source, chart), false); difference != "" {
		t.Error(difference)
	}
	if len(house.Rows("SELECT name FROM system.tables WHERE database = 'cubes'")) == 0 {
		t.Error("the cube is not in ClickHouse")
	}
}

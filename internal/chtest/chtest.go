// Package chtest gives tests and benchmarks scratch ClickHouse servers.
package chtest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/value"
)

// ClusterName is that of the cluster which the servers of one Start form.
const ClusterName = "shards"

// patience is how long a test waits for what must happen.
const patience = 5 * time.Minute

// Server is a ClickHouse on loopback that is killed when the test ends.
type Server struct {
	Client *chclient.Client
	// Zone is the server's time zone from its next launch.
	Zone string
	// Users are those besides default from its next launch, as XML. Their profiles may be default, readonly1 and readonly2.
	Users string

	t      testing.TB
	home   string
	port   int
	shards string
	// process is nil while there is none. ended is closed once it has been waited for.
	process *os.Process
	ended   chan struct{}
}

// The table guarded.payroll, if a test makes it, has a row policy.
const config = `<clickhouse>
<path>%s/data/</path><user_files_path>%[1]s/</user_files_path>
<listen_host>127.0.0.1</listen_host><tcp_port>%d</tcp_port><timezone>%s</timezone>
<logger><level>fatal</level><console>true</console></logger>
<mark_cache_size>134217728</mark_cache_size><background_schedule_pool_size>4</background_schedule_pool_size>
<remote_servers><` + ClusterName + `>%s</` + ClusterName + `></remote_servers>
<users_config>%[1]s/config.xml</users_config>
<profiles><default></default><readonly1><readonly>1</readonly></readonly1><readonly2><readonly>2</readonly></readonly2></profiles>
<users><default><password></password><profile>default</profile><networks><ip>127.0.0.1</ip></networks>
<databases><guarded><payroll><filter>salary = currentUser()</filter></payroll></guarded></databases></default>%[5]s</users>
</clickhouse>`

// Start starts so many servers, which are the shards of one cluster. With -short, the test is skipped.
// Each is passed to any configure before its launch.
func Start(t testing.TB, count int, configure ...func(*Server)) []*Server {
	t.Helper()
	if testing.Short() {
		t.Skip("needs ClickHouse, which -short leaves out")
	}
	servers, shards := make([]*Server, count), ""
	for i := range servers {
		port, err := pgtest.FreePort()
		must(t, err)
		servers[i] = &Server{t: t, home: t.TempDir(), port: port, Zone: "UTC"}
		shards += fmt.Sprintf("<shard><replica><host>127.0.0.1</host><port>%d</port></replica></shard>", port)
	}
	for _, s := range servers {
		address, err := chclient.Parse(s.URL("default"))
		must(t, err)
		s.Client, err = chclient.New(address, 4)
		must(t, err)
		t.Cleanup(func() {
			s.Kill()
			s.Client.Close()
			if printed, _ := os.ReadFile(filepath.Join(s.home, "log")); t.Failed() && len(printed) > 0 {
				t.Logf("ClickHouse at %s printed:\n%s", s.Client.Host, printed[max(0, len(printed)-2000):])
			}
		})
		s.shards = shards
		for _, change := range configure {
			change(s)
		}
		s.spawn()
	}
	for _, s := range servers {
		s.await()
	}
	return servers
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// URL names a database of the server.
func (s *Server) URL(database string) string {
	return fmt.Sprintf("clickhouse://127.0.0.1:%d/%s", s.port, database)
}

// ClusterURL names a database of all the servers.
func (s *Server) ClusterURL(database string) string {
	return s.URL(database) + "?cluster=" + ClusterName
}

// Launch starts the server on its data, and waits until it answers.
func (s *Server) Launch() {
	s.t.Helper()
	s.spawn()
	s.await()
}

func (s *Server) spawn() {
	s.t.Helper()
	file := filepath.Join(s.home, "config.xml")
	must(s.t, os.WriteFile(file, fmt.Appendf(nil, config, s.home, s.port, s.Zone, s.shards, s.Users), 0o600))
	module, err := exec.Command("go", "env", "GOMOD").Output()
	must(s.t, err)
	words := []string{filepath.Join(filepath.Dir(string(module)), "scripts", "chdb-server"), file}
	if program, err := exec.LookPath("clickhouse"); err == nil {
		words = []string{program, "server", "--config-file=" + file}
	}
	log, err := os.Create(filepath.Join(s.home, "log"))
	must(s.t, err)
	defer log.Close()
	command, ended := exec.Command(words[0], words[1:]...), make(chan struct{})
	command.Dir, command.Stdout, command.Stderr = s.home, log, log
	command.Env = append(os.Environ(), "CLICKHOUSE_WATCHDOG_ENABLE=0", "AWS_EC2_METADATA_DISABLED=true", "TZ="+s.Zone)
	must(s.t, command.Start())
	s.process, s.ended = command.Process, ended
	go func() {
		defer close(ended)
		_ = command.Wait()
	}()
}

func (s *Server) await() {
	s.t.Helper()
	for deadline := time.After(patience); ; {
		_, err := s.Client.Rows(context.Background(), "SELECT 1")
		if err == nil {
			return
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-s.ended:
		case <-deadline:
		}
		s.t.Fatalf("ClickHouse does not start (make test installs it): %v", err)
	}
}

// PID identifies the running process.
func (s *Server) PID() int { return s.process.Pid }

// Kill ends the server as kill -9 does.
func (s *Server) Kill() {
	if s.process != nil {
		_ = s.process.Kill()
		<-s.ended
	}
	s.process = nil
}

// Wipe kills the server and removes its data.
func (s *Server) Wipe() {
	s.Kill()
	must(s.t, os.RemoveAll(filepath.Join(s.home, "data")))
}

// Offer gives a path by which the server may read a file.
func (s *Server) Offer(file string) string {
	link := filepath.Join(s.home, filepath.Base(file))
	must(s.t, os.Symlink(file, link))
	return link
}

// Exec runs statements.
func (s *Server) Exec(statements ...string) {
	s.t.Helper()
	for _, sql := range statements {
		if err := s.Client.Exec(context.Background(), sql); err != nil {
			s.t.Fatalf("%v\nin: %.300s", err, sql)
		}
	}
}

// Rows runs a query.
func (s *Server) Rows(sql string) value.Table {
	s.t.Helper()
	rows, err := s.Client.Rows(context.Background(), sql)
	must(s.t, err)
	return rows
}

package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/internal/sqlprint"
)

// Password is that of the user admin.
const Password = "harness-password"

// patience bounds a wait for something that is sure to happen, so it only costs time in a test that fails.
const patience = 3 * time.Minute

// Config says what to serve.
type Config struct {
	Project string   // the project file's text
	Source  string   // becomes ${SOURCE_URL}
	Data    string   // the data directory; a temporary one if empty
	Flags   []string // more arguments of cubist serve
	Env     []string // more NAME=VALUE pairs
}

// Server is a cubist serve process. It is killed when the test ends, and its log is shown if that failed.
type Server struct {
	URL         string // for admin, to the project's database
	Address     string // the host and port of URL
	HTTP        string // http://host:port
	Data        string
	ProjectFile string
	// State is how the last process ended, with what it used.
	State *os.ProcessState

	t       testing.TB
	config  Config
	args    []string
	logFile string
	process *exec.Cmd
	exited  chan struct{}
}

// Serve starts a server, and waits until it answers.
func Serve(t testing.TB, config Config) *Server {
	t.Helper()
	home, http := t.TempDir(), FreeAddress(t)
	s := &Server{
		t: t, config: config, Address: FreeAddress(t), HTTP: "http://" + http, Data: config.Data,
		ProjectFile: filepath.Join(home, "project.yaml"), logFile: filepath.Join(home, "log"),
	}
	if s.Data == "" {
		s.Data = filepath.Join(home, "data")
	}
	s.URL = fmt.Sprintf("postgres://admin:%s@%s/%s?sslmode=disable", Password, s.Address, ParseProject(t, config.Project)["project"])
	s.args = slices.Concat([]string{"serve", "--listen", s.Address, "--http", http}, config.Flags, []string{s.ProjectFile})
	Must(t, os.WriteFile(s.ProjectFile, []byte(config.Project), 0o600))
	t.Cleanup(func() {
		s.Kill()
		if log := s.Log(); t.Failed() {
			t.Logf("the end of the server's log:\n%s", log[max(0, len(log)-3000):])
		}
	})
	s.Restart()
	return s
}

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// FreeAddress is that of a pgtest.FreePort.
func FreeAddress(t testing.TB) string {
	port, err := pgtest.FreePort()
	Must(t, err)
	return fmt.Sprintf("127.0.0.1:%d", port)
}

// Environment is this process's, without the variables that would set Cubist's flags.
func Environment() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool { return strings.HasPrefix(entry, "CUBIST_") })
}

// Command prepares a cubist command that finds this server, its data directory and its source.
func (s *Server) Command(args ...string) *exec.Cmd {
	command := exec.Command(Binary(s.t), args...)
	command.Env = slices.Concat(Environment(),
		[]string{"CUBIST_DATA=" + s.Data, "CUBIST_ADMIN_PASSWORD=" + Password, "SOURCE_URL=" + s.config.Source}, s.config.Env)
	return command
}

// CLI runs a Command, and gives all that it printed.
func (s *Server) CLI(args ...string) (string, error) {
	output, err := s.Command(args...).CombinedOutput()
	return string(output), err
}

// Restart stops the server if it is running, and starts it on the same data and ports.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	log, err := os.OpenFile(s.logFile, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	Must(s.t, err)
	defer log.Close()
	process, exited := s.Command(s.args...), make(chan struct{})
	process.Stdout, process.Stderr = log, log
	Must(s.t, process.Start())
	s.process, s.exited = process, exited
	go func() {
		_ = process.Wait()
		close(exited)
	}()
	deadline := time.After(patience)
	for answer := s.ping(); answer.State != ""; answer = s.ping() {
		select {
		case <-exited:
			s.t.Fatalf("cubist ended as it started: %v", process.ProcessState)
		case <-deadline:
			s.t.Fatalf("cubist does not answer: %s", answer.Message)
		case <-time.After(10 * time.Millisecond):
		}
	}
}

func (s *Server) ping() Answer {
	if !slices.Contains(s.config.Flags, "--role=job") {
		return Ask(s.URL, "SELECT 1")
	}
	response, err := Client.Get(s.HTTP + "/healthz")
	if err != nil {
		return failure(err)
	}
	_ = response.Body.Close()
	return Answer{}
}

// PID identifies the running process.
func (s *Server) PID() int { return s.process.Process.Pid }

// Kill ends the server as kill -9 does.
func (s *Server) Kill() { s.signal(syscall.SIGKILL) }

// Stop ends the server with SIGTERM, and fails the test unless it ends cleanly.
func (s *Server) Stop() {
	s.t.Helper()
	if s.signal(syscall.SIGTERM) && !s.State.Success() {
		s.t.Errorf("cubist did not stop cleanly: %v", s.State)
	}
}

func (s *Server) signal(signal os.Signal) (wasStarted bool) {
	if s.process == nil {
		return false
	}
	process := s.process.Process
	_ = process.Signal(signal)
	defer time.AfterFunc(patience, func() { _ = process.Kill() }).Stop()
	<-s.exited
	s.State, s.process = s.process.ProcessState, nil
	return true
}

// Log is all that the server has printed, in any of its runs.
func (s *Server) Log() string {
	log, _ := os.ReadFile(s.logFile)
	return string(log)
}

// Query is the package's Query on this server.
func (s *Server) Query(sql string, settings ...string) [][]string {
	s.t.Helper()
	return Query(s.t, s.URL, sql, settings...)
}

// Build returns once every cube of the project file is complete and current.
func (s *Server) Build() {
	s.t.Helper()
	for _, cube := range ParseProject(s.t, s.config.Project).Cubes() {
		s.Query("CALL cubist.build(" + sqlprint.Literal(fmt.Sprint(cube["name"])) + ")")
	}
}

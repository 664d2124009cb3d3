package pgtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
)

// Server is a PostgreSQL server on loopback whose data is thrown away.
type Server struct {
	URL  string
	Port int
	Home string // holds the data directory, the socket and the log

	owner *syscall.Credential // PostgreSQL refuses to run as root
}

// Start makes and starts a server. Each setting is name=value.
func Start(settings ...string) (*Server, error) {
	s, err := NewServer()
	if err != nil {
		return nil, err
	}
	err = s.Run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync")
	if err == nil {
		err = s.Launch(settings...)
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

// NewServer chooses a port and a home for a server that has no data directory yet.
func NewServer() (*Server, error) {
	port, err := FreePort()
	if err != nil {
		return nil, err
	}
	home, err := os.MkdirTemp("", "cubist-postgres-")
	if err != nil {
		return nil, err
	}
	s := &Server{URL: fmt.Sprintf("postgres://postgres@127.0.0.1:%d/postgres?sslmode=disable", port), Port: port, Home: home}
	if os.Geteuid() != 0 {
		return s, nil
	}
	account, err := user.Lookup("postgres")
	if err != nil {
		return nil, err
	}
	uid, _ := strconv.Atoi(account.Uid)
	gid, _ := strconv.Atoi(account.Gid)
	s.owner = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	return s, os.Chown(home, uid, gid)
}

// Launch starts the server on its data directory, and waits until it takes connections.
func (s *Server) Launch(settings ...string) error {
	all := append([]string{"fsync=off", "timezone=UTC", "max_connections=300"}, settings...)
	options := fmt.Sprintf("-p %d -h 127.0.0.1 -k %s -c %s", s.Port, s.Home, strings.Join(all, " -c "))
	return s.Run("pg_ctl", "start", "-t", "600", "-l", filepath.Join(s.Home, "log"), "-o", options)
}

// Run runs one of PostgreSQL's programs on the data directory.
func (s *Server) Run(program string, args ...string) error {
	path, err := locate(program)
	if err != nil {
		return err
	}
	cmd := exec.Command(path, append([]string{"-D", filepath.Join(s.Home, "data")}, args...)...)
	cmd.Dir = s.Home
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: s.owner}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", program, err, output)
	}
	return nil
}

// Stop ends the server and removes its data.
func (s *Server) Stop() {
	_ = s.Run("pg_ctl", "stop", "-m", "immediate")
	_ = os.RemoveAll(s.Home)
}

// locate looks on PATH, and then where Debian keeps the server's programs.
func locate(program string) (string, error) {
	if initdb, err := exec.LookPath("initdb"); err == nil {
		initdb, err = filepath.EvalSymlinks(initdb) // not every program beside it need be linked too
		return filepath.Join(filepath.Dir(initdb), program), err
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/" + program); len(found) > 0 {
		return found[len(found)-1], nil
	}
	return "", errors.New("PostgreSQL's server is not installed: run make test, or put initdb on PATH")
}

package main

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/server/login"
)

const (
	adminUser        = "admin"
	passwordVariable = "CUBIST_ADMIN_PASSWORD"
	passwordFile     = "admin-password"
	addressFile      = "server.json"
)

// dataDir is a server's data directory, through which local commands also find the server.
type dataDir string

func (d dataDir) path(name string) string { return filepath.Join(string(d), name) }

// temp has a name that no folder of the user's will have, as it is emptied at each start.
func (d dataDir) temp() string { return d.path("cubist-spill") }

// address is how a local command reaches the running server.
type address struct {
	URL string `json:"url"`
	// Certificate is the one that the server presents, if it has TLS.
	Certificate []byte `json:"certificate,omitempty"`
}

func (d dataDir) announce(p *ports) error {
	announced := address{URL: p.httpURL()}
	if p.certificate != nil {
		announced.Certificate = p.certificate.Certificate[0]
	}
	data, err := json.Marshal(announced)
	if err != nil {
		return err
	}
	return os.WriteFile(d.path(addressFile), data, 0o600)
}

func (d dataDir) withdraw() error { return os.RemoveAll(d.path(addressFile)) }

var errNoServer = errors.New("no server is running")

func (d dataDir) findServer() (found address, err error) {
	data, err := os.ReadFile(d.path(addressFile))
	// A killed server leaves its address behind, and whoever has that port now must not be sent the password.
	if errors.Is(err, fs.ErrNotExist) || err == nil && !catalog.InUse(string(d)) {
		return found, fmt.Errorf("%w on the data directory %s: start one with `cubist serve`, or name it with --data or --server", errNoServer, d)
	} else if err != nil {
		return found, err
	}
	err = json.Unmarshal(data, &found)
	return found, err
}

// password gives the generated password, or nothing if there is none.
func (d dataDir) password() (string, error) {
	data, err := os.ReadFile(d.path(passwordFile))
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return strings.TrimSpace(string(data)), err
}

// setUpAdmin settles the first user's password, and gives it. One that came from ALTER USER, a backup or an earlier
// environment is not known: it stays in force, unless the caller needs to know the password.
func (s *server) setUpAdmin(needed bool) (string, error) {
	if password := os.Getenv(passwordVariable); password != "" {
		return password, errors.Join(s.SetAdministrator(adminUser, password), os.RemoveAll(s.data.path(passwordFile)))
	}
	if s.Catalog.Node() != nil { // a password in one node's directory would be no other's
		if s.Catalog.Current().Users[adminUser] == nil {
			return "", errors.New("the first start on a shared catalog needs " + passwordVariable)
		}
		return "", nil
	}
	password, err := s.data.password()
	if err != nil {
		return "", err
	}
	if users := s.Catalog.Current().Users; len(users) > 0 && !needed {
		if known := users[adminUser]; known == nil || !login.Check(known.Verifier, password) {
			return "", os.RemoveAll(s.data.path(passwordFile))
		}
		return password, nil
	}
	if password == "" {
		password = rand.Text()
		if err := writeSynced(s.data.path(passwordFile), password+"\n"); err != nil {
			return "", err
		}
		s.Log.Info().Str("user", adminUser).Str("file", s.data.path(passwordFile)).Msg("generated a password")
	}
	return password, s.SetAdministrator(adminUser, password)
}

func writeSynced(path, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_SYNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// Package login owns the ways to prove who one is: SCRAM-SHA-256 verifiers in PostgreSQL's format, the exchange that proves
// one, and the methods that ask something outside Cubist.
package login

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/xdg-go/scram"
)

// These are PostgreSQL's.
const (
	iterations = 4096
	saltSize   = 16
)

// maxIterations bounds what a user can make a login cost the server.
const maxIterations = 1_000_000

// NewVerifier gives what is stored in place of a password.
func NewVerifier(password string) (string, error) {
	if password == "" {
		return "", errors.New("a password must not be empty")
	}
	salt := make([]byte, saltSize)
	_, _ = rand.Read(salt) // never fails
	keys, err := derive(password, scram.KeyFactors{Salt: string(salt), Iters: iterations})
	if err != nil {
		return "", err
	}
	encode := base64.StdEncoding.EncodeToString
	return fmt.Sprintf("%s$%d:%s$%s:%s", Mechanism, iterations, encode(salt), encode(keys.StoredKey), encode(keys.ServerKey)), nil
}

// Check reports whether verifier was made from password. Pass an empty verifier for an unknown user: that takes as long
// as a wrong password.
func Check(verifier, password string) bool {
	stored, known := parse(verifier)
	if !known {
		stored = decoy("", "")
	}
	keys, err := derive(password, stored.KeyFactors)
	return err == nil && hmac.Equal(keys.StoredKey, stored.StoredKey) && known
}

// IsVerifier reports whether text is one, as psql's \password sends in place of a password.
func IsVerifier(text string) bool {
	stored, ok := parse(text)
	return ok && stored.Iters >= iterations && stored.Iters <= maxIterations
}

func derive(password string, factors scram.KeyFactors) (scram.StoredCredentials, error) {
	client, err := scram.SHA256.NewClient("", password, "")
	if err != nil {
		// PostgreSQL and its clients take a password that SASLprep refuses as it is.
		if client, err = scram.SHA256.NewClientUnprepped("", password, ""); err != nil {
			return scram.StoredCredentials{}, err
		}
	}
	return client.GetStoredCredentialsWithError(factors)
}

func parse(verifier string) (stored scram.StoredCredentials, ok bool) {
	fields := strings.FieldsFunc(verifier, func(r rune) bool { return r == '$' || r == ':' })
	if len(fields) != 5 || fields[0] != Mechanism {
		return stored, false
	}
	count, countErr := strconv.Atoi(fields[1])
	salt, saltErr := base64.StdEncoding.DecodeString(fields[2])
	storedKey, storedErr := base64.StdEncoding.DecodeString(fields[3])
	serverKey, serverErr := base64.StdEncoding.DecodeString(fields[4])
	stored = scram.StoredCredentials{KeyFactors: scram.KeyFactors{Salt: string(salt), Iters: count}, StoredKey: storedKey, ServerKey: serverKey}
	return stored, errors.Join(countErr, saltErr, storedErr, serverErr) == nil && len(storedKey) == sha256.Size && len(serverKey) == sha256.Size
}

// decoy stands in for an unknown user. Like a real user's, its salt is the same at every attempt.
func decoy(user, secret string) scram.StoredCredentials {
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(user))
	return scram.StoredCredentials{
		KeyFactors: scram.KeyFactors{Salt: string(mac.Sum(nil)[:saltSize]), Iters: iterations},
		StoredKey:  make([]byte, sha256.Size),
		ServerKey:  make([]byte, sha256.Size),
	}
}

package access

import (
	"crypto/rand"
	"crypto/sha256"
	"strconv"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/cubist-db/cubist/catalog"
)

// verifiedFor is also how long a password goes on working over HTTP after a directory has stopped accepting it.
const verifiedFor = 30 * time.Second

// verifiedPasswords spares a client that sends its password with each request the cost of checking it each time.
type verifiedPasswords struct {
	salt    string
	entries *lru.Cache[[sha256.Size]byte, verification]
}

type verification struct {
	user *catalog.User // any change to the user replaces this record
	at   time.Time
}

func newVerifiedPasswords() *verifiedPasswords {
	entries, _ := lru.New[[sha256.Size]byte, verification](10_000) // the size is valid
	return &verifiedPasswords{rand.Text(), entries}
}

func (p *verifiedPasswords) key(name, password string) [sha256.Size]byte {
	return sha256.Sum256([]byte(p.salt + strconv.Quote(name) + password))
}

func (p *verifiedPasswords) add(user *catalog.User, name, password string) {
	p.entries.Add(p.key(name, password), verification{user, time.Now()})
}

func (p *verifiedPasswords) find(v *catalog.Version, name, password string) *catalog.User {
	found, ok := p.entries.Get(p.key(name, password))
	if !ok || v.Users[found.user.Name] != found.user || time.Since(found.at) > verifiedFor {
		return nil
	}
	return found.user
}

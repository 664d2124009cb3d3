package access

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"strings"
	"time"

	"github.com/cubist-db/cubist/catalog"
)

// tokenPrefix lets scanners for leaked secrets recognise a token.
const tokenPrefix = "cubist_"

// NewToken gives the text of an API token, and what is to be kept of it in its user's record.
func NewToken(user, name string, lifetime time.Duration) (string, catalog.Token) {
	text := tokenPrefix + base64.RawURLEncoding.EncodeToString([]byte(user)) + "." + rand.Text()
	now := time.Now().UTC()
	return text, catalog.Token{Name: name, Hash: hashOf(text), Created: now, Expires: now.Add(lifetime)}
}

// A token is too random to be guessed from its hash, so that need not be slow or salted.
func hashOf(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// tokenHolder gives nil unless text is a valid API token.
func (c *Control) tokenHolder(peer Peer, text string) *Principal {
	rest, isToken := strings.CutPrefix(text, tokenPrefix)
	if !isToken {
		return nil
	}
	encoded, _, _ := strings.Cut(rest, ".")
	name, _ := base64.RawURLEncoding.DecodeString(encoded) // a damaged one names nobody
	v := c.catalog.Current()
	user := v.Users[string(name)]
	if user == nil {
		return nil
	}
	who := &Principal{Name: user.Name, Peer: peer, id: user.ID, token: hashOf(text)}
	if who.userIn(v) == nil {
		return nil
	}
	return who
}

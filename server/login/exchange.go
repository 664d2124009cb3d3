package login

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"

	"github.com/jackc/pgerrcode"
	"github.com/xdg-go/scram"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// The SASL mechanisms. The second also ties the exchange to the server's certificate.
const (
	Mechanism      = "SCRAM-SHA-256"
	BoundMechanism = "SCRAM-SHA-256-PLUS"
)

// Exchange is the server's side of one attempt to log in. It looks the same for an unknown user as for a wrong password.
type Exchange struct {
	user         string
	known, bound bool
	conversation *scram.ServerConversation
}

// NewExchange starts an attempt. The verifier of an unknown user is empty, and secret, which clients must not know and
// which should outlast a restart, then decides the salt. certificate is nil without TLS.
func NewExchange(user, verifier, secret string, certificate *x509.Certificate) (*Exchange, error) {
	credentials := decoy(user, secret)
	stored, known := parse(verifier)
	if known {
		credentials = stored
	}
	server, err := scram.SHA256.NewServer(func(string) (scram.StoredCredentials, error) { return credentials, nil })
	if err != nil {
		return nil, err
	}
	var binding scram.ChannelBinding
	if certificate != nil {
		// Some kinds of certificate, such as Ed25519, define no binding.
		binding, _ = scram.NewTLSServerEndpointBinding(&tls.ConnectionState{PeerCertificates: []*x509.Certificate{certificate}})
	}
	return &Exchange{user: user, known: known, bound: binding.IsSupported(), conversation: server.NewConversationWithChannelBinding(binding)}, nil
}

// Mechanisms are those to offer, best first.
func (e *Exchange) Mechanisms() []string {
	if e.bound {
		return []string{BoundMechanism, Mechanism}
	}
	return []string{Mechanism}
}

// Challenge answers the client's first message, in the mechanism that it chose.
func (e *Exchange) Challenge(mechanism string, first []byte) ([]byte, error) {
	challenge, err := e.conversation.Step(string(first))
	if binds := bytes.HasPrefix(first, []byte("p=")); err == nil && binds != (mechanism == BoundMechanism) {
		err = fmt.Errorf("its channel binding does not fit %s", mechanism)
	}
	if err != nil {
		return nil, sqlerr.New(pgerrcode.ProtocolViolation, "malformed SCRAM message").WithDetail("%v", err)
	}
	return []byte(challenge), nil
}

// Verify checks the client's proof, and gives the server's own.
func (e *Exchange) Verify(proof []byte) ([]byte, error) {
	signature, err := e.conversation.Step(string(proof))
	if err != nil || !e.conversation.Valid() || !e.known {
		return nil, sqlerr.New(pgerrcode.InvalidPassword, `password authentication failed for user "%s"`, e.user)
	}
	return []byte(signature), nil
}

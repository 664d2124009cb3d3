package pgwire

import (
	"crypto/x509"
	"net/netip"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cubist-db/cubist/server/access"
)

func (c *conn) authenticate(user string, address netip.Addr) (who *access.Principal, err error) {
	control := c.server.sessions.Access()
	peer := access.Peer{Via: "sql", Address: address, Encrypted: c.socket.encrypted()}
	if err := control.Admit(peer); err != nil {
		return nil, err
	}
	if control.NeedsPassword(peer, user) {
		who, err = c.takePassword(control, peer, user)
	} else {
		who, err = c.takeProof(control, peer, user)
	}
	if err == nil {
		control.Record(who, access.Event{Action: "log in"}, nil)
		c.send(&pgproto3.AuthenticationOk{})
	}
	return who, err
}

func (c *conn) takePassword(control *access.Control, peer access.Peer, user string) (*access.Principal, error) {
	body, err := c.ask(&pgproto3.AuthenticationCleartextPassword{})
	if err != nil {
		return nil, err
	}
	var m pgproto3.PasswordMessage
	if m.Decode(body) != nil {
		return nil, violation("invalid password message")
	}
	return control.Password(c.socket.ctx, peer, user, m.Password)
}

func (c *conn) takeProof(control *access.Control, peer access.Peer, user string) (*access.Principal, error) {
	var certificate *x509.Certificate
	if peer.Encrypted {
		certificate = c.server.options.Certificate.Leaf
	}
	exchange, err := control.NewExchange(peer, user, certificate)
	if err != nil {
		return nil, err
	}
	body, err := c.ask(&pgproto3.AuthenticationSASL{AuthMechanisms: exchange.Mechanisms()})
	if err != nil {
		return nil, err
	}
	var first pgproto3.SASLInitialResponse
	if first.Decode(body) != nil || !slices.Contains(exchange.Mechanisms(), first.AuthMechanism) {
		return nil, violation("client selected an invalid SASL authentication mechanism")
	}
	if first.Data == nil { // SASL lets a client wait to be asked
		if first.Data, err = c.ask(&pgproto3.AuthenticationSASLContinue{}); err != nil {
			return nil, err
		}
	}
	challenge, err := exchange.Challenge(first.AuthMechanism, first.Data)
	if err != nil {
		return nil, err
	}
	if body, err = c.ask(&pgproto3.AuthenticationSASLContinue{Data: challenge}); err != nil {
		return nil, err
	}
	who, signature, err := exchange.Finish(c.socket.ctx, body)
	if err == nil {
		c.send(&pgproto3.AuthenticationSASLFinal{Data: signature})
	}
	return who, err
}

// ask sends a step of the login, and gives the body of the client's answer.
func (c *conn) ask(step pgproto3.BackendMessage) ([]byte, error) {
	c.send(step)
	if err := c.flush(); err != nil {
		return nil, err
	}
	kind, body, err := c.in.message("pX", maxLoginMessage)
	if kind == 'X' {
		return nil, errClientGone
	}
	return body, err
}

package pgwire

import (
	"cmp"
	"crypto/tls"
	"encoding/binary"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/session"
)

// What a first message has in place of a protocol version, if it does not ask for a session.
const (
	cancelCode = 1234<<16 | 5678
	tlsCode    = 1234<<16 | 5679
	gssCode    = 1234<<16 | 5680
)

const (
	// handshakeRecord starts a TLS handshake. No startup message is long enough to start with it.
	handshakeRecord = 0x16
	// protocolName is PostgreSQL's in ALPN.
	protocolName = "postgresql"
)

var (
	errUnencrypted = violation("received unencrypted data after SSL request")
	errSlowLogin   = sqlerr.New(pgerrcode.QueryCanceled, "canceling authentication due to timeout")
)

// start logs the client in, and sets c.session unless it came to cancel a statement.
func (c *conn) start() error {
	limit := c.server.loginPatience
	defer time.AfterFunc(limit, func() { c.socket.end(errSlowLogin.WithDetail("The limit is %s.", limit)) }).Stop()
	if err := c.acceptDirectTLS(); err != nil {
		return err
	}
	var asked []uint32
	for {
		body, err := c.in.body(maxLoginMessage)
		if err != nil {
			return err
		}
		if len(body) < 4 {
			return violation("invalid length of startup packet")
		}
		switch code := binary.BigEndian.Uint32(body); {
		case code == cancelCode:
			var m pgproto3.CancelRequest
			if m.Decode(body) == nil {
				c.server.sessions.Cancel(int32(m.ProcessID), m.SecretKey)
			}
			return nil
		case (code == tlsCode || code == gssCode) && !slices.Contains(asked, code):
			asked = append(asked, code)
			if err := c.negotiateEncryption(code == tlsCode && c.server.tls != nil && !c.socket.encrypted()); err != nil {
				return err
			}
		case code>>16 == 3:
			return c.open(code, string(body[4:]))
		default:
			return sqlerr.Unsupported("unsupported frontend protocol %d.%d: server supports 3.0 to 3.2", code>>16, code&0xffff)
		}
	}
}

// acceptDirectTLS serves a client that starts its handshake without asking, as with sslnegotiation=direct.
func (c *conn) acceptDirectTLS() error {
	if first, err := c.in.Peek(1); err != nil || first[0] != handshakeRecord {
		return err
	}
	if c.server.tls == nil {
		return violation("the client began with TLS, and the server has no --tls-cert")
	}
	c.socket.stopWorking()
	begun, _ := c.in.take(c.in.Buffered()) // it is there
	secured, err := c.socket.startTLS(c.server.tls, begun)
	if err == nil && secured.ConnectionState().NegotiatedProtocol != protocolName {
		return violation("received direct SSL connection request without ALPN protocol negotiation extension")
	}
	return err
}

func (c *conn) negotiateEncryption(accept bool) error {
	c.socket.stopWorking() // or a watcher could take the start of the handshake
	if c.in.Buffered() > 0 || len(c.socket.ahead) > 0 {
		return errUnencrypted
	}
	if !accept {
		c.buf = append(c.buf, 'N')
		return c.flush()
	}
	c.buf = append(c.buf, 'S')
	if err := c.flush(); err != nil {
		return err
	}
	_, err := c.socket.startTLS(c.server.tls, nil)
	return err
}

func (c *conn) open(version uint32, parameters string) error {
	user, who, extensions, err := readParameters(parameters)
	if err != nil {
		return err
	}
	spoken := min(version, pgproto3.ProtocolVersion32)
	if spoken != version || extensions != nil {
		c.send(&pgproto3.NegotiateProtocolVersion{NewestMinorProtocol: spoken, UnrecognizedOptions: extensions})
	}
	who.LongKey = spoken == pgproto3.ProtocolVersion32
	if secured, ok := c.socket.conn.(*tls.Conn); ok {
		who.TLS = new(secured.ConnectionState())
	}
	who.Remote, who.Local = addressOf(c.socket.raw.RemoteAddr()), addressOf(c.socket.raw.LocalAddr())
	if who.Who, err = c.authenticate(user, who.Remote.Addr()); err != nil {
		return err
	}
	c.session, err = c.server.sessions.Open(c.socket.ctx, who, &c.writer)
	return err
}

func addressOf(address net.Addr) netip.AddrPort {
	tcp, _ := address.(*net.TCPAddr)
	return tcp.AddrPort()
}

// readParameters reads a startup message's pairs, in order. extensions are the protocol options, none of which is known.
func readParameters(pairs string) (user string, who session.Login, extensions []string, err error) {
	fields := strings.Split(pairs, "\x00")
	if len(fields)%2 != 0 || fields[len(fields)-1] != "" || fields[len(fields)-2] != "" {
		return user, who, nil, violation("invalid startup packet layout: expected terminator as last byte")
	}
	var fromOptions []session.Setting
	for pair := range slices.Chunk(fields[:len(fields)-2], 2) {
		switch name, text := pair[0], pair[1]; {
		case name == "user":
			user = text
		case name == "database":
			who.Database = text
		case name == "options":
			if fromOptions, err = readOptions(text); err != nil {
				return user, who, nil, err
			}
		case name == "replication":
			if !slices.Contains([]string{"false", "off", "no", "0"}, text) {
				return user, who, nil, sqlerr.Unsupported("replication connections are not supported")
			}
		case strings.HasPrefix(name, "_pq_."):
			extensions = append(extensions, name)
		default:
			who.Settings = append(who.Settings, session.Setting{Name: name, Value: text})
		}
	}
	if user == "" {
		return user, who, nil, sqlerr.New(pgerrcode.InvalidAuthorizationSpecification, "no PostgreSQL user name specified in startup packet")
	}
	who.Database, who.Settings = cmp.Or(who.Database, user), append(fromOptions, who.Settings...)
	return user, who, extensions, nil
}

var (
	optionWord = regexp.MustCompile(`(?:\\.|[^\s\\])+`)
	escaped    = regexp.MustCompile(`\\(.)`)
)

// readOptions reads settings written as "-c name=value" or "--name=value", in which a backslash escapes a space.
func readOptions(options string) (settings []session.Setting, err error) {
	for words := optionWord.FindAllString(options, -1); len(words) > 0; words = words[1:] {
		word := words[0]
		if word == "-c" && len(words) > 1 {
			words = words[1:]
			word += words[0]
		}
		name, text, assigned := strings.Cut(escaped.ReplaceAllString(word, "$1"), "=")
		if !assigned || !strings.HasPrefix(name, "-c") && !strings.HasPrefix(name, "--") {
			return nil, sqlerr.New(pgerrcode.SyntaxError, "invalid command-line argument for server process: %s", word).
				WithHint("Write each option as -c name=value.")
		}
		settings = append(settings, session.Setting{Name: strings.ReplaceAll(name[2:], "-", "_"), Value: text})
	}
	return settings, nil
}

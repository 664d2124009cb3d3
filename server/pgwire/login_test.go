package pgwire

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cubist-db/cubist/internal/pgtest"
)

func stateOf(err error) string {
	if failure := (*pgconn.PgError)(nil); errors.As(err, &failure) {
		return failure.Code
	}
	return ""
}

func dial(t *testing.T, address string) rawClient {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	must(t, err)
	return newRawClient(t, conn)
}

func (c rawClient) write(data string) {
	c.t.Helper()
	_, err := io.WriteString(c.conn, data)
	must(c.t, err)
}

// rest lists all that the server sends until it closes the connection.
func (c rawClient) rest() string {
	var answers []string
	for {
		message, err := c.Receive()
		if err != nil {
			return strings.Join(answers, "\n")
		}
		answers = append(answers, show(message))
	}
}

func packet(code uint32, body string) string {
	return string(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(8+len(body))), code)) + body
}

func TestRefusedLogins(t *testing.T) {
	f := start(t, nil)
	for _, c := range []struct{ old, new, state string }{
		{":secret@", ":wrong@", "28P01"},
		{"admin:", "nobody:", "28P01"},
		{"/shop", "/nothing", "3D000"},
		{":secret@" + f.address + "/shop", ":wrong@" + f.address + "/nothing", "28P01"},
		{"?", "?nothing=1&", "42704"},
		{"?", "?TimeZone=Mars&", "22023"},
		{"?", "?options=-x&", "42601"},
		{"?", "?replication=database&", "0A000"},
	} {
		if _, err := pgconn.Connect(t.Context(), strings.Replace(f.url, c.old, c.new, 1)); stateOf(err) != c.state {
			t.Errorf("with %s: %v, want %s", c.new, err, c.state)
		}
	}
}

func TestUnknownUserLooksLikeWrongPassword(t *testing.T) {
	f := start(t, nil)
	attempt := func(user string) (salt, ending string) {
		c := dial(t, f.address)
		c.write(packet(3<<16, "user\x00"+user+"\x00\x00"))
		c.Send(&pgproto3.SASLInitialResponse{AuthMechanism: "SCRAM-SHA-256", Data: []byte("n,,n=,r=abc")})
		must(t, c.Flush())
		_, err := c.Receive()
		must(t, err)
		challenge, err := c.Receive()
		must(t, err)
		nonce, salt, _ := strings.Cut(string(challenge.(*pgproto3.AuthenticationSASLContinue).Data), ",")
		c.Send(&pgproto3.SASLResponse{Data: []byte("c=biws," + nonce + ",p=" + strings.Repeat("A", 43) + "=")})
		must(t, c.Flush())
		return salt, strings.ReplaceAll(c.rest(), `"`+user+`"`, "USER")
	}
	realSalt, realEnding := attempt("admin")
	salt, ending := attempt("nobody")
	again, _ := attempt("nobody")
	another, _ := attempt("someone")
	if ending != realEnding || !strings.Contains(ending, "28P01") {
		t.Errorf("an unknown user gets %q, and a wrong password %q", ending, realEnding)
	}
	if len(salt) != len(realSalt) || salt != again || salt == another {
		t.Errorf("salts: %s is real, %s and %s are one unknown user's, and %s another's", realSalt, salt, again, another)
	}
}

func TestStartupSettingsAreTheDefaults(t *testing.T) {
	f := start(t, nil)
	conn := pgtest.Connect(t, f.url+`&timezone=Asia/Tokyo&options=-c%20search_path%3Dother,%5C%20public%20--statement-timeout%3D5min`)
	_, err := conn.Exec(t.Context(), "SET timezone = 'UTC'; SET search_path = public; RESET ALL")
	must(t, err)
	var got string
	must(t, conn.QueryRow(t.Context(), "SELECT concat_ws('|', current_setting('timezone'), current_setting('search_path'), current_setting('statement_timeout'))").Scan(&got))
	if want := "Asia/Tokyo|other, public|5min"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestProtocolIsNegotiated(t *testing.T) {
	f := start(t, nil)
	for version, keyLength := range map[string]int{"3.0": 4, "3.2": 32} {
		conn := pgtest.Connect(t, f.url+"&min_protocol_version="+version+"&max_protocol_version="+version).PgConn()
		result := conn.Exec(t.Context(), "SELECT * FROM slow")
		f.awaitSource(t, 1)
		must(t, conn.CancelRequest(t.Context()))
		if err := result.Close(); stateOf(err) != "57014" || len(conn.SecretKey()) != keyLength {
			t.Errorf("%s: got %v with a key of %d bytes", version, err, len(conn.SecretKey()))
		}
		f.awaitSource(t, 0)
	}
	c := dial(t, f.address)
	c.write(packet(3<<16|9999, "user\x00admin\x00_pq_.new\x00on\x00\x00"))
	message, err := c.Receive()
	must(t, err)
	if m, ok := message.(*pgproto3.NegotiateProtocolVersion); !ok || m.NewestMinorProtocol != 3<<16|2 || !slices.Equal(m.UnrecognizedOptions, []string{"_pq_.new"}) {
		t.Errorf("got %s", show(message))
	}
}

func TestALoginHasALimitedTime(t *testing.T) {
	f := start(t, func(s *setup) { s.loginPatience = 10 * time.Millisecond })
	contains(t, dial(t, f.address).rest(), "FATAL 57014")
}

func TestBadStartup(t *testing.T) {
	f := start(t, nil)
	for name, c := range map[string]struct{ data, state string }{
		"HTTP":               {"GET / HTTP/1.1\r\n\r\n", "08P01"},
		"too short":          {"\x00\x00\x00\x05x", "08P01"},
		"protocol 2":         {packet(2<<16, ""), "0A000"},
		"no terminator":      {packet(3<<16, "user\x00admin"), "08P01"},
		"nothing":            {packet(3<<16, ""), "08P01"},
		"no user":            {packet(3<<16, "\x00"), "28000"},
		"data after request": {packet(tlsCode, "") + packet(3<<16, "user\x00admin\x00\x00"), "08P01"},
		"query before login": {packet(3<<16, "user\x00admin\x00\x00") + "Q\x00\x00\x00\x06;\x00", "08P01"},
	} {
		client := dial(t, f.address)
		client.write(c.data)
		if got := client.rest(); !strings.Contains(got, "FATAL "+c.state) {
			t.Errorf("%s: got %q, want %s", name, got, c.state)
		}
	}
}

func selfSigned(t *testing.T) *tls.Certificate {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	template := &x509.Certificate{NotAfter: time.Now().Add(time.Hour)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	must(t, err)
	leaf, err := x509.ParseCertificate(der)
	must(t, err)
	return &tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}
}

func TestTLS(t *testing.T) {
	f := start(t, func(s *setup) { s.options.Certificate = selfSigned(t) })
	url := strings.Replace(f.url, "sslmode=disable", "sslmode=require&channel_binding=", 1)
	must(t, pgtest.Connect(t, url+"disable").Ping(t.Context()))

	// A statement that is slow enough to be watched leaves the stream intact.
	conn := pgtest.Connect(t, url+"require&statement_timeout=500")
	if _, err := conn.Exec(t.Context(), "SELECT * FROM slow"); stateOf(err) != "57014" {
		t.Errorf("got %v", err)
	}
	must(t, conn.Ping(t.Context()))

	c := hijack(t, url+"require")
	f.startSlow(c)
	must(t, c.conn.Close())
	f.awaitSource(t, 0)
}

func TestDirectTLS(t *testing.T) {
	f := start(t, func(s *setup) { s.options.Certificate = selfSigned(t) })
	conn := pgtest.Connect(t, strings.Replace(f.url, "sslmode=disable", "sslmode=require&channel_binding=require&sslnegotiation=direct", 1)).PgConn()
	must(t, conn.Ping(t.Context()))

	// Without ALPN, the client may have meant another protocol.
	unnamed, err := tls.Dial("tcp", f.address, &tls.Config{InsecureSkipVerify: true})
	must(t, err)
	contains(t, newRawClient(t, unnamed).rest(), "without ALPN")
}

func TestSCRAMWithoutAnInitialResponse(t *testing.T) {
	c := dial(t, start(t, nil).address)
	c.write(packet(3<<16, "user\x00admin\x00\x00") + "p\x00\x00\x00\x16SCRAM-SHA-256\x00\xff\xff\xff\xff")
	c.Send(&pgproto3.SASLResponse{Data: []byte("n,,n=,r=abc")})
	c.Send(&pgproto3.Terminate{})
	must(t, c.Flush())
	contains(t, c.rest(), "r=abc")
}

package pgwire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/pushdown/connect"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/kylin/dialect"
	"github.com/cubist-db/cubist/server/session"
)

// Whatever a client sends, the server must answer with well-formed messages, none of which is an internal error.

func FuzzLogin(f *testing.F) {
	startup := &pgproto3.StartupMessage{ProtocolVersion: pgproto3.ProtocolVersion32, Parameters: map[string]string{"user": "nobody", "options": `-c a=b\ c --d=e`, "_pq_.x": "y"}}
	f.Add(encode(f, startup, &pgproto3.SASLInitialResponse{AuthMechanism: "SCRAM-SHA-256", Data: []byte("n,,n=,r=abc")}, &pgproto3.SASLResponse{Data: []byte("c=biws,r=abc,p=AAAA")}))
	f.Add(encode(f, &pgproto3.CancelRequest{ProcessID: 1, SecretKey: []byte("four")}))
	f.Add(encode(f, startup, &pgproto3.PasswordMessage{Password: "wrong"}))
	server := newFuzzed(f, folderSource(f)).server
	f.Fuzz(func(t *testing.T, sent []byte) {
		client := &script{in: bytes.NewReader(sent)}
		server.serve(t.Context(), client)
		client.out = bytes.TrimLeft(client.out, "N") // the refusals of encryption
		for _, answer := range client.answers(t) {
			if strings.HasPrefix(answer, "*pgproto3.AuthenticationOk") {
				t.Error("the client was let in")
			}
		}
	})
}

func FuzzMessages(f *testing.F) {
	parse := &pgproto3.Parse{Name: "s", Query: "SELECT name, sum(price) FROM item WHERE day > $1 AND name = ANY ($2) GROUP BY 1", ParameterOIDs: []uint32{1082}}
	bind := &pgproto3.Bind{DestinationPortal: "p", PreparedStatement: "s", ParameterFormatCodes: []int16{1, 0}, Parameters: [][]byte{{0, 0, 0, 1}, []byte("{a,b}")}, ResultFormatCodes: []int16{1}}
	f.Add(encode(f, parse, &pgproto3.Describe{ObjectType: 'S', Name: "s"}, bind, &pgproto3.Describe{ObjectType: 'P', Name: "p"},
		&pgproto3.Execute{Portal: "p", MaxRows: 1}, &pgproto3.Flush{}, &pgproto3.Execute{Portal: "p"}, &pgproto3.Close{ObjectType: 'S', Name: "s"}, &pgproto3.Sync{}))
	f.Add(encode(f, &pgproto3.Query{String: "BEGIN"}, &pgproto3.Parse{Query: "SELECT $1", ParameterOIDs: []uint32{1700}}, &pgproto3.Bind{Parameters: [][]byte{[]byte("1.5")}},
		&pgproto3.Execute{}, &pgproto3.Sync{}, &pgproto3.FunctionCall{}, &pgproto3.CopyData{Data: []byte("a")}, &pgproto3.CopyDone{}, &pgproto3.Terminate{}))
	server := newFuzzed(f, folderSource(f))
	f.Fuzz(func(t *testing.T, sent []byte) { server.converse(t, server.ann, nil, sent) })
}

func FuzzSQLOnAFolder(f *testing.F) { fuzzSQL(f, folderSource(f)) }

func FuzzSQLOnPostgreSQL(f *testing.F) {
	fuzzSQL(f, pgtest.Database(f, `
		CREATE TABLE kind (id int PRIMARY KEY, label text);
		CREATE TABLE item (id int, kind_id int, name text, price numeric(8,2), day date);
		INSERT INTO kind VALUES (1, 'apple'), (2, NULL);
		INSERT INTO item VALUES (1, 1, 'a', 1.50, '2024-01-31'), (2, 2, 'b', 20, '2024-02-29'), (3, 1, NULL, NULL, NULL)`))
}

func folderSource(t testing.TB) string {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "kind.csv"), []byte("id,label\n1,apple\n2,\n"), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "item.csv"), []byte("id,kind_id,name,price,day\n1,1,a,1.50,2024-01-31\n2,2,b,20.00,2024-02-29\n3,1,,,\n"), 0o600))
	return dir
}

func fuzzSQL(f *testing.F, source string) {
	seeds, err := os.ReadFile("testdata/seeds.sql")
	must(f, err)
	for sql := range strings.Lines(string(seeds)) {
		f.Add(sql, strings.Contains(sql, `"DEFAULT"`))
	}
	server := newFuzzed(f, source)
	f.Fuzz(func(t *testing.T, sql string, asKylin bool) {
		var spoken binder.Dialect
		if asKylin {
			spoken = dialect.Kylin{}
		}
		server.converse(t, server.ann, spoken, encode(t, &pgproto3.Query{String: sql}))
	})
}

const fuzzedProject = `
timezone: UTC
models:
  - name: item
    from: item JOIN kind ON kind_id = kind.id
    partition: day
    cubes:
      - name: daily
        refresh: manual
        dimensions: [day, name, kind_id]
        derived: [label]
        measures: [avg(price), max(price), min(name), stddev(price), count(DISTINCT item.id), approx_count_distinct(name), percentile_cont(0.5) WITHIN GROUP (ORDER BY price)]
`

// fuzzed is a server that is called directly, which spares each input a connection and a login.
type fuzzed struct {
	server *Server
	ann    *access.Principal
}

func newFuzzed(f *testing.F, source string) fuzzed {
	sessions := openSessions(f, "source: "+source+fuzzedProject, connect.Open)
	logIn := func(user, password string) *access.Principal {
		who, err := sessions.Access().Password(f.Context(), access.Peer{Via: "sql", Address: netip.IPv6Loopback()}, user, password)
		must(f, err)
		return who
	}
	z := fuzzed{New(sessions, Options{}), logIn("ann", "hers")}
	const sql = "CALL cubist.build('daily'); SET cubist.pushdown = off; SELECT count(*) FROM item"
	if answers := strings.Join(z.converse(f, logIn("admin", "secret"), nil, encode(f, &pgproto3.Query{String: sql})), "\n"); !strings.Contains(answers, "DataRow") {
		f.Fatalf("the cube does not answer:\n%s", answers)
	}
	return z
}

func (z fuzzed) converse(t testing.TB, who *access.Principal, spoken binder.Dialect, sent []byte) (answers []string) {
	client := &script{in: bytes.NewReader(sent)}
	socket := newSocket(context.Background(), client)
	defer socket.close()
	c := newConn(z.server, socket)
	var err error
	login := session.Login{Who: who, Database: "shop", Dialect: spoken}
	if who == z.ann {
		login.Settings = []session.Setting{{Name: "statement_timeout", Value: "1s"}}
	}
	c.session, err = z.server.sessions.Open(socket.ctx, login, &c.writer)
	must(t, err)
	defer c.session.Close()
	if err := c.converse(); err != nil {
		c.fatal(err)
	}
	return client.answers(t)
}

func encode(t testing.TB, messages ...pgproto3.FrontendMessage) (sent []byte) {
	for _, message := range messages {
		var err error
		sent, err = message.Encode(sent)
		must(t, err)
	}
	return sent
}

// script is a client that sends some bytes and leaves, and that leaves early once it has been sent a megabyte.
type script struct {
	in  io.Reader
	out []byte
}

func (s *script) Read(p []byte) (int, error) { return s.in.Read(p) }

func (s *script) Write(p []byte) (int, error) {
	if len(s.out) > 1<<20 {
		return 0, net.ErrClosed
	}
	s.out = append(s.out, p...)
	return len(p), nil
}

func (*script) Close() error                     { return nil }
func (*script) LocalAddr() net.Addr              { return &net.TCPAddr{IP: net.IPv6loopback} }
func (*script) RemoteAddr() net.Addr             { return &net.TCPAddr{IP: net.IPv6loopback} }
func (*script) SetDeadline(time.Time) error      { return nil }
func (*script) SetReadDeadline(time.Time) error  { return nil }
func (*script) SetWriteDeadline(time.Time) error { return nil }

// answers describes each message that the server sent.
func (s *script) answers(t testing.TB) (answers []string) {
	messages := pgproto3.NewFrontend(bytes.NewReader(s.out), io.Discard)
	for {
		message, err := messages.Receive()
		if errors.Is(err, io.ErrUnexpectedEOF) {
			return answers
		}
		must(t, err)
		if fault, ok := message.(*pgproto3.ErrorResponse); ok && fault.Code == pgerrcode.InternalError {
			t.Errorf("%s %s", fault.Message, fault.Detail)
		}
		answers = append(answers, fmt.Sprintf("%T", message))
	}
}

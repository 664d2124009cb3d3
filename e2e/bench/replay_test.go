package bench

import (
	"bufio"
	"context"
	"encoding/binary"
	"io"
	"log"
	"net"
	"os"
	"os/exec"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/cubist-db/cubist/e2e/harness"
)

// The replay is a server that does no work: to a request that it has seen, it sends the bytes that Cubist sent. Its time is
// that of the network and the client, so it shows how far ahead of a peer any server could be.

const replayVariable = "CUBIST_BENCH_REPLAY"

// startReplay runs this program again, as a replay of a server, and gives its URL.
func startReplay(b *testing.B, server *harness.Server) string {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	harness.Must(b, err)
	defer listener.Close()
	socket, err := listener.File()
	harness.Must(b, err)
	defer socket.Close()
	replay := exec.CommandContext(b.Context(), os.Args[0])
	replay.Env, replay.Stderr, replay.ExtraFiles = append(os.Environ(), replayVariable+"="+server.URL+onlyCuboids), os.Stderr, []*os.File{socket}
	harness.Must(b, replay.Start())
	b.Cleanup(func() { _ = replay.Wait() })
	return "postgres://" + listener.Addr().String() + "?sslmode=disable"
}

func serveReplay(url string) {
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	for err == nil {
		var client net.Conn
		if client, err = listener.Accept(); err == nil {
			go replayTo(client, url)
		}
	}
	log.Fatal(err)
}

var replies sync.Map // from the bytes of a request to those of its reply

func replayTo(client net.Conn, url string) {
	defer client.Close()
	login, err := pgconn.Connect(context.Background(), url)
	if err != nil {
		log.Fatal(err)
	}
	cubist := login.Conn()
	defer cubist.Close()
	greeter := pgproto3.NewBackend(client, client)
	_, _ = greeter.ReceiveStartupMessage()
	greeter.Send(&pgproto3.AuthenticationOk{})
	greeter.Send(&pgproto3.ReadyForQuery{TxStatus: 'I'})
	_ = greeter.Flush()
	fromClient, fromCubist := bufio.NewReader(client), bufio.NewReader(cubist)
	var request []byte
	for {
		if request = appendThrough(request[:0], fromClient, 'S'); request == nil {
			return
		}
		reply, known := replies.Load(string(request))
		if !known {
			_, _ = cubist.Write(request)
			reply = appendThrough(nil, fromCubist, 'Z')
			replies.Store(string(request), reply)
		}
		_, _ = client.Write(reply.([]byte))
	}
}

// appendThrough reads messages up to one of a kind. It gives nil if the connection ends first.
func appendThrough(messages []byte, from *bufio.Reader, last byte) []byte {
	for {
		header, err := from.Peek(5)
		if err != nil {
			return nil
		}
		kind, start := header[0], len(messages)
		messages = append(messages, make([]byte, 1+binary.BigEndian.Uint32(header[1:]))...)
		if _, err := io.ReadFull(from, messages[start:]); err != nil {
			return nil
		}
		if kind == last {
			return messages
		}
	}
}

package lifecycle

import (
	"encoding/json"
	"fmt"
	"io"
	"mime/quotedprintable"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"net/textproto"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

// startMailServer gives its address, and each message as its envelope, subject and text.
func startMailServer(t *testing.T) (string, <-chan string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	messages := make(chan string, 16)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			messages <- receiveMail(textproto.NewConn(conn))
		}
	}()
	return listener.Addr().String(), messages
}

func receiveMail(conn *textproto.Conn) (got string) {
	defer conn.Close()
	replies := map[string]string{"EHLO": "250-hello\r\n250 AUTH PLAIN", "AUTH": "235 ok", "MAIL": "250 ok", "RCPT": "250 ok", "DATA": "354 go on", "QUIT": "221 bye"}
	_ = conn.PrintfLine("220 ready")
	for line, err := conn.ReadLine(); err == nil; line, err = conn.ReadLine() {
		got += line + "\n"
		_ = conn.PrintfLine("%s", replies[line[:4]])
		if line == "DATA" {
			message, err := mail.ReadMessage(conn.DotReader())
			if err != nil {
				return err.Error()
			}
			text, _ := io.ReadAll(quotedprintable.NewReader(message.Body))
			got += message.Header.Get("Subject") + "\n" + string(text)
			_ = conn.PrintfLine("250 ok")
		}
	}
	return got
}

func expectNotice(t *testing.T, notices <-chan string, parts ...string) {
	t.Helper()
	select {
	case got := <-notices:
		for _, part := range parts {
			if !strings.Contains(got, part) {
				t.Errorf("no %q in the notice:\n%s", part, got)
			}
		}
	case <-time.After(patience):
		t.Fatalf("no notice of %q", parts)
	}
}

func TestNotices(t *testing.T) {
	t.Parallel()
	source := pgtest.Database(t, shop+`ALTER TABLE sales RENAME TO plain; CREATE VIEW sales AS SELECT * FROM plain WHERE 99 / store_id > 0`)
	mailServer, mails := startMailServer(t)
	posts, requests := make(chan string, 16), atomic.Int32{}
	var gone atomic.Bool
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gone.Load() {
			panic(http.ErrAbortHandler)
		}
		var body map[string]any
		if requests.Add(1) == 1 || json.NewDecoder(r.Body).Decode(&body) != nil { // the first must be sent again
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		posts <- fmt.Sprint(r.Method, " ", r.URL, " ", r.Header.Get("Content-Type"), " ", body)
	}))
	defer hook.Close()
	s := serveCities(t, source, fmt.Sprintf(`refresh: manual, notify: {to: [ops@example.com, "%s/secret"], events: [failed, finished]}`, hook.URL),
		"CUBIST_SMTP=smtp://ann:word@"+mailServer+"?from=cubes@example.com")

	s.Build()
	expectNotice(t, mails, "AUTH PLAIN AGFubgB3b3Jk", "MAIL FROM:<cubes@example.com>", "RCPT TO:<ops@example.com>", "Cubist: build of c in shop finished\n")
	expectNotice(t, posts, "POST /secret application/json", "event:finished", "cube:c", "job:1", "rows:910")

	pgtest.Exec(t, source, "UPDATE plain SET store_id = 0 WHERE id = 1")
	harness.Must(t, fails(harness.Ask(s.URL, "CALL cubist.refresh('c')"), "22012", "division by zero"))
	expectNotice(t, mails, "refresh of c in shop failed (job 2): division by zero")
	expectNotice(t, posts, "event:failed", "error:division by zero")

	// The same failure again is no news, and a notice that cannot be sent shows in the job's log, without its secret.
	s.Query("CALL cubist.resume_job(2)")
	harness.Must(t, soon(func() error { return shows(harness.Ask(s.URL, "SELECT state FROM cubist.jobs WHERE id = 2"), "failed") }))
	pgtest.Exec(t, source, "DELETE FROM plain WHERE id = 1")
	gone.Store(true)
	s.Query("CALL cubist.resume_job(2)")
	expectNotice(t, mails, "refresh of c in shop finished")
	harness.Must(t, soon(func() error {
		if job, _ := s.CLI("jobs", "show", "2"); !strings.Contains(job, "cannot send a notice: webhook at 127.0.0.1") || strings.Contains(job, "secret") {
			return fmt.Errorf("got the job:\n%s", job)
		}
		return nil
	}))

	pgtest.Exec(t, source, "ALTER TABLE store DROP COLUMN city")
	expectNotice(t, mails, "Cubist: cube c in shop no longer fits its source\n", "city")
}

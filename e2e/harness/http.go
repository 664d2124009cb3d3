package harness

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"
)

// Login is a user with a password, or a token.
type Login struct{ User, Password, Token string }

// Admin is the first user.
var Admin = Login{User: "admin", Password: Password}

// URLOf is URL for another user.
func (s *Server) URLOf(login Login) string {
	return strings.Replace(s.URL, "admin:"+Password, url.UserPassword(login.User, login.Password+login.Token).String(), 1)
}

// Client makes a connection for each request. One that was kept could be closed under the next request: by a server that
// restarts, or in http.DefaultClient by any httptest.Server that closes.
var Client = &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}

// Reply is the whole answer to an HTTP request.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
}

// NewRequest makes one for a path of the HTTP port. A body of bytes is sent as it is, and any other as JSON. Headers are
// pairs of a name and a value.
func (s *Server) NewRequest(login Login, method, path string, body any, headers ...string) *http.Request {
	s.t.Helper()
	data, isBytes := body.([]byte)
	if !isBytes && body != nil {
		var err error
		data, err = json.Marshal(body)
		Must(s.t, err)
	}
	request, err := http.NewRequest(method, s.HTTP+path, bytes.NewReader(data))
	Must(s.t, err)
	request.Header.Set("Content-Type", "application/json")
	if login.Token != "" {
		request.Header.Set("Authorization", "Bearer "+login.Token)
	} else if login.User != "" {
		request.SetBasicAuth(login.User, login.Password)
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	return request
}

// Call sends a NewRequest.
func (s *Server) Call(login Login, method, path string, body any, headers ...string) Reply {
	s.t.Helper()
	return Send(s.t, Client, s.NewRequest(login, method, path, body, headers...))
}

// Send fails the test unless a request is answered.
func Send(t testing.TB, client *http.Client, request *http.Request) Reply {
	t.Helper()
	response, err := client.Do(request)
	Must(t, err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	Must(t, err)
	return Reply{response.StatusCode, response.Header, data}
}

// State is the SQLSTATE of an error of the REST API, and empty for a success.
func (r Reply) State() string {
	var body struct{ Error struct{ Code string } }
	if r.Status != http.StatusOK && (json.Unmarshal(r.Body, &body) != nil || body.Error.Code == "") {
		return http.StatusText(r.Status)
	}
	return body.Error.Code
}

// Decode reads the JSON of a reply that must be a success.
func Decode[T any](t testing.TB, r Reply) (result T) {
	t.Helper()
	if r.Status != http.StatusOK {
		t.Fatalf("status %d: %s", r.Status, r.Body)
	}
	Must(t, json.Unmarshal(r.Body, &result))
	return result
}

// Await fails the test unless something comes true.
func Await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Contains fails the test for each part that text lacks.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("no %q in:\n%.3000s", part, text)
		}
	}
}

// Lacks fails the test for each part that text has.
func Lacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if i := strings.Index(text, part); i >= 0 {
			t.Errorf("%q is in: ...%.400s", part, text[max(0, i-200):])
		}
	}
}

// Refused fails the test unless an answer has the given SQLSTATE, which is empty for a success, and the parts in its message.
func Refused(t testing.TB, answer Answer, state string, parts ...string) {
	t.Helper()
	if answer.State != state {
		t.Errorf("got %q (%s), want %q", answer.State, answer.Message, state)
	}
	Contains(t, answer.Message, parts...)
}

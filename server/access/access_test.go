package access

import (
	"crypto/tls"
	"errors"
	"net/http/httptest"
	"net/netip"
	"strconv"
	"testing"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/server/login"
)

// newControl knows ann, with the password hers and the tokens that it gives.
func newControl(t testing.TB, options Options) (c *Control, token, expired string) {
	users, err := catalog.Open(t.TempDir(), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = users.Close() })
	ann := NewUser("ann")
	ann.Verifier, _ = login.NewVerifier("hers")
	ann.Tokens = make([]catalog.Token, 2)
	token, ann.Tokens[0] = NewToken("ann", "valid", time.Hour)
	expired, ann.Tokens[1] = NewToken("ann", "expired", -time.Second)
	if err := users.Update(func(e *catalog.Edit) error { e.Users["ann"] = ann; return nil }); err != nil {
		t.Fatal(err)
	}
	return New(users, options), token, expired
}

func TestAPasswordFromAnotherMachineNeedsTLS(t *testing.T) {
	for _, c := range []struct {
		from               string
		tls, waived        bool
		password, byBearer error
	}{
		{"127.0.0.1:1", false, false, nil, nil},
		{"[::1]:1", false, false, nil, nil},
		{"192.0.2.1:1", true, false, nil, nil},
		{"192.0.2.1:1", false, false, errNeedsTLS, errNeedsTLS},
		{"192.0.2.1:1", false, true, errClearPassword, nil},
	} {
		control, token, _ := newControl(t, Options{Plaintext: c.waived})
		r := httptest.NewRequest("GET", "/", nil)
		r.Header.Set("X-Forwarded-For", "127.0.0.1")
		if r.RemoteAddr = c.from; c.tls {
			r.TLS = &tls.ConnectionState{}
		}
		r.SetBasicAuth("ann", "hers")
		_, byPassword := control.Request(r)
		r.Header.Set("Authorization", "Bearer "+token)
		if _, byBearer := control.Request(r); !errors.Is(byPassword, c.password) || !errors.Is(byBearer, c.byBearer) {
			t.Errorf("%+v: got %v and %v", c, byPassword, byBearer)
		}
	}
}

func TestAnExpiredTokenIsRefused(t *testing.T) {
	control, token, expired := newControl(t, Options{})
	if control.tokenHolder(Peer{}, token) == nil || control.tokenHolder(Peer{}, expired) != nil {
		t.Error("only the token that has not expired should log in")
	}
}

func TestThrottle(t *testing.T) {
	throttle, now := newThrottle(), time.Now()
	here, neighbour, elsewhere := netip.MustParseAddr("2001:db8::1"), netip.MustParseAddr("2001:db8::2"), netip.MustParseAddr("192.0.2.1")
	expect := func(from netip.Addr, name string, right bool, want time.Duration) {
		t.Helper()
		if wait, err := throttle.note(guessers(from, name), right, now); wait != want || err != nil {
			t.Fatalf("%s from %s waits %s (%v), want %s", name, from, wait, err, want)
		}
	}
	for _, milliseconds := range []time.Duration{0, 0, 0, 0, 100, 300, 700, 1500, 3100, 6300} {
		expect(here, "ann", false, milliseconds*time.Millisecond)
	}
	expect(neighbour, "ANN", true, 9500*time.Millisecond)
	expect(here, "bob", true, 0)
	expect(elsewhere, "ann", true, 0)
	expect(here, "ann", false, 9500*time.Millisecond)
	if _, err := throttle.note(guessers(here, "ann"), true, now); !errors.Is(err, errThrottled) {
		t.Errorf("a verdict was given behind a full queue: %v", err)
	}

	now = now.Add(time.Hour)
	expect(here, "ann", false, 0)
	expect(here, "ann", true, 0)
	for i := range freeForAddress + 1 {
		expect(elsewhere, strconv.Itoa(i), false, 0)
	}
	expect(elsewhere, "anyone", true, firstDelay)
}

func BenchmarkRequest(b *testing.B) {
	control, _, _ := newControl(b, Options{})
	r := httptest.NewRequest("GET", "/", nil)
	r.RemoteAddr = "127.0.0.1:1"
	r.SetBasicAuth("ann", "hers")
	for b.Loop() {
		if _, err := control.Request(r); err != nil {
			b.Fatal(err)
		}
	}
}

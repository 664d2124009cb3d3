package login

import (
	"context"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"testing"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

func TestCheck(t *testing.T) {
	for _, password := range []string{"secret", "pässwörd", "a\x07b", " "} {
		verifier, err := NewVerifier(password)
		if err != nil {
			t.Fatal(err)
		}
		if !Check(verifier, password) || Check(verifier, password+"x") || Check("", password) || Check(verifier[:30], password) {
			t.Errorf("%q is not the only password of %s", password, verifier)
		}
	}
	if _, err := NewVerifier(""); err == nil {
		t.Error("an empty password was accepted")
	}
}

func TestCheckReadsPostgresVerifiers(t *testing.T) {
	const fromPostgres = "SCRAM-SHA-256$4096:nSCHj5Ent0X/bXmuUnpExw==$7Rge7FuOFEx7Nj242BEEVzWDC3axJ9IZ6VdZeNgtAn4=:y1w8j/BdveFyw9N0PClrAEtST7OqcKRar0rDs2UhHH0="
	// SASLprep makes these two the same.
	if !Check(fromPostgres, "IX") || !Check(fromPostgres, "\u2168") {
		t.Error("the password was refused")
	}
}

func TestAVerifierHasWholeKeys(t *testing.T) {
	if IsVerifier("SCRAM-SHA-256$4096:c2FsdA==$a2V5:a2V5") {
		t.Error("nobody could log in with this one")
	}
}

func TestChannelBindingFitsTheMechanism(t *testing.T) {
	exchange, err := NewExchange("ann", "", "", &x509.Certificate{SignatureAlgorithm: x509.SHA256WithRSA})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := exchange.Challenge(BoundMechanism, []byte("n,,n=,r=abc")); !sqlerr.Is(err, "08P01") {
		t.Errorf("got %v", err)
	}
}

func TestADirectoryThatStallsInItsHandshakeIsLeft(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	ctx, giveUp := context.WithCancel(t.Context())
	go func() {
		defer giveUp()
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		received := make([]byte, 1024)
		_, _ = conn.Read(received)
		_, _ = io.WriteString(conn, "\x30\x0c\x02\x01\x01\x78\x07\x0a\x01\x00\x04\x00\x04\x00") // StartTLS may begin
		_, _ = conn.Read(received)
		giveUp()
		_, _ = io.Copy(io.Discard, conn)
	}()
	directory := &LDAP{URL: "ldap://" + listener.Addr().String(), Roots: x509.NewCertPool()}
	if _, err := directory.Verify(ctx, "ann", "hers"); err == nil || errors.Is(err, ErrRefused) {
		t.Errorf("got %v", err)
	}
}

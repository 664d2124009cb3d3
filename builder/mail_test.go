package builder

import (
	"context"
	"errors"
	"io"
	"net"
	"testing"
)

func TestAStalledMailServerIsHungUpOn(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	sent := make(chan error)
	go func() {
		sent <- sendMail(ctx, "smtp://"+listener.Addr().String(), "ops@example.com", "subject", "text")
	}()
	conn, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	giveUp()
	_, _ = io.Copy(io.Discard, conn) // until the client has closed its end
	if err := <-sent; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

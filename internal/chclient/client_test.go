package chclient_test

import (
	"context"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/chtest"
	"github.com/cubist-db/cubist/internal/sqlerr"
)

func connect(t *testing.T, url string) *chclient.Client {
	address, err := chclient.Parse(url)
	if err != nil {
		t.Fatal(err)
	}
	client, err := chclient.New(address, 1)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(client.Close)
	return client
}

func TestClient(t *testing.T) {
	server := chtest.Start(t, 1, func(s *chtest.Server) {
		s.Users = "<ann><password>secret@1</password></ann><bob><password/><profile>readonly1</profile></bob>"
	})[0]

	t.Run("logins", func(t *testing.T) {
		relay, certificate := server.SecureRelay()
		plain, secure, trusting := server.Client.Host, relay.Host, "?ca="+certificate
		for url, want := range map[string]string{
			"ann:secret%401@" + plain:                   "is ann",
			"ann:secret%401@" + secure + trusting:       "is ann",
			"ann:secret2@" + plain:                      "password is incorrect",
			"default:secret2@" + secure + trusting:      "password is incorrect",
			"bob@" + plain:                              "readonly = 2",
			"ann:secret%401@" + secure + "?secure=true": "?ca=FILE",
			"ann:secret%401@" + secure:                  "cannot reach",
			"ann:secret%401@" + strings.Replace(secure, "127.0.0.1", "localhost", 1) + trusting: "not localhost",
		} {
			var got string
			if rows, err := connect(t, "clickhouse://"+url).Rows(t.Context(), "SELECT 'is ' || currentUser()"); err != nil {
				got = err.Error() + sqlerr.From(err).Hint
			} else {
				got = rows[0][0].Text()
			}
			if !strings.Contains(got, want) || strings.Contains(got, "secret") || strings.Contains(got, "\n") {
				t.Errorf("%s gave %q, want %q", url, got, want)
			}
		}
	})

	t.Run("a silent server does not hold up a cancellation", func(t *testing.T) {
		relay := server.Relay()
		client, held, ended := connect(t, relay.URL("default")), relay.Hold("SELECT 1"), make(chan error)
		ctx, cancel := context.WithCancel(t.Context())
		go func() {
			_, err := client.Rows(ctx, "SELECT 1")
			ended <- err
		}()
		held.Await()
		cancel()
		if err := <-ended; !sqlerr.Is(err, "57014") {
			t.Errorf("got %v", err)
		}
		if _, err := client.Rows(t.Context(), "SELECT 2"); err != nil {
			t.Errorf("the next query gave %v", err)
		}
	})

	t.Run("connections from before a restart are replaced", func(t *testing.T) {
		reader, writer := connect(t, server.URL("default")), connect(t, server.URL("default"))
		for range 2 {
			_, err := reader.Rows(t.Context(), "SELECT 1")
			if failure := writer.Exec(t.Context(), "DROP TABLE IF EXISTS default.t"); err != nil || failure != nil {
				t.Errorf("got %v and %v", err, failure)
			}
			server.Kill()
			server.Launch()
		}
	})
}

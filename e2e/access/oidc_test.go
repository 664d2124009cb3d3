package access_test

import (
	"crypto/rand"
	"crypto/rsa"
	"encoding/json"
	"maps"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"github.com/coreos/go-oidc/v3/oidc/oidctest"
	"golang.org/x/oauth2"

	"github.com/cubist-db/cubist/e2e/harness"
)

// provider is an OpenID Connect provider at which one user is logged in.
type provider struct {
	*httptest.Server
	key *rsa.PrivateKey

	mu       sync.Mutex
	claims   object
	requests map[string]url.Values // by code
}

func newKey(t *testing.T) *rsa.PrivateKey {
	key, err := rsa.GenerateKey(rand.Reader, 2048)
	harness.Must(t, err)
	return key
}

func startProvider(t *testing.T) *provider {
	p := &provider{key: newKey(t), requests: map[string]url.Values{}}
	discovery := &oidctest.Server{PublicKeys: []oidctest.PublicKey{{PublicKey: p.key.Public(), KeyID: "key", Algorithm: oidc.RS256}}}
	mux := http.NewServeMux()
	mux.Handle("/", discovery)
	mux.HandleFunc("GET /auth", p.authorize)
	mux.HandleFunc("POST /token", p.redeem)
	p.Server = httptest.NewServer(mux)
	t.Cleanup(p.Close)
	discovery.SetIssuer(p.URL)
	return p
}

func (p *provider) authorize(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	code, query := rand.Text(), r.URL.Query()
	p.requests[code] = query
	http.Redirect(w, r, query.Get("redirect_uri")+"?"+url.Values{"code": {code}, "state": query["state"]}.Encode(), http.StatusFound)
}

func (p *provider) redeem(w http.ResponseWriter, r *http.Request) {
	p.mu.Lock()
	defer p.mu.Unlock()
	asked := p.requests[r.FormValue("code")]
	delete(p.requests, r.FormValue("code"))
	w.Header().Set("Content-Type", "application/json")
	if _, secret, _ := r.BasicAuth(); secret != "client-secret" || oauth2.S256ChallengeFromVerifier(r.FormValue("code_verifier")) != asked.Get("code_challenge") {
		http.Error(w, `{"error": "invalid_grant"}`, http.StatusBadRequest)
		return
	}
	claims := object{"nonce": asked.Get("nonce")}
	maps.Copy(claims, p.claims)
	_ = json.NewEncoder(w).Encode(object{"access_token": "unused", "token_type": "Bearer", "id_token": p.token(p.key, claims)})
}

// token signs Ann's claims, with some replaced.
func (p *provider) token(key *rsa.PrivateKey, changes object) string {
	claims := object{"iss": p.URL, "aud": "cubist", "sub": "1", "exp": time.Now().Add(time.Hour).Unix(), "email": "Ann@example.com", "groups": []string{"/Analysts"}}
	maps.Copy(claims, changes)
	data, _ := json.Marshal(claims)
	return oidctest.SignIDToken(key, "key", oidc.RS256, string(data))
}

func TestOIDC(t *testing.T) {
	t.Parallel()
	p := startProvider(t)
	s, _ := serveShop(t, "--oidc-issuer", p.URL, "--oidc-client-id", "cubist", "--oidc-client-secret", "client-secret")
	s.Query("CREATE GROUP analysts; GRANT query ON DATABASE shop TO analysts")

	// A browser that follows redirects only between the server and the provider.
	visit := func(path string) (harness.Reply, *http.Client) {
		jar, _ := cookiejar.New(nil)
		browser := &http.Client{Jar: jar, CheckRedirect: func(next *http.Request, _ []*http.Request) error {
			if origin := "http://" + next.URL.Host; origin != s.HTTP && origin != p.URL || next.URL.Path == "/" {
				return http.ErrUseLastResponse
			}
			return nil
		}}
		return harness.Send(t, browser, s.NewRequest(harness.Login{}, "GET", path, nil)), browser
	}
	reply, browser := visit("/login/oidc?next=/api/v1/me")
	user := harness.Decode[object](t, reply)
	same(t, []any{user["name"], user["login"], user["groups"]}, "[ann@example.com oidc [analysts]]")
	token := harness.Decode[object](t, harness.Send(t, browser, s.NewRequest(harness.Login{}, "POST", "/api/v1/users/ann@example.com/tokens", object{"name": "psql"})))
	same(t, harness.Query(t, s.URLOf(harness.Login{User: "ann@example.com", Token: token["token"].(string)}), hit), "[[45]]")

	for _, elsewhere := range []string{"//example.invalid", `/\example.invalid`, "https://example.invalid"} {
		reply, _ = visit("/login/oidc?next=" + url.QueryEscape(elsewhere))
		same(t, reply.Header.Get("Location"), "/")
	}
	reply, _ = visit("/login/oidc/callback?code=x&state=")
	same(t, reply.Status, "401")
	p.mu.Lock()
	p.claims = object{"nonce": "of another login"}
	p.mu.Unlock()
	reply, _ = visit("/login/oidc")
	same(t, reply.Status, "401")

	bearer := func(token string) string { return s.Call(harness.Login{Token: token}, "GET", shopPath, nil).State() }
	same(t, bearer(p.token(p.key, nil)), "")
	same(t, bearer(p.token(newKey(t), nil)), "28P01")
	for _, changes := range []object{{"aud": "other"}, {"iss": s.HTTP}, {"exp": 1}, {"sub": "2"}, {"email": "admin"}, {"email_verified": false}, {"email_verified": "false"}} {
		if state := bearer(p.token(p.key, changes)); state != "28P01" {
			t.Errorf("%v: %q", changes, state)
		}
	}
	same(t, bearer(p.token(p.key, object{"groups": []string{}})), denied)
	// Without the provider, a token of an unknown key cannot be judged.
	p.Close()
	same(t, bearer(p.token(newKey(t), nil)), "08006")
	harness.Lacks(t, s.Log(), "client-secret")
}

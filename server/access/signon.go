package access

import (
	"crypto/rand"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/login"
)

// SignOnPath starts single sign-on, and takes the query next=PATH. The provider sends the browser back to CallbackPath.
const (
	SignOnPath   = "/login/oidc"
	CallbackPath = SignOnPath + "/callback"

	flowCookie   = "cubist_signon"
	flowLifetime = 10 * time.Minute
)

var (
	errNoSignOn = sqlerr.New(pgerrcode.UndefinedObject, "this server has no single sign-on")
	errSignOn   = sqlerr.New(pgerrcode.InvalidPassword, "single sign-on failed").WithHint("Start again at %s.", SignOnPath)
)

// SignOn gives the provider of single sign-on, or nil.
func (c *Control) SignOn() *login.OIDC {
	for _, method := range c.Methods {
		if provider, ok := method.(*login.OIDC); ok {
			return provider
		}
	}
	return nil
}

// The provider accepts only a callback that is registered with it, so a forged Host gains nothing.
func (c *Control) callbackOf(r *http.Request) string {
	if c.PublicURL != "" {
		return strings.TrimSuffix(c.PublicURL, "/") + CallbackPath
	} else if r.TLS != nil {
		return "https://" + r.Host + CallbackPath
	}
	return "http://" + r.Host + CallbackPath
}

// BeginSignOn sends a browser to the provider.
func (c *Control) BeginSignOn(w http.ResponseWriter, r *http.Request) error {
	provider := c.SignOn()
	if provider == nil {
		return errNoSignOn
	}
	flow := login.Flow{State: rand.Text(), Nonce: rand.Text(), Verifier: rand.Text() + rand.Text()}
	target, err := provider.Begin(r.Context(), c.callbackOf(r), flow)
	if err != nil {
		return c.methodFailed(provider, err)
	}
	kept := url.Values{"state": {flow.State}, "nonce": {flow.Nonce}, "verifier": {flow.Verifier}, "next": {r.URL.Query().Get("next")}}
	c.setCookie(w, PeerOf(r), flowCookie, kept.Encode(), flowLifetime)
	http.Redirect(w, r, target, http.StatusFound)
	return nil
}

// FinishSignOn logs in a browser that has come back, and sends it where it was going.
func (c *Control) FinishSignOn(w http.ResponseWriter, r *http.Request) error {
	provider, peer := c.SignOn(), PeerOf(r)
	if provider == nil {
		return errNoSignOn
	}
	var kept url.Values
	if cookie, err := r.Cookie(flowCookie); err == nil {
		kept, _ = url.ParseQuery(cookie.Value) // what is missing is refused
	}
	c.setCookie(w, peer, flowCookie, "", -time.Second)
	flow := login.Flow{State: kept.Get("state"), Nonce: kept.Get("nonce"), Verifier: kept.Get("verifier")}
	identity, err := provider.Finish(r.Context(), c.callbackOf(r), flow, r.URL.Query())
	if err != nil && !errors.Is(err, login.ErrRefused) {
		return c.methodFailed(provider, err)
	}
	who, err := c.vouch(r.Context(), peer, provider, identity, err)
	if sqlerr.Is(err, pgerrcode.InvalidPassword) {
		return errSignOn
	} else if err != nil {
		return err
	}
	if err := c.SetCookie(w, who); err != nil {
		return err
	}
	http.Redirect(w, r, LocalPath(kept.Get("next")), http.StatusFound)
	return nil
}

// LocalPath gives path if it leads to this server, and otherwise the root.
func LocalPath(path string) string {
	// A browser reads \ as /, and drops tabs and line breaks.
	if !strings.HasPrefix(path, "/") || strings.HasPrefix(path, "//") || strings.ContainsAny(path, "\\\t\r\n") {
		return "/"
	}
	return path
}

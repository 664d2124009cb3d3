package access

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/login"
)

const (
	// CookieName names the cookie that SetCookie sets.
	CookieName     = "cubist_session"
	cookieLifetime = 8 * time.Hour
)

var (
	// ErrNoLogin is the error of a request that has no credentials, or only a cookie that is no longer valid.
	ErrNoLogin = sqlerr.New(pgerrcode.InvalidPassword, "this needs a login").WithHint("Send a name and password by Basic, or a Bearer token.")
	errBearer  = sqlerr.New(pgerrcode.InvalidPassword, "the token is not valid, or has expired")
)

var sameSite = http.NewCrossOriginProtection()

// PeerOf says where a request comes from. Headers that a proxy adds are not trusted.
func PeerOf(r *http.Request) Peer {
	address, _ := netip.ParseAddrPort(r.RemoteAddr) // one that is not valid is not loopback either
	return Peer{Via: "http", Address: address.Addr(), Encrypted: r.TLS != nil}
}

// Request authenticates an HTTP request: by Basic, by a Bearer token, or by the cookie of SetCookie. An error of class 28
// calls for status 401.
func (c *Control) Request(r *http.Request) (*Principal, error) {
	peer := PeerOf(r)
	if err := c.Admit(peer); err != nil {
		return nil, err
	}
	// What another site makes a browser send comes with the browser's login.
	if err := sameSite.Check(r); err != nil {
		return nil, sqlerr.New(pgerrcode.InsufficientPrivilege, "%w", err)
	}
	if name, password, given := r.BasicAuth(); given && name != "" {
		return c.Password(r.Context(), peer, name, password)
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return c.bearer(r, peer, strings.TrimSpace(token))
	}
	if who := c.cookieHolder(r, peer); who != nil {
		return who, nil
	}
	return nil, ErrNoLogin
}

func (c *Control) bearer(r *http.Request, peer Peer, token string) (*Principal, error) {
	if who := c.tokenHolder(peer, token); who != nil {
		return who, nil
	}
	user, err := c.askMethods(r.Context(), "", token)
	if err == nil && !user.Locked {
		return &Principal{Name: user.Name, Peer: peer, id: user.ID}, nil
	}
	if err == nil || errors.Is(err, login.ErrRefused) {
		err = errBearer
	}
	return c.conclude(r.Context(), &Principal{Peer: peer}, nil, err)
}

// ticket is what a cookie says. Any node can check it, since its key is in the user's record.
type ticket struct {
	Name, Token string
	Expires     int64
}

func sign(user *catalog.User, payload string) string {
	mac := hmac.New(sha256.New, []byte(user.CookieKey))
	mac.Write([]byte(payload))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// SetCookie lets the client of a request go on as who, without its credentials.
func (c *Control) SetCookie(w http.ResponseWriter, who *Principal) error {
	user, err := c.User(who)
	if err != nil {
		return err
	}
	data, err := json.Marshal(ticket{who.Name, who.token, time.Now().Add(cookieLifetime).Unix()})
	if err != nil {
		return err
	}
	payload := base64.RawURLEncoding.EncodeToString(data)
	c.setCookie(w, who.Peer, CookieName, payload+"."+sign(user, payload), cookieLifetime)
	c.Record(who, loginEvent, nil)
	return nil
}

// LogOut ends all of a user's cookies, on whichever client.
func (c *Control) LogOut(w http.ResponseWriter, who *Principal) error {
	c.setCookie(w, who.Peer, CookieName, "", -time.Second)
	err := c.catalog.Update(func(e *catalog.Edit) error {
		if user := who.userIn(e.Version); user != nil {
			user = user.Clone()
			user.CookieKey, e.Users[user.Name] = rand.Text(), user
		}
		return nil
	})
	c.Record(who, Event{Action: "log out"}, err)
	return err
}

func (c *Control) setCookie(w http.ResponseWriter, peer Peer, name, text string, lifetime time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: text, Path: "/", MaxAge: int(lifetime.Seconds()),
		HttpOnly: true, Secure: peer.Encrypted || strings.HasPrefix(c.PublicURL, "https:"), SameSite: http.SameSiteLaxMode,
	})
}

func (c *Control) cookieHolder(r *http.Request, peer Peer) *Principal {
	cookie, err := r.Cookie(CookieName)
	if err != nil {
		return nil
	}
	payload, signature, _ := strings.Cut(cookie.Value, ".")
	data, err := base64.RawURLEncoding.DecodeString(payload)
	var said ticket
	if err != nil || json.Unmarshal(data, &said) != nil || time.Now().Unix() > said.Expires {
		return nil
	}
	v := c.catalog.Current()
	user := v.Users[said.Name]
	if user == nil || user.CookieKey == "" || !hmac.Equal([]byte(signature), []byte(sign(user, payload))) {
		return nil
	}
	if who := (&Principal{Name: user.Name, Peer: peer, id: user.ID, token: said.Token}); who.userIn(v) != nil {
		return who
	}
	return nil
}

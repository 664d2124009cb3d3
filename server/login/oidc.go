package login

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

// OIDC logs in the users of an OpenID Connect provider: in a browser by the code flow, and in a program by an ID token.
type OIDC struct {
	Issuer, ClientID, ClientSecret string
	// NameClaim and GroupsClaim are read from the ID token.
	NameClaim, GroupsClaim string
	Scopes                 []string // besides openid

	// provider is found at the first login, so that the server starts without it.
	provider atomic.Pointer[oidc.Provider]
}

// Check refuses settings that cannot work, or not safely.
func (o *OIDC) Check() error {
	if issuer, err := url.Parse(o.Issuer); err != nil || issuer.Scheme != "https" && (issuer.Scheme != "http" || !IsLocal(issuer)) {
		return errors.New("the issuer must be an https URL")
	}
	if o.ClientID == "" {
		return errors.New("the issuer needs a client ID")
	}
	return nil
}

// Name implements Method.
func (*OIDC) Name() string { return "oidc" }

// TakesPasswords implements Method.
func (*OIDC) TakesPasswords() bool { return false }

func withClient(ctx context.Context) context.Context {
	return oidc.ClientContext(ctx, &http.Client{Timeout: patience})
}

func (o *OIDC) discover(ctx context.Context) (*oidc.Provider, error) {
	if provider := o.provider.Load(); provider != nil {
		return provider, nil
	}
	provider, err := oidc.NewProvider(withClient(ctx), o.Issuer)
	if err == nil {
		o.provider.Store(provider)
	}
	return provider, err
}

// Verify implements Method.
func (o *OIDC) Verify(ctx context.Context, _, token string) (Identity, error) {
	if strings.Count(token, ".") != 2 {
		return Identity{}, ErrRefused
	}
	identity, _, err := o.verify(ctx, token)
	return identity, err
}

func (o *OIDC) verify(ctx context.Context, token string) (identity Identity, nonce string, err error) {
	provider, err := o.discover(ctx)
	if err != nil {
		return identity, "", err
	}
	verified, err := provider.Verifier(&oidc.Config{ClientID: o.ClientID}).Verify(ctx, token)
	// The library keeps only the text of a failure to reach the provider, which says nothing about the token.
	if err != nil && strings.HasPrefix(err.Error(), "failed to verify signature: fetching keys") {
		return identity, "", err
	}
	var claims map[string]any
	if err != nil || verified.Claims(&claims) != nil {
		return identity, "", ErrRefused
	}
	name, _ := claims[o.NameClaim].(string)
	if name == "" || verified.Subject == "" {
		return identity, "", fmt.Errorf("the ID token lacks the claim %s or sub", o.NameClaim)
	}
	// Some providers write the claim as a string.
	if verified := claims["email_verified"]; o.NameClaim == "email" && (verified == false || verified == "false") {
		return identity, "", ErrRefused
	}
	identity = Identity{Name: strings.ToLower(name), Subject: verified.Issuer + " " + verified.Subject}
	groups, isList := claims[o.GroupsClaim].([]any)
	if !isList {
		groups = []any{claims[o.GroupsClaim]}
	}
	for _, group := range groups {
		if text, ok := group.(string); ok {
			identity.Groups = append(identity.Groups, strings.ToLower(strings.TrimPrefix(text, "/")))
		}
	}
	return identity, verified.Nonce, nil
}

// Flow is what one browser must remember between leaving for the provider and coming back. Its parts are random.
type Flow struct{ State, Nonce, Verifier string }

func (o *OIDC) client(ctx context.Context, callback string) (*oauth2.Config, error) {
	provider, err := o.discover(ctx)
	if err != nil {
		return nil, err
	}
	scopes := append([]string{oidc.ScopeOpenID}, o.Scopes...)
	return &oauth2.Config{ClientID: o.ClientID, ClientSecret: o.ClientSecret, Endpoint: provider.Endpoint(), RedirectURL: callback, Scopes: scopes}, nil
}

// Begin gives the URL to send a browser to.
func (o *OIDC) Begin(ctx context.Context, callback string, flow Flow) (string, error) {
	client, err := o.client(ctx, callback)
	if err != nil {
		return "", err
	}
	return client.AuthCodeURL(flow.State, oidc.Nonce(flow.Nonce), oauth2.S256ChallengeOption(flow.Verifier)), nil
}

// Finish identifies a browser that has come back with the given query.
func (o *OIDC) Finish(ctx context.Context, callback string, flow Flow, query url.Values) (Identity, error) {
	if flow.State == "" || query.Get("state") != flow.State || query.Get("code") == "" {
		return Identity{}, ErrRefused
	}
	client, err := o.client(ctx, callback)
	if err != nil {
		return Identity{}, err
	}
	tokens, err := client.Exchange(withClient(ctx), query.Get("code"), oauth2.VerifierOption(flow.Verifier))
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok && refusal.ErrorCode == "invalid_grant" {
		return Identity{}, ErrRefused
	} else if err != nil {
		return Identity{}, err
	}
	token, _ := tokens.Extra("id_token").(string)
	identity, nonce, err := o.verify(ctx, token)
	if err == nil && nonce != flow.Nonce {
		err = ErrRefused
	}
	return identity, err
}

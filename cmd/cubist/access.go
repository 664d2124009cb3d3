package main

import (
	"cmp"
	"crypto/x509"
	"fmt"
	"io"
	"os"

	"github.com/rs/zerolog"
	"github.com/spf13/pflag"
	"gopkg.in/natefinch/lumberjack.v2"

	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/login"
)

// accessFlags say who may log in, and how.
type accessFlags struct {
	plaintext           bool
	publicURL, auditLog string
	ldap                login.LDAP
	ldapRoots           string
	oidc                login.OIDC
}

func (f *accessFlags) add(flags *pflag.FlagSet) {
	flags.BoolVar(&f.plaintext, "allow-plaintext", false, "let other machines connect without TLS; they still cannot send a password in the clear")
	flags.StringVar(&f.auditLog, "audit-log", "", "`file` of logins, refusals and changes, or - for the server's log (default: audit.log in the data directory)")
	flags.StringVar(&f.ldap.URL, "ldap-url", "", "`URL` of a directory whose users may log in")
	flags.StringVar(&f.ldap.Base, "ldap-base", "", "`DN` below which the users are")
	flags.StringVar(&f.ldap.GroupBase, "ldap-group-base", "", "`DN` below which the groups are (default: --ldap-base)")
	flags.StringVar(&f.ldap.Attribute, "ldap-attribute", "uid", "`attribute` that holds a user's name")
	flags.StringVar(&f.ldap.BindDN, "ldap-bind-dn", "", "`DN` to search as (default: anonymous)")
	flags.StringVar(&f.ldap.BindPassword, "ldap-bind-password", "", "its `password`")
	flags.StringVar(&f.ldapRoots, "ldap-ca", "", "PEM `file` with the authority of the directory's certificate (default: the system's)")
	flags.StringVar(&f.oidc.Issuer, "oidc-issuer", "", "`URL` of an OpenID Connect provider for single sign-on")
	flags.StringVar(&f.oidc.ClientID, "oidc-client-id", "", "Cubist's `ID` at the provider")
	flags.StringVar(&f.oidc.ClientSecret, "oidc-client-secret", "", "its `secret`")
	flags.StringSliceVar(&f.oidc.Scopes, "oidc-scopes", []string{"email", "profile"}, "`scopes` to ask for besides openid")
	flags.StringVar(&f.oidc.NameClaim, "oidc-name-claim", "email", "`claim` that holds a user's name")
	flags.StringVar(&f.oidc.GroupsClaim, "oidc-groups-claim", "groups", "`claim` that holds a user's groups")
	flags.StringVar(&f.publicURL, "public-url", "", "`URL` at which browsers reach the HTTP port, if that is through a proxy")
}

func (f *accessFlags) methods() (methods []login.Method, err error) {
	if f.ldapRoots != "" {
		pem, err := os.ReadFile(f.ldapRoots)
		if f.ldap.Roots = x509.NewCertPool(); err != nil || !f.ldap.Roots.AppendCertsFromPEM(pem) {
			return nil, fmt.Errorf("--ldap-ca: cannot read a certificate from %s", f.ldapRoots)
		}
	}
	if f.ldap.URL != "" || f.ldap.Base != "" {
		if err := f.ldap.Check(); err != nil {
			return nil, fmt.Errorf("--ldap-*: %w", err)
		}
		methods = append(methods, &f.ldap)
	}
	if f.oidc.Issuer != "" || f.oidc.ClientID != "" {
		if err := f.oidc.Check(); err != nil {
			return nil, fmt.Errorf("--oidc-*: %w", err)
		}
		methods = append(methods, &f.oidc)
	}
	return methods, nil
}

// openAccess needs the catalog, whose lock also keeps other servers off the audit log.
func (s *server) openAccess(f *accessFlags) error {
	methods, err := f.methods()
	if err != nil {
		return err
	}
	audit := s.Log.Level(zerolog.DebugLevel)
	if f.auditLog != "-" {
		file := &lumberjack.Logger{Filename: cmp.Or(f.auditLog, s.data.path("audit.log")), MaxSize: 100, MaxBackups: 10}
		s.closers = append(s.closers, file.Close)
		if _, err := io.WriteString(file, ""); err != nil && f.auditLog != "" {
			return fmt.Errorf("--audit-log: %w", err)
		}
		audit = zerolog.New(file).With().Timestamp().Logger()
	}
	s.Access = access.New(s.Catalog, access.Options{Methods: methods, Plaintext: f.plaintext, PublicURL: f.publicURL, Audit: audit, Log: s.Log})
	return nil
}

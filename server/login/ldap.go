package login

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/go-ldap/ldap/v3"
)

// patience bounds one login at a directory, and one request to a provider.
const patience = 20 * time.Second

// LDAP logs in the users of a directory: it finds the user's entry, and binds as that.
type LDAP struct {
	URL string
	// BindDN and BindPassword are for searching. Without them, the search is anonymous.
	BindDN, BindPassword string
	// Base holds the users and GroupBase, if it is not the same, the groups.
	Base, GroupBase string
	// Attribute holds a user's name.
	Attribute string
	// Roots are the trusted authorities; nil for the system's.
	Roots *x509.CertPool
}

// Check refuses settings that cannot work.
func (l *LDAP) Check() error {
	if address, err := url.Parse(l.URL); err != nil || address.Scheme != "ldap" && address.Scheme != "ldaps" || address.Hostname() == "" {
		return errors.New("the directory's URL must be ldaps://HOST[:PORT] or ldap://HOST[:PORT]")
	}
	if _, err := ldap.ParseDN(l.Base); err != nil || l.Base == "" {
		return errors.New("the directory's base must be a name such as dc=example,dc=com")
	}
	if (l.BindDN == "") != (l.BindPassword == "") {
		return errors.New("the name and the password for searching the directory go together")
	}
	return nil
}

// Name implements Method.
func (*LDAP) Name() string { return "ldap" }

// TakesPasswords implements Method.
func (*LDAP) TakesPasswords() bool { return true }

// Verify implements Method.
func (l *LDAP) Verify(ctx context.Context, user, password string) (Identity, error) {
	// A bind without a password succeeds, as an anonymous one.
	if password == "" {
		return Identity{}, ErrRefused
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	conn, err := l.connect(ctx)
	if err != nil {
		return Identity{}, err
	}
	defer conn.Close()

	entries, err := search(conn, l.Base, fmt.Sprintf("(%s=%s)", l.Attribute, ldap.EscapeFilter(user)), l.Attribute, "entryUUID", "objectGUID")
	if err != nil {
		return Identity{}, err
	}
	// The directory ignores more than letter case, as EqualFold does (ſ is s). Each such spelling would be a user that nobody has locked.
	name := strings.ToLower(user)
	if len(entries) != 1 || strings.ToLower(entries[0].GetEqualFoldAttributeValue(l.Attribute)) != name {
		return Identity{}, ErrRefused
	}
	entry := entries[0]
	identity := Identity{
		Name:    name,
		Subject: cmp.Or(entry.GetEqualFoldAttributeValue("entryUUID"), fmt.Sprintf("%x", entry.GetEqualFoldRawAttributeValue("objectGUID")), entry.DN),
	}
	member := fmt.Sprintf("(|(member=%s)(uniqueMember=%[1]s)(memberUid=%s))", ldap.EscapeFilter(entry.DN), ldap.EscapeFilter(entry.GetEqualFoldAttributeValue(l.Attribute)))
	groups, err := search(conn, cmp.Or(l.GroupBase, l.Base), member, "cn")
	if err != nil {
		return Identity{}, err
	}
	for _, group := range groups {
		identity.Groups = append(identity.Groups, strings.ToLower(group.GetEqualFoldAttributeValue("cn")))
	}
	if err = conn.Bind(entry.DN, password); ldap.IsErrorAnyOf(err, ldap.LDAPResultInvalidCredentials, ldap.LDAPResultInappropriateAuthentication) {
		err = ErrRefused
	}
	return identity, err
}

// connect insists on TLS, unless the directory is on this machine. The connection ends with ctx, since the library's own
// timeouts leave out the handshake of StartTLS.
func (l *LDAP) connect(ctx context.Context) (*ldap.Conn, error) {
	address, err := url.Parse(l.URL)
	if err != nil {
		return nil, err
	}
	port := map[string]string{"ldap": ldap.DefaultLdapPort, "ldaps": ldap.DefaultLdapsPort}[address.Scheme]
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), port)))
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = raw.Close() })
	stream, secure := raw, &tls.Config{ServerName: address.Hostname(), RootCAs: l.Roots}
	if address.Scheme == "ldaps" {
		stream = tls.Client(raw, secure)
	}
	conn := ldap.NewConn(stream, stream != raw)
	conn.SetTimeout(patience)
	conn.Start()
	if address.Scheme == "ldap" && (!IsLocal(address) || l.Roots != nil) {
		err = conn.StartTLS(secure)
	}
	if err == nil && l.BindDN != "" {
		err = conn.Bind(l.BindDN, l.BindPassword)
	}
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// IsLocal reports whether a URL names this machine's loopback.
func IsLocal(address *url.URL) bool {
	return address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
}

func search(conn *ldap.Conn, base, filter string, attributes ...string) ([]*ldap.Entry, error) {
	result, err := conn.Search(&ldap.SearchRequest{BaseDN: base, Scope: ldap.ScopeWholeSubtree, Filter: filter, Attributes: attributes})
	if err != nil {
		return nil, err
	}
	return result.Entries, nil
}

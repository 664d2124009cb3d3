package chclient

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"
)

// Form is how an address is written.
const Form = "clickhouse://[USER[:PASSWORD]@]HOST[:PORT]/DATABASE"

// securePort is the usual one for TLS.
const securePort = "9440"

// Address says how to reach a database, by the native protocol.
type Address struct {
	Host           string // with its port
	Database       string
	User, Password string
	Secure         bool
	CA             string // a file of the certificates to trust, in place of the system's
	Cluster        string
}

// IsURL reports whether text names a ClickHouse.
func IsURL(text string) bool { return strings.HasPrefix(strings.ToLower(text), "clickhouse://") }

// Parse reads a URL. Its errors leave the URL out, as it may hold a password.
func Parse(text string) (Address, error) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "clickhouse" || parsed.Hostname() == "" || parsed.Fragment != "" {
		return Address{}, errors.New("the URL must have the form " + Form + ", with any of @ : / ? # % in the password percent-encoded")
	}
	a := Address{Database: cmp.Or(strings.Trim(parsed.Path, "/"), "default"), User: cmp.Or(parsed.User.Username(), "default")}
	a.Password, _ = parsed.User.Password()
	options, err := url.ParseQuery(parsed.RawQuery)
	if err != nil { // to pass over an option could mean to go without TLS
		return a, errors.New("the URL's options must have the form NAME=VALUE&NAME=VALUE")
	}
	port := parsed.Port()
	a.Secure = port == securePort || options.Has("ca")
	for name, values := range options {
		switch name {
		case "cluster":
			a.Cluster = values[0]
		case "ca":
			a.CA = values[0]
		case "secure":
			if a.Secure, err = strconv.ParseBool(values[0]); err != nil {
				return a, errors.New("the URL's option secure must be true or false")
			}
		default:
			return a, fmt.Errorf("the URL has no option %q, only cluster, secure and ca", name)
		}
	}
	switch {
	case a.CA != "" && !a.Secure:
		return a, errors.New("the URL's option ca is for TLS, which secure=false turns off")
	case port == "8123" || port == "8443":
		return a, fmt.Errorf("%s is ClickHouse's HTTP port: name the native one, usually 9000, or 9440 for TLS", port)
	case port == "" && a.Secure:
		port = securePort
	}
	a.Host = net.JoinHostPort(parsed.Hostname(), cmp.Or(port, "9000"))
	return a, nil
}

// Login tells one server and user from another.
func (a Address) Login() string { return a.User + "@" + a.Host }

// String is the URL without its password and options.
func (a Address) String() string { return "clickhouse://" + a.Login() + "/" + a.Database }

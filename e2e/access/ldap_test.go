package access_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/go-ldap/ldap/v3"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
	"github.com/cubist-db/cubist/server/login"
)

// Only the reader can search, and only over TLS.
const slapdConfig = `include /etc/ldap/schema/core.schema
include /etc/ldap/schema/cosine.schema
include /etc/ldap/schema/nis.schema
include /etc/ldap/schema/inetorgperson.schema
modulepath /usr/lib/ldap
moduleload back_mdb
allow bind_anon_dn
TLSCertificateFile DIR/cert.pem
TLSCertificateKeyFile DIR/key.pem
database mdb
suffix dc=example,dc=com
rootdn cn=root,dc=example,dc=com
rootpw root
directory DIR
dbnosync
access to attrs=userPassword by ssf=128 anonymous auth by * none
access to * by dn.exact=uid=reader,dc=example,dc=com read by * auth
`

const base = "dc=example,dc=com"

// startDirectory runs slapd. It gives its ldap and ldaps URLs, the file of its certificate, and the root's connection.
func startDirectory(t *testing.T) (address, secured, certificate string, root *ldap.Conn) {
	dir := t.TempDir()
	donor := httptest.NewTLSServer(http.NotFoundHandler()) // of a certificate for 127.0.0.1
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	harness.Must(t, err)
	certificate = writeFile(t, dir, "cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	writeFile(t, dir, "key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	port, err := pgtest.FreePort()
	harness.Must(t, err)
	address, secured = fmt.Sprintf("ldap://127.0.0.1:%d", port), "ldaps://"+harness.FreeAddress(t)

	program, err := exec.LookPath("slapd")
	if err != nil {
		program = "/usr/sbin/slapd"
	}
	slapd := exec.Command(program, "-d", "0", "-h", address+" "+secured, "-f", writeFile(t, dir, "slapd.conf", strings.ReplaceAll(slapdConfig, "DIR", dir)))
	slapd.Stderr = os.Stderr
	if err := slapd.Start(); err != nil {
		t.Fatalf("%v: run scripts/require directory", err)
	}
	t.Cleanup(func() { _, _ = slapd.Process.Kill(), slapd.Wait() })
	harness.Await(t, "slapd answers", func() bool {
		root, err = ldap.DialURL(address)
		return err == nil
	})
	t.Cleanup(func() { _ = root.Close() })
	harness.Must(t, root.Bind("cn=root,"+base, "root"))
	return address, secured, certificate, root
}

func addEntry(t *testing.T, root *ldap.Conn, dn string, attributes ...string) {
	request := ldap.NewAddRequest(dn, nil)
	for _, attribute := range attributes {
		name, values, _ := strings.Cut(attribute, ": ")
		request.Attribute(name, strings.Split(values, "; "))
	}
	harness.Must(t, root.Add(request))
}

func addPerson(t *testing.T, root *ldap.Conn, name string) harness.Login {
	addEntry(t, root, "uid="+name+","+base, "objectClass: inetOrgPerson", "uid: "+name, "cn: "+name, "sn: "+name, "userPassword: directory-"+name)
	return harness.Login{User: name, Password: "directory-" + name}
}

func TestLDAP(t *testing.T) {
	t.Parallel()
	harness.Binary(t)
	address, secured, certificate, root := startDirectory(t)
	addEntry(t, root, base, "objectClass: dcObject; organization", "o: example", "dc: example")
	reader, ann, bob, cat, impostor := addPerson(t, root, "reader"), addPerson(t, root, "ann"), addPerson(t, root, "bob"), addPerson(t, root, "cat"), addPerson(t, root, "admin")
	addEntry(t, root, "cn=Analysts,"+base, "objectClass: groupOfNames", "cn: Analysts", "member: uid=ann,"+base+"; uid=reader,"+base)
	addEntry(t, root, "cn=operators,"+base, "objectClass: posixGroup", "cn: operators", "gidNumber: 1", "memberUid: bob")
	addEntry(t, root, "cn=admin,"+base, "objectClass: posixGroup", "cn: admin", "gidNumber: 2", "memberUid: cat")

	direct := &login.LDAP{URL: secured, Base: base, Attribute: "uid", BindDN: "uid=reader," + base, BindPassword: reader.Password, Roots: x509.NewCertPool()}
	_, untrusted := direct.Verify(t.Context(), ann.User, ann.Password)
	direct.Roots.AppendCertsFromPEM([]byte(harness.ReadFile(t, certificate)))
	identity, err := direct.Verify(t.Context(), ann.User, ann.Password)
	same(t, []any{untrusted != nil, identity.Groups, err}, "[true [analysts] <nil>]")

	s, _ := serveShop(t, "--ldap-url", address, "--ldap-base", base, "--ldap-ca", certificate,
		"--ldap-bind-dn", "uid=reader,"+base, "--ldap-bind-password", reader.Password)
	s.Query("CREATE GROUP analysts; GRANT query ON DATABASE shop TO analysts; CREATE GROUP operators; GRANT operation ON DATABASE shop TO operators")

	conn := connect(t, s.URLOf(ann))
	conn.expect(hit, "")
	conn.expect("CALL cubist.build('daily')", denied)
	conn.expect("ALTER USER ann PASSWORD 'local'", "42809", "come from ldap")
	same(t, harness.Query(t, s.URLOf(harness.Login{User: "ANN", Password: ann.Password}), "SELECT current_user"), "[[ann]]")
	same(t, s.Call(bob, "POST", "/api/v1"+cubePath+"/build", nil).State(), "")
	// A group of the directory that has a user's name lends none of that user's rights.
	harness.Refused(t, harness.Ask(s.URLOf(cat), hit), denied)

	for _, wrong := range []harness.Login{
		impostor, {User: "ADMIN", Password: impostor.Password}, {User: "ann", Password: "wrong"}, {User: "bob"}, {User: "nobody", Password: "x"},
		{User: "an*", Password: ann.Password}, {User: "ann)(uid=*", Password: ann.Password}, {User: " ann", Password: ann.Password},
		{User: "ſue", Password: addPerson(t, root, "sue").Password},
	} {
		if state := s.Call(wrong, "GET", "/api/v1/me", nil).State(); state != "28P01" {
			t.Errorf("%+v: %q", wrong, state)
		}
	}

	leave := ldap.NewModifyRequest("cn=Analysts,"+base, nil)
	leave.Delete("member", []string{"uid=ann," + base})
	harness.Must(t, root.Modify(leave))
	// Another spelling is not among the passwords that were lately verified.
	harness.Refused(t, harness.Ask(s.URLOf(harness.Login{User: "Ann", Password: ann.Password}), hit), denied)
	conn.expect(hit, denied)

	// Someone else who is given the name does not inherit the user.
	harness.Must(t, root.Del(ldap.NewDelRequest("uid=cat,"+base, nil)))
	addPerson(t, root, "cat")
	same(t, s.Call(harness.Login{User: "Cat", Password: cat.Password}, "GET", "/api/v1/me", nil).State(), "28P01")

	harness.Must(t, root.Del(ldap.NewDelRequest("uid=reader,"+base, nil)))
	same(t, s.Call(harness.Login{User: "Bob", Password: bob.Password}, "GET", "/api/v1/me", nil).State(), "08006")
	s.Query(hit)
	harness.Lacks(t, s.Log(), "directory-")
}

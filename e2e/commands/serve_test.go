package commands_test

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

const ready = `"message":"ready"`

func TestServeRefusesClearly(t *testing.T) {
	u := newUser(t)
	busy, err := net.Listen("tcp", "127.0.0.1:0")
	harness.Must(t, err)
	defer busy.Close()
	contains(t, u.fail("serve", "--listen", busy.Addr().String()), busy.Addr().String(), "already in use", "--listen")
	contains(t, u.fail("serve", "--http", busy.Addr().String()), "already in use", "--http")
	contains(t, u.fail("serve", "--listen", ":0"), "needs TLS")
	contains(t, u.fail("serve", "--listen", "5433"), "must be HOST:PORT")
	contains(t, u.fail("serve", "--build-memory", "lots"), "--build-memory", "not a size")
	contains(t, u.fail("serve", "absent.yaml"), "absent.yaml", "no such file")
	contains(t, u.fail("serve", u.write("shop.yaml", shop)), "shop.yaml:3: ${SOURCE_URL} is not set")
	contains(t, u.fail("status"), "no server is running", "cubist serve")
	contains(t, u.fail("build"), "an argument is missing", "cubist build CUBE")

	u.env = []string{"SOURCE_URL=postgres://reader:secret@" + harness.FreeAddress(t) + "/shop"}
	output := u.fail("serve", "shop.yaml")
	if contains(t, output, "shop.yaml:3: ", "refused"); strings.Contains(output, "secret") {
		t.Errorf("the password shows in: %s", output)
	}

	_, stop := u.start(ready, "serve")
	contains(t, u.fail("serve"), "another server is running on the data directory cubist-data")
	contains(t, u.run("status"), "no project yet")
	stop()
	contains(t, u.fail("demo", "--data", "cubist-data"), "belongs to a server")
}

func TestGeneratedPasswordAndRelativeFolder(t *testing.T) {
	u := newUser(t)
	u.write("project/files/sales.csv", "city,qty\nLyon,1\nLyon,2\n")
	u.write("project/shop.yaml", "project: shop\nsource: files\nmodels: [{name: m, from: sales, cubes: [{name: c, dimensions: [city], measures: [sum(qty)]}]}]")
	log, stop := u.start(ready, "serve", "project/shop.yaml")
	file := filepath.Join(u.dir, "cubist-data", "admin-password")
	password := strings.TrimSpace(harness.ReadFile(t, file))
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 || strings.Contains(log, password) {
		t.Errorf("the password is not private: %v, %v", info.Mode(), err)
	}
	u.run("build", "c")
	stop()

	log, stop = u.start(ready, "serve")
	url := fmt.Sprintf("postgres://admin:%s@%s/shop", password, regexp.MustCompile(`"sql":"(.*?)"`).FindStringSubmatch(log)[1])
	contains(t, fmt.Sprint(harness.Query(t, url, "SELECT city, sum(qty) FROM sales GROUP BY 1", "cubist.pushdown=off")), "[[Lyon 3]]")
	harness.Query(t, url, "ALTER USER admin PASSWORD 'altered'")
	stop()

	_, stop = u.start(ready, "serve")
	u.env = []string{"CUBIST_PASSWORD=altered"}
	u.run("status")
	stop()

	u.env = []string{"CUBIST_ADMIN_PASSWORD=chosen"}
	_, stop = u.start(ready, "serve")
	u.run("status")
	u.env = []string{"CUBIST_ADMIN_PASSWORD=" + password}
	contains(t, u.fail("status"), "password authentication failed")
	u.env = nil
	contains(t, u.fail("status"), "set CUBIST_PASSWORD")
	stop()
}

func TestLocalCommandsOverTLS(t *testing.T) {
	u := newUser(t, "CUBIST_ADMIN_PASSWORD=chosen")
	donor := httptest.NewTLSServer(http.NotFoundHandler())
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	harness.Must(t, err)
	u.write("cert.pem", string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw})))
	u.write("key.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})))
	log, stop := u.start(ready, "serve", "--tls-cert", "cert.pem", "--tls-key", "key.pem")
	contains(t, u.run("status"), "no project yet")
	contains(t, u.fail("status", "--server", regexp.MustCompile(`https://[\d.:]+`).FindString(log)), "certificate")
	stop()
}

func TestRestartNeedsNoSource(t *testing.T) {
	u, s, source := serveShop(t)
	s.Build()
	s.Kill()
	contains(t, u.fail("status"), "no server is running")
	database := regexp.MustCompile(`test_\w+`).FindString(source)
	pgtest.Exec(t, strings.Replace(source, database, "postgres", 1), "ALTER DATABASE "+database+" ALLOW_CONNECTIONS false")
	s.Restart()
	expectHit(t, s)
}

func TestServedFileYieldsToEditsElsewhere(t *testing.T) {
	u, s, _ := serveShop(t)
	const cubes = "SELECT name FROM cubist.cubes ORDER BY 1"
	u.write(s.ProjectFile, strings.Replace(shop, "daily", "second", 1))
	s.Restart()
	expect(t, s, cubes, "[[second]]")

	u.run("clone", "second", "copy")
	s.Restart()
	expect(t, s, cubes, "[[copy] [second]]")
	u.write(s.ProjectFile, strings.Replace(shop, "daily", "third", 1))
	s.Restart()
	expect(t, s, cubes, "[[copy] [second]]")
	contains(t, s.Log(), "changed elsewhere", "+      - name: third")
	contains(t, u.fail("apply", s.ProjectFile), "edited through the server", "-      - name: copy", "--force")
	u.run("apply", "--force", s.ProjectFile)
	expect(t, s, cubes, "[[third]]")

	u.write(s.ProjectFile, shop)
	s.Restart()
	expect(t, s, cubes, "[[daily]]")
	u.run("apply", u.write("other.yaml", strings.Replace(shop, "daily", "fourth", 1)))
	s.Restart()
	expect(t, s, cubes, "[[fourth]]")
}

func TestHTTP(t *testing.T) {
	u, s, _ := serveShop(t)
	for _, c := range []struct {
		method, path, password, site, body string
		status                             int
	}{
		{"GET", "/healthz", "", "", "", 200},
		{"GET", "/readyz", "", "", "", 200},
		{"GET", "/api/v1/projects", "", "", "", 401},
		{"GET", "/api/v1/projects/shop/definition", "wrong", "", "", 401},
		{"GET", "/api/v1/projects", harness.Password, "", "", 200},
		{"GET", "/api/v1/nothing", harness.Password, "", "", 404},
		{"GET", "/api/v1/jobs/x", harness.Password, "", "", 400},
		{"POST", "/api/v1/projects/shop/cubes/none/build", harness.Password, "", "", 404},
		{"POST", "/api/v1/projects/shop/cubes/daily/purge", harness.Password, "cross-site", "", 403},
		{"POST", "/api/v1/apply", harness.Password, "", `{"txt": ""}`, 400},
	} {
		request, err := http.NewRequest(c.method, s.HTTP+c.path, strings.NewReader(c.body))
		harness.Must(t, err)
		if request.Header.Set("Sec-Fetch-Site", c.site); c.password != "" {
			request.SetBasicAuth("admin", c.password)
		}
		response, err := harness.Client.Do(request)
		harness.Must(t, err)
		if _ = response.Body.Close(); response.StatusCode != c.status || !strings.HasPrefix(response.Header.Get("Content-Type"), "application/json") {
			t.Errorf("%s %s: got %s as %s, want %d as JSON", c.method, c.path, response.Status, response.Header.Get("Content-Type"), c.status)
		}
	}
	contains(t, u.run("status", "--data", "elsewhere", "--server", s.HTTP), "Project shop")
}

func TestDemo(t *testing.T) {
	u := newUser(t)
	output, stop := u.start("Ctrl-C", "demo", "--rows", "5000")
	contains(t, output, "generating 5,000 sales", "ms from the cube", "ms from the raw data", "psql postgres://admin:")
	url := regexp.MustCompile(`postgres://\S+`).FindString(output)
	queries := regexp.MustCompile(`(?s)SELECT .*?;`).FindAllString(output, -1)
	if len(queries) < 3 {
		t.Errorf("too few queries in: %s", output)
	}
	for _, sql := range queries {
		cube, raw := harness.Ask(url, sql, "cubist.pushdown=off"), harness.Ask(url, sql, "cubist.cubes=off")
		if difference := harness.OtherEngine.Difference(cube, raw, true); difference != "" || len(raw.Rows) == 0 {
			t.Errorf("%s: %s %s", sql, difference, raw.Message)
		}
	}
	link, err := http.NewRequest(http.MethodGet, regexp.MustCompile(`http://\S+/login/link\S+`).FindString(output), nil)
	harness.Must(t, err)
	for use, logsIn := range []bool{true, false} {
		response, err := harness.Client.Transport.RoundTrip(link)
		harness.Must(t, err)
		if response.Body.Close(); (len(response.Cookies()) > 0) != logsIn {
			t.Errorf("use %d of the console's link gives the cookies %v", use+1, response.Cookies())
		}
	}
	lastJob := harness.Query(t, url, "SELECT max(id) FROM cubist.jobs")[0][0]
	stop()

	output, stop = u.start("Ctrl-C", "demo", "--rows", "5000")
	url = regexp.MustCompile(`postgres://\S+`).FindString(output)
	harness.Lacks(t, output, "generating")
	// Segments may have been merged meanwhile, but no sale is read again.
	contains(t, fmt.Sprint(harness.Query(t, url, "SELECT sum(source_rows) FROM cubist.jobs WHERE kind = 'build' AND id > "+lastJob)), "[[0]]")
	stop()
}

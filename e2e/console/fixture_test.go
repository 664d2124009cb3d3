package console

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/cubist-db/cubist/e2e/console/browser"
	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const markup = `<img src=x onerror="alert(1)">'&amp;`

const shopTables = `
CREATE TABLE store (id integer PRIMARY KEY, city text NOT NULL, country text NOT NULL);
INSERT INTO store VALUES (1, 'Lyon', 'France'), (2, 'Paris', 'France'), (3, 'Turin', 'Italy'), (4, 'Oslo', 'Norway');
CREATE TABLE sales (sold_on date NOT NULL, store_id integer NOT NULL REFERENCES store, channel text, qty integer, amount numeric(10,2));
INSERT INTO sales SELECT date '2024-01-01' + n % 60, 1 + n % 4, (ARRAY['web', 'shop', 'phone'])[1 + n % 3], 1 + n % 5, n % 100
FROM generate_series(1, 2000) n;
CREATE TABLE "<b>odd</b> 'table'" ("<i>column</i>" text);
CREATE TABLE secrets (word text);
CREATE SCHEMA archive;
CREATE TABLE archive.returns (reason text);
ANALYZE`

const shopProject = `
project: shop
source: ${SOURCE_URL}
tables: ['"<b>odd</b> ''table''"']
models:
  - name: sales
    from: sales JOIN store ON sales.store_id = store.id
    partition: sales.sold_on
    cubes:
      - name: daily # a remark
        refresh: manual
        dimensions: [sales.sold_on, store.country, 100 / sales.qty]
        measures: [sum(sales.amount)]
  - name: stores
    from: store
    cubes:
      - {name: cities, refresh: manual, dimensions: [city]}
`

type fixture struct {
	*harness.Server
	t      *testing.T
	source string
}

func serve(t *testing.T, project string) fixture {
	harness.Binary(t)
	source := pgtest.Database(t, shopTables)
	return fixture{harness.Serve(t, harness.Config{Project: project, Source: source}), t, source}
}

// browse opens a browser in which admin has logged in.
func (f fixture) browse() *browser.Browser {
	b := browser.Open(f.t, f.HTTP)
	b.LogIn("admin", harness.Password)
	return b
}

// send makes a request without a browser, and follows no redirect. A form makes it a POST.
func (f fixture) send(user, password, path string, form url.Values, headers ...string) (status int, header http.Header, body string) {
	f.t.Helper()
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	headers = append(headers, "Content-Type", "application/x-www-form-urlencoded")
	client := *harness.Client
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	reply := harness.Send(f.t, &client, f.NewRequest(harness.Login{User: user, Password: password}, method, path, []byte(form.Encode()), headers...))
	return reply.Status, reply.Header, string(reply.Body)
}

func (f fixture) definition() string {
	_, _, body := f.send("admin", harness.Password, "/api/v1/projects/shop/definition", nil)
	return body
}

func form(pairs ...string) url.Values {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		values.Add(pairs[i], pairs[i+1])
	}
	return values
}

func run(b *browser.Browser, sql string) {
	b.Set("#sql", sql)
	b.Click("#run", "")
}

package console

import (
	"net/http"
	"net/url"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/console/browser"
	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/sqlprint"
)

func TestAQueryUserChangesNothing(t *testing.T) {
	f := serve(t, shopProject)
	f.Build()
	b := f.browse()
	b.Click("nav a", "Users")
	b.Click("button", "New user")
	b.Type("#new-user [name=name]", "ann")
	b.Type("#new-user [name=password]", "her-password\r")
	b.See("#users", "ann")
	b.Click("nav a", "Roles")
	b.Click("button", "Give a role")
	b.Type("#grant [name=name]", "ann\r")
	b.See("tbody th", "ann")
	b.Click("nav button", "Log out")
	b.See("h1", "Log in")
	b.Type("[name=name]", "ann")
	b.Type("[name=password]", "wrong\r")
	b.See(".fault", "password authentication failed")
	b.LogIn("ann", "her-password")

	for _, page := range []string{"/projects", "/p/shop", "/p/shop/tables", "/p/shop/cubes", "/p/shop/cubes/daily"} {
		b.Go(page)
		b.SeeNo(`main form[method=post], a[href*="/design"], a[href$="/source"], a[href="/users"], a[href$="/members"]`, "")
	}
	b.Go("/p/shop/query")
	run(b, "SELECT channel, count(*) FROM sales GROUP BY 1")
	b.See(".remedy", "is not a dimension")
	b.SeeNo(".remedy button", "")
	run(b, "CALL cubist.refresh('daily')")
	b.See("#result .fault", "permission denied")

	b.Go("/account")
	b.Click("button", "New token")
	b.Type("#new-token [name=token]", "script\r")
	b.See("#made", "cubist_")
	b.Click("#tokens button", "Revoke")
	b.Click("#confirm button", "Revoke")
	b.See("#tokens", "You have none")

	state := func() []any {
		_, _, users := f.send("admin", harness.Password, "/api/v1/users", nil)
		return []any{f.definition(), users, f.Query("SELECT id, state FROM cubist.jobs"), f.Query("SELECT name, state, bytes FROM cubist.cubes")}
	}
	before := state()
	refused := func(path string, values url.Values) {
		t.Helper()
		if status, _, _ := f.send("ann", "her-password", path, values); status != http.StatusForbidden {
			t.Errorf("%s with %v gives status %d", path, values, status)
		}
	}
	for _, page := range []string{"/users", "/p/shop/design?file=1", "/p/shop/source", "/p/shop/jobs", "/p/shop/jobs/1", "/p/shop/members", "/p/shop/advisor"} {
		refused(page, nil)
	}
	for path, actions := range map[string]string{
		"/projects": "", "/p/shop/drop": "", "/p/shop/source": "", "/p/shop/design": "", "/p/shop/design/save": "", "/p/shop/members": "",
		"/p/shop/advisor/accept": "", "/p/shop/streams": "",
		"/users":              "create,create group,password,lock,unlock,promote,demote,join,leave,drop,revoke token",
		"/p/shop/cubes/daily": "build,refresh,merge,enable,disable,purge,drop segment,clone,drop,verify",
		"/p/shop/jobs/1":      "pause,resume,discard",
		"/p/shop/query/fix":   "extend,enable,build",
	} {
		for action := range strings.SplitSeq(actions, ",") {
			refused(path, form("do", action, "name", "admin", "password", "x", "role", "admin", "cube", "daily", "source", "${SOURCE_URL}",
				"table", "secrets", "schema", "public", "addition", "add to dimensions: - channel", "file", "1", "text", shopProject))
		}
	}
	refused("/users", form("do", "promote", "name", "ann"))
	if after := state(); !reflect.DeepEqual(before, after) {
		t.Errorf("before:\n%v\nafter:\n%v", before, after)
	}
}

func TestTextStaysTextOnEveryPage(t *testing.T) {
	f := serve(t, strings.Replace(shopProject, "refresh: manual", "refresh: manual\n        description: "+markup, 1))
	f.Build()
	b := f.browse()
	b.Resize(390, 844)
	b.Go("/p/shop/query")
	run(b, "SELECT "+sqlprint.Literal(markup)+" AS "+sqlprint.Identifier(markup)+", count(*) FROM sales")
	b.See("#answer th", markup)
	b.See("#answer td", markup)
	b.Click("#answer label", "Bar")
	b.See("#bars rect", markup)

	odd := url.QueryEscape("<b>odd</b> 'table'")
	for page, text := range map[string]string{
		"": "Hit rate", "/cubes": markup, "/cubes/daily": markup, "/design?file=1": markup, "/query": "<img src=x", "/jobs": "build #1", "/jobs/1": "finished",
		"/tables?table=" + odd: "<i>column</i>", "/design?fact=" + odd: "<i>column</i>", "/source": "<b>odd</b> 'table'", "/members": "admin",
		"/design": "<b>odd</b>", "/../../account": "API tokens",
	} {
		b.Go("/p/shop" + page)
		b.See("main", text)
		b.SeeNo("main img, [aria-busy], .fault", "")
		if browser.Eval[bool](b, "document.documentElement.scrollWidth > innerWidth") {
			t.Errorf("%s is wider than a phone", page)
		}
	}
}

func TestRequests(t *testing.T) {
	f := serve(t, shopProject)
	admin := func(path string, values url.Values, headers ...string) (int, http.Header, string) {
		return f.send("admin", harness.Password, path, values, headers...)
	}
	t.Run("exported cells are no formulas", func(t *testing.T) {
		_, _, csv := admin("/p/shop/query/csv", form("sql",
			`SELECT '=1+1' AS "@a", '+b' AS b, ' -1+c' AS c, E'\t=d' AS d, -1.5 AS e, 'x,"é"' AS f, NULL AS g`))
		if want := "\uFEFF'@a,b,c,d,e,f,g\n'=1+1,'+b,' -1+c,'\t=d,-1.5,\"x,\"\"é\"\"\",\n"; csv != want {
			t.Errorf("got %q, want %q", csv, want)
		}
		if _, _, csv = admin("/p/shop/query/csv", form("sql", "SELECT qty FROM sales")); strings.Count(csv, "\n") != 2001 {
			t.Errorf("got %d lines", strings.Count(csv, "\n"))
		}
	})
	t.Run("a file is limited by its own size", func(t *testing.T) {
		// Held one by one, these 12 million values would take more than the limit.
		_, _, csv := admin("/p/shop/query/csv", form("sql", "SELECT "+strings.Repeat("NULL::integer, ", 999)+"qty FROM sales, generate_series(1, 6)"))
		if lines := strings.Count(csv, "\n"); lines != 12_001 {
			t.Errorf("got %d lines: %.200s", lines, csv)
		}
	})
	t.Run("a page holds only the start of a large result", func(t *testing.T) {
		for sql, want := range map[string]string{
			"SELECT repeat('long', 25000), qty FROM sales":              "the first 514 rows",
			"SELECT " + strings.Repeat("qty, ", 499) + "qty FROM sales": "the first 103 rows",
		} {
			_, _, page := admin("/p/shop/query", form("sql", sql))
			if !strings.Contains(page, want) || len(page) > 5<<20 {
				t.Errorf("%.40s gives a page of %d bytes, which should say %q", sql, len(page), want)
			}
		}
	})
	t.Run("another site cannot post", func(t *testing.T) {
		for _, path := range []string{"/login", "/p/shop/drop"} {
			if status, _, _ := admin(path, form("name", "admin", "password", harness.Password), "Sec-Fetch-Site", "cross-site"); status != http.StatusForbidden {
				t.Errorf("%s gives status %d", path, status)
			}
		}
	})
	t.Run("a login stays on the server", func(t *testing.T) {
		_, header, _ := f.send("", "", "/login", form("name", "admin", "password", harness.Password, "next", "//elsewhere.invalid"))
		harness.Contains(t, header.Get("Set-Cookie"), "HttpOnly", "SameSite=Lax")
		harness.Contains(t, header.Get("Content-Security-Policy"), "default-src 'none'", "script-src 'self';", "frame-ancestors 'none'")
		if to := header.Get("Location"); to != "/" {
			t.Errorf("it leads to %s", to)
		}
	})
	t.Run("a fix from a query reads no variable", func(t *testing.T) {
		admin("/p/shop/query/fix", form("do", "extend", "cube", "daily", "addition", "add to measures: - count(*) FILTER (WHERE sales.channel = '${SOURCE_URL}')"))
		harness.Contains(t, f.definition(), "'$${SOURCE_URL}'")
	})
	t.Run("a join takes with it what depends on it", func(t *testing.T) {
		const model = `{name: m, partition: twin.sold_on, cubes: [{name: c, dimensions: [sales.channel, store.city, twin.qty]}],
			from: sales JOIN store ON sales.store_id = store.id JOIN sales twin ON twin.store_id = store.id}`
		_, _, page := admin("/p/shop/design", form("text", model))
		remove := regexp.MustCompile(`data-edit="(unjoin store[^"]*)" value="([^"]*)"`).FindStringSubmatch(page)
		_, _, page = admin("/p/shop/design", form("text", model, "edit", remove[1], "value", remove[2]))
		harness.Contains(t, page, "dimensions: [sales.channel]", "</b> candidate cuboid")
		harness.Lacks(t, page, "twin")
	})
	t.Run("a fault in the project file is named", func(t *testing.T) {
		for text, want := range map[string]string{"project: shop\ntables: [sales\n": "Line 2: invalid YAML", "source: x": "Leave project: shop"} {
			_, _, page := admin("/p/shop/design", form("file", "1", "text", text, "edit", "review"))
			harness.Contains(t, page, want)
		}
	})
	t.Run("the designer takes any text", func(t *testing.T) {
		for _, text := range []string{"", "[", "- a", "a: &a [*a]", "name: m", "{name: m, from: sales, cubes: 1}", "{name: m, from: [], cubes: [{groups: [x], dimensions: {a: b}}]}"} {
			for _, edit := range []string{"", "review", "suggested", "add dimensions", "rule 0 0", "unjoin x", "newcube", "dropcube", "raise dimensions"} {
				if status, _, body := admin("/p/shop/design", form("text", text, "edit", edit, "value", "x")); status != http.StatusOK {
					t.Errorf("%q of %q gives status %d: %s", edit, text, status, body[max(0, len(body)-900):])
				}
			}
		}
	})
}

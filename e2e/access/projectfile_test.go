package access_test

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
	"github.com/cubist-db/cubist/internal/pgtest"
)

func TestAProjectsAdminCannotWidenIt(t *testing.T) {
	t.Parallel()
	folder, local := sources["folder"](t)
	s := harness.Serve(t, harness.Config{Project: shop, Source: folder, Env: []string{"KEY=" + secret}})
	manager := addUser(s, "manager", "admin")
	cube := func(key string) string { return strings.Replace(shop, "refresh: manual", key, 1) }
	for _, text := range []string{
		strings.Replace(shop, "[notes]", "[payroll]", 1),
		strings.Replace(shop, "[notes]", `["public.*"]`, 1),
		strings.Replace(shop, "[notes]", "[{name: notes, path: payroll.csv}]", 1),
		strings.Replace(shop, "[notes]", "[{name: notes, accept_row_security: true}]", 1),
		strings.Replace(shop, "from: sales", "from: sales JOIN payroll ON salary = city", 1),
		strings.Replace(shop, "${SOURCE_URL}", local, 1),
		strings.Replace(shop, "${SOURCE_URL}", "${SOURCE_URL}/..", 1),
		strings.Replace(shop, "${SOURCE_URL}", "${KEY}", 1),
		strings.Replace(shop, "project: shop", "project: ${KEY}", 1),
		strings.Replace(shop, "project: shop", "project: mine", 1),
		strings.Replace(cube("description: *source"), "${SOURCE_URL}", "&source ${SOURCE_URL}", 1),
		cube(`description: "${SOURCE_URL}"`),
		cube(`description: "\x24{KEY}"`),
		cube(`refresh: "${KEY}"`),
		cube(`description: "${payroll}"`),
		cube(fmt.Sprintf("notify: {to: %q}", s.HTTP+"/healthz")),
		shop + "timezone: ${KEY}\n",
	} {
		checkRoute(t, text, false, func(text string) (string, bool) {
			reply := apply(s, manager, text)
			same(t, reply.State(), denied)
			return string(reply.Body), reply.State() != ""
		})
	}
	harness.Lacks(t, string(s.Call(manager, "POST", shopPath+"/queries", object{"sql": "CALL cubist.clone('daily', '${KEY}')"}).Body)+
		string(s.Call(manager, "GET", shopPath+"/cubes", nil).Body), secret)
	same(t, apply(s, manager, cube(`description: "costs $${PRICE}", notify: {to: ops@example.com}`)).State(), "")
	same(t, apply(s, manager, strings.Replace(shop, "from: sales", "from: sales JOIN notes ON note = city", 1)).State(), "")
}

func TestAManagersFaultsTellNothingOfTheServer(t *testing.T) {
	t.Parallel()
	s, source := serveShop(t, "--watch-interval", "1h")
	manager := addUser(s, "manager", "management")
	fault := func(path, text string) string {
		return string(s.Call(manager, "POST", "/api/v1/apply", object{"path": path, "text": text}).Body)
	}
	misspelt, unknownKey := strings.Replace(shop, "sum(qty)", "sum(qtty)", 1), strings.Replace(shop, "refresh", "refrsh", 1)
	seen := fault("/home/ann/mine.yaml", misspelt) + fault("/home/ann/other.yaml", unknownKey) + fault("", misspelt) +
		harness.Ask(s.URLOf(manager), "CALL cubist.clone('daily', 'daily')").Message
	harness.Contains(t, seen, `"/home/ann/mine.yaml:9: `, `"/home/ann/other.yaml:9: `, `"project.yaml:9: `)
	pgtest.Exec(t, source, "ALTER TABLE notes RENAME TO notes2")
	harness.Lacks(t, seen+fault("", shop), filepath.Dir(s.ProjectFile), "notes2")
}

func TestBrowsingPassesOverWhatCannotBeRead(t *testing.T) {
	t.Parallel()
	folder, _ := sources["folder"](t)
	writeFile(t, folder, "damaged.parquet", "no Parquet")
	s := harness.Serve(t, harness.Config{Project: shop, Source: folder})
	var seen []string
	for _, table := range harness.Decode[struct{ Items []object }](t, s.Call(harness.Admin, "GET", shopPath+"/source/public", nil)).Items {
		seen = append(seen, fmt.Sprintln(table["name"], table["visible"], table["obstacle"] != nil))
	}
	same(t, strings.Join(seen, ""), "damaged false true\nnotes true false\npayroll false false\nsales true false\n")
}

func TestRowSecurityMustBeAccepted(t *testing.T) {
	t.Parallel()
	s, source := serveShop(t, "--watch-interval", "50ms")
	pgtest.Exec(t, source, "ALTER TABLE payroll ENABLE ROW LEVEL SECURITY; CREATE VIEW near AS TABLE payroll; CREATE VIEW far AS TABLE near")
	listing := func(entry string) string { return strings.Replace(shop, "[notes]", "[notes, "+entry+"]", 1) }
	for _, entry := range []string{"payroll", "far", `"public.*"`} {
		harness.Contains(t, string(apply(s, harness.Admin, listing(entry)).Body), "has row-level security", "accept_row_security")
	}
	same(t, apply(s, harness.Admin, listing("{name: payroll, accept_row_security: true}")).State(), "")
	same(t, s.Query("TABLE payroll"), "[["+secret+"]]")

	for _, table := range []string{"notes", "sales"} {
		pgtest.Exec(t, source, "ALTER TABLE "+table+" ENABLE ROW LEVEL SECURITY")
		harness.Await(t, table+" is hidden", func() bool { return harness.Ask(s.URL, "TABLE "+table).State == "42P01" })
	}
	harness.Refused(t, harness.Ask(s.URL, hit), "42P01")
	same(t, s.Query("SELECT state FROM cubist.cubes"), "[[broken]]")
}

func TestARowPolicyOfClickHouseMustBeAccepted(t *testing.T) {
	t.Parallel()
	server := startClickHouse(t)
	server.Exec("CREATE DATABASE guarded", "CREATE TABLE guarded.payroll AS shop.payroll")
	s := harness.Serve(t, harness.Config{Project: shop, Source: server.URL("shop")})
	harness.Contains(t, string(apply(s, harness.Admin, strings.Replace(shop, "[notes]", "[guarded.payroll]", 1)).Body), "has row-level security")
}

func TestSecretsInAProjectFileStayHidden(t *testing.T) {
	t.Parallel()
	s, source := serveShop(t, "--log-level", "debug")
	address, err := url.Parse(source)
	harness.Must(t, err)
	password, given := address.User.Password()
	if !given {
		password = "source-password" // the test's server asks for none
	}
	address.User = url.UserPassword(address.User.Username(), password)
	const hook = "/healthz/hook-secret"
	text := strings.NewReplacer("${SOURCE_URL}", address.String(), "refresh: manual", fmt.Sprintf("refresh: manual, notify: {to: %q}", s.HTTP+hook)).Replace(shop)
	same(t, apply(s, harness.Admin, text+"# was postgres://old:old-password@db/shop\n").State(), "")
	manager := addUser(s, "manager", "management")

	exported := harness.Decode[struct{ Text string }](t, s.Call(manager, "GET", shopPath+"/definition", nil)).Text
	harness.Contains(t, exported, ":********@")
	same(t, apply(s, manager, strings.Replace(exported, "sum(qty)", "min(qty)", 1)).State(), "")
	s.Build()
	s.Query("CALL cubist.clone('daily', 'copy')")
	hiddenSource := strings.Fields(exported)[3]
	seen := exported + string(apply(s, manager, strings.Replace(exported, "refresh: manual", fmt.Sprintf("description: %q", hiddenSource), 1)).Body)
	seen += string(s.Call(manager, "POST", "/api/v1/apply", object{"text": exported}).Body)
	harness.Contains(t, seen, "permission denied", "edited through the server")
	harness.Contains(t, string(apply(s, harness.Admin, strings.Replace(exported, "project: shop", "project: twin", 1)).Body), "stands for a secret")

	for _, path := range []string{shopPath, shopPath + "/definition", "/api/v1/jobs/2", "/metrics", "/kylin/api/cube_desc/daily", "/kylin/api/projects"} {
		seen += string(s.Call(harness.Admin, "GET", path, nil).Body)
	}
	seen += fmt.Sprint(s.Query("EXPLAIN "+miss), s.Query("TABLE cubist.job_log"), s.Query("TABLE pg_settings"), s.Log())
	harness.Lacks(t, seen, password, "hook-secret", "old-password", "SCRAM-SHA-256$")
}

package access_test

import (
	"encoding/base64"
	"maps"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
)

func TestUsers(t *testing.T) {
	t.Parallel()
	s, source := serveShop(t)
	checks := map[string]func(*testing.T, *harness.Server){
		"revoking": checkRevoking, "dropping": checkDropping, "groups": checkGroups, "limits": checkLimits, "passwords": checkPasswords,
		"tokens": checkTokens, "cookies": checkCookies, "bad statements": checkBadStatements,
		"running query": func(t *testing.T, s *harness.Server) { checkRunningQuery(t, s, source) },
	}
	for _, name := range slices.Sorted(maps.Keys(checks)) {
		t.Run(name, func(t *testing.T) { checks[name](t, s) })
	}
	audit := harness.ReadFile(t, filepath.Join(s.Data, "audit.log"))
	harness.Contains(t, audit,
		`"user":"admin","project":"shop","object":"ann","ok":true`, `"message":"revoke query"`, `"message":"create user: password"`,
		`"via":"sql","client":"127.0.0.1","user":"ann","project":"shop","ok":false,"code":"42501"`, `"user":"eve","ok":false,"code":"28P01"`)
	harness.Lacks(t, audit+s.Log(), "password of", "cubist_"+base64.RawURLEncoding.EncodeToString([]byte("robot")), harness.Password)

	s.Restart()
	same(t, s.Query("SELECT name, role, granted FROM cubist.members WHERE name IN ('cat', 'analysts') ORDER BY 1"), "[[analysts operation operation] [cat operation "+harness.Null+"]]")
}

func checkRevoking(t *testing.T, s *harness.Server) {
	ann := addUser(s, "ann", "query")
	conn, holder := connect(t, s.URLOf(ann)), connect(t, s.URLOf(ann))
	conn.expect("PREPARE total AS "+hit+"; EXECUTE total; "+hit, "")
	_, err := conn.Prepare(t.Context(), "wire", hit, nil)
	harness.Must(t, err)
	holder.expect("BEGIN; DECLARE held CURSOR FOR SELECT * FROM sales; FETCH 1 FROM held", "")

	s.Query("REVOKE query ON DATABASE shop FROM ann")
	for _, sql := range []string{hit, "EXECUTE total", "EXPLAIN " + hit, "SELECT * FROM pg_class", "COPY sales TO STDOUT"} {
		conn.expect(sql, denied)
	}
	harness.Contains(t, conn.ExecPrepared(t.Context(), "wire", nil, nil, nil).Read().Err.Error(), denied)
	holder.expect("FETCH 1 FROM held", denied)
	holder.expect("ROLLBACK", "")
	harness.Refused(t, harness.Ask(s.URLOf(ann), "SELECT 1"), denied)

	s.Query("GRANT query, management ON DATABASE shop TO ann; REVOKE operation ON DATABASE shop FROM ann")
	same(t, conn.expect("EXECUTE total", "").Rows, "[[45]]")
	conn.expect("CALL cubist.build('daily')", denied)
}

func checkRunningQuery(t *testing.T, s *harness.Server, source string) {
	dan, locker := addUser(s, "dan", "query"), connect(t, source)
	locker.expect("BEGIN; LOCK notes", "")
	defer locker.expect("ROLLBACK", "")
	ended := make(chan harness.Answer)
	go func() { ended <- harness.Ask(s.URLOf(dan), "SELECT * FROM notes") }()
	harness.Await(t, "the query runs", func() bool {
		return len(s.Query("SELECT 1 FROM pg_stat_activity WHERE usename = 'dan' AND state = 'active'")) == 1
	})
	s.Query("REVOKE ALL ON DATABASE shop FROM dan")
	harness.Refused(t, <-ended, denied)
}

func checkDropping(t *testing.T, s *harness.Server) {
	bob := addUser(s, "bob", "query")
	for _, end := range []string{"ALTER USER bob NOLOGIN", "DROP USER bob; CREATE USER bob PASSWORD 'new'; GRANT query ON DATABASE shop TO bob"} {
		s.Query("ALTER USER bob LOGIN")
		conn := connect(t, s.URLOf(bob))
		same(t, s.Call(bob, "GET", shopPath, nil).State(), "")
		s.Query(end)
		if answer := harness.Simple.AskOn(conn.PgConn, hit); answer.State == "" {
			t.Errorf("an open connection still answers after %s", end)
		}
		harness.Await(t, "the session ends", func() bool { return len(s.Query("SELECT 1 FROM pg_stat_activity WHERE usename = 'bob'")) == 0 })
		same(t, s.Call(bob, "GET", shopPath, nil).State(), "28P01")
	}
}

func checkGroups(t *testing.T, s *harness.Server) {
	cat := addUser(s, "cat", "")
	s.Query("CREATE GROUP analysts; GRANT operation ON DATABASE shop TO analysts; ALTER GROUP analysts ADD USER cat")
	conn := connect(t, s.URLOf(cat))
	conn.expect("CALL cubist.build('daily')", "")
	s.Query("REVOKE analysts FROM cat")
	conn.expect(hit, denied)
	s.Query("CREATE ROLE passing USER cat; GRANT query ON DATABASE shop TO passing")
	conn.expect(hit, "")
	s.Query("DROP ROLE passing; CREATE ROLE passing; GRANT query ON DATABASE shop TO passing")
	conn.expect(hit, denied)
	s.Query("GRANT analysts TO cat")
	harness.Refused(t, harness.Ask(s.URLOf(harness.Login{User: "analysts", Password: "x"}), hit), "28P01")
}

func checkLimits(t *testing.T, s *harness.Server) {
	fay := addUser(s, "fay", "query")
	early := connect(t, s.URLOf(fay))
	early.expect("SET cubist.pushdown = on; "+miss+"; COMMIT; BEGIN; SAVEPOINT before", "")
	s.Query(`ALTER USER fay SET cubist.pushdown = false; ALTER USER fay SET timezone = 'Asia/Tokyo'; ALTER USER fay SET cubist.max_staleness = '1h';
		CREATE GROUP hasty USER fay; ALTER GROUP hasty ADD USER fay; ALTER ROLE hasty SET statement_timeout = '30s'`)
	for _, undo := range []string{"ROLLBACK TO before", "ROLLBACK", "RESET ALL", "RESET cubist.pushdown", "DISCARD ALL"} {
		harness.Simple.AskOn(early.PgConn, undo)
		early.expect(miss, "0A000", "pushdown is off")
	}

	conn := connect(t, s.URLOf(fay))
	same(t, conn.expect("SELECT current_setting('TimeZone'), current_setting('statement_timeout')", "").Rows, "[[Asia/Tokyo 30s]]")
	for _, lift := range []string{
		"SET cubist.pushdown = on", "SET LOCAL CUBIST.PUSHDOWN = 1", "SELECT set_config('cubist.pushdown', 'on', false)",
		"SET statement_timeout = 0", "SET statement_timeout = '1min'", "SET cubist.max_staleness = '0'", "ALTER USER fay RESET cubist.pushdown",
	} {
		conn.expect(lift, denied)
	}
	conn.expect("SET statement_timeout = '10s'; SET timezone = 'UTC'; "+hit, "")
	conn.expect("SET cubist.cubes = off; "+hit, "0A000")
	conn.expect("EXPLAIN ANALYZE "+miss, "0A000")
	harness.Refused(t, harness.Ask(s.URLOf(fay)+"&options=-c%20cubist.pushdown%3Don", miss), denied)
	same(t, s.Call(fay, "POST", shopPath+"/queries", object{"sql": miss, "settings": object{"cubist.pushdown": "on"}}).State(), denied)
	same(t, s.Call(fay, "GET", shopPath+"/tables/sales/cardinalities", nil).State(), "0A000")
	harness.Contains(t, string(s.Call(fay, "POST", "/kylin/api/query", object{"project": "shop", "sql": miss}).Body), "pushdown is off")

	s.Query("ALTER USER fay RESET ALL")
	conn.expect("SET cubist.pushdown = on; "+miss, "")
}

func checkPasswords(t *testing.T, s *harness.Server) {
	eve := addUser(s, "eve", "query")
	conn := connect(t, s.URLOf(eve))
	same(t, s.Call(eve, "GET", shopPath, nil).State(), "")
	conn.expect("ALTER USER eve PASSWORD 'a new password of hers'", "")
	harness.Lacks(t, s.Query("SELECT query FROM pg_stat_activity WHERE usename = 'eve'")[0][0], "hers")
	same(t, s.Call(eve, "GET", shopPath, nil).State(), "28P01")
	eve.Password = "a new password of hers"
	harness.Query(t, s.URLOf(eve), hit)

	// psql's \password sends a verifier. This is that of "pencil", with the salt of RFC 7677.
	conn.expect("ALTER USER eve PASSWORD 'SCRAM-SHA-256$4096:W22ZaJ0SNY7soEsUEjb6gQ==$WG5d8oPm3OtcPnkdi4Uo7BkeZkBFzpcXkuLmtbsT4qY=:wfPLwcE6nTWhTAmQ7tl2KeoiWGPlZqQxSrmfPwDl2dU='", "")
	harness.Query(t, s.URLOf(harness.Login{User: "eve", Password: "pencil"}), hit)
}

func checkTokens(t *testing.T, s *harness.Server) {
	s.Query("CREATE USER robot; GRANT query ON DATABASE shop TO robot")
	output, err := s.CLI("tokens", "create", "nightly", "--for", "robot")
	harness.Must(t, err)
	robot := harness.Login{User: "robot", Token: strings.TrimSpace(output)}
	same(t, harness.Decode[object](t, s.Call(robot, "GET", "/api/v1/me", nil))["name"], "robot")
	same(t, s.Call(harness.Login{User: "robot", Password: robot.Token}, "GET", shopPath, nil).State(), "")
	same(t, s.Call(harness.Login{User: "admin", Password: robot.Token}, "GET", shopPath, nil).State(), "28P01")
	same(t, s.Call(harness.Login{Token: robot.Token + "A"}, "GET", shopPath, nil).State(), "28P01")
	same(t, s.Call(robot, "POST", "/api/v1/users/robot/tokens", object{"name": "heir"}).State(), denied)
	same(t, s.Call(robot, "PATCH", "/api/v1/users/robot", object{"password": "lasting"}).State(), denied)
	harness.Lacks(t, string(s.Call(robot, "GET", "/api/v1/users/robot/tokens", nil).Body), robot.Token)
	harness.Lacks(t, harness.ReadFile(t, filepath.Join(s.Data, "catalog.db")), robot.Token)
	command := s.Command("status")
	command.Env = append(command.Env, "CUBIST_TOKEN="+robot.Token)
	harness.Must(t, command.Run())

	conn := connect(t, s.URLOf(robot))
	conn.expect(hit, "")
	_, err = s.CLI("tokens", "revoke", "nightly", "--for", "robot")
	harness.Must(t, err)
	same(t, s.Call(robot, "GET", shopPath, nil).Status, "401")
	if harness.Simple.AskOn(conn.PgConn, hit).State == "" {
		t.Error("a connection outlived its token")
	}
}

func checkCookies(t *testing.T, s *harness.Server) {
	gus := addUser(s, "gus", "operation")
	logIn := func() string {
		cookie, err := http.ParseSetCookie(s.Call(gus, "POST", "/api/v1/login", nil).Header.Get("Set-Cookie"))
		harness.Must(t, err)
		same(t, []any{cookie.HttpOnly, cookie.SameSite == http.SameSiteLaxMode}, "[true true]")
		return cookie.Name + "=" + cookie.Value
	}
	with := func(cookie, method, path string, headers ...string) int {
		return s.Call(harness.Login{}, method, path, nil, append(headers, "Cookie", cookie)...).Status
	}
	cookie := logIn()
	same(t, with(cookie, "GET", shopPath), "200")
	same(t, with(cookie[:len(cookie)-2], "GET", shopPath), "401")
	same(t, with(cookie, "POST", "/api/v1"+cubePath+"/build", "Sec-Fetch-Site", "cross-site"), "403")
	same(t, with(cookie, "POST", "/api/v1/logout"), "200")
	same(t, with(cookie, "GET", shopPath), "401")
	cookie = logIn()
	s.Query("ALTER USER gus PASSWORD 'other'")
	same(t, with(cookie, "GET", shopPath), "401")
}

func checkBadStatements(t *testing.T, s *harness.Server) {
	conn := connect(t, s.URL)
	for sql, state := range map[string]string{
		"CREATE USER admin":                            "42710",
		`CREATE USER "a:b"`:                            "42602",
		"CREATE USER pg_x":                             "42939",
		"CREATE USER x CREATEDB":                       "0A000",
		"CREATE USER x IN GROUP nobody":                "42704",
		"CREATE GROUP x PASSWORD 'y'":                  "42809",
		"CREATE USER x PASSWORD 'SCRAM-SHA-256$1:'":    "22023",
		"DROP USER nobody":                             "42704",
		"DROP USER IF EXISTS nobody":                   "",
		"DROP USER admin":                              "55006",
		"ALTER USER admin NOSUPERUSER":                 "55006",
		"ALTER USER admin PASSWORD NULL":               "55006",
		"ALTER USER admin SET cubist.pushdown = 7":     "22023",
		"ALTER USER admin SET cubist.pushdwn = on":     "42704",
		"GRANT connect ON DATABASE shop TO admin":      "22023",
		"GRANT query ON DATABASE shp TO admin":         "3D000",
		"GRANT query ON DATABASE shop TO PUBLIC":       "0A000",
		"GRANT SELECT ON sales TO admin":               "0A000",
		"BEGIN; GRANT query ON DATABASE shop TO admin": "25001",
	} {
		conn.expect(sql, state)
		conn.expect("ROLLBACK", "")
	}
	same(t, s.Call(harness.Admin, "GET", "/api/v1/users/x", nil).Status, "404")
}

func TestFailedLoginsAreSlowed(t *testing.T) {
	t.Parallel()
	s, _ := serveShop(t)
	for name, isThrottled := range map[string]func(harness.Login) bool{
		"ann": func(wrong harness.Login) bool { return harness.Ask(s.URLOf(wrong), hit).State == "53300" },
		"bob": func(wrong harness.Login) bool {
			response, err := harness.Client.Do(s.NewRequest(wrong, "GET", shopPath, nil))
			return err == nil && response.Body.Close() == nil && response.StatusCode == http.StatusTooManyRequests
		},
	} {
		// Guesses in parallel queue up, until more are refused without a verdict.
		addUser(s, name, "query")
		var throttled atomic.Bool
		for range 20 {
			go func() {
				for !throttled.Load() && t.Context().Err() == nil {
					throttled.CompareAndSwap(false, isThrottled(harness.Login{User: name, Password: "guess"}))
				}
			}()
		}
		harness.Await(t, "a guess is refused", throttled.Load)
	}
	same(t, s.Call(harness.Admin, "GET", shopPath, nil).Status, "200")
}

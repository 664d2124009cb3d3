package access_test

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/cubist-db/cubist/e2e/harness"
)

// inConsole has the page, or the form, for each of the actions that the console offers.
var inConsole = map[string]string{
	"query a cube": "POST /p/shop/query sql=" + url.QueryEscape(hit),
	"push down":    "POST /p/shop/query/csv sql=" + url.QueryEscape(miss),
	"view project": "GET /p/shop",
	"view tables":  "GET /p/shop/tables",
	"view cubes":   "GET /p/shop/cubes",
	"view a cube":  "GET /p/shop/cubes/daily",

	"build":       "POST /p/shop/cubes/daily do=build",
	"refresh":     "POST /p/shop/cubes/daily do=refresh",
	"merge":       "POST /p/shop/cubes/daily do=merge",
	"verify":      "POST /p/shop/cubes/daily do=verify",
	"list jobs":   "GET /p/shop/jobs",
	"view a job":  "GET /p/shop/jobs/JOB",
	"pause job":   "POST /p/shop/jobs/JOB do=pause",
	"resume job":  "POST /p/shop/jobs/JOB do=resume",
	"discard job": "POST /p/shop/jobs/JOB do=discard",

	"disable":       "POST /p/shop/cubes/daily do=disable",
	"enable":        "POST /p/shop/cubes/daily do=enable",
	"purge":         "POST /p/shop/cubes/daily do=purge",
	"clone":         "POST /p/shop/cubes/daily do=clone&name=copy",
	"drop cube":     "POST /p/shop/cubes/daily do=drop",
	"export":        "GET /p/shop/design?file=1",
	"redesign":      "POST /p/shop/query/fix do=extend&cube=daily&addition=" + url.QueryEscape("add to dimensions: - qty"),
	"ask advice":    "POST /p/shop/advisor sql=",
	"accept advice": "POST /p/shop/advisor/accept id=PROPOSAL",

	"view members": "GET /p/shop/members",
	"grant":        "POST /p/shop/members name=extra&role=query",
	"revoke":       "POST /p/shop/members name=extra",

	"browse tables": "GET /p/shop/source",
	"show a table":  "POST /p/shop/source schema=public&table=payroll",
	"add a project": "POST /projects name=fourth&source=${SOURCE_URL}",
	"drop project":  "POST /p/shop/drop",
	"list users":    "GET /users",
	"create user":   "POST /users do=create&name=newcomer&password=x",
	"drop user":     "POST /users do=drop&name=extra",
	"set password":  "POST /users do=password&name=extra&password=x",
	"promote self":  "POST /users do=promote&name=SELF",
	"join a group":  "POST /users do=join&name=SELF&group=staff",
	"revoke token":  "POST /users do=revoke+token&name=extra&token=t",
}

func TestEveryActionAsEveryRoleInTheConsole(t *testing.T) {
	t.Parallel()
	o := openOffice(t)
	for _, name := range slices.Sorted(maps.Keys(inConsole)) {
		o.tryAsEach(name, actions[name], func(login harness.Login) string {
			parts := append(strings.SplitN(o.fill(login, inConsole[name]), " ", 3), "")
			reply := o.Call(login, parts[0], parts[1], []byte(parts[2]), "Content-Type", "application/x-www-form-urlencoded")
			if page := string(reply.Body); reply.Status != http.StatusOK || strings.Contains(page, "permission denied") {
				return page[max(0, strings.Index(page, "<main")):]
			}
			return ""
		})
	}
}

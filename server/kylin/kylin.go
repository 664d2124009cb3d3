// Package kylin owns Apache Kylin's REST API. It only translates: every right, rule and answer is that of the sessions
// and the administration service behind it.
package kylin

import (
	"cmp"
	"net/http"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/rest"
	"github.com/cubist-db/cubist/server/session"
)

// Prefix begins every path of the API.
const Prefix = "/kylin/api"

// call is one request of a user who has logged in.
type call struct {
	admin.Caller
	sessions *session.Manager
	request  *http.Request
	response http.ResponseWriter
}

type route struct {
	method, path string
	answer       func(call) (any, error)
}

// reads answer 404 for an unknown name.
var reads = []route{
	{"POST", "/user/authentication", call.logIn}, {"GET", "/user/authentication", call.logIn},
	{"GET", "/tables_and_columns", call.tablesAndColumns}, {"GET", "/tables", call.tables},
	{"GET", "/projects", call.projects}, {"GET", "/projects/readable", call.projects}, {"GET", "/models", call.models},
	{"GET", "/cube_desc/{cube}", call.definitionInList}, {"GET", "/cube_desc/{cube}/desc", call.definition},
	{"GET", "/cubes", call.cubes}, {"GET", "/cubes/{cube}", call.cube}, {"GET", "/cubes/{cube}/holes", call.holes},
	{"GET", "/jobs", call.jobs}, {"GET", "/jobs/{job}", call.job}, {"GET", "/jobs/{job}/steps/{step}/output", call.stepOutput},
}

// actions answer 500 for an unknown name, as Kylin's do. Its clients turn only that status into their own errors.
var actions = []route{
	{"POST", "/query", call.query}, {"POST", "/query/prestate", call.describe},
	{"PUT", "/cubes/{cube}/build", call.build}, {"PUT", "/cubes/{cube}/rebuild", call.build},
	{"PUT", "/cubes/{cube}/build2", call.buildOffsets}, {"PUT", "/cubes/{cube}/rebuild2", call.buildOffsets},
	{"PUT", "/cubes/{cube}/holes", call.fillHoles},
	{"PUT", "/cubes/{cube}/enable", call.enable}, {"PUT", "/cubes/{cube}/disable", call.disable}, {"PUT", "/cubes/{cube}/purge", call.purge},
	{"PUT", "/cubes/{cube}/clone", call.clone}, {"DELETE", "/cubes/{cube}", call.dropCube},
	{"DELETE", "/cubes/{cube}/segs/{segment}", call.dropSegment},
	{"PUT", "/jobs/{job}/pause", steering(admin.Caller.PauseJob)}, {"PUT", "/jobs/{job}/resume", steering(admin.Caller.ResumeJob)},
	{"PUT", "/jobs/{job}/cancel", steering(admin.Caller.DiscardJob)}, {"DELETE", "/jobs/{job}/drop", steering(admin.Caller.ForgetJob)},
}

// New gives the handler of all paths under Prefix.
func New(service *admin.Service, sessions *session.Manager) http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, unknownName int, answer func(call) (any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			who, err := service.Access.Request(withOwnCookie(r))
			var result any
			if err == nil {
				result, err = answer(call{service.As(who), sessions, r, w})
			}
			if err != nil {
				writeError(w, r, err, unknownName)
			} else {
				rest.WriteJSON(w, http.StatusOK, result) // Zeppelin reads it by pattern, and so needs it just so
			}
		})
	}
	for status, routes := range map[int][]route{http.StatusNotFound: reads, http.StatusInternalServerError: actions} {
		for _, r := range routes {
			handle(r.method+" "+Prefix+r.path, status, r.answer)
			handle(r.method+" "+Prefix+r.path+"/{$}", status, r.answer)
		}
	}
	handle("/", http.StatusNotFound, func(c call) (any, error) {
		return nil, sqlerr.New(pgerrcode.UndefinedObject, "%s %s is not among the calls of Kylin's API that Cubist answers", c.request.Method, c.request.URL.Path)
	})
	return mux
}

// sessionCookie is Kylin's name for the cookie of a login, which scripts pick out.
const sessionCookie = "JSESSIONID"

func withOwnCookie(r *http.Request) *http.Request {
	cookie, err := r.Cookie(sessionCookie)
	if err != nil {
		return r
	}
	r = r.Clone(r.Context())
	r.Header.Del("Cookie")
	r.AddCookie(&http.Cookie{Name: access.CookieName, Value: cookie.Value})
	return r
}

func (c call) logIn() (any, error) {
	if err := c.Access.SetCookie(c.response, c.Who); err != nil {
		return nil, err
	}
	cookie, err := http.ParseSetCookie(c.response.Header().Get("Set-Cookie"))
	if err != nil {
		return nil, err
	}
	cookie.Name, cookie.Path = sessionCookie, "/kylin"
	c.response.Header().Set("Set-Cookie", cookie.String())

	authorities := []map[string]string{{"authority": "ALL_USERS"}}
	if c.Allows(access.Operate, "") {
		authorities = append([]map[string]string{{"authority": "ROLE_ADMIN"}}, authorities...)
	}
	return map[string]any{"userDetails": map[string]any{
		"username": c.Who.Name, "authorities": authorities, "disabled": false, "locked": false, "defaultPassword": false,
	}}, nil
}

// parameter gives the first of the named query parameters that is not empty.
func (c call) parameter(names ...string) (text string) {
	query := c.request.URL.Query()
	for _, name := range names {
		text = cmp.Or(text, query.Get(name))
	}
	return text
}

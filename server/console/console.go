// Package console owns the web console: pages rendered from the administration service, which checks every right.
package console

import (
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/rest"
	"github.com/cubist-db/cubist/server/session"
)

const (
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
		"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	// scriptHeader marks a request of the console's script, which follows an outcome itself.
	scriptHeader = "Cubist-Script"
	// maxForm holds a project file twice, escaped.
	maxForm = 6 * projectfile.MaxBytes
	// maxLoginForm is all that is read before a login.
	maxLoginForm = 16 << 10
)

// Console is what the pages are served from.
type Console struct {
	Service  *admin.Service
	Sessions *session.Manager
	Links    *Links
}

// request is one request, by a user unless its route is public.
type request struct {
	admin.Caller
	console *Console
	w       http.ResponseWriter
	r       *http.Request
}

// handler answers a request, or gives an error before it has written anything.
type handler func(*request) error

// Handler serves the console at the root.
func (c *Console) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /static/{version}/{file}", serveStatic)
	for pattern, serve := range publicRoutes {
		mux.Handle(pattern, c.serve(serve, maxLoginForm))
	}
	for pattern, serve := range routes {
		mux.Handle(pattern, c.serve(loggedIn(serve), maxForm))
	}
	return http.NewCrossOriginProtection().Handler(mux)
}

func (c *Console) serve(serve handler, limit int64) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("Referrer-Policy", "same-origin")
		r.Body = http.MaxBytesReader(w, r.Body, limit)
		q := &request{Caller: c.Service.As(nil), console: c, w: w, r: r}
		if err := serve(q); err != nil {
			q.fail(err)
		}
	}
}

func loggedIn(serve handler) handler {
	return func(q *request) (err error) {
		if q.Who, err = q.Access.Request(q.r); errors.Is(err, access.ErrNoLogin) && !q.scripted() && q.r.Method == http.MethodGet {
			return q.finish(outcome{Location: "/login?next=" + url.QueryEscape(q.r.URL.RequestURI())})
		} else if err != nil {
			return err
		}
		if err := q.r.ParseForm(); errors.As(err, new(*http.MaxBytesError)) {
			return sqlerr.New(pgerrcode.ProgramLimitExceeded, "the form is too large: a statement or a project file may have %d MB", projectfile.MaxBytes>>20)
		} else if err != nil {
			return sqlerr.New(pgerrcode.InvalidParameterValue, "cannot read the form: %w", err)
		}
		return serve(q)
	}
}

func (q *request) scripted() bool  { return q.r.Header.Get(scriptHeader) != "" }
func (q *request) project() string { return q.r.PathValue("project") }

// field gives a value of the form or the URL, with line ends as in a file.
func (q *request) field(name string) string { return unixLines(q.r.FormValue(name)) }

func unixLines(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// at gives the path of one of the project's pages.
func (q *request) at(parts ...string) string { return projectPath(q.project(), parts...) }

func projectPath(project string, parts ...string) string {
	path := "/p/" + url.PathEscape(project)
	for _, part := range parts {
		path += "/" + url.PathEscape(part)
	}
	return path
}

// outcome is what follows from an action.
type outcome struct {
	// Location is the next page. Without one the present page is brought up to date.
	Location string `json:"location,omitzero"`
	Notice   string `json:"notice,omitzero"`
	// Await is the page of a job after which the query is to be run again.
	Await  string  `json:"await,omitzero"`
	Faults []fault `json:"faults,omitzero"`
}

// does makes the handler of an action.
func does(act func(*request) (outcome, error)) handler {
	return func(q *request) error {
		done, err := act(q)
		if err != nil {
			return err
		}
		return q.finish(done)
	}
}

func (q *request) finish(done outcome) error {
	if q.scripted() {
		rest.WriteJSON(q.w, http.StatusOK, done)
		return nil
	}
	if from, err := url.Parse(q.r.Referer()); done.Location == "" && err == nil {
		done.Location = from.RequestURI()
	}
	http.Redirect(q.w, q.r, access.LocalPath(done.Location), http.StatusSeeOther)
	return nil
}

// fault is an error as it is shown.
type fault struct {
	Message string `json:"message"`
	Detail  string `json:"detail,omitzero"`
	Hint    string `json:"hint,omitzero"`
	Line    int    `json:"line,omitzero"` // of a project file
}

// faultsOf gives each fault of a project file, or else the error as one.
func faultsOf(err error) (faults []fault) {
	if joined := (interface{ Unwrap() []error })(nil); errors.As(err, &joined) && errors.As(err, new(*projectfile.Error)) {
		for _, part := range joined.Unwrap() {
			faults = append(faults, faultsOf(part)...)
		}
		return faults
	}
	if inFile := new(projectfile.Error); errors.As(err, &inFile) {
		return []fault{{Message: inFile.Cause, Hint: inFile.Suggestion, Line: inFile.Line}}
	}
	known := sqlerr.From(err)
	return []fault{{Message: err.Error(), Detail: known.Detail, Hint: known.Hint}}
}

func (q *request) fail(err error) {
	status := rest.StatusOf(sqlerr.From(err).Code)
	if !q.scripted() {
		if q.render(status, "error", http.StatusText(status), faultsOf(err)) != nil {
			http.Error(q.w, err.Error(), status)
		}
		return
	}
	// A browser logs any other status as a fault of the page, which a mistake in a form is not.
	if refused := status == http.StatusForbidden || errors.Is(err, access.ErrNoLogin); !refused {
		status = http.StatusOK
	}
	rest.WriteJSON(q.w, status, outcome{Faults: faultsOf(err)})
}

// unknownAction is the error for a form that names no action of its page.
func unknownAction(name string) error {
	return sqlerr.New(pgerrcode.UndefinedObject, "there is no action %q", name)
}

// Package rest owns the HTTP API under /api/v1, which is the administration service as JSON, its OpenAPI document, and
// its client. It also serves the paths for probes, metrics and single sign-on.
package rest

import (
	"net/http"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/monitor"
	"github.com/cubist-db/cubist/server/session"
)

const (
	prefix = "/api/v1"
	// patience is how long a client may take to send or accept the next part of a body.
	patience = time.Minute
)

// API is what the routes are served from.
type API struct {
	Service  *admin.Service
	Sessions *session.Manager
	Monitor  *monitor.Monitor
}

// Failure is the body of every answer that is not a success.
type Failure struct {
	Error struct {
		Code     string `json:"code"` // a SQLSTATE
		Message  string `json:"message"`
		Detail   string `json:"detail,omitzero"`
		Hint     string `json:"hint,omitzero"`
		Position int    `json:"position,omitzero"`
	} `json:"error"`
}

// Status is the body of an answer that has no more to say.
type Status struct {
	Status string `json:"status"`
}

// Register adds the API's paths to the mux of the HTTP port. Whatever else is under /api/ gets its 404.
func (api *API) Register(mux *http.ServeMux) {
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { WriteJSON(w, http.StatusOK, Status{"ok"}) })
	mux.Handle("GET /readyz", handler(api.ready))
	mux.Handle("GET /metrics", api.loggedIn(func(c *call) error {
		api.Monitor.Metrics(c.Caller).ServeHTTP(c.w, c.r)
		return nil
	}))
	mux.Handle("GET "+access.SignOnPath, handler(api.Service.Access.BeginSignOn))
	mux.Handle("GET "+access.CallbackPath, handler(api.Service.Access.FinishSignOn))

	all := routes()
	document := openAPI(all, api.Service.Release)
	mux.HandleFunc("GET "+prefix+"/openapi.json", func(w http.ResponseWriter, _ *http.Request) { WriteJSON(w, http.StatusOK, document) })
	for _, route := range all {
		method, path, _ := strings.Cut(route.pattern, " ")
		mux.Handle(method+" "+prefix+path, api.loggedIn(route.serve))
	}
	mux.Handle("/api/", handler(func(_ http.ResponseWriter, r *http.Request) error {
		return sqlerr.New(pgerrcode.UndefinedObject, "there is no %s %s", r.Method, r.URL.Path).WithHint("%s/openapi.json lists the requests.", prefix)
	}))
}

func (api *API) ready(w http.ResponseWriter, _ *http.Request) error {
	if api.Sessions.Draining() {
		return sqlerr.New(pgerrcode.CannotConnectNow, "the server is shutting down")
	}
	WriteJSON(w, http.StatusOK, Status{"ready"})
	return nil
}

// handler answers a request, or gives an error before it has written anything.
type handler func(http.ResponseWriter, *http.Request) error

func (h handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := h(w, r)
	if err == nil {
		return
	}
	known := sqlerr.From(err)
	var body Failure
	body.Error.Code, body.Error.Message = known.Code, err.Error()
	body.Error.Detail, body.Error.Hint, body.Error.Position = known.Detail, known.Hint, known.Position
	status := StatusOf(known.Code)
	if status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", `Basic realm="Cubist", charset="UTF-8"`)
	}
	WriteJSON(w, status, body)
}

func (api *API) loggedIn(serve func(*call) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		who, err := api.Service.Access.Request(r)
		if err != nil {
			return err
		}
		return serve(&call{Caller: api.Service.As(who), api: api, w: w, r: r})
	}
}

// StatusOf gives the HTTP status for a SQLSTATE.
func StatusOf(code string) int {
	switch {
	case pgerrcode.IsInvalidAuthorizationSpecification(code):
		return http.StatusUnauthorized
	case code == pgerrcode.InsufficientPrivilege:
		return http.StatusForbidden
	case code == pgerrcode.UndefinedObject, code == pgerrcode.InvalidCatalogName, code == pgerrcode.UndefinedTable:
		return http.StatusNotFound
	case code == pgerrcode.DuplicateObject, pgerrcode.IsObjectNotInPrerequisiteState(code):
		return http.StatusConflict
	case code == pgerrcode.TooManyConnections, code == pgerrcode.ConfigurationLimitExceeded:
		return http.StatusTooManyRequests
	case code == pgerrcode.QueryCanceled:
		return http.StatusGatewayTimeout
	case code != pgerrcode.ProtocolViolation && pgerrcode.IsConnectionException(code):
		return http.StatusBadGateway
	case pgerrcode.IsOperatorIntervention(code):
		return http.StatusServiceUnavailable
	case pgerrcode.IsInternalError(code), pgerrcode.IsSystemError(code), code == pgerrcode.DiskFull:
		return http.StatusInternalServerError
	}
	return http.StatusBadRequest
}

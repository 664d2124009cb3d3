// Package rest owns the HTTP API under /api/v1, which is the administration service as JSON, and its client.
package rest

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/admin"
)

const (
	prefix = "/api/v1"
	// maxBody leaves room for the escapes in a project file of the greatest size.
	maxBody = 2 * projectfile.MaxBytes
)

// failure is the body of every answer that is not a success.
type failure struct {
	Error struct {
		Code    string `json:"code"` // a SQLSTATE
		Message string `json:"message"`
		Detail  string `json:"detail,omitempty"`
		Hint    string `json:"hint,omitempty"`
	} `json:"error"`
}

// New gives the handler of the HTTP port. ready reports whether the server takes queries.
func New(service *admin.Service, ready func() bool) http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { respond(w, status{"ok"}, nil) })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if !ready() {
			fail(w, sqlerr.New(pgerrcode.CannotConnectNow, "the server is not taking queries"))
			return
		}
		respond(w, status{"ready"}, nil)
	})
	for pattern, answer := range routes() {
		method, path, _ := strings.Cut(pattern, " ")
		mux.Handle(method+" "+prefix+path, loggedIn(service, answer))
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		fail(w, sqlerr.New(pgerrcode.UndefinedObject, "there is no %s %s", r.Method, r.URL.Path))
	})
	// A browser repeats a Basic login on requests that other sites make.
	protection := http.NewCrossOriginProtection()
	protection.SetDenyHandler(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fail(w, sqlerr.New(pgerrcode.InsufficientPrivilege, "requests from other sites are refused"))
	}))
	return protection.Handler(mux)
}

type status struct {
	Status string `json:"status"`
}

// route answers a request with a value for JSON.
type route func(admin.Caller, *http.Request) (any, error)

func loggedIn(service *admin.Service, answer route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		who, err := service.Access.Request(r)
		if err != nil {
			w.Header().Set("WWW-Authenticate", `Basic realm="Cubist", charset="UTF-8"`)
			fail(w, err)
			return
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxBody)
		result, err := answer(service.As(who), r)
		respond(w, result, err)
	}
}

// readBody takes an empty body as an empty object.
func readBody[T any](r *http.Request) (body T, err error) {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil && !errors.Is(err, io.EOF) {
		return body, sqlerr.New(pgerrcode.InvalidJSONText, "cannot read the request's body: %w", err)
	}
	return body, nil
}

func respond(w http.ResponseWriter, result any, err error) {
	if err != nil {
		fail(w, err)
		return
	}
	write(w, http.StatusOK, result)
}

func fail(w http.ResponseWriter, err error) {
	known := sqlerr.From(err)
	var body failure
	body.Error.Code, body.Error.Message, body.Error.Detail, body.Error.Hint = known.Code, err.Error(), known.Detail, known.Hint
	write(w, statusOf(known.Code), body)
}

func write(w http.ResponseWriter, code int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(code)
	// The only failure left is a client that has gone.
	_ = json.NewEncoder(w).Encode(body)
}

func statusOf(code string) int {
	switch {
	case pgerrcode.IsInvalidAuthorizationSpecification(code):
		return http.StatusUnauthorized
	case code == pgerrcode.InsufficientPrivilege:
		return http.StatusForbidden
	case code == pgerrcode.UndefinedObject, code == pgerrcode.InvalidCatalogName:
		return http.StatusNotFound
	case pgerrcode.IsObjectNotInPrerequisiteState(code):
		return http.StatusConflict
	case pgerrcode.IsDataException(code), pgerrcode.IsSyntaxErrororAccessRuleViolation(code), pgerrcode.IsFeatureNotSupported(code):
		return http.StatusBadRequest
	case pgerrcode.IsConnectionException(code):
		return http.StatusBadGateway
	case pgerrcode.IsOperatorIntervention(code):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

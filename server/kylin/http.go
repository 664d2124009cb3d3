package kylin

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/rest"
)

// maxBodyBytes leaves room for the longest statement, escaped.
const maxBodyBytes = 8 << 20

// badRequest is an error in what a request says, as opposed to what it asks for.
type badRequest struct{ error }

func malformed(format string, args ...any) error { return badRequest{fmt.Errorf(format, args...)} }

// read decodes the request's body, which may be empty.
func (c call) read(into any) error {
	err := json.NewDecoder(http.MaxBytesReader(c.response, c.request.Body, maxBodyBytes)).Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return malformed("the request's %s cannot be %s", strings.TrimSpace("JSON "+wrong.Field), wrong.Value)
	} else if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return malformed("the request is larger than %d MB", maxBodyBytes>>20)
	} else if err != nil && !errors.Is(err, io.EOF) {
		return malformed("the request is not valid JSON: %w", err)
	}
	return nil
}

// number reads a query parameter that may be left out.
func (c call) number(name string, otherwise int) (int, error) {
	text := c.parameter(name)
	if text == "" {
		return otherwise, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return 0, malformed("%s must be a whole number from 0, not %q", name, text)
	}
	return n, nil
}

// page applies the parameters offset and limit.
func page[T any](c call, items []T) ([]T, error) {
	offset, offsetErr := c.number("offset", 0)
	limit, limitErr := c.number("limit", len(items))
	items = items[min(offset, len(items)):]
	return append([]T{}, items[:min(limit, len(items))]...), errors.Join(offsetErr, limitErr)
}

func writeError(w http.ResponseWriter, r *http.Request, err error, unknownName int) {
	known, status := sqlerr.From(err), http.StatusInternalServerError
	switch {
	case errors.As(err, new(badRequest)):
		status = http.StatusBadRequest
	case pgerrcode.IsInvalidAuthorizationSpecification(known.Code):
		status = http.StatusUnauthorized
		w.Header().Set("WWW-Authenticate", `Basic realm="Cubist"`)
	case known.Code == pgerrcode.InsufficientPrivilege:
		status = http.StatusForbidden
	case known.Code == pgerrcode.UndefinedObject || known.Code == pgerrcode.InvalidCatalogName:
		status = unknownName
	}
	message := err.Error()
	for _, more := range []string{known.Detail, known.Hint} {
		if !strings.Contains(message, more) {
			message += "\n" + more
		}
	}
	rest.WriteJSON(w, status, map[string]any{"code": "999", "data": nil, "msg": message, "exception": message, "stacktrace": nil, "url": r.URL.Path})
}

// uuidOf gives the same UUID for the same names.
func uuidOf(names ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(names, "\x00")))
	return fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16])
}

// millis gives 0 for the zero time.
func millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

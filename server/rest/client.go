package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// Client calls a server's API.
type Client struct {
	HTTP           *http.Client
	URL            string // scheme, host and port
	User, Password string
}

// Path joins the parts of a route below /api/v1, each of which may be any text.
func Path(parts ...string) (path string) {
	for _, part := range parts {
		path += "/" + url.PathEscape(part)
	}
	return path
}

// Do sends body as JSON, and decodes the answer into result; either may be nil. The server's errors are *sqlerr.Error.
func (c *Client) Do(ctx context.Context, method, path string, body, result any) error {
	var encoded bytes.Buffer
	if body != nil {
		if err := json.NewEncoder(&encoded).Encode(body); err != nil {
			return err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL+prefix+path, &encoded)
	if err != nil {
		return err
	}
	request.SetBasicAuth(c.User, c.Password)
	request.Header.Set("Content-Type", "application/json")
	response, err := c.HTTP.Do(request)
	if err != nil {
		return fmt.Errorf("no answer from the server: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		var f failure
		if json.NewDecoder(response.Body).Decode(&f) != nil || f.Error.Code == "" {
			return fmt.Errorf("%s answered %s, which does not come from Cubist's API", c.URL, response.Status)
		}
		return &sqlerr.Error{Code: f.Error.Code, Message: f.Error.Message, Detail: f.Error.Detail, Hint: f.Error.Hint}
	}
	if result == nil {
		return nil
	}
	return json.NewDecoder(response.Body).Decode(result)
}

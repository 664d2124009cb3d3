package rest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"

	"github.com/cubist-db/cubist/internal/sqlerr"
)

// Client calls a server's API. The server's errors are *sqlerr.Error.
type Client struct {
	HTTP           *http.Client
	URL            string // scheme, host and port
	User, Password string
	Token          string // counts for more than Password
}

// Path joins the parts of a route below /api/v1, each of which may be any text.
func Path(parts ...string) (path string) {
	for _, part := range parts {
		path += "/" + url.PathEscape(part)
	}
	return path
}

// Do sends body and takes the answer into result. Each may be nil, a value for JSON, or for a file an io.Reader and an
// io.Writer.
func (c *Client) Do(ctx context.Context, method, path string, body, result any) error {
	request, err := c.newRequest(ctx, method, path, body)
	if err != nil {
		return err
	}
	response, err := c.HTTP.Do(request)
	if err != nil {
		return fmt.Errorf("no answer from the server: %w", err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		var f Failure
		if json.NewDecoder(response.Body).Decode(&f) != nil || f.Error.Code == "" {
			return fmt.Errorf("%s answered %s, which does not come from Cubist's API", c.URL, response.Status)
		}
		return &sqlerr.Error{Code: f.Error.Code, Message: f.Error.Message, Detail: f.Error.Detail, Hint: f.Error.Hint, Position: f.Error.Position}
	}
	switch result := result.(type) {
	case nil:
		return nil
	case io.Writer:
		_, err := io.Copy(result, response.Body)
		return err
	}
	return json.NewDecoder(response.Body).Decode(result)
}

func (c *Client) newRequest(ctx context.Context, method, path string, body any) (*http.Request, error) {
	content, isFile := body.(io.Reader)
	if !isFile && body != nil {
		encoded, err := json.Marshal(body)
		if err != nil {
			return nil, err
		}
		content = bytes.NewReader(encoded)
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL+prefix+path, content)
	if err != nil {
		return nil, err
	}
	if request.SetBasicAuth(c.User, c.Password); c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	if request.Header.Set("Content-Type", "application/json"); isFile {
		request.Header.Set("Content-Type", backupMedia)
	}
	return request, nil
}

// List reads all pages of a list. path may have a query.
func List[Item any](ctx context.Context, c *Client, path string) ([]Item, error) {
	target, err := url.Parse(path)
	if err != nil {
		return nil, err
	}
	items, query := []Item{}, target.Query()
	query.Set("limit", strconv.Itoa(mostLimit))
	for {
		var page Page[Item]
		target.RawQuery = query.Encode()
		if err := c.Do(ctx, http.MethodGet, target.String(), nil, &page); err != nil {
			return nil, err
		}
		if items = append(items, page.Items...); page.Next == 0 {
			return items, nil
		}
		query.Set("offset", strconv.Itoa(page.Next))
	}
}

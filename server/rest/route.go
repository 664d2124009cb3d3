package rest

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/admin"
)

const (
	// maxBody leaves room for the escapes in a project file of the greatest size.
	maxBody                 = 2 * projectfile.MaxBytes
	defaultLimit, mostLimit = 100, 1000
)

// call is one request of a user who has logged in.
type call struct {
	admin.Caller
	api *API
	w   http.ResponseWriter
	r   *http.Request
}

func (c *call) project() string { return c.r.PathValue("project") }
func (c *call) cube() string    { return c.r.PathValue("cube") }
func (c *call) user() string    { return c.r.PathValue("user") }

// route is a request of the API. The functions below make one from a typed function, so the document cannot differ from it.
type route struct {
	pattern, summary string
	parameters       []parameter
	body, result     content
	serve            func(*call) error
}

// parameter is one of the query string.
type parameter struct{ name, kind, description string }

// content is JSON of a type, or else a file of a media type, or else nothing.
type content struct {
	json  reflect.Type
	media string
}

func (r route) with(parameters ...parameter) route {
	r.parameters = append(r.parameters, parameters...)
	return r
}

// gives makes a route that answers with JSON.
func gives[Result any](pattern, summary string, answer func(*call) (Result, error)) route {
	return route{pattern: pattern, summary: summary, result: content{json: reflect.TypeFor[Result]()}, serve: func(c *call) error {
		result, err := answer(c)
		if err == nil {
			WriteJSON(c.w, http.StatusOK, result)
		}
		return err
	}}
}

var done = Status{"done"}

// does makes a route that has no result.
func does(pattern, summary string, do func(*call) error) route {
	return gives(pattern, summary, func(c *call) (Status, error) { return done, do(c) })
}

// takes makes a route with a body of JSON. An empty one counts as an empty object.
func takes[Body, Result any](pattern, summary string, answer func(*call, Body) (Result, error)) route {
	r := gives(pattern, summary, func(c *call) (result Result, err error) {
		var body Body
		decoder := json.NewDecoder(http.MaxBytesReader(c.w, c.r.Body, maxBody))
		decoder.DisallowUnknownFields()
		err = decoder.Decode(&body)
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			return result, sqlerr.New(pgerrcode.ProgramLimitExceeded, "a request's body may have at most %d MB", maxBody>>20)
		} else if err != nil && !errors.Is(err, io.EOF) {
			return result, sqlerr.New(pgerrcode.InvalidJSONText, "cannot read the request's body: %w", err)
		}
		return answer(c, body)
	})
	r.body.json = reflect.TypeFor[Body]()
	return r
}

// Page is a part of a list.
type Page[Item any] struct {
	Items []Item `json:"items"`
	Total int    `json:"total"`
	// Next is the offset of the next page, if there is one.
	Next int `json:"next_offset,omitzero"`
}

// lists makes a route that answers with a Page.
func lists[Item any](pattern, summary string, list func(*call) ([]Item, error)) route {
	return listsAs(pattern, summary, list, func(_ *call, items []Item) []Item { return items })
}

// listsAs is lists for records that are too many to describe them all.
func listsAs[Record, Item any](pattern, summary string, list func(*call) ([]Record, error), describe func(*call, []Record) []Item) route {
	return gives(pattern, summary, func(c *call) (page Page[Item], err error) {
		records, listErr := list(c)
		limit, limitErr := c.number("limit", defaultLimit, 1, mostLimit)
		offset, offsetErr := c.number("offset", 0, 0, math.MaxInt32)
		if err := cmp.Or(listErr, limitErr, offsetErr); err != nil {
			return page, err
		}
		end := min(offset+limit, len(records))
		page = Page[Item]{Items: append([]Item{}, describe(c, records[min(offset, end):end])...), Total: len(records)}
		if end < len(records) {
			page.Next = end
		}
		return page, nil
	}).with(parameter{"limit", "integer", "The most items to give: 100 unless told, and up to 1000."}, parameter{"offset", "integer", "The items to skip."})
}

func (c *call) number(name string, otherwise, least, most int) (int, error) {
	text := c.r.URL.Query().Get(name)
	number, err := strconv.Atoi(cmp.Or(text, strconv.Itoa(otherwise)))
	if err != nil || number < least || number > most {
		return 0, sqlerr.New(pgerrcode.InvalidParameterValue, "%s must be a whole number from %d to %d, not %q", name, least, most, text)
	}
	return number, nil
}

// sends makes a route that answers with a file.
func sends(pattern, summary, media string, send func(*call, io.Writer) error) route {
	return route{pattern: pattern, summary: summary, result: content{media: media}, serve: func(c *call) error {
		out := &download{to: c.w, media: media}
		err := send(c, out)
		if err != nil && out.body != nil {
			// Only a broken connection can still tell the client that the file is not whole.
			c.Log.Error().Err(err).Str("path", c.r.URL.Path).Msg("cannot finish a download")
			panic(http.ErrAbortHandler)
		}
		return err
	}}
}

type download struct {
	to    http.ResponseWriter
	media string
	body  io.Writer // nil until the answer has begun
}

func (d *download) Write(data []byte) (int, error) {
	if d.body == nil {
		d.body = Begin(d.to, http.StatusOK, d.media)
	}
	return d.body.Write(data)
}

// upload is a request's body that may take any time, as long as it keeps coming.
type upload struct{ *call }

func (u upload) Read(data []byte) (int, error) {
	connection := http.NewResponseController(u.w)
	_ = connection.SetReadDeadline(time.Now().Add(patience)) // or else the read fails too
	defer func() { _ = connection.SetReadDeadline(time.Time{}) }()
	return u.r.Body.Read(data)
}

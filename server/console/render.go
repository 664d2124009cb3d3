package console

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/server/access"
	"github.com/cubist-db/cubist/server/rest"
)

//go:embed templates static
var embedded embed.FS

// templates holds each page's, once it has been asked for.
var templates sync.Map

func templateOf(name string) (*template.Template, error) {
	if known, ok := templates.Load(name); ok {
		return known.(*template.Template), nil
	}
	parsed, err := template.New("layout.html").Funcs(formats).ParseFS(embedded, "templates/layout.html", "templates/parts.html", "templates/"+name+".html")
	if err == nil {
		templates.Store(name, parsed)
	}
	return parsed, err
}

// staticPath changes with the files, so that a browser can keep them for good.
var staticPath = sync.OnceValue(func() string {
	sum := xxh3.New()
	entries, _ := embedded.ReadDir("static") // embedded files can always be read
	for _, entry := range entries {
		data, _ := embedded.ReadFile("static/" + entry.Name())
		_, _ = sum.Write(data)
	}
	return fmt.Sprintf("/static/%x", sum.Sum64())
})

func serveStatic(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Content-Type-Options", "nosniff")
	if "/static/"+r.PathValue("version") == staticPath() {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, embedded, "static/"+r.PathValue("file"))
}

// page is what every template is given.
type page struct {
	Name, Title, Static, Theme string
	// User is empty before a login, and Project for one who has none. Base is the project's path.
	User, Project, Base string
	Projects            []string
	Can                 rights
	Data                any
}

// rights decide what is offered. The service decides what is done.
type rights struct{ Build, ViewJobs, Design, Grant, ChooseSource, ManageUsers, DropProject bool }

// show answers with the page in templates/NAME.html.
func (q *request) show(name, title string, data any) error {
	return q.render(http.StatusOK, name, title, data)
}

func (q *request) render(status int, name, title string, data any) error {
	p := page{Name: name, Title: title, Static: staticPath(), Theme: q.cookie("cubist_theme"), Data: data}
	if q.Who != nil {
		p.User, p.Projects = q.Who.Name, q.projectNames()
		if p.Project = q.presentProject(p.Projects); p.Project != "" {
			p.Base = projectPath(p.Project)
		}
		can := func(action access.Action) bool { return q.Allows(action, p.Project) }
		p.Can = rights{
			can(access.Build), can(access.ViewJobs), can(access.Design), can(access.Grant),
			can(access.ChooseSource), can(access.ManageUsers), can(access.DropProject),
		}
	}
	parsed, err := templateOf(name)
	if err != nil {
		return err
	}
	var out bytes.Buffer
	if err := parsed.Execute(&out, p); err != nil {
		return err
	}
	_, _ = out.WriteTo(rest.Begin(q.w, status, "text/html; charset=utf-8")) // it fails only for a client that has gone
	return nil
}

// cookie gives a preference that the script has kept.
func (q *request) cookie(name string) string {
	if cookie, err := q.r.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}

func (q *request) projectNames() []string {
	names := slices.Sorted(maps.Keys(q.Catalog.Current().Projects))
	return slices.DeleteFunc(names, func(name string) bool { return !q.Allows(access.View, name) })
}

// presentProject is that of the page, or else the one last visited, or else the first.
func (q *request) presentProject(names []string) string {
	if slices.Contains(names, q.project()) {
		return q.project()
	}
	last := slices.IndexFunc(names, func(name string) bool { return projectPath(name) == q.cookie("cubist_project") })
	if len(names) == 0 {
		return ""
	}
	return names[max(0, last)]
}

// pager says which part of a list is shown. Its links are empty at the ends.
type pager struct {
	First, Last, Total         int
	Start, Previous, Next, End string
}

// paged gives the part of a list that the URL asks for under key.
func paged[Row any](q *request, key string, rows []Row, size int) ([]Row, pager) {
	number, _ := strconv.Atoi(strings.TrimSpace(q.field(key))) // anything else is the first
	number = max(0, min(number, (len(rows)-1)/size))
	from, to := number*size, min((number+1)*size, len(rows))
	link := func(number int) string {
		query := q.r.URL.Query()
		query.Set(key, strconv.Itoa(number))
		return "?" + query.Encode() + "#" + key
	}
	p := pager{First: from + 1, Last: to, Total: len(rows)}
	if from > 0 {
		p.Start, p.Previous = link(0), link(number-1)
	}
	if to < len(rows) {
		p.Next, p.End = link(number+1), link((len(rows)-1)/size)
	}
	return rows[from:to], p
}

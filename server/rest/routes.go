package rest

import (
	"net/http"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/server/admin"
)

// Definition is a project's file.
type Definition struct {
	Text string `json:"text"`
}

// Span is the range of a build, refresh or merge. An empty end is open.
type Span struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// Clone names the copy of a cube.
type Clone struct {
	Name string `json:"name"`
}

var done = status{"done"}

func routes(s *admin.Service) map[string]route {
	const cube = "/projects/{project}/cubes/{cube}"
	return map[string]route{
		"POST /apply": withBody(func(r *http.Request, a admin.Application) (any, error) { return s.Apply(r.Context(), a) }),

		"GET /projects":              func(*http.Request) (any, error) { return s.Projects(), nil },
		"DELETE /projects/{project}": func(r *http.Request) (any, error) { return done, s.DropProject(r.PathValue("project")) },
		"GET /projects/{project}/definition": func(r *http.Request) (any, error) {
			text, err := s.Export(r.PathValue("project"))
			return Definition{text}, err
		},

		"POST " + cube + "/build":   submit(s, catalog.BuildJob),
		"POST " + cube + "/refresh": submit(s, catalog.RefreshJob),
		"POST " + cube + "/merge":   submit(s, catalog.MergeJob),
		"POST " + cube + "/enable":  onCube(s.Enable),
		"POST " + cube + "/disable": onCube(s.Disable),
		"POST " + cube + "/purge":   onCube(s.Purge),
		"DELETE " + cube:            onCube(s.Drop),
		"POST " + cube + "/clone": withBody(func(r *http.Request, clone Clone) (any, error) {
			return done, s.Clone(r.PathValue("project"), r.PathValue("cube"), clone.Name)
		}),
		"POST " + cube + "/verify": func(r *http.Request) (any, error) {
			return s.Verify(r.Context(), r.PathValue("project"), r.PathValue("cube"))
		},

		"GET /jobs":               func(r *http.Request) (any, error) { return s.Jobs(r.URL.Query().Get("project")), nil },
		"GET /jobs/{id}":          onJob(s.Job),
		"POST /jobs/{id}/pause":   onJob(s.PauseJob),
		"POST /jobs/{id}/resume":  onJob(s.ResumeJob),
		"POST /jobs/{id}/discard": onJob(s.DiscardJob),
	}
}

func withBody[T any](answer func(*http.Request, T) (any, error)) route {
	return func(r *http.Request) (any, error) {
		body, err := readBody[T](r)
		if err != nil {
			return nil, err
		}
		return answer(r, body)
	}
}

func submit(s *admin.Service, kind catalog.JobKind) route {
	return withBody(func(r *http.Request, span Span) (any, error) {
		user, _, _ := r.BasicAuth()
		return s.Submit(builder.Request{
			Project: r.PathValue("project"), Cube: r.PathValue("cube"), Kind: kind, From: span.From, To: span.To, User: user,
		})
	})
}

func onCube(do func(project, cube string) error) route {
	return func(r *http.Request) (any, error) { return done, do(r.PathValue("project"), r.PathValue("cube")) }
}

func onJob(do func(id int64) (admin.JobDetail, error)) route {
	return func(r *http.Request) (any, error) {
		id, err := admin.ParseJobID(r.PathValue("id"))
		if err != nil {
			return nil, err
		}
		return do(id)
	}
}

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

func routes() map[string]route {
	const cube = "/projects/{project}/cubes/{cube}"
	return map[string]route{
		"POST /apply": withBody(func(s admin.Caller, r *http.Request, a admin.Application) (any, error) {
			return s.Apply(r.Context(), a)
		}),

		"GET /projects":              func(s admin.Caller, _ *http.Request) (any, error) { return s.Projects(), nil },
		"DELETE /projects/{project}": func(s admin.Caller, r *http.Request) (any, error) { return done, s.DropProject(r.PathValue("project")) },
		"GET /projects/{project}/definition": func(s admin.Caller, r *http.Request) (any, error) {
			text, err := s.Export(r.PathValue("project"))
			return Definition{text}, err
		},

		"POST " + cube + "/build":   submit(catalog.BuildJob),
		"POST " + cube + "/refresh": submit(catalog.RefreshJob),
		"POST " + cube + "/merge":   submit(catalog.MergeJob),
		"POST " + cube + "/enable":  onCube(admin.Caller.Enable),
		"POST " + cube + "/disable": onCube(admin.Caller.Disable),
		"POST " + cube + "/purge":   onCube(admin.Caller.Purge),
		"DELETE " + cube:            onCube(admin.Caller.Drop),
		"POST " + cube + "/clone": withBody(func(s admin.Caller, r *http.Request, clone Clone) (any, error) {
			return done, s.Clone(r.PathValue("project"), r.PathValue("cube"), clone.Name)
		}),
		"POST " + cube + "/verify": func(s admin.Caller, r *http.Request) (any, error) {
			return s.Verify(r.Context(), r.PathValue("project"), r.PathValue("cube"))
		},

		"GET /jobs":               func(s admin.Caller, r *http.Request) (any, error) { return s.Jobs(r.URL.Query().Get("project")) },
		"GET /jobs/{id}":          onJob(admin.Caller.Job),
		"POST /jobs/{id}/pause":   onJob(admin.Caller.PauseJob),
		"POST /jobs/{id}/resume":  onJob(admin.Caller.ResumeJob),
		"POST /jobs/{id}/discard": onJob(admin.Caller.DiscardJob),
	}
}

func withBody[T any](answer func(admin.Caller, *http.Request, T) (any, error)) route {
	return func(s admin.Caller, r *http.Request) (any, error) {
		body, err := readBody[T](r)
		if err != nil {
			return nil, err
		}
		return answer(s, r, body)
	}
}

func submit(kind catalog.JobKind) route {
	return withBody(func(s admin.Caller, r *http.Request, span Span) (any, error) {
		return s.Submit(builder.Request{
			Project: r.PathValue("project"), Cube: r.PathValue("cube"), Kind: kind, From: span.From, To: span.To,
		})
	})
}

func onCube(do func(s admin.Caller, project, cube string) error) route {
	return func(s admin.Caller, r *http.Request) (any, error) {
		return done, do(s, r.PathValue("project"), r.PathValue("cube"))
	}
}

func onJob(do func(s admin.Caller, id int64) (admin.JobDetail, error)) route {
	return func(s admin.Caller, r *http.Request) (any, error) {
		id, err := admin.ParseJobID(r.PathValue("id"))
		if err != nil {
			return nil, err
		}
		return do(s, id)
	}
}

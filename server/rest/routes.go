package rest

import (
	"io"
	"slices"
	"strconv"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/server/admin"
	"github.com/cubist-db/cubist/server/backup"
)

const (
	projectPath = "/projects/{project}"
	cubePath    = projectPath + "/cubes/{cube}"
	userPath    = "/users/{user}"
)

// Definition is a project's file.
type Definition struct {
	Text string `json:"text"`
}

// Span is the range of a build, refresh or merge. An empty end is open.
type Span struct {
	From string `json:"from,omitzero"`
	To   string `json:"to,omitzero"`
}

// Clone names the copy of a cube.
type Clone struct {
	Name string `json:"name"`
}

// Choice names tables of one schema.
type Choice struct {
	Tables []string `json:"tables"`
}

func routes() []route {
	return slices.Concat(projectRoutes, cubeRoutes, jobRoutes, queryRoutes, advisorRoutes, userRoutes, serverRoutes)
}

var projectRoutes = []route{
	takes("POST /apply", "Apply a project file", func(c *call, a admin.Application) (admin.Plan, error) { return c.Apply(c.r.Context(), a) }),
	lists("GET /projects", "List the projects", func(c *call) ([]admin.Project, error) { return c.Projects(), nil }),
	gives("GET "+projectPath, "Get a project", func(c *call) (admin.Project, error) { return c.Summary(c.project()) }),
	does("DELETE "+projectPath, "Drop a project", func(c *call) error { return c.DropProject(c.project()) }),
	gives("GET "+projectPath+"/definition", "Export a project file", func(c *call) (Definition, error) {
		text, err := c.Export(c.project())
		return Definition{text}, err
	}),
	lists("GET "+projectPath+"/tables", "List the tables", func(c *call) ([]admin.Table, error) { return c.Tables(c.project()) }),
	gives("GET "+projectPath+"/tables/{table}", "Get a table", func(c *call) (admin.Table, error) {
		table, err := c.Table(c.project(), c.r.PathValue("table"))
		if err != nil {
			return admin.Table{}, err
		}
		return admin.DescribeTable(table), nil
	}),
	lists("GET "+projectPath+"/source", "List the source's schemas", func(c *call) ([]admin.SourceSchema, error) {
		return c.SourceSchemas(c.r.Context(), c.project())
	}),
	lists("GET "+projectPath+"/source/{schema}", "List the source's tables", func(c *call) ([]admin.SourceTable, error) {
		return c.SourceTables(c.r.Context(), c.project(), c.r.PathValue("schema"))
	}),
	takes("POST "+projectPath+"/source/{schema}", "Make tables visible", func(c *call, chosen Choice) (Status, error) {
		return done, c.ShowTables(c.r.Context(), c.project(), c.r.PathValue("schema"), chosen.Tables)
	}),
	lists("GET "+projectPath+"/streams", "List the streams", func(c *call) ([]admin.Stream, error) { return c.Streams(c.project()) }),
	does("POST "+projectPath+"/streams/{stream}/resume", "Let a stopped stream go on without its missing events", func(c *call) error {
		return c.ResumeStream(c.project(), c.r.PathValue("stream"))
	}),
	lists("GET "+projectPath+"/models", "List the models", func(c *call) ([]admin.Model, error) { return c.Models(c.project()) }),
	gives("GET "+projectPath+"/models/{model}", "Get a model", func(c *call) (admin.Model, error) { return c.Model(c.project(), c.r.PathValue("model")) }),
}

var cubeRoutes = []route{
	lists("GET "+projectPath+"/cubes", "List the cubes", func(c *call) ([]admin.Cube, error) { return c.Cubes(c.project()) }),
	gives("GET "+cubePath, "Get a cube", func(c *call) (admin.CubeDetail, error) { return c.Cube(c.project(), c.cube()) }),
	lists("GET "+cubePath+"/cuboids", "List the cuboids", func(c *call) ([]admin.Cuboid, error) { return c.Cuboids(c.project(), c.cube()) }),
	lists("GET "+cubePath+"/segments", "List the segments", func(c *call) ([]admin.Segment, error) { return c.Segments(c.project(), c.cube()) }),
	submits(catalog.BuildJob, "Start a build"),
	submits(catalog.RefreshJob, "Start a refresh"),
	submits(catalog.MergeJob, "Start a merge"),
	does("POST "+cubePath+"/enable", "Enable a cube", func(c *call) error { return c.Enable(c.project(), c.cube()) }),
	does("POST "+cubePath+"/disable", "Disable a cube", func(c *call) error { return c.Disable(c.project(), c.cube()) }),
	does("POST "+cubePath+"/purge", "Purge a cube", func(c *call) error { return c.Purge(c.project(), c.cube()) }),
	does("DELETE "+cubePath, "Drop a cube", func(c *call) error { return c.Drop(c.project(), c.cube()) }),
	takes("POST "+cubePath+"/clone", "Clone a cube", func(c *call, clone Clone) (Status, error) { return done, c.Clone(c.project(), c.cube(), clone.Name) }),
	gives("POST "+cubePath+"/verify", "Verify a cube", func(c *call) (admin.Verification, error) { return c.Verify(c.r.Context(), c.project(), c.cube()) }),
}

func submits(kind catalog.JobKind, summary string) route {
	return takes("POST "+cubePath+"/"+string(kind), summary, func(c *call, span Span) (admin.JobDetail, error) {
		return c.Submit(builder.Request{Project: c.project(), Cube: c.cube(), Kind: kind, From: span.From, To: span.To})
	})
}

var jobRoutes = []route{
	listsAs("GET /jobs", "List the jobs", func(c *call) ([]*catalog.Job, error) {
		query := c.r.URL.Query()
		return c.Jobs(admin.JobFilter{Project: query.Get("project"), Cube: query.Get("cube"), State: catalog.JobState(query.Get("state"))})
	}, (*call).DescribeJobs).with(
		parameter{"project", "string", "Only this project's."}, parameter{"cube", "string", "Only this cube's."},
		parameter{"state", "string", "Only those that are pending, running, paused, failed, finished or discarded."},
	),
	onJob("GET /jobs/{id}", "Get a job", admin.Caller.Job),
	onJob("POST /jobs/{id}/pause", "Pause a job", admin.Caller.PauseJob),
	onJob("POST /jobs/{id}/resume", "Resume a job", admin.Caller.ResumeJob),
	onJob("POST /jobs/{id}/discard", "Discard a job", admin.Caller.DiscardJob),
}

func onJob(pattern, summary string, do func(admin.Caller, int64) (admin.JobDetail, error)) route {
	return gives(pattern, summary, func(c *call) (admin.JobDetail, error) {
		id, err := admin.ParseJobID(c.r.PathValue("id"))
		if err != nil {
			return admin.JobDetail{}, err
		}
		return do(c.Caller, id)
	})
}

var userRoutes = []route{
	gives("GET /me", "Get one's own user", func(c *call) (admin.User, error) { return c.User(c.Who.Name) }),
	does("POST /login", "Take a cookie", func(c *call) error { return c.Access.SetCookie(c.w, c.Who) }),
	does("POST /logout", "End one's cookies", func(c *call) error { return c.Access.LogOut(c.w, c.Who) }),

	lists("GET /users", "List the users and groups", (*call).Users),
	takes("POST /users", "Create a user or group", func(c *call, added admin.NewUser) (Status, error) { return done, c.CreateUser(added) }),
	gives("GET "+userPath, "Get a user or group", func(c *call) (admin.User, error) { return c.User(c.user()) }),
	takes("PATCH "+userPath, "Alter a user or group", func(c *call, change admin.UserChange) (Status, error) { return done, c.AlterUser(c.user(), change) }),
	does("DELETE "+userPath, "Drop a user or group", func(c *call) error { return c.DropUser(c.user()) }),

	lists("GET "+userPath+"/tokens", "List the tokens", func(c *call) ([]admin.Token, error) { return c.Tokens(c.user()) }),
	takes("POST "+userPath+"/tokens", "Create a token", func(c *call, asked admin.NewToken) (admin.Token, error) { return c.CreateToken(c.user(), asked) }),
	does("DELETE "+userPath+"/tokens/{token}", "Revoke a token", func(c *call) error { return c.RevokeToken(c.user(), c.r.PathValue("token")) }),

	lists("GET "+projectPath+"/members", "List the members", func(c *call) ([]admin.Member, error) { return c.Members(c.project()) }),
	onRole("PUT", "Grant a role", admin.Caller.Grant),
	onRole("DELETE", "Revoke a role", admin.Caller.Revoke),
}

func onRole(method, summary string, do func(s admin.Caller, project, user string, role catalog.Role) error) route {
	return does(method+" "+projectPath+"/members/{user}/{role}", summary, func(c *call) error {
		return do(c.Caller, c.project(), c.user(), catalog.Role(c.r.PathValue("role")))
	})
}

// Version is the server's release.
type Version struct {
	Version string `json:"version"`
}

const backupMedia = "application/zstd"

var serverRoutes = []route{
	gives("GET /version", "Get the version", func(c *call) (Version, error) { return Version{c.Release}, nil }),
	sends("GET /backup", "Take a backup", backupMedia, func(c *call, to io.Writer) error {
		text := c.r.URL.Query().Get("catalog_only")
		catalogOnly, err := strconv.ParseBool(text)
		if err != nil && text != "" {
			return sqlerr.New(pgerrcode.InvalidParameterValue, "catalog_only must be true or false, not %q", text)
		}
		return backup.Write(c.r.Context(), c.Caller, to, !catalogOnly)
	}).with(parameter{"catalog_only", "boolean", "Leave the cubes' data out."}),
	func() route {
		r := gives("POST /restore", "Restore a backup", func(c *call) (backup.Restored, error) { return backup.Restore(c.r.Context(), c.Caller, upload{c}) })
		r.body.media = backupMedia
		return r
	}(),
	sends("GET /diagnosis", "Take a diagnosis bundle", "application/zip", func(c *call, to io.Writer) error { return c.api.Monitor.Diagnose(c.Caller, to) }),
}

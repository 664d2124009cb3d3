package admin

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/builder"
	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

// call is one CALL, with an empty text for each argument that is NULL or left out.
type call struct {
	Caller
	project string
	args    []string
}

type procedure struct {
	parameters []string
	required   int
	run        func(context.Context, call) error
}

var procedures = map[string]procedure{
	"build":         jobProcedure(catalog.BuildJob),
	"refresh":       jobProcedure(catalog.RefreshJob),
	"merge":         jobProcedure(catalog.MergeJob),
	"enable":        cubeProcedure(Caller.Enable),
	"disable":       cubeProcedure(Caller.Disable),
	"purge":         cubeProcedure(Caller.Purge),
	"drop":          cubeProcedure(Caller.Drop),
	"pause_job":     steeringProcedure(Caller.PauseJob),
	"resume_job":    steeringProcedure(Caller.ResumeJob),
	"discard_job":   steeringProcedure(Caller.DiscardJob),
	"resume_stream": {[]string{"stream"}, 1, func(_ context.Context, c call) error { return c.ResumeStream(c.project, c.args[0]) }},
	"clone": {[]string{"cube", "new_name"}, 2, func(_ context.Context, c call) error {
		return c.Clone(c.project, c.args[0], c.args[1])
	}},
}

// Call runs CALL cubist.NAME(args), whose arguments are text or NULL, for a user who is connected to project.
func (s Caller) Call(ctx context.Context, project, name string, args []value.Value) error {
	called, known := procedures[name]
	if !known {
		return unknown(pgerrcode.UndefinedFunction, "procedure", name, slices.Sorted(maps.Keys(procedures)))
	}
	c := call{s, project, make([]string, max(len(args), len(called.parameters)))}
	for i, arg := range args {
		c.args[i] = arg.Text()
	}
	if len(args) > len(called.parameters) || slices.Contains(c.args[:called.required], "") {
		usage := strings.Join(called.parameters[:called.required], ", ")
		if optional := called.parameters[called.required:]; len(optional) > 0 {
			usage += " [, " + strings.Join(optional, ", ") + "]"
		}
		return sqlerr.New(pgerrcode.UndefinedFunction, "procedure cubist.%s takes (%s)", name, usage)
	}
	return called.run(ctx, c)
}

func jobProcedure(kind catalog.JobKind) procedure {
	return procedure{[]string{"cube", "from", "to"}, 1, func(ctx context.Context, c call) error {
		job, err := c.Submit(builder.Request{Project: c.project, Cube: c.args[0], Kind: kind, From: c.args[1], To: c.args[2]})
		if err != nil {
			return err
		}
		return c.Builder.Wait(ctx, job.ID)
	}}
}

func cubeProcedure(do func(s Caller, project, cube string) error) procedure {
	return procedure{[]string{"cube"}, 1, func(_ context.Context, c call) error { return do(c.Caller, c.project, c.args[0]) }}
}

func steeringProcedure(steer func(Caller, int64) (JobDetail, error)) procedure {
	return procedure{[]string{"id"}, 1, func(_ context.Context, c call) error {
		id, err := ParseJobID(c.args[0])
		if err != nil {
			return err
		}
		if job, err := c.findJob(id); err != nil || job.Project != c.project {
			return errNoJob(id)
		}
		_, err = steer(c.Caller, id)
		return err
	}}
}

// ParseJobID reads a job's number.
func ParseJobID(text string) (int64, error) {
	id, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, sqlerr.New(pgerrcode.InvalidTextRepresentation, "%q is not the number of a job", text)
	}
	return id, nil
}

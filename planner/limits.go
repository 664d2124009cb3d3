package planner

import (
	"context"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/pushdown"
)

// Limits keep one query, or one slow source, from taking what the others need. A zero field is no limit.
type Limits struct {
	// Memory bounds the bytes of the rows that one query holds.
	Memory int64
	// Pushdowns bounds the queries that read one project's source or wait for it.
	Pushdowns int
}

// admit counts a query that is about to ask the source, and gives the context to ask it in.
func (e *execution) admit(ctx context.Context) (context.Context, error) {
	if e.plan != nil && e.plan.route == RouteCube {
		ctx = pushdown.ForHit(ctx)
	} else if most := e.Limits.Pushdowns; most > 0 && !e.admitted {
		if e.admitted = true; int(e.project.pushdowns.Add(1)) > most {
			return nil, sqlerr.New(pgerrcode.ConfigurationLimitExceeded, "too many queries are waiting for the source").
				WithDetail("The server's limit for each project, --max-pushdowns, is %d.", most)
		}
	}
	if limit := e.request.Project.Pushdown.Timeout; limit > 0 {
		cause := sqlerr.From(context.DeadlineExceeded).WithDetail("The project's limit, pushdown.timeout, is %s.", limit)
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, cause)
		e.cancels = append(e.cancels, cancel)
	}
	return ctx, nil
}

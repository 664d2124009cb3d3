package admin

import (
	"context"
	"reflect"
	"strings"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/access"
)

// view is a relation of the schema cubist. Its columns are a struct's fields under their JSON names, so that SQL and the
// REST API show the same. What JSON omits is NULL.
type view struct {
	table *tree.Table
	needs access.Action
	rows  func(context.Context, Caller, *catalog.Project) (value.Table, error)
}

// The OIDs lie above those of PostgreSQL's own objects, and below those of users' tables.
var views = []view{
	newView(16001, "cubes", "Each cube with its state, size and age", access.View, Caller.cubes),
	newView(16002, "cuboids", "Each cube's tree of cuboids", access.View, Caller.cuboids),
	newView(16003, "segments", "The built ranges of each cube", access.View, Caller.segments),
	newView(16004, "jobs", "Builds, refreshes and merges", access.ViewJobs, Caller.jobs),
	newView(16005, "queries", "Recent queries with their route, time and reason", access.View, Caller.queries),
	newSlowView(16006, "recommendations", "The cubes that queries lack, and what the advisor has done", access.ViewQueries, Caller.recommendations),
	newSlowView(16021, "job_steps", "The steps of jobs, with their timings", access.ViewJobs, Caller.jobSteps),
	newSlowView(16022, "job_log", "The logs of jobs", access.ViewJobs, Caller.jobLog),
	newView(16030, "streams", "Each stream with its state, lag and landed events", access.View, Caller.streams),
	newView(16031, "stream_partitions", "How far each partition of a stream has been read", access.View, Caller.streamPartitions),
	newView(16020, "members", "The users and groups that have a role on the project", access.Grant, Caller.members),
}

// Views describes the relations of the schema cubist.
func Views() []*tree.Table {
	tables := make([]*tree.Table, len(views))
	for i, v := range views {
		tables[i] = v.table
	}
	return tables
}

// ViewRows gives the rows of cubist.NAME in a project.
func (s Caller) ViewRows(ctx context.Context, projectName, name string) (value.Table, error) {
	for _, v := range views {
		if v.table.Name == name {
			project, err := s.Project(v.needs, projectName)
			if err != nil {
				return nil, err
			}
			return v.rows(ctx, s, project)
		}
	}
	return nil, sqlerr.New(pgerrcode.UndefinedTable, `relation "cubist.%s" does not exist`, name)
}

func newView[Row any](oid uint32, name, comment string, needs access.Action, list func(Caller, *catalog.Project) []Row) view {
	return newSlowView(oid, name, comment, needs, func(s Caller, _ context.Context, p *catalog.Project) ([]Row, error) { return list(s, p), nil })
}

// newSlowView makes a view whose rows take work, which can be cancelled.
func newSlowView[Row any](oid uint32, name, comment string, needs access.Action, list func(Caller, context.Context, *catalog.Project) ([]Row, error)) view {
	table := &tree.Table{Schema: "cubist", Name: name, OID: oid, Kind: tree.View, Comment: comment, System: true}
	var nullable []bool
	for field := range reflect.TypeFor[Row]().Fields() {
		column, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		columnType, _ := toSQL(reflect.Zero(field.Type).Interface())
		table.Columns = append(table.Columns, tree.TableColumn{Name: column, Type: columnType})
		nullable = append(nullable, options == "omitzero")
	}
	return view{table, needs, func(ctx context.Context, s Caller, project *catalog.Project) (value.Table, error) {
		rows, err := list(s, ctx, project)
		result := value.NewTable(len(rows), len(table.Columns))
		for r, row := range rows {
			for c := range table.Columns {
				if field := reflect.ValueOf(row).Field(c); !nullable[c] || !field.IsZero() {
					_, result[r][c] = toSQL(field.Interface())
				}
			}
		}
		return result, err
	}}
}

func toSQL(field any) (value.Type, value.Value) {
	switch field := field.(type) {
	case bool:
		return value.Bool, value.OfBool(field)
	case int64:
		return value.Int8, value.OfInt(field)
	case float64:
		return value.Float8, value.OfFloat(field)
	case *float64:
		if field == nil {
			return value.Float8, value.Null
		}
		return toSQL(*field)
	case time.Time:
		return value.Timestamptz, value.OfInt(value.FromTime(field))
	}
	return value.Text, value.OfText(field.(string))
}

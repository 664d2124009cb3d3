package workload

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/planner/advisor/star"
	"github.com/cubist-db/cubist/pushdown"
)

// statisticsSQL leaves out what Cubist has sent itself, which it knows by its aliases.
const statisticsSQL = `SELECT query, calls, total_exec_time FROM %s
	WHERE dbid IN (SELECT oid FROM pg_catalog.pg_database WHERE datname = %s)
	AND query ~* '\mselect\M' AND query ~* '\m(group|distinct|count|sum|avg|min|max)\M'
	AND query !~ '" AS t[0-9]+\M|\mpg_[a-z]+' ORDER BY total_exec_time DESC LIMIT %d`

// Statistics reads the costliest aggregate queries of a PostgreSQL database from its pg_stat_statements, which is looked
// for in the usual schemas and in the given ones.
func Statistics(ctx context.Context, source pushdown.Source, database string, schemas []string) (texts []Text, err error) {
	patterns := []pushdown.TablePattern{{Schema: "pg_catalog", Name: "pg_database"}}
	for _, schema := range slices.Concat([]string{"public", "extensions", "pg_catalog"}, schemas) {
		patterns = append(patterns, pushdown.TablePattern{Schema: schema, Name: "pg_stat_statements"})
	}
	schema, err := source.Describe(ctx, patterns)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(schema.Tables, func(t *tree.Table) bool { return t.Name == "pg_stat_statements" })
	if i < 0 {
		return nil, errors.New("the extension is not installed in the source's database")
	}
	reader := star.NewReader(source, schema, value.DefaultSettings("UTC"))
	rows, err := reader.Query(ctx, fmt.Sprintf(statisticsSQL, star.TableSQL(schema.Tables[i]), sqlprint.Literal(database), MaxQueries))
	for _, row := range rows {
		texts = append(texts, Text{SQL: row[0].Text(), Count: row[1].Int(), Seconds: row[2].Float() / 1000})
	}
	return texts, err
}

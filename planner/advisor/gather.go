package advisor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/planner"
	"github.com/cubist-db/cubist/planner/advisor/workload"
)

// hitsPerTick bounds the hits that are looked at. Past it they are sampled, so that a busy server spends no more here.
const hitsPerTick = 200

// collect moves the planner's latest records into the log.
func (s *student) collect() {
	s.collecting.Lock()
	defer s.collecting.Unlock()
	add := func(record *planner.Record, count int) {
		query, params, settings := record.Statement()
		if query == nil {
			return
		}
		statement := workload.Statement{Query: query, Params: params, Text: record.Text, TimeZone: settings.TimeZone, At: record.At, Count: int64(count)}
		if statement.Missed = record.Route != planner.RouteCube; statement.Missed && record.Error == "" {
			statement.Seconds = record.Elapsed.Seconds()
		}
		s.log.Add(statement)
	}
	for _, record := range s.Planner.TakeMisses(s.name) {
		// A statement that is at fault itself would fail a build too. One that was refused or timed out needs a cube the most.
		if !pgerrcode.IsDataException(record.Code) {
			add(&record, 1)
		}
	}
	var hits []*planner.Record
	records, latest := s.Planner.Since(s.name, s.lastRecord), s.lastRecord
	for i := range records {
		if latest = max(latest, records[i].ID); records[i].Route == planner.RouteCube {
			hits = append(hits, &records[i])
		}
	}
	s.lastRecord = latest
	step := 1 + len(hits)/hitsPerTick
	rand.Shuffle(len(hits), func(i, j int) { hits[i], hits[j] = hits[j], hits[i] })
	for _, hit := range hits[:len(hits)/step] {
		add(hit, step)
	}
}

// queries gives the log, with the queries that the advisor's cubes were designed for.
func (s *student) queries(project *catalog.Project) []catalog.LoggedQuery {
	byKey := map[string]catalog.LoggedQuery{}
	if project.Learned != nil {
		for _, query := range project.Learned.Queries {
			byKey[query.Key] = query
		}
	}
	for _, query := range s.log.Queries() {
		known := byKey[query.Key]
		if query.Count = max(query.Count, known.Count); query.Misses == 0 {
			query.Misses, query.Seconds = known.Misses, known.Seconds
		}
		if known.Last.After(query.Last) {
			query.Last = known.Last
		}
		byKey[query.Key] = query
	}
	return slices.SortedFunc(maps.Values(byKey), func(a, b catalog.LoggedQuery) int { return cmp.Compare(a.Key, b.Key) })
}

// gather gives the queries to advise on.
func (s *student) gather(ctx context.Context, project *catalog.Project, file *string, advice *Advice) (workload.Batch, error) {
	note := func(format string, args ...any) { advice.Notes = append(advice.Notes, fmt.Sprintf(format, args...)) }
	if file != nil {
		texts := workload.Split(*file)
		if len(texts) > workload.MaxStatements {
			return workload.Batch{}, sqlerr.New(pgerrcode.ProgramLimitExceeded, "there are over %d statements", workload.MaxStatements)
		}
		batch := workload.Read(project, texts)
		note("The file has %s, of which %d can be weighed.", counted(len(texts), "statement"), len(texts)-len(batch.Skipped))
		return batch, nil
	}
	var logged []catalog.LoggedQuery
	if project.Advisor.Mode == catalog.AdvisorOff {
		note("The advisor is off, so Cubist keeps no log of queries.")
	} else {
		if err := s.log.Load(s.store(), s.name); err != nil {
			note("Cubist's saved log was not read: %v.", err)
		}
		s.collect()
		logged = s.queries(project)
		note("Cubist's log has %s.", counted(len(logged), "kind of aggregate query"))
	}
	var batch workload.Batch
	if texts, err := s.statistics(ctx, project); ctx.Err() != nil {
		return batch, ctx.Err()
	} else if err != nil {
		note("pg_stat_statements was not read: %v.", err)
	} else if project.Schema.ServerVersion != "" {
		batch = workload.Read(project, texts)
		note("pg_stat_statements has %s, and %s that Cubist cannot read or that name other tables.",
			counted(len(batch.Queries), "kind of aggregate query"), counted(len(batch.Skipped), "statement"))
		// What is asked of tables that are not visible is none of the project's business.
		batch.Skipped = nil
	}
	for _, query := range logged {
		i := slices.IndexFunc(batch.Queries, func(other catalog.LoggedQuery) bool { return other.Key == query.Key })
		if i < 0 {
			batch.Queries = append(batch.Queries, query)
			continue
		}
		other := batch.Queries[i]
		query.Count, query.Misses, query.Seconds = query.Count+other.Count, query.Misses+other.Misses, query.Seconds+other.Seconds
		batch.Queries[i], batch.Guessed[query.Key] = query, false
	}
	return batch, nil
}

// statistics gives nothing for a source that is not PostgreSQL.
func (s *student) statistics(ctx context.Context, project *catalog.Project) ([]workload.Text, error) {
	if project.Schema.ServerVersion == "" {
		return nil, nil
	}
	source, err := s.Sources.For(project)
	if err != nil {
		return nil, err
	}
	config, err := pgconn.ParseConfig(project.Source.URL)
	if err != nil {
		return nil, errors.New("the source's URL does not say which database it is")
	}
	var schemas []string
	for _, pattern := range project.Source.Tables {
		schemas = append(schemas, pattern.Schema)
	}
	return workload.Statistics(ctx, source, cmp.Or(config.Database, config.User), schemas)
}

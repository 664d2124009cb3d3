package planner

import (
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/realization"
)

const (
	loggedQueries = 1000
	// maxLoggedText bounds what is kept of a statement.
	maxLoggedText = 16 << 10
)

// Record is one statement in a project's log.
type Record struct {
	ID                  int64 // unique in one run of the server
	At                  time.Time
	User, Text          string
	Route, Cube, Reason string
	Error, Code         string
	Elapsed             time.Duration
	SourceCalls         int
	Reasons             []realization.Reason // the parts of Reason, shared with the plan

	// What it takes to ask again. The query is nil if the statement was too long, or cubes were turned off.
	query    *tree.Query
	schema   *tree.Schema
	params   []value.Value
	settings value.Settings
}

// Observer is given the record of a request when that has ended.
type Observer interface{ Ran(Record) }

// queryLog keeps the latest records in a ring.
type queryLog struct {
	mu      sync.Mutex
	records []Record
	next    int
}

func (e *execution) record(err error) {
	request := e.request
	record := Record{At: e.started, User: request.User, Text: request.Text, Elapsed: time.Since(e.started), SourceCalls: e.run.SourceCalls}
	if err != nil {
		record.Error, record.Code = err.Error(), sqlerr.From(err).Code
	}
	if p := e.plan; p != nil {
		if p.route == RouteNone {
			return // pings would push out all else
		}
		record.Route, record.Cube, record.Reason, record.Reasons = p.route, p.cubes, p.reason, p.reasons
		for _, counter := range p.hits {
			counter.Add(1)
		}
	}
	if len(record.Text) > maxLoggedText {
		record.Text = strings.ToValidUTF8(record.Text[:maxLoggedText], "") + "..."
	} else if record.Route != "" && !request.Options.NoCubes {
		record.query, record.schema = request.Query, request.Project.Schema
		record.params, record.settings = slices.Clone(request.Params), request.Options.Settings
	}
	record.ID = e.lastID.Add(1)
	if request.Observer != nil {
		request.Observer.Ran(record)
	}
	e.project.log.add(&record)
	if record.Route != RouteCube && record.query != nil {
		e.project.misses.add(&record)
	}
}

func (log *queryLog) add(record *Record) {
	log.mu.Lock()
	defer log.mu.Unlock()
	if len(log.records) < loggedQueries {
		log.records = append(log.records, *record)
	} else {
		log.records[log.next] = *record
	}
	log.next = (log.next + 1) % loggedQueries
}

// Recent gives a project's latest statements that read a table or a cube, the oldest first.
func (p *Planner) Recent(project string) []Record { return p.stateOf(project).log.all() }

// Since gives those of Recent whose ID is above a given one.
func (p *Planner) Since(project string, id int64) (records []Record) {
	log := &p.stateOf(project).log
	log.mu.Lock()
	defer log.mu.Unlock()
	for i := range log.records {
		if log.records[i].ID > id {
			records = append(records, log.records[i])
		}
	}
	return records
}

// TakeMisses gives the latest statements that needed the source, each once. No number of hits pushes one out.
func (p *Planner) TakeMisses(project string) []Record {
	log := &p.stateOf(project).misses
	log.mu.Lock()
	defer log.mu.Unlock()
	taken := log.records
	log.records, log.next = nil, 0
	return taken
}

// Statement gives what was asked, or a nil query.
func (r *Record) Statement() (query *tree.Query, params []value.Value, settings value.Settings) {
	return r.query, r.params, r.settings
}

func (log *queryLog) all() []Record {
	log.mu.Lock()
	defer log.mu.Unlock()
	return slices.Concat(log.records[log.next:], log.records[:log.next])
}

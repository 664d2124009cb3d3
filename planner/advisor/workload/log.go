// Package workload owns the queries that the advisor learns from: the durable log of those that Cubist was asked, files
// of statements, and a source's pg_stat_statements.
package workload

import (
	"cmp"
	"maps"
	"math/bits"
	"slices"
	"sync"
	"time"

	"github.com/cubist-db/cubist/catalog"
)

// The bounds of a log.
const (
	MaxQueries = 2000
	maxBytes   = 8 << 20
)

// A miss may replace a query's example, as it may need a finer cube. The wait before it does doubles from exampleAge, so
// that a query which misses for good is not studied for ever.
const (
	exampleAge    = 10 * time.Second
	maxExampleAge = time.Hour
)

// Log counts statements, taking as one those that differ only in the values of their filters. Its methods may be called
// concurrently.
type Log struct {
	mu       sync.Mutex
	queries  map[string]*entry
	bytes    int
	revision int64
	keys     keyCache
	// version is the last that was seen of the Store's log, and dirty says that this one has changed since.
	version int64
	dirty   bool
}

type entry struct {
	catalog.LoggedQuery
	exampleAt time.Time
	replaced  int
	// stored is the entry in that version. The rest of its counts are this node's own.
	stored catalog.LoggedQuery
}

func (e *entry) size() int { return len(e.SQL) + len(e.Text) }

// meet notes whether another statement of the entry has other values.
func (e *entry) meet(other catalog.LoggedQuery) {
	e.Varies = e.Varies || other.Varies || e.SQL != "" && e.SQL != other.SQL
}

// NewLog makes an empty log.
func NewLog() *Log { return &Log{queries: map[string]*entry{}, keys: keyCache{}} }

// Add counts a statement, unless it has no aggregate or cannot be written down.
func (l *Log) Add(s Statement) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := l.keys.of(s)
	if key == "" {
		return
	}
	e := l.queries[key]
	replace := e == nil || s.Missed && s.At.Sub(e.exampleAt) > min(maxExampleAge, exampleAge<<min(e.replaced, 16))
	if replace || s.Missed && !e.Varies {
		example, ok := s.example()
		if !ok {
			return
		}
		if e == nil {
			e = &entry{LoggedQuery: catalog.LoggedQuery{Key: key, TimeZone: s.TimeZone}}
			l.queries[key] = e
		}
		if e.meet(example); replace {
			l.setExample(e, example)
			e.exampleAt = s.At
		}
	}
	var misses int64
	if s.Seconds > 0 {
		misses = s.Count
	}
	l.count(e, s.Count, misses, s.Seconds, s.At)
	l.dirty = true
	l.evict()
}

func (l *Log) setExample(e *entry, example catalog.LoggedQuery) {
	if e.SQL == example.SQL {
		return
	}
	if e.SQL != "" {
		e.replaced++
		l.revision++
	}
	l.bytes += len(example.SQL) + len(example.Text) - e.size()
	e.SQL, e.Text = example.SQL, example.Text
}

func (l *Log) count(e *entry, count, misses int64, seconds float64, at time.Time) {
	if total := e.Count + count; total > 1 && bits.Len64(uint64(total)) > bits.Len64(uint64(e.Count)) {
		l.revision++
	}
	e.Count, e.Misses, e.Seconds = e.Count+count, e.Misses+misses, e.Seconds+seconds
	if at.After(e.Last) {
		e.Last = at
	}
}

func (l *Log) remove(e *entry) {
	delete(l.queries, e.Key)
	l.bytes -= e.size()
}

// evict makes room in a full log, the oldest first. One-off statements go before others, but keep a quarter of the log, or none
// could stay long enough to be repeated.
func (l *Log) evict() {
	if len(l.queries) <= MaxQueries && l.bytes <= maxBytes {
		return
	}
	var once, repeated []*entry
	for _, e := range slices.SortedFunc(maps.Values(l.queries), func(a, b *entry) int { return a.Last.Compare(b.Last) }) {
		if e.Count > 1 {
			repeated = append(repeated, e)
		} else {
			once = append(once, e)
		}
	}
	for len(l.queries) > MaxQueries*9/10 || l.bytes > maxBytes*9/10 {
		from := &repeated
		if 4*len(once) > len(l.queries) {
			from = &once
		}
		l.remove((*from)[0])
		*from = (*from)[1:]
	}
}

// Expire forgets the queries that were last asked before a time.
func (l *Log) Expire(before time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.queries {
		if e.Last.Before(before) {
			l.remove(e)
			l.revision, l.dirty = l.revision+1, true
		}
	}
}

// Revision rises when the log has changed enough to matter: a count has doubled, an example is new, or a query has expired.
func (l *Log) Revision() int64 {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.revision
}

// Queries lists the log by key.
func (l *Log) Queries() []catalog.LoggedQuery {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.list()
}

func (l *Log) list() (queries []catalog.LoggedQuery) {
	for _, e := range l.queries {
		queries = append(queries, e.LoggedQuery)
	}
	slices.SortFunc(queries, func(a, b catalog.LoggedQuery) int { return cmp.Compare(a.Key, b.Key) })
	return queries
}

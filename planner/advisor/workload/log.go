// Package workload owns the queries that the advisor learns from: the durable log of those that Cubist was asked, files
// of statements, and a source's pg_stat_statements.
package workload

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"math/bits"
	"os"
	"path/filepath"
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
	path string

	mu       sync.Mutex
	queries  map[string]*entry
	bytes    int
	revision int64
	dirty    bool
	keys     keyCache
}

type entry struct {
	catalog.LoggedQuery
	exampleAt time.Time
	replaced  int
}

func (e *entry) size() int { return len(e.SQL) + len(e.Text) }

// Open reads the log in a file, which need not exist; with no path, the log is not kept. The log can be used even after
// an error, and then starts empty.
func Open(path string) (*Log, error) {
	l := &Log{path: path, queries: map[string]*entry{}, keys: keyCache{}}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return l, nil
	}
	var stored []catalog.LoggedQuery
	if err = errors.Join(err, json.Unmarshal(data, &stored)); err != nil {
		return l, err
	}
	for _, query := range stored {
		l.insert(&entry{LoggedQuery: query})
	}
	return l, nil
}

// Add counts a statement, unless it has no aggregate or cannot be written down.
func (l *Log) Add(s Statement) {
	l.mu.Lock()
	defer l.mu.Unlock()
	key := l.keys.of(s)
	if key == "" {
		return
	}
	e := l.queries[key]
	if e == nil || s.Missed && s.At.Sub(e.exampleAt) > min(maxExampleAge, exampleAge<<min(e.replaced, 16)) {
		example, ok := s.example()
		switch {
		case !ok:
			return
		case e == nil:
			example.Key = key
			e = &entry{LoggedQuery: example}
			l.insert(e)
		case e.SQL != example.SQL:
			l.bytes += len(example.SQL) + len(example.Text) - e.size()
			e.SQL, e.Text, e.replaced = example.SQL, example.Text, e.replaced+1
			l.revision++
		}
		e.exampleAt = s.At
	}
	if count := e.Count + s.Count; count > 1 && bits.Len64(uint64(count)) > bits.Len64(uint64(e.Count)) {
		l.revision++
	}
	e.Count, l.dirty = e.Count+s.Count, true
	if s.At.After(e.Last) {
		e.Last = s.At
	}
	if s.Seconds > 0 {
		e.Misses, e.Seconds = e.Misses+s.Count, e.Seconds+s.Seconds
	}
	if len(l.queries) > MaxQueries || l.bytes > maxBytes {
		l.evict()
	}
}

func (l *Log) insert(e *entry) { l.queries[e.Key], l.bytes = e, l.bytes+e.size() }

func (l *Log) remove(e *entry) {
	delete(l.queries, e.Key)
	l.bytes, l.dirty = l.bytes-e.size(), true
}

// evict makes room, the oldest first. One-off statements go before others, but keep a quarter of the log, or none could
// stay long enough to be repeated.
func (l *Log) evict() {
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
			l.revision++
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
func (l *Log) Queries() (queries []catalog.LoggedQuery) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.queries {
		queries = append(queries, e.LoggedQuery)
	}
	slices.SortFunc(queries, func(a, b catalog.LoggedQuery) int { return cmp.Compare(a.Key, b.Key) })
	return queries
}

// Save writes the log to its file, if it has changed. Calls must not overlap.
func (l *Log) Save() error {
	l.mu.Lock()
	dirty := l.dirty
	l.dirty = false
	l.mu.Unlock()
	if !dirty {
		return nil
	}
	data, err := json.Marshal(l.Queries())
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(l.path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(l.path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), l.path)
}

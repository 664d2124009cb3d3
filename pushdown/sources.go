package pushdown

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/cubist-db/cubist/catalog"
)

// Sources holds the open source of each project. Its methods may be called concurrently.
type Sources struct {
	// Memory is as in Config. It must not change once a source is open.
	Memory int64

	open    func(Config) (Source, error)
	tempDir string

	mu     sync.RWMutex
	opened map[string][]*openSource // by project
}

type openSource struct {
	config Config
	source Source
	// asked is set by each For, so that a source is not closed just as a new version takes it up again.
	asked atomic.Bool
}

// NewSources makes an empty set, whose sources are opened by open and spill into tempDir.
func NewSources(open func(Config) (Source, error), tempDir string) *Sources {
	return &Sources{open: open, tempDir: tempDir, opened: map[string][]*openSource{}}
}

// For gives a project's source, which is opened on first use and shared by all versions that reach it in the same way.
// The caller must not close it, and keeps p pinned while it starts statements.
func (s *Sources) For(p *catalog.Project) (Source, error) {
	config := s.configOf(p)
	s.mu.RLock()
	source := s.find(p.Name, config)
	s.mu.RUnlock()
	if source != nil {
		return source, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if source := s.find(p.Name, config); source != nil {
		return source, nil
	}
	source, err := s.open(config)
	if err != nil {
		return nil, err
	}
	s.opened[p.Name] = append(s.opened[p.Name], &openSource{config: config, source: source})
	return source, nil
}

// Open gives a source of the caller's own, to be closed by it, for a project that may never be applied.
func (s *Sources) Open(p *catalog.Project) (Source, error) { return s.open(s.configOf(p)) }

func (s *Sources) configOf(p *catalog.Project) Config {
	config := Config{URL: p.Source.URL, Connections: p.Pushdown.Connections, Files: p.Source.Files, TempDir: s.tempDir, Memory: s.Memory}
	if len(p.Source.Streams) > 0 {
		config.Streams, config.Project, config.TimeZone = p.Source.Streams, p.Name, p.Settings.TimeZone
	}
	return config
}

func (s *Sources) find(project string, config Config) Source {
	for _, entry := range s.opened[project] {
		if entry.serves(config) {
			entry.asked.Store(true)
			return entry.source
		}
	}
	return nil
}

func (o *openSource) serves(config Config) bool {
	return o.config.URL == config.URL && o.config.Connections == config.Connections && o.config.TimeZone == config.TimeZone &&
		sameList(o.config.Streams, config.Streams) && sameList(o.config.Files, config.Files)
}

// CloseUnused closes the sources that none of the projects which live lists would be given.
func (s *Sources) CloseUnused(live func() []*catalog.Project) {
	var candidates, unused []*openSource
	s.mu.RLock()
	for _, entries := range s.opened {
		for _, entry := range entries {
			entry.asked.Store(false)
			candidates = append(candidates, entry)
		}
	}
	s.mu.RUnlock()
	projects := live()
	s.mu.Lock()
	for name, entries := range s.opened {
		s.opened[name] = slices.DeleteFunc(entries, func(entry *openSource) bool {
			if entry.asked.Load() || !slices.Contains(candidates, entry) ||
				slices.ContainsFunc(projects, func(p *catalog.Project) bool { return p.Name == name && entry.serves(s.configOf(p)) }) {
				return false
			}
			unused = append(unused, entry)
			return true
		})
	}
	maps.DeleteFunc(s.opened, func(_ string, entries []*openSource) bool { return len(entries) == 0 })
	s.mu.Unlock()
	for _, entry := range unused {
		entry.source.Close()
	}
}

func sameList[T any](a, b []T) bool { return len(a)+len(b) == 0 || reflect.DeepEqual(a, b) }

// Close closes every source.
func (s *Sources) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, entries := range s.opened {
		for _, entry := range entries {
			entry.source.Close()
		}
	}
	clear(s.opened)
}

package pushdown

import (
	"reflect"
	"sync"

	"github.com/cubist-db/cubist/catalog"
)

// Sources holds the open source of each project. Its methods may be called concurrently.
type Sources struct {
	// Memory is as in Config. It must not change once a source is open.
	Memory int64

	open    func(Config) (Source, error)
	tempDir string

	mu     sync.RWMutex
	opened map[string][]openSource // by project
}

type openSource struct {
	config Config
	source Source
}

// NewSources makes an empty set, whose sources are opened by open and spill into tempDir.
func NewSources(open func(Config) (Source, error), tempDir string) *Sources {
	return &Sources{open: open, tempDir: tempDir, opened: map[string][]openSource{}}
}

// For gives a project's source, which is opened on first use and shared by all versions that reach it in the same way.
// The caller must not close it.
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
	s.opened[p.Name] = append(s.opened[p.Name], openSource{config, source})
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
		if entry.config.URL == config.URL && entry.config.Connections == config.Connections &&
			entry.config.TimeZone == config.TimeZone && sameList(entry.config.Streams, config.Streams) && sameList(entry.config.Files, config.Files) {
			return entry.source
		}
	}
	return nil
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

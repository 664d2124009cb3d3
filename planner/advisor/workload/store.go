package workload

import (
	"encoding/json"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"github.com/cubist-db/cubist/catalog"
)

// Store keeps the logs of all projects. Several nodes may share one, and then add to the same logs.
type Store interface {
	// LoadQueries gives the version of a project's log, or 0 if there is none; and its data, unless that version is known.
	LoadQueries(project string, known int64) (data []byte, version int64, err error)
	// SaveQueries replaces a version of a log and gives the new one, or 0 if another node has replaced it first.
	SaveQueries(project string, data []byte, replaces int64) (version int64, err error)
	// KeepQueries removes the logs of all other projects.
	KeepQueries(projects []string) error
}

// Load takes in what the store has gained since the log last saw it. A log that cannot be read is given up, with an error.
func (l *Log) Load(store Store, project string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.load(store, project)
}

func (l *Log) load(store Store, project string) error {
	data, version, err := store.LoadQueries(project, l.version)
	if err != nil || version == l.version {
		return err
	}
	var stored []catalog.LoggedQuery
	if l.version = version; version != 0 {
		if err := json.Unmarshal(data, &stored); err != nil {
			l.dirty = true
			return err
		}
	}
	kept := map[string]bool{}
	for _, query := range stored {
		kept[query.Key] = true
		e := l.queries[query.Key]
		if e == nil {
			e = &entry{LoggedQuery: catalog.LoggedQuery{Key: query.Key, TimeZone: query.TimeZone}}
			l.queries[query.Key] = e
		}
		if e.meet(query); e.SQL == e.stored.SQL { // or else this node has a newer example
			l.setExample(e, query)
		}
		l.count(e, query.Count-e.stored.Count, query.Misses-e.stored.Misses, query.Seconds-e.stored.Seconds, query.Last)
		e.stored = query
	}
	for _, e := range l.queries {
		if !kept[e.Key] && e.Count == e.stored.Count {
			l.remove(e)
		} else if !kept[e.Key] {
			e.stored = catalog.LoggedQuery{}
		}
	}
	l.evict()
	return nil
}

// Save adds to the store what the log has gained since it was last saved.
func (l *Log) Save(store Store, project string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for l.dirty {
		if err := l.load(store, project); err != nil {
			return err
		}
		data, err := json.Marshal(l.list())
		if err != nil {
			return err
		}
		version, err := store.SaveQueries(project, data, l.version)
		if err != nil {
			return err
		} else if version != 0 {
			l.version, l.dirty = version, false
			for _, e := range l.queries {
				e.stored = e.LoggedQuery
			}
		}
	}
	return nil
}

// Folder is the Store of a lone server: a directory with a file for each project. It need not exist.
type Folder string

// onlyVersion is that of every file, as nobody else writes to it.
const onlyVersion = 1

func (f Folder) path(project string) string {
	return filepath.Join(string(f), url.PathEscape(project)+".json")
}

// LoadQueries implements Store.
func (f Folder) LoadQueries(project string, known int64) ([]byte, int64, error) {
	if known == onlyVersion {
		return nil, known, nil
	}
	data, err := os.ReadFile(f.path(project))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, 0, nil
	}
	return data, onlyVersion, err
}

// SaveQueries implements Store.
func (f Folder) SaveQueries(project string, data []byte, _ int64) (int64, error) {
	if err := os.MkdirAll(string(f), 0o700); err != nil {
		return 0, err
	}
	file, err := os.OpenFile(f.path(project)+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return 0, err
	}
	_, err = file.Write(data)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return 0, err
	}
	return onlyVersion, os.Rename(file.Name(), f.path(project))
}

// KeepQueries implements Store.
func (f Folder) KeepQueries(projects []string) error {
	files, err := os.ReadDir(string(f))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, file := range files {
		path := filepath.Join(string(f), file.Name())
		if !slices.ContainsFunc(projects, func(project string) bool { return f.path(project) == path }) {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

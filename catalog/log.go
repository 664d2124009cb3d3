package catalog

import (
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// Log is what has landed of a stream, with the offsets that it accounts for. It stands apart from its Project, whose
// plans would otherwise be lost with every batch.
type Log struct {
	// ID tells this log from an earlier one of the same name.
	ID string
	// Columns are all that the stream has ever had, in the order in which files hold them.
	Columns []tree.TableColumn
	Time    int
	// Files are ascending. Events that are yet to land do so at Head or later.
	Files []*LandedFile `json:"-"`
	Head  int64
	// Dropped sums up the files that retention has removed.
	Dropped Extent

	// The topic and its partitions as they were last seen; empty until then.
	Topic, TopicID string
	Partitions     map[int32]Position
	// Stopped says which events are missing. Nothing more lands until a user accepts that, which sets Resumed.
	Stopped string `json:",omitempty"`
	Resumed bool   `json:",omitempty"`
	// Shrank says that the topic was seen to end too early, which it may no longer show once it has grown.
	Shrank bool `json:",omitempty"`
	// Error is a failure that is being retried.
	Error string `json:",omitempty"`
}

// Position is how far a partition has been read, and how far it reaches.
type Position struct {
	Next, End int64
	// Last is zero if the record before Next was not read.
	Last LastRecord `json:",omitzero"`
}

// LastRecord tells a record from any other that is later given its offset.
type LastRecord struct {
	Epoch    int32 // of its partition's leader; -1 if the broker has none
	Checksum uint64
}

// Extent sums up some landed records.
type Extent struct {
	Events, Rejects int64
	// Landed spans them all, and Times the events' own times.
	Landed, Times Range
}

// Plus gives the extent of the records of both.
func (e Extent) Plus(other Extent) Extent {
	return Extent{e.Events + other.Events, e.Rejects + other.Rejects, e.Landed.Hull(other.Landed), e.Times.Hull(other.Times)}
}

// LandedFile is a Parquet file of one or more batches. It never changes.
type LandedFile struct {
	ID string
	Extent
	Columns  int // it has the first so many of Log.Columns
	Bytes    int64
	Checksum uint64
	// RowBytes is the mean size of a row in memory, in the batch where that is largest. It is 0 if unknown.
	RowBytes int64 `json:",omitempty"`
	// Shelved marks a file that is kept in the store, so that a node's own is only a copy.
	Shelved bool `json:",omitempty"`
}

// KeptFrom is the point since which all events that have landed are still there.
func (l *Log) KeptFrom() int64 {
	if l.Dropped.Events == 0 {
		return NoStart
	}
	return l.Dropped.Landed.To
}

// Lag counts the offsets that have yet to be read.
func (l *Log) Lag() (lag int64) {
	for _, p := range l.Partitions {
		lag += max(0, p.End-p.Next)
	}
	return lag
}

// LogKey is a stream's key in Version.Logs.
func LogKey(project string, stream *Stream) string { return project + "/" + stream.String() }

// Log gives a stream's log, or nil if the project has no such stream.
func (v *Version) Log(project string, stream *Stream) *Log { return v.Logs[LogKey(project, stream)] }

// EditLog passes change a copy of the latest state of log. change may assign to Partitions, but must replace Files.
func (e *Edit) EditLog(key string, log *Log, change func(latest *Log) error) error {
	latest := e.Logs[key]
	if latest == nil || latest.ID != log.ID {
		return fmt.Errorf("stream %s was %w", key, ErrGone)
	}
	edited := *latest
	edited.Partitions = maps.Clone(latest.Partitions)
	e.Logs[key] = &edited
	return change(&edited)
}

// LiveFiles lists by ID the landed files of the latest version and of every pinned one.
func (c *Catalog) LiveFiles() map[string]*LandedFile {
	live := map[string]*LandedFile{}
	for _, v := range c.liveVersions() {
		for _, log := range v.Logs {
			for _, file := range log.Files {
				live[file.ID] = file
			}
		}
	}
	return live
}

// AlignLogs gives each stream a log with all of its columns, and drops the logs of streams that this edit has removed.
// Every update ends with it.
func (e *Edit) AlignLogs() error {
	for name, old := range e.old.Projects {
		for _, stream := range old.Source.Streams {
			if project := e.Projects[name]; project == nil || !slices.ContainsFunc(project.Source.Streams, stream.Is) {
				delete(e.Logs, LogKey(name, &stream))
			}
		}
	}
	for name, project := range e.Projects {
		for _, stream := range project.Source.Streams {
			log := e.Log(name, &stream)
			if old := e.old.Projects[name]; log != nil && old != nil && old.Schema == project.Schema {
				continue
			} else if log == nil {
				log = &Log{ID: rand.Text(), Time: stream.Time, Head: value.FromTime(time.Now())}
				if err := e.purgeCubesOf(project, stream); err != nil {
					return err
				}
			}
			log, err := log.holding(&stream)
			if err != nil {
				return err
			}
			e.Logs[LogKey(name, &stream)] = log
		}
	}
	return nil
}

// purgeCubesOf drops segments that were built from another log, whose events would be counted again.
func (e *Edit) purgeCubesOf(project *Project, stream Stream) error {
	for _, cube := range project.Cubes {
		if cube.Reads(stream) {
			if err := e.Purge(project.Name, cube.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

// holding gives a log that has the stream's columns: l itself, if it does.
func (l *Log) holding(stream *Stream) (*Log, error) {
	next := *l
	if len(l.Files) == 0 && l.Dropped.Events == 0 && (l.Time != stream.Time || !slices.Equal(l.Columns, stream.Columns)) {
		next.Columns, next.Time = stream.Columns, stream.Time
		return &next, nil
	}
	const way = "give the stream another name, to read its topic again"
	if was, is := l.Columns[l.Time].Name, stream.Columns[stream.Time].Name; was != is {
		return nil, fmt.Errorf("the events of stream %s have landed with the time %s, not %s: %s", stream.Name, was, is, way)
	}
	for _, column := range stream.Columns {
		if i := ColumnIndex(l.Columns, column.Name); i < 0 {
			next.Columns = append(slices.Clip(next.Columns), column)
		} else if l.Columns[i].Type != column.Type {
			return nil, fmt.Errorf("column %s of stream %s has landed as %s, not %s: %s", column.Name, stream.Name, l.Columns[i].Type, column.Type, way)
		}
	}
	if len(next.Columns) == len(l.Columns) {
		return l, nil
	}
	return &next, nil
}

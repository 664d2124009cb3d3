package admin

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/server/access"
)

// Stream is a row of cubist.streams. Its counts include what has been dropped since.
type Stream struct {
	Name  string `json:"name"`
	Topic string `json:"topic"`
	// State is starting, running, retrying or stopped.
	State      string `json:"state"`
	Partitions int64  `json:"partitions"`
	// Lag counts the committed offsets that have yet to land, as of the last answer from the brokers.
	Lag      int64     `json:"lag"`
	Events   int64     `json:"events"`
	Rejects  int64     `json:"rejects"`
	Dropped  int64     `json:"dropped_events"`
	Files    int64     `json:"files"`
	Bytes    int64     `json:"bytes"`
	LandedAt time.Time `json:"last_landed_at,omitzero"`
	Error    string    `json:"error,omitzero"`
}

// StreamPartition is a row of cubist.stream_partitions.
type StreamPartition struct {
	Stream    string `json:"stream"`
	Partition int64  `json:"partition"`
	Next      int64  `json:"next_offset"`
	End       int64  `json:"end_offset"`
	Lag       int64  `json:"lag"`
}

// Streams lists a project's streams.
func (s Caller) Streams(name string) ([]Stream, error) {
	project, err := s.Project(access.View, name)
	if err != nil {
		return nil, err
	}
	return s.streams(project), nil
}

// eachLog calls visit for those of a project's streams that it still has.
func eachLog(v *catalog.Version, project *catalog.Project, visit func(*catalog.Stream, *catalog.Log)) {
	for _, stream := range project.Source.Streams {
		if log := v.Log(project.Name, &stream); log != nil {
			visit(&stream, log)
		}
	}
}

func (s Caller) streams(project *catalog.Project) []Stream {
	rows := []Stream{}
	eachLog(s.Catalog.Current(), project, func(stream *catalog.Stream, log *catalog.Log) {
		row := Stream{
			Name: stream.Name, Topic: stream.Topic, State: "running", Partitions: int64(len(log.Partitions)), Lag: log.Lag(),
			Dropped: log.Dropped.Events, Files: int64(len(log.Files)), Error: cmp.Or(log.Stopped, log.Error),
		}
		all := log.Dropped
		for _, file := range log.Files {
			all, row.Bytes = all.Plus(file.Extent), row.Bytes+file.Bytes
		}
		if row.Events, row.Rejects = all.Events, all.Rejects; !all.Landed.IsEmpty() {
			row.LandedAt = value.ToTime(all.Landed.To - 1)
		}
		switch {
		case log.Stopped != "":
			row.State = "stopped"
		case log.Error != "":
			row.State = "retrying"
		case log.Topic == "":
			row.State = "starting"
		}
		rows = append(rows, row)
	})
	return rows
}

func (s Caller) streamPartitions(project *catalog.Project) (rows []StreamPartition) {
	eachLog(s.Catalog.Current(), project, func(stream *catalog.Stream, log *catalog.Log) {
		for _, partition := range slices.Sorted(maps.Keys(log.Partitions)) {
			p := log.Partitions[partition]
			rows = append(rows, StreamPartition{stream.Name, int64(partition), p.Next, p.End, p.End - p.Next})
		}
	})
	return rows
}

// ResumeStream lets a stopped stream go on without the events that it has found missing.
func (s Caller) ResumeStream(projectName, name string) error {
	return s.edit(access.Design, on("resume stream", projectName, name), func(e *catalog.Edit) error {
		project, err := findProject(e.Version, projectName)
		if err != nil {
			return err
		}
		var names []string
		for _, stream := range project.Source.Streams {
			log := e.Log(projectName, &stream)
			if names = append(names, stream.Name); log == nil || name != stream.Name && name != stream.String() {
				continue
			} else if log.Stopped == "" {
				return sqlerr.New(pgerrcode.ObjectNotInPrerequisiteState, "stream %q is not stopped", name)
			}
			return e.EditLog(catalog.LogKey(projectName, &stream), log, func(latest *catalog.Log) error {
				latest.Resumed = true
				return nil
			})
		}
		return unknown(pgerrcode.UndefinedObject, "stream", name, names)
	})
}

// addStreams adds to a plan what it would cost in events, which the broker may no longer have. v still has old's logs.
func (p *Plan) addStreams(v *catalog.Version, old, next *catalog.Project) {
	if old == nil {
		return
	}
	eachLog(v, old, func(stream *catalog.Stream, log *catalog.Log) {
		if kept, rejects := next.Source.StreamOf(stream.Schema, stream.Name); (kept == nil || rejects) && len(log.Files) > 0 {
			change := Change{Cube: "stream " + stream.Name, Action: Drop, Reason: "it is not in the file, so its landed events go", DropsData: true}
			for _, file := range log.Files {
				change.Bytes += file.Bytes
			}
			p.Cubes, p.DropsData, p.dropsEvents = append(p.Cubes, change), true, true
		}
		for i, change := range p.Cubes {
			cube := old.Cube(change.Cube)
			if cube == nil || !cube.Reads(*stream) || change.Action != Rebuild && change.Action != Drop ||
				len(cube.Segments) == 0 || cube.Segments[0].Range.From >= log.KeptFrom() {
				continue
			}
			p.Cubes[i].Reason += fmt.Sprintf("; it holds events that stream %s has dropped, which cannot be cubed again", stream.Name)
			p.Cubes[i].DropsData, p.DropsData, p.dropsEvents = true, true, true
		}
	})
}

package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"reflect"
	"strings"
)

// records are JSON documents by key. In a set of changes, nil removes one. The keys are:
//
//	user/NAME
//	job/ID
//	history/NUMBER
//	project/NAME
//	cube/PROJECT/NAME/SIGNATURE
//	segment/PROJECT/CUBE/SIGNATURE/ID
//	log/PROJECT/STREAM
//	landed/LOG/ID
type records map[string][]byte

// cubeRecord is a cube's state, but for its segments.
type cubeRecord struct {
	Name, Signature string
	Disabled        bool              `json:",omitempty"`
	Learned         bool              `json:",omitempty"`
	RetiredText     string            `json:",omitempty"`
	Snapshots       []*snapshotRecord `json:",omitempty"`
}

type snapshotRecord struct {
	Signature string
	Columns   []string
	Segments  []*Segment
}

// difference gives the records that turn one version into the next.
func difference(old, next *Version) (records, error) {
	changes := records{}
	err := errors.Join(
		diffMap(changes, "user/", old.Users, next.Users),
		diffMap(changes, "job/", old.Jobs, next.Jobs),
		diffMap(changes, "", changedParts(old, next), changedParts(next, old)),
		diffMap(changes, "", changedLogs(old, next), changedLogs(next, old)),
	)
	if old.History != next.History {
		err = errors.Join(err, diffMap(changes, "history/", old.History.byNumber(), next.History.byNumber()))
	}
	return changes, err
}

// diffMap adds to changes the entries in which two maps differ.
func diffMap[T any](changes records, prefix string, old, next map[string]T) error {
	for key := range old {
		if _, kept := next[key]; !kept {
			changes[prefix+key] = nil
		}
	}
	for key, entry := range next {
		// DeepEqual stops at equal pointers, which is what most entries are.
		if before, existed := old[key]; existed && reflect.DeepEqual(before, entry) {
			continue
		}
		data, err := json.Marshal(entry)
		if err != nil {
			return err
		}
		changes[prefix+key] = data
	}
	return nil
}

// loadMap decodes the records that have a prefix, by the rest of their key.
func loadMap[T any](all records, prefix string) (map[string]*T, error) {
	entries := map[string]*T{}
	for key, data := range all {
		if name, found := strings.CutPrefix(key, prefix); found {
			entries[name] = new(T)
			if err := json.Unmarshal(data, entries[name]); err != nil {
				return nil, fmt.Errorf("the catalog's record %s is damaged: %w", key, err)
			}
		}
	}
	return entries, nil
}

// changedParts gives, by key, what is stored of the projects and cubes of v that other does not share.
func changedParts(v, other *Version) map[string]any {
	parts := map[string]any{}
	for name, project := range v.Projects {
		counterpart := other.Projects[name]
		if project == counterpart {
			continue
		}
		parts["project/"+name] = project.Definition
		for _, broken := range project.Broken {
			parts[path.Join("cube", name, broken.Name)] = cubeRecord{Name: broken.Name, Disabled: broken.Disabled}
		}
		for _, cube := range project.Serving() {
			if counterpart != nil && counterpart.Find(cube.Name, cube.Signature) == cube {
				continue
			}
			key := path.Join(name, cube.Name, cube.Signature)
			parts["cube/"+key] = cube.record()
			for _, segment := range cube.Segments {
				parts["segment/"+key+"/"+segment.ID] = segment
			}
		}
	}
	return parts
}

func (c *Cube) record() cubeRecord {
	record := cubeRecord{Name: c.Name, Signature: c.Signature, Disabled: c.Disabled, Learned: c.Learned, RetiredText: c.retiredText}
	for _, snapshot := range c.Snapshots {
		var stored *snapshotRecord
		if snapshot != nil {
			stored = &snapshotRecord{Signature: snapshot.Signature, Segments: snapshot.Segments}
			for _, attribute := range snapshot.Attributes {
				stored.Columns = append(stored.Columns, snapshot.Model.Fact.Columns[attribute.Expr.Index].Name)
			}
		}
		record.Snapshots = append(record.Snapshots, stored)
	}
	return record
}

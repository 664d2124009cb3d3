package catalog

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"
)

// load makes the first version from the backend's records.
func (c *Catalog) load() error {
	number, all, err := c.backend.load()
	if err != nil {
		return err
	}
	v := &Version{Number: number, Projects: map[string]*Project{}, next: make(chan struct{})}
	if v.Users, err = loadMap[User](all, "user/"); err != nil {
		return err
	}
	if v.Jobs, err = loadMap[Job](all, "job/"); err != nil {
		return err
	}
	batches, err := loadMap[jobBatch](all, "history/")
	if err != nil {
		return err
	}
	v.History = newHistory(batches)
	if v.Logs, err = loadLogs(all); err != nil {
		return err
	}
	definitions, err := loadMap[Definition](all, "project/")
	if err != nil {
		return err
	}
	for name, definition := range definitions {
		if v.Projects[name], err = c.loadProject(all, name, *definition); err != nil {
			return fmt.Errorf("project %s: %w", name, err)
		}
	}
	c.current.Store(v)
	return c.dropUnbound(v, all)
}

func (c *Catalog) loadProject(all records, name string, definition Definition) (*Project, error) {
	project, err := c.bind(definition)
	if err != nil {
		return nil, err
	}
	if project.Name != name {
		return nil, fmt.Errorf("its definition now names the project %s", project.Name)
	}
	return c.withStates(all, project)
}

// withStates gives a project whose cubes have the states in the records.
func (c *Catalog) withStates(all records, project *Project) (*Project, error) {
	name := project.Name
	cubes, err := loadMap[cubeRecord](all, "cube/"+name+"/")
	if err != nil {
		return nil, err
	}
	segments, err := loadMap[Segment](all, "segment/"+name+"/")
	if err != nil {
		return nil, err
	}
	byCube := map[string][]*Segment{}
	for key, segment := range segments {
		byCube[path.Dir(key)] = append(byCube[path.Dir(key)], segment)
	}
	var states []cubeState
	for key, record := range cubes {
		slices.SortFunc(byCube[key], byStart)
		states = append(states, cubeState{*record, byCube[key]})
	}
	return project.inherit(states, c.bind), nil
}

func byStart(a, b *Segment) int { return cmp.Compare(a.Range.From, b.Range.From) }

// dropUnbound brings the cubes' records in line with v. They differ if a definition binds otherwise than it did, as when
// ${NAME} now names another source.
func (c *Catalog) dropUnbound(v *Version, all records) error {
	parts := changedParts(v, &Version{})
	changes := records{}
	for key := range all {
		if _, used := parts[key]; used {
			delete(parts, key)
		} else if strings.HasPrefix(key, "cube/") || strings.HasPrefix(key, "segment/") {
			changes[key] = nil
		}
	}
	if err := diffMap(changes, "", nil, parts); err != nil || len(changes) == 0 {
		return err
	}
	return c.backend.commit(v.Number, changes)
}

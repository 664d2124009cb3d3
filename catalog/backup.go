package catalog

import (
	"encoding/json"
	"fmt"
)

// Image is all that is stored of a version's users and projects.
type Image struct {
	Format  int
	Records map[string]json.RawMessage
}

// Image gives v without its jobs. Without segments, it has the cubes' definitions and none of their data.
func (v *Version) Image(segments bool) (*Image, error) {
	edit := &Edit{Version: v.successor()}
	edit.Jobs, edit.History = nil, nil
	if !segments {
		edit.Logs = nil
		if err := edit.EachCube(edit.Purge); err != nil {
			return nil, err
		}
	}
	all, err := difference(&Version{}, edit.Version)
	image := &Image{Format: format, Records: map[string]json.RawMessage{}}
	for key, data := range all {
		image.Records[key] = data
	}
	return image, err
}

// EachCube calls change for each cube of each project, up to the first error.
func (e *Edit) EachCube(change func(project, cube string) error) error {
	for name, project := range e.Projects {
		for _, cube := range project.Cubes {
			if err := change(name, cube.Name); err != nil {
				return err
			}
		}
	}
	return nil
}

// Read binds an image's users and projects as they would be in c, which stays as it is.
func (c *Catalog) Read(image *Image) (*Version, error) {
	if image.Format != format {
		return nil, errFormat(fmt.Sprint(image.Format))
	}
	all := records{}
	for key, data := range image.Records {
		all[key] = data
	}
	users, err := loadMap[User](all, "user/")
	if err != nil {
		return nil, err
	}
	definitions, err := loadMap[Definition](all, "project/")
	if err != nil {
		return nil, err
	}
	v := &Version{Users: users, Projects: map[string]*Project{}}
	if v.Logs, err = loadLogs(all); err != nil {
		return nil, err
	}
	for name, definition := range definitions {
		if v.Projects[name], err = c.loadProject(all, name, *definition); err != nil {
			return nil, fmt.Errorf("project %s: %w", name, err)
		}
	}
	return v, (&Edit{Version: v}).checkChanged(&Version{})
}

// Stored lists the cubes of v and their snapshots: all that may have files.
func (v *Version) Stored() (cubes []*Cube) {
	for _, project := range v.Projects {
		for _, cube := range project.Serving() {
			cubes = append(cubes, cube)
			for _, snapshot := range cube.Snapshots {
				if snapshot != nil {
					cubes = append(cubes, snapshot)
				}
			}
		}
	}
	return cubes
}

package catalog

import (
	"errors"
	"fmt"
	"slices"
)

// Check verifies that a version is consistent in itself. Whether its files are sound is for the store to say.
func (v *Version) Check() error { return v.checkChanged(&Version{}) }

// checkChanged checks the cubes that v does not share with old.
func (v *Version) checkChanged(old *Version) (err error) {
	for name, project := range v.Projects {
		before := old.Projects[name]
		if project == before {
			continue
		}
		for _, cube := range project.Serving() {
			if before != nil && before.Find(cube.Name, cube.Signature) == cube {
				continue
			}
			if fault := cube.check(); fault != nil {
				err = errors.Join(err, fmt.Errorf("cube %s of project %s is inconsistent: %w", cube.Name, name, fault))
			}
		}
	}
	return err
}

func (c *Cube) check() error {
	seen := map[string]bool{}
	for i, segment := range c.Segments {
		switch {
		case segment.ID == "" || seen[segment.ID]:
			return fmt.Errorf("the segment ID %q is empty or repeated", segment.ID)
		case segment.Range.IsEmpty():
			return fmt.Errorf("segment %s has an empty range", segment.ID)
		case i > 0 && c.Segments[i-1].Range.To > segment.Range.From:
			return fmt.Errorf("segments %s and %s overlap", c.Segments[i-1].ID, segment.ID)
		case segment.SourceRows > 0 && len(segment.Cuboids) == 0:
			return fmt.Errorf("segment %s has rows but no cuboid", segment.ID)
		}
		seen[segment.ID] = true
		for _, cuboid := range segment.Cuboids {
			if slices.ContainsFunc(cuboid.Attributes, func(a int) bool { return a < 0 || a >= len(c.Attributes) || c.Attributes[a].Snapshot }) {
				return fmt.Errorf("segment %s has the cuboid %v, whose attributes are not all stored ones", segment.ID, cuboid.Attributes)
			}
		}
	}
	if len(c.Snapshots) > len(c.Model.Joins) {
		return errors.New("it has more snapshots than lookups")
	}
	for _, snapshot := range c.Snapshots {
		if snapshot == nil {
			continue
		}
		if err := snapshot.check(); err != nil {
			return fmt.Errorf("snapshot of %s: %w", snapshot.Name, err)
		}
	}
	return nil
}

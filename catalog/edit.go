package catalog

import (
	"errors"
	"fmt"
	"slices"
)

// Edit is the next version, under construction. Its maps are its own, but what they point to is shared with earlier
// versions: replace an entry rather than change it.
type Edit struct {
	*Version
	bind Binder
	old  *Version // that it follows
}

// ErrGone means that the project or cube to be edited has been dropped or redefined meanwhile.
var ErrGone = errors.New("dropped or redefined meanwhile")

func (e *Edit) project(name string) (*Project, error) {
	if project := e.Projects[name]; project != nil {
		return project, nil
	}
	return nil, fmt.Errorf("project %s was %w", name, ErrGone)
}

// EditCube passes change a copy of the latest state of cube, which may come from any version and may be retiring.
// change may reorder and assign to Segments and Snapshots, but must copy a segment to alter it.
func (e *Edit) EditCube(project string, cube *Cube, change func(latest *Cube) error) error {
	old, err := e.project(project)
	if err != nil {
		return err
	}
	latest := old.Find(cube.Name, cube.Signature)
	if latest == nil {
		return fmt.Errorf("cube %s was %w", cube.Name, ErrGone)
	}
	edited := *latest
	edited.Segments, edited.Snapshots = slices.Clone(latest.Segments), slices.Clone(latest.Snapshots)
	if err := change(&edited); err != nil {
		return err
	}
	slices.SortFunc(edited.Segments, byStart)
	next := *old
	next.Cubes, next.Retiring = replaced(old.Cubes, latest, &edited), replaced(old.Retiring, latest, &edited)
	e.Projects[project] = &next
	return nil
}

func replaced(cubes []*Cube, old, next *Cube) []*Cube {
	if i := slices.Index(cubes, old); i >= 0 {
		cubes = slices.Clone(cubes)
		cubes[i] = next
	}
	return cubes
}

// ReplaceSegments publishes segments in place of every segment that they overlap.
func (e *Edit) ReplaceSegments(project string, cube *Cube, segments ...*Segment) error {
	return e.EditCube(project, cube, func(c *Cube) error {
		c.Segments = slices.DeleteFunc(c.Segments, func(old *Segment) bool {
			return slices.ContainsFunc(segments, func(s *Segment) bool { return s.Range.Overlaps(old.Range) })
		})
		c.Segments = append(c.Segments, segments...)
		return nil
	})
}

// MarkStale keeps queries from the segments with the given IDs, be they the cube's or its snapshots'.
func (e *Edit) MarkStale(project string, cube *Cube, ids ...string) error {
	mark := func(segments []*Segment) []*Segment {
		segments = slices.Clone(segments)
		for i, segment := range segments {
			if !segment.Stale && slices.Contains(ids, segment.ID) {
				stale := *segment
				stale.Stale = true
				segments[i] = &stale
			}
		}
		return segments
	}
	return e.EditCube(project, cube, func(c *Cube) error {
		c.Segments = mark(c.Segments)
		for i, snapshot := range c.Snapshots {
			if snapshot != nil {
				marked := *snapshot
				marked.Segments = mark(snapshot.Segments)
				c.Snapshots[i] = &marked
			}
		}
		return nil
	})
}

// Retire drops the retiring definition of a cube, if it has one.
func (e *Edit) Retire(project, cube string) error {
	old, err := e.project(project)
	if err != nil {
		return err
	}
	next := *old
	next.Retiring = slices.DeleteFunc(slices.Clone(old.Retiring), func(c *Cube) bool { return c.Name == cube })
	if len(next.Retiring) < len(old.Retiring) {
		e.Projects[project] = &next
	}
	return nil
}

// SetDisabled disables or enables a cube, along with its retiring definition.
func (e *Edit) SetDisabled(project, cube string, disabled bool) error {
	return e.editNamed(project, cube, func(c *Cube) error {
		c.Disabled = disabled
		return nil
	})
}

// Purge drops all of a cube's data.
func (e *Edit) Purge(project, cube string) error {
	if err := e.Retire(project, cube); err != nil {
		return err
	}
	return e.editNamed(project, cube, func(c *Cube) error {
		c.Segments, c.Snapshots = nil, nil
		return nil
	})
}

func (e *Edit) editNamed(project, name string, change func(*Cube) error) error {
	old, err := e.project(project)
	if err != nil {
		return err
	}
	if old.Cube(name) == nil {
		return fmt.Errorf("cube %s was %w", name, ErrGone)
	}
	for _, cube := range old.Serving() {
		if cube.Name == name {
			err = errors.Join(err, e.EditCube(project, cube, change))
		}
	}
	return err
}

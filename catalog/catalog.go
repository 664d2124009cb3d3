package catalog

import (
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
)

// Catalog is the series of versions. Its methods may be called concurrently.
type Catalog struct {
	backend backend
	bind    Binder
	node    *Node // nil unless the catalog is shared
	current atomic.Pointer[Version]

	mu sync.Mutex // serialises updates, and guards what follows
	// unsaved are the changes that took effect though the backend refused them. They go with the next commit.
	unsaved records
	// superseded are the earlier versions that were still pinned when last looked at.
	superseded []*Version
}

// Version is the whole catalog at one moment. Nothing in it changes.
type Version struct {
	Number   uint64
	Projects map[string]*Project
	Users    map[string]*User
	Jobs     map[string]*Job // the recent ones, by Job.Key
	History  *JobHistory
	Logs     map[string]*Log // by LogKey

	pins  atomic.Int64
	next  chan struct{}
	until uint64 // the number of the version that superseded it here; it needs the catalog's lock
}

// ErrLocked is Open's error when another process has the catalog open.
var ErrLocked = errors.New("the catalog is in use by another process")

// Open reads the catalog in dir, or starts an empty one there. Projects are bound again by bind, without their sources.
func Open(dir string, bind Binder) (*Catalog, error) {
	backend, err := openBolt(dir)
	if err != nil {
		return nil, err
	}
	c := &Catalog{backend: backend, bind: bind}
	if err := c.load(); err != nil {
		return nil, errors.Join(err, backend.close())
	}
	return c, nil
}

// Close ends the use of the catalog. Versions stay readable.
func (c *Catalog) Close() error {
	if c.node != nil {
		c.node.leave()
	}
	return c.backend.close()
}

// Current is the latest version, for a caller that reads no segment's files.
func (c *Catalog) Current() *Version { return c.current.Load() }

// Pin gives the latest version, whose segments' files are kept until Release.
func (c *Catalog) Pin() *Version {
	for {
		v := c.current.Load()
		v.pins.Add(1)
		// A pin counts only if it was taken while v was current; otherwise Live may have passed over v already.
		if c.current.Load() == v {
			return v
		}
		v.Release()
	}
}

// Release ends one Pin.
func (v *Version) Release() { v.pins.Add(-1) }

// Superseded is closed once there is a later version.
func (v *Version) Superseded() <-chan struct{} { return v.next }

// liveVersions lists the pinned versions, and last the latest.
func (c *Catalog) liveVersions() []*Version {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.forgetUnpinned()
	return append(slices.Clone(c.superseded), c.current.Load())
}

// LiveProjects lists the projects of the latest version and of every pinned one.
func (c *Catalog) LiveProjects() (projects []*Project) {
	for _, v := range c.liveVersions() {
		projects = slices.AppendSeq(projects, maps.Values(v.Projects))
	}
	return projects
}

// Live lists the cubes, snapshots included, of the latest version and of every pinned one. settled is false while an
// earlier version is pinned, and so may be keeping files that a later sweep can remove.
func (c *Catalog) Live() (cubes []*Cube, settled bool) {
	live, versions := map[*Cube]bool{}, c.liveVersions()
	for _, v := range versions {
		for _, project := range v.Projects {
			for _, cube := range project.Serving() {
				live[cube] = true
				for _, snapshot := range cube.Snapshots {
					live[snapshot] = true
				}
			}
		}
	}
	delete(live, nil)
	return slices.Collect(maps.Keys(live)), len(versions) == 1
}

func (c *Catalog) forgetUnpinned() {
	c.superseded = slices.DeleteFunc(c.superseded, func(v *Version) bool { return v.pins.Load() == 0 && !c.node.mayBeRead(v) })
}

// Update makes the next version by calling change, which must not call Update or Live. It is durable when Update
// returns nil. After an error or a panic, nothing has changed. If another node commits first, change is called again.
func (c *Catalog) Update(change func(*Edit) error) error { return c.update(change, false) }

// Insist is Update for a change that must take effect even if it cannot be stored, as on a full disk. It is then stored
// with the next update, and lost if the process ends first; so it must not add or remove a segment. On a shared
// catalog it is no more than Update.
func (c *Catalog) Insist(change func(*Edit) error) error { return c.update(change, true) }

func (c *Catalog) update(change func(*Edit) error, insist bool) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		if err := c.refresh(); err != nil {
			return err
		}
		if err := c.tryUpdate(change, insist && c.node == nil); !errors.Is(err, errOvertaken) {
			return err
		}
	}
}

func (c *Catalog) tryUpdate(change func(*Edit) error, insist bool) error {
	old := c.current.Load()
	edit := &Edit{Version: old.successor(), bind: c.bind, old: old}
	if err := change(edit); err != nil {
		return err
	}
	if err := edit.AlignLogs(); err != nil {
		return err
	}
	if err := edit.checkChanged(old); err != nil {
		return err
	}
	changes, err := difference(old, edit.Version)
	if err != nil || len(changes) == 0 {
		return err
	}
	for key, data := range c.unsaved {
		if _, superseded := changes[key]; !superseded {
			changes[key] = data
		}
	}
	switch err := c.backend.commit(edit.Number, changes); {
	case err == nil:
		c.unsaved = nil
	case insist:
		c.unsaved = changes
	default:
		return err
	}
	c.advance(old, edit.Version)
	return nil
}

func (c *Catalog) advance(old, next *Version) {
	c.current.Store(next)
	close(old.next)
	old.until, c.superseded = next.Number, append(c.superseded, old)
	c.forgetUnpinned()
}

func (v *Version) successor() *Version {
	return &Version{
		Number:   v.Number + 1,
		Projects: maps.Clone(v.Projects),
		Users:    maps.Clone(v.Users),
		Jobs:     maps.Clone(v.Jobs),
		History:  v.History,
		Logs:     maps.Clone(v.Logs),
		next:     make(chan struct{}),
	}
}

package catalog

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
)

// Refresh takes in what other nodes have changed.
func (c *Catalog) Refresh() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.refresh()
}

// refresh keeps the pointers to all that has not changed, and a project's binding unless its definition has.
func (c *Catalog) refresh() error {
	if c.node == nil {
		return nil
	}
	db, old := c.node.db, c.current.Load()
	changed, err := db.fetch()
	if err != nil || db.number == old.Number {
		return err
	}
	next, projects := old.successor(), map[string]bool{}
	next.Number = db.number
	var logs []string
	for _, key := range changed {
		switch kind, name, _ := strings.Cut(key, "/"); kind {
		case "user":
			err = reload(next.Users, name, db.all[key])
		case "job":
			err = reload(next.Jobs, name, db.all[key])
		case "history":
			batches := next.History.edited()
			err = reload(batches, name, db.all[key])
			next.History = newHistory(batches)
		case "log", "landed":
			logs = append(logs, key)
		default:
			name, _, _ = strings.Cut(name, "/")
			projects[name] = true
		}
		if err != nil {
			c.node.Log.Error().Err(err).Str("record", key).Msg("a record of the catalog is damaged")
		}
	}
	if err := reloadLogs(next.Logs, logs, db.all); err != nil {
		return err
	}
	for name := range projects {
		if slices.Contains(changed, "project/"+name) {
			delete(next.Projects, name)
		}
		c.refreshProject(next, name)
	}
	c.advance(old, next)
	return nil
}

func reload[T any](entries map[string]*T, name string, data []byte) error {
	if delete(entries, name); data == nil {
		return nil
	}
	entry := new(T)
	err := json.Unmarshal(data, entry)
	if err == nil {
		entries[name] = entry
	}
	return err
}

// refreshProject leaves out a project that does not bind here, as when this node lacks a variable that it names.
func (c *Catalog) refreshProject(v *Version, name string) {
	n, project := c.node, v.Projects[name]
	data, wasUnbound := n.db.all["project/"+name], n.unbound[name] != nil
	delete(n.unbound, name)
	if delete(v.Projects, name); data == nil {
		return
	}
	var err error
	var definition Definition
	if project != nil {
		project, err = c.withStates(n.db.all, project)
	} else if err = json.Unmarshal(data, &definition); err == nil {
		project, err = c.loadProject(n.db.all, name, definition)
	}
	if err == nil {
		v.Projects[name] = project
	} else if n.unbound[name] = fmt.Errorf("project %s: %w", name, err); !wasUnbound {
		n.Log.Error().Err(err).Str("project", name).Msg("this node cannot serve the project")
	}
}

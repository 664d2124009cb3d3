package importer

import (
	"fmt"
	"slices"
	"strings"
)

func (im *importer) write(models []*model) string {
	w := &writer{}
	w.line("# Imported from Apache Kylin's metadata by `cubist import kylin`.")
	w.field("project", im.Project)
	w.line("source: " + strings.ReplaceAll(scalar(im.Source, false), "$${", "${"))
	mixedSection(w, "models", models, (*model).dormant, func(m *model) { m.write(w) })
	streams := slices.DeleteFunc(slices.Clone(im.tables), func(t *table) bool { return t.stream == nil })
	mixedSection(w, "streams", streams, func(t *table) bool { return t.stream.dormant }, func(t *table) { t.write(w) })
	section(w, "tables", slices.DeleteFunc(slices.Clone(im.tables), func(t *table) bool { return t.stream != nil }), func(t *table) { t.write(w) })
	return w.String()
}

// mixedSection is a section whose dormant items are commented out, along with its key if they all are.
func mixedSection[T any](w *writer, key string, items []T, dormant func(T) bool, write func(T)) {
	w.silent = !slices.ContainsFunc(items, func(item T) bool { return !dormant(item) })
	section(w, key, items, func(item T) {
		w.silent = dormant(item)
		write(item)
	})
	w.silent = false
}

func (t *table) write(w *writer) {
	w.field("name", t.sql)
	if s := t.stream; s != nil {
		w.list("brokers: ", s.brokers)
		w.field("topic", s.topic)
		w.field("time", s.time)
	}
	var columns []string
	for _, c := range t.columns {
		if c.expression == "" && (t.stream == nil || !slices.Contains(timeColumns, c.name)) {
			columns = append(columns, strings.ToLower(c.name), c.sqlType)
		}
	}
	w.wrapped("columns: {", pairs(columns...), "}")
}

func (m *model) write(w *writer) {
	w.field("name", m.name)
	if from := strings.Join(m.from, " "); len(m.from) == 1 || scalar(from, false) != from {
		w.field("from", from)
	} else {
		w.line("from: >-")
		w.nested(func() {
			for _, line := range m.from {
				w.line(line)
			}
		})
	}
	w.field("where", m.where)
	if p := m.partition; p.format == "" {
		w.field("partition", p.column)
	} else {
		w.wrapped("partition: {", pairs("column", p.column, "format", p.format, "time_column", p.timeColumn), "}")
	}
	section(w, "cubes", m.cubes, func(c *cube) { c.write(w) })
}

func (c *cube) write(w *writer) {
	text := func(sql string) { w.line(scalar(sql, false)) }
	w.field("name", c.declared.Name)
	w.field("description", strings.TrimSpace(c.declared.Description))
	section(w, "dimensions", c.sqlOfAll(c.dimensions), text)
	section(w, "derived", c.derived, func(d derived) {
		if d.host.column == nil {
			text(c.sql(d.column))
		} else {
			w.wrapped("{", pairs("column", c.sql(d.column), "of", c.sql(d.host)), "}")
		}
	})
	section(w, "measures", c.measures, text)
	if c.groups == nil {
		w.list("groups: ", nil)
	}
	section(w, "groups", c.groups, func(g group) { c.writeGroup(w, g) })
	c.writeSets(w, "cuboids", c.cuboids)
	if c.shardBy.column != nil {
		w.field("shard_by", c.sql(c.shardBy))
	}
	c.policies.write(w)
}

func (c *cube) writeSets(w *writer, key string, sets [][]ref) {
	section(w, key, sets, func(set []ref) { w.list("", c.sqlOfAll(set)) })
}

func (c *cube) writeGroup(w *writer, g group) {
	w.list("includes: ", c.sqlOfAll(g.includes))
	if g.mandatory != nil {
		w.list("mandatory: ", c.sqlOfAll(g.mandatory))
	}
	c.writeSets(w, "hierarchies", g.hierarchies)
	c.writeSets(w, "joints", g.joints)
	if g.maxDimensions > 0 {
		w.line(fmt.Sprint("max_dimensions: ", g.maxDimensions))
	}
}

func (p policies) write(w *writer) {
	if p.start != "" {
		w.line("# start: " + p.start)
	}
	if p.autoMerge != nil {
		w.list("auto_merge: ", p.autoMerge)
	}
	w.field("volatile_range", p.volatile)
	w.field("retention", p.retention)
	if len(p.notify) > 0 {
		w.line("notify:")
		w.nested(func() {
			w.list("to: ", p.notify)
			w.list("events: ", p.events)
		})
	}
}

package importer

import (
	"slices"

	"github.com/cubist-db/cubist/server/kylin/metadata"
)

type cube struct {
	*model
	declared metadata.Cube

	dimensions []ref
	derived    []derived
	measures   []string
	groups     []group
	cuboids    [][]ref
	shardBy    ref
	policies   policies
}

// derived follows from a dimension: host, or if that is zero, its lookup's key.
type derived struct{ column, host ref }

func (m *model) newCube(stored file[metadata.Cube]) *cube {
	c := &cube{model: m, declared: stored.content}
	if len(c.declared.RowKey.Columns) == 0 {
		c.fault(stored.at("rowkey.rowkey_columns"), "is missing or empty")
		return c
	}
	for i, key := range c.declared.RowKey.Columns {
		if r, found := c.resolve(stored.at("rowkey.rowkey_columns[%d].column", i), key.Column, nil); found && !c.isDimension(r) {
			if c.dimensions = append(c.dimensions, r); key.ShardBy {
				c.shardBy = r
			}
		}
	}
	if len(c.declared.Measures) == 0 {
		c.fault(stored.at("measures"), "is missing or empty")
	}
	c.deriveKeys()
	for i, dimension := range c.declared.Dimensions {
		c.readDimension(stored.at("dimensions[%d]", i), dimension)
	}
	for i, measure := range c.declared.Measures {
		c.readMeasure(stored.at("measures[%d].function", i), measure)
	}
	c.readGroups(stored.place)
	c.readPolicies(stored.place)
	// Computed columns are translated now, so that their faults are known before anything is written.
	c.sqlOfAll(c.dimensions)
	for _, d := range c.derived {
		c.sql(d.column)
	}
	return c
}

func (c *cube) remark(format string, args ...any) { c.note("cube "+c.declared.Name, format, args...) }

func (c *cube) isDimension(r ref) bool { return slices.Contains(c.dimensions, r) }

func (c *cube) areDimensions(refs []ref) bool {
	return !slices.ContainsFunc(refs, func(r ref) bool { return !c.isDimension(r) })
}

func (c *cube) isAttribute(r ref) bool {
	return c.isDimension(r) || slices.ContainsFunc(c.derived, func(d derived) bool { return d.column == r })
}

func (c *cube) derive(column, host ref) {
	if !c.isAttribute(column) {
		c.derived = append(c.derived, derived{column, host})
	}
}

// deriveKeys lists the other side of each join key that is a dimension, which Kylin derives unasked.
func (c *cube) deriveKeys() {
	for _, r := range c.relations {
		for i, primary := range r.primary {
			switch foreign := r.foreign[i]; {
			case c.areDimensions(r.foreign):
				c.derive(primary, ref{})
			case r.left: // a row without a partner has only one side
			case c.isDimension(foreign):
				c.derive(primary, foreign)
			case c.isDimension(primary):
				c.derive(foreign, primary)
			}
		}
	}
}

func (c *cube) readDimension(at place, declared metadata.Dimension) {
	table, err := c.findRelation(declared.Table)
	switch {
	case err != nil:
		c.fault(at.at(".table"), "%v", err)
	case len(declared.Derived) > 0 && (table == c.relations[0] || !c.areDimensions(table.foreign) && !c.areDimensions(table.primary)):
		c.fault(at.at(".derived"), "needs a lookup whose foreign key is in rowkey.rowkey_columns, unlike %s", table.alias)
	case len(declared.Derived) > 0:
		for _, r := range c.resolveAll(at.at(".derived"), declared.Derived, table) {
			c.derive(r, ref{})
		}
	case declared.Column == nil:
		c.fault(at, "has neither column nor derived")
	default:
		if r, found := c.resolve(at.at(".column"), *declared.Column, table); found && !c.isAttribute(r) {
			c.fault(at.at(".column"), "%s is not in rowkey.rowkey_columns", r)
		}
	}
}

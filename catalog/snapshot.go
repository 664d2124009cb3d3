package catalog

import (
	"fmt"
	"slices"

	"github.com/cubist-db/cubist/internal/tree"
)

// NewSnapshot defines the snapshot of the lookup Model.Joins[join] that holds the given columns of it, in that order.
// It has no segment yet. Its signature is the same for any cube that wants those columns of that table.
func (c *Cube) NewSnapshot(join int, columns []int) *Cube {
	table := c.Model.Joins[join].Relation.Table
	lookup := tree.NewScan(1, table)
	origin := Origin{Source: c.Model.Origin.Source, Collations: c.Model.Origin.Collations}
	snapshot := &Cube{
		Name:     table.String(),
		Model:    &Model{Name: table.String(), Fact: lookup, Settings: c.Model.Settings, Origin: origin},
		Measures: []Measure{{Kind: Count}},
		Start:    NoStart,
	}
	for _, column := range columns {
		snapshot.Attributes = append(snapshot.Attributes, Attribute{Name: table.Columns[column].Name, Expr: lookup.Column(column)})
	}
	snapshot.Sign()
	return snapshot
}

// SnapshotFor finds a Snapshot attribute: the snapshot that holds it, and there the attributes of the key and of itself.
func (c *Cube) SnapshotFor(attribute *Attribute) (snapshot *Cube, key, wanted int, err error) {
	join := int(attribute.Expr.Rel) - 2
	if join < len(c.Snapshots) && c.Snapshots[join] != nil && len(c.Snapshots[join].Segments) == 1 {
		snapshot = c.Snapshots[join]
		find := func(e *tree.Expr) int {
			return slices.IndexFunc(snapshot.Attributes, func(a Attribute) bool { return a.Expr.Index == e.Index })
		}
		if key, wanted = find(c.Model.Joins[join].Keys[0].Primary), find(attribute.Expr); key >= 0 && wanted >= 0 {
			return snapshot, key, wanted, nil
		}
	}
	return nil, 0, 0, fmt.Errorf("cube %q has no snapshot that holds %s", c.Name, attribute.Name)
}

// restoreSnapshot gives nil if there was no snapshot, or if the lookup's columns are no longer those stored.
func (c *Cube) restoreSnapshot(join int, stored *snapshotRecord) *Cube {
	if stored == nil {
		return nil
	}
	var columns []int
	for _, name := range stored.Columns {
		column := slices.IndexFunc(c.Model.Joins[join].Relation.Columns, func(c tree.RelColumn) bool { return c.Name == name })
		if column < 0 {
			return nil
		}
		columns = append(columns, column)
	}
	snapshot := c.NewSnapshot(join, columns)
	if snapshot.Signature != stored.Signature {
		return nil
	}
	snapshot.Segments = stored.Segments
	return snapshot
}

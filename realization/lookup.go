package realization

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
)

// maxLookupRows bounds the snapshots that are read row by row. The source reads a larger table better, by its indexes.
const maxLookupRows = 100_000

// RowKey gives keys that make each row of a lookup a group of its own, so that an aggregate block can read its rows from
// a snapshot. They include the given columns. It is nil if no snapshot has those.
func RowKey(project *catalog.Project, lookup *tree.Relation, columns []*tree.Expr) []*tree.Expr {
	for _, c := range candidates(project, []*tree.Relation{lookup}) {
		if c.cube == c.owner || len(c.cube.Segments) != 1 || len(c.cube.Segments[0].Cuboids) != 1 {
			continue
		}
		segment := c.cube.Segments[0]
		if segment.Cuboids[0].Rows != segment.SourceRows || segment.SourceRows > maxLookupRows {
			continue
		}
		var keys []*tree.Expr
		for _, attribute := range c.cube.Attributes {
			column := lookup.Column(attribute.Expr.Index)
			if keys = append(keys, column); !column.Type.HasOneSpelling() {
				keys = append(keys, spelling(column))
			}
		}
		if !slices.ContainsFunc(columns, func(column *tree.Expr) bool { return tree.IndexOf(keys, column) < 0 }) {
			return keys
		}
	}
	return nil
}

package clickhouse

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
)

// layout is a cube's columns. A cuboid is a table of the segment's two numbers, some attributes a0, a1, ..., and the
// columns m0_0, m1_0, m1_1, ... of all measures. Each segment is one partition of it.
type layout struct {
	cube    *catalog.Cube
	codecs  []codec // by attribute
	keepers []keeper
}

// sourceRowsColumn is that of count(*), which every cube has first.
const sourceRowsColumn = "m0_0"

func layoutOf(cube *catalog.Cube) *layout {
	l := &layout{cube: cube}
	for _, attribute := range cube.Attributes {
		l.codecs = append(l.codecs, codecOf(attribute.Expr))
	}
	for _, m := range cube.Measures {
		l.keepers = append(l.keepers, keeperOf(m))
	}
	return l
}

func attributeName(attribute int) string { return fmt.Sprint("a", attribute) }

func attributeNames(attributes []int) (names []string) {
	for _, attribute := range attributes {
		names = append(names, attributeName(attribute))
	}
	return names
}

func columnName(measure, column int) string { return fmt.Sprintf("m%d_%d", measure, column) }

func inputName(measure, input int) string { return fmt.Sprintf("i%d_%d", measure, input) }

func list(items ...[]string) string { return strings.Join(slices.Concat(items...), ", ") }

// eachColumn writes something for each column of each measure.
func (l *layout) eachColumn(write func(measure int, name string, c column) string) (items []string) {
	for i, k := range l.keepers {
		for j, c := range k.columns {
			items = append(items, write(i, columnName(i, j), c))
		}
	}
	return items
}

func (l *layout) columnNames() []string {
	return l.eachColumn(func(_ int, name string, _ column) string { return name })
}

// firsts aggregate inputs into cells.
func (l *layout) firsts() []string {
	return l.eachColumn(func(measure int, _ string, c column) string {
		var inputs []string
		for i := range l.keepers[measure].inputs {
			inputs = append(inputs, inputName(measure, i))
		}
		return expand(c.first, inputs)
	})
}

// merges aggregate cells into coarser ones.
func (l *layout) merges() []string {
	return l.eachColumn(func(_ int, name string, c column) string { return c.mergeOf(name, "") })
}

// definition is what follows a cuboid's name in CREATE TABLE.
func (l *layout) definition(attributes []int) string {
	columns := []string{"term UInt32", "serial UInt64"}
	for _, attribute := range attributes {
		spec := nullable(l.codecs[attribute].spec)
		if l.codecs[attribute].form == textForm {
			spec = "LowCardinality(" + spec + ")"
		}
		columns = append(columns, attributeName(attribute)+" "+spec)
	}
	return fmt.Sprintf("(%s) ENGINE = MergeTree PARTITION BY (term, serial) ORDER BY tuple(%s)",
		list(columns, l.eachColumn(func(_ int, name string, c column) string { return name + " " + c.spec })), list(attributeNames(attributes)))
}

// digest names the table of a cuboid. It changes with anything that would make its cells mean something else.
func (l *layout) digest(attributes []int) string {
	return fmt.Sprintf("%016x", xxh3.HashString(l.cube.Signature+l.definition(attributes)+list(l.firsts())))
}

// shardKey spreads rows by shard_by if they have it, and otherwise by all their attributes. Roll-ups merge the cells of
// all shards, so no answer depends on it. raws has the SQL of each attribute.
func (l *layout) shardKey(attributes []int, raws []string) string {
	if i := slices.IndexFunc(attributes, func(a int) bool {
		return l.cube.ShardBy != nil && tree.Equal(l.cube.Attributes[a].Expr, l.cube.ShardBy)
	}); i >= 0 {
		attributes = attributes[i : i+1]
	}
	hashes := []string{"0"}
	for _, attribute := range attributes {
		hashes = append(hashes, "ifNull(cityHash64("+raws[attribute]+"), 0)")
	}
	return "cityHash64(" + list(hashes) + ")"
}

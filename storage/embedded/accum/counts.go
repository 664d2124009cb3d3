package accum

import (
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/embedded/column"
)

type counts struct {
	counts []int64
	cells  value.Vector
}

func (c *counts) Add(groups []uint32, total int, args []*value.Vector) error {
	c.counts = extend(c.counts, total, 0)
	counts := c.counts
	if len(args) == 0 || args[0].Nulls == nil && args[0].Values == nil {
		for _, group := range groups {
			counts[group]++
		}
		return nil
	}
	arg := args[0]
	for i, group := range groups {
		if (arg.Nulls == nil || !arg.Nulls[i]) && (arg.Values == nil || !arg.Values[i].IsNull()) {
			counts[group]++
		}
	}
	return nil
}

func (c *counts) Merge(groups []uint32, total int, cells *value.Vector) error {
	c.counts = extend(c.counts, total, 0)
	counts, numbers := c.counts, cells.Ints[:len(groups)]
	for i, group := range groups {
		counts[group] += numbers[i]
	}
	return nil
}

func (c *counts) Encode(groups []uint32) (*value.Vector, error) {
	c.cells.Ints = column.Pick(c.cells.Ints, c.counts, groups)
	return &c.cells, nil
}

func (c *counts) Finish(groups []uint32, rows value.Table, column int) error {
	for i, group := range groups {
		rows[i][column] = value.OfInt(c.counts[group])
	}
	return nil
}

func (c *counts) Size() int { return 8 * cap(c.counts) }

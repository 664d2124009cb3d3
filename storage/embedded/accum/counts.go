package accum

import "github.com/cubist-db/cubist/internal/value"

type counts struct {
	lane
	cells value.Vector
}

func (c *counts) Add(groups []uint32, total int, args []*value.Vector) error {
	counts, stride := c.extend(total)
	if len(args) == 0 || args[0].Nulls == nil && args[0].Values == nil {
		for _, group := range groups {
			counts[int(group)*stride]++
		}
		return nil
	}
	arg := args[0]
	for i, group := range groups {
		if (arg.Nulls == nil || !arg.Nulls[i]) && (arg.Values == nil || !arg.Values[i].IsNull()) {
			counts[int(group)*stride]++
		}
	}
	return nil
}

func (c *counts) Merge(groups []uint32, total int, cells *value.Vector) error {
	counts, stride := c.extend(total)
	addAll(counts, stride, groups, cells.Ints)
	return nil
}

func (c *counts) Encode(groups []uint32) (*value.Vector, error) {
	c.cells.Ints = c.pick(c.cells.Ints, groups)
	return &c.cells, nil
}

func (c *counts) Finish(groups []uint32, rows value.Table, column int) error {
	for i, group := range groups {
		rows[i][column] = value.OfInt(*c.at(group))
	}
	return nil
}

func (c *counts) Size() int { return 0 }

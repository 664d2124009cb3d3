package importer

import (
	"slices"

	"github.com/cubist-db/cubist/server/kylin/metadata"
)

type group struct {
	includes, mandatory []ref
	hierarchies, joints [][]ref
	maxDimensions       int64
}

func (c *cube) readGroups(at place) {
	for i, declared := range c.declared.Groups {
		c.groups = append(c.groups, c.readGroup(at.at("aggregation_groups[%d]", i), declared))
	}
	for i, names := range c.declared.Cuboids {
		members := c.members(at.at("mandatory_dimension_set_list[%d]", i), names, c.dimensions, "rowkey.rowkey_columns")
		c.addCuboid(slices.DeleteFunc(slices.Clone(c.dimensions), func(r ref) bool { return !slices.Contains(members, r) }))
	}
	if c.groups == nil {
		c.addCuboid(c.dimensions)
	}
	if len(c.declared.BlackList) > 0 {
		c.remark("cuboid_black_list is left out: the budget keeps out cuboids of little use.")
	}
}

func (c *cube) addCuboid(cuboid []ref) {
	if len(cuboid) > 0 && !slices.ContainsFunc(c.cuboids, func(other []ref) bool { return slices.Equal(other, cuboid) }) {
		c.cuboids = append(c.cuboids, cuboid)
	}
}

func (c *cube) readGroup(at place, declared metadata.Group) group {
	g := group{includes: c.members(at.at(".includes"), declared.Includes, c.dimensions, "rowkey.rowkey_columns"), maxDimensions: int64(declared.Rule.Cap)}
	if len(declared.Includes) == 0 {
		c.fault(at.at(".includes"), "is missing or empty")
	}
	g.mandatory = c.members(at.at(".select_rule.mandatory_dims"), declared.Rule.Mandatory, g.includes, "the group's includes")
	var ruled []ref
	rules := func(field string, lists [][]string) (sets [][]ref) {
		for i, names := range lists {
			at := at.at(".select_rule.%s[%d]", field, i)
			set := c.members(at, names, g.includes, "the group's includes")
			if len(set) < 2 {
				continue // it rules nothing out
			}
			if twice := slices.IndexFunc(set, func(r ref) bool { return slices.Contains(ruled, r) }); twice >= 0 {
				c.fault(at, "%s is in an earlier hierarchy or joint of the group", set[twice])
			}
			sets, ruled = append(sets, set), append(ruled, set...)
		}
		return sets
	}
	g.hierarchies, g.joints = rules("hierarchy_dims", declared.Rule.Hierarchies), rules("joint_dims", declared.Rule.Joints)
	return g
}

// members resolves names that must be among others.
func (c *cube) members(at place, names []string, among []ref, what string) (members []ref) {
	for _, r := range c.resolveAll(at, names, nil) {
		if !slices.Contains(among, r) {
			c.fault(at, "%s is not in %s", r, what)
		} else if !slices.Contains(members, r) {
			members = append(members, r)
		}
	}
	return members
}

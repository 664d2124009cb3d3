package builder

import (
	"context"
	"slices"
	"strings"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

// followsByJoins reports whether a derived column follows from its hosts as long as some lookups have unique keys, and
// lists those joins.
func followsByJoins(cube *catalog.Cube, derived catalog.Attribute) (joins []int, follows bool) {
	var hosts []*tree.Expr
	for _, host := range derived.Hosts {
		hosts = append(hosts, cube.Attributes[host].Expr)
	}
	follows = true
	var trace func(column *tree.Expr)
	trace = func(column *tree.Expr) {
		switch join := joinOf(column.Rel); {
		case tree.IndexOf(hosts, column) >= 0 || slices.Contains(joins, join):
		case column.Rel == factID || len(cube.Model.Joins[join].Keys) == 0:
			follows = false
		default:
			joins = append(joins, join)
			visitColumns(cube.Model.Joins[join].On, trace)
		}
	}
	visitColumns([]*tree.Expr{derived.Expr}, trace)
	return joins, follows
}

// checkDerivable refuses a lookup with repeated keys if a derived column relies on it.
func checkDerivable(cube *catalog.Cube, join int, rows *lookup) error {
	if !rows.repeats {
		return nil
	}
	for _, attribute := range cube.Attributes {
		if joins, follows := followsByJoins(cube, attribute); len(attribute.Hosts) > 0 && follows && slices.Contains(joins, join) {
			return sqlerr.New(pgerrcode.UniqueViolation, "derived column %s does not follow from %s: the lookup %s has repeated keys",
				attribute.Name, hostNames(cube, attribute), cube.Model.Joins[join].Relation.Table).
				WithHint("Make it a dimension, or remove the repeated keys.")
		}
	}
	return nil
}

func hostNames(cube *catalog.Cube, derived catalog.Attribute) string {
	var names []string
	for _, host := range derived.Hosts {
		names = append(names, cube.Attributes[host].Name)
	}
	return strings.Join(names, ", ")
}

// merelyDeclared reports whether an attribute is a derived column that no join vouches for.
func merelyDeclared(cube *catalog.Cube, attribute catalog.Attribute) bool {
	_, follows := followsByJoins(cube, attribute)
	return len(attribute.Hosts) > 0 && !attribute.Snapshot && !follows
}

// checkDependencies verifies the merely declared columns over all the given segments.
func (b *Builder) checkDependencies(ctx context.Context, cube *catalog.Cube, segments []*catalog.Segment) error {
	for i, attribute := range cube.Attributes {
		if !merelyDeclared(cube, attribute) {
			continue
		}
		attributes := append(slices.Clip(attribute.Hosts), i)
		rollup := &storage.Rollup{Cube: cube, Parts: smallestParts(segments, attributes), Aggregates: []storage.Aggregate{{}}}
		if len(rollup.Parts) == 0 {
			continue
		}
		for _, key := range attributes {
			rollup.Keys = append(rollup.Keys, storage.Term{Attribute: key})
		}
		rows, err := b.rollUp(ctx, rollup, nil)
		if err != nil {
			return err
		}
		if err := checkOneEach(cube, attribute, rows); err != nil {
			return err
		}
	}
	return nil
}

func smallestParts(segments []*catalog.Segment, attributes []int) (parts []storage.Part) {
	for _, segment := range segments {
		best := -1
		for i, cuboid := range segment.Cuboids {
			if holds(cuboid.Attributes, attributes) && (best < 0 || cuboid.Rows < segment.Cuboids[best].Rows) {
				best = i
			}
		}
		if best >= 0 {
			parts = append(parts, storage.Part{Segment: segment, Cuboid: best})
		}
	}
	return parts
}

// checkOneEach takes the different rows of hosts and then derived column. A NULL host identifies nothing, and is let be.
func checkOneEach(cube *catalog.Cube, derived catalog.Attribute, rows value.Table) error {
	show := func(t value.Type, v value.Value) string {
		if v.IsNull() {
			return "NULL"
		}
		return string(value.AppendText(nil, t, v, &cube.Model.Settings))
	}
	last := len(derived.Hosts)
	seen := make(map[string]value.Value, len(rows))
	var key []byte
	for _, row := range rows {
		key = key[:0]
		for i, host := range derived.Hosts {
			key = value.AppendKey(key, cube.Attributes[host].Expr.Type, row[i])
		}
		other, repeated := seen[string(key)]
		if !repeated || slices.ContainsFunc(row[:last], value.Value.IsNull) {
			seen[string(key)] = row[last]
			continue
		}
		var hosts []string
		for i, host := range derived.Hosts {
			hosts = append(hosts, show(cube.Attributes[host].Expr.Type, row[i]))
		}
		return sqlerr.New(pgerrcode.CheckViolation, "derived column %s does not follow from %s: for %s it is both %s and %s",
			derived.Name, hostNames(cube, derived), strings.Join(hosts, ", "), show(derived.Expr.Type, other), show(derived.Expr.Type, row[last])).
			WithHint("Make it a dimension.")
	}
	return nil
}

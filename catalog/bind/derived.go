package bind

import (
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// bindDerived adds the stored derived columns, then those that are read from snapshots. In that order, a change to the
// latter leaves the numbers that segments know as they were.
func (c *cube) bindDerived(declared []projectfile.Derived) error {
	var fromSnapshots []catalog.Attribute
	err := each(declared, func(item projectfile.Derived) error {
		attribute, err := c.derived(item)
		switch {
		case err != nil:
			return err
		case attribute.Snapshot:
			fromSnapshots = append(fromSnapshots, attribute)
		default:
			c.Attributes = append(c.Attributes, attribute)
		}
		return nil
	})
	c.Attributes = append(c.Attributes, fromSnapshots...)
	// A snapshot holds its lookup's key anyway, so the key comes free.
	for _, attribute := range fromSnapshots {
		join := c.Model.Joins[attribute.Expr.Rel-2]
		if key := join.Keys[0].Primary; tree.IndexOf(c.exprs, key) < 0 {
			name := quoted(join.Relation.Alias) + "." + quoted(join.Relation.Columns[key.Index].Name)
			c.Attributes = append(c.Attributes, catalog.Attribute{Name: name, Expr: key, Hosts: attribute.Hosts, Snapshot: true})
			c.exprs = append(c.exprs, key)
		}
	}
	return err
}

func (c *cube) derived(declared projectfile.Derived) (catalog.Attribute, error) {
	attribute := catalog.Attribute{Name: declared.Column.Value}
	var err error
	if attribute.Expr, err = c.newAttribute(declared.Column, "a derived column"); err != nil {
		return attribute, err
	}
	if attribute.Hosts, err = c.dimensionList(declared.Of); err != nil {
		return attribute, err
	}
	if len(declared.Of) == 0 {
		finder := hostFinder{cube: c, lookups: map[tree.RelID][]int{}}
		attribute.Hosts, _ = finder.hosts(attribute.Expr, 0)
	}
	if len(attribute.Hosts) == 0 {
		return attribute, declared.Fault("%s does not follow from any dimension of cube %s", attribute.Name, c.Name).
			Suggest("Make its table's key a dimension, or say what it follows from: {column: %s, of: DIMENSION}.", attribute.Name)
	}
	slices.Sort(attribute.Hosts)
	attribute.Hosts = slices.Compact(attribute.Hosts)
	attribute.Snapshot = c.readsFromSnapshot(attribute)
	return attribute, nil
}

func (c *cube) readsFromSnapshot(attribute catalog.Attribute) bool {
	if attribute.Expr.Kind != tree.Column || attribute.Expr.Rel == c.Model.Fact.ID || len(attribute.Hosts) != 1 {
		return false
	}
	join := c.Model.Joins[attribute.Expr.Rel-2]
	if len(join.On) != 1 || len(join.Keys) != 1 || c.dimensionOf(join.Keys[0].Foreign) != attribute.Hosts[0] {
		return false
	}
	// A query finds the snapshot's row by value.AppendKey, which must agree with the join.
	foreign, primary, schema := join.Keys[0].Foreign.Type, join.Keys[0].Primary.Type, c.model.env.Schema
	varying := func(t value.Type) bool { return t.Is(value.Text) || t.Is(value.Varchar) }
	alike := foreign.Is(primary) || foreign.IsInteger() && primary.IsInteger() || varying(foreign) && varying(primary)
	return alike && schema.Equates(foreign) && schema.Equates(primary)
}

// hostFinder finds the dimensions that decide a value, supposing that each lookup's key is unique.
type hostFinder struct {
	*cube
	lookups map[tree.RelID][]int // nil for a lookup that follows from none
}

// hosts gives the dimensions that decide e, taking the columns of the relation given as known.
func (f hostFinder) hosts(e *tree.Expr, given tree.RelID) (hosts []int, ok bool) {
	switch number := f.dimensionOf(e); {
	case e.Kind == tree.Column && e.Rel == given:
		return nil, true
	case number >= 0:
		return []int{number}, true
	case e.Kind == tree.Column && e.Rel == f.Model.Fact.ID:
		return nil, false
	case e.Kind == tree.Column:
		if _, known := f.lookups[e.Rel]; !known {
			f.lookups[e.Rel] = f.lookupHosts(f.Model.Joins[e.Rel-2])
		}
		return slices.Clone(f.lookups[e.Rel]), f.lookups[e.Rel] != nil
	}
	for _, arg := range e.Args {
		more, ok := f.hosts(arg, given)
		if !ok {
			return nil, false
		}
		hosts = append(hosts, more...)
	}
	return hosts, true
}

// lookupHosts prefers the foreign key, then the lookup's own key, then what the foreign key follows from.
func (f hostFinder) lookupHosts(join catalog.Join) (hosts []int) {
	var foreign, primary []int
	for _, key := range join.Keys {
		foreign, primary = append(foreign, f.dimensionOf(key.Foreign)), append(primary, f.dimensionOf(key.Primary))
	}
	byForeignKey := len(join.Keys) == len(join.On) && !slices.Contains(foreign, -1)
	if !byForeignKey && len(primary) > 0 && !slices.Contains(primary, -1) {
		return primary
	}
	for _, conjunct := range join.On {
		if key, isKey := keyOf(conjunct, join.Relation.ID); isKey && f.dimensionOf(key.Foreign) < 0 && f.dimensionOf(key.Primary) >= 0 {
			hosts = append(hosts, f.dimensionOf(key.Primary))
			continue
		}
		more, ok := f.hosts(conjunct, join.Relation.ID)
		if !ok {
			return nil
		}
		hosts = append(hosts, more...)
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

package realization

import (
	"cmp"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
)

// use is one of the query's tables in the role of one of the model's joins.
type use struct {
	outerJoin
	join int
	left bool
	// marked says that the cells without a partner are filtered out by a test of their own.
	marked bool
}

// matchJoins finds the model's tables in the query, and gives the conjuncts that are not their joins.
func (m *matcher) matchJoins(whole group) ([]*tree.Expr, bool) {
	m.outside = whole.clone()
	star := &m.outside
	if !m.takeFact(star) {
		if star = m.nestedStar(); star == nil {
			m.refuse(JoinMismatch, "", "%s is inside a full or nested outer join", m.model.Fact.Table)
			return nil, false
		}
	}
	for j := range m.model.Joins {
		m.takeLookups(star, j)
	}
	if m.nullable && len(star.inner)+len(star.outer) > 0 {
		m.refuse(JoinMismatch, "", "an outer join holds both %s and a table that is not in the model", m.model.Fact.Table)
		return nil, false
	}
	conjuncts := star.where
	star.where = nil
	m.needs = make([]catalog.JoinProof, len(m.model.Joins))
	for j := range m.model.Joins {
		m.prove(j, conjuncts)
	}
	for _, r := range m.outsideTables() {
		// Neither would be any quicker than the source alone.
		if m.cube != m.owner || r.Table.Is(m.model.Fact.Table) {
			m.refuseAll(JoinMismatch, "%s is joined to itself row by row", r.Table)
			return nil, false
		}
	}
	return conjuncts, true
}

func (m *matcher) takeFact(star *group) bool {
	i := slices.IndexFunc(star.inner, func(r *tree.Relation) bool { return scans(r, m.model.Fact.Table) })
	if i < 0 {
		return false
	}
	m.fact = star.inner[i]
	m.names[m.fact.ID] = m.model.Fact.ID
	star.inner = slices.Delete(star.inner, i, i+1)
	return true
}

// nestedStar looks for the fact table on the nullable side of an outer join, and leaves a nil relation in its place.
func (m *matcher) nestedStar() *group {
	for i, join := range m.outside.outer {
		// A condition on that side alone may as well filter it before the join.
		inside := normal.NulledBy(join.relation.Leaves()...)
		var filter, on []*tree.Expr
		for _, condition := range join.on {
			if condition.Contains(func(e *tree.Expr) bool { return e.Kind == tree.Column && !inside(e) }) {
				on = append(on, condition)
			} else {
				filter = append(filter, condition)
			}
		}
		if star := groupOf(join.relation, tree.NewAnd(filter...)); m.takeFact(&star) {
			m.nullable, m.outside.outer[i] = true, outerJoin{on: on}
			return &star
		}
	}
	return nil
}

// takeLookups moves each table that is joined as the model's join j from the group to m.uses.
func (m *matcher) takeLookups(star *group, j int) {
	join := m.model.Joins[j]
	first := len(m.uses)
	// A table is named only while it is tried, so that one alias cannot claim another's conditions.
	try := func(r *tree.Relation, joined func() bool) bool {
		if !scans(r, join.Relation.Table) {
			return false
		}
		m.names[r.ID] = join.Relation.ID
		defer delete(m.names, r.ID)
		return joined()
	}
	star.inner = slices.DeleteFunc(star.inner, func(r *tree.Relation) bool {
		return try(r, func() bool {
			var on []*tree.Expr
			for _, condition := range join.On {
				i := m.find(star.where, condition)
				if i < 0 {
					return false
				}
				on = append(on, star.where[i])
			}
			star.where = slices.DeleteFunc(star.where, func(e *tree.Expr) bool { return slices.Contains(on, e) })
			m.uses = append(m.uses, use{outerJoin: outerJoin{r, on}, join: j})
			return true
		})
	})
	star.outer = slices.DeleteFunc(star.outer, func(outer outerJoin) bool {
		return try(outer.relation, func() bool {
			if !m.names.SameSet(outer.on, join.On) || !m.sameSettings(tree.NewAnd(join.On...)) {
				return false
			}
			m.uses = append(m.uses, use{outerJoin: outer, join: j, left: true})
			return true
		})
	})
	for _, u := range m.uses[first:] {
		m.names[u.relation.ID] = join.Relation.ID
	}
}

// prove works out what makes the query's use of join j give the same rows as the model's.
func (m *matcher) prove(j int, conjuncts []*tree.Expr) {
	join, need, count := m.model.Joins[j], &m.needs[j], 0
	for i := range m.uses {
		u := &m.uses[i]
		if u.join != j {
			continue
		}
		count++
		switch {
		case u.left && !join.Left:
			need.Complete = true
		case !u.left && join.Left && !m.dropsUnmatched(u, conjuncts):
			u.marked = !m.allProve(j, catalog.JoinProof{Complete: true}) && m.markMatched(j)
			need.Complete = need.Complete || !u.marked
		}
	}
	need.Unique = count != 1
	need.Complete = need.Complete || count == 0 && !join.Left
}

// dropsUnmatched reports whether the rest of the query would drop the rows without a partner anyway.
func (m *matcher) dropsUnmatched(u *use, conjuncts []*tree.Expr) bool {
	fails := normal.NulledBy(u.relation).Fails
	return slices.ContainsFunc(conjuncts, fails) || slices.ContainsFunc(m.uses, func(other use) bool {
		return other.join > u.join && !other.left && slices.ContainsFunc(other.on, fails)
	})
}

// markMatched filters for the cells that found a partner in the left join j, if some attribute shows which did.
func (m *matcher) markMatched(j int) bool {
	join := m.model.Joins[j]
	var foreign []int
	for _, k := range join.Keys {
		if a := m.attributeOf(tree.NewIs(k.Primary, "not null")); a >= 0 && k.Primary.Type.HasKey() {
			m.require(m.storeFilter(m.attribute(a), true))
			return true
		}
		foreign = append(foreign, m.attributeOf(k.Foreign))
	}
	if len(foreign) > 0 && !slices.Contains(foreign, -1) && m.allProve(j, catalog.JoinProof{NoOrphans: true}) {
		for _, a := range foreign {
			m.requireNotNull(a)
		}
		return true
	}
	for i, column := range join.Relation.Table.Columns {
		isKey := slices.ContainsFunc(join.Keys, func(k catalog.JoinKey) bool { return k.Primary.Index == i })
		if a := m.attributeOf(join.Relation.Column(i)); a >= 0 && (isKey || column.NotNull) {
			m.requireNotNull(a)
			return true
		}
	}
	return false
}

func satisfies(proofs catalog.Proofs, j int, need catalog.JoinProof) bool {
	var has catalog.JoinProof
	if j < len(proofs.Joins) {
		has = proofs.Joins[j]
	}
	return (has.Unique || !need.Unique) && (has.Complete || !need.Complete) && (has.NoOrphans || has.Complete || !need.NoOrphans)
}

func (m *matcher) allProve(j int, need catalog.JoinProof) bool {
	return !slices.ContainsFunc(m.segments, func(s *catalog.Segment) bool { return !satisfies(s.Proofs, j, need) })
}

// unproven gives the reason why a segment cannot serve the query's joins, or nil.
func (m *matcher) unproven(segment *catalog.Segment) *Reason {
	for j, need := range m.needs {
		if satisfies(segment.Proofs, j, need) {
			continue
		}
		join := m.model.Joins[j]
		fault, fix := "some rows have no partner in it", "use LEFT JOIN in the model, and add the lookup's key to derived"
		if need.Unique && !satisfies(segment.Proofs, j, catalog.JoinProof{Unique: true}) {
			fault, fix = "it repeats rows", "add a model without it"
		} else if join.Left && len(join.Keys) > 0 {
			fix = addLine("dimensions", m.modelText(tree.NewIs(join.Keys[0].Primary, "not null")))
		}
		reason := m.reason(JoinUnproven, fix, "the query does not join %s as the model does (%s), and %s",
			join.Relation.Alias, m.modelText(cmp.Or(tree.NewAnd(join.On...), tree.True)), fault)
		return &reason
	}
	return nil
}

// equivalent gives the other side of the join key that a column of the query is part of, if both always hold the same.
func (m *matcher) equivalent(column *tree.Expr) (others []*tree.Expr) {
	for j, join := range m.model.Joins {
		for _, k := range join.Keys {
			other := k.Foreign
			if m.names.Same(column, k.Foreign) {
				other = k.Primary
			} else if !m.names.Same(column, k.Primary) {
				continue
			}
			if m.interchangeable(column, other) && m.keysAgree(j) && plainKey(join, k) {
				others = append(others, other)
			}
		}
	}
	return others
}

// keysAgree reports whether no cell that the query keeps has a foreign key of join j without its partner.
func (m *matcher) keysAgree(j int) bool {
	join := m.model.Joins[j]
	return !join.Left || m.allProve(j, catalog.JoinProof{Complete: true}) ||
		len(join.Keys) == 1 && m.allProve(j, catalog.JoinProof{NoOrphans: true}) ||
		slices.ContainsFunc(m.uses, func(u use) bool { return u.join == j && u.marked })
}

// plainKey reports whether the join compares a key's columns without a cast that loses anything.
func plainKey(join catalog.Join, k catalog.JoinKey) bool {
	return slices.ContainsFunc(join.On, func(e *tree.Expr) bool {
		if e.Kind != tree.Operator || e.Name != "=" {
			return false
		}
		a, b := normal.WithoutWidening(e.Args[0]), normal.WithoutWidening(e.Args[1])
		return tree.Equal(a, k.Foreign) && tree.Equal(b, k.Primary) || tree.Equal(a, k.Primary) && tree.Equal(b, k.Foreign)
	})
}

// interchangeable reports whether equal values of two columns are spelled and ordered alike.
func (m *matcher) interchangeable(a, b *tree.Expr) bool {
	x, y := a.Type, b.Type
	return x.IsInteger() && y.IsInteger() ||
		m.Env.Schema.Equates(x) && x.HasOneSpelling() && (x == y || normal.Widens(x, y) && normal.Widens(y, x))
}

func (m *matcher) joinOf(id tree.RelID) int {
	return slices.IndexFunc(m.model.Joins, func(join catalog.Join) bool { return join.Relation.ID == id })
}

// missingJoins has a reason for each of the outsideTables.
func (m *matcher) missingJoins() (reasons []Reason) {
	for _, r := range m.outsideTables() {
		reasons = append(reasons, m.reason(JoinMismatch, "add the join to the model", "%s is joined in a way that the model does not have", r.Table))
	}
	return reasons
}

// outsideTables are the source's tables that are joined but are not the model's.
func (m *matcher) outsideTables() (tables []*tree.Relation) {
	relations := slices.Clone(m.outside.inner)
	for _, join := range m.outside.outer {
		relations = append(relations, join.relation)
	}
	for _, r := range relations {
		for _, leaf := range r.Leaves() {
			if leaf.Kind == tree.TableScan {
				tables = append(tables, leaf)
			}
		}
	}
	return tables
}

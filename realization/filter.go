package realization

import (
	"slices"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

// matchFilter gives each conjunct to the store if it can, and else keeps it for the rolled-up rows.
func (m *matcher) matchFilter(conjuncts []*tree.Expr) {
	for _, conjunct := range conjuncts {
		if !m.onModelAlone(conjunct) {
			m.residual = append(m.residual, m.mustExpress(conjunct))
			continue
		}
		m.own = append(m.own, conjunct)
	}
	m.constrain()
	for _, required := range m.model.Where {
		if !m.implied(required) {
			text := m.modelText(required)
			m.refuse(FilterNotImplied, "add AND "+text+" to the query", "the model only has the rows where %s", text)
		}
	}
	for _, conjunct := range m.own {
		if !m.holdsInModel(conjunct) {
			m.matchConjunct(conjunct)
		}
	}
	m.mergeSets()
}

func (m *matcher) matchConjunct(conjunct *tree.Expr) {
	expressed, missing := m.express(conjunct)
	if missing != nil {
		whole, edge := m.splitRagged(conjunct)
		if whole == nil {
			m.lacks(missing)
			return
		}
		expressed, m.edges = whole, append(m.edges, edge)
	}
	if expressed.Kind == tree.Const {
		m.impossible = m.impossible || !expressed.Value.IsTrue()
	} else if filter := m.storeFilter(expressed, true); filter != nil {
		m.require(filter)
	} else {
		m.residual = append(m.residual, expressed)
	}
}

// onModelAlone reports whether e depends on nothing but the model's tables.
func (m *matcher) onModelAlone(e *tree.Expr) bool {
	return !e.Contains(func(part *tree.Expr) bool {
		return part.Query != nil || part.Kind == tree.Column && !m.ofModel(part)
	})
}

func (m *matcher) ofModel(column *tree.Expr) bool {
	_, ok := m.names[column.Rel]
	return ok
}

// constrain reads the query's own conjuncts as constraints, where it can.
func (m *matcher) constrain() {
	for _, conjunct := range m.own {
		if c, ok := normal.ConstraintOf(conjunct, m.Env); ok {
			m.constraints = append(m.constraints, c)
		}
	}
}

// allowed gives the values that the query lets through for the subject of a condition of the model.
func (m *matcher) allowed(condition *tree.Expr) (byQuery value.Set, byModel normal.Constraint, ok bool) {
	if byModel, ok = m.modelConstraint(condition); !ok {
		return byQuery, byModel, false
	}
	var all normal.Constraint
	var sets []value.Set
	m.constraints = slices.DeleteFunc(m.constraints, func(c normal.Constraint) bool {
		same := m.same(c.Subject, byModel.Subject)
		if same {
			all.Subject, sets = c.Subject, append(sets, c.Set)
		}
		return same
	})
	if sets == nil {
		return byQuery, byModel, false
	}
	// They stay merged, as each segment asks again.
	all.Set = value.Intersection(all.Subject.Type, sets...)
	m.constraints = append(m.constraints, all)
	return all.Set, byModel, true
}

func (m *matcher) modelConstraint(condition *tree.Expr) (normal.Constraint, bool) {
	env := *m.Env
	env.Settings = m.model.Settings
	return normal.ConstraintOf(condition, &env)
}

// implied reports whether every row that the query keeps meets a condition of the model.
func (m *matcher) implied(required *tree.Expr) bool {
	if m.find(m.own, required) >= 0 || required.Kind == tree.Const && required.Value.IsTrue() {
		return true
	}
	if byQuery, byModel, ok := m.allowed(required); ok && byQuery.Within(byModel.Subject.Type, byModel.Set) {
		return true
	}
	switch required.Kind {
	case tree.Or:
		return slices.ContainsFunc(required.Args, m.implied)
	case tree.And:
		return !slices.ContainsFunc(required.Args, func(term *tree.Expr) bool { return !m.implied(term) })
	}
	return false
}

// contradicts reports whether no row that the query keeps can meet a condition of the model.
func (m *matcher) contradicts(condition *tree.Expr) bool {
	if condition == nil {
		return false
	}
	if byQuery, byModel, ok := m.allowed(condition); ok {
		return byQuery.Intersect(byModel.Subject.Type, byModel.Set).IsEmpty()
	}
	switch condition.Kind {
	case tree.And:
		return slices.ContainsFunc(condition.Args, m.contradicts)
	case tree.Or:
		return !slices.ContainsFunc(condition.Args, func(term *tree.Expr) bool { return !m.contradicts(term) })
	}
	return false
}

// holdsInModel reports whether a conjunct of the query is true of every row of the model.
func (m *matcher) holdsInModel(conjunct *tree.Expr) bool {
	return slices.ContainsFunc(m.model.Where, func(condition *tree.Expr) bool {
		if m.same(conjunct, condition) {
			return true
		}
		byModel, ok := m.modelConstraint(condition)
		byQuery, alsoOK := normal.ConstraintOf(conjunct, m.Env)
		return ok && alsoOK && m.same(byQuery.Subject, byModel.Subject) && byModel.Set.Within(byModel.Subject.Type, byQuery.Set)
	})
}

// require adds a conjunct to the store's filter.
func (m *matcher) require(filter *storage.Filter) { m.filters = append(m.filters, filter) }

// mergeSets leaves each attribute at most one set among the conjuncts of the store's filter.
func (m *matcher) mergeSets() {
	sets := map[int][]value.Set{}
	m.filters = slices.DeleteFunc(m.filters, func(f *storage.Filter) bool {
		if f.Set == nil {
			return false
		}
		sets[f.Attribute] = append(sets[f.Attribute], *f.Set)
		return len(sets[f.Attribute]) > 1
	})
	for _, f := range m.filters {
		if f.Set != nil {
			merged := value.Intersection(m.cube.Attributes[f.Attribute].Expr.Type, sets[f.Attribute]...)
			f.Set = &merged
		}
	}
}

func (m *matcher) requireNotNull(attribute int) {
	column := m.attribute(attribute)
	if column.Type.HasOrder() {
		m.require(&storage.Filter{Term: storage.Term{Attribute: attribute}, Set: &value.Everything})
	} else {
		m.require(&storage.Filter{Term: storage.Term{Attribute: attribute, Expr: tree.NewIs(column, "not null")}})
	}
}

// storeFilter is the filter for the cells in which a condition on attributes has the given truth, or nil.
func (m *matcher) storeFilter(e *tree.Expr, truth bool) *storage.Filter {
	if attribute, single := soleAttribute(e); single {
		if !truth {
			e = tree.NewNot(e)
		}
		if test := testOf(attribute, e, m.Env); test.Set != nil || !m.Late {
			return test
		}
		return nil
	}
	if e.Kind == tree.Not {
		return m.storeFilter(e.Args[0], !truth)
	}
	if e.Kind != tree.And && e.Kind != tree.Or {
		return nil
	}
	terms := make([]*storage.Filter, len(e.Args))
	for i, arg := range e.Args {
		if terms[i] = m.storeFilter(arg, truth); terms[i] == nil {
			return nil
		}
	}
	if (e.Kind == tree.And) == truth {
		return &storage.Filter{All: terms}
	}
	return &storage.Filter{Any: terms}
}

// testOf is the filter for a condition on one attribute: a set of its values, where that is known.
func testOf(attribute int, condition *tree.Expr, env *eval.Env) *storage.Filter {
	if c, ok := normal.ConstraintOf(condition, env); ok && c.Subject.Kind == tree.Column {
		return &storage.Filter{Term: storage.Term{Attribute: attribute}, Set: &c.Set}
	}
	return &storage.Filter{Term: storage.Term{Attribute: attribute, Expr: condition}}
}

// soleAttribute reports whether e depends on one attribute and on nothing else.
func soleAttribute(e *tree.Expr) (attribute int, ok bool) {
	attribute = -1
	mixed := e.Contains(func(part *tree.Expr) bool {
		if part.Kind != tree.Column {
			return part.Query != nil || part.Kind == tree.Aggregate || part.ReturnsSet
		}
		other := part.Rel != attributeRel || attribute >= 0 && attribute != part.Index
		attribute = part.Index
		return other
	})
	return attribute, !mixed && attribute >= 0
}

func appendTested(attributes []int, filter *storage.Filter) []int {
	if filter == nil {
		return attributes
	}
	if filter.All == nil && filter.Any == nil {
		return append(attributes, filter.Attribute)
	}
	for _, term := range slices.Concat(filter.All, filter.Any) {
		attributes = appendTested(attributes, term)
	}
	return attributes
}

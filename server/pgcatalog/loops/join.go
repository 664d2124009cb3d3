package loops

import (
	"math"
	"slices"

	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown/duck/driver"
)

// maxJoined bounds the work of ordering one FROM clause.
const maxJoined = 32

// loop puts each combination of its relations' rows in the frame, and calls next.
type loop func(next func() error) error

// term is a conjunct, with the relations that it reads.
type term struct {
	*tree.Expr
	reads []tree.RelID
}

// factor is a part of a FROM clause that may be joined at any point after the relations that it needs: one relation, or
// the right side of a left join.
type factor struct {
	*tree.Relation
	outer bool
	on    *tree.Expr
	needs []tree.RelID
}

// joining is a FROM clause that is being put in order.
type joining struct {
	*machine
	factors []factor
	terms   []term
	pending map[tree.RelID]bool // the relations that are not joined yet
}

func columnsRead(visit func(func(*tree.Expr))) (relations []tree.RelID) {
	visit(func(e *tree.Expr) {
		if e.Kind == tree.Column && !slices.Contains(relations, e.Rel) {
			relations = append(relations, e.Rel)
		}
	})
	return relations
}

// from compiles a FROM clause, which may be nil, and its condition. It takes the most selective step first, each time.
func (m *machine) from(r *tree.Relation, where *tree.Expr) loop {
	j := &joining{machine: m, pending: map[tree.RelID]bool{}}
	for _, leaf := range r.Leaves() {
		j.pending[leaf.ID] = true
	}
	j.addTerms(where)
	j.add(r)
	m.require(len(j.pending) <= maxJoined)
	loops := []loop{j.filter()}
	for len(j.factors) > 0 && !m.declined {
		best, probe := j.choose()
		f := j.factors[best]
		j.factors = slices.Delete(j.factors, best, best+1)
		if f.outer {
			loops = append(loops, m.optional(f))
		} else {
			loops = append(loops, m.scan(f.Relation, probe))
		}
		for _, leaf := range f.Leaves() {
			delete(j.pending, leaf.ID)
		}
		loops = append(loops, j.filter())
	}
	return func(next func() error) error {
		for _, outer := range slices.Backward(loops) {
			inner := next
			next = func() error { return outer(inner) }
		}
		return next()
	}
}

func (j *joining) addTerms(e *tree.Expr) {
	for _, conjunct := range tree.Conjuncts(e) {
		j.terms = append(j.terms, term{conjunct, columnsRead(conjunct.Visit)})
	}
}

func (j *joining) add(r *tree.Relation) {
	switch {
	case r == nil:
	case r.Kind == tree.InnerJoin:
		j.add(r.Left)
		j.add(r.Right)
		j.addTerms(r.On)
	case r.Kind == tree.LeftJoin:
		j.add(r.Left)
		j.addFactor(factor{Relation: r.Right, outer: true, on: r.On})
	case r.Kind == tree.FullJoin:
		j.require(false)
	default:
		j.addFactor(factor{Relation: r})
	}
}

func (j *joining) addFactor(f factor) {
	f.needs = columnsRead(func(visit func(*tree.Expr)) {
		(&tree.Query{From: f.Relation, Where: f.on}).Contains(func(e *tree.Expr) bool { visit(e); return false })
	})
	for _, leaf := range f.Leaves() {
		f.needs = slices.DeleteFunc(f.needs, func(id tree.RelID) bool { return id == leaf.ID })
	}
	j.factors = append(j.factors, f)
}

func (j *joining) ready(relations []tree.RelID) bool {
	return !slices.ContainsFunc(relations, func(id tree.RelID) bool { return j.pending[id] })
}

// filter takes the terms that can be tested by now.
func (j *joining) filter() loop {
	var due []*tree.Expr
	j.terms = slices.DeleteFunc(j.terms, func(t term) bool {
		if j.ready(t.reads) {
			due = append(due, t.Expr)
		}
		return j.ready(t.reads)
	})
	holds := j.condition(tree.NewAnd(due...))
	return func(next func() error) error {
		if ok, err := holds(); !ok {
			return err
		}
		return next()
	}
}

// probe looks a value, or each element of an array, up in an index.
type probe struct {
	index   map[string]value.Table
	sought  *tree.Expr
	isArray bool
}

// unknownRows is what a subquery or function is taken to give.
const unknownRows = 10

// choose finds the factor that gives the fewest rows for each combination so far. A left join filters nothing, so it waits.
func (j *joining) choose() (best int, bestProbe *probe) {
	fewest := math.Inf(1)
	for i, f := range j.factors {
		var p *probe
		rows := float64(unknownRows)
		switch {
		case !j.ready(f.needs):
			continue
		case f.outer:
			rows = j.outerCost(f)
		case f.Kind == tree.Input:
			p, rows = j.bestProbe(f.Relation)
		}
		if rows < fewest {
			best, bestProbe, fewest = i, p, rows
		}
	}
	return best, bestProbe
}

// outerCost puts a left join last, unless a term may need it to find the rows of another relation.
func (j *joining) outerCost(f factor) float64 {
	for _, leaf := range f.Leaves() {
		if slices.ContainsFunc(j.terms, func(t term) bool { return len(t.reads) > 1 && slices.Contains(t.reads, leaf.ID) }) {
			return unknownRows
		}
	}
	return math.MaxFloat64
}

func (j *joining) bestProbe(r *tree.Relation) (best *probe, rows float64) {
	input := j.inputs[r.Slot]
	rows = float64(len(input.Rows))
	for _, t := range j.terms {
		if input.Index == nil || t.Name != "=" || t.Kind != tree.Operator && t.Kind != tree.Any || !slices.Contains(t.reads, r.ID) {
			continue
		}
		column, sought := unwrapped(t.Args[0]), t.Args[1]
		if t.Kind == tree.Operator && column.Rel != r.ID {
			column, sought = unwrapped(t.Args[1]), t.Args[0]
		}
		soughtType := sought.Type
		if t.Kind == tree.Any {
			soughtType, _ = soughtType.Element()
		}
		if class := keyClass(column.Type); column.Kind != tree.Column || column.Rel != r.ID || class == 0 || class != keyClass(soughtType) ||
			!j.ready(columnsRead(sought.Visit)) {
			continue
		}
		p := &probe{input.Index(column.Index), sought, t.Kind == tree.Any}
		if found := p.estimate(len(input.Rows)); found < rows {
			best, rows = p, found
		}
	}
	return best, rows
}

// unwrapped looks through the casts that leave a value's Key as it is.
func unwrapped(e *tree.Expr) *tree.Expr {
	for e.Kind == tree.Collate || e.Kind == tree.Cast && keyClass(e.Type) == keyClass(e.Args[0].Type) && (driver.IsIdentifier(e.Type) || e.Type.Is(value.Text)) {
		e = e.Args[0]
	}
	return e
}

func (p *probe) estimate(rows int) float64 {
	if p.sought.Kind != tree.Const {
		return float64(rows) / float64(max(1, len(p.index)))
	}
	found, _ := p.find(p.sought.Value) // an error comes again when it runs
	return float64(len(found))
}

func (p *probe) find(v value.Value) (rows value.Table, err error) {
	switch {
	case v.IsNull():
		return nil, nil
	case !p.isArray:
		return p.index[Key(v)], nil
	}
	elements, err := elementsOf(p.sought.Type, v)
	seen := map[string]bool{}
	for _, element := range elements {
		if key := Key(element); !element.IsNull() && !seen[key] {
			rows, seen[key] = append(rows, p.index[key]...), true
		}
	}
	return rows, err
}

func (p *probe) rows(m *machine, sought eval.Func) rowsFunc {
	return func() (value.Table, error) {
		v, err := sought(m.frame)
		if err != nil {
			return nil, err
		}
		return p.find(v)
	}
}

// scan loops over one relation: all of it, or what p finds.
func (m *machine) scan(r *tree.Relation, p *probe) loop {
	rows, used := m.relation(r), m.usedOf(r.ID)
	if p != nil {
		rows = p.rows(m, m.expr(p.sought))
	}
	return func(next func() error) error {
		table, err := rows()
		if err == nil {
			err = m.spend(1 + len(table))
		}
		for i := 0; err == nil && i < len(table); i++ {
			for _, column := range *used {
				m.frame[column.slot] = table[i][column.index]
			}
			if err = next(); err == nil {
				err = m.spend(0)
			}
		}
		return err
	}
}

// optional loops over the right side of a left join.
func (m *machine) optional(f factor) loop {
	matches, leaves := m.from(f.Relation, f.on), f.Leaves()
	return func(next func() error) error {
		matched := false
		if err := matches(func() error { matched = true; return next() }); err != nil || matched {
			return err
		}
		for _, leaf := range leaves {
			for _, column := range *m.usedOf(leaf.ID) {
				m.frame[column.slot] = value.Null
			}
		}
		return next()
	}
}

package importer

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/cubist-db/cubist/internal/suggest"
	"github.com/cubist-db/cubist/server/kylin/hive"
	"github.com/cubist-db/cubist/server/kylin/metadata"
)

// relation is a table under its alias in a model.
type relation struct {
	*table
	alias string
	added []*column // the model's computed columns
	// The rest describes its join.
	left             bool
	primary, foreign []ref
}

// ref is a column of a relation. The zero ref stands for one that was not found.
type ref struct {
	relation *relation
	*column
}

func (r ref) String() string { return r.relation.alias + "." + r.name }

func (r *relation) find(name string) ref {
	if c := cmp.Or(findColumn(r.added, name), r.column(name)); c != nil {
		return ref{r, c}
	}
	return ref{}
}

// findRelation takes an alias, or the name of a table that the model uses once.
func (m *model) findRelation(name string) (found *relation, err error) {
	name = canonical(name)
	for _, r := range m.relations {
		switch {
		case r.alias == name:
			return r, nil
		case r.identity != name && r.name != name:
		case found != nil:
			err = fmt.Errorf("model %s joins %s more than once: name it by its alias", m.name, name)
		default:
			found = r
		}
	}
	if found == nil {
		return nil, fmt.Errorf("model %s has no table %q", m.name, name)
	}
	return found, err
}

// findColumn reads COLUMN, ALIAS.COLUMN or DB.TABLE.COLUMN. A bare name is looked for in near, which may be nil, and then
// in the fact table and the lookups in turn.
func (m *model) findColumn(written string, near *relation) (ref, error) {
	name, candidates := canonical(written), m.relations
	if dot := strings.LastIndex(name, "."); dot >= 0 {
		r, err := near, error(nil)
		if near == nil || near.identity != name[:dot] {
			r, err = m.findRelation(name[:dot])
		}
		if err != nil {
			return ref{}, err
		}
		name, candidates = name[dot+1:], []*relation{r}
	} else if near != nil {
		candidates = append([]*relation{near}, candidates...)
	}
	var known []string
	for _, r := range candidates {
		if found := r.find(name); found.column != nil {
			return found, nil
		}
		for _, c := range r.columns {
			known = append(known, c.name)
		}
	}
	err := fmt.Errorf("model %s has no column %q", m.name, written)
	if nearest, ok := suggest.Nearest(name, known); ok {
		err = fmt.Errorf("%w; did you mean %s?", err, nearest)
	}
	return ref{}, err
}

// resolve is findColumn that records a fault.
func (m *model) resolve(at place, written string, near *relation) (r ref, found bool) {
	r, err := m.findColumn(written, near)
	if err != nil {
		m.fault(at, "%v", err)
	}
	return r, err == nil
}

func (m *model) resolveAll(at place, written []string, near *relation) (refs []ref) {
	for i, name := range written {
		if r, found := m.resolve(at.at("[%d]", i), name, near); found {
			refs = append(refs, r)
		}
	}
	return refs
}

func (m *model) addComputed(at place, declared metadata.ComputedColumn) {
	r, err := m.findRelation(cmp.Or(declared.Alias, declared.Table))
	if err != nil {
		m.fault(at.at(".tableAlias"), "%v", err)
		return
	}
	name := canonical(declared.Name)
	r.added = append(r.added, &column{at.at(".expression"), name, m.sqlType(at.at(".datatype"), name, declared.Datatype), declared.Expression})
}

// translation is what a computed column stands for, or why it has none.
type translation struct {
	hive.Expr
	err error
}

// expr names a column, or writes a computed one out.
func (m *model) expr(r ref) (hive.Expr, error) {
	if r.expression == "" {
		return hive.Expr{SQL: identifier(r.relation.alias) + "." + identifier(r.name), Kind: r.kind()}, nil
	}
	if _, begun := m.computed[r]; !begun {
		m.computed[r] = translation{err: errors.New("the computed column " + r.name + " is made of itself")}
		e, err := m.translate(r.expression, r.relation)
		if m.computed[r] = (translation{e, err}); err != nil {
			m.fault(r.place, "%v", err)
		}
		m.note("model "+m.name, "The computed column %s is written out as %s. Queries must use that expression, not the name.", r, e.SQL)
	}
	return m.computed[r].Expr, m.computed[r].err
}

func (m *model) translate(sql string, near *relation) (hive.Expr, error) {
	return hive.Translate(sql, func(name string) (hive.Expr, error) {
		r, err := m.findColumn(name, near)
		if err != nil {
			return hive.Expr{}, err
		}
		return m.expr(r)
	})
}

// sql is expr for callers that leave a fault to be reported at the computed column.
func (m *model) sql(r ref) string {
	e, _ := m.expr(r)
	return e.SQL
}

func (m *model) sqlOfAll(refs []ref) []string {
	texts := make([]string, len(refs))
	for i, r := range refs {
		texts[i] = m.sql(r)
	}
	return texts
}

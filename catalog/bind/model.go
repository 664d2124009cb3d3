package bind

import (
	"errors"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/projectfile"
	"github.com/cubist-db/cubist/internal/binder"
	"github.com/cubist-db/cubist/internal/eval"
	"github.com/cubist-db/cubist/internal/normal"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// model is a model with the scope in which its expressions are bound.
type model struct {
	*catalog.Model
	from *binder.From
	env  *eval.Env
}

func bindModel(project *catalog.Project, declared projectfile.Model, env *eval.Env) (*model, error) {
	scope := binder.Scope{Database: project.Name, Schema: project.Schema, SearchPath: []string{defaultSchema}}
	from, err := scope.BindFrom(declared.From.Value)
	if err != nil {
		return nil, declared.From.Wrap(err)
	}
	m := &model{from: from, env: env, Model: &catalog.Model{
		Name:     declared.Name.Value,
		Settings: project.Settings,
		Origin:   catalog.Origin{Source: project.Source, Collations: project.Schema.Collations},
	}}
	if err := m.addTables(from.Relation, declared.From); err != nil {
		return nil, err
	}
	if err := errors.Join(m.bindWhere(declared.Where), m.bindPartition(declared.Partition), m.bindChanges(declared.Changes)); err != nil {
		return nil, err
	}
	if err := m.bindStream(project.Source, declared); err != nil {
		return nil, err
	}
	return m, nil
}

// addTables takes the fact table and the joins from a FROM clause, which must be a chain of tables.
func (m *model) addTables(r *tree.Relation, declared projectfile.Text) error {
	table := r
	if r.IsJoin() {
		if err := m.addTables(r.Left, declared); err != nil {
			return err
		}
		table = r.Right
	}
	next := tree.RelID(1)
	if r.IsJoin() {
		next = tree.RelID(len(m.Joins) + 2)
	}
	switch {
	case !table.IsJoin() && !table.IsWholeTable():
		return declared.Fault("a model joins only whole tables and views").Suggest("Make a view of the subquery or function at the source.")
	case table.ID != next || r.Kind == tree.FullJoin:
		return declared.Fault("a model cannot have a RIGHT, FULL or bracketed join").
			Suggest("Put the fact table first, then one JOIN or LEFT JOIN for each lookup.")
	case !r.IsJoin():
		m.Fact = table
		return nil
	case r.On == nil:
		return declared.Fault("%s is joined without a condition", table.Alias).Suggest("Write JOIN %s ON ...", table.Alias)
	}
	if err := checkRowExpr(r.On, declared, "a join"); err != nil {
		return err
	}
	join := catalog.Join{Relation: table, Left: r.Kind == tree.LeftJoin, On: tree.Conjuncts(normal.Expr(r.On, m.env))}
	for _, conjunct := range join.On {
		if key, ok := keyOf(conjunct, table.ID); ok {
			join.Keys = append(join.Keys, key)
		}
	}
	m.Joins = append(m.Joins, join)
	return nil
}

// keyOf recognises an equality between a column of the lookup and one of an earlier relation.
func keyOf(conjunct *tree.Expr, lookup tree.RelID) (key catalog.JoinKey, ok bool) {
	if conjunct.Kind != tree.Operator || conjunct.Name != "=" || len(conjunct.Args) != 2 {
		return key, false
	}
	for _, side := range conjunct.Args {
		for side.Kind == tree.Cast && side.Implicit {
			side = side.Args[0]
		}
		switch {
		case side.Kind != tree.Column:
		case side.Rel == lookup:
			key.Primary = side
		default:
			key.Foreign = side
		}
	}
	return key, key.Primary != nil && key.Foreign != nil
}

func (m *model) bindWhere(declared projectfile.Text) error {
	if !declared.Given() {
		return nil
	}
	filter, err := m.rowExpr(declared, "a model's filter")
	if err != nil {
		return err
	}
	if !filter.Type.Is(value.Bool) {
		return declared.Fault("where must be a condition, not a value of type %s", filter.Type)
	}
	m.Where = slices.DeleteFunc(tree.Conjuncts(filter), func(e *tree.Expr) bool { return tree.Equal(e, tree.True) })
	return nil
}

func (m *model) bindPartition(declared *projectfile.Partition) error {
	if declared == nil {
		return nil
	}
	column, err := m.rowExpr(declared.Column, "a partition")
	if err != nil {
		return err
	}
	m.Origin.PartitionBy, m.Origin.PartitionFormat = []*tree.Expr{column}, declared.Format.Value
	var timeColumn *tree.Expr
	if declared.TimeColumn.Given() {
		if timeColumn, err = m.rowExpr(declared.TimeColumn, "a partition"); err != nil {
			return err
		}
		m.Origin.PartitionBy = append(m.Origin.PartitionBy, timeColumn)
	}
	if m.Partition, err = catalog.NewPartition(column, timeColumn, declared.Format.Value, m.Settings); err != nil {
		return declared.Column.Wrap(err)
	}
	return nil
}

func (m *model) bindChanges(declared projectfile.Text) (err error) {
	if !declared.Given() {
		return nil
	}
	if m.Changes, err = m.rowExpr(declared, "changes"); err != nil {
		return err
	}
	if column := m.Changes; column.Kind != tree.Column || column.Rel != m.Fact.ID || !column.Type.IsInstant() && !column.Type.IsExact() {
		return declared.Fault("changes must be a date, timestamp or number column of %s", m.Fact.Alias).
			Suggest("Name one that rises whenever a row is inserted or updated.")
	}
	return nil
}

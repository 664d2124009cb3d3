package binder

import (
	"sync"

	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// derivations holds the bound SQL of each derivationKey.
var derivations sync.Map

type derivationKey struct {
	sql  string
	from value.Type
}

// derivedColumn gives the expression that a derived column of r stands for, so that it matches wherever that does.
func (b *binder) derivedColumn(r *tree.Relation, derived *tree.Derivation) *tree.Expr {
	key := derivationKey{derived.SQL, r.Columns[derived.Column].Type}
	bound, known := derivations.Load(key)
	if !known {
		table := &tree.Table{Schema: "public", Name: "t", Columns: []tree.TableColumn{{Name: tree.DerivedFrom, Type: key.from}}}
		from, err := Scope{Schema: &tree.Schema{Tables: []*tree.Table{table}}}.BindFrom(table.String())
		if err == nil {
			bound, err = from.BindExpr(derived.SQL)
		}
		if err != nil {
			b.unsupported(nowhere, "the derived column "+derived.SQL)
		}
		derivations.Store(key, bound)
	}
	return bound.(*tree.Expr).Replace(func(e *tree.Expr) *tree.Expr {
		if e.Kind == tree.Column {
			return r.Column(derived.Column)
		}
		return nil
	})
}

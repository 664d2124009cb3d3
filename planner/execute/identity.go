package execute

import (
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// identity tells rows apart by some of their columns.
type identity struct {
	positions []int
	types     []value.Type
}

// identity adds to a row's expressions any of the keys that it lacks.
func (c *compiler) identity(keys []*tree.Expr, exprs *[]*tree.Expr) (id identity, ok bool) {
	for _, key := range keys {
		if !c.env.Schema.Equates(key.Type) {
			return id, false
		}
		id.positions, id.types = append(id.positions, tree.Intern(exprs, key)), append(id.types, key.Type)
	}
	return id, true
}

func (id identity) appendKey(key []byte, row []value.Value) []byte {
	for i, position := range id.positions {
		key = value.AppendKey(key, id.types[i], row[position])
	}
	return key
}

// firsts keeps the first row of each identity.
func (id identity) firsts(table value.Table) value.Table {
	seen := map[string]bool{}
	var key []byte
	kept := table[:0]
	for _, row := range table {
		if key = id.appendKey(key[:0], row); !seen[string(key)] {
			seen[string(key)], kept = true, append(kept, row)
		}
	}
	return kept
}

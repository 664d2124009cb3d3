package query

import (
	"context"
	"fmt"
	"slices"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/dict"
)

// view is how a term's values follow from one column of a cuboid.
type view struct {
	position int
	size     int      // of the column's own dictionary
	mapping  []uint32 // from the column's codes to those of values; nil if they are the same
	values   *dict.Dictionary
	// id is the same for views whose mapping and values are.
	id dict.ID
	// lasting says that the mapping and values would be the same in any later roll-up.
	lasting bool
}

// viewOf finds a term in one part.
func (p *preparer) viewOf(ctx context.Context, part *part, term storage.Term) (view, error) {
	attribute, stored := &p.cube.Attributes[term.Attribute], term.Attribute
	if attribute.Snapshot {
		stored = attribute.Hosts[0]
	}
	v := view{position: slices.Index(part.source.Cuboid.Attributes, stored), lasting: true}
	if v.position < 0 {
		return v, fmt.Errorf("the cuboid that was chosen from cube %q does not have %s", p.cube.Name, attribute.Name)
	}
	var err error
	if v.values, err = part.file.Dictionaries[stored].Load(p.cube.Attributes[stored].Expr.Type); err != nil {
		return v, err
	}
	v.size, v.id = v.values.Len(), v.values.ID
	if attribute.Snapshot {
		if err := p.throughSnapshot(&v, attribute); err != nil {
			return v, err
		}
		// A calendar may have centuries, of which the facts have a few years.
		if term.Expr != nil && 2*v.size*len(p.cube.Segments) < v.values.Len() {
			if err := p.keepReached(&v); err != nil {
				return v, err
			}
		}
	}
	if term.Expr != nil {
		err = p.throughExpr(ctx, &v, term.Expr)
	}
	return v, err
}

// keepReached leaves a view only those of its values that its mapping leads to.
func (p *preparer) keepReached(v *view) error {
	v.id = v.id.Derive([]byte("reached"))
	reached, err := remember(p, v.id, true, func() (*translation, error) {
		values := make([]value.Value, len(v.mapping))
		for i, code := range v.mapping {
			values[i] = v.values.Value(code)
		}
		dictionary, codes := dict.Of(v.values.Type, values)
		return &translation{mapping: codes, values: dictionary}, nil
	})
	if err == nil {
		v.mapping, v.values = reached.mapping, reached.values
	}
	return err
}

// translation takes the codes of one dictionary to those of another.
type translation struct {
	mapping []uint32
	values  *dict.Dictionary
}

func (t *translation) size() int {
	if t.values == nil {
		return 4 * len(t.mapping)
	}
	return 4*len(t.mapping) + t.values.Values.Size()
}

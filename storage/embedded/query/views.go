package query

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/dict"
	"github.com/cubist-db/cubist/storage/embedded/intern"
	"github.com/cubist-db/cubist/storage/embedded/segment"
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

func (p *preparer) throughExpr(ctx context.Context, v *view, expr *tree.Expr) error {
	spelled, known := p.spellings[expr]
	if !known {
		spelled = spelling{id: dict.ID{}.Derive(appendExpr(nil, expr)), lasting: expr.MaxVolatility() == tree.Immutable}
		p.spellings[expr] = spelled
	}
	v.id, v.lasting = v.id.With(spelled.id), spelled.lasting
	results, err := remember(p, v.values.ID.With(spelled.id), v.lasting, func() (*translation, error) {
		return p.translate(ctx, expr, v.values)
	})
	if err == nil {
		v.mapping, v.values = dict.Compose(v.mapping, results.mapping), results.values
	}
	return err
}

// translate evaluates an expression for each value of a dictionary, a part at a time, since most have few results.
func (p *preparer) translate(ctx context.Context, expr *tree.Expr, from *dict.Dictionary) (*translation, error) {
	const valuesAtOnce = 64 << 10
	results, codes := dict.NewBuilder(expr.Type), make([]uint32, from.Len())
	inputs := make([]value.Value, min(valuesAtOnce, len(codes)))
	for start := 0; start < len(codes); start += valuesAtOnce {
		inputs = inputs[:min(valuesAtOnce, len(codes)-start)]
		for i := range inputs {
			inputs[i] = from.Value(uint32(start + i))
		}
		outputs, err := p.evaluate(ctx, expr, inputs)
		if err != nil {
			return nil, err
		}
		results.Add(&value.Vector{Type: expr.Type, Values: outputs}, codes[start:][:len(inputs)])
		if start > 0 && p.translated+int64(results.Size()) > p.memory {
			return nil, storage.ErrMemory
		}
	}
	values, mapping := results.Finish()
	if p.translated += int64(values.Values.Size()); p.translated > p.memory {
		return nil, storage.ErrMemory
	}
	column.Translate(codes, mapping)
	return &translation{mapping: codes, values: values}, ctx.Err()
}

// spelling identifies an expression of one column, whatever that is called.
type spelling struct {
	id      dict.ID
	lasting bool
}

func appendExpr(dst []byte, e *tree.Expr) []byte {
	index, variadic := e.Index, 0
	if e.Kind == tree.Column {
		index = 0
	}
	if e.Variadic {
		variadic = 1
	}
	for _, number := range [...]int{int(e.Kind), int(e.Type.OID), int(e.Type.Mod), index, variadic, len(e.Args)} {
		dst = binary.AppendVarint(dst, int64(number))
	}
	for _, text := range [...]string{e.Name, e.Collation, e.Type.Collation} {
		dst = append(append(dst, text...), 0)
	}
	dst = value.AppendStored(dst, e.Value)
	for _, arg := range e.Args {
		dst = appendExpr(dst, arg)
	}
	return dst
}

// snapshot is a lookup's snapshot, seen as a map from its key to one of its columns.
type snapshot struct {
	id             dict.ID
	cuboid         *segment.Cuboid // nil if the lookup is empty
	keyAt, valueAt int
	keys, values   *dict.Dictionary
	// padded says that the join compares keys as character(n) does.
	padded bool
}

func (p *preparer) snapshotOf(attribute *catalog.Attribute) (*snapshot, error) {
	lookup, key, wanted, err := p.cube.SnapshotFor(attribute)
	if err != nil {
		return nil, err
	}
	stored, join := lookup.Segments[0], &p.cube.Model.Joins[attribute.Expr.Rel-2]
	s := &snapshot{id: dict.ID{uint64(key), uint64(wanted)}.Derive([]byte(stored.ID))}
	s.padded = len(join.On) > 0 && len(join.On[0].Args) > 0 && join.On[0].Args[0].Type.Is(value.Bpchar)
	if len(stored.Cuboids) == 0 {
		s.values, _ = dict.Of(attribute.Expr.Type, []value.Value{value.Null})
		return s, nil
	}
	file, err := p.open(stored.ID)
	if err != nil {
		return nil, err
	}
	if s.cuboid, err = file.Cuboid(stored.Cuboids[0].Attributes, 0); err != nil {
		return nil, err
	}
	s.keyAt, s.valueAt = slices.Index(s.cuboid.Attributes, key), slices.Index(s.cuboid.Attributes, wanted)
	if s.keys, err = file.Dictionaries[key].Load(lookup.Attributes[key].Expr.Type); err != nil {
		return nil, err
	}
	if s.values, err = file.Dictionaries[wanted].Load(attribute.Expr.Type); err != nil {
		return nil, err
	}
	s.values = s.values.WithNull()
	return s, nil
}

func (p *preparer) throughSnapshot(v *view, attribute *catalog.Attribute) (err error) {
	s := p.snapshots[attribute]
	if s == nil {
		if s, err = p.snapshotOf(attribute); err != nil {
			return err
		}
		p.snapshots[attribute] = s
	}
	hosts := v.values
	v.id, v.values = v.id.With(s.id), s.values
	joined, err := remember(p, v.id, true, func() (*translation, error) {
		mapping := slices.Repeat([]uint32{s.values.NullCode()}, hosts.Len())
		if s.cuboid == nil {
			return &translation{mapping: mapping}, nil
		}
		byKey, err := remember(p, s.id, true, s.valuesByKey)
		if err != nil {
			return nil, err
		}
		find := s.finder(hosts.Type)
		for code := range hosts.Values.Rows {
			if key, found := find(hosts.Values.At(code)); found {
				mapping[code] = byKey.mapping[key]
			}
		}
		return &translation{mapping: mapping}, nil
	})
	if err == nil {
		v.mapping = joined.mapping
	}
	return err
}

func (s *snapshot) valuesByKey() (*translation, error) {
	mapping := make([]uint32, s.keys.Len())
	for _, chunk := range s.cuboid.Chunks {
		cells, err := chunk.Cells()
		if err != nil {
			return nil, err
		}
		for row := range cells.Rows {
			mapping[cells.Codes[s.keyAt].At(row)] = uint32(cells.Codes[s.valueAt].At(row))
		}
	}
	return &translation{mapping: mapping}, nil
}

// finder gives the function that finds the code of the key that a host value joins to.
func (s *snapshot) finder(host value.Type) func(value.Value) (uint32, bool) {
	keys := s.keys
	plainText := host.IsText() && !s.padded && !keys.Type.Is(value.Bpchar)
	if keys.Type.HasOrder() && (!host.IsText() || plainText) {
		return func(v value.Value) (uint32, bool) {
			switch {
			case host.Is(value.Bpchar):
				v = value.OfText(strings.TrimRight(v.Text(), " "))
			case host.IsInteger() && keys.Type.Is(value.Numeric):
				v = value.OfDecimal(v.Int(), 0)
			}
			code := keys.Search(v, false)
			return code, code < keys.NullCode() && value.Compare(keys.Type, keys.Values.At(int(code)), v) == 0
		}
	}
	keyType := keys.Type
	if s.padded {
		host, keyType = value.Bpchar, value.Bpchar
	}
	var index intern.Bytes
	var codes []uint32
	var key []byte
	for code := range keys.Values.Rows {
		if key = value.AppendKey(key[:0], keyType, keys.Values.At(code)); int(index.Add(key)) == len(codes) {
			codes = append(codes, uint32(code))
		}
	}
	return func(v value.Value) (uint32, bool) {
		key = value.AppendKey(key[:0], host, v)
		if number, found := index.Find(key); found {
			return codes[number], true
		}
		return 0, false
	}
}

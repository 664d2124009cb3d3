package query

import (
	"slices"
	"strings"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/embedded/dict"
	"github.com/cubist-db/cubist/storage/embedded/intern"
	"github.com/cubist-db/cubist/storage/embedded/segment"
)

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

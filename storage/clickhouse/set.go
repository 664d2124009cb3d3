package clickhouse

import (
	"fmt"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/measure"
)

// setKeeper keeps exact sets, as bitmaps where the raw values allow it. Its results are the count and the members.
func setKeeper(c codec) keeper {
	k := keeper{
		inputs:  []input{c.input(0)},
		columns: []column{{"Array(" + c.spec + ")", "groupUniqArray($0)", "groupUniqArrayArray"}},
		results: []string{"length($0)", "$0"},
	}
	if unsigned := "U" + c.spec; slices.Contains([]string{"Int16", "Int32", "Int64"}, c.spec) {
		k.columns[0] = column{"AggregateFunction(groupBitmap, " + unsigned + ")",
			"groupBitmapStateIf(to" + unsigned + "(assumeNotNull($0)), isNotNull($0))", "groupBitmapMergeState"}
		k.results = []string{"bitmapCardinality($0)", "CAST(bitmapToArray($0), 'Array(" + c.spec + ")')"}
	}
	k.finish = func(results []value.Value) (value.Value, error) {
		s := &set{t: c.t, count: results[0].Int()}
		if len(results) == 1 {
			return value.OfState(s), nil
		}
		members, err := c.decodeAll(results[1].Elements())
		for _, member := range members {
			s.add(member)
		}
		return value.OfState(s), err
	}
	return k
}

// set is the state of an exact distinct count. Most are only counted, so one may leave its members in ClickHouse until
// they are needed.
type set struct {
	t        value.Type
	integers roaring64.Bitmap
	others   map[string]value.Value // by key

	// fetch is nil, or gives the whole set of which only the count is here.
	fetch func() (*set, error)
	count int64
}

func (s *set) load() error {
	if s.fetch == nil {
		return nil
	}
	whole, err := s.fetch()
	if err == nil {
		s.integers, s.others, s.fetch = whole.integers, whole.others, nil
	}
	return err
}

func (s *set) add(v value.Value) {
	if v.Kind() == value.KindInt {
		s.integers.Add(uint64(v.Int()))
		return
	}
	if s.others == nil {
		s.others = map[string]value.Value{}
	}
	s.others[string(value.AppendKey(nil, s.t, v))] = v
}

func (s *set) Add(args ...value.Value) error {
	err := s.load()
	if err == nil && !args[0].IsNull() {
		s.add(args[0].Clone())
	}
	return err
}

func (s *set) Merge(state measure.State) error {
	other, err := loaded(state)
	if err != nil {
		return err
	}
	if err := s.load(); err != nil {
		return err
	}
	if s.integers.Or(&other.integers); s.others == nil {
		s.others = map[string]value.Value{}
	}
	maps.Copy(s.others, other.others)
	return nil
}

func loaded(state any) (*set, error) {
	s, ok := state.(*set)
	if !ok {
		return nil, fmt.Errorf("an exact distinct count cannot be combined with a %T", state)
	}
	return s, s.load()
}

func (s *set) MergeEncoded([]byte) error {
	return fmt.Errorf("an exact distinct count in ClickHouse has no encoded form")
}

func (s *set) Finish(function string, args ...value.Value) (value.Value, error) {
	if function == "count" && s.fetch != nil {
		return value.OfInt(s.count), nil
	}
	if err := s.load(); err != nil {
		return value.Null, err
	}
	switch function {
	case "count":
		return value.OfInt(int64(s.integers.GetCardinality()) + int64(len(s.others))), nil
	case "values":
		members := slices.Collect(maps.Values(s.others))
		for _, n := range s.integers.ToArray() {
			members = append(members, value.OfInt(int64(n)))
		}
		return value.OfArray(members), nil
	case "intersect_count":
		return s.intersectCount(args)
	}
	return value.Null, fmt.Errorf("an exact distinct count has no function %q", function)
}

func (s *set) intersectCount(args []value.Value) (value.Value, error) {
	common := &set{integers: *s.integers.Clone(), others: maps.Clone(s.others)}
	for _, arg := range args {
		if arg.IsNull() {
			return value.OfInt(0), nil
		}
		other, err := loaded(arg.State())
		if err != nil {
			return value.Null, err
		}
		common.integers.And(&other.integers)
		maps.DeleteFunc(common.others, func(key string, _ value.Value) bool { return other.others[key].IsNull() })
	}
	return common.Finish("count")
}

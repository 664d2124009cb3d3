package distinct

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/measure"
)

// State is a set of values: the codes of those within a Scope, and the others themselves. A build that adds to the
// dictionary meanwhile therefore changes nothing.
type State struct {
	scope *Scope
	codes Set
	live  map[string][]value.Value // by key
	// seen is 0 until a value has been looked up, and then 1 more than the dictionary's compactions. A value that had a code
	// before one may have none after it, and would count twice.
	seen int
}

func (s *State) see(seen int) error {
	if s.seen != 0 && seen != 0 && s.seen != seen {
		return storage.ErrRunAgain
	}
	s.seen = max(s.seen, seen)
	return nil
}

// read calls work with the dictionary locked, unless that has changed under the state.
func (s *State) read(work func(*Dictionary)) (overtaken error) {
	err := s.scope.read(func(d *Dictionary) {
		if overtaken = s.see(d.compactions + 1); overtaken == nil {
			work(d)
		}
	})
	return cmp.Or(err, overtaken)
}

// NewState makes a state that takes over codes.
func NewState(scope *Scope, codes Set) *State { return &State{scope: scope, codes: codes} }

// Add takes one row's arguments.
func (s *State) Add(tuple ...value.Value) error {
	if tuple[0].IsNull() {
		return nil
	}
	code, known := ownCode(tuple)
	if !known && s.scope.Mark.Entries > 0 {
		err := s.read(func(d *Dictionary) {
			entry, _, _, found := d.find(tuple)
			code, known = firstEntry+entry, found && int(entry) < s.scope.Mark.Entries
		})
		if err != nil {
			return err
		}
	}
	if known {
		s.codes.Add(code)
		return nil
	}
	var key []byte
	for i, v := range tuple {
		key = value.AppendKey(key, s.scope.types[i], v)
	}
	if s.live == nil {
		s.live = map[string][]value.Value{}
	}
	if s.live[string(key)] == nil {
		s.live[string(key)] = value.OfArray(tuple).Clone().Elements()
	}
	return nil
}

// Merge takes in another state of the same measure.
func (s *State) Merge(state measure.State) error {
	other, err := s.adopt(state)
	if err != nil {
		return err
	}
	s.codes.AddSet(&other.codes)
	return s.addLive(other.live)
}

// MergeEncoded takes in a stored cell of the same scope.
func (s *State) MergeEncoded(cell []byte) error { return s.codes.AddCell(cell) }

func (s *State) addLive(live map[string][]value.Value) error {
	for _, tuple := range live {
		if err := s.Add(tuple...); err != nil {
			return err
		}
	}
	return nil
}

// adopt widens the scope to that of another state, which may come from another roll-up.
func (s *State) adopt(state measure.State) (*State, error) {
	other, ok := state.(*State)
	if !ok || other.scope.name != s.scope.name {
		return nil, fmt.Errorf("an exact distinct count cannot be combined with the %T of another measure", state)
	}
	if err := s.see(other.seen); err != nil || other.scope.Mark == s.scope.Mark {
		return other, err
	}
	wider, live := *s.scope, s.live
	if err := wider.Include(other.scope.segment, other.scope.Mark); err != nil || wider.Mark == s.scope.Mark {
		return other, err
	}
	s.scope, s.live = &wider, nil
	return other, s.addLive(live)
}

// Finish computes count, values or intersect_count.
func (s *State) Finish(function string, args ...value.Value) (value.Value, error) {
	switch function {
	case "count":
		return value.OfInt(int64(s.codes.Count() + len(s.live))), nil
	case "values":
		return s.values()
	case "intersect_count":
		return s.intersectCount(args)
	}
	return value.Null, fmt.Errorf("an exact distinct count has no function %q", function)
}

// values gives an array, in which a tuple of several values is an array too.
func (s *State) values() (value.Value, error) {
	var all []value.Value
	add := func(tuple []value.Value) {
		if len(tuple) == 1 {
			all = append(all, tuple[0])
		} else {
			all = append(all, value.OfArray(tuple))
		}
	}
	codes := s.codes.Bitmap().ToArray()
	own, _ := slices.BinarySearch(codes, firstEntry)
	for _, code := range codes[:own] {
		all = append(all, value.OfInt(int64(code)))
	}
	for _, key := range slices.Sorted(maps.Keys(s.live)) {
		add(s.live[key])
	}
	if own == len(codes) {
		return value.OfArray(all), nil
	}
	err := s.read(func(d *Dictionary) {
		for _, code := range codes[own:] {
			var tuple []value.Value
			d.eachValue(d.recordOf(code-firstEntry), func(_ value.Type, v value.Value) { tuple = append(tuple, v.Clone()) })
			add(tuple)
		}
	})
	return value.OfArray(all), err
}

func (s *State) intersectCount(args []value.Value) (value.Value, error) {
	var others []*State
	for _, arg := range args {
		if arg.IsNull() {
			return value.OfInt(0), nil
		}
		state, _ := arg.State().(measure.State)
		other, err := s.adopt(state)
		if err != nil {
			return value.Null, err
		}
		others = append(others, other)
	}
	codes, live := s.codes.Bitmap(), maps.Clone(s.live)
	for _, other := range others {
		alike := State{scope: s.scope, seen: s.seen}
		if err := alike.Merge(other); err != nil {
			return value.Null, err
		}
		codes.And(alike.codes.Bitmap())
		maps.DeleteFunc(live, func(key string, _ []value.Value) bool { return alike.live[key] == nil })
	}
	return value.OfInt(int64(codes.GetCardinality()) + int64(len(live))), nil
}

package execute

import (
	"fmt"
	"slices"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/measure"
)

// addToTops gives the store's groups, each of which ends in a TopN state, with the source's sums by key added in.
func (r *rollup) addToTops(prepared storage.Prepared, groups, live value.Table) (merged value.Table, err error) {
	width, states := len(r.Rollup.Keys), map[string]measure.State{}
	var key []byte
	stateOf := func(row []value.Value) measure.State {
		key = key[:0]
		for i, v := range row[:width] {
			key = value.AppendKey(key, r.Input.Columns[i].Type, v)
		}
		state := states[string(key)]
		if state == nil {
			state = prepared.NewState(0)
			states[string(key)], merged = state, append(merged, append(row[:width:width], value.OfState(state)))
		}
		return state
	}
	for _, group := range groups {
		if stored, ok := group[width].State().(measure.State); ok {
			if err := stateOf(group).Merge(stored); err != nil {
				return nil, err
			}
		}
	}
	for _, row := range live {
		if err := stateOf(row).Add(row[width+1], row[width]); err != nil {
			return nil, err
		}
	}
	return merged, nil
}

// expandTop gives a row for each of the largest sums of each group.
func (r *rollup) expandTop(groups value.Table) (value.Table, error) {
	var rows value.Table
	for _, group := range groups {
		keys := group[:len(group)-1]
		top := value.Null
		if stored, ok := group[len(keys)].State().(measure.State); ok {
			var err error
			if top, err = stored.Finish("top", value.OfInt(r.Top)); err != nil {
				return nil, err
			}
		}
		if top.IsNull() {
			return nil, &Declined{fmt.Sprintf("the top_n measure of cube %s does not hold enough to prove the first %d rows (raise its size)", r.Owner.Name, r.Top)}
		}
		for pair := range slices.Chunk(top.Elements(), 2) {
			rows = append(rows, slices.Concat(keys, pair))
		}
	}
	return rows, nil
}

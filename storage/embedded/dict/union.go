package dict

import (
	"context"
	"slices"
	"sort"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/disk"
)

// A union is made in ranges of values, of a size that fits the processor's cache.
const (
	rangeEntries = 32 << 10
	rangeBytes   = 4 << 20
)

// Member is one of the dictionaries of a union.
type Member struct {
	*Dictionary
	// Used is nil, or has 0 for each code that is to be left out.
	Used []byte

	mapping []uint32
}

func (m *Member) uses(code int) bool { return m.Used == nil || m.Used[code] != 0 }

// Means are what a union may use. Nothing else in it grows with the dictionaries.
type Means struct {
	Workers      int
	Maps, Values *disk.Space
}

// Union gives the dictionary of the values that some others use, and for each the map to it, which keeps the order of the
// codes in use. A map is nil if it would change nothing.
func Union(ctx context.Context, members []Member, means Means) (*Dictionary, [][]uint32, error) {
	u, maps := &union{Means: means, t: members[0].Type}, make([][]uint32, len(members))
	standIns := u.admit(members)
	if only := u.members[0]; len(u.members) == 1 && !slices.Contains(only.Used, 0) {
		return only.Dictionary, maps, nil
	}
	for _, m := range u.members {
		memory, err := u.Maps.Bytes(4 * m.Len())
		if err != nil {
			return nil, nil, err
		}
		m.mapping = column.Cast[uint32](memory)
	}
	for i, m := range standIns {
		maps[i] = m.mapping
	}
	u.cut()
	if err := disk.Parallel(ctx, u.Workers, len(u.ranges), func(_ context.Context, _, i int) error { return u.unite(i) }); err != nil {
		return nil, nil, err
	}
	united, err := u.join(ctx)
	return united, maps, err
}

type union struct {
	Means
	t       value.Type
	members []*Member
	ranges  []valueRange
}

// valueRange is a part of a union. Values that are equal are in the same one.
type valueRange struct {
	codes  []column.Rows // of each member
	values *column.Column
	twins  bool
	first  uint32 // its first code in the union
}

// admit takes one member for each dictionary that is used whole, and gives by member the one that stands for it.
func (u *union) admit(members []Member) []*Member {
	standIns, whole := make([]*Member, len(members)), map[ID]*Member{}
	for i, m := range members {
		if standIns[i] = whole[m.ID]; standIns[i] != nil {
			continue
		}
		standIns[i], u.members = &m, append(u.members, &m)
		if !slices.Contains(m.Used, 0) {
			whole[m.ID] = &m
		}
	}
	return standIns
}

// cut divides the members at the same values, which it chooses from an even sample of each.
func (u *union) cut() {
	entries, bytes := 0, 0
	for _, m := range u.members {
		entries, bytes = entries+m.Values.Rows, bytes+m.Values.Size()
	}
	size := max(16, min(rangeEntries, rangeBytes*entries/max(1, bytes)))
	stride, order := max(1, size/(4*len(u.members))), newOrdering(u.t)
	var sample []value.Value
	for _, m := range u.members {
		for code := stride - 1; code < m.Values.Rows && entries > size; code += stride {
			sample = append(sample, m.Values.At(code))
		}
	}
	slices.SortFunc(sample, order.loosely)
	starts := make([]int, len(u.members))
	for next, last := size/stride, false; !last; next += size / stride {
		last = next >= len(sample)
		codes := make([]column.Rows, len(u.members))
		for i, m := range u.members {
			end := m.Values.Rows
			if !last {
				end = sort.Search(end, func(code int) bool { return order.loosely(m.Values.At(code), sample[next]) >= 0 })
			}
			codes[i], starts[i] = column.Span(starts[i], end), end
		}
		u.ranges = append(u.ranges, valueRange{codes: codes})
	}
}

// unite finds the values of one range, and maps the members' codes to places among those.
func (u *union) unite(index int) (err error) {
	r, builder := &u.ranges[index], NewBuilder(u.t)
	var buffer column.Buffer
	var used, numbers []uint32
	for i, m := range u.members {
		used = column.Resize(used, r.codes[i].Count)[:0]
		for code := r.codes[i].Start; code < r.codes[i].Start+r.codes[i].Count; code++ {
			if m.uses(code) {
				used = append(used, uint32(code))
			}
		}
		numbers = column.Resize(numbers, len(used))
		builder.Add(buffer.Read(m.Values, column.List(used)), numbers)
		for j, code := range used {
			m.mapping[code] = numbers[j]
		}
	}
	sorted, places := builder.Finish()
	for i, m := range u.members {
		column.Translate(m.mapping[r.codes[i].Start:][:r.codes[i].Count], places)
	}
	if r.values, r.twins = sorted.Values, sorted.Twins; len(u.ranges) > 1 && r.values.Rows > 0 {
		r.values, err = column.Concat([]*column.Column{r.values}, u.Values.Bytes)
	}
	return err
}

// join puts the ranges end to end.
func (u *union) join(ctx context.Context) (_ *Dictionary, err error) {
	var parts []*column.Column
	count, null, twins := uint32(0), false, false
	for i := range u.ranges {
		r := &u.ranges[i]
		if r.first, twins = count, twins || r.twins; r.values.Rows > 0 {
			parts, count = append(parts, r.values), count+uint32(r.values.Rows)
		}
	}
	for _, m := range u.members {
		if m.Null && m.uses(m.Values.Rows) {
			m.mapping[m.NullCode()], null = count, true
		}
	}
	values := u.ranges[0].values
	if int(count) > values.Rows {
		if values, err = column.Concat(parts, u.Values.Bytes); err != nil {
			return nil, err
		}
	}
	return newDictionary(u.t, values, null, twins), disk.Parallel(ctx, u.Workers, len(u.ranges)-1, func(_ context.Context, _, index int) error {
		r := &u.ranges[index+1]
		for i, m := range u.members {
			codes := m.mapping[r.codes[i].Start:][:r.codes[i].Count]
			for j := range codes {
				codes[j] += r.first
			}
		}
		return nil
	})
}

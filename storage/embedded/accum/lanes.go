package accum

import "github.com/cubist-db/cubist/storage/embedded/column"

// Lanes hold the states that are one word. Those of a group lie side by side, so that in a large table a row costs one
// cache miss, however many measures it has. The zero Lanes is empty.
type Lanes struct {
	words   []int64
	initial []int64 // one for each lane
}

// Reset drops all lanes, and keeps the memory.
func (l *Lanes) Reset() { l.words, l.initial = l.words[:0], l.initial[:0] }

// Size is the memory in use.
func (l *Lanes) Size() int { return 8 * len(l.words) }

// Reserve makes room for a number of groups. Memory that is not used yet is not touched.
func (l *Lanes) Reserve(groups int) {
	if length := groups * len(l.initial); length > cap(l.words) {
		l.words = append(column.ForRandomAccess[int64](length)[:0], l.words...)
	}
}

func (l *Lanes) add(initial int64) lane {
	l.initial = append(l.initial, initial)
	return lane{all: l, offset: len(l.initial) - 1}
}

// lane is one word of each group.
type lane struct {
	all    *Lanes
	offset int
	groups int
}

// extend makes room for a total of groups. That of group g is then words[g*stride].
func (l *lane) extend(total int) (words []int64, stride int) {
	all, stride := l.all, len(l.all.initial)
	if before, length := len(all.words), total*stride; length > before {
		if length > cap(all.words) {
			all.Reserve(max(total, 2*before/stride))
		}
		all.words = all.words[:length]
		for filled := copy(all.words[before:], all.initial); before+filled < length; filled *= 2 {
			copy(all.words[before+filled:], all.words[before:before+filled])
		}
	}
	l.groups = total
	return all.words[min(l.offset, len(all.words)):], stride
}

func (l *lane) at(group uint32) *int64 { return &l.all.words[int(group)*len(l.all.initial)+l.offset] }

// pick gathers the words of some groups, reusing buffer.
func (l *lane) pick(buffer []int64, groups []uint32) []int64 {
	buffer = column.Resize(buffer, len(groups))
	words, stride := l.extend(l.groups)
	for i, group := range groups {
		buffer[i] = words[int(group)*stride]
	}
	return buffer
}

func addAll(words []int64, stride int, groups []uint32, numbers []int64) {
	numbers = numbers[:len(groups)]
	for i, group := range groups {
		words[int(group)*stride] += numbers[i]
	}
}

package load

import (
	"github.com/cubist-db/cubist/storage/embedded/dict"
	"github.com/cubist-db/cubist/storage/embedded/kernel"
)

// usedValues gives each attribute's dictionary, with the codes marked that some group of a piece's tables has. Every table
// has had every row, so any that has a digit will do.
func (f *flushing) usedValues(tables []table) map[int]dict.Member {
	used := map[*digit][]byte{}
	for fed := len(tables) - 1; fed >= 0; fed-- { // the smallest first
		s := f.fed[fed]
		for i, d := range s.digits {
			if used[d] == nil {
				used[d] = usedDigits(&tables[fed].Groups, i, f.sizeOf(d))
			}
		}
		f.markDescendants(s, used)
	}
	members := map[int]dict.Member{}
	for d, digits := range used {
		for i, attribute := range d.attributes {
			values, mapping := f.valuesOf(d, i)
			members[attribute] = dict.Member{Dictionary: values, Used: marksThrough(digits, mapping, values.Len())}
		}
	}
	return members
}

func usedDigits(groups *kernel.Groups, digit, size int) []byte {
	used, batch := make([]byte, size), make([]uint32, min(kernel.BatchRows, groups.Len()))
	for start := 0; start < groups.Len(); start += len(batch) {
		batch = batch[:min(len(batch), groups.Len()-start)]
		groups.Digits(batch, digit, start)
		for _, number := range batch {
			used[number] = 1
		}
	}
	return used
}

func (f *flushing) markDescendants(s *shape, used map[*digit][]byte) {
	for _, c := range s.children {
		for i, d := range c.digits {
			if used[d] == nil {
				used[d] = marksThrough(used[s.digits[c.from[i]]], c.maps[i], d.size)
			}
		}
		f.markDescendants(c.shape, used)
	}
}

func marksThrough(marks []byte, mapping []uint32, size int) []byte {
	mapped := make([]byte, size)
	for number, mark := range marks {
		if mark != 0 {
			mapped[mapping[number]] = 1
		}
	}
	return mapped
}

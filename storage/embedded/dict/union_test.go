package dict

import (
	"testing"

	"github.com/cubist-db/cubist/internal/value"
)

func TestUnionOfSubsets(t *testing.T) {
	whole, _ := Of(value.Int4, []value.Value{value.OfInt(5), value.OfInt(7), value.Null})
	other, _ := Of(value.Int4, []value.Value{value.OfInt(6)})
	for subset := range 1 << whole.Len() {
		used := []bool{subset&1 != 0, subset&2 != 0, subset&4 != 0}
		part, toPart := whole.Subset(used)
		united, toUnited := Union([]*Dictionary{part, other})
		mapping := Compose(toPart, toUnited[0])
		for code := range used {
			if used[code] && !value.Identical(united.Value(mapping[code]), whole.Value(uint32(code))) {
				t.Errorf("with %v in use, code %d is mapped to %d", used, code, mapping[code])
			}
		}
	}
}

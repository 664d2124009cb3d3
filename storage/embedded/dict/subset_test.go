package dict

import (
	"testing"

	"github.com/cubist-db/cubist/internal/value"
)

func TestSubsetWithoutItsNullMapsWithinItself(t *testing.T) {
	b := NewBuilder(value.Int4)
	b.Add(&value.Vector{Type: value.Int4, Values: []value.Value{value.OfInt(1), value.OfInt(2), value.Null}}, make([]uint32, 3))
	whole, _ := b.Finish()
	subset, mapping := whole.Subset([]bool{false, true, false})
	for code, mapped := range mapping {
		if int(mapped) >= subset.Len() {
			t.Errorf("code %d maps to %d, past the subset's %d values", code, mapped, subset.Len())
		}
	}
}

package catalog

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Offsets are those that some events span, by partition.
type Offsets map[int32]Range

// Plus gives the offsets that span the events of both.
func (o Offsets) Plus(other Offsets) Offsets {
	if len(other) == 0 {
		return o
	}
	both := maps.Clone(other)
	for partition, r := range o {
		both[partition] = r.Hull(both[partition])
	}
	return both
}

// String gives text such as "0: [0, 120), 1: [7, 98)".
func (o Offsets) String() string {
	var parts []string
	for _, partition := range slices.Sorted(maps.Keys(o)) {
		parts = append(parts, fmt.Sprintf("%d: [%d, %d)", partition, o[partition].From, o[partition].To))
	}
	return strings.Join(parts, ", ")
}

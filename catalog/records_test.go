package catalog

import (
	"maps"
	"slices"
	"testing"
)

func TestOnlyWhatChangedIsWritten(t *testing.T) {
	cube := &Cube{Name: "c", Signature: "s", Segments: []*Segment{{ID: "kept", Range: Range{0, 1}}, {ID: "old", Range: Range{1, 2}}}}
	old := &Version{
		Projects: map[string]*Project{"p": {Name: "p", Cubes: []*Cube{cube, {Name: "other"}}}, "q": {Name: "q"}},
		Users:    map[string]*User{"admin": {Name: "admin"}},
	}
	edit := &Edit{Version: old.successor()}
	if err := edit.ReplaceSegments("p", cube, &Segment{ID: "new", Range: Range{1, 2}}); err != nil {
		t.Fatal(err)
	}
	changes, err := difference(old, edit.Version)
	if keys := slices.Sorted(maps.Keys(changes)); err != nil || !slices.Equal(keys, []string{"segment/p/c/s/new", "segment/p/c/s/old"}) {
		t.Errorf("wrote %v, %v", keys, err)
	}
	if next := edit.Projects["p"]; next.Cubes[1] != old.Projects["p"].Cubes[1] || len(cube.Segments) != 2 || cube.Segments[1].ID != "old" {
		t.Error("the edit copied an unchanged cube, or changed the old version")
	}
}

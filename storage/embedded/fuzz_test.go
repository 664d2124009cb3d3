package embedded

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/disk"
	"github.com/cubist-db/cubist/storage/embedded/segment"
)

// FuzzSegment checks that a segment's file, even with checksums that fit it, gives an answer or an error.
func FuzzSegment(f *testing.F) {
	store := newFixture(f, disk.OS{}, 2)
	rows := generate(20, func(row int) int { return row % 3 }, func(row int) int { return row % 4 << 20 }, func(row int) int { return row })
	built, err := store.build(store.spec(1<<30, []int{0, 1}), rows)
	must(f, err)
	whole, err := os.ReadFile(filepath.Join(store.dir, segmentsFolder, segment.FileName(built.ID)))
	must(f, err)
	end := len(whole) - 24
	start := end - int(binary.LittleEndian.Uint64(whole[end:]))
	members, manifest := whole[:start], bytes.ReplaceAll(whole[start:end], []byte(built.ID), []byte("fuzzed"))
	built.ID = "fuzzed"
	unchanged := slices.Concat(members, manifest)
	f.Add(members, manifest, true)
	f.Add(members, manifest, false)
	f.Add(bytes.ReplaceAll(members, []byte{4, 0, 0, 0, 0, 0, 0, 0}, []byte{4, 0, 1, 0, 0, 0, 0, 0}), manifest, true) // more rows than there are
	for _, edit := range [][2]string{
		{`"Chunks":[`, `"Chunks":[null,`}, {`"Cuboids":[`, `"Cuboids":[null,`}, {`"Dictionaries":{`, `"Dictionaries":{"7":null,`},
		{`"Offset":0`, `"Offset":-999`}, {`"Length":`, `"Length":-`}, {`"Length":`, `"Length":99999999`}, {`"Rows":`, `"Rows":99999999`}, {`"Codes":`, `"Codes":99999999`},
	} {
		f.Add(members, bytes.Replace(manifest, []byte(edit[0]), []byte(edit[1]), 1), true)
	}

	f.Fuzz(func(t *testing.T, members, manifest []byte, resealed bool) {
		store.TB = t
		defer func() { store.TB = f }()
		if resealed {
			manifest = reseal(members, manifest)
		}
		trailer := binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, uint64(len(manifest))), xxh3.Hash(manifest))
		file := slices.Concat(members, manifest, trailer, whole[end+16:])
		must(t, store.store.Close()) // which only unmaps the last file
		must(t, os.WriteFile(filepath.Join(store.dir, segmentsFolder, segment.FileName(built.ID)), file, 0o600))
		_ = store.store.Check(t.Context(), store.cube, built)
		parts := []storage.Part{{Segment: built}}
		_, _, _ = store.ask(parts, []int{0}, between{1, 0, 1 << 21})
		got, _, err := store.ask(parts, []int{1})
		if bytes.Equal(slices.Concat(members, manifest), unchanged) && len(got) != 4 {
			t.Errorf("the unchanged file gives %v: %v", got, err)
		}
		if draft, err := store.store.Merge(t.Context(), store.cube, []*catalog.Segment{built, built}, [][]int{{0, 1}}, storage.Limits{Memory: 1 << 30, Workers: 1}); err == nil {
			draft.Close()
		}
	})
}

// reseal gives each member of a manifest the checksum of its bytes.
func reseal(members, text []byte) []byte {
	var manifest segment.Manifest
	if json.Unmarshal(text, &manifest) != nil {
		return text
	}
	fit := func(m *segment.Member) {
		if size := int64(len(members)); m.Offset >= 0 && m.Offset <= size && m.Length >= 0 && m.Length <= size {
			m.Checksum = xxh3.Hash(members[m.Offset:min(size, m.Offset+(m.Length+63)/64*64)])
		}
	}
	for _, dictionary := range manifest.Dictionaries {
		if dictionary != nil {
			fit(&dictionary.Member)
		}
	}
	for _, cuboid := range manifest.Cuboids {
		for i := 0; cuboid != nil && i < len(cuboid.Chunks); i++ {
			if chunk := cuboid.Chunks[i]; chunk != nil {
				fit(&chunk.Member)
			}
		}
	}
	text, _ = json.Marshal(&manifest)
	return text
}

package embedded

import (
	"bytes"
	"encoding/binary"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/disk"
)

var fewRows = generate(3000, func(row int) int { return row % 7 }, func(row int) int { return row % 11 }, func(row int) int { return row % 13 << 32 })

func (f *fixture) small() (segment *catalog.Segment, path string, whole []byte) {
	segment, err := f.build(f.spec(1<<30, []int{0, 1}), fewRows)
	must(f, err)
	path = filepath.Join(f.dir, "segments", segment.ID+".segment")
	whole, err = os.ReadFile(path)
	must(f, err)
	return segment, path, whole
}

func isDamage(err error) bool {
	_, ok := errors.AsType[*storage.DamageError](err)
	return ok
}

func TestAnyChangedByteIsFound(t *testing.T) {
	f := newFixture(t, disk.OS{}, 2)
	segment, path, whole := f.small()
	for at := 0; at < len(whole); at += 13 {
		changed := slices.Clone(whole)
		changed[at] ^= 0x10
		must(t, os.WriteFile(path, changed, 0o600))
		must(t, f.store.Sweep(t.Context(), []*catalog.Cube{{Measures: f.cube.Measures, Segments: []*catalog.Segment{segment}}}))
		f.reopen(disk.OS{})
		if _, _, err := f.ask([]storage.Part{{Segment: segment}}, []int{0, 1}); !isDamage(err) || !isDamage(f.store.Check(t.Context(), f.cube, segment)) {
			t.Fatalf("a change at byte %d of %d gave %v", at, len(whole), err)
		}
	}
}

func TestFileCutShortWhileMapped(t *testing.T) {
	f := newFixture(t, disk.OS{}, 2)
	segment, path, whole := f.small()
	parts := []storage.Part{{Segment: segment}}
	f.check(fewRows, parts, []int{0})
	for _, length := range []int{len(whole) - 1, 10} {
		must(t, os.Truncate(path, int64(length)))
		if _, _, err := f.ask(parts, []int{0}); !isDamage(err) {
			t.Errorf("with %d of %d bytes: %v", length, len(whole), err)
		}
	}
}

func TestNewerFormatIsRefusedByName(t *testing.T) {
	f := newFixture(t, disk.OS{}, 2)
	segment, path, whole := f.small()
	whole = bytes.Replace(whole, []byte(`"Version":1`), []byte(`"Version":7`), 1)
	end := len(whole) - 24
	binary.LittleEndian.PutUint64(whole[end+8:], xxh3.Hash(whole[end-int(binary.LittleEndian.Uint64(whole[end:])):end]))
	must(t, os.WriteFile(path, whole, 0o600))
	if err := f.store.Check(t.Context(), f.cube, segment); err == nil || isDamage(err) || !strings.Contains(err.Error(), "format version 7") {
		t.Errorf("got %v", err)
	}
}

// fillingDisk fails every write and sync once its count has run out.
type fillingDisk struct {
	disk.OS
	left *atomic.Int64
}

type fillingFile struct {
	disk.File
	left *atomic.Int64
}

func (d fillingDisk) Open(path string, flag int) (disk.File, error) {
	file, err := d.OS.Open(path, flag)
	return fillingFile{file, d.left}, err
}

func (f fillingFile) WriteAt(data []byte, offset int64) (int, error) {
	if f.left.Add(-1) < 0 {
		n, _ := f.File.WriteAt(data[:len(data)/2], offset)
		return n, syscall.ENOSPC
	}
	return f.File.WriteAt(data, offset)
}

func (f fillingFile) Sync() error {
	if f.left.Add(-1) < 0 {
		return syscall.ENOSPC
	}
	return nil
}

func TestDiskFillsAtEachWrite(t *testing.T) {
	for writes := int64(0); ; writes++ {
		var left atomic.Int64
		left.Store(1 << 30)
		f := newFixture(t, fillingDisk{left: &left}, 2)
		left.Store(writes)
		_, err := f.build(f.spec(1<<30, []int{0, 1}), fewRows, []int{1})
		if err == nil {
			return
		}
		if !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("after %d writes: %v", writes, err)
		}
		left.Store(1 << 30)
		segment, _, _ := f.small()
		f.cube.Segments = []*catalog.Segment{segment}
		must(t, f.store.Sweep(t.Context(), []*catalog.Cube{f.cube}))
		f.reopen(disk.OS{})
		must(t, f.store.Check(t.Context(), f.cube, segment))
		got, _, err := f.ask([]storage.Part{{Segment: segment}}, []int{1})
		files, _ := filepath.Glob(filepath.Join(f.dir, "*", "*"))
		if !maps.Equal(got, fewRows.answer([]int{1})) || len(files) != 2 {
			t.Fatalf("after %d writes, the next build gives %v and leaves %v", writes, err, files)
		}
	}
}

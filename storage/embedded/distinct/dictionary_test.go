package distinct

import (
	"flag"
	"runtime"
	"strconv"
	"testing"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/embedded/disk"
)

var values = flag.Int("values", 400_000, "how many values TestDictionaryStaysOffTheHeap adds")

func TestDictionaryStaysOffTheHeap(t *testing.T) {
	defer func(usual int) { heapWords = usual }(heapWords)
	heapWords = 1 << 10
	path := t.TempDir()
	cube := &catalog.Cube{Measures: []catalog.Measure{{Kind: catalog.Distinct, Args: []*tree.Expr{tree.NewColumn(1, 0, value.Text)}}}}
	texts := &value.Vector{Type: value.Text, Texts: make([]string, 2000)}
	check := func(d *Dictionary, start int) {
		for i := range texts.Texts {
			texts.Texts[i] = "user-" + strconv.Itoa(start+i)
		}
		codes, err := d.Encode([]*value.Vector{texts}, len(texts.Texts), &value.Vector{})
		if err != nil {
			t.Fatal(err)
		}
		for i, code := range codes.Ints {
			if code != int64(firstEntry+start+i) {
				t.Fatalf("value %d has the code %d", start+i, code)
			}
		}
	}
	directory := NewDirectory(disk.OS{}, path)
	d := directory.Ref(cube, 0).Dictionary()
	for start := 0; start < *values; start += len(texts.Texts) {
		check(d, start)
	}
	if mark, err := d.Commit(); err != nil || mark.Entries != *values {
		t.Fatal(mark, err)
	}
	var memory runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&memory)
	if t.Logf("%d values take %d kB of heap", *values, memory.HeapAlloc>>10); memory.HeapAlloc > 8<<20 {
		t.Error("that is too much")
	}
	directory.Close()

	directory = NewDirectory(disk.OS{}, path)
	defer directory.Close()
	for _, start := range []int{*values / 2, 0, *values} {
		check(directory.Ref(cube, 0).Dictionary(), start)
	}
}

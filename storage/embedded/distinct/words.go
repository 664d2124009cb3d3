package distinct

import (
	"github.com/edsrzf/mmap-go"

	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/disk"
)

// heapWords is the length past which an array lives in a file, which the system can page out.
var heapWords = 4 << 20

// words is an array that need not fit in memory.
type words struct {
	at      []uint64
	mapping mmap.MMap
}

// makeWords gives an array of zeros, whose length must be a power of two.
func makeWords(fs disk.FS, dir string, length int) (words, error) {
	if length <= heapWords {
		return words{at: make([]uint64, length)}, nil
	}
	file, err := disk.Scratch(fs, dir)
	if err != nil {
		return words{}, err
	}
	defer file.Close()
	// Writing claims the space now, when a full disk is an error and not a signal.
	zeros := make([]byte, min(8*length, 1<<20))
	for offset := 0; offset < 8*length; offset += len(zeros) {
		if _, err := file.WriteAt(zeros, int64(offset)); err != nil {
			return words{}, err
		}
	}
	mapping, err := file.Map(8*length, mmap.RDWR)
	return words{at: column.Cast[uint64]([]byte(mapping)), mapping: mapping}, err
}

func (w *words) replace(with words) {
	if w.mapping != nil {
		_ = w.mapping.Unmap() // fails only for what is not a mapping
	}
	*w = with
}

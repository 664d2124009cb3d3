package distinct

import (
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/disk"
)

// heapWords is the length past which an array lives in a file, which the system can page out.
var heapWords = 4 << 20

// words is an array that need not fit in memory.
type words struct {
	at    []uint64
	space *disk.Space
}

// makeWords gives an array of zeros.
func makeWords(fs disk.FS, dir string, length int) (words, error) {
	space := disk.NewSpace(fs, dir, 8*int64(heapWords))
	memory, err := space.Bytes(8 * length)
	return words{at: column.Cast[uint64](memory), space: space}, err
}

func (w *words) replace(with words) {
	w.space.Close()
	*w = with
}

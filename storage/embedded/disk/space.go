package disk

import (
	"sync"

	"github.com/edsrzf/mmap-go"
)

// Space is memory that need not fit in the machine's: it comes from the heap up to a budget, and then from scratch files,
// which the system can page out. A nil Space has only the heap.
type Space struct {
	fs  FS
	dir string

	mu       sync.Mutex
	budget   int64
	mappings []mmap.MMap
	unused   []byte // of the last mapping
}

// leastFile keeps the mappings few, since the system limits their number.
const leastFile = 4 << 20

// NewSpace makes a space whose files are in dir.
func NewSpace(fs FS, dir string, budget int64) *Space {
	return &Space{fs: fs, dir: dir, budget: budget}
}

// Bytes gives zeros that are valid until Close, and aligned for any integer. It may be called concurrently.
func (s *Space) Bytes(length int) ([]byte, error) {
	padded := (length + 7) &^ 7
	if s == nil {
		return make([]byte, length, padded), nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if int64(padded) <= s.budget {
		s.budget -= int64(padded)
		return make([]byte, length, padded), nil
	}
	if padded > len(s.unused) {
		mapping, err := s.mapZeros(max(padded, leastFile))
		if err != nil {
			return nil, err
		}
		s.mappings, s.unused = append(s.mappings, mapping), mapping
	}
	memory := s.unused[:length:length]
	s.unused = s.unused[padded:]
	return memory, nil
}

func (s *Space) mapZeros(length int) (mmap.MMap, error) {
	file, err := Scratch(s.fs, s.dir)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	// Writing claims the space now, when a full disk is an error and not a signal.
	zeros := make([]byte, 1<<20)
	for offset := 0; offset < length; offset += len(zeros) {
		if _, err := file.WriteAt(zeros, int64(offset)); err != nil {
			return nil, err
		}
	}
	return file.Map(length, mmap.RDWR)
}

// Close frees the files.
func (s *Space) Close() {
	if s == nil {
		return
	}
	for _, mapping := range s.mappings {
		_ = mapping.Unmap() // fails only for what is not a mapping
	}
	s.mappings, s.unused = nil, nil
}

package distinct

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
)

// Committed gives the part of the dictionary's file that no build will change. A build may be appending to it.
func (r Ref) Committed(file io.ReaderAt) (size int64, content io.Reader, err error) {
	header := make([]byte, headerSize)
	d := r.Dictionary()
	d.mu.Lock()
	_, err = file.ReadAt(header, 0)
	d.mu.Unlock()
	size = int64(binary.LittleEndian.Uint64(header[24:]))
	if errors.Is(err, io.EOF) || err == nil && size < headerSize {
		return 0, bytes.NewReader(nil), nil // nothing has been committed
	}
	return size, io.MultiReader(bytes.NewReader(header), io.NewSectionReader(file, headerSize, size-headerSize)), err
}

// InUse reports whether a query has the dictionary open, or a build holds it.
func (r Ref) InUse() bool {
	r.dir.mu.Lock()
	defer r.dir.mu.Unlock()
	return r.dir.open[r.name] != nil || r.dir.held[r.name] > 0
}

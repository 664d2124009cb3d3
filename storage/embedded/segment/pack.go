// Package segment owns the files of segments. Each is a pack of Arrow IPC files, for dictionaries and for chunks of
// cuboids, followed by a manifest that has the place and checksum of each.
package segment

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/dict"
	"github.com/cubist-db/cubist/storage/embedded/disk"
)

const (
	alignment = 64
	// A dictionary up to this size is copied out of its file, so that results can share its text.
	copiedDictionary = 256 << 10
)

// Member is one Arrow IPC file within a pack. Its checksum includes the padding after it.
type Member struct {
	Offset, Length int64
	Checksum       uint64
}

func padded(length int64) int64 { return (length + alignment - 1) / alignment * alignment }

// Pack is a file of members. They can be added concurrently, and read as soon as they are added.
type Pack struct {
	id   string // empty for scratch space
	file *disk.Mapped
	size atomic.Int64

	closing sync.Mutex
	closed  bool
}

var buffers = sync.Pool{New: func() any { return bufio.NewWriterSize(nil, 32<<10) }}

// write encodes the columns twice, first to learn their length: that copies nothing, and a dictionary may be huge.
func (p *Pack) write(columns []*column.Column) (Member, error) {
	var length byteCounter
	if err := column.WriteArrow(&length, columns); err != nil {
		return Member{}, err
	}
	member, hash := Member{Length: int64(length)}, xxh3.New()
	member.Offset = p.reserve(padded(member.Length))
	out := buffers.Get().(*bufio.Writer)
	defer buffers.Put(out)
	out.Reset(io.MultiWriter(hash, io.NewOffsetWriter(p.file, member.Offset)))
	err := column.WriteArrow(out, columns)
	_, _ = out.Write(make([]byte, padded(member.Length)-member.Length)) // Flush gives any error
	err = cmp.Or(err, out.Flush())
	member.Checksum = hash.Sum64()
	return member, err
}

type byteCounter int64

func (c *byteCounter) Write(data []byte) (int, error) {
	*c += byteCounter(len(data))
	return len(data), nil
}

// reserve gives the offset of some more bytes.
func (p *Pack) reserve(length int64) int64 { return p.size.Add(length) - length }

func (p *Pack) damage(cause error) error {
	if p.id == "" {
		return fmt.Errorf("a build's scratch file is damaged: %w", cause)
	}
	return &storage.DamageError{Segment: p.id, Cause: cause}
}

var errCutShort = errors.New("its file is cut short or unreadable")

// verify gives the bytes of a member, if they match its checksum.
func (p *Pack) verify(member Member) ([]byte, error) {
	data, err := p.file.Bytes(member.Offset + padded(member.Length))
	if err != nil {
		return nil, err
	}
	var checksum uint64
	if disk.Guard(func() error { checksum = xxh3.Hash(data[member.Offset:]); return nil }) != nil {
		return nil, p.damage(errCutShort)
	}
	if checksum != member.Checksum {
		return nil, p.damage(fmt.Errorf("the %d bytes at %d do not match their checksum", member.Length, member.Offset))
	}
	return data[member.Offset:][:member.Length], nil
}

func (p *Pack) read(member Member, copied bool) ([]*column.Column, error) {
	data, err := p.verify(member)
	if err != nil {
		return nil, err
	}
	if copied {
		data = slices.Clone(data)
	}
	columns, err := column.ReadArrow(data)
	if err != nil {
		return nil, p.damage(err)
	}
	return columns, nil
}

// WriteChunk adds cells.
func (p *Pack) WriteChunk(cells *Cells) (*Chunk, error) {
	chunk := &Chunk{Rows: cells.Rows, Bounds: make([]Bounds, len(cells.Codes)), pack: p}
	columns := make([]*column.Column, 0, len(cells.Codes)+len(cells.Measures))
	for i, codes := range cells.Codes {
		chunk.Bounds[i][0], chunk.Bounds[i][1] = codes.Bounds(0, cells.Rows)
		columns = append(columns, column.OfCodes(codes))
	}
	var err error
	chunk.Member, err = p.write(append(columns, cells.Measures...))
	return chunk, err
}

// WriteDictionary adds a dictionary.
func (p *Pack) WriteDictionary(d *dict.Dictionary) (*Dictionary, error) {
	member, err := p.write([]*column.Column{d.Values})
	return &Dictionary{Traits: d.Traits, Codes: d.Len(), Member: member, pack: p}, err
}

// Close unmaps the pack, after which nothing that was read from it may be used.
func (p *Pack) Close() {
	p.closing.Lock()
	defer p.closing.Unlock()
	p.closed = true
	p.file.Close()
}

// whileOpen is for a reader that holds no pin on the segment.
func (p *Pack) whileOpen(read func()) {
	p.closing.Lock()
	defer p.closing.Unlock()
	if !p.closed {
		_ = disk.Guard(func() error { read(); return nil })
	}
}

// Dictionary is a dictionary in a pack.
type Dictionary struct {
	dict.Traits
	Codes  int
	Member Member

	pack   *Pack
	loaded atomic.Pointer[dict.Dictionary]
}

// Load gives the dictionary, which it verifies the first time.
func (d *Dictionary) Load(t value.Type) (*dict.Dictionary, error) {
	if loaded := d.loaded.Load(); loaded != nil {
		return loaded, nil
	}
	copied := d.Member.Length <= copiedDictionary
	columns, err := d.pack.read(d.Member, copied)
	if err != nil {
		return nil, err
	}
	loaded := &dict.Dictionary{Traits: d.Traits, Type: t, Values: columns[0], Mapped: !copied}
	d.loaded.Store(loaded)
	return loaded, nil
}

package distinct

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/storage/embedded/disk"
)

// A log's file starts with the magic, its version, its generation, its committed length, and a checksum of those. Frames
// follow, each a length, a checksum and records. A record is a length and bytes.
const (
	magic           = "CUBISTDD"
	version         = 1
	headerSize      = 40
	frameHeaderSize = 12
)

var errDamaged = errors.New("the dictionary of its exact distinct count is missing or does not match its checksums")

// log is an append-only file of records. After a crash it holds exactly those that were committed.
type log struct {
	fs         disk.FS
	path       string
	generation uint64
	file       *disk.Mapped // nil until there is something to write
	data       []byte       // what has been written
	committed  int
	frame      []byte // what has not
}

// open reads an existing file, and calls found with the offset of each record. It gives errDamaged if it cannot be trusted.
func (l *log) open(found func(offset int) error) error {
	file, err := l.fs.Open(l.path, os.O_RDWR)
	if errors.Is(err, os.ErrNotExist) {
		return errDamaged
	} else if err != nil {
		return err
	}
	l.file = &disk.Mapped{File: file}
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if l.data, err = l.file.Bytes(info.Size()); err != nil {
		return err
	}
	if err := l.readHeader(); err != nil {
		return err
	}
	return l.each(found)
}

// each checks the frames that have been written, and calls found with the offset of each record.
func (l *log) each(found func(offset int) error) error {
	for at := headerSize; at < len(l.data); {
		start := at + frameHeaderSize
		if start > len(l.data) {
			return errDamaged
		}
		end := start + int(binary.LittleEndian.Uint32(l.data[at:]))
		if end > len(l.data) || xxh3.Hash(l.data[start:end]) != binary.LittleEndian.Uint64(l.data[at+4:]) {
			return errDamaged
		}
		for at = start; at < end; _, at = l.record(at) {
			if err := found(at); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *log) readHeader() error {
	field := func(i int) uint64 { return binary.LittleEndian.Uint64(l.data[8*i:]) }
	switch {
	case len(l.data) < headerSize || field(4) != xxh3.Hash(l.data[:32]) || field(3) > uint64(len(l.data)):
		return errDamaged
	case field(1) > version:
		return fmt.Errorf("%s has format version %d, but this Cubist reads none after %d: upgrade Cubist", l.path, field(1), version)
	}
	l.generation, l.committed = field(2), int(field(3))
	l.data = l.data[:l.committed]
	return nil
}

func (l *log) writeHeader(committed int) error {
	header := []byte(magic)
	for _, field := range []uint64{version, l.generation, uint64(committed)} {
		header = binary.LittleEndian.AppendUint64(header, field)
	}
	_, err := l.file.WriteAt(binary.LittleEndian.AppendUint64(header, xxh3.Hash(header)), 0)
	return err
}

func (l *log) written() int { return max(len(l.data), headerSize) }

// record gives the bytes of the record at an offset, and the offset after it.
func (l *log) record(offset int) (record []byte, next int) {
	var rest []byte
	if offset < len(l.data) {
		rest = l.data[offset:]
	} else {
		rest = l.frame[offset-l.written():]
	}
	length, size := binary.Uvarint(rest)
	return rest[size : size+int(length)], offset + size + int(length)
}

func (l *log) append(record []byte) (offset int) {
	if len(l.frame) == 0 {
		l.frame = append(l.frame, make([]byte, frameHeaderSize)...)
	}
	offset = l.written() + len(l.frame)
	l.frame = append(binary.AppendUvarint(l.frame, uint64(len(record))), record...)
	return offset
}

// flush writes the records that were appended. After an error it can be tried again.
func (l *log) flush() error {
	if len(l.frame) == 0 {
		return nil
	}
	if l.file == nil {
		if err := l.fs.Remove(l.path); err != nil && !errors.Is(err, os.ErrNotExist) {
			return err
		}
		file, err := disk.Create(l.fs, l.path)
		if err != nil {
			return err
		}
		l.file = &disk.Mapped{File: file}
	}
	binary.LittleEndian.PutUint32(l.frame, uint32(len(l.frame)-frameHeaderSize))
	binary.LittleEndian.PutUint64(l.frame[4:], xxh3.Hash(l.frame[frameHeaderSize:]))
	if _, err := l.file.WriteAt(l.frame, int64(l.written())); err != nil {
		return err
	}
	data, err := l.file.Bytes(int64(l.written() + len(l.frame)))
	if err == nil {
		l.data, l.frame = data, l.frame[:0]
	}
	return err
}

// commit makes all records durable: first the frames, and only then the header that counts them.
func (l *log) commit() error {
	if err := l.flush(); err != nil || l.committed == len(l.data) {
		return err
	}
	if err := l.file.Sync(); err != nil {
		return err
	}
	if err := l.writeHeader(len(l.data)); err != nil {
		return err
	}
	if err := l.file.Sync(); err != nil {
		return err
	}
	if err := disk.SyncDir(l.fs, filepath.Dir(l.path)); err != nil {
		return err
	}
	l.committed = len(l.data)
	return nil
}

func (l *log) close() {
	if l.file != nil {
		l.file.Close()
	}
	*l = log{fs: l.fs, path: l.path}
}

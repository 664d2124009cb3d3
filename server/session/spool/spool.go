// Package spool owns the rows that a cursor keeps.
package spool

import (
	"encoding/binary"
	"os"
	"sort"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
)

const (
	pageBytes = 256 << 10
	maxBytes  = 16 << 30
	// Each row starts with its length, so that only the one that is asked for need be decoded.
	lengthBytes = 4
)

// Spool keeps consecutive rows: the newest in memory, and full pages in a temporary file.
type Spool struct {
	dir        string
	first, end int64 // the numbers of its first row, and of the one after its last

	file      *os.File
	pages     []extent
	tail      []byte
	tailFirst int64

	loaded      []byte // the page that was last read
	loadedFirst int64
	starts      []int32 // of its rows
	row         []value.Value
}

type extent struct{ first, offset, size int64 }

// New makes a spool for rows of width values, which are numbered from first. Its file goes in dir.
func New(dir string, first int64, width int) *Spool {
	return &Spool{dir: dir, row: make([]value.Value, width), first: first, end: first, tailFirst: first}
}

// First is the number of its first row.
func (s *Spool) First() int64 { return s.first }

// Large reports whether the spool has outgrown memory.
func (s *Spool) Large() bool { return s.file != nil || len(s.tail) >= pageBytes }

// Add keeps a copy of the next row.
func (s *Spool) Add(row []value.Value) error {
	if len(s.tail) >= pageBytes {
		if err := s.writeTail(); err != nil {
			return sqlerr.New(pgerrcode.IOError, "could not keep a cursor's rows: %w", err)
		}
	}
	start := len(s.tail)
	s.tail = append(s.tail, make([]byte, lengthBytes)...)
	for _, v := range row[:len(s.row)] {
		// A field that is already encoded is marked by its length plus one, and any other value by zero.
		if v.Kind() == value.KindEncoded {
			s.tail = append(binary.AppendUvarint(s.tail, uint64(len(v.Text())+1)), v.Text()...)
		} else {
			s.tail = value.AppendStored(append(s.tail, 0), v)
		}
	}
	binary.LittleEndian.PutUint32(s.tail[start:], uint32(len(s.tail)-start))
	s.end++
	return nil
}

func (s *Spool) writeTail() (err error) {
	page := extent{first: s.tailFirst, size: int64(len(s.tail))}
	if s.file == nil {
		if s.file, err = os.CreateTemp(s.dir, "cursor"); err != nil {
			return err
		}
		_ = os.Remove(s.file.Name()) // so that not even a crash leaves it behind
	}
	if n := len(s.pages); n > 0 {
		page.offset = s.pages[n-1].offset + s.pages[n-1].size
	}
	if page.offset > maxBytes {
		return sqlerr.New(pgerrcode.ConfigurationLimitExceeded, "they take more than %d GiB", maxBytes>>30)
	}
	if _, err := s.file.WriteAt(s.tail, page.offset); err != nil {
		return err
	}
	s.pages, s.tail, s.tailFirst = append(s.pages, page), nil, s.end
	return nil
}

// Row gives one of the rows that were added. It is valid until the next call.
func (s *Spool) Row(number int64) (_ []value.Value, err error) {
	if number < s.loadedFirst || number >= s.loadedFirst+int64(len(s.starts)) {
		err = s.load(number)
	}
	if err == nil {
		err = s.decode(s.loaded[s.starts[number-s.loadedFirst]+lengthBytes:])
	}
	if err != nil {
		return nil, sqlerr.New(pgerrcode.IOError, "could not read a cursor's rows: %w", err)
	}
	return s.row, nil
}

func (s *Spool) load(number int64) error {
	data, first := s.tail, s.tailFirst
	if number < first {
		page := s.pages[sort.Search(len(s.pages), func(i int) bool { return s.pages[i].first > number })-1]
		data, first = make([]byte, page.size), page.first
		if _, err := s.file.ReadAt(data, page.offset); err != nil {
			return err
		}
	}
	s.loaded, s.loadedFirst, s.starts = data, first, s.starts[:0]
	for at := 0; at < len(data); at += int(binary.LittleEndian.Uint32(data[at:])) {
		s.starts = append(s.starts, int32(at))
	}
	return nil
}

func (s *Spool) decode(data []byte) (err error) {
	for i := range s.row {
		mark, size := binary.Uvarint(data)
		if data = data[size:]; mark > 0 {
			s.row[i], size = value.OfEncoded(data[:mark-1]), int(mark-1)
		} else if s.row[i], size, err = value.ReadStored(data); err != nil {
			return err
		}
		data = data[size:]
	}
	return nil
}

// Close frees its file.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}

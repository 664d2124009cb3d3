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
)

// Spool keeps consecutive rows: the newest in memory, and full pages in a temporary file.
type Spool struct {
	dir        string
	width      int
	first, end int64 // the numbers of its first row, and of the one after its last

	file      *os.File
	pages     []extent
	tail      []byte
	tailFirst int64

	loaded      value.Table // the page that was last read
	loadedFirst int64
}

type extent struct{ first, offset, size int64 }

// New makes a spool for rows of width values, which are numbered from first. Its file goes in dir.
func New(dir string, first int64, width int) *Spool {
	return &Spool{dir: dir, width: width, first: first, end: first, tailFirst: first}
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
	for _, v := range row[:s.width] {
		// A field that is already encoded is marked by its length plus one, and any other value by zero.
		if v.Kind() == value.KindEncoded {
			s.tail = append(binary.AppendUvarint(s.tail, uint64(len(v.Text())+1)), v.Text()...)
		} else {
			s.tail = value.AppendStored(append(s.tail, 0), v)
		}
	}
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

// Row gives one of the rows that were added.
func (s *Spool) Row(number int64) ([]value.Value, error) {
	if number < s.loadedFirst || number >= s.loadedFirst+int64(len(s.loaded)) {
		if err := s.load(number); err != nil {
			return nil, sqlerr.New(pgerrcode.IOError, "could not read a cursor's rows: %w", err)
		}
	}
	return s.loaded[number-s.loadedFirst], nil
}

func (s *Spool) load(number int64) error {
	data, first, end := s.tail, s.tailFirst, s.end
	if number < first {
		after := sort.Search(len(s.pages), func(i int) bool { return s.pages[i].first > number })
		page := s.pages[after-1]
		data, first, end = make([]byte, page.size), page.first, s.tailFirst
		if after < len(s.pages) {
			end = s.pages[after].first
		}
		if _, err := s.file.ReadAt(data, page.offset); err != nil {
			return err
		}
	}
	rows := value.NewTable(int(end-first), s.width)
	for _, row := range rows {
		for i := range row {
			mark, size := binary.Uvarint(data)
			data = data[size:]
			if mark > 0 {
				row[i], data = value.OfEncoded(data[:mark-1]), data[mark-1:]
				continue
			}
			v, size, err := value.ReadStored(data)
			if err != nil {
				return err
			}
			row[i], data = v, data[size:]
		}
	}
	s.loaded, s.loadedFirst = rows, first
	return nil
}

// Close frees its file.
func (s *Spool) Close() {
	if s.file != nil {
		_ = s.file.Close()
	}
}

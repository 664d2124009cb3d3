// Package distinct owns exact distinct counts: sets of codes, and the append-only dictionaries that give a value the
// same code in every segment of a cube.
package distinct

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"sync"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage/embedded/column"
	"github.com/cubist-db/cubist/storage/embedded/disk"
	"github.com/cubist-db/cubist/storage/embedded/intern"
)

const (
	// An integer from 0 up to firstEntry is its own code. The codes from there on are entries of the dictionary.
	firstEntry = 1 << 31
	frameSize  = 1 << 20
)

var errClosed = errors.New("the dictionary of an exact distinct count was closed")

// Mark says that some cells refer to no more than the first Entries of one generation of a dictionary. A dictionary that
// is lost starts a new generation. The zero Mark is that of cells that need no dictionary.
type Mark struct {
	Generation uint64
	Entries    int
}

// Dictionary numbers the values, or tuples of values, of one measure by SQL equality. Only its log is durable: the index
// is made from that when it is first needed, which no count over built segments does.
type Dictionary struct {
	types []value.Type

	mu      sync.Mutex
	loaded  bool
	broken  error // set once, after which the Directory makes a new Dictionary
	log     log
	entries int
	offsets words // of each entry in the log
	index   words // an intern.Slots

	compactions           int
	key, otherKey, record []byte
}

// use calls work with the dictionary locked and loaded.
func (d *Dictionary) use(work func() error) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.broken != nil {
		return d.broken
	}
	err := disk.Guard(func() error {
		if err := d.load(); err != nil {
			return err
		}
		return work()
	})
	if _, isFault := errors.AsType[*disk.Fault](err); isFault {
		err = errDamaged
		d.shut(err)
	}
	return err
}

func (d *Dictionary) load() error {
	if d.loaded {
		return nil
	}
	err := d.log.open(func(offset int) error {
		if err := d.makeRoom(); err != nil {
			return err
		}
		record, _ := d.log.record(offset)
		if len(record) == 0 { // its value has been removed
			d.offsets.at[d.entries] = uint64(offset)
			d.entries++
			return nil
		}
		d.key = d.appendKey(d.key[:0], record)
		hash := intern.Hash(d.key)
		_, at, _ := intern.Slots(d.index.at).Find(hash, func(uint32) bool { return false })
		d.insert(at, hash, offset)
		return nil
	})
	if err != nil {
		d.clear()
		if !errors.Is(err, errDamaged) {
			return err
		}
		d.log.generation = rand.Uint64() | 1
	}
	d.loaded = true
	return nil
}

func (d *Dictionary) clear() {
	d.log.close()
	d.offsets.replace(words{})
	d.index.replace(words{})
	d.entries = 0
}

func (d *Dictionary) shut(cause error) {
	d.clear()
	d.broken = cause
}

func (d *Dictionary) makeRoom() error {
	if d.entries == math.MaxUint32-firstEntry {
		return sqlerr.New(pgerrcode.ProgramLimitExceeded, "an exact distinct count can hold at most %d values", d.entries)
	}
	dir := filepath.Dir(d.log.path)
	if d.entries == len(d.offsets.at) {
		larger, err := makeWords(d.log.fs, dir, max(256, 2*d.entries))
		if err != nil {
			return err
		}
		copy(larger.at, d.offsets.at)
		d.offsets.replace(larger)
	}
	if index := intern.Slots(d.index.at); index.Full(d.entries) {
		larger, err := makeWords(d.log.fs, dir, max(256, 2*len(index)))
		if err != nil {
			return err
		}
		index.MoveTo(larger.at)
		d.index.replace(larger)
	}
	return nil
}

func (d *Dictionary) insert(at int, hash uint32, offset int) {
	intern.Slots(d.index.at).Set(at, hash, uint32(d.entries))
	d.offsets.at[d.entries] = uint64(offset)
	d.entries++
}

func (d *Dictionary) recordOf(entry uint32) []byte {
	record, _ := d.log.record(int(d.offsets.at[entry]))
	return record
}

func (d *Dictionary) eachValue(record []byte, visit func(t value.Type, v value.Value)) {
	for _, t := range d.types {
		v, size := column.MustRead(record)
		visit(t, v)
		record = record[size:]
	}
}

func (d *Dictionary) appendKey(key, record []byte) []byte {
	d.eachValue(record, func(t value.Type, v value.Value) { key = value.AppendKey(key, t, v) })
	return key
}

// find looks for a tuple, whose key and record it leaves in d. The index must exist.
func (d *Dictionary) find(tuple []value.Value) (entry, hash uint32, at int, found bool) {
	d.key, d.record = d.key[:0], d.record[:0]
	for i, v := range tuple {
		d.key, d.record = value.AppendKey(d.key, d.types[i], v), value.AppendStored(d.record, v)
	}
	hash = intern.Hash(d.key)
	entry, at, found = intern.Slots(d.index.at).Find(hash, func(entry uint32) bool {
		record := d.recordOf(entry)
		if bytes.Equal(record, d.record) {
			return true
		}
		d.otherKey = d.appendKey(d.otherKey[:0], record)
		return bytes.Equal(d.otherKey, d.key)
	})
	return entry, hash, at, found
}

func (d *Dictionary) add(tuple []value.Value) (code uint32, err error) {
	if err := d.makeRoom(); err != nil {
		return 0, err
	}
	entry, hash, at, found := d.find(tuple)
	if found {
		return firstEntry + entry, nil
	}
	d.insert(at, hash, d.log.append(d.record))
	if len(d.log.frame) > frameSize {
		err = d.log.flush()
	}
	return firstEntry + uint32(d.entries-1), err
}

func ownCode(tuple []value.Value) (code uint32, ok bool) {
	v := tuple[0]
	return uint32(v.Int()), len(tuple) == 1 && v.Kind() == value.KindInt && uint64(v.Int()) < firstEntry
}

// Encode gives a vector of the codes of some rows of a measure's arguments, and adds the values that are new. It reuses
// the memory of codes.
func (d *Dictionary) Encode(args []*value.Vector, rows int, codes *value.Vector) (*value.Vector, error) {
	if first := args[0]; len(args) == 1 && first.Ints != nil && !d.types[0].Is(value.Numeric) {
		if _, high := column.Bounds(column.Cast[uint64](first.Ints[:rows])); high < firstEntry {
			return first, nil
		}
	}
	codes.Ints, codes.Nulls = column.Resize(codes.Ints, rows), column.Resize(codes.Nulls, rows)
	tuple := make([]value.Value, len(args))
	return codes, d.use(func() (err error) {
		for row := range rows {
			for i, arg := range args {
				tuple[i] = arg.At(row)
			}
			code, own := ownCode(tuple)
			if codes.Nulls[row] = tuple[0].IsNull(); !own && !codes.Nulls[row] {
				if code, err = d.add(tuple); err != nil {
					return err
				}
			}
			codes.Ints[row] = int64(code)
		}
		return nil
	})
}

// Commit makes every code that Encode has given durable.
func (d *Dictionary) Commit() (Mark, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.entries == 0 {
		return Mark{}, d.broken
	}
	if err := d.log.commit(); err != nil {
		d.shut(err) // what a failed sync leaves in the file is unknown
		return Mark{}, err
	}
	return Mark{Generation: d.log.generation, Entries: d.entries}, nil
}

func (d *Dictionary) covers(mark Mark) error {
	if mark.Generation != d.log.generation || mark.Entries > d.entries {
		return errDamaged
	}
	return nil
}

// check verifies the file as it is on disk now.
func (d *Dictionary) check(mark Mark) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	fresh, entries := log{fs: d.log.fs, path: d.log.path}, 0
	defer fresh.close()
	err := disk.Guard(func() error { return fresh.open(func(int) error { entries++; return nil }) })
	if errors.Is(err, errDamaged) && d.log.committed > 0 {
		d.shut(err)
	}
	if err == nil && (fresh.generation != mark.Generation || entries < mark.Entries) {
		return errDamaged
	}
	return err
}

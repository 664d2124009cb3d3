// Package intern owns hash tables that number their keys from 0, in order of arrival. They hold no pointers, so that
// the garbage collector need not look inside them. The zero value of each is empty.
package intern

import (
	"bytes"
	"math/bits"

	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/storage/embedded/column"
)

const firstSlots = 64

// Ints numbers 64-bit keys.
type Ints struct {
	Keys  []uint64 // by number
	slots []uint32 // a number plus one, or 0
	shift uint
}

func spread(key uint64) uint64 {
	const golden = 0x9E3779B97F4A7C15
	return (key ^ key>>29) * golden
}

// Size is the table's memory in bytes.
func (t *Ints) Size() int { return 8*len(t.Keys) + 4*len(t.slots) }

// Add sets numbers[i] to the number of keys[i].
func (t *Ints) Add(keys []uint64, numbers []uint32) {
	numbers = numbers[:len(keys)]
	if t.slots == nil {
		t.grow()
	}
	slots, shift := t.slots, t.shift&63
	for i, key := range keys {
		at := spread(key) >> shift
		entry := slots[at]
		for entry != 0 && t.Keys[entry-1] != key {
			at = (at + 1) & uint64(len(slots)-1)
			entry = slots[at]
		}
		if entry == 0 {
			t.Keys = append(t.Keys, key)
			entry = uint32(len(t.Keys))
			slots[at] = entry
			if 2*len(t.Keys) > len(slots) {
				t.grow()
				slots, shift = t.slots, t.shift&63
			}
		}
		numbers[i] = entry - 1
	}
}

// Find gives the number of a key, if it has one.
func (t *Ints) Find(key uint64) (number uint32, found bool) {
	if t.slots == nil {
		return 0, false
	}
	for at := spread(key) >> t.shift; t.slots[at] != 0; at = (at + 1) & uint64(len(t.slots)-1) {
		if number = t.slots[at] - 1; t.Keys[number] == key {
			return number, true
		}
	}
	return 0, false
}

// grow makes room for at least twice the keys. It also indexes Keys that were set from outside before the first Add.
func (t *Ints) grow() {
	// A small table stays sparse, as a collision costs a mispredicted branch.
	wanted := max(firstSlots, 3*len(t.Keys), min(16*len(t.Keys), 1<<15))
	logSize := bits.Len(uint(wanted - 1))
	t.slots, t.shift = column.ForRandomAccess[uint32](1<<logSize), uint(64-logSize)
	for number, key := range t.Keys {
		at := spread(key) >> t.shift
		for t.slots[at] != 0 {
			at = (at + 1) & uint64(len(t.slots)-1)
		}
		t.slots[at] = uint32(number) + 1
	}
}

// Bytes numbers byte strings.
type Bytes struct {
	Data  []byte // the keys, end to end
	ends  []int
	slots Slots
}

// Len is the number of keys.
func (t *Bytes) Len() int { return len(t.ends) }

// Size is the table's memory in bytes.
func (t *Bytes) Size() int { return len(t.Data) + 8*len(t.ends) + 8*len(t.slots) }

// Key gives the key that has a number.
func (t *Bytes) Key(number uint32) []byte {
	if number == 0 {
		return t.Data[:t.ends[0]]
	}
	return t.Data[t.ends[number-1]:t.ends[number]]
}

// Add gives the number of key, which it copies if it is new.
func (t *Bytes) Add(key []byte) uint32 {
	if t.slots.Full(len(t.ends)) {
		t.slots = t.slots.MoveTo(column.ForRandomAccess[uint64](max(firstSlots, 2*len(t.slots))))
	}
	hash := Hash(key)
	number, at, found := t.slots.Find(hash, func(number uint32) bool { return bytes.Equal(t.Key(number), key) })
	if !found {
		number = uint32(len(t.ends))
		t.slots.Set(at, hash, number)
		t.Data = append(t.Data, key...)
		t.ends = append(t.ends, len(t.Data))
	}
	return number
}

// Find gives the number of a key, if it has one.
func (t *Bytes) Find(key []byte) (number uint32, found bool) {
	if t.slots != nil {
		number, _, found = t.slots.Find(Hash(key), func(number uint32) bool { return bytes.Equal(t.Key(number), key) })
	}
	return number, found
}

// Slots is an index from hashes to numbers, whose keys are kept elsewhere. Its length is a power of two. An entry is 0, or
// has a hash above a number plus one.
type Slots []uint64

// Hash is the hash that Slots takes.
func Hash(key []byte) uint32 { return uint32(xxh3.Hash(key)) }

// Full reports whether the index must grow before it takes more than the given number of entries.
func (s Slots) Full(entries int) bool { return 8*entries >= 5*len(s) }

// Find gives the number with the given hash that matches, or else the place for it.
func (s Slots) Find(hash uint32, matches func(number uint32) bool) (number uint32, at int, found bool) {
	for at = int(hash) & (len(s) - 1); s[at] != 0; at = (at + 1) & (len(s) - 1) {
		if number = uint32(s[at]) - 1; uint32(s[at]>>32) == hash && matches(number) {
			return number, at, true
		}
	}
	return 0, at, false
}

// Set fills the place that Find gave.
func (s Slots) Set(at int, hash, number uint32) { s[at] = uint64(hash)<<32 | uint64(number+1) }

// MoveTo copies the entries to a larger index that is empty, and gives that.
func (s Slots) MoveTo(larger Slots) Slots {
	for _, entry := range s {
		if entry != 0 {
			_, at, _ := larger.Find(uint32(entry>>32), func(uint32) bool { return false })
			larger[at] = entry
		}
	}
	return larger
}

package load

import (
	"context"
	"slices"

	"github.com/cubist-db/cubist/storage/embedded/build"
	"github.com/cubist-db/cubist/storage/embedded/dict"
	"github.com/cubist-db/cubist/storage/embedded/disk"
	"github.com/cubist-db/cubist/storage/embedded/kernel"
	"github.com/cubist-db/cubist/storage/embedded/segment"
)

// flushing writes a lane's tables to the scratch file: for each piece, a small segment with sorted dictionaries and cuboids.
type flushing struct {
	*lane
	dictionaries map[int]*segment.Dictionary
	// For each attribute of the fact rows, the map from its provisional codes.
	maps map[int][]uint32
}

// flush empties the lane.
func (n *lane) flush(ctx context.Context) error {
	var pieces []int
	for piece, tables := range n.tables {
		if tables[0].Table != nil {
			pieces = append(pieces, piece)
		}
	}
	if len(pieces) == 0 {
		return nil
	}
	f := &flushing{lane: n, dictionaries: map[int]*segment.Dictionary{}, maps: map[int][]uint32{}}
	if err := f.writeDictionaries(); err != nil {
		return err
	}
	parts := make([]*segment.Manifest, len(pieces))
	for i := range parts {
		parts[i] = &segment.Manifest{Dictionaries: f.dictionaries, Cuboids: make([]*segment.Cuboid, len(n.Cuboids))}
	}
	writers := make([]build.TableWriter, (len(n.workers)-1)/int(n.inUse.Load())+1)
	err := disk.Parallel(ctx, len(writers), len(pieces)*len(n.fed), func(_ context.Context, worker, task int) error {
		part, fed := task/len(n.fed), task%len(n.fed)
		t := &n.tables[pieces[part]][fed]
		defer func() { t.Table = nil }()
		return f.write(&writers[worker], parts[part], t.Table, n.fed[fed])
	})
	if err != nil {
		return err
	}
	for i, index := range pieces {
		p := &n.pieces[index]
		p.mu.Lock()
		p.parts = append(p.parts, parts[i])
		p.mu.Unlock()
	}
	n.clear()
	return nil
}

func (f *flushing) writeDictionaries() (err error) {
	for _, attribute := range slices.Concat(f.Cuboids...) {
		if f.dictionaries[attribute] != nil {
			continue
		}
		var values *dict.Dictionary
		if in := f.Attributes[attribute]; in.Table == 0 {
			values, f.maps[attribute] = f.coders[attribute].Finish()
		} else {
			values = f.columnOf(in).dictionary
		}
		if f.dictionaries[attribute], err = f.scratch.WriteDictionary(values); err != nil {
			return err
		}
	}
	return nil
}

// write adds the cuboids of a shape and of its descendants to a part.
func (f *flushing) write(writer *build.TableWriter, part *segment.Manifest, table *kernel.Table, s *shape) error {
	attributes := f.Cuboids[s.cuboid]
	keys := make([]build.TableKey, len(attributes))
	for i, d := range s.digits {
		for j, attribute := range d.attributes {
			key := build.TableKey{Digit: i, Map: f.maps[attribute], Size: f.dictionaries[attribute].Codes}
			if d.table != 0 {
				key.Map = d.codes[j]
			}
			keys[slices.Index(attributes, attribute)] = key
		}
	}
	chunks, err := writer.Write(f.scratch, table, keys)
	if err != nil {
		return err
	}
	part.Cuboids[s.cuboid] = &segment.Cuboid{Attributes: attributes, Chunks: chunks}
	for _, c := range s.children {
		smaller := &kernel.Table{}
		smaller.Reset(f.sizesOf(c.shape), min(build.DirectEntries, 4*table.Len()), f.measures)
		if err := smaller.Absorb(table, c.from, c.maps); err != nil {
			return err
		}
		if err := f.write(writer, part, smaller, c.shape); err != nil {
			return err
		}
	}
	return nil
}

func (f *flushing) sizesOf(s *shape) []int {
	sizes := make([]int, len(s.digits))
	for i, d := range s.digits {
		if sizes[i] = d.size; d.table == 0 {
			sizes[i] = len(f.maps[d.attributes[0]])
		}
	}
	return sizes
}

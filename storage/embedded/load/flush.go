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

// flushing writes a lane's tables: for each piece, a small segment with sorted dictionaries and cuboids.
type flushing struct {
	*lane
	// For each attribute of the fact rows: its values in all pieces, and the map to them from its provisional codes.
	values map[int]*dict.Dictionary
	maps   map[int][]uint32
}

// flush empties the lane.
func (n *lane) flush(ctx context.Context) error {
	var pieces []int
	for piece := range n.tables {
		if n.has(piece) {
			pieces = append(pieces, piece)
		}
	}
	if len(pieces) == 0 {
		return nil
	}
	f := &flushing{lane: n, values: map[int]*dict.Dictionary{}, maps: map[int][]uint32{}}
	for attribute, coder := range n.coders {
		f.values[attribute], f.maps[attribute] = coder.Finish()
		coder.Builder = nil
	}
	// Either one piece or one table may be most of the work, so both levels get all the lane's workers.
	workers := (len(n.workers)-1)/int(n.inUse.Load()) + 1
	writers := make([]build.TableWriter, workers*workers)
	defer n.clear()
	return disk.Parallel(ctx, workers, len(pieces), func(ctx context.Context, worker, i int) error {
		return f.writePiece(ctx, pieces[i], writers[worker*workers:][:workers])
	})
}

// part is what a flush writes for one piece.
type part struct {
	*flushing
	manifest *segment.Manifest
	pack     *segment.Pack
	// narrowing has, by attribute, the map from the codes of all its values to those of the piece's own.
	narrowing map[int][]uint32
}

func (f *flushing) writePiece(ctx context.Context, index int, writers []build.TableWriter) error {
	piece, tables := &f.pieces[index], f.tables[index]
	p := &part{flushing: f, pack: f.scratch, narrowing: map[int][]uint32{}}
	p.manifest = &segment.Manifest{Dictionaries: map[int]*segment.Dictionary{}, Cuboids: make([]*segment.Cuboid, len(f.Cuboids))}
	if piece.file != nil {
		p.pack = piece.file.Pack
	}
	for attribute, member := range f.usedValues(tables) {
		values, maps, err := dict.Union(ctx, []dict.Member{member}, dict.Means{Workers: len(writers)})
		if err != nil {
			return err
		}
		if p.manifest.Dictionaries[attribute], err = p.pack.WriteDictionary(values); err != nil {
			return err
		}
		p.narrowing[attribute] = maps[0]
	}
	err := disk.Parallel(ctx, len(writers), len(tables), func(_ context.Context, worker, fed int) error {
		defer func() { tables[fed].Table = nil }()
		return p.write(&writers[worker], tables[fed].Table, f.fed[fed])
	})
	if err != nil {
		return err
	}
	piece.mu.Lock()
	defer piece.mu.Unlock()
	piece.parts = append(piece.parts, p.manifest)
	return nil
}

// valuesOf gives the dictionary of one of a digit's attributes, and the map to it from the digit.
func (f *flushing) valuesOf(d *digit, index int) (*dict.Dictionary, []uint32) {
	attribute := d.attributes[index]
	if d.table == 0 {
		return f.values[attribute], f.maps[attribute]
	}
	return f.columnOf(f.Attributes[attribute]).dictionary, d.codes[index]
}

// write adds the cuboids of a shape and of its descendants.
func (p *part) write(writer *build.TableWriter, table *kernel.Table, s *shape) error {
	attributes := p.Cuboids[s.cuboid]
	keys := make([]build.TableKey, len(attributes))
	for i, d := range s.digits {
		for j, attribute := range d.attributes {
			_, mapping := p.valuesOf(d, j)
			keys[slices.Index(attributes, attribute)] = build.TableKey{
				Digit: i, Map: dict.Compose(mapping, p.narrowing[attribute]), Size: p.manifest.Dictionaries[attribute].Codes,
			}
		}
	}
	chunks, err := writer.Write(p.pack, table, keys)
	if err != nil {
		return err
	}
	p.manifest.Cuboids[s.cuboid] = &segment.Cuboid{Attributes: attributes, Chunks: chunks}
	for _, c := range s.children {
		sizes := make([]int, len(c.digits))
		for i, d := range c.digits {
			sizes[i] = p.sizeOf(d)
		}
		smaller := &kernel.Table{}
		smaller.Reset(sizes, min(build.DirectEntries, 4*table.Len()), p.measures)
		if err := smaller.Absorb(table, c.from, c.maps); err != nil {
			return err
		}
		if err := p.write(writer, smaller, c.shape); err != nil {
			return err
		}
	}
	return nil
}

func (f *flushing) sizeOf(d *digit) int {
	if d.table == 0 {
		return len(f.maps[d.attributes[0]])
	}
	return d.size
}

package build

import (
	"context"
	"fmt"
	"slices"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/storage"
	"github.com/cubist-db/cubist/storage/embedded/dict"
	"github.com/cubist-db/cubist/storage/embedded/disk"
	"github.com/cubist-db/cubist/storage/embedded/distinct"
	"github.com/cubist-db/cubist/storage/embedded/segment"
)

// Combination asks for one segment that has the cells of several.
type Combination struct {
	Cube *catalog.Cube
	// Parts are segments, or what a load has flushed.
	Parts []*segment.Manifest
	// File is nil, or holds the only part, which has just the Cuboids. The draft takes it over.
	File *segment.Writer
	Rows int64
	// Marks are those of the new segment's Manifest.Distinct.
	Marks map[int]distinct.Mark
	// Cuboids must each be within one of every part's.
	Cuboids [][]int
	Limits  storage.Limits
}

// input is a part, with the map from its codes to the draft's for each attribute. The maps keep the order of codes.
type input struct {
	*segment.Manifest
	maps map[int][]uint32
}

// parentOf gives the cuboid from which it is cheapest to make one of the given attributes.
func (in *input) parentOf(attributes []int) (best *segment.Cuboid, err error) {
	for _, cuboid := range in.Cuboids {
		if slices.Equal(cuboid.Attributes, attributes) {
			return cuboid, nil
		}
		if cuboid.Has(attributes) && (best == nil || cuboid.Rows() < best.Rows()) {
			best = cuboid
		}
	}
	if best == nil {
		return nil, fmt.Errorf("no cuboid of segment %s has the attributes %v", in.ID, attributes)
	}
	return best, nil
}

// Merge implements storage.Store.
func (f Files) Merge(ctx context.Context, cube *catalog.Cube, segments []*catalog.Segment, cuboids [][]int, limits storage.Limits) (storage.Draft, error) {
	c := &Combination{Cube: cube, Marks: map[int]distinct.Mark{}, Cuboids: cuboids, Limits: limits}
	var files []*segment.File
	for _, stored := range segments {
		if len(stored.Cuboids) == 0 {
			continue
		}
		file, err := f.Segments.Open(stored.ID)
		if err != nil {
			return nil, err
		}
		// What was verified when a query first read it may have changed since, and would be copied under a new checksum.
		if err := file.Check(); err != nil {
			return nil, err
		}
		for measure, mark := range file.Distinct {
			scope := distinct.Scope{Ref: f.Distinct.Ref(cube, measure)}
			for _, other := range append(files, file) {
				if err := scope.Include(other.ID, other.Distinct[measure]); err != nil {
					return nil, err
				}
			}
			if mark == scope.Mark {
				c.Marks[measure] = mark
			}
		}
		files, c.Parts, c.Rows = append(files, file), append(c.Parts, &file.Manifest), c.Rows+stored.SourceRows
	}
	merged, err := f.Combine(ctx, c)
	return merged, segment.Blame(err, files)
}

// Combine drafts a segment.
func (f Files) Combine(ctx context.Context, c *Combination) (storage.Draft, error) {
	d := &draft{
		files: f, cube: c.Cube, measures: MeasuresOf(c.Cube), limits: c.Limits, release: f.Distinct.Hold(c.Cube), rows: c.Rows,
		manifest: segment.Manifest{Dictionaries: map[int]*segment.Dictionary{}, Distinct: c.Marks},
		extents:  map[int][2]int64{}, samples: map[*segment.Cuboid]*sample{},
	}
	if len(c.Parts) == 0 {
		return d, nil
	}
	if err := disk.Guard(func() error { return d.combine(ctx, c) }); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

func (d *draft) combine(ctx context.Context, c *Combination) (err error) {
	if c.File != nil {
		return d.takeOver(c.File, c.Parts[0])
	}
	if d.writer, err = d.files.Segments.Create(); err != nil {
		return err
	}
	inputs := make([]*input, len(c.Parts))
	for i, part := range c.Parts {
		inputs[i] = &input{Manifest: part, maps: map[int][]uint32{}}
	}
	// The maps last while the cuboids are made, which takes the rest of the memory.
	maps := d.files.Segments.Space(c.Limits.Memory / 4)
	defer maps.Close()
	for _, attribute := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(c.Cuboids...)))) {
		if err := d.unite(ctx, inputs, attribute, maps); err != nil {
			return err
		}
	}
	return d.addCuboids(ctx, inputs, c.Cuboids, func() {})
}

func (d *draft) takeOver(file *segment.Writer, part *segment.Manifest) error {
	d.writer, d.manifest.Dictionaries, d.manifest.Cuboids = file, part.Dictionaries, part.Cuboids
	for attribute := range part.Dictionaries {
		if err := d.noteExtent(attribute); err != nil {
			return err
		}
	}
	return nil
}

// unite gives the draft the dictionary of one attribute's values in all the inputs.
func (d *draft) unite(ctx context.Context, inputs []*input, attribute int, forMaps *disk.Space) (err error) {
	members := make([]dict.Member, len(inputs))
	for i, in := range inputs {
		if members[i].Dictionary, err = in.Dictionaries[attribute].Load(d.cube.Attributes[attribute].Expr.Type); err != nil {
			return err
		}
	}
	space := d.files.Segments.Space(TableMemory(d.limits.Memory))
	defer space.Close()
	united, maps, err := dict.Union(ctx, members, dict.Means{Workers: d.limits.Workers, Maps: forMaps, Values: space})
	if err != nil {
		return err
	}
	for i, in := range inputs {
		in.maps[attribute] = maps[i]
	}
	if d.manifest.Dictionaries[attribute], err = d.writer.WriteDictionary(united); err != nil {
		return err
	}
	return d.noteExtent(attribute)
}

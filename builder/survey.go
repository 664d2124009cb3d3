package builder

import (
	"context"
	"slices"

	"github.com/cubist-db/cubist/catalog"
)

// scope is the part of a cube to compare with the source.
type scope struct {
	segments []*catalog.Segment
	lookups  []int // by index into Model.Joins
}

func (s scope) isEmpty() bool { return len(s.segments)+len(s.lookups) == 0 }

func allJoins(model *catalog.Model) (joins []int) {
	for join := range model.Joins {
		joins = append(joins, join)
	}
	return joins
}

// findings are how a cube compares with a view of the source.
type findings struct {
	stale []*catalog.Segment
	equal []*catalog.Segment // their fact rows are the same
	// The joins whose lookups are, and are not, what their snapshots say.
	sameLookups, changedLookups []int
}

// survey compares part of a cube with a view. A lookup that has changed may bring other segments into question.
func (b *Builder) survey(ctx context.Context, v *view, cube *catalog.Cube, s scope, workers int) (f findings, err error) {
	sound, doubted := inUse(cube), s.segments
	condemn := func(segments []*catalog.Segment) {
		f.stale = append(f.stale, segments...)
		sound = filter(sound, func(segment *catalog.Segment) bool { return !slices.Contains(segments, segment) })
	}
	definition := v.states.factDefinition(cube)
	condemn(filter(sound, func(segment *catalog.Segment) bool { return segment.Provenance.Definition != definition }))

	// A segment whose events have been dropped cannot be built again, and keeps the lookups that it was built with.
	if fact := v.states.of(v.model.Fact); fact.AppendOnly {
		sound = filter(sound, func(segment *catalog.Segment) bool { return segment.Range.From >= fact.Kept.From })
	}

	for _, join := range s.lookups {
		same, err := b.sameLookup(ctx, v, cube, join)
		if err != nil {
			return f, err
		}
		if same {
			f.sameLookups = append(f.sameLookups, join)
			continue
		}
		f.changedLookups = append(f.changedLookups, join)
		if len(sound) == 0 {
			continue
		}
		rows, err := v.lookup(ctx, cube, join, workers)
		if err != nil {
			return f, err
		}
		touched, cleared := sound, []*catalog.Segment(nil)
		if checkDerivable(cube, join, rows) == nil {
			if touched, cleared, err = b.touchedBy(ctx, v, cube, join, rows, sound); err != nil {
				return f, err
			}
		}
		condemn(touched)
		doubted = slices.Concat(doubted, cleared)
	}

	var unproven []*catalog.Segment
	for _, segment := range sound {
		if b.ledger.proves(segment, v.states.of(v.model.Fact)) {
			f.equal = append(f.equal, segment)
		} else if slices.Contains(doubted, segment) {
			unproven = append(unproven, segment)
		}
	}
	prints, err := v.fingerprints(ctx, rangesOf(unproven))
	if err != nil {
		return f, err
	}
	for i, segment := range unproven {
		if prints[i] == segment.Provenance.Fingerprint {
			f.equal = append(f.equal, segment)
		} else {
			f.stale = append(f.stale, segment)
		}
	}
	return f, nil
}

func (b *Builder) sameLookup(ctx context.Context, v *view, cube *catalog.Cube, join int) (bool, error) {
	relation := v.model.Joins[join].Relation
	snapshot, segment := snapshotOf(cube, join)
	switch {
	case segment == nil || segment.Provenance.Definition != v.states.definition(relation, snapshotColumns(snapshot)):
		return false, nil
	case b.ledger.proves(segment, v.states.of(relation)):
		return true, nil
	}
	fingerprint, err := v.lookupFingerprint(ctx, cube, join)
	return fingerprint == segment.Provenance.Fingerprint, err
}

// record notes in the ledger what was found equal.
func (b *Builder) record(v *view, cube *catalog.Cube, f findings) {
	for _, segment := range f.equal {
		b.ledger.record(segment, v.at, v.states.of(v.model.Fact), v.model)
	}
	for _, join := range f.sameLookups {
		_, segment := snapshotOf(cube, join)
		b.ledger.record(segment, v.at, v.states.of(v.model.Joins[join].Relation), nil)
	}
}

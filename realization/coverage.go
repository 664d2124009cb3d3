package realization

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/storage"
)

// cover chooses a cuboid in each segment that the query may touch, and leaves all other ranges to the source.
func (m *matcher) cover() *Realization {
	found := &Realization{Rollup: m.rollup(), Owner: m.owner}
	m.needed = m.storedAttributes(found)
	var faults []Reason
	next := catalog.NoStart
	gap := func(r catalog.Range) {
		last := len(found.Gaps) - 1
		switch {
		case r.From >= r.To || m.excludes(r):
		case last >= 0 && found.Gaps[last].To == r.From:
			found.Gaps[last].To = r.To
		default:
			found.Gaps = append(found.Gaps, r)
		}
	}
	for _, segment := range m.segments {
		gap(catalog.Range{From: next, To: segment.Range.From})
		next = segment.Range.To
		if m.excludes(segment.Range) {
			continue
		}
		cuboid, cells := m.cheapestCuboid(segment, m.needed)
		fault := m.unproven(segment)
		if fault == nil && cuboid < 0 && segment.SourceRows > 0 {
			fault, m.lackedCuboid = m.noCuboid(m.needed), true
		}
		if fault != nil {
			faults = append(faults, *fault)
			gap(segment.Range)
			continue
		}
		found.Segments = append(found.Segments, segment)
		if cuboid >= 0 && !m.impossible {
			found.Rollup.Parts = append(found.Rollup.Parts, storage.Part{Segment: segment, Cuboid: cuboid})
			found.cost += cells
		}
	}
	gap(catalog.Range{From: next, To: catalog.NoEnd})

	if len(found.Gaps) > 0 && len(m.edges) == 0 && len(faults) == 0 && m.model.Stream != nil {
		found.Live = m.live(found.Gaps)
		found.Landed = found.Live != nil
	}
	if len(found.Gaps) > 0 && !found.Landed {
		found.Remarks = append(faults, m.notBuilt(found.Gaps))[:1]
		found.cost += costOfGaps
	} else if found.Landed && m.cube.Manual {
		found.cost += costOfGaps
	}
	if found.Edges = len(m.edges) > 0; found.Edges {
		if m.model.Stream != nil && len(faults) == 0 && len(m.segments) > 0 {
			found.Remarks = nil // a stream always has a gap at its end
		}
		found.Remarks = append(found.Remarks, m.reason(RaggedRange, "align the range, or add a finer dimension",
			"the filter cuts through a span of a time dimension, at %s", m.queryText(m.edges[0])))
		found.cost += costOfEdges
	}
	if len(found.Remarks) > 0 {
		if found.Live = m.live(found.Gaps); found.Live == nil || len(found.Rollup.Parts) == 0 {
			m.reasons = found.Remarks
			return nil
		}
	}
	for _, reason := range m.missingJoins() {
		found.Remarks, found.cost = append(found.Remarks, reason), found.cost+costOfTable
	}
	return found
}

// storedAttributes lists what a cuboid must have, and notes the snapshots that the rest is read through.
func (m *matcher) storedAttributes(found *Realization) []int {
	attributes := appendTested(nil, found.Rollup.Filter)
	for _, k := range m.keys {
		attributes = append(attributes, k.attribute)
	}
	for _, a := range m.aggregates {
		attributes = appendTested(attributes, a.Filter)
	}
	for i, a := range attributes {
		if attribute := m.cube.Attributes[a]; attribute.Snapshot {
			attributes[i] = attribute.Hosts[0]
			if snapshot := m.snapshotOf(a); !slices.Contains(found.Segments, snapshot) {
				found.Segments = append(found.Segments, snapshot)
			}
		}
	}
	slices.Sort(attributes)
	return slices.Compact(attributes)
}

// excludes reports whether the query's filter rules out a whole range.
func (m *matcher) excludes(r catalog.Range) bool {
	return m.model.Partition != nil && len(m.constraints) > 0 && m.contradicts(m.model.Partition.Predicate(r))
}

// skipGain is the guess at how much of a cuboid each filtered column at the front of its sort order skips.
const skipGain = 4

func (m *matcher) cheapestCuboid(segment *catalog.Segment, attributes []int) (best int, cells float64) {
	best = -1
	for i, cuboid := range segment.Cuboids {
		if len(cuboid.Attributes) < len(attributes) ||
			slices.ContainsFunc(attributes, func(a int) bool { return !slices.Contains(cuboid.Attributes, a) }) {
			continue
		}
		cost := float64(cuboid.Rows)
		for _, a := range cuboid.Attributes {
			if !slices.ContainsFunc(m.filters, func(f *storage.Filter) bool { return f.All == nil && f.Any == nil && f.Attribute == a }) {
				break
			}
			cost /= skipGain
		}
		if best < 0 || cost < cells {
			best, cells = i, cost
		}
	}
	return best, cells
}

func (m *matcher) noCuboid(attributes []int) *Reason {
	var names []string
	for _, a := range attributes {
		dimensions := m.cube.Attributes[a].Hosts
		if dimensions == nil {
			dimensions = []int{a}
		}
		for _, d := range dimensions {
			if name := m.cube.Attributes[d].Name; !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	items := make([]string, len(names))
	for i, name := range names {
		if items[i] = name; strings.ContainsAny(name, `,"'[]{}:#`) {
			items[i] = "'" + strings.ReplaceAll(name, "'", "''") + "'"
		}
	}
	reason := m.reason(MissingCuboid, "add to cuboids: - ["+strings.Join(items, ", ")+"]",
		"no cuboid has all of %s", strings.Join(names, ", "))
	return &reason
}

func (m *matcher) notBuilt(gaps []catalog.Range) Reason {
	fix := "CALL cubist.build('" + m.owner.Name + "')"
	if gaps[0] == catalog.AllTime {
		return m.reason(NotBuilt, fix, "it has no current segment")
	}
	return m.reason(NotBuilt, fix, "it has no current segment for %s", FormatRanges(m.model, gaps))
}

// FormatRanges writes ranges of a model's partition for a message.
func FormatRanges(model *catalog.Model, ranges []catalog.Range) string {
	const most = 6
	var texts []string
	for _, r := range ranges[:min(len(ranges), most)] {
		texts = append(texts, model.Partition.FormatRange(r))
	}
	if len(ranges) > most {
		texts = append(texts, fmt.Sprintf("and %d more", len(ranges)-most))
	}
	return strings.Join(texts, ", ")
}

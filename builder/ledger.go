package builder

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/pushdown"
)

// ledger says when each segment's rows were last found equal to those of its table. It lives in memory only: after a
// restart, a segment counts as verified when it was built.
type ledger struct {
	mu      sync.RWMutex
	entries map[string]entry // by segment
}

type entry struct {
	at          time.Time
	token, hint string
}

func (l *ledger) entry(segment *catalog.Segment) entry {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.find(segment)
}

func (l *ledger) find(segment *catalog.Segment) entry {
	if e, known := l.entries[segment.ID]; known {
		return e
	}
	if segment.BuiltAt.After(time.Now()) { // the clock has been set back, so its age is unknown
		return entry{at: time.Unix(0, 0)}
	}
	return entry{at: segment.BuiltAt}
}

// proves reports whether the table is in the very state in which the segment was found equal to it.
func (l *ledger) proves(segment *catalog.Segment, state *pushdown.TableState) bool {
	return state.AppendOnly || state.Token != "" && l.entry(segment).token == state.Token
}

// record notes that a segment equals a table in some state. model is nil for a snapshot.
func (l *ledger) record(segment *catalog.Segment, at time.Time, state *pushdown.TableState, model *catalog.Model) {
	hint, _ := hintFor(segment, state, model)
	l.mu.Lock()
	defer l.mu.Unlock()
	if known := l.find(segment).at; known.After(at) {
		at = known
	}
	l.entries[segment.ID] = entry{at: at, token: state.Token, hint: hint}
}

// inherit gives a merged segment what is known of all its parts.
func (l *ledger) inherit(merged *catalog.Segment, parts []*catalog.Segment) {
	l.mu.Lock()
	defer l.mu.Unlock()
	all := l.find(parts[0])
	for _, part := range parts[1:] {
		e := l.find(part)
		if e.token != all.token {
			all.token = ""
		}
		if e.at.Before(all.at) {
			all.at = e.at
		}
	}
	l.entries[merged.ID] = all
}

// maxStep is how long an entry waits for its segment to be published.
const maxStep = time.Hour

func (l *ledger) keepOnly(cubes []*catalog.Cube) {
	l.mu.Lock()
	defer l.mu.Unlock()
	live := map[string]bool{}
	for _, cube := range cubes {
		for _, segment := range cube.Segments {
			live[segment.ID] = true
		}
	}
	maps.DeleteFunc(l.entries, func(id string, e entry) bool { return !live[id] && time.Since(e.at) > maxStep })
}

// hintFor gives the hint for a segment's range, and whether it is for less than the whole table.
func hintFor(segment *catalog.Segment, state *pushdown.TableState, model *catalog.Model) (hint string, located bool) {
	if model == nil || model.Partition == nil || len(state.Parts) == 0 {
		return state.Hint, false
	}
	partition := model.Partition
	if key := partition.Key; key.Kind != tree.Column || key.Rel != factID || model.Fact.Columns[key.Index].Name != state.Parts[0].Column {
		return state.Hint, false
	}
	var hints []string
	for _, part := range state.Parts {
		low, hasLow := partition.Point(part.Low)
		high, hasHigh := partition.Point(part.High)
		if (!hasLow || low < segment.Range.To) && (!hasHigh || high >= segment.Range.From) {
			hints = append(hints, part.Name, part.Hint)
		}
	}
	slices.Sort(hints)
	return strings.Join(hints, " "), true
}

// VerifiedAt is LastVerified for a query that reads the segment.
func (b *Builder) VerifiedAt(cube *catalog.Cube, segment *catalog.Segment) time.Time {
	b.cores.noteQuery()
	return b.LastVerified(cube, segment)
}

// LastVerified says when a segment was last known to equal the source, lookups included.
func (b *Builder) LastVerified(cube *catalog.Cube, segment *catalog.Segment) time.Time {
	b.ledger.mu.RLock()
	defer b.ledger.mu.RUnlock()
	at := b.ledger.find(segment).at
	for join := range cube.Snapshots {
		if _, lookup := snapshotOf(cube, join); lookup != nil {
			if other := b.ledger.find(lookup).at; other.Before(at) {
				at = other
			}
		}
	}
	return at
}

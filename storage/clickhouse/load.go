package clickhouse

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

// flushBytes is how much a worker gathers for one INSERT.
const flushBytes = 8 << 20

// field is a column of the rows that a load aggregates: an attribute's raw value, or a measure's input.
type field struct {
	name string
	input
	args []storage.Input
}

// loader has ClickHouse aggregate rows into the first cuboids of all its pieces at once. The rows are those of a query,
// or else are sent to a table of their own, the stage.
type loader struct {
	*site
	ctx        context.Context
	spec       *storage.Load
	attributes []int
	fields     []field
	pieces     []*piece
	aggregated bool

	query string

	stageID string
	lookups []*lookup
	workers []*worker
}

type piece struct {
	*draft
	finished            bool
	staged              atomic.Int64
	unmatched, orphaned []atomic.Bool // by lookup
}

func (s *store) stageOf(id string) string { return s.prefix + "stage_" + id }

func (s *store) newLoader(ctx context.Context, spec *storage.Load) (*loader, error) {
	site, err := s.siteOf(ctx, spec.Cube, spec.Limits)
	if err != nil {
		return nil, err
	}
	l := &loader{site: site, ctx: ctx, spec: spec, attributes: slices.Compact(slices.Sorted(slices.Values(slices.Concat(spec.Cuboids...))))}
	for _, attribute := range l.attributes {
		l.fields = append(l.fields, field{attributeName(attribute), l.codecs[attribute].input(0), spec.Attributes[attribute : attribute+1]})
	}
	for i, k := range l.keepers {
		for j, in := range k.inputs {
			l.fields = append(l.fields, field{inputName(i, j), in, spec.Measures[i]})
		}
	}
	for range spec.Pieces {
		l.pieces = append(l.pieces, &piece{
			draft: site.newDraft(ctx, unknownRows), unmatched: make([]atomic.Bool, len(spec.Lookups)), orphaned: make([]atomic.Bool, len(spec.Lookups)),
		})
	}
	return l, nil
}

func (s *store) Load(ctx context.Context, spec *storage.Load) (storage.Loader, error) {
	l, err := s.newLoader(ctx, spec)
	if err != nil {
		return nil, err
	}
	if err := l.openStage(); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *loader) openStage() error {
	for i, spec := range l.spec.Lookups {
		joined, unique := newLookup(spec)
		if !unique {
			return &storage.RepeatedKeyError{Lookup: i}
		}
		l.lookups = append(l.lookups, joined)
	}
	fields := append(slices.Clip(l.fields), field{name: "piece", input: input{spec: "UInt32"}})
	for range max(1, l.spec.Limits.Workers) {
		w := &worker{loader: l, partners: make([]int, len(l.lookups))}
		for _, f := range fields {
			column, err := chclient.NewColumn(f.name, f.spec)
			if err != nil {
				return err
			}
			w.block = append(w.block, column)
		}
		l.workers = append(l.workers, w)
	}
	var columns []string
	for _, f := range fields {
		columns = append(columns, f.name+" "+f.spec)
	}
	l.stageID = l.claim()
	return l.create(l.ctx, l.shards, l.stageOf(l.stageID), "("+list(columns)+") ENGINE = Log")
}

func (s *store) Pull(ctx context.Context, spec *storage.Load, login, sql string, columns int) (storage.Loader, error) {
	if login != s.entry.Login() {
		return nil, nil
	}
	l, err := s.newLoader(ctx, spec)
	if err != nil {
		return nil, err
	}
	targets := []string{"0 AS piece"}
	if spec.Pieces > 1 {
		targets[0] = fmt.Sprintf("assumeNotNull(c%d) AS piece", columns-1)
	}
	for _, f := range l.fields {
		if f.sql == "" {
			l.Close()
			return nil, nil
		}
		var args []string
		for _, arg := range f.args {
			args = append(args, fmt.Sprint("c", arg.Column))
		}
		targets = append(targets, fmt.Sprintf("CAST(%s, '%s') AS %s", expand(f.sql, args), f.spec, f.name))
	}
	l.query = "(SELECT " + list(targets) + " FROM (" + sql + "))"
	if err := l.aggregate(ctx); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

func (l *loader) Add(worker, piece int, batch *value.Batch) error {
	return l.workers[worker].add(piece, batch)
}

func (l *loader) Finish(ctx context.Context, index int) (storage.Draft, []catalog.JoinProof, error) {
	if !l.aggregated {
		if err := l.aggregate(ctx); err != nil {
			return nil, nil, err
		}
	}
	p := l.pieces[index]
	p.finished = true
	proofs := make([]catalog.JoinProof, len(l.lookups))
	for i := range proofs {
		proofs[i] = catalog.JoinProof{Unique: true, Complete: !p.unmatched[i].Load(), NoOrphans: !p.orphaned[i].Load()}
	}
	return p.draft, proofs, nil
}

func (l *loader) aggregate(ctx context.Context) error {
	for _, w := range l.workers {
		if err := w.flush(); err != nil {
			return err
		}
	}
	var drafts []*draft
	var terms, serials []string
	for _, p := range l.pieces {
		term, serial := splitID(p.id)
		drafts, terms, serials = append(drafts, p.draft), append(terms, fmt.Sprint(term)), append(serials, fmt.Sprint(serial))
		if p.pulled = l.query != ""; !p.pulled {
			p.rows = p.staged.Load()
		}
	}
	id := []string{"[" + strings.Join(terms, ",") + "][piece + 1] AS term", "[" + strings.Join(serials, ",") + "][piece + 1] AS serial"}
	for _, attributes := range l.spec.Cuboids {
		table, err := l.createCuboid(ctx, attributes)
		if err != nil {
			return err
		}
		keys := attributeNames(attributes)
		cells := func(from string) string {
			return " SELECT " + list(id, keys, l.firsts()) + " FROM " + from + groupBy(append(keys, "piece"))
		}
		if l.query != "" {
			err = l.entry.Exec(ctx, l.insertInto(table, l.shardKey(attributes))+cells(l.query), l.settings...)
		} else {
			err = execOnEach(ctx, l.shards, "INSERT INTO "+l.local(table)+cells(l.local(l.stageOf(l.stageID))), l.settings...)
		}
		if err != nil {
			return err
		}
		if err := l.admit(ctx, attributes, drafts...); err != nil {
			return err
		}
	}
	l.aggregated = true
	return nil
}

func (l *loader) Close() {
	for _, p := range l.pieces {
		if !p.finished {
			p.Close()
		}
	}
	if l.stageID == "" {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(l.ctx), 3*time.Second)
	defer cancel()
	// If this fails, Sweep does it.
	_ = execOnEach(ctx, l.shards, "DROP TABLE IF EXISTS "+l.local(l.stageOf(l.stageID))+" SYNC", dropSettings...)
	l.release(l.stageID)
}

package clickhouse

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

// field is a column of the rows that a load aggregates: an attribute's raw value, or a measure's input.
type field struct {
	name string
	input
	args []storage.Input
	// An attribute from a lookup is staged as a small number if it can be, as ClickHouse groups by those many times faster.
	// codes then has that of each of the lookup's rows.
	codes []uint16
}

// loader gathers rows in a table of their own, the stage, and has ClickHouse aggregate them into the first cuboids of all
// its pieces at once.
type loader struct {
	*site
	ctx        context.Context
	spec       *storage.Load
	attributes []int
	fields     []field
	raws       []string // by attribute, its raw value in terms of the fields
	pieces     []*piece
	aggregated bool

	stageID string
	staging string // the INSERT into the stage
	staged  string // its fields on one shard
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
	l.raws = make([]string, len(l.codecs))
	for _, attribute := range l.attributes {
		l.raws[attribute] = attributeName(attribute)
		l.fields = append(l.fields, field{name: attributeName(attribute), input: l.codecs[attribute].input(0), args: spec.Attributes[attribute : attribute+1]})
	}
	for i, k := range l.keepers {
		for j, in := range k.inputs {
			l.fields = append(l.fields, field{name: inputName(i, j), input: in, args: spec.Measures[i]})
		}
	}
	for range spec.Pieces {
		l.pieces = append(l.pieces, &piece{
			draft: site.newDraft(ctx), unmatched: make([]atomic.Bool, len(spec.Lookups)), orphaned: make([]atomic.Bool, len(spec.Lookups)),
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
	for i, attribute := range l.attributes {
		l.code(&l.fields[i], attribute)
	}
	fields := append(slices.Clip(l.fields), l.pieceField())
	for range max(1, l.spec.Limits.Workers) {
		w := &worker{loader: l, partners: make([][]int32, len(l.lookups))}
		for _, f := range fields {
			column, err := chclient.NewColumn(f.name, f.spec)
			if err != nil {
				return err
			}
			w.block = append(w.block, column)
		}
		l.workers = append(l.workers, w)
	}
	return l.createStage(fields)
}

func (l *loader) pieceField() field {
	return field{name: "piece", input: input{spec: unsignedOf(len(l.pieces))}}
}

func (l *loader) createStage(fields []field) error {
	var columns []string
	for _, f := range fields {
		columns = append(columns, f.name+" "+f.spec)
	}
	l.stageID = l.claim()
	l.staged = l.local(l.stageOf(l.stageID))
	l.staging = l.insertInto(l.stageOf(l.stageID), l.shardKey(l.attributes, l.raws))
	return l.create(l.ctx, l.shards, l.stageOf(l.stageID), "("+list(columns)+") ENGINE = Log")
}

// code turns an attribute's field into numbers, if it comes from a lookup and has few enough values.
func (l *loader) code(f *field, attribute int) {
	from, c := f.args[0], l.codecs[attribute]
	if from.Table == 0 {
		return
	}
	if codes, raws := l.lookups[from.Table-1].code(from.Column, c); len(raws) > 0 {
		f.codes, f.spec = codes, unsignedOf(len(raws))
		l.raws[attribute] = decoded(f.name, chclient.Array(raws, c.spec))
	}
}

// decoded gives the element of an array that a number stands for, where 0 is NULL.
func decoded(number, array string) string {
	return fmt.Sprintf("if(%s = 0, NULL, arrayElement(%s, %[1]s))", number, array)
}

// unsignedOf gives the narrowest type for the numbers up to most.
func unsignedOf(most int) string {
	switch {
	case most <= math.MaxUint8:
		return "UInt8"
	case most <= math.MaxUint16:
		return "UInt16"
	}
	return "UInt32"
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
		p.rows = p.staged.Load()
	}
	id := []string{"[" + strings.Join(terms, ",") + "][piece + 1] AS term", "[" + strings.Join(serials, ",") + "][piece + 1] AS serial"}
	for _, attributes := range l.spec.Cuboids {
		table, err := l.createCuboid(ctx, attributes)
		if err != nil {
			return err
		}
		var raws []string
		for _, attribute := range attributes {
			raws = append(raws, l.raws[attribute])
		}
		insert := "INSERT INTO " + l.local(table) + " SELECT " + list(id, raws, l.firsts()) + " FROM " + l.staged +
			groupBy(append(attributeNames(attributes), "piece"))
		if err := execOnEach(ctx, l.shards, insert, l.settings...); err != nil {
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

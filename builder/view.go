package builder

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

// view is a model's tables at one moment. It remembers what it has read, for the model's other cubes.
type view struct {
	project  *catalog.Project
	model    *catalog.Model
	snapshot pushdown.Snapshot
	unsteady pushdown.Unsteady // the snapshot, if it is
	at       time.Time         // no later than the moment; zero if unknown
	release  func()            // ends the snapshot early; nil if that is not the builder's
	serial   bool              // its user has one worker, and wants no more of the source
	states   tableStates

	stats   *pushdown.TableStats
	prints  map[printKey]catalog.Fingerprint
	lookups map[string]*lookup
}

type printKey struct {
	table *tree.Table
	catalog.Range
	whole bool
}

// tableStates are those of a model's relations, in order.
type tableStates []pushdown.TableState

func (s tableStates) of(relation *tree.Relation) *pushdown.TableState { return &s[relation.ID-1] }

// definition gives the Provenance.Definition of some columns of a relation.
func (s tableStates) definition(relation *tree.Relation, columns []int) string {
	state := s.of(relation)
	parts := []string{state.Definition}
	for _, column := range columns {
		name := relation.Columns[column].Name
		parts = append(parts, name+" "+state.Columns[name])
	}
	slices.Sort(parts[1:])
	return digest(parts)
}

func (s tableStates) factDefinition(cube *catalog.Cube) string {
	return s.definition(cube.Model.Fact, columnsOf(factID, expressionsOf(cube)))
}

func tablesOf(model *catalog.Model) []*tree.Table {
	tables := []*tree.Table{model.Fact.Table}
	for _, join := range model.Joins {
		tables = append(tables, join.Relation.Table)
	}
	return tables
}

func newView(ctx context.Context, project *catalog.Project, model *catalog.Model, snapshot pushdown.Snapshot) (*view, error) {
	states, err := snapshot.Probe(ctx, tablesOf(model))
	unsteady, _ := snapshot.(pushdown.Unsteady)
	return &view{project: project, model: model, snapshot: snapshot, unsteady: unsteady, states: states,
		prints: map[printKey]catalog.Fingerprint{}, lookups: map[string]*lookup{}}, err
}

// errRedefined means that the project's schema may not be that of the source's tables any more.
var errRedefined = sqlerr.New(pgerrcode.ObjectInUse, "the source's tables keep being redefined")

// withView calls use with a new view, unless the project must first be bound to a new schema.
func (b *Builder) withView(ctx context.Context, project *catalog.Project, model *catalog.Model, use func(*view) error) error {
	source, err := b.sources.For(project)
	if err != nil {
		return err
	}
	at := time.Now()
	snapshot, err := source.Snapshot(ctx, tablesOf(model))
	if sqlerr.Is(err, pgerrcode.UndefinedTable) {
		return errors.Join(err, errRedefined)
	} else if err != nil {
		return err
	}
	release := sync.OnceFunc(snapshot.Close)
	defer release()
	v, err := newView(ctx, project, model, snapshot)
	if err != nil {
		return err
	}
	if !b.watcherOf(project.Name).vouchesFor(project.Schema, tablesOf(model), v.states) {
		return errRedefined
	}
	v.at, v.release = at, release
	return use(v)
}

func (v *view) statement(q *tree.Query, inputs ...value.Table) *pushdown.Statement {
	return &pushdown.Statement{Query: q, Settings: v.model.Settings, Inputs: inputs, Serial: v.serial}
}

func (v *view) query(ctx context.Context, q *tree.Query, inputs ...value.Table) (value.Table, error) {
	rows, err := v.snapshot.Run(ctx, v.statement(q, inputs...))
	if err != nil {
		return nil, err
	}
	return value.Collect(rows)
}

func (v *view) factStats(ctx context.Context) (*pushdown.TableStats, error) {
	if v.stats == nil {
		stats, err := v.snapshot.Stats(ctx, v.model.Fact.Table)
		if err != nil {
			return nil, err
		}
		v.stats = &stats
	}
	return v.stats, nil
}

// seeks reports whether a range of an expression's values can be read without reading the whole fact table.
func seeks(stats *pushdown.TableStats, e *tree.Expr) bool {
	return e != nil && e.Kind == tree.Column && e.Rel == factID && slices.Contains(stats.Seekable, e.Index)
}

func seeksRanges(stats *pushdown.TableStats, model *catalog.Model) bool {
	return model.Partition != nil && seeks(stats, model.Partition.Key)
}

func (v *view) tableFingerprint(ctx context.Context, relation *tree.Relation) (catalog.Fingerprint, error) {
	key := printKey{table: relation.Table, whole: true}
	if _, known := v.prints[key]; !known {
		sums, err := v.snapshot.Fingerprints(ctx, v.statement(tree.NewSelect(relation)))
		if err != nil {
			return catalog.Fingerprint{}, err
		}
		v.prints[key] = sums[0]
	}
	return v.prints[key], nil
}

// fingerprints gives those of ascending, disjoint ranges of the fact table, in at most one scan.
func (v *view) fingerprints(ctx context.Context, ranges []catalog.Range) ([]catalog.Fingerprint, error) {
	if v.model.Partition == nil && len(ranges) > 0 {
		whole, err := v.tableFingerprint(ctx, v.model.Fact)
		return []catalog.Fingerprint{whole}, err
	}
	unknown := filter(ranges, func(r catalog.Range) bool { _, known := v.prints[printKey{Range: r}]; return !known })
	if len(unknown) > 0 {
		// The joins must not depend on the ranges, as one with repeated keys counts a row more than once.
		wanted := newBuckets(v.model.Partition, unknown)
		q := tree.NewSelect(fromClause(v.model, joinsFor(v.model, partitionKeys(v.model)...), true), wanted.expr)
		q.Where = wanted.filter
		sums, err := v.snapshot.Fingerprints(ctx, v.statement(q))
		if err != nil {
			return nil, err
		}
		for i, r := range unknown {
			v.prints[printKey{Range: r}] = sums[int64(i)]
		}
	}
	prints := make([]catalog.Fingerprint, len(ranges))
	for i, r := range ranges {
		prints[i] = v.prints[printKey{Range: r}]
	}
	return prints, nil
}

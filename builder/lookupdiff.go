package builder

import (
	"context"
	"errors"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/storage"
)

// maxChangedKeys is the most that are worth looking for in the fact table.
const maxChangedKeys = 100_000

// keyChanges are the keys whose rows differ between two states of a lookup.
type keyChanges struct {
	keys      value.Table
	onlyAdded bool
}

// diffByKey compares rows as readSnapshot gives them with the given columns of a lookup, of which the key's are first.
func diffByKey(old value.Table, now *lookup, columns []int) (keyChanges, error) {
	type entry struct {
		sum     uint64 // of the hashes of the key's new rows, less those of its old ones
		existed bool
	}
	entries := make(map[string]entry, len(old))
	var data []byte
	add := func(count int64, existed bool, appendField func(i int)) {
		data = data[:0]
		keySize := 0
		for i := range columns {
			if appendField(i); i < now.keys {
				keySize = len(data)
			}
		}
		e := entries[string(data[:keySize])]
		entries[string(data[:keySize])] = entry{e.sum + uint64(count)*xxh3.Hash(data), e.existed || existed}
	}
	for _, row := range old {
		add(-row[len(columns)].Int(), true, func(i int) { data = append(data, row[i].Text()...) })
	}
	for row := range now.rows {
		add(1, false, func(i int) { data = value.AppendStored(data, row[slices.Index(now.columns, columns[i])]) })
	}
	changes := keyChanges{onlyAdded: now.unique}
	for stored, e := range entries {
		if e.sum == 0 {
			continue
		}
		key := []value.Value{}
		for rest := []byte(stored); len(rest) > 0; {
			field, size, err := value.ReadStored(rest)
			if err != nil {
				return changes, err
			}
			key, rest = append(key, field), rest[size:]
		}
		changes.keys, changes.onlyAdded = append(changes.keys, key), changes.onlyAdded && !e.existed
	}
	return changes, nil
}

// touchedBy finds, among some segments, those that a lookup's change makes wrong. Those that it clears are right only if
// their fact rows have not changed, as it has looked at the present ones.
func (b *Builder) touchedBy(ctx context.Context, v *view, cube *catalog.Cube, join int, now *lookup, segments []*catalog.Segment) (touched, cleared []*catalog.Segment, err error) {
	snapshot, stored := snapshotOf(cube, join)
	used := columnsOf(v.model.Joins[join].Relation.ID, expressionsOf(cube))
	columns := filter(now.columns, func(column int) bool { return slices.Contains(used, column) })
	if len(segments) == 0 || stored == nil || stored.Stale || !holds(snapshotColumns(snapshot), columns) {
		return segments, nil, nil
	}
	old, err := b.readSnapshot(ctx, snapshot, columns)
	if _, damaged := errors.AsType[*storage.DamageError](err); damaged {
		return segments, nil, nil
	} else if err != nil {
		return nil, nil, err
	}
	changes, err := diffByKey(old, now, columns)
	if err != nil || len(changes.keys) == 0 {
		return nil, nil, err
	}
	if changes.onlyAdded {
		segments = filter(segments, func(s *catalog.Segment) bool { return !s.Proofs.Joins[join].NoOrphans })
	}
	if len(segments) == 0 || now.keys == 0 || len(changes.keys) > maxChangedKeys {
		return segments, nil, nil
	}
	found, err := v.query(ctx, referrers(v.model, join, newBuckets(v.model.Partition, rangesOf(segments))), changes.keys)
	for i, segment := range segments {
		if slices.ContainsFunc(found, func(row []value.Value) bool { return row[0].Int() == int64(i) }) {
			touched = append(touched, segment)
		} else {
			cleared = append(cleared, segment)
		}
	}
	return touched, cleared, err
}

// referrers selects the buckets that have a row which refers to one of the keys in input 0.
func referrers(model *catalog.Model, index int, among buckets) *tree.Query {
	join := model.Joins[index]
	columns := keyColumns(join)
	input := &tree.Relation{Kind: tree.Input, ID: tree.RelID(len(model.Joins) + 2)}
	for _, column := range columns {
		input.Columns = append(input.Columns, join.Relation.Columns[column])
	}
	var on []*tree.Expr
	for _, key := range join.Keys {
		equality, _, _ := equalityOf(join, key)
		on = append(on, equality.Replace(func(e *tree.Expr) *tree.Expr {
			if e.Kind == tree.Column && e.Rel == join.Relation.ID {
				return input.Column(slices.Index(columns, e.Index))
			}
			return nil
		}))
	}
	needs := partitionKeys(model)
	for _, key := range join.Keys {
		needs = append(needs, key.Foreign)
	}
	from := &tree.Relation{Kind: tree.InnerJoin, Left: fromClause(model, joinsFor(model, needs...), true), Right: input, On: tree.NewAnd(on...)}
	q := tree.NewSelect(from, among.expr)
	q.Where, q.Distinct = among.filter, true
	return q
}

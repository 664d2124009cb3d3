package builder

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

// lookup is the rows of a lookup table, in the columns that a cube uses.
type lookup struct {
	columns []int // the key's first
	keys    int
	batches []*value.Batch
	repeats bool // two rows have the same key
	// unique means that no row can have two partners in it.
	unique bool
	// fingerprint is that of these very rows, at a source without snapshots.
	fingerprint *catalog.Fingerprint
}

func keyColumns(join catalog.Join) (columns []int) {
	for _, key := range join.Keys {
		if !slices.Contains(columns, key.Primary.Index) {
			columns = append(columns, key.Primary.Index)
		}
	}
	return columns
}

// lookupColumns lists the columns of a join's snapshot.
func lookupColumns(cube *catalog.Cube, join int) []int {
	exprs := expressionsOf(cube)
	for _, attribute := range cube.Attributes {
		exprs = append(exprs, attribute.Expr)
	}
	columns := keyColumns(cube.Model.Joins[join])
	for _, column := range columnsOf(cube.Model.Joins[join].Relation.ID, exprs) {
		if !slices.Contains(columns, column) {
			columns = append(columns, column)
		}
	}
	if len(columns) == 0 {
		return []int{0} // the lookup still counts by its number of rows
	}
	return columns
}

// lookupName is the same for joins that read the same of a table.
func (v *view) lookupName(cube *catalog.Cube, index int) string {
	join := v.model.Joins[index]
	return fmt.Sprint(join.Relation.Table, lookupColumns(cube, index), len(keyColumns(join)), identifies(v.project.Schema, join))
}

func (v *view) lookupFingerprint(ctx context.Context, cube *catalog.Cube, index int) (catalog.Fingerprint, error) {
	if read := v.lookups[v.lookupName(cube, index)]; read != nil && read.fingerprint != nil {
		return *read.fingerprint, nil
	}
	return v.tableFingerprint(ctx, v.model.Joins[index].Relation)
}

func (v *view) lookup(ctx context.Context, cube *catalog.Cube, index, workers int) (*lookup, error) {
	join := v.model.Joins[index]
	l := &lookup{columns: lookupColumns(cube, index), keys: len(keyColumns(join))}
	name := v.lookupName(cube, index)
	if known := v.lookups[name]; known != nil {
		return known, nil
	}
	var targets []*tree.Expr
	for _, column := range l.columns {
		targets = append(targets, join.Relation.Column(column))
	}
	var mu sync.Mutex
	err := v.snapshot.Scan(ctx, v.statement(tree.NewSelect(join.Relation, targets...)), workers, func(_ int, batch *value.Batch) error {
		kept := cloneBatch(batch)
		mu.Lock()
		defer mu.Unlock()
		l.batches = append(l.batches, kept)
		return nil
	})
	if err == nil {
		err = v.noteRead(ctx, join.Relation, l)
	}
	if err != nil {
		return nil, err
	}
	l.repeats = l.hasRepeatedKey()
	l.unique = identifies(v.project.Schema, join) && !l.repeats
	v.lookups[name] = l
	return l, nil
}

func cloneBatch(batch *value.Batch) *value.Batch {
	clone := &value.Batch{Rows: batch.Rows, Columns: slices.Clone(batch.Columns)}
	for i := range clone.Columns {
		c := &clone.Columns[i]
		c.Nulls, c.Ints, c.Floats, c.Texts, c.Values = slices.Clone(c.Nulls), slices.Clone(c.Ints), slices.Clone(c.Floats),
			slices.Clone(c.Texts), slices.Clone(c.Values)
		joined := strings.Clone(strings.Join(c.Texts, ""))
		for row, text := range c.Texts {
			c.Texts[row], joined = joined[:len(text)], joined[len(text):]
		}
		for row := range c.Values {
			c.Values[row] = c.Values[row].Clone()
		}
	}
	return clone
}

// rows yields each row, in a slice that is reused.
func (l *lookup) rows(yield func([]value.Value) bool) {
	row := make([]value.Value, len(l.columns))
	for _, batch := range l.batches {
		for i := range batch.Rows {
			for column := range row {
				row[column] = batch.Columns[column].At(i)
			}
			if !yield(row) {
				return
			}
		}
	}
}

func (l *lookup) hasRepeatedKey() bool {
	if len(l.batches) == 0 {
		return false
	}
	types := l.batches[0].Columns
	if l.keys == 1 && types[0].Type.IsInteger() {
		return l.hasRepeatedInteger()
	}
	seen := map[string]struct{}{}
	var key []byte
	for row := range l.rows {
		if slices.ContainsFunc(row[:l.keys], value.Value.IsNull) {
			continue
		}
		key = key[:0]
		for column, v := range row[:l.keys] {
			key = value.AppendKey(key, types[column].Type, v)
		}
		if _, repeated := seen[string(key)]; repeated {
			return true
		}
		seen[string(key)] = struct{}{}
	}
	return false
}

func (l *lookup) hasRepeatedInteger() bool {
	var keys []int64
	for _, batch := range l.batches {
		for i := range batch.Rows {
			if key := batch.Columns[0].At(i); !key.IsNull() {
				keys = append(keys, key.Int())
			}
		}
	}
	slices.Sort(keys)
	return len(slices.Compact(keys)) < len(keys)
}

package execute

import (
	"fmt"
	"sync"

	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
)

const (
	// maxMemoBytes bounds a Memo, which starts again from nothing when it is full.
	maxMemoBytes = 128 << 20
	entryBytes   = 80 // besides an entry's text
	// maxRanked bounds the values that are sorted again only so that they stay known.
	maxRanked = 100_000
)

// Memo remembers what a project's source has said about values: the results of expressions, and the order of a collation.
// Neither depends on a table, so neither goes stale. The zero Memo is ready, and its methods may be called concurrently.
type Memo struct {
	mu      sync.RWMutex
	bytes   int
	results map[question]map[string]value.Value // by the arguments' stored form
	orders  map[value.Type]*order
}

type question struct {
	sql      string
	settings value.Settings
}

// order is an immutable list of distinct values in the source's order.
type order struct {
	values []value.Value
	ranks  map[string]int64 // by value.AppendKey
}

// makeRoom is called with the lock held.
func (m *Memo) makeRoom(bytes int) {
	if m.bytes += bytes; m.results == nil || m.bytes > maxMemoBytes {
		m.bytes, m.results, m.orders = bytes, map[question]map[string]value.Value{}, map[value.Type]*order{}
	}
}

// numberedInput is a relation of the given types and then a row number.
func numberedInput(types ...value.Type) (input *tree.Relation, number *tree.Expr) {
	input = &tree.Relation{Kind: tree.Input, ID: rowRel}
	for _, t := range append(types, value.Int8) {
		input.Columns = append(input.Columns, tree.RelColumn{Type: t})
	}
	return input, input.Column(len(types))
}

// evaluate has the source compute an expression, once for each combination of arguments that it has not been asked.
func (m *Memo) evaluate(run *Run, e *tree.Expr, rows value.Table, settings value.Settings) ([]value.Value, error) {
	var arguments []*tree.Expr
	var types []value.Type
	ofInput := e.Replace(func(part *tree.Expr) *tree.Expr {
		if part.Kind != tree.Column {
			return nil
		}
		position := tree.Intern(&arguments, part)
		if position == len(types) {
			types = append(types, part.Type)
		}
		return tree.NewColumn(rowRel, position, part.Type)
	})
	input, number := numberedInput(types...)
	query := tree.NewSelect(input, ofInput, number)
	sql, _, err := sqlprint.Postgres(query)
	if err != nil {
		return nil, err
	}
	asked := question{sql, settings}

	values := make([]value.Value, len(rows))
	var unknown value.Table
	var key []byte
	numbers, waiting := map[string]int{}, map[int]int{} // by key, and by row
	m.mu.RLock()
	known := m.results[asked]
	for i, row := range rows {
		key = key[:0]
		for _, argument := range arguments {
			key = value.AppendStored(key, row[argument.Index])
		}
		var found bool
		if values[i], found = known[string(key)]; found {
			continue
		}
		if waiting[i], found = numbers[string(key)]; found {
			continue
		}
		waiting[i], numbers[string(key)] = len(unknown), len(unknown)
		tuple := make([]value.Value, 0, len(arguments)+1)
		for _, argument := range arguments {
			tuple = append(tuple, row[argument.Index])
		}
		unknown = append(unknown, append(tuple, value.OfInt(int64(len(unknown)))))
	}
	m.mu.RUnlock()
	if unknown == nil {
		return values, nil
	}

	table, err := run.ask(query, settings, unknown)
	if err != nil {
		return nil, err
	}
	answers := make([]value.Value, len(unknown))
	for _, row := range table {
		answers[row[1].Int()] = row[0]
	}
	for i, n := range waiting {
		values[i] = answers[n]
	}
	if e.MaxVolatility() < tree.Clock {
		m.remember(asked, numbers, answers)
	}
	return values, nil
}

func (m *Memo) remember(asked question, numbers map[string]int, answers []value.Value) {
	bytes := len(asked.sql)
	for key, n := range numbers {
		bytes += entryBytes + len(key) + len(answers[n].Text())
	}
	if bytes > maxMemoBytes {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.makeRoom(bytes)
	if m.results[asked] == nil {
		m.results[asked] = make(map[string]value.Value, len(numbers))
	}
	for key, n := range numbers {
		m.results[asked][key] = answers[n]
	}
}

// ranks gives integers that are ordered as the source orders the values. NULL stays NULL.
func (m *Memo) ranks(run *Run, t value.Type, values []value.Value, settings value.Settings) ([]value.Value, error) {
	t.Mod = 0
	m.mu.RLock()
	known := m.orders[t]
	m.mu.RUnlock()
	if ranks := known.rank(t, values); ranks != nil {
		return ranks, nil
	}
	all := values
	if known != nil && len(known.values) <= maxRanked {
		all = append(values[:len(values):len(values)], known.values...)
	}
	sorted, bytes, err := sortAtSource(run, t, all, settings)
	if err != nil {
		return nil, err
	}
	if bytes <= maxMemoBytes {
		m.mu.Lock()
		m.makeRoom(bytes)
		m.orders[t] = sorted
		m.mu.Unlock()
	}
	if ranks := sorted.rank(t, values); ranks != nil {
		return ranks, nil
	}
	return nil, fmt.Errorf("the source left out values of type %s that it was asked to sort", t)
}

func sortAtSource(run *Run, t value.Type, values []value.Value, settings value.Settings) (sorted *order, bytes int, err error) {
	sorted = &order{ranks: map[string]int64{}}
	var distinct value.Table
	var keys []string
	seen := map[string]bool{}
	for _, v := range values {
		if key := string(value.AppendKey(nil, t, v)); !v.IsNull() && !seen[key] {
			seen[key], keys, bytes = true, append(keys, key), bytes+entryBytes+2*len(key)
			distinct = append(distinct, []value.Value{v, value.OfInt(int64(len(distinct)))})
		}
	}
	input, number := numberedInput(t)
	query := tree.NewSelect(input, number)
	query.OrderBy = []tree.SortKey{{Expr: input.Column(0)}}
	table, err := run.ask(query, settings, distinct)
	for rank, row := range table {
		sorted.values = append(sorted.values, distinct[row[0].Int()][0])
		sorted.ranks[keys[row[0].Int()]] = int64(rank)
	}
	return sorted, bytes, err
}

// rank gives nil unless the order, which may be nil, has all the values.
func (o *order) rank(t value.Type, values []value.Value) []value.Value {
	ranks := make([]value.Value, len(values))
	var key []byte
	for i, v := range values {
		if v.IsNull() {
			continue
		}
		if o == nil {
			return nil
		}
		key = value.AppendKey(key[:0], t, v)
		rank, found := o.ranks[string(key)]
		if !found {
			return nil
		}
		ranks[i] = value.OfInt(rank)
	}
	return ranks
}

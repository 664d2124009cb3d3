package folder

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/jackc/pgerrcode"
	"github.com/zeebo/xxh3"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/sqlprint"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/internal/value"
	"github.com/cubist-db/cubist/pushdown"
)

func (c *content) hash() (sum uint64) {
	for _, f := range c.files {
		sum += f.hash()
	}
	return sum
}

func (s *snapshot) Probe(ctx context.Context, tables []*tree.Table) ([]pushdown.TableState, error) {
	states := make([]pushdown.TableState, len(tables))
	for i, table := range tables {
		var columns []tree.TableColumn
		c, err := s.content(ctx, table)
		if err == nil {
			columns, err = s.source.columns(ctx, c)
		}
		var token string
		switch {
		case isFatal(ctx, err) || s.places == nil && err != nil:
			return nil, err
		case sqlerr.Is(err, pgerrcode.UndefinedTable):
			continue
		case c == nil: // the table has changed, and reading it will say what is wrong
			token = err.Error()
		default:
			token = fmt.Sprintf("%x", c.hash())
		}
		if len(columns) == 0 {
			columns = table.Columns
		}
		p := s.places[slices.IndexFunc(s.places, func(p place) bool { return p.Schema == table.Schema && p.Name == table.Name })]
		options, _ := json.Marshal(p.FileTable)
		states[i] = pushdown.TableState{Token: token, Hint: token, Definition: string(options), Columns: map[string]string{}}
		for _, column := range columns {
			states[i].Columns[column.Name] = column.Type.String()
		}
	}
	return states, nil
}

// countsKey names the outcome of one query on one file.
type countsKey struct {
	file  file
	query xxh3.Uint128
}

// Fingerprints gives every row the hash of its file's version.
func (s *snapshot) Fingerprints(ctx context.Context, statement *pushdown.Statement) (map[int64]catalog.Fingerprint, error) {
	q := statement.Query
	c, err := s.content(ctx, q.From.Leaves()[0].Table)
	if err != nil {
		return nil, err
	}
	if len(q.Targets) == 0 {
		return map[int64]catalog.Fingerprint{0: {Hash: c.hash()}}, nil
	}
	counts, err := s.countByFile(ctx, statement, c)
	if err != nil {
		return nil, err
	}
	sums := map[int64]catalog.Fingerprint{}
	for f, byTarget := range counts {
		hash := f.hash()
		for target, rows := range byTarget {
			sums[target] = sums[target].Plus(catalog.Fingerprint{Rows: rows, Hash: uint64(rows) * hash})
		}
	}
	return sums, nil
}

// countByFile counts each file's rows by the query's target. Where the query reads nothing else, it reads only the files
// that it has not counted before.
func (s *snapshot) countByFile(ctx context.Context, statement *pushdown.Statement, c *content) (map[file]map[int64]int64, error) {
	q, table := statement.Query, statement.Query.From.Leaves()[0].Table
	text, _, err := sqlprint.Postgres(q)
	reusable := err == nil && len(q.Relations()) == 1 && !q.Contains(func(e *tree.Expr) bool { return e.Volatility > tree.Stable })
	query := xxh3.HashString128(fmt.Sprint(text, statement.Settings, table.Columns))

	counts, unknown := map[file]map[int64]int64{}, map[string]file{}
	var paths []value.Value
	for _, f := range c.files {
		if known, ok := s.source.counts.Get(countsKey{f, query}); ok && reusable {
			counts[f] = known
			continue
		}
		path := filepath.Join(s.source.root, f.path)
		counts[f], unknown[path], paths = map[int64]int64{}, f, append(paths, value.OfText(path))
	}
	if len(unknown) == 0 {
		return counts, nil
	}
	if len(paths) == len(c.files) {
		paths = nil
	}
	rows, err := s.Run(ctx, &pushdown.Statement{Query: groupByFile(q, paths), Settings: statement.Settings, Inputs: statement.Inputs})
	if err != nil {
		return nil, err
	}
	groups, err := value.Collect(rows)
	if err != nil {
		return nil, err
	}
	for _, group := range groups {
		counts[unknown[group[0].Text()]][group[1].Int()] = group[2].Int()
	}
	if reusable {
		for _, f := range unknown {
			s.source.counts.Add(countsKey{f, query}, counts[f])
		}
	}
	return counts, nil
}

// groupByFile makes SELECT path, target, count(*) of q, on the first table's files at paths, or with none on all of them.
func groupByFile(q *tree.Query, paths []value.Value) *tree.Query {
	first := q.From.Leaves()[0]
	table := *first.Table
	table.Columns = append(slices.Clip(table.Columns), tree.TableColumn{Name: pathColumn, Type: value.Text})
	scan := tree.NewScan(first.ID, &table)
	out := *tree.BottomUp(tree.Mapper{Relation: func(r *tree.Relation) *tree.Relation {
		if r == first {
			return scan
		}
		return r
	}}).Query(q)

	path, target := scan.Column(len(table.Columns)-1), out.Targets[0].Expr
	if paths != nil {
		texts, _ := value.Text.Array()
		list := tree.NewConst(value.OfArray(paths), texts)
		out.Where = tree.NewAnd(out.Where, &tree.Expr{Kind: tree.Any, Type: value.Bool, Name: "=", Args: []*tree.Expr{path, list}})
	}
	out.Grouped, out.GroupBy = true, []*tree.Expr{path, target}
	out.Targets = []tree.Target{{Expr: path}, {Expr: target}, {Expr: tree.NewAggregate("count", value.Int8)}}
	return &out
}

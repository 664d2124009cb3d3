// Package draft owns the first design of a model, before any query is known: from a source's keys, types and names, and
// from a sample of its rows.
package draft

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/jackc/pgerrcode"

	"github.com/cubist-db/cubist/internal/sqlerr"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/planner/advisor/modelfile"
	"github.com/cubist-db/cubist/planner/advisor/star"
)

// drafter holds what is known while one model is drafted.
type drafter struct {
	*star.Reader
	tables []*tree.Table // those that have a size
	rows   map[*tree.Table]int64
	links  map[*tree.Table][]link

	star     *star.Star
	evidence map[tree.RelID]string // for each join
	sample   *star.Sample
}

// Model drafts a model, with cubes, of a fact table. If that is nil it takes the largest table.
func Model(ctx context.Context, reader *star.Reader, fact *tree.Table) (modelfile.Model, error) {
	d := &drafter{Reader: reader, rows: map[*tree.Table]int64{}, links: map[*tree.Table][]link{}, evidence: map[tree.RelID]string{}}
	fact, err := d.measureTables(ctx, fact)
	if err != nil {
		return modelfile.Model{}, err
	}
	d.star = star.New(fact)
	if err := d.join(ctx, d.star.Fact, []*tree.Table{fact}); err != nil {
		return modelfile.Model{}, err
	}
	if d.sample, err = d.Sample(ctx, d.star, d.columns()); err != nil {
		return modelfile.Model{}, err
	}
	model := modelfile.Model{Name: modelfile.Name(fact.Name)}
	when := d.partition(&model)
	if model.Cubes, err = d.cubes(ctx, model.Name, when); err != nil {
		return modelfile.Model{}, err
	}
	for i, clause := range d.star.From() {
		note := fmt.Sprintf("The fact table has about %s rows.", count(d.sample.Rows))
		if i > 0 {
			join := d.star.Joins[i-1]
			var keys []string
			for _, key := range join.Keys {
				keys = append(keys, d.star.SQL(key.Foreign))
			}
			note = fmt.Sprintf("%s is joined by %s: %s.", join.Relation.Alias, strings.Join(keys, " and "), d.evidence[join.Relation.ID])
		} else if d.sample.Rows == 0 {
			note = "The fact table has no rows, so this draft rests on names and types alone."
		}
		model.From = append(model.From, modelfile.Item{SQL: clause, Note: note})
	}
	return model, nil
}

// measureTables finds the tables' sizes, and gives the fact table. A view has to be counted, so it is only looked at if
// it is the fact table or there is nothing else.
func (d *drafter) measureTables(ctx context.Context, fact *tree.Table) (*tree.Table, error) {
	isStored := func(t *tree.Table) bool { return t.Kind != tree.View && t.Kind != tree.ForeignTable }
	onlyViews := !slices.ContainsFunc(d.Schema.Tables, isStored) || fact != nil && !isStored(fact)
	var fault error
	for _, table := range d.Schema.Tables {
		if !isStored(table) && !onlyViews {
			continue
		}
		rows, err := d.Rows(ctx, table)
		if err != nil && (table == fact || ctx.Err() != nil) {
			return nil, err
		} else if err != nil {
			fault = err
			continue
		}
		d.tables, d.rows[table] = append(d.tables, table), rows
	}
	switch {
	case fact != nil:
		return fact, nil
	case len(d.tables) == 0 && fault != nil:
		return nil, fault
	case len(d.tables) == 0:
		return nil, sqlerr.New(pgerrcode.UndefinedTable, "the source has no table that Cubist may read")
	}
	return slices.MaxFunc(d.tables, func(a, b *tree.Table) int { return int(d.standing(a) - d.standing(b)) }), nil
}

// standing is a table's size, counted more for each table that it refers to and less if one refers to it.
func (d *drafter) standing(table *tree.Table) int64 {
	standing := 16 * (d.rows[table] + 1)
	for _, other := range d.tables {
		for _, key := range other.Keys {
			if target := key.References; target != nil && other == table {
				standing += 4 * (d.rows[table] + 1)
			} else if target != nil && d.Schema.Table(target.Schema, target.Table) == table {
				return d.rows[table]
			}
		}
	}
	return standing + int64(len(table.Columns))
}

// maxColumns bounds what is sampled of one table.
const maxColumns = 64

// columns lists those that could be dimensions or measures.
func (d *drafter) columns() (columns []*tree.Expr) {
	for _, r := range d.star.Relations() {
		columns = append(columns, d.columnsOf(r)...)
	}
	return columns
}

func (d *drafter) columnsOf(r *tree.Relation) (columns []*tree.Expr) {
	for i, column := range r.Table.Columns {
		_, isArray := column.Type.Element()
		if d.Schema.Equates(column.Type) && !isArray && len(columns) < maxColumns {
			columns = append(columns, r.Column(i))
		}
	}
	return columns
}

func (d *drafter) nameOf(column *tree.Expr) string {
	return plainName(d.star.Relation(column.Rel).Table, column.Index)
}

func count(n float64) string { return humanize.Comma(int64(n + 0.5)) }

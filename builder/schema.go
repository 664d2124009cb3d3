package builder

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/pushdown"
)

// description is a schema, with the definitions that the models' tables had just before it was read.
type description struct {
	schema      *tree.Schema
	definitions map[string]string
	// next is when to read it again in any case, for the sake of other tables, keys and comments.
	next time.Time
}

func definitionOf(state pushdown.TableState) string { return digest(state.Definition, state.Columns) }

// vouchesFor reports whether a schema is known to describe tables that are in the given states.
func (w *watcher) vouchesFor(schema *tree.Schema, tables []*tree.Table, states []pushdown.TableState) bool {
	known := w.described.Load()
	if known == nil || known.schema != schema {
		return false
	}
	for i, table := range tables {
		if known.definitions[table.String()] != definitionOf(states[i]) {
			return false
		}
	}
	return true
}

// watchedTables lists the tables of a project's cubes, each once.
func watchedTables(project *catalog.Project) (tables []*tree.Table) {
	for _, cube := range project.Serving() {
		for _, table := range tablesOf(cube.Model) {
			if !slices.ContainsFunc(tables, table.Is) {
				tables = append(tables, table)
			}
		}
	}
	return tables
}

// describe reads the source's schema, and binds the project again if that has changed.
func (w *watcher) describe(ctx context.Context) error {
	project := w.builder.catalog.Current().Projects[w.project]
	if project == nil {
		return nil
	}
	source, err := w.builder.sources.For(project)
	if err != nil {
		return err
	}
	start, tables := time.Now(), watchedTables(project)
	states, err := source.Probe(ctx, tables)
	if err != nil {
		return err
	}
	schema, err := source.Describe(ctx, project.Source.Tables)
	if err != nil {
		return err
	}
	schema = project.Source.Visible(schema)
	known := &description{schema: project.Schema, definitions: map[string]string{}}
	known.next = time.Now().Add(max(2*w.builder.options.Interval, 100*time.Since(start)))
	for i, table := range tables {
		known.definitions[table.String()] = definitionOf(states[i])
	}
	before, _ := json.Marshal(project.Schema)
	if after, _ := json.Marshal(schema); !bytes.Equal(before, after) {
		err = w.builder.catalog.Update(func(e *catalog.Edit) error {
			if latest := e.Projects[w.project]; latest == nil || latest.Schema != project.Schema || latest.Text != project.Text {
				return catalog.ErrGone
			}
			if err := e.Rebind(w.project, schema); err != nil {
				return fmt.Errorf("the project no longer fits its source: %w", err)
			}
			known.schema = e.Projects[w.project].Schema
			return nil
		})
	}
	if errors.Is(err, catalog.ErrGone) {
		return nil
	} else if err == nil {
		if w.described.Store(known); known.schema != project.Schema { // of several who describe at once, only one rebinds
			w.reportBroken(project)
		}
	}
	return err
}

func (w *watcher) reportBroken(before *catalog.Project) {
	if latest := w.builder.catalog.Current().Projects[w.project]; latest != nil {
		for _, broken := range latest.Broken {
			if cube := before.Cube(broken.Name); cube != nil {
				w.builder.notifyBroken(w.project, cube, broken.Cause)
				w.builder.options.Log.Error().Str("project", w.project).Str("cube", broken.Name).Err(broken.Cause).Msg("the cube no longer fits its source")
			}
		}
	}
}

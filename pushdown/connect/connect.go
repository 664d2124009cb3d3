// Package connect owns the step from a project file to its source: which kind of source it is, and what tables it has.
package connect

import (
	"context"

	"github.com/cubist-db/cubist/catalog"
	"github.com/cubist-db/cubist/catalog/bind"
	"github.com/cubist-db/cubist/internal/chclient"
	"github.com/cubist-db/cubist/internal/tree"
	"github.com/cubist-db/cubist/pushdown"
	"github.com/cubist-db/cubist/pushdown/clickhouse"
	"github.com/cubist-db/cubist/pushdown/folder"
	"github.com/cubist-db/cubist/pushdown/postgres"
)

// Open opens the kind of source that config names.
func Open(config pushdown.Config) (pushdown.Source, error) {
	if (catalog.Source{URL: config.URL}).IsFolder() {
		return folder.Open(config)
	}
	if chclient.IsURL(config.URL) {
		return clickhouse.Open(config)
	}
	return postgres.Open(config)
}

// Project binds the text of the project file at path to the tables that its source has now. Any fault is an error,
// which with suggestHidden may name a table that the file does not.
func Project(ctx context.Context, sources *pushdown.Sources, path, text string, suggestHidden bool) (*catalog.Project, error) {
	draft, err := bind.Read(path, text)
	if err != nil {
		return nil, err
	}
	source, err := sources.Open(&draft.Outline)
	if err != nil {
		return nil, draft.SourcePlace().Wrap(err)
	}
	defer source.Close()
	schema, err := source.Describe(ctx, draft.Outline.Source.Tables)
	if err != nil {
		return nil, draft.SourcePlace().Wrap(err)
	}
	return draft.Bind(schema, func(name string) []*tree.Table {
		if !suggestHidden {
			return schema.Tables
		}
		// This only serves a suggestion, which can be done without.
		if all, err := source.Describe(ctx, []pushdown.TablePattern{{Schema: name}}); err == nil {
			return all.Tables
		}
		return nil
	})
}
